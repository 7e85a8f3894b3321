//! Reads the pages that a loader leaves to OCR.
//!
//! The loader's renderer draws a page, the engine finds its words (`reading`), and the `store` keeps them. A loader of
//! words then lays them out. Only the engine may be outside the sandbox.

mod reading;
mod store;
mod tesseract;

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use futures::StreamExt;
use reigner_core::document::{Document, Loader};
use reigner_core::files::sha256;
use reigner_core::picture::{OcrEngine, RenderOptions};
use serde_json::json;
use tokio::sync::Semaphore;

use self::reading::{Quality, Reading};
pub(crate) use self::store::PageStore;
use self::store::StoredPages;
pub use self::tesseract::Tesseract;
use crate::raw::Raw;

/// The extension of the loader that lays out an engine's words.
const WORDS: &str = "ocr-words";
/// Each page that is being drawn has a copy of its file. Together these copies take at most this much.
const DRAWING_MIB: usize = 1024;
/// In place of the fingerprint of a text's OCR, while a page of it has not been read.
const UNFINISHED: &str = "unfinished";
const SWITCHED_OFF: &str = "the pipeline's `ocr.engine` is `none`";
const ILLEGIBLE: &str =
    "it could not make out the words. If they are in another language, set `ocr.languages`";

/// An OCR engine, and all that the documents of one ingest share in using it.
pub struct Scanner {
    /// `None` if OCR is switched off.
    engine: Option<Arc<dyn OcrEngine>>,
    layout: Option<Arc<dyn Loader>>,
    /// Of the engine and the layout.
    fingerprint: String,
    pub(crate) store: PageStore,
    cores: usize,
    /// Limits how many pages are read at once.
    turns: Semaphore,
    drawing_mib: Semaphore,
    /// By a file's hash. Copies of a file take turns, so that only the first is read.
    files: Mutex<HashMap<String, Arc<tokio::sync::Mutex<()>>>>,
}

/// One document's scanned pages.
pub(crate) struct Scan<'a> {
    /// The raw file, as the library records it.
    pub file: &'a str,
    pub raw: &'a Raw,
    /// The hash that the file had when its entity was made. Pages that look the same are not read again.
    pub earlier_hash: Option<&'a str>,
    /// Is told how many of the pages are done, and of how many.
    pub on_page: &'a (dyn Fn(usize, usize) + Sync),
}

/// What came of reading a document's scanned pages.
pub(crate) struct Scanned {
    /// For [`Scanner::is_settled`].
    pub state: String,
    pub unread_pages: Vec<u32>,
}

impl Scanner {
    /// `loaders` are the pipeline's. What is read is kept in the folder `project`.
    pub fn new(engine: Option<Arc<dyn OcrEngine>>, loaders: &[Arc<dyn Loader>], project: &Path) -> Self {
        let layout = loaders.iter().find(|loader| loader.extensions().iter().any(|it| it == WORDS)).cloned();
        let parts =
            json!([engine.as_ref().map(|it| it.identity()), layout.as_ref().map(|it| &it.id().digest)]);
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Self {
            engine,
            layout,
            fingerprint: sha256(parts.to_string().as_bytes()),
            store: PageStore::of_project(project),
            cores,
            turns: Semaphore::new(cores),
            drawing_mib: Semaphore::new(DRAWING_MIB),
            files: Mutex::default(),
        }
    }

    /// Why no page can be read, and the fix.
    pub(crate) fn obstacle(&self) -> Option<&str> {
        self.engine().err()
    }

    /// Whether OCR has nothing to add to a text whose scanned pages were left in `state`. `None` means that it has none.
    pub(crate) fn is_settled(&self, state: Option<&str>) -> bool {
        state.is_none_or(|state| state == self.fingerprint || self.obstacle().is_some())
    }

    /// Whether a text has words from OCR that could not be read again on this machine.
    pub(crate) fn cannot_repeat(&self, state: Option<&str>) -> bool {
        state.is_some_and(|state| state != UNFINISHED && self.obstacle().is_some())
    }

    /// Whether every scanned page of a text was read.
    pub(crate) fn is_finished(&self, state: &str) -> bool {
        state == self.fingerprint
    }

    fn engine(&self) -> Result<&dyn OcrEngine, &str> {
        let engine = self.engine.as_deref().ok_or(SWITCHED_OFF)?;
        engine.obstacle().map_or(Ok(engine), Err)
    }

