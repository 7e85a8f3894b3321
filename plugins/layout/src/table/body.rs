//! The rows and cells below an unruled table's header.

use std::ops::Range;

use super::Cell;
use super::columns::{Column, is_label, nearest, under};
use super::phrases::{Kind, Phrase, Strip};
use crate::columns::passes;
use crate::lines::spell;
use crate::rules::{Parallel, Rules};

pub struct Placed<'a> {
    pub phrase: Phrase<'a>,
    pub columns: Range<usize>,
}

pub struct Body<'s, 'a> {
    pub(super) strips: &'s [Strip<'a>],
    pub columns: &'s [Column],
    pub(super) rules: &'s Rules,
    /// For each strip, its phrases.
    pub placed: Vec<Vec<Placed<'a>>>,
    /// The strips of each row. Never empty.
    pub rows: Vec<Range<usize>>,
}

impl<'s, 'a> Body<'s, 'a> {
    /// Lines at its ends that belong to no row with cells are left out, but for those between a header and the first row.
    pub fn new(
        strips: &'s [Strip<'a>],
        columns: &'s [Column],
        rules: &'s Rules,
        has_header: bool,
    ) -> Option<Self> {
        let placed = strips.iter().map(|strip| place(strip, columns)).collect();
        let mut body = Self { strips, columns, rules, placed, rows: Vec::new() };
        let habits = body.habits();
        for at in (0..strips.len()).filter(|&at| !strips[at].phrases.is_empty()) {
            match body.rows.last() {
                Some(row) if row.end == at && body.continues(row.clone(), &habits) => {
                    body.rows.last_mut()?.end += 1
                }
                _ => body.rows.push(at..at + 1),
            }
        }
        let has_cells = |row: &Range<usize>| strips[row.clone()].iter().any(Strip::has_cells);
        // A total may have no label.
        let is_row = |row: &Range<usize>| {
            has_cells(row)
                || body.in_row(row).any(|it| {
                    let column = columns[it.columns.start];
                    it.phrase.kind == Kind::Figure
                        && column.is_numeric
                        && it.columns.start > 0
                        && (column.right - it.phrase.right).abs() < 0.6 * it.phrase.words[0].size
                })
        };
        let last = body.rows.iter().rposition(is_row)?;
        let first = if has_header { 0 } else { body.rows.iter().position(has_cells)? };
        body.rows = body.rows[first..=last].to_vec();
        Some(body)
    }

    /// Whether it was drawn a whole column at a time.
    pub fn is_drawn_by_columns(&self) -> bool {
        let strips = &self.strips[self.strips()];
        passes(strips.iter().map(|strip| strip.words)).iter().any(|pass| {
            2 * pass.len() > strips.len()
                && self.rows.iter().filter(|row| pass.contains(&row.start)).count() > 2
        })
    }

    /// The strips that its rows take.
    pub fn strips(&self) -> Range<usize> {
        self.rows[0].start..self.rows[self.rows.len() - 1].end
    }

    pub fn in_row(
        &self,
        row: &Range<usize>,
    ) -> impl DoubleEndedIterator<Item = &Placed<'a>> + Clone + use<'_, 'a> {
        self.placed[row.clone()].iter().flatten()
    }

    /// Its cells, with rows numbered from `first_row`.
    pub fn cells(&self, first_row: usize) -> Vec<Cell> {
        let mut cells: Vec<Cell> = Vec::new();
        let merged = self.merged_labels();
        for (index, row) in self.rows.iter().enumerate() {
            let start = cells.len();
            for Placed { phrase, columns } in self.in_row(row) {
                let Some(line) = spell(phrase.words) else { continue };
                let meets =
                    |cell: &&mut Cell| cell.columns.start < columns.end && columns.start < cell.columns.end;
                if let Some(cell) = cells[start..].iter_mut().find(meets) {
                    cell.lines.push(line);
                    continue;
                }
                let group = merged.iter().find(|group| columns.start == 0 && group.contains(&index));
                let rows = group.map_or(index..index + 1, Range::clone);
                cells.push(Cell {
                    lines: vec![line],
                    rows: first_row + rows.start..first_row + rows.end,
                    columns: columns.clone(),
                });
            }
        }
        cells
    }

    /// Groups of rows that share one label: it is alone between two lines across the table, or is centred beside them.
    fn merged_labels(&self) -> Vec<Range<usize>> {
        let label = |row: &Range<usize>| {
            self.in_row(row).find(|it| it.columns.start == 0).map(|it| it.phrase.words[0].y)
        };
        let has_own_name = |row: &Range<usize>| self.in_row(row).any(|it| it.columns.start == 1);
        if self.columns.len() < 3
            || self.columns[1].is_numeric
            || self.rows.iter().all(|row| label(row).is_some())
        {
            return Vec::new();
        }
        let is_group = |group: &Range<usize>| {
            let rows = &self.rows[group.clone()];
            rows.iter().filter_map(label).count() == 1 && rows.iter().all(has_own_name)
        };
        let mut start = 0;
        let bands = self.rows.chunk_by(|_, next| {
            !self.is_parted(&self.rules.horizontal, next.start, self.columns[0].centre())
        });
        let ruled: Vec<_> = bands
            .map(|band| {
                start += band.len();
                start - band.len()..start
            })
            .collect();
        if ruled.len() > 1 {
            return ruled.into_iter().filter(is_group).collect();
        }
        let mut centred: Vec<Range<usize>> = Vec::new();
        let y = |row: usize| self.strips[self.rows[row].start].y;
        let mut start = 0;
        while let Some(middle) = self.rows[start..].iter().find_map(label) {
            let is_centred =
                |&last: &usize| ((y(start) + y(last)) / 2.0 - middle).abs() < 0.3 * self.strips[0].size;
            let Some(last) = (start..self.rows.len()).find(is_centred) else { return Vec::new() };
            centred.push(start..last + 1);
            start = last + 1;
        }
        centred.retain(is_group);
        centred
    }

    /// Whether one of `lines` passes `x` between the strip `at` and the one above.
    pub(super) fn is_parted(&self, lines: &Parallel, at: usize, x: f32) -> bool {
        let (low, high) = self.strips[at].space_from(&self.strips[at - 1]);
        lines.crosses(low, high, x)
    }
}

