//! One document's way from its file to its entity.

use std::sync::Arc;

use reigner_core::Object;
use reigner_core::document::{Document, Extraction, Job};
use reigner_library::{Manifest, NewEntity, Writer};
use serde_json::{Value, json};

use crate::fetch::Raw;
use crate::fingerprint::Fingerprint;
use crate::inherited::{ADOPTED, KEPT_NAME};
use crate::meter::{Bill, Meter};
use crate::plan::Origin;
use crate::reuse::Donors;
use crate::verdict::Verdict;
use crate::{Pipeline, Planned, Sources, validate};

/// In the `extractor` block: the list that named the entity's URL.
pub(crate) const URL_LIST: &str = "url_list";

pub(crate) enum Done {
    Compiled { warnings: Vec<String>, untraced: Vec<crate::UntracedField> },
    Skipped { warnings: Vec<String> },
}

pub(crate) struct Fault {
    pub step: &'static str,
    pub message: String,
    /// What the extractor produced, if it got that far.
    pub extraction: Option<Box<Extraction>>,
    pub raw: Option<Box<Raw>>,
}

pub(crate) fn fault(step: &'static str, cause: impl ToString) -> Fault {
    Fault { step, message: cause.to_string(), extraction: None, raw: None }
}

impl Pipeline {
    pub(crate) async fn compile(
        &self,
        file: &Planned,
        sources: &Sources,
        donors: &Donors,
        writer: Arc<Writer>,
        meter: &Arc<Meter>,
    ) -> Result<Done, Fault> {
        let raw = self.fetch(file).await.map_err(|cause| fault("read", cause))?;
        let outcome = self.compile_raw(file, &raw, sources, donors, writer, meter).await;
        outcome.map_err(|fault| Fault { raw: Some(Box::new(raw)), ..fault })
    }

    async fn compile_raw(
        &self,
        file: &Planned,
        raw: &Raw,
        sources: &Sources,
        donors: &Donors,
        writer: Arc<Writer>,
        meter: &Arc<Meter>,
    ) -> Result<Done, Fault> {
        let fingerprint = Fingerprint::new(&raw.bytes, &self.schema, raw.loader.id(), self.extractor.id());
        match self.judge(file, &fingerprint, sources)? {
            Verdict::Compile => {}
            Verdict::Keep { warnings } => return Ok(Done::Skipped { warnings }),
            Verdict::Adopt(manifest) => return self.adopt(file, raw, &manifest, fingerprint, writer).await,
        }

        let document = load(raw).await?;
        let (extraction, bill) = match self.reusable(donors, file, &fingerprint) {
            Some(extraction) => {
                let bill = Bill::recorded(&extraction.meta);
                (extraction, bill)
            }
            None => {
                let job = Job {
                    source: &raw.source,
                    raw: &raw.bytes,
                    document: &document,
                    schema: &self.schema,
                    model: Some(meter.clone()),
                };
                (
                    self.extractor.extract(job).await.map_err(|failure| fault("extract", failure))?,
                    meter.bill(),
                )
            }
        };
        if meter.was_refused() {
            return Err(fault("extract", "the budget ran out before it was finished"));
        }
        let mut extraction = extraction;
        extraction.meta.retain(|key, _| ![ADOPTED, KEPT_NAME, URL_LIST].contains(&key.as_str()));
        let problems = validate::problems(&extraction, &self.schema);
        if !problems.is_empty() {
            let message = format!("the extraction does not fit the schema: {}", problems.join("; "));
            return Err(Fault {
                step: "validate",
                message,
                extraction: Some(Box::new(extraction)),
                raw: None,
            });
        }

        let mut warnings = document.warnings.clone();
        let reported = extraction.meta.get("warnings").and_then(Value::as_array).into_iter().flatten();
        warnings.extend(reported.filter_map(Value::as_str).map(str::to_owned));
        let entity = NewEntity {
            identifiers: file.identifiers.clone(),
            file: file.file.clone(),
            name: file.source.name.clone(),
            extractor: marked(fingerprint.block(extraction.meta.clone(), &bill), file),
            sha256: fingerprint.source_hash,
            document,
            extraction,
            traces: None,
        };
        let untraced = put(writer, entity).await?;
        Ok(Done::Compiled { warnings, untraced })
    }

    /// Gives an entity of the Python original its document's text, and leaves what was extracted as it is.
    async fn adopt(
        &self,
        file: &Planned,
        raw: &Raw,
        manifest: &Manifest,
        fingerprint: Fingerprint,
        writer: Arc<Writer>,
    ) -> Result<Done, Fault> {
        let without =
            |cause: &str| Ok(Done::Skipped { warnings: vec![format!("kept with no source.md: {cause}")] });
        let Some(extraction) = self.stored(&file.entity, manifest) else {
            return without("a file of its entity cannot be read; pass --force to extract it again");
        };
        let document = match load(raw).await {
            Ok(document) => document,
            Err(fault) => return without(&fault.message),
        };
        let warnings = document.warnings.clone();
        let entity = NewEntity {
            identifiers: file.identifiers.clone(),
            file: file.file.clone(),
            name: file.source.name.clone(),
            extractor: marked(Object::from_iter([(ADOPTED.to_owned(), json!(true))]), file),
            sha256: fingerprint.source_hash,
            document,
            extraction,
            traces: None,
        };
        put(writer, entity).await?;
        Ok(Done::Skipped { warnings })
    }
}

pub(crate) async fn load(raw: &Raw) -> Result<Document, Fault> {
    let document =
        raw.loader.load(&raw.source, &raw.bytes).await.map_err(|failure| fault("load", failure))?;
    if document.blocks.iter().all(|block| block.text.trim().is_empty()) {
        let causes = document.warnings.iter().map(|warning| format!("; {warning}")).collect::<String>();
        return Err(fault("load", format!("there is no readable text in it{causes}")));
    }
    Ok(document)
}

/// Adds what a later ingest must know of how the file came by its entity.
fn marked(mut block: Object, file: &Planned) -> Object {
    if file.keeps_name {
        block.insert(KEPT_NAME.to_owned(), json!(true));
    }
    if let Origin::Url { list, .. } = &file.origin {
        block.insert(URL_LIST.to_owned(), json!(list));
    }
    block
}

async fn put(writer: Arc<Writer>, mut entity: NewEntity) -> Result<Vec<crate::UntracedField>, Fault> {
    let written = tokio::task::spawn_blocking(move || {
        let untraced = crate::trace::attach(&mut entity);
        writer.put(entity).map(|()| untraced)
    })
    .await;
    written.map_err(|error| fault("write", error))?.map_err(|error| fault("write", error))
}
