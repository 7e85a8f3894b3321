//! Cells in, tables out.

use super::*;

/// A sheet from lines of cells that commas part. A cell `<` is merged into the one on its left.
fn sheet(rows: &str) -> Sheet {
    let mut sheet = Sheet::new("S");
    for (row, line) in (0..).zip(rows.lines()) {
        for (column, text) in (0..).zip(line.split(',')) {
            match sheet.merged.last_mut().filter(|_| text == "<") {
                Some(area) => area.right = column,
                None => {
                    sheet.merged.push(Area { top: row, left: column, bottom: row, right: column });
                    sheet.set((row, column), text.to_owned(), &mut Budget::default()).unwrap();
                }
            }
        }
    }
    sheet.merged.retain(|area| area.left < area.right);
    sheet
}

/// In `expected`, a rule is `=` and the number of header rows that the locator states.
#[track_caller]
fn check(sheet: Sheet, expected: &str) {
    let mut builder = Builder::default();
    sheet.write(&mut builder, &mut Budget::default()).unwrap();
    let short = |block: &Block| {
        let stated = block.locator.get("table").map(|table| table["header_rows"].to_string());
        let line = |line: &str| match line.strip_prefix("| ").and_then(|row| row.strip_suffix(" |")) {
            Some(row) if row.starts_with("---") => format!("={}", stated.as_deref().unwrap_or_default()),
            Some(row) => row.replace(" | ", ","),
            None => line.to_owned(),
        };
        block.text.lines().map(line).collect::<Vec<_>>().join("\n")
    };
    assert_eq!(builder.finish().blocks[1..].iter().map(short).collect::<Vec<_>>().join("\n"), expected);
}

#[test]
fn merged_headings_are_repeated_and_counted() {
    check(
        sheet("Yield,<,<,<,<\nField,2024,<,2025,<\n,Rye,Oats,Rye,Oats\nNorth,1,2,3,4"),
        "Yield\nField,2024,2024,2025,2025\n=2\n,Rye,Oats,Rye,Oats\nNorth,1,2,3,4",
    );
    check(sheet(",Tonnes,<\nField,Rye,Oats\nNorth,1,2"), ",Tonnes,Tonnes\n=2\nField,Rye,Oats\nNorth,1,2");
    check(
        sheet("Field,2024,,2025,\n,Rye,Oats,Rye,Oats\nNorth,1,2,3,4"),
        "Field,2024,2024,2025,2025\n=2\n,Rye,Oats,Rye,Oats\nNorth,1,2,3,4",
    );
    check(
        sheet("Name,Contact,<\nAda,mill,home\nBo,barn,inn"),
        "Name,Contact,Contact\n=\nAda,mill,home\nBo,barn,inn",
    );
}

#[test]
fn frozen_rows_and_defined_tables_state_the_header() {
    let frozen = |frozen_rows, rows| Sheet { frozen_rows, ..sheet(rows) };
    check(frozen(3, "Yield\nField,Rye\nname,tonnes\nNorth,1"), "Yield\nField,Rye\n=2\nname,tonnes\nNorth,1");
    check(frozen(2, "Field,Rye\nAll,3\nNorth,1"), "Field,Rye\n=1\nAll,3\nNorth,1");
    let area = |top, left| Area { top, left, bottom: top + 1, right: left + 1 };
    let defined = |tables, rows| Sheet { tables, ..sheet(rows) };
    check(defined(vec![area(0, 0), area(2, 0)], "a,b\nc,d\ne,f\ng,h"), "a,b\n=1\nc,d\ne,f\n=1\ng,h");
    check(defined(vec![area(0, 0), area(0, 2)], "a,b,e,f\n1,2,3,4"), "a,b\n=1\n1,2\ne,f\n=1\n3,4");
}

#[test]
fn tables_side_by_side_are_two() {
    check(
        sheet("Crops,,,Herd\n\nCrop,Tonnes,,Kind,Head\nRye,4,,Ewe,70\n\nOats,5"),
        "Crops\nCrop,Tonnes\n=\nRye,4\nOats,5\nHerd\nKind,Head\n=\nEwe,70",
    );
    check(
        sheet("Farm,<,<,<,<\nWeek,Rye,,Week,Oats\n1,4,,1,5"),
        "Farm\nWeek,Rye\n=\n1,4\nFarm\nWeek,Oats\n=\n1,5",
    );
    check(
        sheet("Crop,Q1,Q2,,Q3,Q4\nRye,1,2,,3,4\nOats,5,6,,-,8"),
        "Crop,Q1,Q2,Q3,Q4\n=\nRye,1,2,3,4\nOats,5,6,-,8",
    );
}

#[test]
fn a_table_under_years_starts_another() {
    check(
        sheet("Crop,2023,2024\nRye,1,2\n\nHerd\nKind,2024,2025\nEwe,70,80"),
        "Crop,2023,2024\n=\nRye,1,2\nHerd\nKind,2024,2025\n=\nEwe,70,80",
    );
}

#[test]
fn what_lies_over_the_cells_stays_by_its_table() {
    let mut sheet = sheet("Crop,Tonnes\nRye,4\n\nKind,Head,Pen\nEwe,70,B");
    sheet.text_boxes.push(((3, 5), "In thousands".to_owned()));
    sheet.hidden_columns.push((2, 9_000_000));
    sheet.comment((1, 1), Some("Ada"), "Still\nwet");
    check(
        sheet,
        "Crop,Tonnes\n=\nRye,4\nIn thousands\nKind,Head,⟦hidden: Pen⟧\n=\nEwe,70,⟦hidden: B⟧\n\
         Comment on B2 (Rye: 4) by Ada: Still wet",
    );
}
