//! Spells out a row of words as a line of text.

use std::borrow::Cow;
use std::sync::LazyLock;

use memchr::memmem::Finder;
use reigner_blocks::inline::{self, Script, Style};
use unicode_normalization::UnicodeNormalization;

use crate::bidi;
use crate::float::{larger, smaller};
use crate::glyph::{Glyph, Mark, is_rtl, is_unspaced};
use crate::page::Rect;
use crate::words::{WORD_GAP, Word};

/// Stands for a wide gap in a line that is in no table. It is white space so that a quote need not repeat it.
pub const CELL_BREAK: &str = "  ";
/// A gap wider than this many ems parts two cells. A typesetter's quad is exactly one, which rounding must not decide.
const CELL_GAP: f32 = 1.002;
/// What opens and closes struck text, and hidden text.
pub const MARKS: [(&str, &str); 2] = [("~~", "~~"), ("⟦hidden: ", "⟧")];
pub const SOFT_HYPHEN: char = '\u{ad}';

#[derive(Clone, Debug)]
pub struct Line {
    /// In reading order, and never empty.
    pub text: String,
    pub left: f32,
    pub right: f32,
    pub y: f32,
    pub size: f32,
    /// The direction of its baseline, in whose frame its lengths are.
    pub angle: i16,
    pub bold: bool,
    pub rtl: bool,
    /// Whether a space character was drawn at its right end.
    pub trailed: bool,
    /// Whether it is apart from the page's own text: hidden, a watermark, or in another direction.
    pub aside: bool,
    /// The left and right edges of its column.
    pub margins: (f32, f32),
    /// The words that an OCR engine was not sure of.
    pub doubtful: Vec<String>,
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

    /// The text without the mark that strikes or hides its first words, or its last.
    pub fn bare(&self) -> &str {
        MARKS.iter().fold(&self.text, |text: &str, (open, close)| {
            let text = text.strip_prefix(open).unwrap_or(text);
            text.strip_suffix(close).unwrap_or(text)
        })
    }

    /// Where it is on the page.
    pub fn place(&self) -> Rect {
        let Self { left, right, y, size, .. } = *self;
        Rect { left, top: y - 0.85 * size, right, bottom: y + 0.25 * size }.rotated(self.angle)
    }

