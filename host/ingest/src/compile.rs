//! One document's way from its file to its entity: load, extract, trace, write.

use std::sync::Arc;

use reigner_core::document::{Document, Extraction, Job};
use reigner_core::files::sha256;
use reigner_core::schema::Violation;
use reigner_core::source_map::SourceMap;
use reigner_core::{Failure, Object};
use reigner_library::SourceInfo;
use reigner_library::python::KEPT_NAME;
use reigner_library::writer::{NewEntity, Writer};
use serde_json::{Value, json};

use crate::assess::{Assessment, Work};
use crate::cache::Entry;
use crate::fetch::Planned;
use crate::load::Loaded;
use crate::meter::Meter;
use crate::pipeline::Pipeline;
use crate::raw::Raw;
use crate::record::URL_LIST;
use crate::report::{Discarded, Step, StepError, UntracedField};
use crate::reuse::Stored;
use crate::scan::Scan;
use crate::{trace, validate};

/// In the `extractor` block: what a reader should know of the extraction.
const WARNINGS: &str = "warnings";
const PROMPT_WAS_CUT: &str = "the model's server cut the prompt to fit its context window, so the extraction may miss \
    part of the document. Give the model a larger window, then ingest this file with --force";

/// What became of a document that did not fail.
#[derive(Default)]
pub(crate) struct Outcome {
    pub change: Change,
    /// Whether a new version of its entity waits for a commit.
    pub is_written: bool,
    /// All but its `entity_stamp`, which is known only after that commit.
    pub entry: Entry,
    pub untraced: Vec<UntracedField>,
    pub discarded: Discarded,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Change {
    #[default]
    None,
    /// Its text is new, and its extraction is not.
    Text,
    Extraction,
}

/// What the run lends to the work on one document.
pub(crate) struct RunContext<'a> {
    pub writer: Arc<Writer>,
    pub meter: &'a Arc<Meter>,
    /// See [`Scan::on_page`].
    pub on_page: &'a (dyn Fn(usize, usize) + Sync),
}

impl Pipeline {
    pub(crate) async fn compile(
        &self,
        planned: &Planned,
        raw: &Raw,
        assessment: Assessment,
        context: RunContext<'_>,
    ) -> Result<Outcome, StepError> {
        let earlier_hash = assessment.earlier_hash.as_deref();
        let read =
            || self.read(planned, Scan { file: &planned.file, raw, earlier_hash, on_page: context.on_page });
        let mut outcome = match assessment.work {
            Work::Keep(own) => {
                let source = own.record.manifest.source.unwrap_or_default();
                let ocr = own.record.manifest.text.and_then(|text| text.ocr);
                Outcome { entry: entry(planned, &source, ocr, &own.extraction.meta), ..Outcome::default() }
            }
            work => match (read().await, work) {
                // The entity never had a source.md, so a failure to load one loses nothing, and is only a warning.
                (Err(error), Work::Load(own)) if !own.record.has_text() => {
                    let warnings = vec![format!("kept with no source.md: {}", error.message)];
                    let entry = Entry { entity: planned.entity.clone(), warnings, ..Entry::default() };
                    Outcome { entry, ..Outcome::default() }
                }
                (Err(error), _) => return Err(error),
                (Ok(loaded), _) if loaded.document.is_blank() => {
                    return Ok(Outcome { entry: wordless_entry(planned, raw, loaded), ..Outcome::default() });
                }
                (Ok(loaded), Work::Load(own)) => self.load_again(planned, raw, loaded, own, &context).await?,
                (Ok(loaded), Work::Reuse(moved)) => {
                    self.write(planned, raw, loaded, moved.extraction, None, &context).await?
                }
                (Ok(loaded), _) => {
                    let extraction = self.extract(raw, &loaded.document, context.meter).await?;
                    self.write(planned, raw, loaded, extraction, None, &context).await?
                }
            },
        };
        outcome.entry.warnings.extend(assessment.warning);
        Ok(Outcome { discarded: assessment.discards, ..outcome })
    }

    async fn load_again(
        &self,
        planned: &Planned,
        raw: &Raw,
        loaded: Loaded,
        own: Stored,
        context: &RunContext<'_>,
    ) -> Result<Outcome, StepError> {
        let has_text = own.record.has_text();
        let digest = sha256(SourceMap::compose(&loaded.document.blocks).0.as_bytes());
        let stored = self.library.reader.with_withdrawn().original(&planned.entity).ok().flatten();
        let stored = stored.map(|original| sha256(original.text.as_bytes()));
        let extracted_from = own.record.manifest.text_sha256().or(stored.as_deref());
        // An extraction that only copies the text is free to redo, and would otherwise keep the old loader's mistakes.
        if self.traits.only_copies && !own.record.is_paid() && extracted_from.is_some_and(|old| old != digest)
        {
            let extraction = self.extract(raw, &loaded.document, context.meter).await?;
            return self.write(planned, raw, loaded, extraction, None, context).await;
        }
        let outcome =
            self.write(planned, raw, loaded, own.extraction, Some(own.record.entity), context).await?;
        let change = if has_text && stored != Some(digest) { Change::Text } else { Change::None };
        Ok(Outcome { change, untraced: Vec::new(), ..outcome })
    }

