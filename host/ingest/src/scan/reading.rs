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

/// In words that are fewer pixels high than this, engines lose decimal points and confuse digits.
const SMALL_PRINT: u32 = 18;
const MAX_SIDE_TO_ENLARGE: u32 = 4200;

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
    /// A page that reads well as it lies costs one call of the engine. Any other is turned until it does, and one of
    /// small print is read once more at twice the size.
    pub async fn of(
        engine: &dyn OcrEngine,
        picture: Picture,
        number: u32,
        pixels: String,
    ) -> Result<Self, Failure> {
        let blank = Self { number, pixels, width: 0, height: 0, turned: 0, lines: Vec::new() };
        let mut best = blank.again(engine, &picture, 0).await?;
        let turns = if best.is_sideways() { [90, 270, 180] } else { [180, 90, 270] };
        for turned in turns {
            if best.is_upright() || best.chars(0.0) < MIN_CHARS_TO_TURN {
                break;
            }
            let other = best.again(engine, &turn(&picture, turned), turned).await?;
            // Nonsense differs a little from one turn to the next, which is no reason to turn the page.
            if other.is_upright() || other.chars(SURE) > 2 * best.chars(SURE) {
                best = other;
            }
        }
        if best.has_small_print() && picture.width.max(picture.height) <= MAX_SIDE_TO_ENLARGE {
            let larger = best.again(engine, &enlarge(&turn(&picture, best.turned)), best.turned).await?;
            if larger.chars(SURE) >= best.chars(SURE) {
                best = larger;
            }
        }
        Ok(best)
    }

    /// The same page, read from another picture of it.
    async fn again(&self, engine: &dyn OcrEngine, picture: &Picture, turned: u16) -> Result<Self, Failure> {
        Ok(Self {
            number: self.number,
            pixels: self.pixels.clone(),
            width: picture.width,
            height: picture.height,
            turned,
            lines: engine.recognize(picture).await?,
        })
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

    fn has_small_print(&self) -> bool {
        let words = self.lines.iter().flatten().filter(|word| word.confidence >= SURE);
        let (small, large): (Vec<_>, Vec<_>) =
            words.map(|word| word.sides[3] - word.sides[1]).partition(|&height| height < SMALL_PRINT);
        small.len() > 2 * large.len() && self.chars(SURE) >= MIN_CHARS_TO_TURN
    }

    /// The letters and digits of the words that have at least this confidence.
    fn chars(&self, confidence: f32) -> usize {
        let words = self.lines.iter().flatten().filter(|word| word.confidence >= confidence);
        words.flat_map(|word| word.text.chars()).filter(|c| c.is_alphanumeric()).count()
    }
}

/// A grey picture, turned clockwise by 0, 90, 180 or 270 degrees.
fn turn(picture: &Picture, degrees: u16) -> Picture {
    let mut turned = picture.clone();
    if matches!(degrees, 90 | 270) {
        turned.width = picture.height;
        turned.height = picture.width;
        let height = picture.height as usize;
        for (y, row) in picture.pixels.chunks(picture.width as usize).enumerate() {
            for (x, &grey) in row.iter().enumerate() {
                turned.pixels[x * height + height - 1 - y] = grey;
            }
        }
    }
    if degrees >= 180 {
        turned.pixels.reverse();
    }
    turned
}

/// A grey picture at twice its width and height. Each new pixel is three parts its own and one part its neighbour's.
fn enlarge(picture: &Picture) -> Picture {
    let blend = |near: u8, far: u8| ((3 * u16::from(near) + u16::from(far) + 2) / 4) as u8;
    let widen = |row: &[u8]| -> Vec<u8> {
        let mut wide = Vec::with_capacity(2 * row.len());
        for (x, &grey) in row.iter().enumerate() {
            wide.push(blend(grey, row[x.saturating_sub(1)]));
            wide.push(blend(grey, row[(x + 1).min(row.len() - 1)]));
        }
        wide
    };
    let rows: Vec<_> = picture.pixels.chunks(picture.width as usize).map(widen).collect();
    let mut pixels = Vec::with_capacity(4 * picture.pixels.len());
    for (y, row) in rows.iter().enumerate() {
        for neighbour in [&rows[y.saturating_sub(1)], &rows[(y + 1).min(rows.len() - 1)]] {
            pixels.extend(row.iter().zip(neighbour).map(|(&near, &far)| blend(near, far)));
        }
    }
    let dpi = picture.dpi.map(|dpi| dpi.saturating_mul(2));
    Picture { width: 2 * picture.width, height: 2 * picture.height, channels: 1, dpi, pixels }
}
