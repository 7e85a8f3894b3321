//! The loader and renderer of pictures. A picture has no text of its own, so every page is left to OCR.

mod fax;
mod photo;
mod tiff;

use reigner_raster::{Orientation, Samples};
use reigner_sdk::{
    Document, Failure, Loader, Object, Picture, RenderOptions, Renderer, Result, Source, json,
};

/// A picture is decoded whole, at up to four bytes a pixel.
const MAX_MEGAPIXELS: u64 = 150;

/// A page as it is stored.
struct Decoded {
    width: u32,
    height: u32,
    samples: Samples,
    data: Vec<u8>,
    /// Across and down.
    dpi: Option<[f64; 2]>,
    orientation: Orientation,
}

enum Format {
    Png,
    Jpeg,
    Tiff,
}

impl Format {
    /// By the first bytes, since pictures are often saved under the wrong extension.
    fn of(bytes: &[u8]) -> Result<Self> {
        match bytes {
            [0x89, b'P', b'N', b'G', ..] => Ok(Self::Png),
            [0xff, 0xd8, ..] => Ok(Self::Jpeg),
            [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => Ok(Self::Tiff),
            _ => Err(Failure::InvalidInput(
                "not a PNG, JPEG or TIFF picture, or damaged; check its extension or get a fresh copy".into(),
            )),
        }
    }
}

struct Pictures;

impl Loader for Pictures {
    const EXTENSIONS: &str = include_str!("../extensions.txt");

    fn load(_: &Source, bytes: Vec<u8>) -> Result<Document> {
        let pages = match Format::of(&bytes)? {
            Format::Tiff => tiff::count_pages(&bytes)?,
            Format::Png | Format::Jpeg => 1,
        };
        let meta = [("pages".to_owned(), json!(pages)), ("ocr_pages".to_owned(), (1..=pages).collect())];
        Ok(Document { meta: Object::from_iter(meta), ..Document::default() })
    }
}

impl Renderer for Pictures {
    fn render(_: &Source, bytes: Vec<u8>, page: u32, options: &RenderOptions) -> Result<Picture> {
        let Decoded { width, height, samples, data, dpi, orientation } = match Format::of(&bytes)? {
            Format::Tiff => tiff::decode(&bytes, page)?,
            _ if page != 1 => return Err(no_page(page)),
            Format::Png => photo::png(&bytes)?,
            Format::Jpeg => photo::jpeg(&bytes, options)?,
        };
        let picture = reigner_raster::picture(width, height, samples, data, options);
        Ok(orientation.apply(reigner_raster::fit(picture, dpi, options)))
    }
}

/// Refuses a picture by its header, before any memory is set aside for it.
fn check_size(width: u32, height: u32) -> Result<()> {
    if u64::from(width) * u64::from(height) > MAX_MEGAPIXELS * 1_000_000 {
        return Err(Failure::InvalidInput(format!(
            "the picture is {width} by {height} pixels, over the limit of {MAX_MEGAPIXELS} megapixels; save it smaller"
        )));
    }
    Ok(())
}

fn damaged(cause: impl std::fmt::Display) -> Failure {
    Failure::InvalidInput(format!("the picture is damaged ({}); get a fresh copy", cause.to_string().trim()))
}

fn no_page(page: u32) -> Failure {
    Failure::InvalidInput(format!("it has no page {page}"))
}

reigner_sdk::export_loader!(Pictures);
reigner_sdk::export_renderer!(Pictures);
