//! Reads the zipped workbooks of Excel 2007 and later.
//!
//! calamine gives neither the fonts inside a cell nor the rows that are hidden, so the XML is read here.

mod cells;
mod overlays;
mod styles;

use reigner_blocks::{Area, Sheet};
use reigner_package::{Element, Package, damaged};
use reigner_sdk::Result;

use self::cells::{Rows, Shared};
use crate::Book;

const MAX_UNPACKED_MIB: usize = 512;

pub fn read(bytes: Vec<u8>, book: &mut Book) -> Result<()> {
    let package = &mut Package::open(bytes, "an Excel workbook")?.with_limit(MAX_UNPACKED_MIB);
    let (workbook, relations) = package.main("workbook")?;
    let mut strings = Vec::new();
    // Some programs do not list these two parts.
    let styles = relations.of_kind("styles").unwrap_or("xl/styles.xml");
    let part = relations.of_kind("sharedStrings").unwrap_or("xl/sharedStrings.xml");
    if package.has(part) {
        package.stream(part, "si", |string| {
            strings.push(styles::runs(string));
            Ok(())
        })?;
    }
    let shared = Shared {
        strings,
        styles: if package.has(styles) { styles::read(&package.xml(styles)?) } else { Vec::new() },
        is_1904: workbook.at("workbookPr").is_some_and(|properties| properties.is_set("date1904")),
        is_uncalculated: workbook.at("calcPr").is_some_and(is_uncalculated),
    };
    let people = package.optional(&relations, "person")?;

    for entry in workbook.find("sheet") {
        let mut sheet = Sheet::new(entry.attr("name").unwrap_or_default());
        sheet.is_hidden = matches!(entry.attr("state"), Some("hidden" | "veryHidden"));
        // An entry for a module of macros has no part.
        let Some(id) = entry.relation().filter(|id| !id.is_empty()) else { continue };
        let part =
            relations.part(Some(id)).ok_or_else(|| damaged(format!("sheet `{}` is missing", sheet.name)))?;
        let mut rows = Rows::new(&shared);
        let root = package.stream(part, "row", |row| rows.add(row, &mut sheet, &mut book.budget))?;
        arrange(&root, &mut sheet);
        rows.links.iter().for_each(|(at, target)| sheet.link(*at, target));
        overlays::add(package, part, &root, &people, &mut sheet, &mut book.budget)?;
        book.add(sheet, &rows.uncalculated)?;
    }
    Ok(())
}

/// Whether the workbook asks to be calculated when it is opened. XlsxWriter leaves that out if calculation is manual,
/// and is then known by the version of Excel that it names.
fn is_uncalculated(settings: &Element) -> bool {
    settings.is_set("fullCalcOnLoad")
        || (settings.attr("calcOnSave") == Some("0") && settings.attr("calcId") == Some("124519"))
}

/// Notes which cells are merged, hidden and frozen.
fn arrange(root: &Element, sheet: &mut Sheet) {
    sheet.merged = root.find("mergeCell").into_iter().filter_map(|merge| area(merge.attr("ref")?)).collect();
    for columns in
        root.find("col").into_iter().filter(|it| it.is_set("hidden") || it.number("width") == Some(0.0))
    {
        let index = |name| columns.number::<u32>(name)?.checked_sub(1);
        sheet.hidden_columns.extend(index("min").zip(index("max")));
    }
    let pane = root.at("sheetViews/sheetView/pane");
    let frozen = pane.filter(|pane| matches!(pane.attr("state"), Some("frozen" | "frozenSplit")));
    sheet.frozen_rows = frozen.and_then(|pane| pane.number::<f64>("ySplit")).unwrap_or_default() as u32;
}

/// The row and the column of an address such as `B7`, from 0.
fn place(address: &str) -> Option<(u32, u32)> {
    let (letters, digits) = address.split_at(address.find(|c: char| c.is_ascii_digit())?);
    let mut letters = letters.chars().filter(|c| *c != '$');
    let add =
        |column: u32, letter: char| column.checked_mul(26)?.checked_add(letter.to_digit(36)?.checked_sub(9)?);
    Some((digits.parse::<u32>().ok()?.checked_sub(1)?, letters.try_fold(0, add)?.checked_sub(1)?))
}

/// From `B7:C9`, or from one cell's address.
fn area(range: &str) -> Option<Area> {
    let (first, last) = range.split_once(':').unwrap_or((range, range));
    let (top, left) = place(first)?;
    let (bottom, right) = place(last)?;
    Some(Area { top, left, bottom, right })
}
