//! Signs, whether they are written as a minus, as a loss or as a fall.
//!
//! Accounts bracket what is paid out, so "capex was $1,577" says nothing against `(1,577)`.

use reigner_core::finding::FindingKind;

use super::{Objection, Statement, describe};
use crate::claim::Clause;
use crate::notation::Sign;
use crate::support::{Place, SourceFigure, Support};
use crate::words::{Word, words};

const GAINS: &str = "profit income earnings earned eps gain surplus inflow provided generated";
const LOSSES: &str = "loss lost deficit outflow used";
const RISES: &str = "increase increased increasing rose rise rising grew growth up higher";
const FALLS: &str = "decrease decreased decreasing fell fall falling decline declined declining drop dropped down \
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
    fn of_words<'a>(words: impl Iterator<Item = &'a Word<'a>> + Clone, up: &str, down: &str) -> Option<Self> {
        match (words.clone().any(|word| word.is_in(up)), words.into_iter().any(|word| word.is_in(down))) {
            (true, false) => Some(Self::Up),
            (false, true) => Some(Self::Down),
            _ => None,
        }
    }
}

/// What a source says of a figure's sign.
#[derive(Default)]
pub(crate) struct Signs {
    /// A minus sign in the claim would be wrong.
    pub is_positive: bool,
    /// A plus sign in the claim would be wrong.
    pub is_negative: bool,
    /// Whether it is a gain or a loss.
    pub outcome: Option<Direction>,
    /// Whether it is a rise or a fall.
    pub change: Option<Direction>,
}

pub(super) fn against(statement: &Statement, support: &Support, figure: &SourceFigure) -> Option<Objection> {
    let signs = match figure.place {
        Place::Cell { grid, row, column } => of_cell(support, figure, grid, row, column),
        _ => of_prose(&support.clauses(figure)?.0, figure),
    };
    let remark = contradicts(statement, &signs)?;
    Some(Objection::new(
        FindingKind::Sign,
        format!("the source has {}, which is {remark}", describe(support, figure)),
    ))
}

/// What the figure is, if the statement says the opposite.
pub(crate) fn contradicts(statement: &Statement, signs: &Signs) -> Option<&'static str> {
    let clause = &statement.clause;
    if clause.is_operand {
        return None;
    }
    let is_deducted =
        || clause.own().any(|text| words(text).first().is_some_and(|word| word.is_in("less minus")));
    let opposes = |said: Option<Direction>, known: Option<Direction>| {
        known.filter(|known| said.is_some_and(|said| said != *known))
    };
    match statement.sign {
        Sign::Minus => return (signs.is_positive && !is_deducted()).then_some("not negative"),
        Sign::Plus if signs.is_negative => return Some("negative"),
        _ => {}
    }
    let outcome = opposes(outcome(clause), signs.outcome).map(|known| match known {
        Direction::Up => "not a loss or an outflow",
        Direction::Down => "a loss or an outflow",
    });
    outcome.or(opposes(change(clause), signs.change).map(|known| match known {
        Direction::Up => "a rise",
        Direction::Down => "a fall",
    }))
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

fn outcome_of(words: &[Word]) -> Option<Direction> {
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

fn of_prose(clause: &Clause, figure: &SourceFigure) -> Signs {
    let is_negative = figure.sign == Sign::Minus;
    let outcome = if is_negative { outcome(clause).map(|_| Direction::Down) } else { outcome(clause) };
    let has_negative_words = clause.everything().flat_map(words).any(|word| is_negative_word(&word));
    Signs {
        is_positive: matches!(figure.sign, Sign::Unwritten | Sign::Plus)
            && (!has_negative_words || change(clause).or(outcome) == Some(Direction::Up)),
        is_negative,
        outcome: outcome.filter(|it| figure.sign != Sign::Unclear || *it == Direction::Down),
        change: change(clause).filter(|_| !is_negative),
    }
}

pub(super) fn is_change(word: &Word) -> bool {
    word.is_in(RISES) || word.is_in(FALLS)
}

fn is_negative_word(word: &Word) -> bool {
    word.is_in(LOSSES) || word.is_in(FALLS) || word.is_in("less negative negatively unfavorable unfavourable")
}

fn of_cell(support: &Support, figure: &SourceFigure, grid: usize, row: usize, column: usize) -> Signs {
    let grid = &support.grids[grid];
    let is_negative = figure.sign == Sign::Minus;
    let label = grid.rows[row].labels.join(" ");
    let headings = grid.headings(row, column).join(" ");
    let all = words(&label);
    // In "Income (loss)", the word in brackets goes with the figures in brackets.
    let is_bracketed = |word: &Word| {
        label[..word.span.start].matches('(').count() > label[..word.span.start].matches(')').count()
    };
    let (bracketed, plain): (Vec<Word>, Vec<Word>) = all.iter().cloned().partition(is_bracketed);
    let alternative = Direction::of_words(bracketed.iter(), GAINS, &format!("{LOSSES} expense"));
    let named = outcome_of(&plain);
    let outcome = match (is_negative, named) {
        (true, _) if alternative.is_some() => alternative,
        (false, _) | (true, Some(Direction::Down)) => named,
        // A row that is in brackets throughout is only set out as a deduction, as interest income is among expenses.
        (true, Some(Direction::Up)) => {
            let mut figures =
                grid.rows[row].cells.iter().skip(1).filter(|(_, cell)| cell.contains(char::is_numeric));
            let is_deduction =
                figures.clone().count() > 1 && figures.all(|(_, cell)| cell.contains(['(', '-', '−']));
            let is_result = plain.iter().any(|word| word.is_in("net operating") && word.span.start == 0)
                && !plain.iter().any(|word| word.is_in("attributable gain"));
            let is_adjustment = plain.iter().any(|word| word.is_in("gain attributable"));
            (is_result || !is_deduction && !is_adjustment || all.iter().any(|word| word.is_in("profit")))
                .then_some(Direction::Down)
        }
        (true, None) => all
            .iter()
            .all(|word| !word.is_in(GAINS))
            .then_some(Direction::Down)
            .filter(|_| !all.iter().any(|word| word.is_in("sale disposal benefit credit interest"))),
    };
    let heading_words = words(&headings);
    let is_change = heading_words.iter().any(|word| word.is_in("change growth") || word.is_in(RISES))
        || figure.cited.figure.percent && all.iter().any(|word| word.is_in("change growth"));
    let named_change = Direction::of_words(plain.iter(), RISES, FALLS).filter(|_| !is_negative);
    let is_named_negative = plain.iter().any(is_negative_word) && named != Some(Direction::Up);
    Signs {
        is_positive: !is_negative && !is_named_negative,
        is_negative,
        outcome,
        change: named_change.or(is_change.then_some(Direction::of_sign(is_negative))),
    }
}
