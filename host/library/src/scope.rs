//! Which documents may be seen, by their paths below the source folder.

mod denial;

use std::sync::Arc;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use rustc_hash::FxHashSet;
use unicode_normalization::UnicodeNormalization;

use crate::Error;

/// In bytes.
const LONGEST_GLOB: usize = 2000;

/// A set of documents, given as lists of globs. A document must pass every list. The default has all documents.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scope(Vec<Arc<Rule>>);

/// One list of globs.
#[derive(Debug)]
struct Rule {
    globs: Vec<String>,
    /// `None` if every glob leaves something out.
    included: Option<Patterns>,
    excluded: Patterns,
}

/// Some globs. They match a document if they match its name or a folder above it: see [`and_folders`].
#[derive(Debug)]
pub struct Patterns {
    /// Each glob also stands for the path that it spells, so that `report [final].pdf` needs no escapes.
    paths: FxHashSet<String>,
    globs: GlobSet,
    regexes: Vec<String>,
}

impl Scope {
    /// The documents that match any of `globs`, less those that match one with `!` before it. A glob that matches a
    /// folder or an archive matches all that is in it. `*` stops at a slash, and `**` does not.
    pub fn new(globs: &[String]) -> Result<Self, Error> {
        if globs.is_empty() {
            return Ok(Self::default());
        }
        let included: Vec<&str> =
            globs.iter().map(String::as_str).filter(|it| !it.starts_with('!')).collect();
        let excluded: Vec<&str> = globs.iter().filter_map(|glob| glob.strip_prefix('!')).collect();
        Ok(Self(vec![Arc::new(Rule {
            globs: globs.to_vec(),
            included: (!included.is_empty()).then(|| Patterns::new(&included)).transpose()?,
            excluded: Patterns::new(&excluded)?,
        })]))
    }

    /// The globs that match the document `name`, and not the files inside it.
    pub fn globs_for(name: &str) -> Vec<String> {
        let glob = globset::escape(name);
        let lead = if name.starts_with('!') { "./" } else { "" };
        vec![format!("{lead}{glob}"), format!("!{glob}/**")]
    }

    /// The documents that are in both.
    #[must_use]
    pub fn and(&self, other: &Self) -> Self {
        Self([self.0.as_slice(), &other.0].concat())
    }

    pub fn is_everything(&self) -> bool {
        self.0.is_empty()
    }

    /// A document whose path is not known passes no list, since it might be one that the list leaves out.
    pub fn contains(&self, name: &str) -> bool {
        self.0.iter().all(|rule| {
            !name.is_empty()
                && rule.included.as_ref().is_none_or(|included| included.matches(name))
                && !rule.excluded.matches(name)
        })
    }

    /// What each list includes, unless that is everything, and what it leaves out. With these an index on a server
    /// does what [`Self::contains`] does.
    pub fn lists(&self) -> impl Iterator<Item = (Option<&Patterns>, &Patterns)> {
        self.0.iter().map(|rule| (rule.included.as_ref(), &rule.excluded))
    }
}

impl PartialEq for Rule {
    fn eq(&self, other: &Self) -> bool {
        self.globs == other.globs
    }
}

impl Patterns {
    fn new(written: &[&str]) -> Result<Self, Error> {
        let mut paths = FxHashSet::default();
        let mut globs = GlobSetBuilder::new();
        let mut regexes = Vec::new();
        for written in written {
            let wrong = |cause: &dyn std::fmt::Display| {
                Error::Input(format!(
                    "`{:.200}` is not a valid glob: {cause}",
                    written.escape_debug().to_string()
                ))
            };
            if written.trim().is_empty() {
                return Err(wrong(&"it is empty"));
            }
            if written.len() > LONGEST_GLOB {
                return Err(wrong(&format_args!("it is over {LONGEST_GLOB} bytes long")));
            }
            let path = tidy(written);
            if path.contains(['*', '?', '[', '{']) {
                let glob = GlobBuilder::new(&path).literal_separator(true).backslash_escape(false).build();
                let glob = glob.map_err(|error| wrong(error.kind()))?;
                regexes.push(glob.regex().to_owned());
                globs.add(glob);
            }
            paths.insert(path);
        }
        let too_many = |error| Error::Input(format!("the globs are too many or too intricate: {error}"));
        Ok(Self { paths, globs: globs.build().map_err(too_many)?, regexes })
    }

    /// The paths that match as they are spelled.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.paths.iter().map(String::as_str)
    }

    /// An expression for each glob with a wildcard, over the bytes of a whole path. Its `.` matches a newline too.
    pub fn regexes(&self) -> impl Iterator<Item = &str> {
        self.regexes.iter().map(String::as_str)
    }

    fn matches(&self, name: &str) -> bool {
        and_folders(name).any(|path| self.paths.contains(path) || self.globs.is_match(path))
    }
}

/// Each folder on the way to `name`, and then `name`.
pub fn and_folders(name: &str) -> impl Iterator<Item = &str> {
    name.match_indices('/').map(|(at, _)| &name[..at]).chain([name])
}

/// A glob as the library spells names: with forward slashes, composed accents, and no `./`.
fn tidy(glob: &str) -> String {
    let parts: Vec<&str> =
        glob.split(std::path::is_separator).filter(|part| !["", "."].contains(part)).collect();
    if parts.is_empty() { "**".to_owned() } else { parts.join("/").nfc().collect() }
}
