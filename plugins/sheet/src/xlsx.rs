//! Reads the zipped workbooks of Excel 2007 and later, a cell at a time.

use std::io::{self, Cursor, Read};

use calamine::{Data, Reader, Sheet, SheetType, Xlsx};
use reigner_blocks::Sheet as Cells;
use reigner_sdk::{Failure, Result};
use zip::ZipArchive;

use crate::display::Formats;
use crate::{Book, damaged};

const MAX_UNPACKED_MIB: u64 = 512;

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

pub fn read(bytes: &[u8], book: &mut Book) -> Result<()> {
    check_size(bytes)?;
    let mut workbook: Workbook = Xlsx::new(Cursor::new(bytes)).map_err(damaged)?;
    let sheets = workbook.sheets_metadata().to_vec();
    let mut formats = None;
    for sheet in sheets.iter().filter(|sheet| sheet.typ == SheetType::WorkSheet) {
        let is_1904 = workbook.has_1904_epoch();
        let mut reader = workbook.worksheet_cells_reader(&sheet.name).map_err(damaged)?;
        let formats = formats.get_or_insert_with(|| {
            let styles = reader.styles().iter().map(|style| match &style.number_format {
                Some(format) => (format.format_id.unwrap_or(0), Some(format.format_code.as_str())),
                None => (0, None),
            });
            Formats::new(styles, is_1904)
        });
        let (mut cells, mut has_empty) = (Cells::new(&sheet.name), false);
        while let Some((cell, style)) = reader.next_cell_with_style_id().map_err(damaged)? {
            let value = Data::from(cell.get_value().clone());
            has_empty |= value == Data::Empty;
            cells.set(cell.get_position(), formats.show(&value, style), &mut book.budget)?;
        }
        drop(reader);
        if has_empty {
            add_uncalculated(&mut workbook, sheet, &mut cells, book)?;
        }
        book.add(sheet, cells, &workbook.merge_cells_by_sheet_name(&sheet.name).map_err(damaged)?)?;
    }
    Ok(())
}

/// Refuses by the sizes that the archive states, then checks that they are true.
fn check_size(bytes: &[u8]) -> Result<()> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    let mut total = 0_u64;
    for index in 0..archive.len() {
        total = total.saturating_add(archive.by_index_raw(index).map_err(damaged)?.size());
    }
    if total > MAX_UNPACKED_MIB << 20 {
        return Err(Failure::InvalidInput(format!(
            "it unpacks to more than {MAX_UNPACKED_MIB} MiB. Split the workbook."
        )));
    }
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(damaged)?;
        let stated = part.size();
        if io::copy(&mut part.take(stated + 1), &mut io::sink()).map_err(damaged)? > stated {
            return Err(damaged("a part is larger than it says"));
        }
    }
    Ok(())
}

/// Programs that write workbooks often leave formulas without a value. These show the formula itself.
fn add_uncalculated(
    workbook: &mut Workbook,
    sheet: &Sheet,
    cells: &mut Cells,
    book: &mut Book,
) -> Result<()> {
    let mut reader = workbook.worksheet_cells_reader(&sheet.name).map_err(damaged)?;
    let (mut count, mut first) = (0, None);
    while let Some(cell) = reader.next_cell_with_formula().map_err(damaged)? {
        if let (Some(formula), calamine::DataRef::Empty) = (cell.formula, cell.value) {
            cells.set(cell.pos, format!("={formula}"), &mut book.budget)?;
            first.get_or_insert(u64::from(cell.pos.0) + 1);
            count += 1;
        }
    }
    book.warnings.extend(first.map(|row| {
        format!(
            "sheet `{}` has formulas with no saved value ({count}, the first in row {row}), so the formulas are \
             shown. Open the workbook and save it to calculate them.",
            sheet.name
        )
    }));
    Ok(())
}
