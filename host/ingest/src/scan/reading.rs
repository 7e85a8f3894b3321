//! Reads one page the right way up, and judges how well that went.

use reigner_core::Failure;
use reigner_core::picture::{OcrEngine, Picture, Word};
use serde::{Deserialize, Serialize};

/// From this confidence up, a word is taken to be really there.
const SURE: f32 = 0.7;
/// The share of sure characters on a page that was read well. One that is upside down has well under half of it.
const GOOD_SHARE: f32 = 0.6;
/// With fewer characters than this, sure or not, a picture is not worth turning.
const MIN_CHARS_TO_TURN: usize = 8;
/// A picture with few words has at least this many sure characters. Fewer are what an engine makes of any shapes.
const MIN_SURE_CHARS: usize = 4;
/// With this many sure characters it has words, however much else is doubtful.
const MANY_SURE_CHARS: usize = 60;

/// What an engine read in a page. Lengths are in pixels of the upright picture.
#[derive(Clone, Deserialize, Serialize)]
pub(super) struct Reading {
    /// From 1.
    pub number: u32,
    /// A digest of the picture as it was drawn.
    pub pixels: String,
    width: u32,
    height: u32,
    /// How far the picture was turned clockwise to make it upright, in degrees.
    turned: u16,
    lines: Vec<Vec<Word>>,
}

/// How much a reading is worth.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Quality {
    /// A blank page, or a photograph.
    Wordless,
    /// There is much that looks like writing, and little that the engine could read.
    Illegible,
    Poor,
    Good,
}

impl Reading {
    /// A page that reads well as it lies costs one call of the engine. Any other is turned until it does.
    pub async fn of(
        engine: &dyn OcrEngine,
        picture: Picture,
        number: u32,
        pixels: String,
    ) -> Result<Self, Failure> {
        let Picture { width, height, .. } = picture;
        let lines = engine.recognize(&picture).await?;
        let mut best = Self { number, pixels, width, height, turned: 0, lines };
        let turns = if best.is_sideways() { [90, 270, 180] } else { [180, 90, 270] };
        for turned in turns {
            if best.is_upright() || best.chars(0.0) < MIN_CHARS_TO_TURN {
                break;
            }
            let picture = turn(&picture, turned);
            let Picture { width, height, .. } = picture;
            let lines = engine.recognize(&picture).await?;
            let other = Self { number, pixels: best.pixels.clone(), width, height, turned, lines };
            if (other.is_upright(), other.chars(SURE)) > (best.is_upright(), best.chars(SURE)) {
                best = other;
            }
        }
        Ok(best)
    }

    pub fn quality(&self) -> Quality {
        let sure = self.chars(SURE);
        let all = self.chars(0.0);
        if sure >= MIN_SURE_CHARS && sure as f32 >= GOOD_SHARE * all as f32 {
            Quality::Good
        } else if sure >= MANY_SURE_CHARS {
            Quality::Poor
        } else if all >= MANY_SURE_CHARS {
            Quality::Illegible
        } else {
            Quality::Wordless
        }
    }

    fn is_upright(&self) -> bool {
        self.quality() == Quality::Good && !self.is_sideways()
    }

    /// Some engines read lines that run down the page, but a layout cannot be made of those.
    fn is_sideways(&self) -> bool {
        let long = self.lines.iter().flatten().filter(|word| word.text.chars().count() > 2);
        let (tall, wide): (Vec<_>, Vec<_>) =
            long.map(|word| word.sides).partition(|[left, top, right, bottom]| bottom - top > right - left);
        tall.len() > wide.len()
    }

    /// The letters and digits of the words that have at least this confidence.
    fn chars(&self, confidence: f32) -> usize {
        let words = self.lines.iter().flatten().filter(|word| word.confidence >= confidence);
        words.flat_map(|word| word.text.chars()).filter(|c| c.is_alphanumeric()).count()
    }
}

/// A grey picture, turned clockwise by 90, 180 or 270 degrees.
fn turn(picture: &Picture, degrees: u16) -> Picture {
    let mut turned = picture.clone();
    if degrees != 180 {
        turned.width = picture.height;
        turned.height = picture.width;
        let (width, height) = (picture.width as usize, picture.height as usize);
        for (y, row) in picture.pixels.chunks(width).enumerate() {
            for (x, &grey) in row.iter().enumerate() {
                turned.pixels[x * height + height - 1 - y] = grey;
            }
        }
    }
    if degrees != 90 {
        turned.pixels.reverse();
    }
    turned
}
