//! The loader for Excel workbooks. Each sheet is a section, and cells read as the sheet displays them.

mod style;
#[cfg(test)]
mod tests;
mod xls;
mod xlsx;

use reigner_blocks::{Budget, Builder, Sheet, is_html};
use reigner_package::{OLE_SIGNATURE, embedded};
use reigner_sdk::{Children, Container, Document, Failure, Loader, Result, Source};

/// A workbook as far as it has been read.
#[derive(Default)]
struct Book {
    builder: Builder,
    warnings: Vec<String>,
    budget: Budget,
}

impl Book {
    /// `uncalculated` has the row of each formula that shows itself for want of a value.
    fn add(&mut self, sheet: Sheet, uncalculated: &[u32]) -> Result<()> {
        if let Some(first) = uncalculated.first() {
            self.warnings.push(format!(
                "sheet `{}` has formulas with no saved value ({}, the first in row {}), so the formulas are shown. \
                 Open the workbook in Excel and save it to calculate them.",
                sheet.name,
                uncalculated.len(),
                u64::from(*first) + 1
            ));
        }
        sheet.write(&mut self.builder, &mut self.budget)
    }
}

struct Workbook;

impl Loader for Workbook {
    const EXTENSIONS: &str = include_str!("../extensions.txt");

    fn load(source: &Source, bytes: Vec<u8>) -> Result<Document> {
        // Exports of HTML and of text with tabs are often given this extension, so that Excel opens them.
        let is_xls = source.name.to_lowercase().ends_with(".xls");
        let mut book = Book::default();
        if bytes.starts_with(OLE_SIGNATURE) {
            xls::read(&bytes, &mut book)?;
        } else if bytes.starts_with(b"PK") {
            xlsx::read(bytes, &mut book)?;
        } else if is_html(&bytes) {
            return Ok(Document::read_as("html"));
        } else if bytes.iter().take_while(|byte| **byte != b'\n').any(|byte| *byte == b'\t') && is_xls {
            return Ok(Document::read_as("tsv"));
        } else {
            return Err(Failure::InvalidInput(
                "it is damaged, or is not an Excel workbook. If it is a CSV export, give it that extension. \
                 Otherwise open it and save it as .xlsx."
                    .to_owned(),
            ));
        }
        // The first sheet's name is not the workbook's title.
        Ok(Document { title: None, warnings: book.warnings, ..book.builder.finish() })
    }
}

impl Container for Workbook {
    fn children(_: &Source, bytes: Vec<u8>) -> Result<Children> {
        embedded::children(bytes)
    }
}

reigner_sdk::export_loader!(Workbook);
reigner_sdk::export_container!(Workbook);
