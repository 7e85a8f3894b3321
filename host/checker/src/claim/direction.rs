//! The words that call a figure a gain or a loss, and a rise or a fall.

use super::Clause;
use crate::words::{Word, words};

pub(crate) const GAINS: &str = "profit income earnings earned eps gain surplus inflow provided generated";
pub(crate) const LOSSES: &str = "loss lost deficit outflow used";
pub(crate) const RISES: &str = "increase increased increasing rose rise rising grew growth up higher";
pub(crate) const FALLS: &str = "decrease decreased decreasing fell fall falling decline declined declining drop dropped down \
    lower reduction reduced";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Direction {
    Up,
    Down,
}

impl Direction {
    pub fn of_sign(is_negative: bool) -> Self {
        if is_negative { Self::Down } else { Self::Up }
    }

    /// The direction that `words` have, unless they have both or neither.
    pub fn of_words<'a>(
        words: impl Iterator<Item = &'a Word<'a>> + Clone,
        up: &str,
        down: &str,
    ) -> Option<Self> {
        match (words.clone().any(|word| word.is_in(up)), words.into_iter().any(|word| word.is_in(down))) {
            (true, false) => Some(Self::Up),
            (false, true) => Some(Self::Down),
            _ => None,
        }
    }
}

/// Whether a clause calls its figure a gain or a loss. "Fell by 5" says neither, whatever fell.
pub(crate) fn outcome(clause: &Clause) -> Option<Direction> {
    if change(clause).is_some() || words(clause.lead).last().is_some_and(|word| word.is_in("by")) {
        return None;
    }
    let next = words(clause.tail);
    let lead = words(clause.comparison().unwrap_or(clause.lead));
    // "Despite the loss, rent was 5": only the last part names the figure.
    let has_content = |part: &&[Word]| part.iter().any(Word::is_content);
    let subject = lead.rsplit(|word| word.is_in(", ; while but")).find(has_content).unwrap_or_default();
    let headings: Vec<Word> = clause.headings.iter().flat_map(|heading| words(heading)).collect();
    outcome_of(&[subject, &next[..next.len().min(2)], &headings].concat())
}

pub(crate) fn outcome_of(words: &[Word]) -> Option<Direction> {
    let is_tax = |at: usize| words.get(at + 1).is_some_and(|next| next.is_in("tax statement"));
    let kept = words.iter().enumerate().filter(|(at, _)| !is_tax(*at)).map(|(_, word)| word);
    Direction::of_words(kept, GAINS, LOSSES)
}

/// Whether a clause calls its figure a rise or a fall. "Rose to 5" gives a level, and not the rise.
pub(crate) fn change(clause: &Clause) -> Option<Direction> {
    const BETWEEN: &str = "by of a an about approximately roughly around nearly almost just over only";
    let before = words(clause.around[0]);
    let previous = before.iter().rev().find(|word| !word.is_in(BETWEEN));
    let after = words(clause.tail);
    let next = after
        .first()
        .filter(|word| word.is_in("increase decrease rise fall decline drop growth reduction higher lower"));
    // "Growth of 5%" may be said of a negative rate, but only with its minus sign.
    Direction::of_words(previous.into_iter().chain(next), RISES, FALLS)
}

pub(crate) fn is_change(word: &Word) -> bool {
    word.is_in(RISES) || word.is_in(FALLS)
}

pub(crate) fn is_negative_word(word: &Word) -> bool {
    word.is_in(LOSSES) || word.is_in(FALLS) || word.is_in("less negative negatively unfavorable unfavourable")
}
