//! Groups glyphs into words, and words into rows that share a baseline.

use crate::float::{larger, smaller};
use crate::glyph::Glyph;

/// A gap wider than this many ems parts two words.
pub const WORD_GAP: f32 = 0.14;
/// Stands for a row of dots that leads the eye from a label to its figure.
const LEADER: char = '\t';

/// Glyphs drawn one after another, left to right, with no gap. Never empty.
#[derive(Clone, Copy, Debug)]
pub struct Word<'g> {
    pub glyphs: &'g [Glyph],
    pub left: f32,
    pub right: f32,
    pub y: f32,
    pub size: f32,
    /// The place in drawing order.
    pub order: usize,
    /// Whether a space character was drawn just before it.
    pub spaced: bool,
    /// Whether one was drawn just after it, on its baseline.
    pub trailed: bool,
    /// Whether a row of dots leads to it.
    pub is_led: bool,
}

impl<'g> Word<'g> {
    pub fn new(glyphs: &'g [Glyph], order: usize) -> Self {
        let Glyph { x, y, size, .. } = glyphs[0];
        let right = glyphs.iter().map(Glyph::end).fold(x, larger);
        Self { glyphs, left: x, right, y, size, order, spaced: false, trailed: false, is_led: false }
    }

    pub fn chars(&self) -> impl DoubleEndedIterator<Item = char> + use<'g> {
        self.glyphs.iter().map(|glyph| glyph.ch)
    }
}

/// Words on one baseline, left to right. Never empty.
pub type Row<'g> = Vec<Word<'g>>;

/// Puts one [`LEADER`] in place of each row of dots.
pub fn close_leaders(glyphs: &mut Vec<Glyph>) {
    let dots = |glyph: &Glyph| match glyph.ch {
        '.' | '·' => 1,
        '…' => 3,
        _ => 0,
    };
    let mut leaders = Vec::new();
    let mut at = 0;
    while let Some(skipped) = glyphs[at..].iter().position(|glyph| dots(glyph) > 0) {
        let start = at + skipped;
        let follows = |pair: &&[Glyph]| {
            (pair[1].ch == ' ' || dots(&pair[1]) > 0)
                && (pair[1].y - pair[0].y).abs() < 0.15 * pair[0].size
                && (pair[1].x - pair[0].end()).abs() < pair[0].size
        };
        at = start + 1 + glyphs[start..].windows(2).take_while(follows).count();
        if glyphs[start..at].iter().map(dots).sum::<usize>() > 4 {
            // The point of a figure such as `.25` is not part of the leader.
            let is_point = matches!(&glyphs[start..at], [.., a, b, c] if c.ch == '.' && b.ch == ' ' && (a.ch == ' ' || glyphs[start + 2].ch == '.' && glyphs[start + 1].ch == '.'));
            leaders.push(start..at - usize::from(is_point));
        }
    }
    if leaders.is_empty() {
        return;
    }
    let mut kept = Vec::with_capacity(glyphs.len());
    let mut from = 0;
    for leader in leaders {
        kept.extend(&glyphs[from..leader.start]);
        kept.push(Glyph { ch: LEADER, ..glyphs[leader.start] });
        from = leader.end;
    }
    kept.extend(&glyphs[from..]);
    *glyphs = kept;
}

pub fn words(glyphs: &[Glyph]) -> Vec<Word<'_>> {
    let mut space: Option<&Glyph> = None;
    let mut leader: Option<&Glyph> = None;
    let mut words: Vec<Word<'_>> = Vec::with_capacity(glyphs.len() / 5);
    for glyphs in glyphs.chunk_by(continues) {
        let first = &glyphs[0];
        if first.ch == LEADER {
            leader = Some(first);
        } else if first.ch == ' ' {
            if let Some(word) = words.last_mut() {
                word.trailed |= (first.y - word.y).abs() < 0.15 * word.size;
            }
            space = Some(first);
        } else {
            let spaced =
                space.take().zip(words.last()).is_some_and(|(space, before)| parts(before, space, glyphs));
            let is_led =
                leader.take().is_some_and(|dots| dots.x < first.x && (dots.y - first.y).abs() < first.size);
            words.push(Word { spaced, is_led, ..Word::new(glyphs, words.len()) });
        }
    }
    words
}

