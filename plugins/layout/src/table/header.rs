//! Decides which lines of an unruled table are its header.

use super::columns::{Column, is_label, nearest, under};
use super::phrases::{Kind, Strip};
use super::{Cell, MAX_HEADER_LINES, Surroundings};
use crate::float::{larger, smaller};
use crate::rules::Rules;

#[derive(Default)]
pub struct Extent {
    pub lines: usize,
    /// Whether nothing but its place sets the header apart from the rows.
    pub is_guess: bool,
    /// Whether it is bold or has a line under it.
    pub is_styled: bool,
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
            .horizontal
            .between(low, high)
            .iter()
            .any(|rule| rule.covers(phrase.centre()) && rule.from > columns[0].centre());
        let is_stacked = strips[at + 1].drop_from(strip) < 1.4
            && strips[at + 1].has_cells()
            && strips[at + 1].phrases.iter().any(|below| (below.centre() - phrase.centre()).abs() < size)
            && under(columns, phrase).is_none_or(|range| range.len() == 1);
        let is_centred = (phrase.centre() - centre).abs() < size && phrase.words.len() > 1 && !is_stacked;
        let is_title = is_centred
            || phrase.is_numbered_title()
            || strip.size > 1.15 * size
            || phrase.starts_with(|ch| ch == '(') && phrase.words.len() > 1 && !strips[at + 1].is_numeric()
            || phrase.ends_with(".:");
        let is_over_values =
            phrase.left > columns[0].right - size || is_underlined && phrase.left > columns[0].centre();
        is_over_values
            && phrase.left < columns[columns.len() - 1].right
            && phrase.right < columns[columns.len() - 1].right + 4.0 * size
            && strips[at + 1].drop_from(strip) < if is_underlined { 3.4 } else { 2.2 }
            && (!is_title || is_underlined && !(is_centred && phrase.words.len() > 2))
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
    let is_numeric = columns[1..].iter().any(|column| column.is_numeric);
    let mut header = Search { strips, columns, rules, is_numeric, lines: 0, is_closed: false };
    for (at, strip) in strips.iter().enumerate().take(MAX_HEADER_LINES.min(strips.len() - 1)) {
        if header.values(strip) == 0 {
            // This is the last line of the corner's heading, or else a label, which a later heading may yet follow.
            if header.is_tight(at) && header.has_corner() && !header.is_closed && header.is_underlined(at) {
                header.lines = at + 1;
                header.is_closed = true;
            }
        } else if header.takes(at) {
            header.lines = at + 1;
            header.is_closed |= header.has_line_below(at, columns.len() - 1)
                && columns.len() > 2
                && strip.phrases.len() + 1 >= columns.len();
        } else {
            break;
        }
    }
    let Some(last) = header.lines.checked_sub(1) else { return Extent::default() };
    let heads_figures = is_numeric
        || columns[0].is_numeric && strips[0].phrases.first().is_some_and(|it| it.kind == Kind::Text);
    let is_guess = last == 0
        && !heads_figures
        && header.has_corner()
        && !header.ends_bold(last)
        && !header.ends_ruled(last);
    // Two columns of text with nothing to set the first row apart are terms and their meanings.
    if is_guess && columns.len() == 2 {
        return Extent::default();
    }
    let is_styled = strips[last].is_bold() || header.has_line_below(last, columns.len() - 1);
    Extent { lines: header.lines, is_guess, is_styled }
}

/// A header as it is read from the top down.
struct Search<'s> {
    strips: &'s [Strip<'s>],
    columns: &'s [Column],
    rules: &'s Rules,
    /// Whether the table has a column of figures.
    is_numeric: bool,
    /// How many lines it has so far.
    lines: usize,
    /// Whether it has had a full row of headings with a line under them.
    is_closed: bool,
}

