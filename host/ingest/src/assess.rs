//! Compares a document with what the library holds, for [`decide`] to rule on.

use reigner_library::Error;
use unicode_normalization::UnicodeNormalization;

use crate::decide::{Action, Comparison, decide};
use crate::fetch::Planned;
use crate::fingerprint::Fingerprint;
use crate::pipeline::Pipeline;
use crate::raw::Raw;
use crate::record::Record;
use crate::report::{Discarded, Step, StepError};
use crate::reuse::{Reusable, Stored, prompt_uses_name};
use crate::sources::Sources;

pub(crate) enum Work {
    Keep(Stored),
    /// Load the text again beside the entity's own extraction.
    Load(Stored),
    /// Load the text beside the extraction that these bytes had under another name.
    Reuse(Stored),
    Extract,
}

pub(crate) struct Assessment {
    pub work: Work,
    /// Why a model's work is kept, although the pipeline would make something else.
    pub warning: Option<String>,
    /// A model's work on these very bytes, which `--force` or an extractor with no model would replace.
    pub discards: Discarded,
    /// The hash of the file that the entity was made from, if there is an entity.
    pub earlier_hash: Option<String>,
}

impl Pipeline {
    pub(crate) fn assess(
        &self,
        document: &Planned,
        raw: &Raw,
        sources: &Sources,
        reusable: &Reusable,
        force: bool,
    ) -> Result<Assessment, StepError> {
        let record = match Record::read(&self.library.reader, &document.entity) {
            read if force || sources.are_loose() => Error::or_none(read).map(Option::flatten),
            read => read,
        };
        let record = record.map_err(|error| Step::Read.failed_in_library(error))?;
        let own = record.map(|record| Stored::read(&self.library.reader, record)).transpose();
        let mut own = own.map_err(|error| Step::Read.failed_in_library(error))?;
        let comparison = own.as_mut().map(|own| self.compare(own, document, raw));
        let same_bytes = comparison.is_some_and(|it| it.same_bytes);
        let other_file = own.as_ref().and_then(|own| other_file(&own.record, document));
        if let Some(other) = other_file.filter(|_| !force && !same_bytes)
            && self.has_raw_file(sources, other).map_err(|error| Step::Read.failed_in_library(error))?
        {
            let entity = &document.entity;
            let cause = format!("its entity, {entity}, holds {other}. Rename one, or pass --force.");
            return Err(Step::Write.failed(cause));
        }

        let earlier_hash =
            own.as_ref().and_then(|own| Some(own.record.manifest.source.as_ref()?.sha256.clone()));
        let action = decide(comparison, force);
        let paid = own.as_ref().map(|own| &own.record).filter(|record| record.is_paid());
        let lacks_paid_work = paid.is_none() || matches!(action, Action::Extract | Action::Refuse);
        if let Some(mut moved) = reusable.find(&raw.hashes).filter(|_| lacks_paid_work) {
            let comparison = Comparison { same_text: false, ..self.compare(&mut moved, document, raw) };
            if decide(Some(comparison), force) == Action::Load {
                let warning = protection(&moved.record, comparison);
                return Ok(Assessment {
                    work: Work::Reuse(moved),
                    warning,
                    discards: Discarded::default(),
                    earlier_hash,
                });
            }
        }

        let is_discarded = action == Action::Extract && same_bytes && (force || !self.calls_model);
        let discards = paid.filter(|_| is_discarded).map(|paid| Discarded::one(paid.bill.cost_usd));
        let warning = paid.zip(comparison).and_then(|(paid, comparison)| protection(paid, comparison));
        let (work, warning) = match (action, own) {
            (Action::Keep, Some(own)) => (Work::Keep(own), warning),
            (Action::Load, Some(own)) => (Work::Load(own), warning),
            (Action::Refuse, Some(own)) => {
                return Err(Step::Extract.failed(format!("it has changed, but {}", advice(&own.record))));
            }
            _ => (Work::Extract, None),
        };
        Ok(Assessment { work, warning, discards: discards.unwrap_or_default(), earlier_hash })
    }

    fn has_raw_file(&self, sources: &Sources, file: &str) -> Result<bool, Error> {
        match self.library.shared() {
            Some(store) => Ok(store.raw_file(file)?.is_some_and(|info| !info.is_removed())),
            None => Ok(sources.locate(file).exists()),
        }
    }

    pub(crate) fn fingerprint(&self, raw: &Raw) -> Fingerprint {
        Fingerprint::new(&raw.hashes, &self.schema, self.extractor.as_ref(), &self.traits)
    }

    /// Also gives the extraction in `stored` the document's name, if it had another.
    fn compare(&self, stored: &mut Stored, document: &Planned, raw: &Raw) -> Comparison {
        let has_name = stored.has_name_of(document);
        let fits_name = has_name
            || (stored.rename(document)
                && self.traits.ignores_name
                && !prompt_uses_name(&self.extractor.id().config, document));
        let Record { entity, manifest, fingerprint, bill, .. } = &stored.record;
        let same_model = !fingerprint.names_extractor()
            || bill.model.as_ref().is_none_or(|model| model == self.model.id());
        let is_same_file = manifest.source.as_ref().is_some_and(|source| source.sha256 == raw.hashes.exact);
        let is_current = manifest.text.as_ref().is_some_and(|text| {
            let ocr = text.ocr.as_deref();
            let same_loader = text.fingerprint == self.text_fingerprint(raw, text.read_as.as_deref());
            // If this machine cannot repeat the OCR, the old text is kept, even though the loader has changed.
            (same_loader && self.scanner.is_settled(ocr)) || (is_same_file && self.scanner.cannot_repeat(ocr))
        });
        Comparison {
            same_bytes: fingerprint.is_of(&raw.hashes),
            same_recipe: fits_name && same_model && fingerprint.has_recipe_of(&self.fingerprint(raw)),
            is_whole: stored.is_whole(),
            same_text: has_name
                && other_file(&stored.record, document).is_none()
                && is_current
                && self.library.reader.with_withdrawn().original(entity).is_ok(),
            is_protected: stored.record.is_paid() && self.traits.only_copies,
        }
    }
}

/// The file that an entity was made from, if it is not that of `document`. macOS spells accents differently.
pub(crate) fn other_file<'a>(record: &'a Record, document: &Planned) -> Option<&'a str> {
    let recorded = record.manifest.source.as_ref().map(|source| source.file.as_str());
    recorded.filter(|recorded| recorded.nfc().ne(document.file.nfc()))
}

fn protection(record: &Record, comparison: Comparison) -> Option<String> {
    let is_outdated = !comparison.same_recipe || !comparison.is_whole;
    (comparison.is_protected && is_outdated)
        .then(|| format!("its extraction is kept, because {}", advice(record)))
}

fn advice(record: &Record) -> String {
    format!(
        "{} extracted it. Name an extractor such as `llm` in the pipeline, or pass --force, which replaces every \
         document's extraction with one that no model wrote",
        record.bill.model.as_deref().unwrap_or("a model")
    )
}
