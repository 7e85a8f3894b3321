//! The parts of the project's schema that the extractors read, and which declaration a name falls under.

use reigner_sdk::{Object, Result, Value};
use serde::{Deserialize, Serialize};

use crate::text::slug;

pub const METADATA: &str = "metadata.json";

const SUMMARIES: [&str; 4] = ["document_summary", "topic_summary", "summary", "overview"];
const SUMMARY: &str = "What the document is, what it covers, and its main conclusions.";
/// The presets name their sections and do not describe them.
const PRESETS: [(&str, &str); 7] = [
    ("sections/*", "The document's main subjects, each with its facts and figures."),
    ("insights/*", "Findings, decisions, risks and trends that the document itself points out."),
    ("key_concepts", "The ideas that a reader must grasp, each briefly explained."),
    ("entities_and_definitions", "The people, bodies, products and defined terms, and what each is."),
    ("structure/outline", "The document's parts, in order."),
    ("notable_passages", "The passages that matter most, word for word."),
    ("citations/source_evidence", "The sources and evidence that the document relies on."),
];

#[derive(Debug, Deserialize)]
pub struct Schema {
    pub entity_path: String,
    pub version: String,
    pub sections: Vec<Section>,
    pub json_artifacts: Vec<File>,
    pub extraction_meta: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Section {
    pub name: String,
    pub required: bool,
    /// Wider than a guest's `usize`, as the host's is.
    max_chars: Option<u64>,
    description: Option<String>,
}

/// A JSON artifact. One without fields is open: it takes any.
#[derive(Debug, Deserialize)]
pub struct File {
    pub name: String,
    fields: Object,
    pub required_fields: Vec<String>,
}

/// A field's type, as JSON Schema names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    String,
    Integer,
    Number,
    Boolean,
    Array,
    Object,
}

impl Schema {
    /// A schema that declares nothing is read as asking for a summary.
    pub fn read(json: &Value) -> Result<Self> {
        let mut schema = Self::deserialize(json)?;
        if schema.sections.is_empty() && schema.json_artifacts.iter().all(File::is_open) {
            schema.sections.push(Section { name: SUMMARIES[0].to_owned(), ..Section::default() });
        }
        Ok(schema)
    }

    pub fn named(&self) -> impl Iterator<Item = &Section> {
        self.sections.iter().filter(|section| section.prefix().is_none())
    }

    /// Each glob, with its prefix.
    pub fn globs(&self) -> impl Iterator<Item = (&Section, &str)> {
        self.sections.iter().filter_map(|section| Some((section, section.prefix()?)))
    }

    /// The declaration that covers `name`: its own, or else the first glob that matches.
    pub fn section(&self, name: &str) -> Option<&Section> {
        let glob = || self.globs().find(|(_, prefix)| name.starts_with(prefix)).map(|(glob, _)| glob);
        self.named().find(|section| section.name == name).or_else(glob)
    }

    /// The declared section that a model means by `given`, whatever its letter case or if it left off the folder.
    pub fn meant(&self, given: &str) -> Option<&Section> {
        let loosely = || self.named().find(|section| section.aliases().any(|it| is_alike(it, given)));
        self.named().find(|section| section.name == given).or_else(loosely)
    }

    pub fn is_identifier(&self, field: &str) -> bool {
        self.entity_path.split('/').any(|level| level.trim_matches(['{', '}']) == field)
    }

    /// The names in an entity's folder that the host writes.
    pub fn reserved(&self) -> [&str; 3] {
        ["source.md", "source.map.json", &self.extraction_meta]
    }
}

impl Section {
    /// A glob covers every name that starts with this.
    pub fn prefix(&self) -> Option<&str> {
        self.name.split_once('*').map(|(prefix, _)| prefix)
    }

    pub fn max_chars(&self) -> Option<usize> {
        self.max_chars.and_then(|limit| usize::try_from(limit).ok())
    }

    pub fn is_summary(&self) -> bool {
        SUMMARIES.contains(&self.base_name())
    }

    pub fn description(&self) -> Option<&str> {
        let preset = || PRESETS.iter().find(|(name, _)| *name == self.name).map(|(_, text)| *text);
        self.description.as_deref().or_else(preset).or(self.is_summary().then_some(SUMMARY))
    }

    /// Its name, and the shorter ones that a model may use for it.
    pub fn aliases(&self) -> impl Iterator<Item = &str> {
        [&self.name, self.base_name()].into_iter().chain(self.is_summary().then_some("summary"))
    }

    fn base_name(&self) -> &str {
        self.name.rsplit('/').next().unwrap_or_default()
    }
}

impl File {
    pub fn is_open(&self) -> bool {
        self.fields.is_empty()
    }

    pub fn fields(&self) -> impl Iterator<Item = (&str, Kind)> {
        self.fields
            .iter()
            .map(|(name, kind)| (name.as_str(), Kind::deserialize(kind).unwrap_or(Kind::String)))
    }

    /// The name under which the field that a model calls `given` is kept.
    pub fn field<'a>(&'a self, given: &'a str) -> Option<&'a str> {
        if self.is_open() || self.fields.contains_key(given) {
            return Some(given);
        }
        self.fields.keys().map(String::as_str).find(|name| is_alike(name, given))
    }
}

pub(crate) fn is_alike(a: &str, b: &str) -> bool {
    let plain = slug(a);
    a == b || (!plain.is_empty() && plain == slug(b))
}