    /// The extraction, with its fingerprint and its bill in `meta`.
    async fn extract(
        &self,
        raw: &Raw,
        document: &Document,
        meter: &Arc<Meter>,
    ) -> Result<Extraction, StepError> {
        let job = Job {
            source: &raw.source,
            raw: if self.traits.ignores_raw { &[] } else { &raw.bytes[..] },
            document,
            schema: &self.schema,
            model: Some(meter.clone()),
        };
        let mut extraction = self.extractor.extract(job).await.map_err(|failure| match failure {
            Failure::BadReply(violations, message) => {
                StepError { violations, ..Step::Extract.failed(message) }
            }
            other => Step::Extract.failed(other),
        })?;
        if meter.was_refused() {
            return Err(Step::Extract.failed("the budget ran out before it was finished"));
        }
        let violations = validate::violations(&extraction, &self.schema);
        if !violations.is_empty() {
            let message = format!("the extraction does not fit the schema: {}", Violation::list(&violations));
            return Err(StepError {
                violations,
                extraction: Some(Box::new(extraction)),
                ..Step::Validate.failed(message)
            });
        }
        if meter.prompt_was_cut() {
            let warnings: Value = warnings(&extraction.meta).chain([PROMPT_WAS_CUT.to_owned()]).collect();
            extraction.meta.insert(WARNINGS.to_owned(), warnings);
        }
        // The host's keys come last, so that nothing which the extractor reports can stand in for them.
        for part in [json!(self.fingerprint(raw)), json!(meter.bill())] {
            if let Value::Object(fields) = part {
                extraction.meta.extend(fields);
            }
        }
        Ok(extraction)
    }

    /// Traces the extraction in the text, and hands both to the writer. See [`NewEntity::carries_from`].
    async fn write(
        &self,
        planned: &Planned,
        raw: &Raw,
        loaded: Loaded,
        mut extraction: Extraction,
        carries_from: Option<String>,
        context: &RunContext<'_>,
    ) -> Result<Outcome, StepError> {
        let Loaded { document, unread_pages, read_as, ocr, .. } = loaded;
        extraction.meta.retain(|key, _| key != KEPT_NAME && key != URL_LIST);
        extraction.meta.extend(planned.keeps_name.then(|| (KEPT_NAME.to_owned(), json!(true))));
        extraction.meta.extend(planned.url_list().map(|list| (URL_LIST.to_owned(), json!(list))));
        let source = SourceInfo {
            file: planned.file.clone(),
            name: planned.source.name.clone(),
            container: planned.container().map(str::to_owned),
            sha256: raw.hashes.exact.clone(),
            pages: document.pages(),
            title: document.title,
            warnings: document.warnings,
            unread_pages,
        };
        let entry = entry(planned, &source, ocr.clone(), &extraction.meta);
        let mut entity = NewEntity {
            identifiers: planned.identifiers.clone(),
            source,
            text_fingerprint: self.text_fingerprint(raw, read_as.as_deref()),
            read_as,
            ocr,
            is_newly_paid: entry.is_paid && carries_from.is_none(),
            extraction,
            carries_from,
            ..NewEntity::default()
        };
        let writer = context.writer.clone();
        let written = tokio::task::spawn_blocking(move || {
            (entity.text, entity.map) = SourceMap::compose(&document.blocks);
            drop(document.blocks);
            let untraced = trace::attach(&mut entity, &document.meta);
            writer.put(entity).map(|()| untraced)
        });
        let written = written.await.map_err(|error| Step::Write.failed(error))?;
        let untraced = written.map_err(|error| Step::Write.failed_in_library(error))?;
        Ok(Outcome {
            change: Change::Extraction,
            is_written: true,
            entry,
            untraced,
            discarded: Discarded::default(),
        })
    }
}

/// `block` is the manifest's `extractor` block.
fn entry(planned: &Planned, source: &SourceInfo, ocr: Option<String>, block: &Object) -> Entry {
    Entry {
        stamp: planned.stamp,
        entity: planned.entity.clone(),
        entity_stamp: 0,
        sha256: source.sha256.clone(),
        is_paid: block.get("model").is_some_and(Value::is_string),
        warnings: source.warnings.iter().cloned().chain(warnings(block)).collect(),
        unread_pages: source.unread_pages.clone(),
        ocr,
    }
}

/// For a picture in which OCR found no words. It gets no entity.
fn wordless_entry(planned: &Planned, raw: &Raw, loaded: Loaded) -> Entry {
    Entry {
        // Unread pages may be writing in another language. With no stamp, each ingest reports them again.
        stamp: planned.stamp.filter(|_| loaded.unread_pages.is_empty()),
        sha256: raw.hashes.exact.clone(),
        warnings: loaded.document.warnings,
        unread_pages: loaded.unread_pages,
        ocr: loaded.ocr,
        ..Entry::default()
    }
}

fn warnings(block: &Object) -> impl Iterator<Item = String> {
    let listed = block.get(WARNINGS).and_then(Value::as_array).into_iter().flatten();
    listed.filter_map(Value::as_str).map(str::to_owned)
}
