//! Gathers text as a browser spaces it.

use reigner_blocks::inline::{Line, Style};
use reigner_blocks::symbols;
use reigner_sdk::Result;
use scraper::ElementRef;

use crate::page::listed;
use crate::view::{Look, Next, Step, View};

const BLOCKS: &str = "address article aside blockquote body caption center dd details dialog dir div dl dt \
    fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main menu nav ol p pre \
    section summary table td th tr ul";

pub fn is_block(element: ElementRef) -> bool {
    listed(BLOCKS, element.value().name())
}

/// A run of inline content, before its white space is collapsed.
#[derive(Default)]
pub struct Run {
    line: Line,
    /// Stands in for the text when there is none. Within a sentence it would break a quote.
    pictures: Line,
}

impl Run {
    /// Adds the text of a node, in which a line end is only a space.
    pub fn push(&mut self, text: &str, look: Look) {
        self.line.push(&symbols::decode(look.font, &text.replace('\n', " ")), look.style);
    }

    /// Adds text that is already written out.
    pub fn push_plain(&mut self, text: &str) {
        self.line.push(text, Style::default());
    }

    pub fn open(&mut self, element: ElementRef, view: &View) {
        let style = view.look(element).style;
        match element.value().name() {
            "img" => self.pictures.push(&format!("{} ", element.attr("alt").unwrap_or_default()), style),
            "input" => self.line.push(&format!(" {} ", value(element)), style),
            "button" | "textarea" | "option" => self.push_plain(" "),
            _ => {}
        }
    }

    pub fn finish(self) -> String {
        if self.line.is_blank() { self.pictures.finish() } else { self.line.finish() }
    }
}

/// What a form's field shows.
fn value(input: ElementRef<'_>) -> &str {
    match &*input.attr("type").unwrap_or_default().to_ascii_lowercase() {
        // Sites make menus out of check boxes.
        _ if input.attr("role") == Some("button") => "",
        "checkbox" | "radio" => symbols::check_box(input.attr("checked").is_some()),
        "" | "text" | "number" | "date" | "time" | "email" | "tel" | "url" => {
            input.attr("value").unwrap_or_default()
        }
        _ => "",
    }
}

/// All the text inside `root`, with a line end at each break or block.
pub fn inside(root: ElementRef, view: &View) -> Result<String> {
    let keeps_line_ends = root.value().name() == "pre";
    let mut run = Run::default();
    view.walk(root, |step| {
        match step {
            Step::Text(text, node) if keeps_line_ends => {
                run.line.push(text, view.look_inside(node.parent()).style)
            }
            Step::Text(text, node) => run.push(text, view.look_inside(node.parent())),
            Step::Open(element) if element.value().name() == "br" => run.push_plain("\n"),
            Step::Open(element) | Step::Close(element) if is_block(element) => run.push_plain("\n"),
            Step::Open(element) => run.open(element, view),
            Step::Close(_) => {}
        }
        Ok(Next::Enter)
    })?;
    Ok(run.finish())
}