impl Search<'_> {
    /// Whether the line `at`, which has something beyond the first column, is more of the header.
    fn takes(&self, at: usize) -> bool {
        let strip = &self.strips[at];
        let has_nil = strip.phrases.iter().any(|it| it.kind == Kind::Nil);
        let are_periods = self.is_numeric && strip.phrases[1..].iter().all(|it| it.kind == Kind::Period);
        if strip.has_figure() || has_nil && self.is_named() && self.has_label(strip) && self.has_corner() {
            return self.takes_figures(at);
        }
        if self.lines == 0 || are_periods {
            return true;
        }
        let is_open = !self.is_closed && self.lines == at;
        match (self.has_label(strip), self.has_corner()) {
            // Only the wrapped line of a heading can follow a row that is complete.
            (true, true) => {
                let stays_bold = strip.is_bold()
                    && self.strips[at - 1].is_bold()
                    && !self.strips[self.strips.len() - 1].is_bold();
                !self.is_named()
                    || self.is_tight(at)
                        && (self.is_set_apart(at)
                            || is_open && (self.has_words_over_figures(strip) || stays_bold))
            }
            // This is the corner's heading, or else the first row under a header with an empty corner.
            (true, false) => {
                let follows_full_row = self.strips[at - 1].phrases.len() + 1 >= self.columns.len();
                self.is_numeric && !self.is_closed && !has_nil || self.is_set_apart(at) || !follows_full_row
            }
            (false, _) if self.is_numeric => self.lines == at || !self.is_closed,
            (false, _) => is_open && (self.is_tight(at) || !self.is_named()),
        }
    }

    /// Headings may be figures, as sizes and ranges are, if something sets them apart from the rows.
    fn takes_figures(&self, at: usize) -> bool {
        let strip = &self.strips[at];
        let has_amount =
            strip.phrases.iter().any(|it| it.kind == Kind::Figure && it.chars().any(|ch| "$,(".contains(ch)));
        let is_all_figures = strip.is_numeric() && !self.has_words_over_figures(strip);
        if self.has_label(strip) {
            let is_likely = if is_all_figures {
                !self.is_named() && !has_amount && (self.ends_bold(at) || self.strips.len() > at + 3)
            } else {
                at == 0 || self.is_tight(at)
            };
            return is_likely && self.is_set_apart(at);
        }
        let tops_table = at == 0 && !has_amount && strip.phrases.len() + 1 == self.columns.len();
        let is_last_line = !self.is_closed && self.lines == at && self.has_label(&self.strips[at + 1]);
        let is_wanted = !self.is_named() || self.is_tight(at) && self.is_underlined(at);
        is_last_line
            && (!is_all_figures || is_wanted && (self.is_underlined(at) || self.ends_bold(at) || tops_table))
    }

    fn has_label(&self, strip: &Strip<'_>) -> bool {
        self.values(strip) < strip.phrases.len()
    }

    /// How many of a line's phrases are beyond the first column.
    fn values(&self, strip: &Strip<'_>) -> usize {
        strip.phrases.iter().filter(|phrase| !is_label(self.columns, phrase)).count()
    }

    fn has_words_over_figures(&self, strip: &Strip<'_>) -> bool {
        strip.phrases[1..]
            .iter()
            .any(|it| it.kind == Kind::Text && self.columns[nearest(self.columns, it)].is_numeric)
    }

    /// Whether the first column has a heading so far.
    fn has_corner(&self) -> bool {
        self.strips[..self.lines].iter().any(|strip| self.has_label(strip))
    }

    /// Whether the other columns have headings of their own so far.
    fn is_named(&self) -> bool {
        self.strips[..self.lines].iter().any(|strip| self.values(strip) > 1 || self.columns.len() == 2)
    }

    /// Whether the line `at` is as close under the header as the lines of a paragraph are.
    fn is_tight(&self, at: usize) -> bool {
        at > 0 && self.lines == at && self.strips[at].drop_from(&self.strips[at - 1]) < 1.5
    }

    fn is_set_apart(&self, at: usize) -> bool {
        !self.is_closed && (self.ends_bold(at) || self.ends_ruled(at))
    }

    /// Bold type, or a line under it, sets a row apart only if the next row has none.
    fn ends_bold(&self, at: usize) -> bool {
        self.strips[at].is_bold() && self.next_row(at).is_some_and(|next| !self.strips[next].is_bold())
    }

    fn ends_ruled(&self, at: usize) -> bool {
        self.is_underlined(at) && self.next_row(at).is_some_and(|next| !self.is_underlined(next))
    }

    fn next_row(&self, at: usize) -> Option<usize> {
        (at + 1..self.strips.len()).find(|&next| self.strips[next].has_cells())
    }

    fn is_underlined(&self, at: usize) -> bool {
        self.has_line_below(at, 0) && self.has_line_below(at, self.columns.len() - 1)
    }

    fn has_line_below(&self, at: usize, column: usize) -> bool {
        let Some(next) = self.strips.get(at + 1) else { return false };
        let (low, high) = next.space_from(&self.strips[at]);
        let x = self.columns[column].centre();
        next.phrases.is_empty()
            || self.rules.horizontal.crosses(low, high, x)
            || self.rules.shade_edges.crosses(low, high, x)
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
