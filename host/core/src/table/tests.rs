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
    check("| name | year | sum |\n|---|---|---|\n| Ann | 2020 | |\n| Cy | 2022 | 57 |", "57", "Cy · sum");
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

#[test]
fn a_row_is_read_under_its_section() {
    let table = "(In millions, except per share data; shares in thousands)\n\n| | 2024 |\n|---|---|\n| Profit | $410 |\n\
        | Tax | 96 |\n| Earnings per share: | |\n| Basic | 1.25 |\n| Average shares: | |\n| Basic | 328,000 |";
    check(table, "96", "Tax · 2024 · millions $");
    check(table, "1.25", "Earnings per share › Basic · 2024 $");
    check(table, "328", "Average shares › Basic · 2024 · thousands");
    let closed = "| | 2024 |\n|---|---|\n| Current: | |\n| Cash | 3 |\n| Total current | 3 |\n| Land | 88 |";
    check(closed, "88", "Land · 2024");
}

#[test]
fn headings_span_their_groups_and_can_change_further_down() {
    let table = "| | 2024 | | 2023 | |\n|---|---|---|---|---|\n| | Sales | Share | Sales | Share |\n\
        | Ely | 31 | 40% | 37 | 45% |\n| Hull | 46 | 60 | 44 | 55 |";
    check(table, "55", "Hull · 2023 Share %");
    check(table, "46", "Hull · 2024 Sales");
    let units = "| | Men | Women |\n|---|---|---|\n| | thousands | thousands |\n| Ely | 31 | 37 |\n\
        | | percent | percent |\n| Ely | 46 | 54 |";
    check(units, "37", "Ely · Women thousands · thousands");
    check(units, "54", "Ely · Women percent %");
}

#[test]
fn a_scale_in_a_running_header_is_for_all_the_tables_of_its_page() {
    let page = format!(
        "Notes (amounts in thousands)\n\n{SALES}\n\nRent was as follows:\n\n| | 2024 |\n|---|---|\n| Rent | 88 |"
    );
    check(&page, "88", "Rent · 2024");
    check(&format!("{page}\x0cNotes (amounts in thousands)\n\nMore."), "88", "Rent · 2024 · thousands");
    check(&page.replace("(amounts", "(all amounts"), "88", "Rent · 2024 · thousands");
    check(&format!("We serve millions of people.\n\n{SALES}"), "410", "Sales · 2024");
}
