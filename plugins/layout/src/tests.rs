//! Scans and random pages. The PDF loader's tests cover the rest of the layout.

use reigner_sdk::json;

use crate::{Glyph, Layout, Page, Rect, Scan, ScannedWord};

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
    layout.add(Scan { number: 3, width: 2000.0, height: 1000.0, turned: 90, lines }.into());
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

/// A seeded generator of numbers below a limit.
struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % limit
    }
}

/// Words, figures and lines, more or less on a grid.
fn random_page(number: u32, random: &mut Random) -> Page {
    const TEXTS: [&str; 14] = [
        "Tolls",
        "of the",
        "2031",
        "1,204",
        "(7)",
        "$",
        "%",
        "—",
        "(a)",
        "Note:",
        "-----",
        "A long label across the page",
        "n/a",
        "• x",
    ];
    let mut page = Page { number, width: 600.0, height: 800.0, ..Page::default() };
    let columns = 1 + random.below(6);
    let pitch = 45.0 + random.below(50) as f32;
    let lines = random.below(5);
    let mut y = 60.0;
    for _ in 0..=random.below(12) {
        let top = y + 3.0;
        y += [7.0, 12.0, 12.0, 16.0, 28.0][random.below(5)];
        let bold = Some(random.below(5) == 0);
        for column in 0..columns {
            let left = 40.0 + pitch * column as f32;
            for side in
                [Rect::between((left, top), (left + pitch, top)), Rect::between((left, top), (left, y + 3.0))]
            {
                page.rules.extend((random.below(4) < lines).then_some(side));
            }
            let Some(text) = TEXTS.get(random.below(TEXTS.len() + 4)) else { continue };
            let x = left + [3.0, 3.0, 3.0, 20.0][random.below(4)];
            let (x, y, angle) = if random.below(25) == 0 { (-y, x + 8.0, 270) } else { (x, y, 0) };
            let glyph = |(at, ch)| Glyph {
                ch,
                x: x + 5.0 * at as f32,
                y,
                width: 5.0,
                size: 10.0,
                angle,
                bold,
                mark: None,
            };
            page.glyphs.extend(text.chars().enumerate().map(glyph));
        }
    }
    page
}

#[test]
fn any_page_keeps_its_words_and_has_even_tables() {
    for seed in 0..200 {
        let mut random = Random(seed);
        let pages = [1, 2].map(|number| random_page(number, &mut random));
        let mut layout = Layout::default();
        pages.iter().for_each(|page| layout.add(page.clone()));
        let blocks = layout.finish();
        for ch in ['T', '7', 'N'] {
            let drawn = pages.iter().flat_map(|page| &page.glyphs).filter(|glyph| glyph.ch == ch).count();
            let written: usize = blocks.iter().map(|block| block.text.matches(ch).count()).sum();
            assert!(written >= drawn, "seed {seed} loses {ch}: {blocks:#?}");
        }
        for block in blocks.iter().filter(|block| block.locator.contains_key("table")) {
            let widths: Vec<usize> = block.text.lines().map(|row| row.matches('|').count()).collect();
            assert!(widths.iter().all(|width| *width == widths[0]), "seed {seed}: {}", block.text);
        }
    }
}
