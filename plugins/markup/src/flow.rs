//! Writes a page's content as Markdown blocks.

use std::mem::take;

use reigner_blocks::{Builder, Stated, numerals, one_line, table_block};
use reigner_sdk::{Block, Document, Result};
use scraper::ElementRef;

use crate::links::Links;
use crate::page::{Page, heading_level, listed, number};
use crate::parse::Lines;
use crate::table;
use crate::text::{self, Run, is_block};
use crate::view::{Next, Step, View};

const LISTS: &str = "ul ol menu dir";
/// Lists nested deeper than this are indented no further.
const MAX_INDENT: usize = 8;

/// Gives a block its line only if the lines of its text start on consecutive lines of the file.
pub fn read(root: ElementRef, page: &Page, lines: &Lines) -> Result<Document> {
    let view = View::new(root, page);
    let mut flow = Flow {
        view: &view,
        links: Links::new(root),
        builder: Builder::default(),
        lines: Vec::new(),
        run: Run::default(),
        starts: Vec::new(),
        run_start: None,
        lists: Vec::new(),
        marker: None,
    };
    view.walk(root, |step| {
        match step {
            Step::Open(element) => return flow.open(element, lines),
            Step::Text(text, node) => {
                if flow.run_start.is_none()
                    && let Some(words) = text.find(|ch: char| !ch.is_whitespace())
                {
                    flow.run_start =
                        lines.of(node.id()).map(|line| line + text[..words].matches('\n').count());
                }
                flow.run.push(text, view.look_inside(node.parent()));
            }
            Step::Close(element) => flow.close(element),
        }
        Ok(Next::Enter)
    })?;
    flow.end_block();
    Ok(flow.builder.finish())
}

struct Flow<'a> {
    view: &'a View,
    links: Links<'a>,
    builder: Builder,
    /// The finished lines of the block being written, and the line being written.
    lines: Vec<String>,
    run: Run,
    /// Where in the file each of them starts.
    starts: Vec<Option<usize>>,
    run_start: Option<usize>,
    /// For each open list, its count, if it is numbered.
    lists: Vec<Option<Count>>,
    /// The bullet or number that the next line starts with.
    marker: Option<String>,
}

struct Count {
    next: usize,
    /// Up or down by one.
    step: isize,
    numerals: &'static str,
}

impl<'a> Flow<'a> {
    fn open(&mut self, element: ElementRef<'a>, lines: &Lines) -> Result<Next> {
        if let Some(level) = heading_level(element) {
            let heading = one_line(&text::inside(element, self.view)?);
            self.end_block();
            if !heading.is_empty() {
                if !self.view.look(element).style.hidden {
                    self.builder.enter(level, &heading);
                }
                self.push(format!("{} {heading}", "#".repeat(level)), lines.of(element.id()));
            }
            return self.pass_over(element);
        }
        if is_block(element) {
            self.boundary();
        }
        match element.value().name() {
            "pre" => {
                self.end_block();
                self.builder.push(Block::new(fenced(&text::inside(element, self.view)?)));
                return Ok(Next::PassOver);
            }
            "table" => return self.table(element),
            "tr" => return self.layout_row(element),
            // Two breaks in a row end a paragraph.
            "br" if !self.end_line() => self.boundary(),
            "a" => self.links.add(element, self.view)?,
            "li" => self.item(element),
            name if listed(LISTS, name) => self.lists.push(self.count(element)),
            _ => self.run.open(element, self.view),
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

    /// Ends an element whose text has been written whole.
    fn pass_over(&mut self, element: ElementRef<'a>) -> Result<Next> {
        self.links.add_inside(element, self.view)?;
        self.boundary();
        Ok(Next::PassOver)
    }

    fn count(&self, list: ElementRef) -> Option<Count> {
        let is_ordered = list.value().name() == "ol";
        let numerals = self.view.look(list).numerals.or(is_ordered.then_some("decimal"))?;
        let is_reversed = list.attr("reversed").is_some();
        let first = if is_reversed { table::children(list, "li", self.view).len() } else { 1 };
        let step = if is_reversed { -1 } else { 1 };
        Some(Count { next: number(list, "start").unwrap_or(first), step, numerals })
    }

    fn item(&mut self, item: ElementRef) {
        self.marker = Some(match self.lists.last_mut() {
            Some(Some(count)) => {
                let this = number(item, "value").unwrap_or(count.next);
                count.next = this.saturating_add_signed(count.step);
                format!(
                    "{}. ",
                    numerals::write(this, self.view.look(item).numerals.unwrap_or(count.numerals))
                )
            }
            _ => "- ".to_owned(),
        });
    }

    fn table(&mut self, element: ElementRef<'a>) -> Result<Next> {
        let Some((rows, header_rows)) = table::data(element, self.view)? else { return Ok(Next::Enter) };
        self.end_block();
        let mut caption = None;
        for element in table::children(element, "caption", self.view) {
            let text = one_line(&text::inside(element, self.view)?);
            self.builder.push(Block::new(&text));
            caption = caption.or(Some(text).filter(|text| !text.is_empty()));
        }
        table_block(rows, Stated { header_rows, caption })?.into_iter().for_each(|it| self.builder.push(it));
        self.pass_over(element)
    }

    /// Even in a table that lays out a page, a row of short cells is one line: a label and its value, say.
    fn layout_row(&mut self, row: ElementRef<'a>) -> Result<Next> {
        let cells = table::children(row, "td th", self.view);
        if cells.len() < 2 || !cells.iter().all(|cell| table::is_value(*cell)) {
            return Ok(Next::Enter);
        }
        for cell in cells {
            self.run.push_plain(&text::inside(cell, self.view)?);
            self.run.push_plain(" ");
        }
        self.pass_over(row)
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
        let text = take(&mut self.lines).join("\n");
        let starts = take(&mut self.starts);
        let counts_up = |first: &usize| starts.iter().zip(*first..).all(|(start, line)| *start == Some(line));
        self.push(text, starts.first().copied().flatten().filter(counts_up));
        self.links.pending.drain(..).for_each(|link| self.builder.push(link));
    }

    fn push(&mut self, text: String, line: Option<usize>) {
        let block = Block::new(text);
        self.builder.push(match line {
            Some(line) => block.at("line", line),
            None => block,
        });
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
