//! Shows people the library as it looks: its list of documents, and a citation's passage, page and raw file.
//!
//! Each call takes a [`Harness`], and reads only through that harness's library and hooks.

use std::path::Path;

use reigner_agent::{SavedSession, SourceStatus, Surroundings};
use reigner_core::event::Origin;
use reigner_core::files::{sha256, write_atomically};
use reigner_core::picture::{Picture, RenderOptions};
use reigner_ingest::{NoOriginal, Pipeline, recorded_url};
pub use reigner_library::{DocumentStatus, ListedDocument};
use reigner_library::{ListingCache, SourceInfo};
use serde::Serialize;
use tokio::sync::OnceCell;

use crate::{Error, Harness, IngestOptions};

const DPI: u32 = 144;
/// Of a page at [`DPI`]. A poster or a large scan is drawn smaller.
const MAX_PIXELS: u32 = 4_000_000;

/// Holds what is slow to make, and may be shared by harnesses of one project with different scopes.
#[derive(Default)]
pub struct Viewer {
    listing: ListingCache,
    /// Its loaders unpack containers and draw pages.
    pipeline: OnceCell<Pipeline>,
}

/// A citation, its surroundings, and what else there is to see of its document.
///
/// It serialises as `GET /sessions/{id}/citations/{n}` returns it.
#[derive(Serialize)]
pub struct Passage {
    #[serde(flatten)]
    surroundings: Surroundings,
    /// Absent if the raw file is not there as it was read, or is masked.
    #[serde(skip_serializing_if = "Option::is_none")]
    original: Option<OriginalInfo>,
    /// A hook may hide some of the document, so its pages and its raw file are not shown.
    masked: bool,
}

#[derive(Serialize)]
struct OriginalInfo {
    name: String,
    /// The page that has the cited value today, if a picture of it can be drawn.
    page: Option<u32>,
    pages: Option<u32>,
    /// The cited value's boxes on that page.
    boxes: Vec<[f64; 4]>,
}

/// A raw file whose bytes are those that the library's text was read from.
pub struct RawFile {
    /// All of the file.
    pub bytes: Vec<u8>,
    entity: String,
    info: SourceInfo,
    cited: Origin,
}

/// Why a citation's raw file or page is not shown.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Unavailable {
    /// No citation has this number.
    #[error("the session has no citation [{0}]")]
    NoCitation(u32),
    /// The citation is of a tool's result or a URL, or its document has left the library.
    #[error("this citation is not in a file that the library has today")]
    NoFile,
    /// A hook may hide some of the document's text.
    #[error("a plugin may hide some of this document, so neither its pages nor its file are served")]
    Masked,
    /// The file's bytes are no longer those that were read.
    #[error("the file has changed since it was read")]
    Changed,
    /// The file cannot be read.
    #[error("the file is gone, or cannot be opened")]
    Gone,
    /// The file's loader draws no pages.
    #[error("this kind of file has no pages to draw")]
    NoPages,
    /// The page is beyond the document's end.
    #[error("the document has no page {0}")]
    NoSuchPage(u32),
    /// The loader failed to draw the page.
    #[error("the page cannot be drawn: {0}")]
    NotDrawn(String),
    /// The project or its storage is at fault.
    #[error(transparent)]
    Failed(#[from] Error),
}

/// How finely a page is drawn.
#[derive(Clone, Copy, Debug, Default, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Detail {
    /// 144 dots to the inch, or fewer for a very large page.
    #[default]
    Normal = 1,
    /// Twice the pixels each way, for zooming in.
    High = 2,
}

impl Viewer {
    /// Every document in the harness's scope, whether or not it could be read.
    pub fn documents(&self, harness: &Harness) -> Result<Vec<ListedDocument>, Error> {
        let mut documents = harness.wiring.library.listing(&self.listing)?;
        // A warning may quote its document, and no hook has seen it.
        if harness.agent.masks_citations() {
            for warning in documents.iter_mut().flat_map(|document| &mut document.warnings) {
                "the details are not shown, because a plugin may hide some of the text".clone_into(warning);
            }
        }
        Ok(documents)
    }

    /// The text around a citation. `None` if the session has no citation of this number.
    pub async fn passage(&self, harness: &Harness, session: &SavedSession, number: u32) -> Option<Passage> {
        let mut surroundings = harness.agent.surroundings(session, number).await?;
        let masked = surroundings.document.as_ref().is_some_and(|document| document.is_masked);
        let mut original = None;
        match self.read(harness, &surroundings).await {
            Ok(file) if !masked => {
                original = Some(OriginalInfo {
                    name: file.name().to_owned(),
                    page: self.cited_page(&file),
                    pages: file.info.pages,
                    boxes: file.cited.boxes,
                });
            }
            Err(Unavailable::Changed) => surroundings.set_status(SourceStatus::FileChanged),
            Err(Unavailable::Gone) => surroundings.set_status(SourceStatus::FileGone),
            Err(Unavailable::Failed(error)) => tracing::warn!("{error}"),
            _ => {}
        }
        Some(Passage { surroundings, original, masked })
    }

