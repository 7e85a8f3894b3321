//! Gets a document's text: from its loader, from the loader of what it really is, and from OCR.

use reigner_core::document::Document;
use serde::de::DeserializeOwned;

use crate::fetch::Planned;
use crate::pipeline::Pipeline;
use crate::raw::Raw;
use crate::report::{Step, StepError};
use crate::scan::Scan;

/// More than any loader's limit on a document's pages.
const MAX_OCR_PAGES: usize = 10_000;

pub(crate) struct Loaded {
    pub document: Document,
    pub unread_pages: Vec<u32>,
    /// Those that are left to OCR, in order.
    pub ocr_pages: Vec<u32>,
    /// See [`reigner_library::TextInfo`] for these two.
    pub read_as: Option<String>,
    pub ocr: Option<String>,
}

impl Pipeline {
    /// All of the text but that of scanned pages, which is slow to get.
    pub(crate) async fn load(&self, raw: &Raw) -> Result<Loaded, StepError> {
        let mut document =
            raw.loader.load(&raw.source, &raw.bytes).await.map_err(|it| Step::Load.failed(it))?;
        let read_as: Option<String> = take(&mut document, Document::READ_AS);
        if let Some(extension) = &read_as {
            let mut source = raw.source.clone();
            source.name += &format!(".{extension}");
            let missing =
                || Step::Load.failed(format!("it is really a .{extension} file, which no loader takes"));
            let loader = self.loader_for(&source.name).ok_or_else(missing)?;
            document = loader.load(&source, &raw.bytes).await.map_err(|it| Step::Load.failed(it))?;
        }
        let mut ocr_pages: Vec<u32> = take(&mut document, Document::OCR_PAGES);
        ocr_pages.retain(|&page| page > 0);
        ocr_pages.sort_unstable();
        ocr_pages.dedup();
        if ocr_pages.len() > MAX_OCR_PAGES {
            return Err(
                Step::Load.failed(format!("it has more than {MAX_OCR_PAGES} scanned pages; split it"))
            );
        }
        let unread_pages = take(&mut document, Document::UNREAD_PAGES);
        Ok(Loaded { document, unread_pages, ocr_pages, read_as, ocr: None })
    }

    /// The whole text. It is blank only for a picture in which OCR found no words.
    pub(crate) async fn read(&self, planned: &Planned, scan: Scan<'_>) -> Result<Loaded, StepError> {
        let raw = scan.raw;
        let mut loaded = self.load(raw).await?;
        // A plan must name every entity, and a URL is fetched only after it is made.
        if planned.url_list().is_some()
            && raw.loader.holds_files()
            && !self.contents(&*raw.loader, &raw.source.name, raw.bytes.to_vec()).await.is_empty()
        {
            loaded
                .document
                .warnings
                .push("the files inside it are read only if it is ingested as a file".to_owned());
        }
        if !loaded.ocr_pages.is_empty() {
            let scanned = self.scanner.read(scan, &loaded.ocr_pages, &mut loaded.document).await;
            let scanned = scanned.map_err(|cause| Step::Load.failed(cause))?;
            loaded.unread_pages.extend(scanned.unread_pages);
            loaded.unread_pages.sort_unstable();
            loaded.unread_pages.dedup();
            loaded.ocr = Some(scanned.state);
        }
        let is_read = loaded.ocr.as_ref().is_some_and(|state| self.scanner.is_finished(state));
        if !loaded.document.is_blank() || (planned.is_picture() && is_read) {
            return Ok(loaded);
        }
        let mut causes = loaded.document.warnings;
        // For a picture, the warnings say why OCR read nothing, and are enough.
        if !planned.is_picture() || causes.is_empty() {
            causes.insert(0, "there is no readable text in it".to_owned());
        }
        Err(Step::Load.failed(planned.unpack_failure.clone().unwrap_or_else(|| causes.join("; "))))
    }
}

/// Takes what a loader says to the host out of the document's own properties.
fn take<T: DeserializeOwned + Default>(document: &mut Document, key: &str) -> T {
    document.meta.shift_remove(key).and_then(|value| serde_json::from_value(value).ok()).unwrap_or_default()
}
