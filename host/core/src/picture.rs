//! Pages as pixels, and the engines that find words in them.

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use crate::Failure;

/// Raw pixels, row by row from the top left. There are exactly as many as its size says.
#[derive(Clone, Debug)]
pub struct Picture {
    pub width: u32,
    pub height: u32,
    /// Bytes to a pixel: 1 for grey, where 0 is black, or 3 for red, green and blue.
    pub channels: u8,
    /// Pixels to the inch, if that is known.
    pub dpi: Option<u32>,
    pub pixels: Vec<u8>,
}

/// How a page is to be drawn.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct RenderOptions {
    /// Whether the picture may have three channels. Otherwise it is grey.
    pub colour: bool,
    /// For a page that has no pixels of its own.
    pub dpi: u32,
    /// A larger picture is scaled down.
    pub max_pixels: u32,
}

impl RenderOptions {
    pub const FOR_OCR: Self = Self { colour: false, dpi: 300, max_pixels: 40_000_000 };
}

/// A word in a picture.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Word {
    pub text: String,
    /// The left, top, right and bottom of its box, in pixels.
    pub sides: [u32; 4],
    /// From 0 to 1.
    pub confidence: f32,
}

/// Finds the words in a picture.
#[async_trait]
pub trait OcrEngine: Send + Sync {
    /// Names whatever decides its results. The words found on a page are reused for as long as this stays the same.
    fn identity(&self) -> String;
    /// Why it cannot run on this machine, and the fix.
    fn obstacle(&self) -> Option<&str>;
    /// The lines of words in a grey picture, in reading order.
    async fn recognize(&self, picture: &Picture) -> Result<Vec<Vec<Word>>, Failure>;
}
