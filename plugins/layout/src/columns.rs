//! Finds columns of running text and puts them in reading order.
//!
//! A page is cut only where there is prose beside the gap. The gaps of a table are left alone, because
//! a figure parted from its label is worse than two columns read across.

use std::ops::Range;

use crate::float::smaller;
use crate::glyph::{is_rtl, is_unspaced};
use crate::words::{Row, Word, rows};

/// The narrowest gutter, in ems.
const GUTTER: f32 = 0.8;
/// Bounds on the search, for pages such as maps that are all scattered text.
const MAX_GUTTERS: usize = 8;
const MAX_DEPTH: usize = 12;
/// More lines than this, drawn together, are a column and not a cell.
const MAX_CELL_LINES: usize = 10;

/// The page as stretches of rows, each to be read from top to bottom.
pub fn columns(rows: Vec<Row<'_>>) -> Vec<Vec<Row<'_>>> {
    let mut found = Vec::new();
    divide(rows, MAX_DEPTH, &mut found);
    found
}

fn divide<'g>(mut region: Vec<Row<'g>>, depth: usize, found: &mut Vec<Vec<Row<'g>>>) {
    if region.is_empty() {
        return;
    }
    let cut = gutters(&region).into_iter().find_map(|x| Some((x, band(&region, x)?)));
    let Some((x, band)) = cut.filter(|_| depth > 0) else { return found.push(region) };
    let below = region.split_off(band.end);
    let words = region.split_off(band.start).concat();
    let letters = words.iter().map(|word| word.glyphs[0].ch).filter(|ch| ch.is_alphabetic());
    let rtl = letters.map(|ch| if is_rtl(ch) { 1 } else { -1 }).sum::<i32>() > 0;
    let (first, second) = words.into_iter().partition(|word| (word.left < x) != rtl);
    for part in [region, rows(first), rows(second), below] {
        divide(part, depth - 1, found);
    }
}

fn phrases<'r, 'g>(row: &'r [Word<'g>]) -> impl DoubleEndedIterator<Item = &'r [Word<'g>]> {
    row.chunk_by(|a, b| b.left - a.right < GUTTER * smaller(a.size, b.size))
}