/// Parts a figure from a label that comes right up to it, if the figure is where its column's figures are.
fn part_overrun<'a>(phrase: &Phrase<'a>, strip: &Strip<'a>, columns: &[Column]) -> Option<[Phrase<'a>; 2]> {
    let is_free = |column: &&Column| strip.phrases.iter().filter(|it| column.overlap(it) > 0.0).count() == 1;
    let ends_it =
        |column: &&Column| column.is_numeric && (column.right - phrase.right).abs() < 0.5 * strip.size;
    let column = columns[1..]
        .iter()
        .filter(|_| phrase.kind == Kind::Text && strip.has_figure())
        .find(ends_it)
        .filter(is_free)?;
    let at = phrase.words.iter().position(|word| word.right > column.left).filter(|&at| at > 0)?;
    let parts = [&phrase.words[..at], &phrase.words[at..]].map(Phrase::new);
    (parts[1].kind == Kind::Figure).then_some(parts)
}

fn place<'a>(strip: &Strip<'a>, columns: &[Column]) -> Vec<Placed<'a>> {
    let mut placed: Vec<Placed<'a>> = Vec::with_capacity(strip.phrases.len());
    let mut phrases = strip.phrases.clone();
    if let Some(parts) = phrases.first().and_then(|first| part_overrun(first, strip, columns)) {
        phrases.splice(..1, parts);
    }
    for (index, phrase) in phrases.iter().enumerate() {
        let own = nearest(columns, phrase);
        let range = if index == 0 && is_label(columns, phrase)
            || !strip.has_cells()
                && index > 0
                && placed[0].columns.start == 0
                && phrase.right > columns[1].right
                && columns[1].is_numeric
        {
            0..1
        } else if let Some(range) =
            under(columns, phrase).filter(|range| range.len() > 1 && phrase.kind == Kind::Text)
        {
            let low = placed.last().map_or(0, |last| last.columns.end);
            let high = phrases.get(index + 1).map_or(columns.len(), |next| nearest(columns, next));
            range.start.max(low.min(own))..range.end.min(high.max(own + 1))
        } else {
            own..own + 1
        };
        placed.push(Placed { phrase: *phrase, columns: range });
    }
    placed
}
