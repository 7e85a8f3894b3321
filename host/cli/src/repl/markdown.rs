//! Lays Markdown out as rows of a given width.

use std::mem::take;

use console::{Style, measure_text_width as width_of, style};
use pulldown_cmark::{Event, LinkType, Options, Parser, Tag, TagEnd, TextMergeWithOffset};
use reigner_core::finding::Finding;

use super::table::Table;
use super::text::Text;

/// These two characters, which no text has a use for, are put around each finding so that its place outlives parsing.
const FLAG: [char; 2] = ['\u{fdd0}', '\u{fdd1}'];

pub fn render(markdown: &str, findings: &[Finding], width: usize) -> Vec<String> {
    let source = without_definitions(&with_flags(markdown, findings));
    let mut page = Page { width, ..Page::default() };
    let parser = Parser::new_ext(&source, Options::ENABLE_TABLES);
    for (event, span) in TextMergeWithOffset::new(parser.into_offset_iter()) {
        // The stars of 2*3*4 are not emphasis, and without them it would read as 234.
        let product =
            source[..span.start].trim_end_matches(FLAG).ends_with(|c: char| c.is_ascii_digit() || c == ')')
                && source[span.start..].starts_with('*');
        match event {
            Event::Start(Tag::Emphasis) | Event::End(TagEnd::Emphasis) if product => page.write("*"),
            Event::Start(Tag::Strong) | Event::End(TagEnd::Strong) if product => page.write("**"),
            Event::Start(tag) => page.open(tag),
            Event::End(tag) => page.close(tag),
            Event::InlineHtml(html) if matches!(&*html, "<br>" | "<br/>" | "<br />") => page.write("\n"),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => page.write(&text),
            Event::Code(code) => page.write_in(&code, &page.style().cyan()),
            // A model that starts a new line means it.
            Event::SoftBreak | Event::HardBreak => page.write("\n"),
            Event::Rule => {
                page.gap();
                page.row(&style("─".repeat(page.room())).dim().to_string());
            }
            _ => {}
        }
    }
    page.flush();
    page.rows
}

fn with_flags(markdown: &str, findings: &[Finding]) -> String {
    let mut source = String::new();
    let mut was_flagged = false;
    for (at, c) in markdown.chars().enumerate() {
        let is_flagged = findings.iter().any(|finding| (finding.start..finding.end).contains(&at));
        if is_flagged != std::mem::replace(&mut was_flagged, is_flagged) {
            source.push(FLAG[usize::from(!is_flagged)]);
        }
        source.extend(Some(c).filter(|c| !FLAG.contains(c)));
    }
    source
}

/// Escapes each line such as `[1]: faq.md`, which as a link definition would vanish and take the brackets off `[1]`.
fn without_definitions(markdown: &str) -> String {
    let parser = Parser::new(markdown);
    let mut starts: Vec<_> = parser.reference_definitions().iter().map(|(_, link)| link.span.start).collect();
    starts.sort_unstable();
    let mut source = markdown.to_owned();
    starts.into_iter().rev().for_each(|start| source.insert(start, '\\'));
    source
}

/// What a list item, a quotation or a code block puts before its rows.
struct Margin {
    first: Option<String>,
    rest: String,
}

#[derive(Default)]
struct Page {
    width: usize,
    /// Whether the text being read is that of a finding.
    is_flagged: bool,
    rows: Vec<String>,
    /// The paragraph or cell being read.
    text: Text,
    styles: Vec<Style>,
    margins: Vec<Margin>,
    /// The next number of each open list, if it is numbered.
    lists: Vec<Option<u64>>,
    /// What follows the text of each open link.
    targets: Vec<String>,
    table: Table,
    /// Whether a row has been written since the last gap.
    needs_gap: bool,
}

impl Page {
    fn open(&mut self, tag: Tag<'_>) {
        match tag {
            Tag::Paragraph | Tag::HtmlBlock => self.gap(),
            Tag::Heading { .. } => {
                self.gap();
                self.styles.push(self.style().bold().underlined());
            }
            Tag::BlockQuote(_) => {
                self.gap();
                self.margins.push(Margin { first: None, rest: style("▎ ").dim().to_string() });
            }
            Tag::CodeBlock(_) => {
                self.gap();
                self.margins.push(Margin { first: None, rest: "  ".to_owned() });
                self.styles.push(Style::new().cyan());
            }
            Tag::List(start) => {
                if self.lists.is_empty() {
                    self.gap();
                }
                self.flush();
                self.lists.push(start);
            }
            Tag::Item => {
                let bullet = match self.lists.last_mut() {
                    Some(Some(next)) => format!("{}. ", std::mem::replace(next, *next + 1)),
                    _ => "• ".to_owned(),
                };
                self.margins.push(Margin { rest: " ".repeat(width_of(&bullet)), first: Some(bullet) });
            }
            Tag::Table(alignments) => {
                self.gap();
                self.table = Table { alignments, rows: Vec::new() };
            }
            Tag::TableHead => {
                self.table.rows.push(Vec::new());
                self.styles.push(self.style().bold());
            }
            Tag::TableRow => self.table.rows.push(Vec::new()),
            Tag::Emphasis => self.styles.push(self.style().italic()),
            Tag::Strong => self.styles.push(self.style().bold()),
            Tag::Link { link_type, dest_url, .. } | Tag::Image { link_type, dest_url, .. } => {
                let bare = matches!(link_type, LinkType::Autolink | LinkType::Email);
                self.targets.push(if bare {
                    String::new()
                } else {
                    format!(" ({})", dest_url.replace(FLAG, ""))
                });
                self.styles.push(self.style().underlined());
            }
            _ => {}
        }
    }

