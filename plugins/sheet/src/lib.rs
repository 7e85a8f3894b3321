//! The loader for Excel workbooks. Each sheet is a section, and cells read as the sheet displays them.

mod biff;
mod display;
mod xls;
mod xlsx;

use std::fmt::Display;

use reigner_blocks::{Budget, Builder};
use reigner_sdk::{Document, Failure, Loader, Result, Source};

const COMPOUND_FILE: &[u8] = b"\xd0\xcf\x11\xe0";

/// A workbook as far as it has been read.
#[derive(Default)]
struct Book {
    builder: Builder,
    warnings: Vec<String>,
    budget: Budget,
}

impl Book {
    fn add(
        &mut self,
        entry: &calamine::Sheet,
        mut sheet: reigner_blocks::Sheet,
        merged: &[calamine::Dimensions],
    ) -> Result<()> {
        sheet.is_hidden = entry.visible != calamine::SheetVisible::Visible;
        let area = |&calamine::Dimensions { start: (top, left), end: (bottom, right) }| {
            reigner_blocks::Area { top, left, bottom, right }
        };
        sheet.merged = merged.iter().map(area).collect();
        sheet.write(&mut self.builder, &mut self.budget)
    }
}

struct Workbook;

impl Loader for Workbook {
    const EXTENSIONS: &str = include_str!("../extensions.txt");

    fn load(_: &Source, bytes: Vec<u8>) -> Result<Document> {
        let mut book = Book::default();
        if bytes.starts_with(COMPOUND_FILE) {
            xls::read(&bytes, &mut book)?;
        } else if bytes.starts_with(b"PK") {
            xlsx::read(&bytes, &mut book)?;
        } else {
            return Err(Failure::InvalidInput(
                "it is damaged, or is not an Excel workbook. If it is an HTML or CSV export, give it that \
                 extension. Otherwise open it and save it as .xlsx."
                    .to_owned(),
            ));
        }
        // The first sheet's name is not the workbook's title.
        Ok(Document { title: None, warnings: book.warnings, ..book.builder.finish() })
    }
}

reigner_sdk::export_loader!(Workbook);

fn damaged(cause: impl Display) -> Failure {
    Failure::InvalidInput(format!("the workbook is damaged ({cause}). Open it and save it again as .xlsx."))
}

fn locked() -> Failure {
    Failure::InvalidInput(
        "it is encrypted and needs a password. Save a copy without the password.".to_owned(),
    )
}
