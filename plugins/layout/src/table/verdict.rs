//! Tells a table from the other things that line up: contents, lists, columns of prose, formulas and charts' labels.

use std::ops::Range;

use super::body::{Body, Placed};
use super::phrases::{Kind, Phrase, Strip};
use crate::glyph::is_unspaced;
use crate::labels::is_page_word;

/// The evidence that some lines are a table, apart from the lines themselves.
#[derive(Clone, Copy, PartialEq)]
pub enum Support {
    None,
    /// Its first lines read as a header.
    Header,
    /// Its header is bold or has a line under it.
    StyledHeader,
    /// It lines up with the table that the previous page ends with.
    Continuation,
}

pub fn is_table(body: &Body<'_, '_>, header: &[Strip<'_>], support: Support) -> bool {
    let width = body.columns.len();
    let is_spread = |row: &&Range<usize>| {
        let starts = body.in_row(row).map(|it| it.columns.start);
        starts.clone().min() != starts.max()
    };
    let full_rows = body.rows.iter().filter(is_spread).count();
    let all = || body.placed[body.strips()].iter().flatten();
    let count = |test: &dyn Fn(&Placed<'_>) -> bool| all().filter(|it| test(it)).count();
    let total = all().count();
    if is_contents(body, header)
        || 2 * count(&|it| it.phrase.is_bulleted()) > total
        || 4 * count(&|it| it.columns.len() > 1) > total
        || !is_aligned(body)
    {
        return false;
    }
    let is_numeric = body.columns[1..].iter().any(|column| column.is_numeric);
    if !is_numeric && is_prose(body, support != Support::None) {
        return false;
    }
    let named = header
        .iter()
        .flat_map(|strip| &strip.phrases)
        .filter(|it| it.chars().filter(|ch| ch.is_alphanumeric()).count() > 1)
        .count();
    let is_named = support != Support::None && 2 * named >= width;
    match support {
        Support::Continuation => return full_rows > 0,
        Support::StyledHeader if is_named => {
            return full_rows > usize::from(!is_numeric && width == 2) && 5 * total >= full_rows * width;
        }
        _ => {}
    }

    // With so little to go on, the rows themselves must be regular, and be made of words and figures.
    let is_formula = |it: &Placed<'_>| {
        it.phrase.chars().any(|ch| matches!(ch, '=' | '{' | '→' | '⇒' | '\u{2200}'..='\u{2211}' | '\u{2218}'..='\u{2263}' | '\u{fe37}' | '\u{fe38}' | '\u{fffd}'))
    };
    let has_word = |it: &Placed<'_>| {
        it.phrase.words.iter().any(|word| {
            word.chars().filter(|ch| ch.is_alphabetic()).count() > 2 || word.chars().any(is_unspaced)
        })
    };
    let worded_rows = body.rows.iter().filter(is_spread).filter(|row| body.in_row(row).any(has_word)).count();
    let filled: usize = body
        .rows
        .iter()
        .filter(is_spread)
        .map(|row| (0..width).filter(|at| body.in_row(row).any(|it| it.columns.contains(at))).count())
        .sum();
    let filled = filled as f32 / (full_rows * width) as f32;
    let is_regular = match (is_numeric, is_named) {
        (true, true) => filled > 0.4 && (worded_rows > 0 || full_rows > 1),
        (true, false) if 2 * worded_rows >= full_rows => full_rows > 1 && filled > 0.6,
        // The two axes of a chart are figures side by side, with no words.
        (true, false) => {
            full_rows > 2 && width > 2 && filled > 0.95 && body.columns.iter().all(|it| it.is_numeric)
        }
        (false, _) => {
            let is_lists = header.is_empty() && body.is_drawn_by_columns();
            full_rows + usize::from(!header.is_empty()) > 2
                && filled > 0.6
                && 4 * worded_rows >= 3 * full_rows
                && !is_lists
        }
    };
    is_regular && 8 * count(&is_formula) <= total
}

/// Whether most cells share their left edge, their centre or their right edge with a cell a little above them.
fn is_aligned(body: &Body<'_, '_>) -> bool {
    let mut previous: Vec<Vec<&Phrase<'_>>> = vec![Vec::new(); body.columns.len()];
    let mut votes = 0;
    for Placed { phrase, columns } in
        body.placed[body.strips()].iter().flatten().filter(|it| it.columns.start > 0)
    {
        // Figures line up at their decimal points, which leaves their edges a digit or two apart.
        let slack = phrase.words[0].size * if phrase.kind == Kind::Text { 0.3 } else { 1.2 };
        let lines_up = |above: &&Phrase<'_>| {
            let distances =
                [phrase.left - above.left, phrase.right - above.right, phrase.centre() - above.centre()];
            distances.iter().any(|distance| distance.abs() < slack)
        };
        let above = &mut previous[columns.start];
        if !above.is_empty() {
            votes += if above.iter().rev().take(4).any(lines_up) { 1 } else { -2 };
        }
        above.push(phrase);
    }
    votes >= 0
}

/// Whether every column is running text, as on a page of two columns that were not told apart.
fn is_prose(body: &Body<'_, '_>, has_header: bool) -> bool {
    let runs_on = |column: usize| {
        let lines =
            || body.placed[body.strips()].iter().flatten().filter(move |it| it.columns.start == column);
        let count = lines().count();
        let words: usize = lines().map(|it| it.phrase.words.len()).sum();
        words >= 4 * count
            && 3 * lines().filter(|it| it.phrase.starts_with(char::is_lowercase)).count() >= count
    };
    let prose = (0..body.columns.len()).filter(|&column| runs_on(column)).count();
    prose == body.columns.len() && (!has_header || body.rows.len() < 3)
}

/// Whether the rows are titles, perhaps numbered, with page numbers that only go up.
fn is_contents(body: &Body<'_, '_>, header: &[Strip<'_>]) -> bool {
    let last = body.columns.len() - 1;
    if last > 3
        || last > 1 && body.columns[last - 1].is_numeric
        || body.placed.iter().any(|line| line.len() > 3)
    {
        return false;
    }
    let cells = || body.placed[body.strips()].iter().flatten().filter(|it| it.columns.start == last);
    let number = |it: &Placed<'_>| {
        let text: String = it.phrase.chars().collect();
        text.split(['-', '–']).find_map(|part| part.parse::<u16>().ok()).filter(|&page| page < 1900)
    };
    let pages: Vec<u16> = cells().filter_map(number).collect();
    let falls = pages.windows(2).filter(|pair| pair[1] < pair[0]).count();
    let headings =
        || header.iter().flat_map(|strip| &strip.phrases).filter(|it| body.columns[last].overlap(it) > 0.0);
    let says_page =
        headings().any(|it| it.words.iter().any(|word| is_page_word(&word.chars().collect::<String>())));
    // Front matter is numbered `i`, `ii` and so on, which looks like a heading.
    let is_unnamed = headings()
        .all(|it| it.chars().all(|ch| "ivx".contains(ch) || ch.is_ascii_digit() && it.kind == Kind::Figure));
    let is_led = cells().any(|it| it.phrase.words[0].is_led);
    let rises = pages.len() > 2 && pages.first() < pages.last() || is_led && pages.len() > 1;
    4 * pages.len() >= 3 * cells().count() && (says_page || is_unnamed && rises && 8 * falls <= pages.len())
}
