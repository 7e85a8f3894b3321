//! Spells out a page's rows as lines of text.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use memchr::memmem::Finder;
use unicode_normalization::UnicodeNormalization;

use crate::bidi;
use crate::cells::{Strip, strips};
use crate::columns::columns;
use crate::glyph::{Glyph, is_rtl, is_unspaced, larger, smaller};
use crate::words::{WORD_GAP, Word, words};

/// Parts the cells of a table row. It is white space so that a quote of the row need not repeat it.
pub const CELL_BREAK: &str = "  ";
/// A gap wider than this many ems parts two cells. A typesetter's quad is exactly one, which rounding must not decide.
const CELL_GAP: f32 = 1.002;
pub const SOFT_HYPHEN: char = '\u{ad}';

#[derive(Clone, Debug)]
pub struct Line {
    /// In reading order, and never empty.
    pub text: String,
    pub left: f32,
    pub right: f32,
    pub y: f32,
    pub size: f32,
    pub bold: bool,
    pub rtl: bool,
    /// Whether a space character was drawn at its right end.
    pub trailed: bool,
    /// Whether it runs in another direction than most of the page, as stamps and axis labels do.
    pub aside: bool,
    /// The left and right edges of its column.
    pub margins: (f32, f32),
}

impl Line {
    /// The text without a short leading cell, such as a bullet or a section number.
    pub fn unlabelled(&self) -> &str {
        match first_cell(&self.text) {
            Some((label, rest))
                if label.chars().count() <= 10
                    && (label.ends_with(['.', ')'])
                        || label.chars().filter(|ch| ch.is_alphabetic()).count() < 2)
                    && rest.contains(char::is_alphabetic) =>
            {
                rest
            }
            _ => &self.text,
        }
    }

    fn followed_by(mut self, next: Line, gap: &str) -> Line {
        let hyphenated = gap != CELL_BREAK && self.text.ends_with('-');
        self.text.push_str(if hyphenated { "" } else { gap });
        self.text.push_str(&next.text);
        Line {
            left: self.left.min(next.left),
            right: self.right.max(next.right),
            y: self.y.max(next.y),
            ..self
        }
    }

    pub fn is_row(&self) -> bool {
        first_cell(self.unlabelled()).is_some()
    }

    pub fn is_centred(&self) -> bool {
        let (before, after) = (self.left - self.margins.0, self.margins.1 - self.right);
        before.min(after) > 2.0 * self.size && (before - after).abs() < 0.2 * (before + after)
    }

    /// How far below `above` this line is, in ems.
    pub fn drop_from(&self, above: &Line) -> f32 {
        (self.y - above.y) / self.size.max(above.size)
    }

    pub fn is_sized_like(&self, other: &Line) -> bool {
        (self.size - other.size).abs() < 0.08 * self.size
    }
}

/// The text before and after the first cell break. Each line is asked many times, and `split_once` uses no SIMD here.
fn first_cell(text: &str) -> Option<(&str, &str)> {
    static BREAK: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(CELL_BREAK));
    BREAK.find(text.as_bytes()).map(|at| (&text[..at], &text[at + CELL_BREAK.len()..]))
}

/// The lines of a page in reading order, the main direction first.
pub fn lines(glyphs: &[Glyph]) -> Vec<Line> {
    let mut directions: BTreeMap<i16, Vec<Glyph>> = BTreeMap::new();
    for run in glyphs.chunk_by(|a, b| a.angle == b.angle) {
        directions.entry(run[0].angle).or_default().extend(run);
    }
    let mut directions: Vec<_> = directions.into_values().collect();
    directions.sort_by_key(|glyphs| std::cmp::Reverse(glyphs.len()));
    let mut lines = Vec::new();
    for (index, glyphs) in directions.iter().enumerate() {
        for column in columns(words(glyphs)) {
            let edges = |(left, right): (f32, f32), word: &Word<'_>| {
                (smaller(left, word.left), larger(right, word.right))
            };
            let margins = column.iter().flatten().fold((f32::MAX, f32::MIN), edges);
            lines.extend(strips(column).iter().filter_map(|strip| {
                let spell = |row: &Vec<Word<'_>>| spell(row, margins, index > 0);
                match strip {
                    Strip::Plain(row) => spell(row),
                    Strip::Wrapped(cells) => {
                        let cells = cells
                            .iter()
                            .map(|cell| cell.iter().filter_map(spell).reduce(|a, b| a.followed_by(b, " ")));
                        cells.flatten().reduce(|a, b| a.followed_by(b, CELL_BREAK))
                    }
                }
            }));
        }
    }
    lines
}

