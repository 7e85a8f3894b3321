//! Gathers the lines below an unruled table's header into rows, so that a wrapped cell is whole.

use std::ops::Range;

use super::columns::{Column, is_label, nearest, under};
use super::phrases::{Kind, Phrase, Strip};
use super::{Cell, median};
use crate::columns::passes;
use crate::glyph::larger;
use crate::lines::spell;
use crate::rules::{Parallel, Rules};

/// The most lines in one row that drawing order alone can hold together.
const MAX_DRAWN_LINES: usize = 16;

pub struct Placed<'a> {
    pub phrase: Phrase<'a>,
    pub columns: Range<usize>,
}

pub struct Body<'s, 'a> {
    strips: &'s [Strip<'a>],
    pub columns: &'s [Column],
    rules: &'s Rules,
    /// For each strip, its phrases.
    pub placed: Vec<Vec<Placed<'a>>>,
    /// The strips of each row. Never empty.
    pub rows: Vec<Range<usize>>,
}

/// What is usual between the rows of one table.
struct Habits {
    /// From one row's baseline to the next, in ems.
    pitch: f32,
    /// Whether a line or a change of shading parts nearly all rows.
    is_bordered: bool,
    /// For each column, how far right its text reaches.
    limits: Vec<f32>,
    /// For each strip, whether it was drawn in among the one above, as the lines of cells side by side are.
    is_interleaved: Vec<bool>,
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
                    it.phrase.kind == Kind::Figure
                        && it.columns.start > 0
                        && columns[it.columns.start].is_numeric
                })
        };
        let last = body.rows.iter().rposition(is_row)?;
        let first = if has_header { 0 } else { body.rows.iter().position(has_cells)? };
        body.rows = body.rows[first..=last].to_vec();
        Some(body)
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
        let bands = self
            .rows
            .chunk_by(|_, next| !self.is_parted(&self.rules.level, next.start, self.columns[0].centre()));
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
    fn is_parted(&self, lines: &Parallel, at: usize, x: f32) -> bool {
        let (low, high) = self.strips[at].space_from(&self.strips[at - 1]);
        lines.crosses(low, high, x)
    }

    fn has_border(&self, at: usize) -> bool {
        let x = self.columns[0].centre();
        self.is_parted(&self.rules.level, at, x) || self.is_parted(&self.rules.shade_edges, at, x)
    }

    /// Whether the strip just after `row` has a figure where `row` has one already.
    fn collides(&self, row: Range<usize>) -> bool {
        let is_value = |it: &&Placed<'_>| it.phrase.kind != Kind::Text;
        let mut values = self.placed[row.end].iter().filter(is_value);
        values.any(|value| self.in_row(&row).filter(is_value).any(|old| old.columns == value.columns))
    }

    fn habits(&self) -> Habits {
        let drop = |at: usize| self.strips[at].drop_from(&self.strips[at - 1]);
        let all = 1..self.strips.len();
        let certain: Vec<usize> = all.clone().filter(|&at| self.collides(at - 1..at)).collect();
        let bordered = |ats: &mut dyn Iterator<Item = usize>| ats.filter(|&at| self.has_border(at)).count();
        let is_bordered = if certain.len() > 1 {
            4 * bordered(&mut certain.iter().copied()) >= 3 * certain.len()
        } else {
            let count = bordered(&mut all.clone());
            count > 0 && 8 * (count + 1) >= self.strips.len()
        };
        // With no figures to tell rows apart, the widest spaces before rows with labels are those between rows.
        let starts_row = |&at: &usize| self.strips[at].has_cells() && self.placed[at][0].columns.start == 0;
        let pitch = median(certain.iter().map(|&at| drop(at))).or_else(|| {
            let usual = median(all.clone().filter(starts_row).map(drop))?;
            median(all.clone().filter(starts_row).map(drop).filter(|&drop| drop >= usual))
        });

        let mut limits: Vec<f32> = self.columns.iter().map(|column| column.right).collect();
        for Placed { phrase, columns } in self.placed.iter().flatten() {
            if self.columns.get(columns.start + 1).is_none_or(|next| phrase.right < next.left) {
                limits[columns.start] = larger(limits[columns.start], phrase.right);
            }
        }
        let mut is_interleaved = vec![false; self.strips.len()];
        let passes = passes(self.strips.iter().map(|strip| strip.words));
        // A table that is drawn column by column is a single pass.
        for pass in passes.iter().filter(|pass| pass.len() <= MAX_DRAWN_LINES) {
            let cells = self.strips[pass.clone()].iter().map(|strip| strip.phrases.len());
            let is_ragged = cells.clone().min() != cells.max();
            if is_ragged || pass.len() + 1 < self.strips.len() {
                is_interleaved[pass.start + 1..pass.end].fill(true);
            }
        }
        Habits { pitch: pitch.unwrap_or(0.0), is_bordered, limits, is_interleaved }
    }

    /// Whether the strip just after `row` is more of that row.
    fn continues(&self, row: Range<usize>, habits: &Habits) -> bool {
        let at = row.end;
        let next = &self.placed[at];
        let drop = self.strips[at].drop_from(&self.strips[at - 1]);
        if drop > 2.2 || self.collides(row.clone()) {
            return false;
        }
        let above = |it: &Placed<'_>| self.in_row(&row).rfind(|old| old.columns.contains(&it.columns.start));
        let pairs: Vec<(&Placed<'_>, &Placed<'_>)> =
            next.iter().filter_map(|it| Some((above(it)?, it))).collect();
        let is_cut = |lines: &Parallel| match &pairs[..] {
            [] => self.is_parted(lines, at, next[0].phrase.centre()),
            // A line that only underlines the words above is no border.
            _ => pairs.iter().any(|(old, _)| {
                self.is_parted(lines, at, old.phrase.centre())
                    && self.is_parted(lines, at, old.phrase.right + 0.3 * self.strips[at].size)
            }),
        };
        if is_cut(&self.rules.level) {
            return false;
        }
        let is_unbroken = habits.is_bordered && !self.has_border(at);
        let is_tight = drop < 0.9 * habits.pitch;
        let has_label = next[0].columns.start == 0;
        if pairs.is_empty() {
            let is_label_only =
                self.in_row(&row).all(|it| it.columns.start == 0 && !it.phrase.ends_with(":"));
            return !is_cut(&self.rules.shade_edges)
                && (is_tight || is_unbroken || is_label_only && drop < 1.35);
        }
        if habits.is_interleaved[at] && pairs.iter().all(|(old, new)| old.phrase.is_drawn_before(&new.phrase))
        {
            return true;
        }
        let starts_small = |it: &Placed<'_>| it.phrase.starts_with(char::is_lowercase);
        if drop > 1.75 && !is_unbroken
            || is_cut(&self.rules.shade_edges) && !pairs.iter().all(|(_, new)| starts_small(new))
        {
            return false;
        }
        let is_complete = has_label
            && pairs.len() > 1
            && self.in_row(&row).all(|old| next.iter().any(|it| it.columns == old.columns));
        let has_values = |placed: &mut dyn Iterator<Item = &Placed<'_>>| {
            placed.filter(|it| it.columns.start > 0).any(|it| it.phrase.kind != Kind::Text)
        };
        let brings_values = has_values(&mut next.iter());
        let awaits_values = !has_values(&mut self.in_row(&row));
        pairs.iter().all(|(old, new)| {
            let size = self.strips[at].size;
            let first = &new.phrase.words[0];
            let reach = old.phrase.right + 0.3 * size + first.right - first.left;
            let is_full = reach > habits.limits[old.columns.start];
            let has_no_room =
                self.columns.get(old.columns.end).is_some_and(|after| reach > after.outer_left - size);
            let is_restyled = old.phrase.words[old.phrase.words.len() - 1].glyphs[0]
                .bold
                .zip(new.phrase.is_bold())
                .is_some_and(|(a, b)| a != b);
            if new.columns.start == 0 && (old.phrase.ends_with(":") || is_restyled && !starts_small(new)) {
                return false;
            }
            let reads_on = (starts_small(new) || new.phrase.starts_with(|ch| ch == '(') && !brings_values)
                && (is_full || old.phrase.words.len() > 2)
                || is_unfinished(&old.phrase);
            if is_complete {
                is_full && (is_tight || is_unbroken && reads_on)
            } else if !has_label {
                !brings_values
                    && (reads_on
                        || is_tight
                        || is_unbroken
                        || is_full && next.len() + 1 < self.columns.len()
                        || self.columns.len() == 2)
                    || reads_on
            } else {
                reads_on
                    || is_full
                        && (is_tight
                            || is_unbroken
                            || has_no_room && awaits_values && old.phrase.words.len() > 3)
            }
        })
    }
}

