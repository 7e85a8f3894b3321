//! Files in, tables out.

use reigner_sdk::{Document, Loader, Result, Source};

use crate::Csv;

fn load(text: &str) -> Result<Document> {
    Csv::load(&Source { name: "a.csv".to_owned(), ..Source::default() }, text.into())
}

#[track_caller]
fn check_headers(text: &str, expected: &[&str]) {
    let document = load(text).unwrap();
    let headers = document.blocks.iter().filter_map(|block| Some(block.text.split_once("\n| ---")?.0));
    assert_eq!(headers.collect::<Vec<_>>(), expected, "{text}");
}

/// Each block is its row, its line and its text.
#[track_caller]
fn check_blocks(text: &str, expected: &[(u64, u64, &str)]) {
    let document = load(text).unwrap();
    let blocks = document.blocks.iter().map(|block| {
        let at = |key: &str| block.locator[key].as_u64().unwrap();
        (at("row"), at("line"), &*block.text)
    });
    assert_eq!(blocks.collect::<Vec<_>>(), expected);
}

const STOCK: &str = "part,count,price\nbolt,4,0.20\nnut,9,0.05\n";
const STOCK_HEADER: &str = "| part | count | price |";

#[test]
fn a_row_of_words_after_an_empty_row_is_a_row() {
    for rest in [
        "\nwasher,sold out,on request\nscrew,7,0.10",
        ",,\n,,\nwasher,sold out,\nscrew,7,0.10",
        "\nwasher,sold out,on request\nscrew,unknown,free",
        "\nBrass\nwasher,n/a,n/a\nscrew,7,0.10",
        "pin,n/a,0.01\n\nBrass\nwasher,n/a,free\nscrew,7,0.10",
        "\nSteel\npin,3,0.01\n\nBrass\nwasher,sold out,free\nscrew,7,0.10",
    ] {
        check_headers(&format!("{STOCK}{rest}"), &[STOCK_HEADER]);
    }
    check_headers("a,b\nbolt,4\n\nwasher,none,see below\nscrew,7", &["| a | b |  |"]);
    check_headers("name,town,note\nAda,Ely,left\nBo,Rye,\n\nCy,Hull,\nDi,Bath,", &["| name | town | note |"]);
}

#[test]
fn another_table_has_its_own_header() {
    for (rest, header) in [
        ("depot,staff\nEly,4", "| depot | staff |"),
        ("depot,town,head,deputy\nEast,Ely,Ada,Bo", "| depot | town | head | deputy |"),
        ("Depots\ndepot,staff,vans\nEly,4,2", "| depot | staff | vans |"),
        ("part,ordered,due\nbolt,40,3", "| part | ordered | due |"),
        ("year,staff,vans\n2024,4,2", "| year | staff | vans |"),
    ] {
        check_headers(&format!("{STOCK}\n{rest}"), &[STOCK_HEADER, header]);
    }
}

#[test]
fn titles_above_the_header_are_not_the_header() {
    for title in ["Stock\n", "Stock,,\n\n", "Stock\nMarch\n,,\n"] {
        check_headers(&format!("{title}{STOCK}"), &[STOCK_HEADER]);
    }
    check_headers(&format!("Report,Stock\nYear,2024\n\n{STOCK}"), &["| Report | Stock |", STOCK_HEADER]);
}

#[test]
fn a_code_fence_around_the_file_is_no_part_of_it() {
    for fenced in ["```csv\na,b\n1,2\n```\n", "```\r\na,b\r\n1,2\r\n```"] {
        check_blocks(fenced, &[(2, 2, "| a | b |\n| --- | --- |"), (3, 3, "| 1 | 2 |")]);
    }
}

#[test]
fn a_block_ends_where_rows_cannot_be_counted_from_its_first() {
    check_blocks(
        "a,b\n1,2\n\n3,\"x\n\"\"y\"\"\"\n5,|\n\n\n7,\n",
        &[
            (1, 1, "| a | b |\n| --- | --- |"),
            (2, 2, "| 1 | 2 |"),
            (4, 4, "| 3 | x \"y\" |"),
            (5, 6, "| 5 | ｜ |"),
            (8, 9, "| 7 |  |"),
        ],
    );
}

#[test]
fn a_long_table_is_unbroken_with_every_row_in_its_place() {
    let note = "x".repeat(200);
    let rows: String = (1..=20_000).map(|n| format!("{},{note}\n\n", 2 * n)).collect();
    let document = load(&format!("row,note\n{rows}")).unwrap();
    assert_eq!(document.blocks.len(), 10_003);
    let mut count = 0;
    for block in &document.blocks[1..] {
        assert!(block.text.lines().all(|line| line.starts_with('|')));
        for (row, line) in (block.locator["row"].as_u64().unwrap()..).zip(block.text.lines()).step_by(2) {
            assert_eq!(line, format!("| {row} | {note} |"));
            count += 1;
        }
    }
    assert_eq!(count, 20_000);
}

#[test]
fn a_column_that_is_first_used_far_down_is_kept() {
    let document = load(&format!("a,b\n{}3,4,late\n", "1,2\n".repeat(200))).unwrap();
    assert_eq!(document.blocks[0].text, "| a | b |  |\n| --- | --- | --- |");
    assert!(document.blocks[1].text.ends_with("| 1 | 2 |\n| 3 | 4 | late |"));
}

#[test]
fn unclosed_quotes_are_named_and_then_counted() {
    let warnings = load(&format!("a,b\n{}", "1,\"x\n".repeat(12))).unwrap().warnings;
    assert!(warnings[0].contains("line 2 "), "{warnings:?}");
    assert_eq!(warnings[10..], ["2 more quotes are not closed."]);
}
