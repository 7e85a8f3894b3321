//! Workbooks that LibreOffice saved.

use reigner_sdk::{Loader, Source};

use crate::Workbook;

fn text(bytes: &[u8]) -> String {
    Workbook::load(&Source::default(), bytes.to_vec()).unwrap().text()
}

#[test]
fn a_binary_workbook_keeps_its_marks() {
    let text = text(include_bytes!("../fixtures/marks.xls"));
    for expected in [
        "| Site | 2024 | 2024 | 2025 | 2025 |",
        "| Ely | 1 | ~~30~~ 60^1 | 3 | ⟦hidden: 99⟧ |\n| Rye | ~~11.0~~ |",
        "| ⟦hidden: Hull⟧ | ⟦hidden: 21⟧ |",
        "Comment on D6 (Rye: 13): Includes the roof\n\n[Ely]: https://ex.example/ely",
        "| Hay | 6 | ⟦hidden: 7⟧ |\n\nHead counted in hundreds\n\nHerd",
        "| Ewe | 70 | ✓ |",
        "# Old (hidden sheet)\n\n| ⟦hidden: Item⟧ |",
    ] {
        assert!(text.contains(expected), "{expected} in {text}");
    }
}

#[test]
fn a_check_box_is_in_its_cell() {
    for bytes in [&include_bytes!("../fixtures/boxes.xls")[..], include_bytes!("../fixtures/boxes.xlsx")] {
        assert_eq!(text(bytes), "# S\n\n| Who | State |\n| --- | --- |\n\n| Ada | ☒ Paid |\n| Bo | ☐ Paid |");
    }
}
