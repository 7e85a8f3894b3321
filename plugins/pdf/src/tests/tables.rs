//! Tables, and what only looks like one.

use super::*;

/// Sets `rows`, whose cells are parted by `|`, from `y` down. Each row's height follows from its lines, which `/` parts.
/// `is_ruled` draws a box around each cell, and `<` or `^` joins a cell to the one on its left or above.
fn table(y: f32, rows: &[&str], is_ruled: bool) -> String {
    let mut drawn = String::new();
    let mut top = y;
    for row in rows {
        let height = 6.0 + 12.0 * row.split('|').map(|cell| cell.split('/').count()).max().unwrap() as f32;
        let line = |x0: f32, y0: f32, x1: f32, y1: f32| {
            if is_ruled { format!("{x0} {} m {x1} {} l S ", 800.0 - y0, 800.0 - y1) } else { String::new() }
        };
        let mut left = 50.0;
        for cell in row.split('|') {
            if !matches!(cell, "<" | "^") {
                drawn += &column(left + 4.0, top + 12.0, &cell.split('/').collect::<Vec<_>>());
            }
            drawn.extend((cell != "<").then(|| line(left, top, left, top + height)));
            drawn.extend((cell != "^").then(|| line(left, top, left + 100.0, top)));
            left += 100.0;
        }
        drawn += &line(left, top, left, top + height);
        top += height;
        drawn.extend((row == rows.last().unwrap()).then(|| line(50.0, top, left, top)));
    }
    drawn
}

/// The rows of each block, written as `table` takes them, and its number of header rows.
fn tables(pages: &[String]) -> Vec<(Vec<String>, u64)> {
    let blocks = read(pdf("", pages)).unwrap().blocks;
    let tables = blocks.iter().filter_map(|block| {
        let rows = block.text.lines().filter(|row| !row.contains("---"));
        let rows =
            rows.map(|row| row[1..row.len() - 1].split('|').map(str::trim).collect::<Vec<_>>().join("|"));
        Some((block.locator.get("table")?["header_rows"].as_u64()?, rows))
    });
    tables.map(|(header_rows, rows)| (rows.collect(), header_rows)).collect()
}

fn owned(rows: &[&str]) -> Vec<String> {
    rows.iter().map(|row| (*row).to_owned()).collect()
}

#[test]
fn a_table_reads_the_same_with_and_without_lines() {
    let cases: [(&[&str], &[&str], u64); 5] = [
        (&["Boat|In|Out", "Heron|410|", "Otter||275"], &["Boat|In|Out", "Heron|410|", "Otter||275"], 1),
        (
            &["Client|Work|Fee", "Upper Reach/Angling Club|Bank Survey/Contract|7,300", "Mill|Roof|90"],
            &["Client|Work|Fee", "Upper Reach Angling Club|Bank Survey Contract|7,300", "Mill|Roof|90"],
            1,
        ),
        (
            &[
                "|2031|<|2030|<",
                "|Boats|Tolls|Boats|Tolls",
                "North|12|$  1,200|9|$  900",
                "South|3|40 %|7|(70 )",
            ],
            &[
                "|2031|2031|2030|2030",
                "|Boats|Tolls|Boats|Tolls",
                "North|12|$1,200|9|$900",
                "South|3|40%|7|(70)",
            ],
            2,
        ),
        (
            &["|2031|2030", "Income:||", "Tolls and other/charges|5|6", "Rents|7|8"],
            &["|2031|2030", "Income:||", "Tolls and other charges|5|6", "Rents|7|8"],
            1,
        ),
        (&["Tolls|410|390", "Rents|275|260"], &["||", "Tolls|410|390", "Rents|275|260"], 1),
    ];
    for (drawn, rows, header_rows) in cases {
        for is_ruled in [true, false] {
            assert_eq!(
                tables(&[table(100.0, drawn, is_ruled)]),
                [(owned(rows), header_rows)],
                "ruled: {is_ruled}"
            );
        }
    }
}

#[test]
fn a_merged_cell_is_repeated() {
    let drawn =
        table(100.0, &["Site|Craft|Count", "North|Barges|17", "^|Skiffs|31", "South|Barges|52"], true);
    assert_eq!(tables(&[drawn])[0].0[2], "North|Skiffs|31");
}

#[test]
fn turned_headings_are_in_place() {
    let turned = |x: u32, text: &str| format!("BT /R 10 Tf 0 1 -1 0 {x} 686 Tm ({text}) Tj ET ");
    let page = table(100.0, &["Wharf||", "North|510|480", "South|330|325"], false)
        + &turned(165, "Landed")
        + &turned(265, "Sent on");
    assert_eq!(tables(&[page]), [(owned(&["Wharf|Landed|Sent on", "North|510|480", "South|330|325"]), 1)]);
}

#[test]
fn a_header_is_carried_overleaf_unless_prose_comes_between() {
    let prose = at(50.0, 80.0, "The fines of the same year were counted apart from all of these tolls.");
    for is_ruled in [true, false] {
        let first = table(700.0, &["Boat|In|Out", "Heron|410|12", "Otter|380|275"], is_ruled);
        let rest = table(100.0, &["Vole|55|6", "Wren|70|8"], is_ruled);
        assert_eq!(tables(&[first.clone(), rest.clone()])[1].0[0], "Boat|In|Out");
        assert_eq!(tables(&[first, prose.clone() + &rest])[1].0[0], "||");
    }
}

#[test]
fn lists_and_contents_are_not_tables() {
    for rows in [
        ["1.|Open the gate", "2.|Wait for the water", "3.|Shut the gate"],
        ["Foreword|3", "The locks|7", "Accounts|19"],
        ["1|Foreword|3", "2|The locks|7", "3|Accounts|19"],
    ] {
        assert_eq!(tables(&[table(100.0, &rows, false)]), []);
    }
}

#[test]
fn a_full_page_table_is_under_its_own_title_alone() {
    let rows = table(120.0, &["|2031|2030", "Tolls|410|390", "Rents|275|260"], false);
    let page = |font: &str, size: u32, title: &str| set(font, size, 50.0, 100.0, title) + &rows;
    let pages =
        [page("B", 16, "Balance Sheet"), page("B", 11, "Cash Flows"), page("R", 10, "Statement of Reserves")];
    let blocks = read(pdf("", &pages)).unwrap().blocks;
    let paths: Vec<_> =
        blocks.iter().filter(|it| it.text.starts_with('|')).map(|it| it.headings.join(" > ")).collect();
    assert_eq!(paths, ["Balance Sheet", "Cash Flows", "Statement of Reserves"]);
}

#[test]
fn boxes_are_on_the_page_as_it_is_shown() {
    // The word's baseline starts 50 points from the left and 100 from the top.
    for (entries, sides) in [
        ("", [833, 1143, 1185, 1281]),
        ("/CropBox[0 400 300 800]", [1666, 2287, 2370, 2562]),
        ("/Rotate 90", [8718, 833, 8856, 1185]),
    ] {
        let blocks = read(pdf(entries, &[at(50.0, 100.0, "Tolls")])).unwrap().blocks;
        let numbers =
            blocks[0].locator["boxes"].as_str().unwrap().split(' ').map(|it| it.parse::<i32>().unwrap());
        assert!(
            numbers.skip(1).zip(sides).all(|(a, b)| (a - b).abs() < 3),
            "{entries}: {:?}",
            blocks[0].locator
        );
    }
}
