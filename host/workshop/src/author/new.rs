//! Makes a plugin's project from the templates.

use std::path::{Path, PathBuf};

use reigner::Error;
use reigner_core::config::CONFIG_FILE;
use serde::Serialize;
use serde_json::json;

use super::{COMPONENT_FILE, Kind, Language, sdk};
use crate::template::{self, Template};

/// What [`create`] wrote.
#[derive(Serialize)]
pub struct Created {
    pub name: String,
    /// Below the folder, without the SDK.
    pub files: Vec<PathBuf>,
    /// The file of a project that lists plugins of this kind.
    pub config_file: &'static str,
    /// What to add to that file.
    pub yaml: String,
}

/// Writes a working plugin into `dir`, which must be new or empty.
pub fn create(dir: &Path, language: Language, kind: Kind) -> Result<Created, Error> {
    if template::is_taken(dir) {
        return Err(Error::Usage(format!(
            "{} exists and is not an empty folder. Choose another name.",
            dir.display()
        )));
    }
    let full = std::path::absolute(dir).map_err(|error| Error::io(dir, error))?;
    let name = name_for(&full.file_name().unwrap_or_default().to_string_lossy());
    let layers = [
        "guest-sdk/templates/common".to_owned(),
        format!("guest-sdk/templates/{kind}"),
        format!("guest-sdk/{language}/templates/common"),
        format!("guest-sdk/{language}/templates/{kind}"),
    ];
    let files = Template::layered(&layers)
        .fill(|_, text| text.replace("{{name}}", &name).replace("{{snake_name}}", &name.replace('-', "_")))
        .write(dir)?;
    sdk::refresh(dir, Some(language))?;
    let (config_file, keys) = kind.export().place();
    Ok(Created { name, files, config_file, yaml: wiring(kind, keys, &reference(&full)) })
}

/// The nearest name to a folder's that a manifest, cargo, npm and Python all accept.
fn name_for(folder: &str) -> String {
    let folder = folder.to_ascii_lowercase();
    let words = folder.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let mut words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    if !words.first().is_some_and(|word| word.starts_with(|c: char| c.is_ascii_alphabetic())) {
        words.insert(0, "plugin");
    }
    let name: String = words.join("-").chars().take(64).collect();
    name.trim_end_matches(['-', '_']).to_owned()
}

/// The component's path, as the project around `dir` would write it; in full if there is none.
fn reference(dir: &Path) -> String {
    let root = dir.ancestors().find(|folder| folder.join(CONFIG_FILE).is_file());
    let path = match root.and_then(|root| dir.strip_prefix(root).ok()) {
        Some(below) => Path::new(".").join(below),
        None => dir.to_owned(),
    };
    let path = path.join(COMPONENT_FILE).display().to_string().replace(std::path::MAIN_SEPARATOR, "/");
    let plain = path.chars().all(|c| c.is_alphanumeric() || "./_-".contains(c));
    if plain { path } else { json!(path).to_string() }
}

fn wiring(kind: Kind, keys: &[&str], reference: &str) -> String {
    let entry = if kind == Kind::Extractor { "use:" } else { "-" };
    let lines = keys.iter().map(|key| format!("{key}:")).chain([format!("{entry} {reference}")]);
    lines.enumerate().map(|(depth, line)| format!("{}{line}\n", "  ".repeat(depth))).collect()
}

#[cfg(test)]
mod tests {
    #[track_caller]
    fn check(folder: &str, expected: &str) {
        assert_eq!(super::name_for(folder), expected);
    }

    #[test]
    fn any_folder_gives_a_usable_name() {
        check("work_days", "work_days");
        check("My \"Tool\" v1.2", "my-tool-v1-2");
        check("2025-rates", "plugin-2025-rates");
        check("工具", "plugin");
        check(&format!("{} b", "a".repeat(63)), &"a".repeat(63));
    }
}
