//! A scan, from its words to its blocks. The PDF loader's tests cover the rest of the layout.

use reigner_sdk::json;

use crate::{Layout, Rect, Scan, ScannedWord};

#[test]
fn a_crooked_sideways_scan_of_a_table_has_cells_boxes_and_doubts() {
    let rows = [["Boat", "Tolls", "Rents"], ["Heron", "410", ""], ["Otter", "", "275"], ["Vole", "55", "60"]];
    let word = |row: usize, column: usize| {
        let text = rows[row][column];
        let left = 200.0 + 400.0 * column as f32;
        let bottom = 300.0 + 60.0 * row as f32 + 0.02 * left;
        let place = Rect { left, top: bottom - 28.0, right: left + 20.0 * text.len() as f32, bottom };
        (!text.is_empty()).then(|| ScannedWord { text: text.into(), place, is_doubtful: text == "275" })
    };
    let lines = (0..4).map(|row| (0..3).filter_map(|column| word(row, column)).collect()).collect();
    let mut layout = Layout::default();
    layout
        .add(Scan { number: 3, width: 2000.0, height: 1000.0, turned: 90, lines, rules: Vec::new() }.into());
    let [block] = &layout.finish()[..] else { panic!("it is not one block") };

    let table = "| Boat | Tolls | Rents |\n| --- | --- | --- |\n| Heron | 410 |  |\n| Otter |  | 275 |\n| Vole | 55 | 60 |";
    assert_eq!((&*block.text, block.page), (table, Some(3)));
    let at = table.find("275").unwrap();
    assert_eq!([&block.locator["ocr"], &block.locator["doubtful"]], [&json!(true), &json!([[at, at + 3]])]);
    // The first word is at the upright picture's top left, which is the bottom left of the page as it is shown.
    let first = block.locator["boxes"].as_str().unwrap().split(',').next().unwrap().split(' ');
    assert_eq!(
        first.map(|it| (it.parse::<u32>().unwrap() + 50) / 100).collect::<Vec<_>>(),
        [0, 27, 86, 32, 90]
    );
}
