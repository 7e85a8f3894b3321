//! Decides whether a line of an unruled table starts a row or is more of the row above, so that a wrapped cell is whole.

use std::ops::Range;

use super::body::{Body, Placed};
use super::phrases::{Kind, Phrase};
use crate::columns::passes;
use crate::float::{larger, median};
use crate::rules::Parallel;

/// The most lines in one row that drawing order alone can hold together.
const MAX_DRAWN_LINES: usize = 16;
/// From baseline to baseline, in ems: the usual limit within a cell, and that for widely spaced lines.
const MAX_LEADING: f32 = 1.75;
const MAX_WIDE_LEADING: f32 = 2.2;

/// What is usual between the rows of one table.
pub struct Habits {
    /// From one row's baseline to the next, in ems.
    pitch: f32,
    /// Whether a line or a change of shading parts nearly all rows.
    is_bordered: bool,
    /// For each column, how far right its text reaches.
    limits: Vec<f32>,
    /// For each strip, whether it was drawn in among the one above, as the lines of cells side by side are.
    is_interleaved: Vec<bool>,
}

impl Body<'_, '_> {
    fn has_border(&self, at: usize) -> bool {
        let x = self.columns[0].centre();
        self.is_parted(&self.rules.horizontal, at, x) || self.is_parted(&self.rules.shade_edges, at, x)
    }

    /// Whether the strip just after `row` has a figure where `row` has one already.
    fn collides(&self, row: Range<usize>) -> bool {
        let is_value = |it: &&Placed<'_>| it.phrase.kind != Kind::Text;
        let mut values = self.placed[row.end].iter().filter(is_value);
        values.any(|value| self.in_row(&row).filter(is_value).any(|old| old.columns == value.columns))
    }

    pub(super) fn habits(&self) -> Habits {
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
    pub(super) fn continues(&self, row: Range<usize>, habits: &Habits) -> bool {
        let at = row.end;
        let next = &self.placed[at];
        let size = self.strips[at].size;
        let drop = self.strips[at].drop_from(&self.strips[at - 1]);
        if drop > MAX_WIDE_LEADING || self.collides(row.clone()) {
            return false;
        }
        // Each phrase that is under text of the row, with that text.
        let above = |it: &Placed<'_>| self.in_row(&row).rfind(|old| old.columns.contains(&it.columns.start));
        let pairs: Vec<_> = next.iter().filter_map(|it| Some((above(it)?, it))).collect();
        let is_cut = |lines: &Parallel| match &pairs[..] {
            [] => self.is_parted(lines, at, next[0].phrase.centre()),
            // A line that only underlines the words above is no border.
            _ => pairs.iter().any(|(old, _)| {
                [old.phrase.centre(), old.phrase.right + 0.3 * size]
                    .iter()
                    .all(|&x| self.is_parted(lines, at, x))
            }),
        };
        if is_cut(&self.rules.horizontal) {
            return false;
        }
        let is_unbroken = habits.is_bordered && !self.has_border(at);
        // A line of a label goes with the nearer of the lines around it.
        let leans_down = next.len() == 1
            && self.strips.get(at + 1).is_some_and(|it| it.drop_from(&self.strips[at]) < drop - 0.1);
        let is_tight = drop < 0.9 * habits.pitch && !leans_down;
        let is_label_only = self.in_row(&row).all(|it| it.columns.start == 0 && !it.phrase.ends_with(":"));
        if pairs.is_empty() {
            return !is_cut(&self.rules.shade_edges)
                && (is_tight || is_unbroken || is_label_only && drop < 1.35);
        }
        let is_drawn_on = habits.is_interleaved[at]
            && pairs.iter().all(|(old, new)| old.phrase.is_drawn_before(&new.phrase));
        // Figures that are centred beside a label of two lines stand above its second.
        let is_raised = |it: &Placed<'_>| it.phrase.words[0].y < next[0].phrase.words[0].y - 0.35 * size;
        if is_drawn_on || is_label_only && drop < 1.5 && next.len() > 1 && next[1..].iter().all(is_raised) {
            return true;
        }
        let start_small = pairs.iter().all(|(_, new)| new.phrase.starts_with(char::is_lowercase));
        if drop > MAX_LEADING && !is_unbroken || is_cut(&self.rules.shade_edges) && !start_small {
            return false;
        }
        let is_value = |it: &Placed<'_>| it.columns.start > 0 && it.phrase.kind != Kind::Text;
        let brings_values = next.iter().any(is_value);
        let has_label = next[0].columns.start == 0;
        let fills_row = has_label
            && pairs.len() > 1
            && self.in_row(&row).all(|old| next.iter().any(|it| it.columns == old.columns));
        pairs.iter().all(|(old, new)| {
            let wrap = self.wrap(old, new, at, habits);
            let reads_on = wrap.reads_on || wrap.is_aside && !brings_values;
            if wrap.is_new_label {
                false
            } else if fills_row {
                wrap.is_full && (is_tight || is_unbroken && reads_on)
            } else if has_label {
                let awaits_values = !self.in_row(&row).any(is_value);
                reads_on || wrap.is_full && (is_tight || is_unbroken || wrap.is_forced && awaits_values)
            } else {
                let is_sparse = next.len() + 1 < self.columns.len();
                reads_on
                    || !brings_values
                        && (is_tight || is_unbroken || wrap.is_full && is_sparse || self.columns.len() == 2)
            }
        })
    }

    /// `new` is on the strip `at`, under `old`.
    fn wrap(&self, old: &Placed<'_>, new: &Placed<'_>, at: usize, habits: &Habits) -> Wrap {
        let size = self.strips[at].size;
        let first = &new.phrase.words[0];
        let words = old.phrase.words;
        let reach = old.phrase.right + 0.3 * size + first.right - first.left;
        let is_full = reach > habits.limits[old.columns.start];
        let could_wrap = is_full || words.len() > 2;
        let starts_small = new.phrase.starts_with(char::is_lowercase);
        let is_restyled =
            words[words.len() - 1].glyphs[0].bold.zip(new.phrase.is_bold()).is_some_and(|(a, b)| a != b);
        // The rows of a section are all indented under its title.
        let opens_section = new.phrase.left > old.phrase.left + 0.3 * size
            && self.strips.get(at + 1).is_some_and(|it| it.left() > new.phrase.left - 0.3 * size);
        let has_no_room =
            self.columns.get(old.columns.end).is_some_and(|after| reach > after.outer_left - size);
        Wrap {
            is_full,
            is_forced: has_no_room && words.len() > 3 && !opens_section,
            reads_on: starts_small && could_wrap || is_unfinished(&old.phrase),
            is_aside: new.phrase.starts_with(|ch| ch == '(') && could_wrap,
            is_new_label: new.columns.start == 0
                && (old.phrase.ends_with(":") || is_restyled && !starts_small),
        }
    }
}

/// The signs that a phrase is the next line of the one above it.
struct Wrap {
    /// Its first word would have made the line above the longest in the column.
    is_full: bool,
    /// That word would have run into the next column.
    is_forced: bool,
    /// The words of the two make one phrase.
    reads_on: bool,
    /// It starts with a bracket.
    is_aside: bool,
    /// A colon or a change of weight parts the two.
    is_new_label: bool,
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