    /// With single spaces for its wide gaps.
    pub fn without_cells(&self) -> Cow<'_, Self> {
        match first_cell(&self.text) {
            Some(_) => Cow::Owned(Self { text: self.text.replace(CELL_BREAK, " "), ..self.clone() }),
            None => Cow::Borrowed(self),
        }
    }

    pub fn is_row(&self) -> bool {
        first_cell(self.unlabelled()).is_some()
    }

    pub fn is_centred(&self) -> bool {
        let before = self.left - self.margins.0;
        let after = self.margins.1 - self.right;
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

/// `None` if nothing in the row is readable. The line's margins are its own edges.
pub fn spell(row: &[Word<'_>]) -> Option<Line> {
    let mut is_prose = None;
    let mut chars: Vec<char> = Vec::with_capacity(row.iter().map(|word| word.glyphs.len() + 2).sum());
    // Where in `chars` each change of style is.
    let mut changes: Vec<(usize, Style)> = Vec::new();
    let mut style = Style::default();
    let mut weights = [0, 0];
    let mut last: Option<&Glyph> = None;
    let mut right = f32::MIN;
    for (at, word) in row.iter().enumerate() {
        let script = script(row, at, style.script);
        for (index, glyph) in word.glyphs.iter().enumerate() {
            if glyph.x < right - 0.4 * glyph.width && is_copy(glyph, &row[..at], &word.glyphs[..index]) {
                continue;
            }
            let before = last.replace(glyph);
            if let Some(before) = before.filter(|_| index == 0) {
                let count = spaces(before, word, right, script != style.script);
                let is_stretched =
                    count > 1 && !word.is_led && *is_prose.get_or_insert_with(|| is_justified(row));
                chars.extend(std::iter::repeat_n(' ', count - usize::from(is_stretched)));
            }
            right = larger(right, glyph.end());
            let own = Style {
                struck: glyph.mark == Some(Mark::Struck),
                hidden: glyph.mark == Some(Mark::Hidden),
                script,
            };
            if let Some(accented) =
                before.and_then(|it| accented(it, glyph).filter(|_| chars.last() == Some(&it.ch)))
            {
                chars.pop();
                chars.extend(accented);
                continue;
            }
            if own != style {
                style = own;
                changes.push((chars.len(), style));
            }
            chars.push(glyph.ch);
            if let Some(is_bold) = glyph.bold {
                weights[usize::from(is_bold)] += 1;
            }
        }
    }
    let (mut text, rtl) = if changes.is_empty() && chars.iter().all(is_simple) {
        let mut text = String::with_capacity(chars.len() + 4);
        text.extend(&chars);
        (text, false)
    } else if changes.is_empty() {
        let rtl = bidi::to_logical(&mut chars);
        (tidy(&chars), rtl)
    } else {
        styled(&chars, &changes)
    };
    if text.trim().len() < text.len() {
        text = text.trim().to_owned();
    }
    let Glyph { y, size, angle, .. } = *typical(row)?;
    let left = row[0].left;
    let is_doubtful = |word: &&Word<'_>| word.glyphs[0].mark == Some(Mark::Doubtful);
    let doubtful = row.iter().filter(is_doubtful).map(|word| {
        let mut chars: Vec<char> = word.chars().collect();
        bidi::to_logical(&mut chars);
        tidy(&chars)
    });
    (!text.is_empty()).then(|| Line {
        text,
        left,
        right,
        y,
        size,
        angle,
        bold: weights[1] > 9 * weights[0],
        rtl,
        trailed: row[row.len() - 1].trailed,
        aside: false,
        margins: (left, right),
        doubtful: doubtful.filter(|word| !word.is_empty()).collect(),
    })
}

/// Whether a character needs no reordering or composing. Most lines have only these, which saves several passes.
fn is_simple(ch: &char) -> bool {
    matches!(ch, '\0'..='\u{ac}' | '\u{ae}'..='\u{2ff}' | '\u{2010}'..='\u{2027}')
}

/// A glyph of the row's median size.
fn typical<'g>(row: &[Word<'g>]) -> Option<&'g Glyph> {
    let middle = row.get(row.len() / 2)?;
    let mut glyphs = row.iter().flat_map(|word| word.glyphs);
    if glyphs.all(|glyph| glyph.size == middle.size) {
        return middle.glyphs.first();
    }
    let mut glyphs: Vec<&Glyph> = row.iter().flat_map(|word| word.glyphs).collect();
    let middle = glyphs.len() / 2;
    Some(*glyphs.select_nth_unstable_by(middle, |a, b| a.size.total_cmp(&b.size)).1)
}

