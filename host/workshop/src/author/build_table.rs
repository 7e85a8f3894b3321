//! The `[build]` table of `plugin.toml`. It is for the author's machine, and never enters a component.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use globset::GlobBuilder;
use reigner_core::config::ConfigError;
use reigner_core::files::read_text;
use serde::{Deserialize, Serialize};
use toml::de::DeTable;

use super::{COMPONENT_FILE, MANIFEST_FILE, inputs};

const TABLE: &str = "build";

#[derive(Default, Serialize)]
pub(super) struct BuildTable {
    /// `None` leaves the build to the SDK of the folder's language.
    pub command: Option<ShellCommand>,
    /// Files, folders and globs, from the plugin's folder.
    inputs: Vec<String>,
}

#[derive(Clone, Serialize)]
pub(super) struct ShellCommand {
    pub line: String,
    /// The component that it writes, from the plugin's folder.
    pub output: PathBuf,
}

#[derive(Deserialize)]
struct File {
    #[serde(default)]
    build: WrittenTable,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct WrittenTable {
    command: Option<String>,
    inputs: Vec<String>,
    output: Option<PathBuf>,
}

impl BuildTable {
    /// A folder with no `plugin.toml` has an empty table.
    pub fn read(dir: &Path) -> Result<Self, ConfigError> {
        let path = dir.join(MANIFEST_FILE);
        if !path.exists() {
            return Ok(Self::default());
        }
        let text = read_text(&path).map_err(|error| ConfigError::in_file(&path, error))?;
        Self::parse(&text).map_err(|cause| ConfigError::in_file(&path, cause))
    }

    fn parse(text: &str) -> Result<Self, String> {
        let file = toml::from_str::<File>(text).map_err(|error| {
            let place = error.span().map(|span| format!("line {}: ", line_at(text, span.start) + 1));
            format!("{}{}", place.unwrap_or_default(), error.message())
        })?;
        let WrittenTable { command, inputs, output } = file.build;
        let command = match (command, output) {
            (None, None) => None,
            (Some(line), Some(output)) if !inputs.is_empty() => Some(ShellCommand { line, output }),
            _ => {
                return Err(
                    "`[build]` needs all of `command`, `inputs` (the files that it reads) and `output` \
                            (the component that it writes)"
                        .into(),
                );
            }
        };
        let here = Path::new(".");
        if command.as_ref().is_some_and(|command| here.join(&command.output) == here.join(COMPONENT_FILE)) {
            return Err(format!(
                "`output` cannot be {COMPONENT_FILE}, which reigner writes once the component has started. Choose \
                 another name."
            ));
        }
        Ok(Self { command, inputs })
    }

    /// The files that `inputs` names. An entry that names none is an error, since a typo would hide every edit.
    pub fn files(&self, dir: &Path) -> Result<BTreeSet<PathBuf>, ConfigError> {
        let refuse = |cause| ConfigError::in_file(&dir.join(MANIFEST_FILE), cause);
        let mut files = BTreeSet::new();
        for pattern in &self.inputs {
            let found = matches(dir, pattern).map_err(|error| refuse(error.to_string()))?;
            if found.is_empty() {
                return Err(refuse(format!(
                    "`{pattern}` in `inputs` matches no file. Correct or remove it."
                )));
            }
            files.extend(found);
        }
        if let Some(command) = &self.command {
            files.remove(&dir.join(&command.output));
        }
        Ok(files)
    }
}

/// Only the part of `pattern` before its first wildcard is searched, so it may lead out of `dir`.
fn matches(dir: &Path, pattern: &str) -> Result<Vec<PathBuf>, globset::Error> {
    let literal = dir.join(pattern);
    let wildcard = pattern.find(['*', '?', '[', '{']).filter(|_| !literal.exists());
    let Some(wildcard) = wildcard else { return Ok(inputs::walk(&literal).collect()) };
    let (base, rest) = pattern.split_at(pattern[..wildcard].rfind('/').map_or(0, |slash| slash + 1));
    let glob = GlobBuilder::new(rest).literal_separator(true).build()?.compile_matcher();
    let base = dir.join(base);
    // A glob that names a folder names all that is in it.
    let is_named = |file: &PathBuf| {
        file.strip_prefix(&base).is_ok_and(|below| below.ancestors().any(|path| glob.is_match(path)))
    };
    Ok(inputs::walk(&base).filter(is_named).collect())
}

/// The text of a `plugin.toml` with blank lines in place of `[build]`, so that the rest keeps its line numbers.
pub(super) fn without_build(text: &str) -> String {
    let mut blanked = BTreeSet::new();
    if let Ok(document) = DeTable::parse(text)
        && let Some((key, table)) = document.get_ref().iter().find(|(key, _)| key.get_ref() == TABLE)
    {
        blanked.insert(line_at(text, key.span().start));
        blanked.extend(line_at(text, table.span().start)..=line_at(text, table.span().end));
        for (key, value) in table.get_ref().as_table().into_iter().flat_map(|table| table.iter()) {
            blanked.extend(line_at(text, key.span().start)..=line_at(text, value.span().end));
        }
    }
    let lines = text.split_inclusive('\n').enumerate();
    lines.map(|(number, line)| if blanked.contains(&number) { "\n" } else { line }).collect()
}

/// Counted from 0.
fn line_at(text: &str, offset: usize) -> usize {
    text.bytes().take(offset).filter(|byte| *byte == b'\n').count()
}