    /// Puts the words of `pages` into `document`, in place of any that its loader found there, and warns of the pages
    /// that it could not read. The error is a message for the user.
    pub(crate) async fn read(
        &self,
        scan: Scan<'_>,
        pages: &[u32],
        document: &mut Document,
    ) -> Result<Scanned, String> {
        let mut state = self.fingerprint.as_str();
        let mut readings = Vec::new();
        let mut unread: BTreeMap<String, Vec<u32>> = BTreeMap::new();
        let mut poor = Vec::new();
        for (number, outcome) in self.read_pages(&scan, pages).await {
            match outcome.map(|reading| (reading.quality(), reading)) {
                Ok((Quality::Wordless, _)) => {}
                Ok((Quality::Illegible, _)) => unread.entry(ILLEGIBLE.to_owned()).or_default().push(number),
                Ok((quality, reading)) => {
                    poor.extend((quality == Quality::Poor).then_some(number));
                    readings.push(reading);
                }
                Err(cause) => {
                    state = UNFINISHED;
                    unread.entry(cause).or_default().push(number);
                }
            }
        }
        if !readings.is_empty() {
            self.lay_out(&readings, scan.raw, document).await?;
        }
        for (cause, numbers) in &unread {
            document.warnings.push(format!("OCR did not read {}: {cause}", page_list(numbers)));
        }
        if !poor.is_empty() {
            let advice = "If they are in another language, set `ocr.languages`";
            document.warnings.push(format!("many words of {} are doubtful. {advice}", page_list(&poor)));
        }
        Ok(Scanned { state: state.to_owned(), unread_pages: unread.into_values().flatten().collect() })
    }

    /// In order of page.
    async fn read_pages(&self, scan: &Scan<'_>, pages: &[u32]) -> BTreeMap<u32, Result<Reading, String>> {
        let hash = &scan.raw.hashes.exact;
        let turn = self
            .files
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(hash.clone())
            .or_default()
            .clone();
        let _turn = turn.lock().await;
        let identity = self.engine.as_ref().map(|engine| engine.identity()).unwrap_or_default();
        let stored = self.store.pages(hash, &identity);
        let mut outcomes: BTreeMap<_, _> =
            pages.iter().filter_map(|&it| Some((it, Ok(stored.get(it)?)))).collect();
        let missing: Vec<u32> = pages.iter().copied().filter(|it| !outcomes.contains_key(it)).collect();
        if !outcomes.is_empty() || self.obstacle().is_none() {
            warn_if_not_kept(stored.claim(scan.file));
        }
        let earlier = scan.earlier_hash.filter(|_| !missing.is_empty());
        let earlier = earlier.map(|hash| self.store.pages(hash, &identity).by_pixels()).unwrap_or_default();

        let stored = &stored;
        let earlier = &earlier;
        let read = |number| async move { (number, self.read_page(scan.raw, number, stored, earlier).await) };
        let mut running = futures::stream::iter(missing).map(read).buffer_unordered(self.cores);
        while let Some((number, outcome)) = running.next().await {
            let is_read = outcome.is_ok();
            outcomes.insert(number, outcome);
            if is_read {
                (scan.on_page)(outcomes.len(), pages.len());
            }
        }
        outcomes
    }

    async fn read_page(
        &self,
        raw: &Raw,
        number: u32,
        stored: &StoredPages,
        earlier: &HashMap<String, Reading>,
    ) -> Result<Reading, String> {
        let engine = self.engine()?;
        let _turn = self.turns.acquire().await;
        let room = self.drawing_mib.acquire_many((raw.bytes.len() >> 20).min(DRAWING_MIB) as u32).await;
        let drawn = raw.loader.render(&raw.source, raw.bytes.clone(), number, RenderOptions::FOR_OCR).await;
        drop(room);
        let picture = drawn.map_err(|failure| failure.to_string())?;
        let pixels = sha256(&picture.pixels);
        let mut reading = match earlier.get(&pixels) {
            Some(same) => same.clone(),
            None => {
                Reading::of(engine, picture, number, pixels).await.map_err(|failure| failure.to_string())?
            }
        };
        reading.number = number;
        warn_if_not_kept(stored.put(&reading));
        Ok(reading)
    }

    async fn lay_out(&self, readings: &[Reading], raw: &Raw, document: &mut Document) -> Result<(), String> {
        let layout = self.layout.as_ref().ok_or("no loader lays out the words of scans")?;
        let words = serde_json::to_vec(readings).map_err(|error| error.to_string())?;
        let laid_out = layout.load(&raw.source, &words).await.map_err(|failure| failure.to_string())?;
        let is_read = |page| readings.binary_search_by_key(&page, |reading| reading.number).is_ok();
        document.blocks.retain(|block| !block.page.is_some_and(is_read));
        document.blocks.extend(laid_out.blocks);
        document.blocks.sort_by_key(|block| block.page);
        Ok(())
    }
}

/// A failure to store what OCR read is only a warning, since the page can be read again.
fn warn_if_not_kept(kept: std::io::Result<()>) {
    if let Err(error) = kept {
        tracing::warn!("what OCR read could not be kept, so it may have to be read again: {error}");
    }
}

/// Such as `pages 2, 5-7`.
fn page_list(numbers: &[u32]) -> String {
    let ranges = numbers.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    });
    format!("page{} {}", if numbers.len() == 1 { "" } else { "s" }, ranges.collect::<Vec<_>>().join(", "))
}