    fn close(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Paragraph | TagEnd::HtmlBlock => self.flush(),
            TagEnd::Heading(_) => {
                self.flush();
                self.styles.pop();
            }
            TagEnd::BlockQuote(_) | TagEnd::Item => {
                self.flush();
                // An item with no text, such as the answer "42.", still shows its number.
                if self.margins.last().is_some_and(|margin| margin.first.is_some()) {
                    self.row("");
                }
                self.margins.pop();
            }
            TagEnd::CodeBlock => {
                self.flush();
                self.margins.pop();
                self.styles.pop();
            }
            TagEnd::List(_) => _ = self.lists.pop(),
            TagEnd::TableCell => {
                if let Some(row) = self.table.rows.last_mut() {
                    row.push(take(&mut self.text));
                }
            }
            TagEnd::Table => take(&mut self.table).render(self.room()).iter().for_each(|row| self.row(row)),
            TagEnd::TableHead | TagEnd::Emphasis | TagEnd::Strong => _ = self.styles.pop(),
            TagEnd::Link | TagEnd::Image => {
                self.styles.pop();
                let target = self.targets.pop().unwrap_or_default();
                self.text.push(&target, &Style::new().dim());
            }
            _ => {}
        }
    }

    fn style(&self) -> Style {
        self.styles.last().cloned().unwrap_or_default()
    }

    fn write(&mut self, text: &str) {
        self.write_in(text, &self.style());
    }

    /// Writes `text`, picking out findings.
    fn write_in(&mut self, text: &str, base: &Style) {
        for piece in text.split_inclusive(FLAG) {
            let words = piece.trim_end_matches(FLAG);
            if self.is_flagged {
                self.text.push(words, &base.clone().red().underlined());
            } else {
                self.write_markers(words, base);
            }
            if words.len() < piece.len() {
                self.is_flagged = piece.ends_with(FLAG[0]);
            }
        }
    }

    /// Writes `text`, picking out `[n]` markers.
    fn write_markers(&mut self, text: &str, base: &Style) {
        let mut written = 0;
        for (at, _) in text.match_indices('[') {
            if let Some(length) = marker_length(&text[at..]) {
                self.text.push(&text[written..at], base);
                written = at + length;
                self.text.push(&text[at..written], &base.clone().yellow());
            }
        }
        self.text.push(&text[written..], base);
    }

    fn flush(&mut self) {
        let text = take(&mut self.text);
        if !text.as_str().is_empty() {
            text.wrap(self.room()).iter().for_each(|row| self.row(row));
        }
    }

    /// Ends the block before, and leaves one blank row after it.
    fn gap(&mut self) {
        self.flush();
        if take(&mut self.needs_gap) {
            let margin: String = self.margins[..self.depth()].iter().map(|margin| &*margin.rest).collect();
            self.rows.push(margin.trim_end().to_owned());
        }
    }

    fn row(&mut self, row: &str) {
        let depth = self.depth();
        let margins = self.margins.iter_mut().map(|m| m.first.take().unwrap_or_else(|| m.rest.clone()));
        let margins: Vec<_> = margins.collect();
        self.rows.push(margins[..depth].concat() + row);
        self.needs_gap = true;
    }

    /// How many margins are drawn: those that leave half the width for text.
    fn depth(&self) -> usize {
        let mut used = 0;
        let fits = |margin: &&Margin| {
            used += width_of(&margin.rest);
            used <= self.width / 2
        };
        self.margins.iter().take_while(fits).count()
    }

    fn room(&self) -> usize {
        self.width - self.margins[..self.depth()].iter().map(|margin| width_of(&margin.rest)).sum::<usize>()
    }
}

/// The length of the `[12]` that `text` starts with.
fn marker_length(text: &str) -> Option<usize> {
    let inside = text.strip_prefix('[')?;
    let digits = inside.bytes().take_while(u8::is_ascii_digit).count();
    (digits > 0 && inside[digits..].starts_with(']')).then_some(digits + 2)
}