    /// The raw file that a citation is in. A file inside another comes alone.
    pub async fn original(
        &self,
        harness: &Harness,
        session: &SavedSession,
        number: u32,
    ) -> Result<RawFile, Unavailable> {
        let surroundings =
            harness.agent.surroundings(session, number).await.ok_or(Unavailable::NoCitation(number))?;
        if surroundings.document.as_ref().is_some_and(|document| document.is_masked) {
            return Err(Unavailable::Masked);
        }
        self.read(harness, &surroundings).await
    }

    /// A PNG of `page`, or else of the cited page. It is cached in the entity's cache folder, and so goes with the entity.
    pub async fn picture(
        &self,
        harness: &Harness,
        file: RawFile,
        page: Option<u32>,
        detail: Detail,
    ) -> Result<Vec<u8>, Unavailable> {
        let cited = self.cited_page(&file).ok_or(Unavailable::NoPages)?;
        let page = page.unwrap_or(cited);
        if !(1..=file.info.pages.unwrap_or(cited)).contains(&page) {
            return Err(Unavailable::NoSuchPage(page));
        }
        let scale = detail as u32;
        let options =
            RenderOptions { colour: true, dpi: DPI * scale, max_pixels: MAX_PIXELS * scale * scale };
        let folder = harness.wiring.library.reader.cache_folder(&file.entity);
        let cached = folder.map(|it| it.join(format!("{:.16}-{page}-{}.png", file.info.sha256, options.dpi)));
        if let Some(png) = cached.as_deref().and_then(read_cached) {
            return Ok(png);
        }
        let drawn = self.pipeline(harness).await?.render(&file.info.name, file.bytes, page, options).await;
        let png = encode(&drawn.map_err(Unavailable::NotDrawn)?)
            .map_err(|error| Unavailable::NotDrawn(error.to_string()))?;
        if let Some(Err(error)) = cached.map(|path| write_atomically(&path, &png)) {
            tracing::debug!(target: "library", "a page's picture is not cached: {error}");
        }
        Ok(png)
    }

    async fn read(&self, harness: &Harness, surroundings: &Surroundings) -> Result<RawFile, Unavailable> {
        let reader = &harness.wiring.library.reader;
        let document = surroundings.document.as_ref().ok_or(Unavailable::NoFile)?;
        let (entity, _) = reader.split(&document.path).ok_or(Unavailable::NoFile)?;
        let is_cited =
            |info: &SourceInfo| info.file == document.origin.file && recorded_url(&info.file).is_none();
        let info = reader.source(entity).map_err(Error::from)?.filter(is_cited).ok_or(Unavailable::NoFile)?;
        let root = &harness.wiring.project.root;
        let bytes =
            self.pipeline(harness).await?.original(root, &info).await.map_err(|cause| match cause {
                NoOriginal::Gone => Unavailable::Gone,
                NoOriginal::Changed => Unavailable::Changed,
                NoOriginal::Failed(error) => Unavailable::Failed(error.into()),
            })?;
        if sha256(&bytes) != info.sha256 {
            return Err(Unavailable::Changed);
        }
        Ok(RawFile { bytes, entity: entity.to_owned(), info, cited: document.origin.clone() })
    }

    /// `None` unless the file's loader draws pages.
    fn cited_page(&self, file: &RawFile) -> Option<u32> {
        self.pipeline.get()?.can_render(&file.info.name).then_some(file.cited.position.page?)
    }

    async fn pipeline(&self, harness: &Harness) -> Result<&Pipeline, Error> {
        let wire = || async { Ok(harness.wiring.project.pipeline(&IngestOptions::default()).await?.0) };
        self.pipeline.get_or_try_init(wire).await
    }
}

impl RawFile {
    /// Its own name, without folders.
    pub fn name(&self) -> &str {
        self.info.name.rsplit('/').next().unwrap_or_default()
    }
}

/// A library can come from a clone, where a link could lead to any file.
fn read_cached(path: &Path) -> Option<Vec<u8>> {
    std::fs::read(path).ok().filter(|_| !path.is_symlink())
}

fn encode(picture: &Picture) -> Result<Vec<u8>, png::EncodingError> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, picture.width, picture.height);
    encoder.set_color(if picture.channels == 1 { png::ColorType::Grayscale } else { png::ColorType::Rgb });
    encoder.set_compression(png::Compression::Fastest);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&picture.pixels)?;
    writer.finish()?;
    Ok(bytes)
}
