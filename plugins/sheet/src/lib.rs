//! The loader for Excel workbooks. Each sheet is a section, and cells read as the sheet displays them.

mod biff;
mod cells;
mod display;
mod xls;
mod xlsx;

use std::fmt::Display;

use reigner_blocks::{Builder, grid, one_line};
use reigner_sdk::{Block, Document, Failure, Loader, Result, Source};

use crate::cells::{Budget, Cells};

const COMPOUND_FILE: &[u8] = b"\xd0\xcf\x11\xe0";

/// A workbook as far as it has been read.
#[derive(Default)]
struct Book {
    builder: Builder,
    warnings: Vec<String>,
    budget: Budget,
}

impl Book {
    fn add(&mut self, sheet: &calamine::Sheet, cells: Cells) -> Result<()> {
        let blocks = grid(cells.rows())?;
        if blocks.is_empty() {
            return Ok(());
        }
        let name = sheet.name.as_str();
        let hidden = if sheet.visible == calamine::SheetVisible::Visible { "" } else { " (hidden sheet)" };
        self.builder.enter(1, name);
        for block in [Block::new(format!("# {}{hidden}", one_line(name)))].into_iter().chain(blocks) {
            self.builder.push(block.at("sheet", name));
        }
        Ok(())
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
