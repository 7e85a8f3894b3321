//! Finds a table's columns from the phrases of its rows, and says which column a phrase is in.

use std::ops::Range;

use super::phrases::{Kind, Phrase, Strip};
use crate::float::{larger, smaller};

/// How many places are tried for a gap that some phrases cross.
const MAX_TRIED_GAPS: usize = 24;

#[derive(Clone, Copy, Debug)]
pub struct Column {
    pub left: f32,
    pub right: f32,
    /// Its left edge with the currency signs, which may stand far from their figures.
    pub outer_left: f32,
    /// Whether it has more figures than text.
    pub is_numeric: bool,
}

impl Column {
    pub fn centre(&self) -> f32 {
        (self.left + self.right) / 2.0
    }

    /// Negative for the distance between them.
    pub fn overlap(&self, phrase: &Phrase<'_>) -> f32 {
        smaller(self.right, phrase.right) - larger(self.left, phrase.left)
    }

    /// Whether `phrase` lies over a good part of it, or it over a good part of `phrase`.
    pub fn is_under(&self, phrase: &Phrase<'_>) -> bool {
        self.overlap(phrase) > 0.3 * smaller(self.right - self.left, phrase.right - phrase.left)
    }
}

/// A phrase, with the number of its row.
type Member<'s, 'a> = (usize, &'s Phrase<'a>);

/// The columns of `body`, from left to right. `header` only decides whether two that share no row are one.
pub fn columns(body: &[Strip<'_>], header: &[Strip<'_>]) -> Vec<Column> {
    let rows = body.iter().enumerate().filter(|(_, strip)| strip.has_cells());
    let mut members: Vec<Member<'_, '_>> =
        rows.flat_map(|(row, strip)| strip.phrases.iter().map(move |phrase| (row, phrase))).collect();
    members.sort_unstable_by(|a, b| a.1.left.total_cmp(&b.1.left));
    let mut groups = Vec::new();
    divide(&members, &mut groups);
    let mut merged: Vec<Vec<Member<'_, '_>>> = Vec::new();
    for group in groups {
        match merged.last_mut() {
            Some(last) if are_one(last, &group, header) => last.extend(group),
            _ => merged.push(group),
        }
    }
    merged.iter().map(|group| column(group)).collect()
}

/// Cuts `members`, which are in order of their left edges, at each gap that runs through all or most of their rows.
fn divide<'s, 'a>(members: &[Member<'s, 'a>], groups: &mut Vec<Vec<Member<'s, 'a>>>) {
    let mut right = f32::MIN;
    let touching = members.chunk_by(|a, b| {
        right = larger(right, a.1.right);
        b.1.left < right
    });
    for group in touching {
        let mut by_row = group.to_vec();
        by_row.sort_by_key(|(row, _)| *row);
        match crossed_gap(&by_row).filter(|_| groups.len() < super::MAX_COLUMNS) {
            Some(x) => {
                let clear: Vec<_> =
                    group.iter().filter(|(_, it)| it.right <= x || it.left >= x).copied().collect();
                let (before, after) = clear.split_at(clear.partition_point(|(_, it)| it.left < x));
                divide(before, groups);
                divide(after, groups);
            }
            None => groups.push(by_row),
        }
    }
}

/// A place that more rows have a gap at than have text across, as under a merged cell or a long label.
fn crossed_gap(by_row: &[Member<'_, '_>]) -> Option<f32> {
    let pairs = || by_row.windows(2).filter(|pair| pair[0].0 == pair[1].0).map(|pair| (pair[0].1, pair[1].1));
    let step = pairs().count() / MAX_TRIED_GAPS + 1;
    let places = pairs().step_by(step).flat_map(|(a, b)| [a.right + 0.01, b.left - 0.01]);
    let scored = places.map(|x| {
        // Two figures side by side are never one cell, so they count for more.
        let weight = |(a, b): (&Phrase<'_>, &Phrase<'_>)| {
            if a.kind != Kind::Text && b.kind != Kind::Text { 3 } else { 1 }
        };
        let gaps: i32 = pairs().filter(|(a, b)| a.right <= x && x <= b.left).map(weight).sum();
        let across = by_row.iter().filter(|(_, it)| it.left < x && x < it.right).count();
        (x, gaps - across as i32)
    });
    scored.max_by_key(|(_, score)| *score).filter(|(_, score)| *score > 0).map(|(x, _)| x)
}

/// Whether two neighbours are one column whose cells are aligned in different ways, such as centred dashes among figures.
fn are_one(a: &[Member<'_, '_>], b: &[Member<'_, '_>], header: &[Strip<'_>]) -> bool {
    if a.iter().any(|(row, _)| b.binary_search_by_key(row, |(row, _)| *row).is_ok()) {
        return false;
    }
    let [first, second] = [a, b].map(column);
    let over =
        |strip: &Strip<'_>, column: &Column| strip.phrases.iter().position(|it| column.overlap(it) > 0.0);
    let headings = header.iter().rev().find_map(|strip| over(strip, &first).zip(over(strip, &second)));
    if let Some((left, right)) = headings {
        return left == right;
    }
    let is_all = |group: &[Member<'_, '_>], kind: Kind| group.iter().all(|(_, phrase)| phrase.kind == kind);
    let is_near = second.left - first.right < 2.0 * a[0].1.words[0].size;
    is_near && (is_all(a, Kind::Nil) || is_all(b, Kind::Nil))
        || is_near && is_all(a, Kind::Text) && is_all(b, Kind::Text)
}

fn column(members: &[Member<'_, '_>]) -> Column {
    let phrases = || members.iter().map(|(_, phrase)| phrase);
    let count = |kind: Kind| phrases().filter(|phrase| phrase.kind == kind).count();
    Column {
        left: phrases().map(|phrase| phrase.left).fold(f32::MAX, smaller),
        right: phrases().map(|phrase| phrase.right).fold(f32::MIN, larger),
        outer_left: phrases().map(|phrase| phrase.words[0].left).fold(f32::MAX, smaller),
        is_numeric: count(Kind::Figure) > count(Kind::Text),
    }
}

/// The column that `phrase` overlaps most, or else is nearest to.
pub fn nearest(columns: &[Column], phrase: &Phrase<'_>) -> usize {
    let overlaps = columns.iter().map(|column| column.overlap(phrase)).enumerate();
    overlaps.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(index, _)| index)
}

/// The columns that `phrase` lies over.
pub fn under(columns: &[Column], phrase: &Phrase<'_>) -> Option<Range<usize>> {
    let is_under = |column: &Column| column.is_under(phrase);
    Some(columns.iter().position(is_under)?..columns.iter().rposition(is_under)? + 1)
}

/// Whether `phrase` starts in the first column, where the rows' labels are.
pub fn is_label(columns: &[Column], phrase: &Phrase<'_>) -> bool {
    phrase.left < columns[0].right && (phrase.kind == Kind::Text || nearest(columns, phrase) == 0)
}
