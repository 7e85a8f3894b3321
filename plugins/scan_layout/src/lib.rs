//! The loader of an OCR engine's words, which the host sends as a JSON list of pages. They are laid out as a PDF's are.

use reigner_layout::{Layout, Page, Rect, Scan, ScannedWord};
use reigner_sdk::{Document, Loader, Result, Source};
use serde::Deserialize;

/// A word that the engine is less sure of than this is marked as doubtful.
const SURE: f32 = 0.7;

/// Lengths are in pixels of the upright picture.
#[derive(Deserialize)]
struct ReadPage {
    number: u32,
    width: f32,
    height: f32,
    turned: u16,
    lines: Vec<Vec<Word>>,
}

#[derive(Deserialize)]
struct Word {
    text: String,
    sides: [f32; 4],
    confidence: f32,
}

struct ScanLayout;

impl Loader for ScanLayout {
    const EXTENSIONS: &str = include_str!("../extensions.txt");

    fn load(_: &Source, bytes: Vec<u8>) -> Result<Document> {
        let mut layout = Layout::default();
        for ReadPage { number, width, height, turned, lines } in serde_json::from_slice::<Vec<_>>(&bytes)? {
            let lines = lines.into_iter().map(|words| words.into_iter().map(scanned).collect()).collect();
            layout.add(Page::from(Scan { number, width, height, turned, lines }));
        }
        Ok(Document { blocks: layout.finish(), ..Document::default() })
    }
}

fn scanned(Word { text, sides: [left, top, right, bottom], confidence }: Word) -> ScannedWord {
    ScannedWord { text, place: Rect { left, top, right, bottom }, is_doubtful: confidence < SURE }
}

reigner_sdk::export_loader!(ScanLayout);
