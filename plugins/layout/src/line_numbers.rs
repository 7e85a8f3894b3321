//! Removes the numbers that court papers, bills and manuscripts print beside their lines. Left in, they would become
//! figures in the middle of sentences.

use crate::float::larger;
use crate::words::{Row, Word};

const MIN_NUMBERS: usize = 3;

pub fn remove(rows: &mut Vec<Row<'_>>) {
    for side in [Side::Left, Side::Right] {
        let numbered = numbered(rows, side);
        if numbered.len() >= MIN_NUMBERS && counts_lines(rows, &numbered, side) {
            for (index, _) in numbered {
                let at = side.outermost(&rows[index]);
                rows[index].remove(at);
            }
            rows.retain(|row| !row.is_empty());
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Left,
    Right,
}

impl Side {
    fn outermost(self, row: &Row<'_>) -> usize {
        if self == Self::Left { 0 } else { row.len() - 1 }
    }

    /// The row without its outermost word.
    fn text<'r, 'g>(self, row: &'r Row<'g>) -> &'r [Word<'g>] {
        if self == Self::Left { &row[1..] } else { &row[..row.len() - 1] }
    }
}

fn gap(a: &Word<'_>, b: &Word<'_>) -> f32 {
    larger(b.left - a.right, a.left - b.right) / larger(a.size, b.size)
}

/// The rows that have a whole number by itself at their very edge, one under another, with those numbers.
fn numbered(rows: &[Row<'_>], side: Side) -> Vec<(usize, u32)> {
    let mut found = Vec::new();
    for (index, row) in rows.iter().enumerate() {
        let word = &row[side.outermost(row)];
        let digits =
            word.glyphs.iter().take(5).try_fold(0, |value, glyph| Some(10 * value + glyph.ch.to_digit(10)?));
        if let Some(value) = digits.filter(|_| side.text(row).iter().all(|other| gap(word, other) > 0.6)) {
            found.push((index, value));
        }
    }
    let word = |index: usize| &rows[index][side.outermost(&rows[index])];
    if let Some(&(middle, _)) = found.get(found.len() / 2) {
        found.retain(|&(index, _)| gap(word(index), word(middle)) < 0.0);
    }
    found
}

/// Whether the numbers count on evenly beside text whose sentences run from one numbered line into the next.
/// The items of a list and the rows of a table each start afresh.
fn counts_lines(rows: &[Row<'_>], numbered: &[(usize, u32)], side: Side) -> bool {
    let step = numbered[1].1.wrapping_sub(numbered[0].1);
    if !matches!(step, 1 | 5 | 10) || numbered.windows(2).any(|pair| pair[0].1 + step != pair[1].1) {
        return false;
    }
    let texts = || numbered.iter().map(|&(index, _)| side.text(&rows[index]));
    let has_cells = |text: &&[Word<'_>]| text.windows(2).skip(1).any(|pair| gap(&pair[0], &pair[1]) > 1.5);
    let runs_on = |&&(index, _): &&(usize, u32)| {
        let starts_small =
            side.text(&rows[index]).first().is_some_and(|word| word.glyphs[0].ch.is_lowercase());
        starts_small && index > 0 && rows[index - 1].len() > 5
    };
    let running = numbered.iter().filter(runs_on).count();
    let blank = texts().filter(|text| text.is_empty()).count();
    // Pleading paper and transcripts number every line of the page from 1, used or not.
    let is_full_page = numbered[0].1 == 1 && numbered.len() >= 20;
    let is_prose = if is_full_page {
        running + blank >= 2
    } else {
        running > 0 && 4 * running >= numbered.len() - blank
    };
    is_prose && 4 * texts().filter(has_cells).count() <= numbered.len()
}
