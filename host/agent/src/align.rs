//! Finds the place in an edited text that corresponds to a place in the original.

use std::ops::Range;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

/// Two changes with fewer bytes between them count as one. Such a short match is likely chance, like a space in a masked name.
const LEAST_SHARED: usize = 8;
/// Changes are joined only up to this many bytes, or a list of masks would become one change.
const LONGEST_JOINED: usize = 256;
/// After this the comparison is coarser: changes are larger, and none is missed.
const DIFF_TIMEOUT: Duration = Duration::from_millis(500);

/// The bytes of one text, and those of the other that stand in their place.
#[derive(Clone, Debug)]
pub(crate) struct Change {
    pub from: Range<usize>,
    pub to: Range<usize>,
}

/// The change that `offset` of `from` is inside. In text that both share, it is empty and marks the same place in each.
pub(crate) fn change_at(from: &str, to: &str, offset: usize) -> Change {
    let start = Change { from: 0..0, to: 0..0 };
    let [old, new] = [from, to].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let lines = if old.len() == new.len() { paired(&old, &new) } else { changes(&old, &new, &start) };
    let at = lines.partition_point(|line| line.from.end < offset);
    let mut before = lines[..at].last().cloned().unwrap_or(start);
    // Comparing words is slow, so it is done only for the changed lines around the offset.
    if let Some(line) = lines.get(at).filter(|line| line.from.start <= offset) {
        before = Change { from: line.from.start..line.from.start, to: line.to.start..line.to.start };
        for change in joined(changes(&words(&from[line.from.clone()]), &words(&to[line.to.clone()]), &before))
        {
            if change.from == (offset..offset) || (change.from.start < offset && offset < change.from.end) {
                return change;
            }
            if change.from.end <= offset {
                before = change;
            }
        }
    }
    let place = before.to.end + offset - before.from.end;
    Change { from: offset..offset, to: place..place }
}

/// The lines that differ from the line of the same number.
fn paired(old: &[&str], new: &[&str]) -> Vec<Change> {
    let mut last = Change { from: 0..0, to: 0..0 };
    let pairs = old.iter().zip(new).filter_map(|(old, new)| {
        last = last.then(old.len(), new.len());
        (old != new).then(|| last.clone())
    });
    pairs.collect()
}

/// The changes between two runs of pieces that start at the end of `after`.
fn changes(old: &[&str], new: &[&str], after: &Change) -> Vec<Change> {
    let bytes = |pieces: &[&str]| pieces.iter().map(|piece| piece.len()).sum();
    let mut last = after.clone();
    let steps = capture_diff_slices_deadline(Algorithm::Myers, old, new, Some(Instant::now() + DIFF_TIMEOUT));
    let changes = steps.into_iter().filter_map(|step| {
        last = last.then(bytes(&old[step.old_range()]), bytes(&new[step.new_range()]));
        (step.tag() != DiffTag::Equal).then(|| last.clone())
    });
    changes.collect()
}

fn joined(mut changes: Vec<Change>) -> Vec<Change> {
    changes.dedup_by(|next, last| {
        let joins =
            next.from.start - last.from.end < LEAST_SHARED && next.to.end - last.to.start <= LONGEST_JOINED;
        if joins {
            last.from.end = next.from.end;
            last.to.end = next.to.end;
        }
        joins
    });
    changes
}

impl Change {
    /// The next so many bytes of each text.
    fn then(&self, from: usize, to: usize) -> Self {
        Self { from: self.from.end..self.from.end + from, to: self.to.end..self.to.end + to }
    }
}

/// Runs of ASCII letters and digits, and every other character alone, as not every script has spaces.
fn words(mut text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    while let Some(first) = text.chars().next() {
        let run = text.bytes().take_while(u8::is_ascii_alphanumeric).count();
        let (word, rest) = text.split_at(run.max(first.len_utf8()));
        words.push(word);
        text = rest;
    }
    words
}
