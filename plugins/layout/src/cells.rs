//! Finds table rows whose cells wrap, so that each cell can be read whole instead of line by line across.

use crate::columns::passes;
use crate::words::{Row, Word, level, rows};

const MAX_LINES: usize = 10;

/// One line of output.
pub enum Strip<'g> {
    Plain(Row<'g>),
    /// The cells from left to right, each as its own lines.
    Wrapped(Vec<Vec<Row<'g>>>),
}

pub fn strips(column: Vec<Row<'_>>) -> Vec<Strip<'_>> {
    let wrapped: Vec<_> =
        passes(&column).into_iter().filter_map(|pass| Some((cells(&column[pass.clone()])?, pass))).collect();
    let (mut rest, mut at) = (column.into_iter(), 0);
    let mut strips = Vec::new();
    for (cells, pass) in wrapped {
        strips.extend(level(rest.by_ref().take(pass.start - at).collect()).into_iter().map(Strip::Plain));
        strips.push(Strip::Wrapped(cells));
        rest.nth(pass.len() - 1);
        at = pass.end;
    }
    strips.extend(level(rest.collect()).into_iter().map(Strip::Plain));
    strips
}

/// The cells of rows that were drawn together. A whole table drawn column by column is told apart by
/// having a stack of figures, or no cell of a single line.
fn cells<'g>(pass: &[Row<'g>]) -> Option<Vec<Vec<Row<'g>>>> {
    let tight = pass.windows(2).all(|pair| pair[1][0].y - pair[0][0].y < 1.6 * pair[1][0].size);
    if pass.len() > MAX_LINES || !tight {
        return None;
    }
    let mut words = pass.concat();
    words.sort_by(|a, b| a.left.total_cmp(&b.left));
    let mut cells: Vec<Vec<Word<'g>>> = Vec::new();
    let mut right = f32::MIN;
    for word in words {
        match cells.last_mut() {
            Some(cell) if word.left - right < word.size => cell.push(word),
            _ => cells.push(vec![word]),
        }
        right = right.max(word.right);
    }
    let cells: Vec<_> = cells.into_iter().map(rows).collect();
    let is_one_phrase = |lines: &Vec<Row<'_>>| {
        let lettered =
            |row: &Row<'_>| row.iter().flat_map(|word| word.glyphs).any(|glyph| glyph.ch.is_alphabetic());
        let carried_on = lines[1..].iter().filter(|row| row[0].glyphs[0].ch.is_lowercase()).count();
        lines.len() == 1 || lines.iter().all(lettered) && 2 * carried_on >= lines.len() - 1
    };
    let single = cells.iter().filter(|lines| lines.len() == 1).count();
    (single > 0 && single < cells.len() && cells.iter().all(is_one_phrase)).then_some(cells)
}
