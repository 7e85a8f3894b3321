//! Decides which lines of an unruled table are its header.

use super::columns::{Column, is_label};
use super::phrases::{Kind, Strip};
use super::{Cell, MAX_HEADER_LINES, Surroundings};
use crate::glyph::{larger, smaller};
use crate::rules::Rules;

pub struct Extent {
    pub lines: usize,
    /// Whether nothing but its place sets the header apart from the rows.
    pub is_guess: bool,
}

/// The first line of the header, which may be above `start`, the first line with several cells. Titles stay out.
pub fn top(strips: &[Strip<'_>], floor: usize, start: usize, columns: &[Column], rules: &Rules) -> usize {
    let centre = (columns[0].left + columns[columns.len() - 1].right) / 2.0;
    let size = strips[start].size;
    let is_heading = |at: usize| {
        let strip = &strips[at];
        let [phrase] = &strip.phrases[..] else { return false };
        let (low, high) = strips[at + 1].space_from(strip);
        let is_underlined = rules
            .level
            .between(low, high)
            .iter()
            .any(|rule| rule.covers(phrase.centre()) && rule.from > columns[0].centre());
        let is_title = (phrase.centre() - centre).abs() < size && phrase.left < columns[1].outer_left
            || phrase.is_numbered_title()
            || strip.size > 1.15 * size
            || phrase.starts_with(|ch| ch == '(') && phrase.words.len() > 1 && !strips[at + 1].is_numeric()
            || phrase.ends_with(".:");
        let is_over_values =
            phrase.left > columns[0].right - size || is_underlined && phrase.left > columns[0].centre();
        is_over_values
            && phrase.left < columns[columns.len() - 1].right
            && phrase.right < columns[columns.len() - 1].right + 4.0 * size
            && strips[at + 1].drop_from(strip) < if is_underlined { 2.8 } else { 2.2 }
            && (is_underlined || !is_title)
    };
    let mut top = start;
    // Under a heading of one column there may be the title of a section, or the start of a label.
    if strips[start].is_numeric() {
        let is_label_only = |at: &usize| {
            matches!(&strips[*at].phrases[..], [only] if only.right < columns[1].left)
                && strips[at + 1].drop_from(&strips[*at]) < 2.2
        };
        let above = start - (floor..start).rev().take(2).take_while(is_label_only).count();
        if above > floor && is_heading(above - 1) {
            top = above;
        }
    }
    top - (floor..top).rev().take(MAX_HEADER_LINES / 2).take_while(|&at| is_heading(at)).count()
}

/// How many of a table's first lines are its header.
pub fn extent(strips: &[Strip<'_>], columns: &[Column], rules: &Rules) -> Extent {
    let has_label = |strip: &Strip<'_>| strip.phrases.first().is_some_and(|first| is_label(columns, first));
    let has_values = |strip: &Strip<'_>| strip.phrases.iter().any(|phrase| !is_label(columns, phrase));
    let is_parted = |at: usize, x: f32| {
        strips.get(at + 1).is_some_and(|next| {
            let (low, high) = next.space_from(&strips[at]);
            next.phrases.is_empty()
                || rules.level.crosses(low, high, x)
                || rules.shade_edges.crosses(low, high, x)
        })
    };
    let is_underlined =
        |at: usize| is_parted(at, columns[0].centre()) && is_parted(at, columns[columns.len() - 1].centre());
    let next_row = |at: usize| (at + 1..strips.len()).find(|&next| strips[next].has_cells());
    // Bold type or a line under it sets a row apart only if the next row has none.
    let ends_bold =
        |at: usize| strips[at].is_bold() && next_row(at).is_some_and(|next| !strips[next].is_bold());
    let ends_ruled = |at: usize| is_underlined(at) && next_row(at).is_some_and(|next| !is_underlined(next));
    let is_numeric = columns[1..].iter().any(|column| column.is_numeric);

    let mut lines = 0;
    let mut has_corner = false;
    let mut is_closed = false;
    for (at, strip) in strips.iter().enumerate().take(MAX_HEADER_LINES.min(strips.len() - 1)) {
        if !has_values(strip) {
            // The last line of the corner's heading, or else the first of the rows.
            if lines == at
                && at > 0
                && has_corner
                && !is_closed
                && is_underlined(at)
                && strip.drop_from(&strips[at - 1]) < 1.4
            {
                lines = at + 1;
                is_closed = true;
            }
            continue;
        }
        let is_named = strips[..lines]
            .iter()
            .any(|it| it.phrases.iter().filter(|it| !is_label(columns, it)).count() > 1)
            || lines > 0 && columns.len() == 2;
        let is_tight = at > 0 && lines == at && strip.drop_from(&strips[at - 1]) < 1.5;
        let is_set_apart = !is_closed && (ends_bold(at) || ends_ruled(at));
        let are_periods = strip.phrases.iter().skip(1).all(|it| it.kind == Kind::Period) && is_numeric;
        let is_heading = if strip.has_figure()
            || strip.phrases.iter().any(|it| it.kind == Kind::Nil)
                && is_named
                && has_label(strip)
                && has_corner
        {
            if has_label(strip) {
                let is_money = strip
                    .phrases
                    .iter()
                    .any(|it| it.kind == Kind::Figure && it.chars().any(|ch| "$,(".contains(ch)));
                if strip.is_numeric() {
                    is_set_apart && !is_named && !is_money
                } else {
                    is_set_apart && (at == 0 || is_tight)
                }
            } else {
                !is_closed
                    && lines == at
                    && (!is_named || is_tight && is_underlined(at) || !strip.is_numeric())
                    && strips.get(at + 1).is_some_and(has_label)
                    && (!strip.is_numeric()
                        || is_underlined(at)
                        || ends_bold(at)
                        || strip.phrases.iter().all(|it| it.chars().all(|ch| !",$".contains(ch)))
                            && at == 0
                            && strip.phrases.len() + 1 == columns.len())
            }
        } else if lines == 0 || are_periods {
            true
        } else if has_label(strip) && has_corner {
            let is_over_figures =
                |it| columns[super::columns::nearest(columns, it)].is_numeric && it.kind == Kind::Text;
            is_set_apart && is_tight
                || !is_named
                || !is_closed
                    && lines == at
                    && (strip.phrases[1..].iter().any(is_over_figures) && is_tight
                        || strip.is_bold()
                            && strips[at - 1].is_bold()
                            && is_tight
                            && !strips[strips.len() - 1].is_bold())
        } else if has_label(strip) {
            // The first row of a table of text may be under a header with an empty corner.
            let fills_row = strips[at - 1].phrases.len() + 1 >= columns.len();
            is_numeric && strip.phrases.iter().skip(1).all(|it| it.kind != Kind::Nil)
                || is_set_apart
                || !fills_row
        } else {
            is_numeric && (lines == at || !is_closed) || !is_closed && lines == at && (is_tight || !is_named)
        };
        if !is_heading {
            break;
        }
        lines = at + 1;
        has_corner |= strips[..lines].iter().any(has_label);
        is_closed |= is_underlined(at) && strip.phrases.len() + 1 >= columns.len();
    }
    let Some(last) = lines.checked_sub(1) else { return Extent { lines, is_guess: false } };
    let is_guess = lines == 1 && !is_numeric && has_corner && !ends_bold(last) && !ends_ruled(last);
    // Two columns of text with nothing to set the first row apart are terms and their meanings.
    if is_guess && columns.len() == 2 {
        Extent { lines: 0, is_guess: false }
    } else {
        Extent { lines, is_guess }
    }
}

/// The turned lines that stand on the table as its headings: their places in `around.turned`, and the `x` of their feet.
pub fn turned(
    strips: &[Strip<'_>],
    extent: &Extent,
    columns: &[Column],
    around: &Surroundings<'_>,
) -> Vec<(usize, f32)> {
    let Some(first_row) = strips.get(if extent.is_guess { 0 } else { extent.lines }) else {
        return Vec::new();
    };
    let size = first_row.size;
    let candidates = around.turned.iter().enumerate().filter_map(|(index, line)| {
        let place = line.place().rotated(-around.angle);
        let x = match (line.angle - around.angle).rem_euclid(360) {
            90 | 270 => place.centre().0,
            // A slanted heading rises from its column, or falls to it.
            271.. => place.left + 0.5 * line.size,
            _ => place.right - 0.5 * line.size,
        };
        let is_over = x > columns[0].right && x < columns[columns.len() - 1].right + 3.0 * size;
        (is_over && place.bottom < first_row.y).then_some((index, x, place))
    });
    let candidates: Vec<_> = candidates.collect();
    let standing = || candidates.iter().filter(|(.., place)| place.bottom > first_row.y - 4.0 * size);
    // Short headings may hang from the top of the tallest, or be centred on it.
    let highest = standing().map(|(.., place)| place.top).fold(f32::MAX, smaller);
    let found: Vec<_> = candidates
        .iter()
        .filter(|(.., place)| place.bottom > highest)
        .map(|&(index, x, _)| (index, x))
        .collect();
    if 2 * found.len() + 1 >= columns.len() { found } else { Vec::new() }
}

/// Moves the `turned` lines from the page into the last row of the header.
pub fn add_turned(
    cells: &mut Vec<Cell>,
    turned: &[(usize, f32)],
    columns: &[Column],
    around: &mut Surroundings<'_>,
) {
    if turned.is_empty() {
        return;
    }
    let depth = cells.iter().map(|cell| cell.rows.end).max().unwrap_or(1);
    let row = depth - usize::from(cells.iter().all(|cell| cell.columns.len() == 1));
    for &(index, x) in turned {
        let distances =
            columns.iter().map(|column| larger(column.left - x, x - column.right)).enumerate().skip(1);
        let column = distances.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(1, |(index, _)| index);
        let line = around.turned[index].clone();
        match cells.iter_mut().find(|cell| cell.rows.contains(&row) && cell.columns.contains(&column)) {
            Some(cell) => cell.lines.push(line),
            None => cells.push(Cell { lines: vec![line], rows: row..row + 1, columns: column..column + 1 }),
        }
    }
    turned.iter().rev().for_each(|&(index, _)| _ = around.turned.remove(index));
}
