//! Tells a table from the other things that line up: contents, lists, columns of prose, formulas and charts' labels.

use super::body::{Body, Placed};
use super::phrases::{Kind, Strip};
use crate::labels::is_page_word;

/// `has_header` is false if the header is only a guess. The rest of a table from the previous page may be a single row.
pub fn is_table(body: &Body<'_, '_>, header: &[Strip<'_>], has_header: bool, is_continued: bool) -> bool {
    let width = body.columns.len();
    let spread = |row| {
        let starts = body.in_row(row).map(|it| it.columns.start);
        starts.clone().min() != starts.max()
    };
    let full_rows = body.rows.iter().filter(|row| spread(row)).count();
    let all = || body.placed[body.strips()].iter().flatten();
    let count = |test: &dyn Fn(&Placed<'_>) -> bool| all().filter(|it| test(it)).count();
    let total = all().count();
    let is_numeric = body.columns[1..].iter().any(|column| column.is_numeric);
    let needed = match (is_numeric, has_header) {
        _ if is_continued => 1,
        (true, true) => 1,
        (true, false) => 2,
        (false, true) if width > 2 => 1,
        (false, true) => 2,
        (false, false) => 3 - usize::from(!header.is_empty()),
    };
    if full_rows < needed || is_contents(body, header) || 2 * count(&|it| it.phrase.is_bulleted()) > total {
        return false;
    }
    let is_formula = |it: &Placed<'_>| {
        it.phrase
            .chars()
            .any(|ch| matches!(ch, '=' | '\u{2200}'..='\u{2211}' | '\u{2218}'..='\u{2263}' | '→' | '⇒' | '{'))
    };
    if 5 * count(&is_formula) > total && (!has_header || !header.iter().any(Strip::is_bold))
        || 4 * count(&|it| it.columns.len() > 1) > total
    {
        return false;
    }
    let has_words = |it: &Placed<'_>| it.phrase.chars().filter(|ch| ch.is_alphabetic()).nth(1).is_some();
    let named =
        header.iter().flat_map(|strip| &strip.phrases).filter(|it| it.chars().nth(1).is_some()).count();
    let is_named = has_header && 2 * named >= width;
    // The two axes of a chart are figures side by side, with no words.
    if !is_named && !is_continued && 2 * count(&has_words) < full_rows && (width < 3 || full_rows < 3) {
        return false;
    }
    let is_filled = (if is_named { 5 } else { 2 }) * total >= full_rows * width;
    is_filled && is_aligned(body) && (is_numeric || !is_prose(body, has_header))
}

/// Whether most cells share their left edge, their centre or their right edge with the cell before them in the column.
fn is_aligned(body: &Body<'_, '_>) -> bool {
    let mut previous: Vec<Option<&Placed<'_>>> = vec![None; body.columns.len()];
    let mut votes = 0;
    for placed in body.placed[body.strips()].iter().flatten().filter(|it| it.columns.start > 0) {
        if let Some(Placed { phrase: above, .. }) = previous[placed.columns.start].replace(placed) {
            let phrase = &placed.phrase;
            // Figures line up at their decimal points, which leaves their edges a digit or two apart.
            let slack = phrase.words[0].size * if phrase.kind == Kind::Text { 0.4 } else { 1.2 };
            let distances =
                [phrase.left - above.left, phrase.right - above.right, phrase.centre() - above.centre()];
            votes += if distances.iter().any(|distance| distance.abs() < slack) { 1 } else { -2 };
        }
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
    if last > 2 || last == 2 && body.columns[1].is_numeric {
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
    let is_unnamed = headings().all(|it| it.chars().all(|ch| "ivx".contains(ch)));
    let is_led = cells().any(|it| it.phrase.words[0].is_led);
    let rises = pages.len() > 2 && pages.first() < pages.last() || is_led && pages.len() > 1;
    4 * pages.len() >= 3 * cells().count() && (says_page || is_unnamed && rises && 8 * falls <= pages.len())
}
