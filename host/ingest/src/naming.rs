//! Gives each file its entity's identifiers.

use regex::{Captures, Regex};
use reigner_core::config::{self, Case};
use reigner_core::files::sha256;
use reigner_core::schema::{EntityPath, Identifiers};

const DIGEST_CHARS: usize = 8;
const SLUG_BYTES: usize = 80;

/// The pipeline's rule for naming entities.
#[derive(Clone, Debug)]
pub struct Naming {
    keys: Vec<String>,
    pattern: Option<Regex>,
    case: Option<Case>,
}

impl Naming {
    /// A pattern has a named group for some or all of `entity_path`'s placeholders. The rest take their defaults.
    pub fn new(entity_path: &EntityPath, rule: Option<&config::Identifiers>) -> Result<Self, String> {
        let pattern = rule.map(|rule| rule.pattern.as_str());
        let keys = entity_path.keys().to_vec();
        let pattern =
            pattern.map(Regex::new).transpose().map_err(|error| format!("`identifiers.pattern`: {error}"))?;
        if let Some(pattern) = &pattern {
            let groups: Vec<_> = pattern.capture_names().flatten().collect();
            if groups.is_empty() || groups.iter().any(|group| !keys.iter().any(|key| key == group)) {
                return Err(format!(
                    "the named groups of `identifiers.pattern` must be placeholders of the entity path {entity_path}, \
                     as in (?<{}>…)",
                    keys[0]
                ));
            }
        }
        Ok(Self { keys, pattern, case: rule.and_then(|rule| rule.case) })
    }

    /// The identifiers of the file at the relative path `name`.
    pub fn identify(&self, name: &str) -> Result<Identifiers, String> {
        let found = self.find(name, name);
        match &self.pattern {
            Some(pattern) if found.is_none() => {
                Err(format!("`identifiers.pattern` ({pattern}) does not match its path, {name}"))
            }
            _ => Ok(self.identifiers(name, found)),
        }
    }

    /// As [`Self::identify`], for a file that nobody named to suit the pattern, such as a logo or an attachment. It gets
    /// the default identifiers unless a match reaches into `own`, the end of `name` that is not its container's.
    pub(crate) fn identify_or_default(&self, name: &str, own: &str) -> Identifiers {
        self.identifiers(name, self.find(name, own))
    }

    fn find<'a>(&self, name: &'a str, own: &str) -> Option<Captures<'a>> {
        let pattern = self.pattern.as_ref()?;
        let reaches_own = |found: &Captures<'_>| found.get_match().end() + own.len() > name.len();
        // A pattern anchored with `^` is usually written for the file's own name.
        let file_name = name.rsplit('/').next().unwrap_or(name);
        pattern.captures(name).filter(reaches_own).or_else(|| pattern.captures(file_name))
    }

    fn identifiers(&self, name: &str, found: Option<Captures<'_>>) -> Identifiers {
        let values = self.keys.iter().enumerate().map(|(depth, key)| {
            let value = match found.as_ref().and_then(|groups| groups.name(key)) {
                Some(group) => match self.case {
                    Some(Case::Upper) => group.as_str().to_uppercase(),
                    Some(Case::Lower) => group.as_str().to_lowercase(),
                    None => group.as_str().to_owned(),
                },
                None if depth == 0 => entity_name(name),
                None => "v1".to_owned(),
            };
            (key.clone(), value)
        });
        values.collect()
    }
}

/// A readable folder name that depends on `name` alone, and that no other path has.
///
/// `faq.md` is `faq`. Any path that its slug would not spell out in full gets a digest of itself as well.
fn entity_name(name: &str) -> String {
    let stem = match name.split_once("://") {
        Some((_, address)) => address,
        None => name.rsplit_once('.').map_or(name, |(stem, _)| stem),
    };
    let lower = stem.to_lowercase();
    let words: Vec<_> = lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let slug = words.join("-");
    // The end of a long path says more than its start.
    let slug = slug[slug.ceil_char_boundary(slug.len().saturating_sub(SLUG_BYTES))..].trim_start_matches('-');
    let looks_digested = words
        .last()
        .is_some_and(|word| word.len() == DIGEST_CHARS && word.chars().all(|c| c.is_ascii_hexdigit()));
    if !slug.is_empty() && name.strip_suffix(".md") == Some(slug) && !looks_digested {
        return slug.to_owned();
    }
    let slug = if slug.is_empty() { "document" } else { slug };
    format!("{slug}-{}", &sha256(name.as_bytes())[..DIGEST_CHARS])
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn look_alike_paths_get_different_folders() {
        let lookalike = format!("{}.md", entity_name("plan.pdf"));
        let long = "x".repeat(400);
        let paths = [
            "plan.md",
            "Plan.md",
            "plan.MD",
            "plan.pdf",
            "plan.docx",
            "a/plan.md",
            "a-plan.md",
            "a_plan.md",
            "a plan.md",
            "★.md",
            "★★.md",
            &lookalike,
            &format!("a{long}.md"),
            &format!("b{long}.md"),
            "計画.md",
        ];
        let naming = Naming::new(&EntityPath::default(), None).unwrap();
        let folder = |path| EntityPath::default().folder(&naming.identify(path).unwrap()).unwrap();
        let folders: BTreeSet<_> = paths.iter().map(|path| folder(path).to_lowercase()).collect();
        assert_eq!(folders.len(), paths.len(), "{folders:?}");
        assert_eq!(folder("plan.md"), "plan/v1");
        assert!(folder("2024/Q1 Plan.pdf").starts_with("2024-q1-plan-"));
    }
}
