//! Turns the lines and tables of every page into blocks, each under its headings.

use reigner_blocks::comment;
use reigner_sdk::{Block, json};

use crate::headings::{Typography, is_short};
use crate::hyphens::Spelling;
use crate::labels::labels;
use crate::lines::Line;
use crate::located::Located;
use crate::outline::Path;
use crate::paragraphs::paragraphs;
use crate::sheet::Sheet;
use crate::table::{Header, Table};

/// The share of a page's height, at its top and at its foot, that holds only headers and footers.
const MARGIN: f32 = 0.07;
/// The most titles between two sections of a table.
const MAX_LABELS: usize = 2;

pub fn blocks(sheets: &[Sheet]) -> Vec<Block> {
    let mut writer = Writer {
        typography: Typography::of(sheets),
        spelling: Spelling::of(sheets),
        path: Path::default(),
        open: None,
        blocks: Vec::new(),
    };
    for (sheet, label) in sheets.iter().zip(labels(sheets)) {
        let first = writer.blocks.len();
        writer.sheet(sheet);
        for block in &mut writer.blocks[first..] {
            block.page = Some(sheet.number);
            block.locator.extend(label.map(|label| ("page_label".to_owned(), label.into())));
        }
    }
    writer.blocks
}

struct Writer {
    typography: Typography,
    spelling: Spelling,
    path: Path,
    open: Option<Open>,
    blocks: Vec<Block>,
}

/// The latest table, while it may yet go on.
struct Open {
    page: u32,
    header: Header,
    /// How many lines have come after it, besides headers, footers and footnotes. All are short.
    labels: usize,
}

impl Writer {
    fn sheet(&mut self, sheet: &Sheet) {
        let mut at = 0;
        for (before, table) in &sheet.tables {
            self.text(sheet, &sheet.lines[at..*before], Some(table));
            self.table(sheet, table);
            at = *before;
        }
        self.text(sheet, &sheet.lines[at..], None);
        for note in &sheet.comments {
            let written = comment(note.subject.as_deref(), note.author.as_deref(), &note.text);
            let located = Located { text: written.text, boxes: vec![(0, note.place)], ..Located::default() };
            let mut block = located.into_block(&sheet.view);
            block.locator.extend(written.locator);
            self.push(block);
        }
        self.path.turn_page(&self.typography);
    }

    /// Writes the lines that come before `table`, or at the end of the page.
    fn text(&mut self, sheet: &Sheet, lines: &[Line], table: Option<&Table>) {
        self.open = self.open.take().and_then(|mut open| {
            for line in lines.iter().filter(|line| !self.is_furniture(sheet, line)) {
                open.labels += 1;
                if open.labels > MAX_LABELS || !is_short(line) {
                    return None;
                }
            }
            Some(open)
        });
        let headings = self.typography.headings(lines, table, self.path.is_at_top());
        let mut at = 0;
        for (taken, rank) in headings {
            self.paragraphs(sheet, &lines[at..taken.start]);
            at = taken.end;
            let mut heading = Located::default();
            for line in &lines[taken] {
                heading.join(&line.without_cells(), &self.spelling);
            }
            heading.end_line();
            self.spelling.mend_heading(&mut heading.text);
            self.path.enter(rank, heading.text.clone());
            heading.prefix("## ");
            self.push(heading.into_block(&sheet.view));
        }
        self.paragraphs(sheet, &lines[at..]);
    }

    fn paragraphs(&mut self, sheet: &Sheet, lines: &[Line]) {
        for paragraph in paragraphs(lines, &self.spelling) {
            self.path.pass_text(paragraph.text.len());
            self.push(paragraph.into_block(&sheet.view));
        }
    }

    fn table(&mut self, sheet: &Sheet, table: &Table) {
        let goes_on = |open: &Open| match sheet.number.wrapping_sub(open.page) {
            0 => table.is_section_of(&open.header),
            1 => open.labels == 0 || table.is_section_of(&open.header),
            _ => false,
        };
        let carried = self.open.take().filter(goes_on).map(|open| open.header);
        let (located, header) = table.write(carried, &self.spelling);
        self.path.pass_table(located.text.len());
        self.push(located.into_block(&sheet.view).at("table", json!({ "header_rows": header.rows.len() })));
        self.open = Some(Open { page: sheet.number, header, labels: 0 });
    }

    /// Whether a line may stand between the two parts of a table that a page's end cuts.
    fn is_furniture(&self, sheet: &Sheet, line: &Line) -> bool {
        let place = sheet.view.fractions(&line.place());
        let is_footnote = sheet
            .tables
            .last()
            .is_some_and(|(_, table)| line.y > table.place.bottom && line.size < 0.95 * table.size);
        line.aside
            || is_footnote
            || place.bottom < MARGIN
            || place.top > 1.0 - MARGIN
            || !line.text.contains(char::is_alphabetic)
            || self.typography.is_running(line)
            || line.text.len() < 120
                && ["continued", "cont'd", "cont’d", "cont.)"]
                    .iter()
                    .any(|word| line.text.to_lowercase().contains(word))
    }

    fn push(&mut self, block: Block) {
        self.blocks.push(Block { headings: self.path.titles(), ..block });
    }
}
