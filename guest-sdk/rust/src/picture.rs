//! Plugins that draw a page, and that find the words in one.

use serde::Deserialize;

use crate::{Result, Source};

/// Raw pixels.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Picture {
    /// In pixels.
    pub width: u32,
    /// In pixels.
    pub height: u32,
    /// Bytes to a pixel: 1 for grey, where 0 is black, or 3 for red, green and blue.
    pub channels: u8,
    /// Pixels to the inch, if that is known.
    pub dpi: Option<u32>,
    /// Row by row from the top left, with no padding.
    pub pixels: Vec<u8>,
}

/// How the host wants a page drawn.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct RenderOptions {
    /// Whether the picture may have three channels. Otherwise it must be grey.
    pub colour: bool,
    /// For a page that has no pixels of its own.
    pub dpi: u32,
    /// A larger picture must be scaled down.
    pub max_pixels: u32,
}

impl Default for RenderOptions {
    fn default() -> Self {
        Self { colour: false, dpi: 300, max_pixels: 40_000_000 }
    }
}

/// Draws the pages of the files that this component's loader takes. Export it with
/// [`export_renderer!`](crate::export_renderer).
pub trait Renderer {
    /// The page as a viewer shows it. `page` counts from 1.
    fn render(source: &Source, bytes: Vec<u8>, page: u32, options: &RenderOptions) -> Result<Picture>;
}

/// A word in a picture. The sides of its box are in pixels from the top left.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Word {
    /// What it says.
    pub text: String,
    /// Its first column.
    pub left: u32,
    /// Its first row.
    pub top: u32,
    /// The column after its last.
    pub right: u32,
    /// The row after its last.
    pub bottom: u32,
    /// From 0 to 1.
    pub confidence: f32,
}

/// What the pipeline says of the scans.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct OcrOptions {
    /// Its `ocr.languages`.
    pub languages: Vec<String>,
}

/// An OCR engine. Export it with [`export_ocr!`](crate::export_ocr).
pub trait Ocr {
    /// The lines of words in a grey picture, in reading order.
    fn recognize(picture: Picture, options: &OcrOptions) -> Result<Vec<Vec<Word>>>;
}

/// Makes a type that implements [`Renderer`] this component's renderer.
#[macro_export]
macro_rules! export_renderer {
    ($plugin:ty) => {
        $crate::__export!($plugin, $crate::Renderer, renderer);
    };
}

/// Makes a type that implements [`Ocr`] this component's OCR engine.
#[macro_export]
macro_rules! export_ocr {
    ($plugin:ty) => {
        $crate::__export!($plugin, $crate::Ocr, ocr);
    };
}
