//! Writes a grid as a workbook or as CSV. In both, a document's words are text and never a formula.

use std::path::Path;

use rust_xlsxwriter::{FormatAlign, Workbook, XlsxError};

use super::amount::shifted;
use super::{Cell, Row, Status, Table};
use crate::{Error, Scale};

/// The columns that follow each question's own, with their widths.
const DETAILS: [(&str, u16); 7] = [
    ("scale", 11),
    ("unit", 9),
    ("page", 9),
    ("quote", 50),
    ("finding", 30),
    ("answer", 30),
    ("session", 14),
];
const FILE_WIDTH: u16 = 40;
const VALUE_WIDTH: u16 = 28;
/// A spreadsheet's cell holds 32,767 units of UTF-16, of which a character may take two.
const LONGEST_TEXT: usize = 16_000;

/// A kind of file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// An Excel workbook.
    Xlsx,
    /// Comma-separated values in UTF-8, with a byte-order mark.
    Csv,
}

impl Format {
    /// The format that a file's name ends in.
    pub fn of(file: &Path) -> Option<Self> {
        match file.extension()?.to_str()?.to_lowercase().as_str() {
            "xlsx" => Some(Self::Xlsx),
            "csv" => Some(Self::Csv),
            _ => None,
        }
    }
}

enum Field {
    Number(f64),
    Text(String),
}

impl Field {
    fn text(text: &str) -> Self {
        let shown = text.chars().filter(|c| !c.is_control() || matches!(c, '\n' | '\t'));
        let is_cut = text.chars().nth(LONGEST_TEXT).is_some();
        Self::Text(shown.take(LONGEST_TEXT).chain(is_cut.then_some('…')).collect())
    }

    fn lines(lines: impl IntoIterator<Item = String>) -> Self {
        Self::text(&Vec::from_iter(lines).join("\n"))
    }
}

impl Table {
    /// The bytes of a file that has a row for each document.
    pub fn render(&self, format: Format) -> Result<Vec<u8>, Error> {
        let failed = |cause: String| Error::Failed(format!("the grid cannot be written: {cause}"));
        match format {
            Format::Xlsx => self.workbook().map_err(|error| failed(error.to_string())),
            Format::Csv => self.csv().map_err(|error| failed(error.to_string())),
        }
    }

    /// The header, and then each row.
    fn records(&self) -> impl Iterator<Item = Vec<Field>> {
        let mut header = vec![Field::text("File")];
        for (number, question) in (1..).zip(&self.questions) {
            header.push(Field::text(question));
            header.extend(DETAILS.map(|(name, _)| Field::text(&format!("Q{number} {name}"))));
        }
        // Numbers at different scales cannot be sorted or added up, so such a column has them all in full.
        let has_one_scale = |question: usize| {
            let numbers = self.cells().filter(|cell| cell.question == question && cell.number.is_some());
            let mut scales = numbers.map(|cell| cell.scale);
            scales.next().is_none_or(|first| scales.all(|scale| scale == first))
        };
        let keeps_scale: Vec<bool> = (0..self.questions.len()).map(has_one_scale).collect();
        let record = move |row: &Row| {
            let unread = Cell::default();
            let each = keeps_scale.iter().enumerate();
            let cells =
                each.flat_map(|(at, keeps)| fields(row, row.cells.get(at).unwrap_or(&unread), *keeps));
            std::iter::once(Field::text(&row.file)).chain(cells).collect()
        };
        std::iter::once(header).chain(self.rows.iter().map(record))
    }