/// Whether a phrase stops where no label or sentence would: at a comma, a hyphen, a short word or inside brackets.
fn is_unfinished(phrase: &Phrase<'_>) -> bool {
    let last = &phrase.words[phrase.words.len() - 1];
    let count = |bracket: char| phrase.chars().filter(|&ch| ch == bracket).count();
    let is_link = ["of", "and", "or", "for", "to", "from", "the", "by", "with", "in", "on", "at", "&"]
        .iter()
        .any(|word| last.chars().map(|ch| ch.to_ascii_lowercase()).eq(word.chars()));
    phrase.kind == Kind::Text
        && (phrase.ends_with(",-/\u{ad}") || count('(') > count(')') || is_link && phrase.words.len() > 2)
}

fn place<'a>(strip: &Strip<'a>, columns: &[Column]) -> Vec<Placed<'a>> {
    let mut placed: Vec<Placed<'a>> = Vec::with_capacity(strip.phrases.len());
    for (index, phrase) in strip.phrases.iter().enumerate() {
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
            let high = strip.phrases.get(index + 1).map_or(columns.len(), |next| nearest(columns, next));
            range.start.max(low.min(own))..range.end.min(high.max(own + 1))
        } else {
            own..own + 1
        };
        placed.push(Placed { phrase: *phrase, columns: range });
    }
    placed
}