/// Long enough, and made of enough letters, to be a line of prose.
fn is_wordy(phrase: &[Word<'_>]) -> bool {
    let chars = phrase.iter().flat_map(|word| word.glyphs).map(|glyph| glyph.ch);
    let mut letters = 0;
    chars.filter(|ch| ch.is_alphabetic()).any(|ch| {
        letters += if is_unspaced(ch) { 2 } else { 1 };
        letters >= 14
    })
}

/// Places just outside the edges at which several lines of prose align, the most used first.
fn gutters(region: &[Row<'_>]) -> Vec<f32> {
    let mut edges = Vec::new();
    for phrase in region.iter().flat_map(|row| phrases(row)).filter(|phrase| is_wordy(phrase)) {
        let first = phrase[0];
        let last = phrase[phrase.len() - 1];
        edges.extend([first.left - 0.4 * first.size, last.right + 0.4 * last.size]);
    }
    edges.sort_by(f32::total_cmp);
    let mut shared: Vec<&[f32]> = edges.chunk_by(|a, b| b - a < 1.0).filter(|at| at.len() > 1).collect();
    shared.sort_by_key(|at| std::cmp::Reverse(at.len()));
    shared.iter().take(MAX_GUTTERS).map(|at| at[at.len() / 2]).collect()
}

/// The first run of rows that `x` parts into two columns.
fn band(region: &[Row<'_>], x: f32) -> Option<Range<usize>> {
    let crosses = |row: &Row<'_>| phrases(row).any(|p| p[0].left < x && x < p[p.len() - 1].right);
    let mut start = 0;
    for run in region.split(crosses) {
        if run.len() >= 2 {
            let passes = passes(run.iter().map(Vec::as_slice));
            let is_row = |pass: &Range<usize>| is_table_row(region, start + pass.start..start + pass.end, x);
            let rows_of_table = passes.iter().filter(|pass| is_row(pass)).count();
            let drawn_apart = passes
                .into_iter()
                .find(|pass| !is_row(pass) && Sides::of(&run[pass.clone()], x).drawn_as_columns());
            let is_prose = || rows_of_table < 2 && Sides::of(run, x).read_as_columns();
            let found = drawn_apart.or_else(|| is_prose().then_some(0..run.len()));
            if let Some(found) = found {
                return Some(start + found.start..start + found.end);
            }
        }
        start += run.len() + 1;
    }
    None
}

/// Whether a pass is a few lines of cells side by side, with another row of the same table just above or below.
fn is_table_row(run: &[Row<'_>], pass: Range<usize>, x: f32) -> bool {
    let is_two_sided =
        |row: &Row<'_>| row[0].left < x && x < row[row.len() - 1].left && phrases(row).nth(1).is_some();
    let is_near = |a: &Row<'_>, b: &Row<'_>| b[0].y - a[0].y < 3.0 * a[0].size;
    let mut above = run[..pass.start].iter().rev().take(MAX_CELL_LINES);
    pass.len() <= MAX_CELL_LINES
        && (pass.start > 0 && is_near(&run[pass.start - 1], &run[pass.start]) && above.any(is_two_sided)
            || run.get(pass.end).is_some_and(|next| is_two_sided(next) && is_near(&run[pass.end - 1], next)))
}

/// Splits rows wherever all that is above was drawn before all that is below. Columns drawn one after
/// the other make one pass; a table drawn row by row makes a pass of each row.
pub fn passes<'g>(run: impl Iterator<Item = &'g [Word<'g>]>) -> Vec<Range<usize>> {
    let mut passes: Vec<(Range<usize>, usize)> = Vec::new();
    for (index, row) in run.enumerate() {
        let earliest = row.iter().map(|word| word.order).min().unwrap_or(0);
        let mut latest = row.iter().map(|word| word.order).max().unwrap_or(0);
        let mut start = index;
        while let Some((above, drawn)) = passes.pop_if(|(_, drawn)| *drawn > earliest) {
            start = above.start;
            latest = latest.max(drawn);
        }
        passes.push((start..index + 1, latest));
    }
    passes.into_iter().map(|(pass, _)| pass).filter(|pass| pass.len() > 1).collect()
}

/// What lies on either side of a gap.
#[derive(Default)]
struct Sides {
    left: Side,
    right: Side,
    /// Rows with the same baseline on both sides.
    aligned: usize,
}

#[derive(Default)]
struct Side {
    lines: usize,
    /// Lines of prose that carry on a sentence from the line above.
    flowing: usize,
    /// Lines with more words than a name or a label has, flowing or not.
    wordy: usize,
    /// Lines whose far end is a cell with no letters.
    figures: usize,
    in_sentence: bool,
}

impl Sides {
    fn of(run: &[Row<'_>], x: f32) -> Self {
        let mut sides = Self::default();
        for row in run {
            let (left, right) = row.split_at(row.partition_point(|word| word.left < x));
            sides.left.add(phrases(left).rev());
            sides.right.add(phrases(right));
            if let (Some(a), Some(b)) = (left.last(), right.first()) {
                sides.aligned += usize::from((a.y - b.y).abs() < 0.15 * a.size);
            }
        }
        sides
    }

    /// For sides that were drawn one after the other, a little evidence is enough.
    fn drawn_as_columns(&self) -> bool {
        let Self { left, right, aligned } = self;
        let shorter = left.lines.min(right.lines);
        let prose = |side: &Side| side.flows(1, 0.2) && 2 * side.figures < side.lines;
        let text = |side: &Side| side.lines >= 3 && 4 * side.wordy >= 3 * side.lines && side.figures == 0;
        let independent =
            shorter >= 3 && 2 * aligned < shorter && (left.flows(3, 0.3) || right.flows(3, 0.3));
        (prose(left) || text(left)) && (prose(right) || text(right)) || independent
    }

    /// Sides that were drawn line by line across the gap must both be plainly prose.
    fn read_as_columns(&self) -> bool {
        [&self.left, &self.right].iter().all(|side| side.flows(3, 0.5) && 4 * side.figures < side.lines)
    }
}

impl Side {
    /// Counts a line, given as its phrases from the gap outwards.
    fn add<'r, 'g: 'r>(&mut self, mut phrases: impl Iterator<Item = &'r [Word<'g>]>) {
        let Some(nearest) = phrases.next() else { return };
        let chars = |phrase: &'r [Word<'g>]| phrase.iter().flat_map(|word| word.glyphs).map(|glyph| glyph.ch);
        let wordy = is_wordy(nearest);
        let carries_on = chars(nearest).next().is_some_and(|ch| ch.is_alphabetic() && !ch.is_uppercase());
        let farthest = phrases.last().unwrap_or(nearest);
        self.lines += 1;
        self.wordy += usize::from(wordy && nearest.len() > 3);
        self.flowing += usize::from(wordy && carries_on && self.in_sentence);
        self.figures +=
            usize::from(chars(farthest).any(char::is_numeric) && !chars(farthest).any(char::is_alphabetic));
        self.in_sentence = wordy;
    }

    fn flows(&self, lines: usize, share: f32) -> bool {
        self.flowing >= lines && self.flowing as f32 >= share * self.lines as f32
    }
}
