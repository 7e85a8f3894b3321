//! One document's way from its file to its entity.

use std::sync::Arc;

use reigner_core::document::{Extraction, Job};
use reigner_library::{Manifest, NewEntity, Writer};

use crate::fingerprint::{Fingerprint, paid_model};
use crate::meter::Meter;
use crate::{Pipeline, Planned, Sources, validate};

/// A file is copied into a guest's 32-bit memory, with room left to work in.
const MAX_FILE_MIB: u64 = 256;
/// The bundled extractor that only copies, and so cannot make again what a model wrote.
const OUTLINE: &str = "outline";

pub(crate) enum Done {
    Compiled { warnings: Vec<String>, untraced: Vec<crate::UntracedField> },
    Skipped { warnings: Vec<String> },
}

pub(crate) struct Fault {
    pub step: &'static str,
    pub message: String,
    /// What the extractor produced, if it got that far.
    pub extraction: Option<Box<Extraction>>,
}

fn fault(step: &'static str, cause: impl ToString) -> Fault {
    Fault { step, message: cause.to_string(), extraction: None }
}

impl Pipeline {
    pub(crate) async fn compile(
        &self,
        file: &Planned,
        sources: &Sources,
        writer: Arc<Writer>,
        meter: &Arc<Meter>,
    ) -> Result<Done, Fault> {
        let raw = read(file).await?;
        let fingerprint = Fingerprint::new(&raw, &self.schema, file.loader.id(), self.extractor.id());
        if !self.force
            && let Some(existing) =
                self.library.manifest(&file.entity).map_err(|error| fault("read", error))?
            && let Some(kept) = self.keep(&existing, &fingerprint, file, sources)?
        {
            return Ok(kept);
        }

        let document =
            file.loader.load(&file.source, &raw).await.map_err(|failure| fault("load", failure))?;
        if document.blocks.iter().all(|block| block.text.trim().is_empty()) {
            let causes = document.warnings.iter().map(|warning| format!("; {warning}")).collect::<String>();
            return Err(fault("load", format!("there is no readable text in it{causes}")));
        }
        let job = Job {
            source: &file.source,
            raw: &raw,
            document: &document,
            schema: &self.schema,
            model: Some(meter.clone()),
        };
        let extraction = self.extractor.extract(job).await.map_err(|failure| fault("extract", failure))?;
        let problems = validate::problems(&extraction, &self.schema);
        if !problems.is_empty() {
            let message = format!("the extraction does not fit the schema: {}", problems.join("; "));
            return Err(Fault { step: "validate", message, extraction: Some(Box::new(extraction)) });
        }

        let warnings = document.warnings.clone();
        let mut entity = NewEntity {
            identifiers: file.identifiers.clone(),
            file: file.file.clone(),
            name: file.source.name.clone(),
            extractor: fingerprint.block(extraction.meta.clone(), &meter.bill()),
            sha256: fingerprint.source_hash,
            document,
            extraction,
            traces: None,
        };
        let written = tokio::task::spawn_blocking(move || {
            let untraced = crate::trace::attach(&mut entity);
            writer.put(entity).map(|()| untraced)
        })
        .await;
        let untraced =
            written.map_err(|error| fault("write", error))?.map_err(|error| fault("write", error))?;
        Ok(Done::Compiled { warnings, untraced })
    }

    /// Decides whether an existing entity stays: because it is up to date, or because replacing it would lose something.
    fn keep(
        &self,
        existing: &Manifest,
        now: &Fingerprint,
        file: &Planned,
        sources: &Sources,
    ) -> Result<Option<Done>, Fault> {
        let block = existing.extractor.clone().unwrap_or_default();
        let then = Fingerprint::recorded(&block);
        let same_bytes = then.source_hash == now.source_hash;
        let other_file =
            existing.source.as_ref().map(|source| &source.file).filter(|recorded| **recorded != file.file);
        if let Some(other) = other_file.filter(|other| !same_bytes && sources.locate(other).exists()) {
            let entity = &file.entity;
            return Err(fault(
                "write",
                format!("its entity, {entity}, holds {other}. Rename one, or pass --force."),
            ));
        }
        let extractor = self.extractor.id();
        let is_level = match paid_model(&block) {
            Some(model) if extractor.bundled && extractor.name == OUTLINE => {
                let advice = format!("{model} extracted it; pass --force to replace that with an outline");
                return match same_bytes {
                    true => {
                        Ok(Some(Done::Skipped { warnings: vec![format!("kept as it is, because {advice}")] }))
                    }
                    false => Err(fault("extract", format!("it has changed, but {advice}"))),
                };
            }
            // Upgrading reigner must not by itself pay for a corpus again.
            Some(model) => model == self.model.id() && now.is_same_but_for_release(then),
            None => then == *now,
        };
        Ok((is_level && other_file.is_none() && self.library.is_whole(&file.entity))
            .then(|| Done::Skipped { warnings: Vec::new() }))
    }
}

async fn read(file: &Planned) -> Result<Vec<u8>, Fault> {
    let unreadable = |error| fault("read", format!("cannot be read: {error}"));
    match tokio::fs::metadata(&file.path).await.map_err(unreadable)?.len() {
        0 => Err(fault("read", "the file is empty")),
        size if size > MAX_FILE_MIB << 20 => Err(fault(
            "read",
            format!("it is {} MiB, over the limit of {MAX_FILE_MIB} MiB; split it", size >> 20),
        )),
        _ => tokio::fs::read(&file.path).await.map_err(unreadable),
    }
}
