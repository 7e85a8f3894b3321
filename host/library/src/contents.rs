//! The files of one entity, described for people.

use reigner_core::Object;
use reigner_core::schema::SOURCE_FILE;
use reigner_core::trace::Trace;
use serde::Serialize;

use crate::store::{clean, is_json, join};
use crate::{Error, Library, traces};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ArtifactKind {
    /// The document's own words.
    Source,
    Section,
    Json,
}

#[derive(Clone, Debug, Serialize)]
pub struct Artifact {
    pub name: String,
    pub kind: ArtifactKind,
    /// `None` if the file cannot be read as text.
    pub chars: Option<usize>,
    /// The top-level keys of a JSON artifact.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<String>,
    /// Those of its traces that still hold.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub traces: Vec<Trace>,
}

impl Library {
    /// The files of entity `id` that the agent can read, `source.md` first.
    pub fn artifacts(&self, id: &str) -> Result<Vec<Artifact>, Error> {
        let id = clean(id)?;
        let has_text = Error::or_none(self.reader.original(&id))?.flatten().is_some();
        let describe = |name: String| {
            let kind = match name.as_str() {
                SOURCE_FILE => ArtifactKind::Source,
                name if is_json(name) => ArtifactKind::Json,
                _ => ArtifactKind::Section,
            };
            let text = Error::or_none(self.reader.read(&join(&id, &name)))?;
            let json = text.as_deref().filter(|_| kind == ArtifactKind::Json);
            let object = json.and_then(|text| serde_json::from_str::<Object>(text).ok()).unwrap_or_default();
            let fields = object.into_iter().map(|(key, _)| key).collect();
            let holding = |json| traces::holding(&self.reader, &id, &name, json);
            let traces = json.filter(|_| has_text).map(holding).transpose()?.unwrap_or_default();
            Ok(Artifact { name, kind, chars: text.map(|text| text.chars().count()), fields, traces })
        };
        self.reader.contents(&id)?.into_iter().map(describe).collect()
    }
}
