//! The parts of the project's schema that this extractor reads.

use reigner_sdk::Object;
use serde::Deserialize;

#[derive(Deserialize)]
pub struct Schema {
    pub sections: Vec<Section>,
    pub json_artifacts: Vec<JsonArtifact>,
}

#[derive(Deserialize)]
pub struct Section {
    pub name: String,
    #[serde(default)]
    pub required: bool,
    pub max_chars: Option<u64>,
}

#[derive(Deserialize)]
pub struct JsonArtifact {
    pub name: String,
    /// Each field's type, as JSON Schema names it.
    pub fields: Object,
    pub required_fields: Vec<String>,
}

impl Section {
    /// A glob covers every name that starts with this.
    pub fn glob_prefix(&self) -> Option<&str> {
        self.name.split_once('*').map(|(prefix, _)| prefix)
    }

    /// The declared limit, if it is below `ours`.
    pub fn limit(&self, ours: usize) -> usize {
        self.max_chars.and_then(|max| usize::try_from(max).ok()).map_or(ours, |max| max.min(ours))
    }
}

/// `text` as lower-case words joined by `_`, in any script. It is safe as a file name, but may be empty.
pub fn slug(text: &str) -> String {
    let is_gap = |c: char| {
        let is_punctuation = c.is_ascii() || matches!(c, '\u{2000}'..='\u{206f}' | '\u{3000}'..='\u{303f}');
        c.is_whitespace() || (is_punctuation && !c.is_alphanumeric())
    };
    let word = |word: &str| word.to_lowercase().chars().filter(|c| c.is_alphanumeric()).collect::<String>();
    text.split(is_gap).map(word).filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_")
}
