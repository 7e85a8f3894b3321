use crate::document::Block;
use crate::source_map::SourceMap;

/// `text` has a form feed between pages. `expected` is the cell that holds `figure`, and then its unit.
#[track_caller]
fn check(text: &str, figure: &str, expected: &str) {
    let page = |(page, text): (u32, &str)| Block { text: text.into(), page: Some(page), ..Block::default() };
    let (text, map) = SourceMap::compose(&(1..).zip(text.split('\x0c')).map(page).collect::<Vec<_>>());
    let offset = text.find(figure).unwrap();
    let cell = map.table_at(offset).and_then(|table| table.cell_at(&text, offset));
    let shown = cell.map(|cell| format!("{cell} {}", cell.unit.as_deref().unwrap_or_default()));
    assert_eq!(shown.unwrap_or_default().trim(), expected);
}

const SALES: &str =
    "| | 2024 | 2023 |\n|---|---|---|\n| Sales | 410 | (52) |\n| Profit per share | 1.20 | 7% |";

#[test]
fn a_cell_has_its_row_and_column() {
    check(SALES, "52", "Sales · 2023");
    check(SALES, "2023", "");
    check("Item | Count\n--- | ---\nBolt \\| nut | 4", "4", "Bolt \\| nut · Count");
    check(
        "| | Plan | Plan |\n|---|---|---|\n| Site | 2024 | 2025 |\n| Ely | 31 | 37 |",
        "37",
        "Ely · Plan 2025",
    );
    check(&format!("```\n{SALES}\n```"), "410", "");
}

#[test]
fn the_scale_is_the_one_that_the_page_states() {
    let noted = format!("## Results\n(Euros in millions, except per share amounts)\n\n{SALES}");
    check(&noted, "410", "Sales · 2024 · millions €");
    check(&noted, "1.20", "Profit per share · 2024 €");
    check(&noted, "7%", "Profit per share · 2023 %");
    check(&format!("{SALES}\n\nAll amounts are in thousands."), "410", "Sales · 2024 · thousands");
    check(&format!("We spent $5 million:\n\n{SALES}"), "410", "Sales · 2024");
    check(&format!("(In millions)\x0c{SALES}"), "410", "Sales · 2024");
    check("| Site | Staff | Cost (£m) |\n|---|---|---|\n| Ely | 31 | 37 |", "31", "Ely · Staff");
    check(
        "| Site | Staff | Cost (£m) |\n|---|---|---|\n| Ely | 31 | 37 |",
        "37",
        "Ely · Cost (£m) · millions £",
    );
}

#[test]
fn a_table_that_goes_on_overleaf_keeps_its_scale() {
    let overleaf = "| | 2024 | 2023 |\n|---|---|---|\n| Rent | 88 | 86 |";
    check(&format!("(In millions)\n\n{SALES}\x0c{overleaf}"), "86", "Rent · 2023 · millions");
}