fn spell(row: &[Word<'_>], margins: (f32, f32), aside: bool) -> Option<Line> {
    let justified = is_justified(row);
    let length = row.iter().map(|word| word.glyphs.len() + 2).sum();
    let mut kept: Vec<Glyph> = Vec::with_capacity(length);
    let mut chars: Vec<char> = Vec::with_capacity(length);
    let mut right = f32::MIN;
    for word in row {
        for (index, glyph) in word.glyphs.iter().enumerate() {
            // The copy of a glyph is at most a word back.
            if glyph.x < right - 0.4 * glyph.width && kept.iter().rev().take(80).any(|old| glyph.repeats(old))
            {
                continue;
            }
            if let Some(last) = kept.last() {
                if index == 0 {
                    let spaces = spaces(last, word, right).min(if justified { 1 } else { 2 });
                    chars.extend(std::iter::repeat_n(' ', spaces));
                }
                if let Some(accented) = accented(last, glyph).filter(|_| chars.last() == Some(&last.ch)) {
                    chars.pop();
                    chars.extend(accented);
                    right = larger(right, glyph.end());
                    kept.push(*glyph);
                    continue;
                }
            }
            chars.push(glyph.ch);
            right = larger(right, glyph.end());
            kept.push(*glyph);
        }
    }
    let rtl = bidi::to_logical(&mut chars);
    let text = tidy(&chars);
    let count = |weight: bool| kept.iter().filter(|glyph| glyph.bold == Some(weight)).count();
    let bold = count(true) > 9 * count(false);
    let (left, middle) = (kept.first()?.x, kept.len() / 2);
    let (_, typical, _) = kept.select_nth_unstable_by(middle, |a, b| a.size.total_cmp(&b.size));
    let Glyph { y, size, .. } = *typical;
    let trailed = row.last()?.trailed;
    (!text.is_empty()).then_some(Line { text, trailed, left, right, y, size, bold, rtl, aside, margins })
}

/// Whether the row is prose whose spaces were all stretched alike, which are then not gaps between cells.
fn is_justified(row: &[Word<'_>]) -> bool {
    let gaps = row.windows(2).map(|pair| {
        // Some typesetters stretch the space after punctuation up to three times as far.
        let pauses = pair[0].glyphs.last().is_some_and(|glyph| ".,:;?!".contains(glyph.ch));
        let gap = (pair[1].left - pair[0].right) / pair[0].size;
        if pauses && pair[1].glyphs[0].ch.is_alphabetic() { (gap / 3.0, gap) } else { (gap, gap) }
    });
    let (low, high) =
        gaps.fold((f32::MAX, 0.0_f32), |(low, high), gap| (smaller(low, gap.1), larger(high, gap.0)));
    let lower_case = row.iter().filter(|word| word.glyphs[0].ch.is_lowercase()).count();
    high < 2.0 && high < CELL_GAP.max(1.6 * low) && 2 * lower_case >= row.len()
}

/// How many spaces go between the text so far, which ends with `last` and reaches `right`, and `word`.
fn spaces(last: &Glyph, word: &Word<'_>, right: f32) -> usize {
    let next = word.glyphs[0].ch;
    let gap = (word.left - right) / larger(last.size, word.size);
    let figures = last.ch.is_numeric() && next.is_numeric();
    let shifted = (word.y - last.y).abs() > 0.15 * larger(last.size, word.size);
    if last.ch.is_numeric() && next == ')' && word.glyphs.len() <= 2 {
        // Tables hang a negative figure's closing bracket in a cell of its own.
        0
    } else if gap > CELL_GAP {
        2
    } else if is_unspaced(last.ch) && is_unspaced(next) {
        usize::from(word.spaced || gap > 0.5)
    } else {
        // A footnote mark, or a label that overruns its cell, must not become part of a figure.
        let collides = figures && shifted || gap < -0.6 && next.is_numeric();
        let changes_script =
            last.ch.is_alphabetic() && next.is_alphabetic() && is_rtl(last.ch) != is_rtl(next);
        usize::from(word.spaced || gap > WORD_GAP || collides || changes_script)
    }
}

/// A letter and its combining mark, when one of the two glyphs is an accent set over the other.
fn accented(a: &Glyph, b: &Glyph) -> Option<[char; 2]> {
    if b.x > a.end() - 0.5 * smaller(a.width, b.width) {
        return None;
    }
    [(a, b), (b, a)].into_iter().find_map(|(letter, accent)| {
        let mark = match accent.ch {
            '`' => '\u{300}',
            '´' => '\u{301}',
            'ˆ' => '\u{302}',
            '˜' => '\u{303}',
            '¨' => '\u{308}',
            '˚' => '\u{30a}',
            'ˇ' => '\u{30c}',
            '¸' => '\u{327}',
            _ => return None,
        };
        letter.ch.is_alphabetic().then_some([if letter.ch == 'ı' { 'i' } else { letter.ch }, mark])
    })
}

/// Turns dot leaders into cell breaks, drops words that are mostly unreadable and composes accents.
fn tidy(chars: &[char]) -> String {
    let mut text = String::with_capacity(chars.len());
    let filler = |ch: &char| matches!(ch, '.' | ' ');
    for run in chars.chunk_by(|a, b| filler(a) == filler(b)) {
        if filler(&run[0]) && run.iter().filter(|&&ch| ch == '.').count() > 4 {
            text.push_str(CELL_BREAK);
            // The point of a figure such as `.25` is not part of the leader.
            text.extend(run.ends_with(&[' ', ' ', '.']).then_some('.'));
        } else if 2 * run.iter().filter(|&&ch| ch == char::REPLACEMENT_CHARACTER).count() <= run.len() {
            text.extend(run);
        }
    }
    let text = text.trim();
    if text.is_ascii() {
        return text.to_owned();
    }
    // Within a line a soft hyphen was drawn, so it is an ordinary one.
    let body = text.trim_end_matches(SOFT_HYPHEN);
    body.nfc().map(|ch| if ch == SOFT_HYPHEN { '-' } else { ch }).chain(text[body.len()..].chars()).collect()
}
