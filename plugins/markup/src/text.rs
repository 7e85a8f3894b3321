//! Gathers text as a browser spaces it.

use reigner_sdk::Result;
use scraper::ElementRef;

use crate::page::{Next, Page, Step, listed};

const BLOCKS: &str = "address article aside blockquote body caption center dd details dialog dir div dl dt \
    fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main menu nav ol p pre \
    section summary table td th tr ul";

pub fn is_block(element: ElementRef) -> bool {
    listed(BLOCKS, element.value().name())
}

/// A run of inline content, before its white space is collapsed.
#[derive(Default)]
pub struct Run {
    text: String,
    /// Stands in for the text when there is none. Within a sentence it would break a quote.
    pictures: String,
    /// A superscript or subscript has just opened, and this marks it.
    script: Option<char>,
}

impl Run {
    pub fn push(&mut self, text: &str) {
        // Otherwise 1,577 with footnote 2 would read as 15,772.
        let digit = |c: char| c.is_ascii_digit();
        if let Some(mark) =
            self.script.take().filter(|_| self.text.ends_with(digit) && text.starts_with(digit))
        {
            self.text.push(mark);
        }
        // Soft hyphens and zero-width spaces only say where a line may break.
        self.text.extend(text.chars().filter(|c| !matches!(c, '\u{ad}' | '\u{200b}' | '\u{feff}')));
    }

    pub fn open(&mut self, element: ElementRef) {
        match element.value().name() {
            "sup" => self.script = Some('^'),
            "sub" => self.script = Some('_'),
            "img" => self.pictures.extend([element.attr("alt").unwrap_or_default(), " "]),
            "button" | "textarea" => self.text.push(' '),
            _ => {}
        }
    }

    pub fn finish(self) -> String {
        if self.text.trim().is_empty() { self.pictures } else { self.text }
    }
}

/// All the text inside `root`, with a line end at each break or block.
pub fn inside(root: ElementRef, page: &Page) -> Result<String> {
    let mut run = Run::default();
    page.walk(root, |step| {
        match step {
            Step::Text(text, _) => run.push(text),
            Step::Open(element) if element.value().name() == "br" => run.push("\n"),
            Step::Open(element) | Step::Close(element) if is_block(element) => run.push("\n"),
            Step::Open(element) => run.open(element),
            Step::Close(_) => {}
        }
        Ok(Next::Enter)
    })?;
    Ok(run.finish())
}
