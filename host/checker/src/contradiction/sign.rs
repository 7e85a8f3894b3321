//! Signs, whether they are written as a minus, as a loss or as a fall.
//!
//! Accounts bracket what is paid out, so "capex was $1,577" says nothing against `(1,577)`.

use reigner_core::finding::FindingKind;

use super::place::Spot;
use super::{Objection, Statement, describe};
use crate::claim::Clause;
use crate::claim::direction::{
    Direction, FALLS, GAINS, LOSSES, RISES, change, is_negative_word, outcome, outcome_of,
};
use crate::notation::Sign;
use crate::support::{SourceFigure, Support};
use crate::words::{Word, words};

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
    let signs = match Spot::of(support, figure) {
        Some(spot) => of_cell(spot, figure),
        None => of_prose(&support.clauses(figure)?.0, figure),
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
    let is_deducted = || {
        statement.is_subtracted
            || clause.own().any(|text| words(text).first().is_some_and(|word| word.is_in("less minus")))
    };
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

fn of_cell(Spot { grid, row, column }: Spot, figure: &SourceFigure) -> Signs {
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
        (true, None) => {
            let may_be_gain =
                |word: &Word| word.is_in(GAINS) || word.is_in("sale disposal benefit credit interest");
            (!all.iter().any(may_be_gain)).then_some(Direction::Down)
        }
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