/// Whether a drawn space really parts two words. Producers also leave spaces that the text overprints.
fn parts(before: &Word<'_>, space: &Glyph, after: &[Glyph]) -> bool {
    let ems = |from: f32, to: f32| (to - from) / space.size;
    let next = after[0].x;
    // A comma followed by other than three digits is not a thousands separator.
    let listed = before.glyphs.last().is_some_and(|glyph| glyph.ch == ',')
        && after.iter().take_while(|glyph| glyph.ch.is_numeric()).count() != 3;
    let squeezed = ems(space.x, before.right) > 0.08 && (0.0..WORD_GAP).contains(&ems(before.right, next));
    listed || !squeezed && (0.03..1.0).contains(&ems(space.x, next))
}

fn continues(a: &Glyph, b: &Glyph) -> bool {
    // Smaller type only a little off the baseline is a subscript or a superscript, which is a word of its own.
    let drift = if a.size == b.size { 0.15 } else { 0.08 };
    a.ch > ' '
        && b.ch > ' '
        && (b.y - a.y).abs() < drift * a.size
        && b.x > a.x - 0.3 * a.size
        && b.x - a.end() < WORD_GAP * larger(a.size, b.size)
}

/// Rows from top to bottom, whatever order the words were drawn in.
pub fn rows(mut words: Vec<Word<'_>>) -> Vec<Row<'_>> {
    words.sort_by(|a, b| a.y.total_cmp(&b.y));
    let mut rows: Vec<Row<'_>> = Vec::new();
    // The row's baseline is that of its largest type, so that raised and lowered marks both join it.
    let mut y = 0.0;
    let mut size = 0.0_f32;
    for word in words {
        let reach = smaller(0.5 * larger(size, word.size), 0.8 * smaller(size, word.size));
        match rows.last_mut() {
            Some(row) if word.y - y <= reach => {
                if word.size > 1.1 * size {
                    y = word.y;
                    size = word.size;
                }
                row.push(word);
            }
            _ => {
                y = word.y;
                size = word.size;
                rows.push(vec![word]);
            }
        }
    }
    for row in &mut rows {
        row.sort_by(|a, b| a.left.total_cmp(&b.left));
    }
    rows
}

/// Joins rows that are less than a line apart and lie side by side: the cells of a table row are often
/// aligned by their tops or middles, not their baselines.
pub fn join_staggered(rows: Vec<Row<'_>>) -> Vec<Row<'_>> {
    let largest =
        |row: &Row<'_>| row.iter().map(|word| (word.size, word.y)).max_by(|a, b| a.0.total_cmp(&b.0));
    let distance = |above: &Row<'_>, below: &Row<'_>| {
        let ((size, y), (lower_size, lower_y)) = (largest(above)?, largest(below)?);
        let ems = (lower_y - y) / size.max(lower_size);
        let clear = |word: &Word<'_>| {
            let next = above.partition_point(|other| other.right <= word.left + 0.1 * word.size);
            above.get(next).is_none_or(|other| other.left >= word.right - 0.1 * word.size)
        };
        (ems < 0.85 && size < 1.7 * lower_size && lower_size < 2.2 * size && below.iter().all(clear))
            .then_some(ems)
    };
    let mut joined: Vec<Row<'_>> = Vec::new();
    let mut rows = rows.into_iter().peekable();
    while let Some(row) = rows.next() {
        // Figures midway between two lines of a label go with the second, to which the first is joined.
        let down = rows.peek().and_then(|below| distance(&row, below)).unwrap_or(f32::MAX);
        match joined.last_mut() {
            Some(above) if distance(above, &row).is_some_and(|up| up + 0.1 < down) => {
                above.extend(row);
                above.sort_by(|a, b| a.left.total_cmp(&b.left));
            }
            _ => joined.push(row),
        }
    }
    joined
}
