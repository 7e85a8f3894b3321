//! Reads the binary workbooks of Excel 2003 and earlier. calamine gives the values, and the rest comes from the records.

mod globals;
mod records;
mod worksheet;

use std::io::{Cursor, Read};

use calamine::{Data, Dimensions, Reader, SheetType, SheetVisible, Xls, XlsError};
use cfb::CompoundFile;
use reigner_blocks::{Area, Sheet};
use reigner_package::{damaged, locked};
use reigner_sdk::Result;

use self::globals::Globals;
use self::worksheet::Worksheet;
use crate::Book;
use crate::style::CellStyle;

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
    let globals = Globals::read(&stream);
    let is_1904 = workbook.has_1904_epoch();
    let plain = CellStyle::default();

    let entries = workbook.sheets_metadata().to_vec();
    for (index, entry) in entries.iter().enumerate().filter(|(_, entry)| entry.typ == SheetType::WorkSheet) {
        let mut sheet = Sheet::new(&entry.name);
        sheet.is_hidden = entry.visible != SheetVisible::Visible;
        let records = globals.sheets.get(index).and_then(|start| stream.get(*start..)).unwrap_or_default();
        let worksheet = Worksheet::read(records, &mut sheet);
        let values = workbook.worksheet_range(&entry.name).map_err(damaged)?;
        let (top, left) = values.start().unwrap_or_default();
        for (row, column, value) in values.used_cells() {
            let at = (top + row as u32, left + column as u32);
            let cell = worksheet.cells.get(&at).copied().unwrap_or_default();
            let style = globals.styles.get(usize::from(cell.style)).unwrap_or(&plain);
            let text = match value {
                Data::Float(number) => style.number(*number, is_1904),
                Data::Int(number) => style.number(*number as f64, is_1904),
                Data::DateTime(date) => style.number(date.as_f64(), is_1904),
                Data::Bool(truth) => style.text(truth.to_string().to_uppercase()),
                Data::String(text) => style.runs(globals.runs(text, cell.string)),
                other => style.text(other.to_string()),
            };
            sheet.set(at, text, &mut book.budget)?;
        }

        // Programs that cannot calculate save an empty string for every formula.
        let formulas = workbook.worksheet_formula(&entry.name).map_err(damaged)?;
        let (top, left) = formulas.start().unwrap_or_default();
        let formulas =
            formulas.used_cells().map(|(row, column, it)| ((top + row as u32, left + column as u32), it));
        let formulas: Vec<_> = formulas.collect();
        let mut uncalculated = Vec::new();
        if formulas.iter().all(|(at, _)| sheet.text(*at).is_empty()) {
            for (at, formula) in formulas.into_iter().filter(|(_, formula)| !formula.contains("\"\"")) {
                sheet.set(at, format!("={formula}"), &mut book.budget)?;
                uncalculated.push(at.0);
            }
        }

        let area =
            |Dimensions { start: (top, left), end: (bottom, right) }| Area { top, left, bottom, right };
        let merged = workbook.merge_cells_by_sheet_name(&entry.name).map_err(damaged)?;
        sheet.merged = merged.into_iter().map(area).collect();
        worksheet.annotate(&mut sheet, &mut book.budget)?;
        book.add(sheet, &uncalculated)?;
    }
    Ok(())
}
