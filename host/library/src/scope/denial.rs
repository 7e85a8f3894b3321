//! A scope that keeps documents from someone. A glob that missed one would leak it, so these match more than `--in`'s.

use std::sync::Arc;

use super::{Patterns, Rule, Scope, tidy};
use crate::Error;

impl Scope {
    /// Every document but those that match any of `globs` in any letter case, and those at or below `paths`.
    pub fn without(globs: &[String], paths: &[String]) -> Result<Self, Error> {
        let mut spellings = Vec::new();
        for written in globs {
            let glob = plainly(written)?;
            // An error must show the glob as it was written, and not one of its spellings.
            Patterns::new(&[&glob])?;
            spellings.extend([in_any_case(&globset::escape(&glob)), in_any_case(&widened(&glob))]);
        }
        spellings.dedup();
        let mut excluded = Patterns::new(&Vec::from_iter(spellings.iter().map(String::as_str)))?;
        // The empty path is above each name that starts with a slash. Such a file was not found in the source folder,
        // so nothing says which rules it is under.
        let paths = || paths.iter().cloned().chain([String::new()]);
        excluded.paths.extend(paths());
        let globs = spellings.into_iter().chain(paths()).collect();
        Ok(Self(vec![Arc::new(Rule { globs, included: None, excluded })]))
    }
}

/// `glob` with forward slashes, and without `.`, `..` or spaces around it.
fn plainly(glob: &str) -> Result<String, Error> {
    let wrong = |cause: &str| Error::Input(format!("`{}` is not a valid glob: {cause}", glob.escape_debug()));
    if glob.trim_start().starts_with('!') {
        return Err(wrong("a rule can only keep documents from people, so it cannot start with `!`"));
    }
    let tidied = tidy(&glob.trim().replace('\\', "/"));
    let mut parts = Vec::new();
    for part in tidied.split('/') {
        if part == ".." {
            parts.pop().ok_or_else(|| wrong("it leads out of the source folder"))?;
        } else {
            parts.push(part);
        }
    }
    Ok(tidy(&parts.join("/")))
}

/// Makes `hr/**` match the folder `hr` itself, whose name an error may have, and `**.pdf` match at any depth.
fn widened(glob: &str) -> String {
    let is_named = |folder: &&str| !folder.rsplit('/').next().unwrap_or_default().contains(['*', '?']);
    let glob = glob.strip_suffix("/**").filter(is_named).unwrap_or(glob);
    let parts = glob.split('/').map(|part| match part.strip_prefix("**") {
        Some(rest) if !rest.is_empty() => format!("**/*{rest}"),
        _ => part.to_owned(),
    });
    parts.collect::<Vec<_>>().join("/")
}

/// Puts a choice of its cases in place of each letter. An index on a server can then match it as it does any glob.
fn in_any_case(glob: &str) -> String {
    let mut spelled = String::new();
    // How many characters the open `[…]` has so far. Its first may be `]`.
    let mut in_class: Option<usize> = None;
    for character in glob.chars() {
        let lower = character.to_lowercase().to_string();
        let upper = character.to_uppercase().to_string();
        if in_class.is_some() || lower == upper {
            spelled.push(character);
        } else if character.is_ascii() {
            spelled += &format!("[{lower}{upper}]");
        } else {
            spelled += &format!("{{{character},{lower},{upper}}}");
        }
        in_class = match (in_class, character) {
            (None, '[') | (Some(0), '!' | '^') => Some(0),
            (Some(1..), ']') | (None, _) => None,
            (Some(count), _) => Some(count + 1),
        };
    }
    spelled
}