/// Whether `glyph` was drawn before. Its first copy is at most a word back.
fn is_copy(glyph: &Glyph, words: &[Word<'_>], own: &[Glyph]) -> bool {
    words.iter().flat_map(|word| word.glyphs).chain(own).rev().take(80).any(|old| glyph.repeats(old))
}

/// Whether the word `at` is set above or below the word that it touches. `previous` is the script of the word before.
fn script(row: &[Word<'_>], at: usize, previous: Option<Script>) -> Option<Script> {
    let word = &row[at];
    let beside = |base: &Word<'_>, gap: f32| {
        let rise = (base.y - word.y) / base.size;
        let is_smaller = word.size < 0.92 * base.size;
        // A table may give a footnote's mark a narrow cell of its own.
        let reach = if at + 1 == row.len() && word.glyphs.len() <= 3 { 1.5 } else { 0.6 };
        if gap > reach * base.size || word.size < 0.4 * base.size {
            None
        } else if rise > 0.15 && is_smaller {
            Some(Script::Super)
        } else {
            (rise < -0.08 && is_smaller).then_some(Script::Sub)
        }
    };
    let Some(before) = at.checked_sub(1).map(|at| &row[at]) else {
        let after = row.get(1).filter(|_| word.glyphs.len() <= 4)?;
        return beside(after, after.left - word.right).filter(|script| *script == Script::Super);
    };
    let gap = word.left - before.right;
    if word.y == before.y {
        return previous.filter(|_| gap < word.size && word.size <= 1.1 * before.size);
    }
    // Some producers raise an exponent without making it smaller.
    let is_raised = previous.is_none()
        && gap.abs() < WORD_GAP * word.size
        && before.y - word.y > 0.25 * before.size
        && word.size <= before.size
        && before.glyphs[before.glyphs.len() - 1].ch.is_alphanumeric()
        && word.glyphs.len() <= 3;
    beside(before, gap).or(is_raised.then_some(Script::Super))
}

/// The text with the marks for its styles, and whether it runs from right to left.
fn styled(chars: &[char], changes: &[(usize, Style)]) -> (String, bool) {
    let rtl = bidi::to_logical(&mut chars.to_vec());
    let starts = [(0, Style::default())].into_iter().chain(changes.iter().copied());
    let ends = changes.iter().map(|(at, _)| *at).chain([chars.len()]);
    let mut runs: Vec<_> =
        starts.zip(ends).map(|((start, style), end)| (chars[start..end].to_vec(), style)).collect();
    if rtl {
        runs.reverse();
    }
    let mut line = inline::Line::default();
    for (mut run, style) in runs {
        bidi::to_logical(&mut run);
        line.push(&tidy(&run), style);
    }
    let mut text = line.finish();
    text.extend(chars.last().filter(|&&last| last == SOFT_HYPHEN));
    (text, rtl)
}

/// Whether the row is prose whose spaces were all stretched alike, which are then not gaps between cells.
pub fn is_justified(row: &[Word<'_>]) -> bool {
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
fn spaces(last: &Glyph, word: &Word<'_>, right: f32, is_script: bool) -> usize {
    let next = word.glyphs[0].ch;
    let gap = (word.left - right) / larger(last.size, word.size);
    let figures = last.ch.is_numeric() && next.is_numeric();
    let shifted = (word.y - last.y).abs() > 0.15 * larger(last.size, word.size);
    if last.ch.is_numeric() && next == ')' && word.glyphs.len() <= 2 {
        // Tables hang a negative figure's closing bracket in a cell of its own.
        0
    } else if gap > CELL_GAP || word.is_led {
        2
    } else if is_unspaced(last.ch) && is_unspaced(next) {
        usize::from(word.spaced || gap > 0.5)
    } else {
        // A figure on another baseline, or a label that overruns its cell, must not become part of a figure.
        let collides = figures && shifted && !is_script || gap < -0.6 && next.is_numeric();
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

/// Drops words that are mostly unreadable, and composes accents.
fn tidy(chars: &[char]) -> String {
    let mut text = String::with_capacity(chars.len());
    if chars.contains(&char::REPLACEMENT_CHARACTER) {
        let filler = |ch: &char| matches!(ch, '.' | ' ');
        let is_readable = |run: &&[char]| {
            2 * run.iter().filter(|&&ch| ch == char::REPLACEMENT_CHARACTER).count() <= run.len()
        };
        text.extend(chars.chunk_by(|a, b| filler(a) == filler(b)).filter(is_readable).flatten());
    } else {
        text.extend(chars);
    }
    // Within a line a soft hyphen was drawn, so it is an ordinary one.
    let body = text.trim_end_matches(SOFT_HYPHEN);
    body.nfc().map(|ch| if ch == SOFT_HYPHEN { '-' } else { ch }).chain(text[body.len()..].chars()).collect()
}
