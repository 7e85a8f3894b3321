//! Writes a page's content as Markdown blocks.

use std::mem::take;

use reigner_blocks::{Builder, one_line};
use reigner_sdk::{Block, Document, Result};
use scraper::ElementRef;

use crate::page::{Next, Page, Step, heading_level, listed, number};
use crate::parse::Lines;
use crate::table;
use crate::text::{self, Run, is_block};

const LISTS: &str = "ul ol menu dir";
/// Lists nested deeper than this are indented no further.
const MAX_INDENT: usize = 8;

pub fn read(root: ElementRef, page: &Page) -> Result<Document> {
    read_with_lines(root, page, &Lines::default())
}

/// Gives a block its line only if the lines of its text start on consecutive lines of the file.
pub fn read_with_lines(root: ElementRef, page: &Page, lines: &Lines) -> Result<Document> {
    let mut flow = Flow::default();
    page.walk(root, |step| {
        match step {
            Step::Open(element) => return flow.open(element, page, lines),
            Step::Text(text, node) => {
                if flow.run_start.is_none()
                    && let Some(words) = text.find(|ch: char| !ch.is_whitespace())
                {
                    flow.run_start = lines.of(node).map(|line| line + text[..words].matches('\n').count());
                }
                flow.run.push(text);
            }
            Step::Close(element) => flow.close(element),
        }
        Ok(Next::Enter)
    })?;
    flow.end_block();
    Ok(flow.builder.finish())
}

#[derive(Default)]
struct Flow {
    builder: Builder,
    /// The finished lines of the block being written, and the line being written.
    lines: Vec<String>,
    run: Run,
    /// Where in the file each of them starts.
    starts: Vec<Option<usize>>,
    run_start: Option<usize>,
    /// For each open list, the number of its next item, if it is numbered.
    lists: Vec<Option<usize>>,
    /// The bullet or number that the next line starts with.
    marker: Option<String>,
}

impl Flow {
    fn open(&mut self, element: ElementRef, page: &Page, lines: &Lines) -> Result<Next> {
        if let Some(level) = heading_level(element) {
            let heading = one_line(&text::inside(element, page)?);
            self.end_block();
            if !heading.is_empty() {
                self.builder.enter(level, &heading);
                self.push(format!("{} {heading}", "#".repeat(level)), lines.of(element.id()));
            }
            return Ok(Next::PassOver);
        }
        if is_block(element) {
            self.boundary();
        }
        match element.value().name() {
            "pre" => {
                self.block(fenced(&text::inside(element, page)?));
                return Ok(Next::PassOver);
            }
            "table" => return self.table(element, page),
            "tr" => return self.layout_row(element, page),
            // Two breaks in a row end a paragraph.
            "br" if !self.end_line() => self.boundary(),
            "li" => self.item(element),
            "ol" => self.lists.push(Some(number(element, "start").unwrap_or(1))),
            name if listed(LISTS, name) => self.lists.push(None),
            _ => self.run.open(element),
        }
        Ok(Next::Enter)
    }

    fn close(&mut self, element: ElementRef) {
        if is_block(element) {
            self.end_line();
            match element.value().name() {
                "li" => self.marker = None,
                name if listed(LISTS, name) => _ = self.lists.pop(),
                _ => {}
            }
            self.boundary();
        }
    }

    fn item(&mut self, item: ElementRef) {
        self.marker = Some(match self.lists.last_mut() {
            Some(Some(next)) => {
                let this = number(item, "value").unwrap_or(*next);
                *next = this.saturating_add(1);
                format!("{this}. ")
            }
            _ => "- ".to_owned(),
        });
    }

    fn table(&mut self, element: ElementRef, page: &Page) -> Result<Next> {
        let Some(rows) = table::data(element, page)? else { return Ok(Next::Enter) };
        for caption in table::children(element, "caption", page) {
            self.block(one_line(&text::inside(caption, page)?));
        }
        self.block(reigner_blocks::table(rows)?);
        Ok(Next::PassOver)
    }

    /// Even in a table that lays out a page, a row of short cells is one line: a label and its value, say.
    fn layout_row(&mut self, row: ElementRef, page: &Page) -> Result<Next> {
        let cells = table::children(row, "td th", page);
        if cells.len() < 2 || !cells.iter().all(|cell| table::is_value(*cell)) {
            return Ok(Next::Enter);
        }
        for cell in cells {
            self.run.push(&text::inside(cell, page)?);
            self.run.push(" ");
        }
        self.boundary();
        Ok(Next::PassOver)
    }

    /// A list is one block, with a line for each paragraph in it.
    fn boundary(&mut self) {
        if self.lists.is_empty() {
            self.end_block();
        } else {
            self.end_line();
        }
    }

    /// Says whether there was a line to end.
    fn end_line(&mut self) -> bool {
        let line = one_line(&take(&mut self.run).finish());
        let start = self.run_start.take();
        if !line.is_empty() {
            self.starts.push(start);
            let marker = self.marker.take();
            let depth = self.lists.len().saturating_sub(usize::from(marker.is_some())).min(MAX_INDENT);
            self.lines.push(format!("{}{}{line}", "  ".repeat(depth), marker.unwrap_or_default()));
        }
        !line.is_empty()
    }

    fn end_block(&mut self) {
        self.end_line();
        let (text, starts) = (take(&mut self.lines).join("\n"), take(&mut self.starts));
        let counts_up = |first: &usize| starts.iter().zip(*first..).all(|(start, line)| *start == Some(line));
        self.push(text, starts.first().copied().flatten().filter(counts_up));
    }

    fn push(&mut self, text: String, line: Option<usize>) {
        let block = Block::new(text);
        self.builder.push(match line {
            Some(line) => block.at("line", line),
            None => block,
        });
    }

    fn block(&mut self, text: String) {
        self.end_block();
        self.builder.push(Block::new(text));
    }
}

fn fenced(code: &str) -> String {
    if code.trim().is_empty() {
        return String::new();
    }
    let longest = code.split(|c| c != '`').map(str::len).max().unwrap_or_default();
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}\n{}\n{fence}", code.trim_start_matches('\n').trim_end())
}
