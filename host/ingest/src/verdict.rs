//! The rules that keep an entity: it is up to date, or replacing it would lose something that was paid for.

use reigner_library::Manifest;
use unicode_normalization::UnicodeNormalization;

use crate::document::{Fault, fault};
use crate::fingerprint::{Fingerprint, paid_model};
use crate::inherited::ADOPTED;
use crate::{Pipeline, Planned, Sources};

/// The bundled extractor that only copies, and so cannot make again what a model wrote.
const OUTLINE: &str = "outline";

/// What an existing entity means for a document.
pub(crate) enum Verdict {
    Compile,
    Keep {
        warnings: Vec<String>,
    },
    /// The Python original made it from these bytes. It lacks only the document's own text.
    Adopt(Box<Manifest>),
}

impl Pipeline {
    /// Decides whether an existing entity stays: because it is up to date, or because replacing it would lose something.
    pub(crate) fn judge(
        &self,
        file: &Planned,
        now: &Fingerprint,
        sources: &Sources,
    ) -> Result<Verdict, Fault> {
        if self.force {
            return Ok(Verdict::Compile);
        }
        let Some(existing) = self.library.manifest(&file.entity).map_err(|error| fault("read", error))?
        else {
            return Ok(Verdict::Compile);
        };
        let block = existing.extractor.clone().unwrap_or_default();
        let then = Fingerprint::recorded(&block);
        let same_bytes = then.source_hash == now.source_hash;
        // macOS spells accents differently.
        let other_file = existing
            .source
            .as_ref()
            .map(|source| &source.file)
            .filter(|recorded| recorded.nfc().ne(file.file.nfc()));
        if let Some(other) = other_file.filter(|other| !same_bytes && sources.locate(other).exists()) {
            let entity = &file.entity;
            return Err(fault(
                "write",
                format!("its entity, {entity}, holds {other}. Rename one, or pass --force."),
            ));
        }
        if same_bytes && existing.schema_version == now.schema_version {
            let is_adopted = block.contains_key(ADOPTED);
            if existing.source.is_none()
                || (is_adopted && (other_file.is_some() || !self.library.is_whole(&file.entity)))
            {
                return Ok(Verdict::Adopt(Box::new(existing)));
            } else if is_adopted {
                return Ok(Verdict::Keep { warnings: Vec::new() });
            }
        }
        let extractor = self.extractor.id();
        let is_level = match paid_model(&block) {
            Some(model) if extractor.bundled && extractor.name == OUTLINE => {
                let advice = format!(
                    "{model} extracted it. Name an extractor such as `llm` in the pipeline, or pass --force, which \
                     replaces every document's extraction with an outline"
                );
                return match same_bytes {
                    true => Ok(Verdict::Keep { warnings: vec![format!("kept as it is, because {advice}")] }),
                    false => Err(fault("extract", format!("it has changed, but {advice}"))),
                };
            }
            // Upgrading reigner must not by itself pay for a corpus again.
            Some(model) => model == self.model.id() && now.is_same_but_for_release(then),
            None => then == *now,
        };
        Ok(if is_level && other_file.is_none() && self.library.is_whole(&file.entity) {
            Verdict::Keep { warnings: Vec::new() }
        } else {
            Verdict::Compile
        })
    }
}
