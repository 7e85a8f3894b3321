//! Reads the binary workbooks of Excel 2003 and earlier.

use std::io::{Cursor, Read};

use calamine::{Reader, SheetType, Xls, XlsError};
use cfb::CompoundFile;
use reigner_blocks::Sheet as Cells;
use reigner_sdk::Result;

use crate::biff::Styles;
use crate::display::Formats;
use crate::{Book, damaged, locked};

pub fn read(bytes: &[u8], book: &mut Book) -> Result<()> {
    let mut file = CompoundFile::open(Cursor::new(bytes)).map_err(damaged)?;
    // An encrypted .xlsx is wrapped in the same container as an .xls.
    if file.exists("EncryptedPackage") {
        return Err(locked());
    }
    let mut workbook: Xls<_> = Xls::new(Cursor::new(bytes)).map_err(|error| match error {
        XlsError::Password => locked(),
        other => damaged(other),
    })?;
    let name = if file.exists("Workbook") { "Workbook" } else { "Book" };
    let mut stream = Vec::new();
    file.open_stream(name).and_then(|mut part| part.read_to_end(&mut stream)).map_err(damaged)?;
    let styles = Styles::read(&stream);
    let formats = Formats::new(styles.formats(), workbook.has_1904_epoch());

    let sheets = workbook.sheets_metadata().to_vec();
    for (index, sheet) in sheets.iter().enumerate().filter(|(_, sheet)| sheet.typ == SheetType::WorkSheet) {
        let range = workbook.worksheet_range(&sheet.name).map_err(damaged)?;
        let (top, left) = range.start().unwrap_or_default();
        let numbers = styles.of_numbers(&stream, index);
        let mut cells = Cells::new(&sheet.name);
        for (row, column, value) in range.used_cells() {
            let at = (top + row as u32, left + column as u32);
            cells.set(at, formats.show(value, numbers.get(&at).copied().unwrap_or(0)), &mut book.budget)?;
        }
        book.add(sheet, cells, &workbook.merge_cells_by_sheet_name(&sheet.name).map_err(damaged)?)?;
    }
    Ok(())
}