    fn workbook(&self) -> Result<Vec<u8>, XlsxError> {
        let mut workbook = Workbook::new();
        let sheet = workbook.add_worksheet().set_name("Grid")?;
        let number = rust_xlsxwriter::Format::new().set_align(FormatAlign::Top);
        // With this format, text stays text even if its cell is edited.
        let text = number.clone().set_num_format("@");
        let heading = text.clone().set_bold().set_text_wrap();
        for (row, record) in (0..).zip(self.records()) {
            for (column, field) in (0..=u16::MAX).zip(record) {
                match field {
                    Field::Number(value) => sheet.write_number_with_format(row, column, value, &number)?,
                    Field::Text(words) => sheet.write_string_with_format(
                        row,
                        column,
                        words,
                        if row == 0 { &heading } else { &text },
                    )?,
                };
            }
        }
        let block = std::iter::once(VALUE_WIDTH).chain(DETAILS.map(|(_, width)| width));
        let widths = std::iter::once(FILE_WIDTH).chain(self.questions.iter().flat_map(|_| block.clone()));
        let mut last = 0;
        for (column, width) in (0..=u16::MAX).zip(widths) {
            sheet.set_column_width(column, width)?;
            last = column;
        }
        sheet.set_freeze_panes(1, 1)?.autofilter(0, 0, self.rows.len() as u32, last)?;
        workbook.save_to_buffer()
    }

    fn csv(&self) -> csv::Result<Vec<u8>> {
        // Excel takes a file with no byte-order mark for one in the machine's own encoding.
        let mut bytes = Vec::from("\u{feff}");
        // All text is quoted, or a program that splits at semicolons would find new cells in it.
        let mut writer =
            csv::WriterBuilder::new().quote_style(csv::QuoteStyle::NonNumeric).from_writer(&mut bytes);
        for record in self.records() {
            writer.write_record(record.into_iter().map(|field| match field {
                Field::Number(number) => number.to_string(),
                Field::Text(text) if is_misread(&text) => format!("'{text}"),
                Field::Text(text) => text,
            }))?;
        }
        writer.flush()?;
        drop(writer);
        Ok(bytes)
    }
}

/// Whether a spreadsheet would take `text` in a CSV file for a formula or a number.
fn is_misread(text: &str) -> bool {
    let text = text.trim_start();
    text.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
        || (text.starts_with(|c: char| c.is_ascii_digit()) && text.parse::<f64>().is_ok())
}

/// A cell's value, and then its [`DETAILS`].
fn fields(row: &Row, cell: &Cell, keeps_scale: bool) -> [Field; 1 + DETAILS.len()] {
    let scale = cell.scale.filter(|_| keeps_scale);
    let value = match cell.number {
        Some(number) if keeps_scale => Field::Number(number),
        Some(number) => Field::Number(shifted(number, cell.scale.map_or(0, Scale::exponent))),
        None => Field::text(&cell.value),
    };
    let mut pages: Vec<u32> =
        cell.citations.iter().filter_map(|it| it.origin.as_ref()?.position.page).collect();
    pages.dedup();
    let pages = match pages[..] {
        [page] => Field::Number(page.into()),
        _ => Field::text(&pages.iter().map(u32::to_string).collect::<Vec<_>>().join(", ")),
    };
    let quotes = cell.citations.iter().map(|citation| match (&citation.query, &citation.cell) {
        (Some(query), _) => format!("{} ({query})", citation.quote),
        (None, Some(place)) => format!("{} ({place})", citation.quote),
        (None, None) => citation.quote.clone(),
    });
    let problem = match cell.status {
        Status::NotFound => Some("not found".to_owned()),
        Status::Failed => cell.error.as_ref().map(|error| format!("failed: {error}")),
        Status::NotAsked if !row.cells.is_empty() => Some("not asked yet".to_owned()),
        _ => None,
    };
    let findings = cell.findings.iter().map(ToString::to_string);
    let unread = row.unread.clone().filter(|_| cell.status != Status::Answered);
    [
        value,
        Field::text(scale.map_or("", Scale::as_str)),
        Field::text(cell.unit.as_deref().unwrap_or_default()),
        pages,
        Field::lines(quotes),
        Field::lines(problem.into_iter().chain(findings).chain(unread)),
        Field::text(&cell.answer),
        Field::text(cell.session_id.as_deref().unwrap_or_default()),
    ]
}
