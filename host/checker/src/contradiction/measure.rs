//! Scale, percent and currency.

use reigner_core::finding::FindingKind;
use reigner_core::table::{Measure, may_be_same_currency};

use super::{Objection, Statement};
use crate::backing::CitedFigure;
use crate::claim::Claim;
use crate::support::SourceFigure;

/// How a source's figure stands to a claim.
pub(crate) enum Match {
    Backs,
    /// It has the claim's digits, with another scale or percent sign.
    Differs(FindingKind),
    Unrelated,
}

pub(crate) fn compare(statement: &Statement, source: &SourceFigure) -> Match {
    let cited = &source.cited;
    let mut claim = statement.claim.clone();
    let clause = &statement.clause;
    let is_bare = claim.figure.scale == 0 && !claim.figure.percent;
    if is_bare && cited.figure.scale > 0 {
        let headed = heading_measure(statement);
        claim.figure.percent = headed.is_percent() && clause.is_cell && !claim.figure.currency;
        if let Some(scale) = headed.scale {
            claim.implied_scales = vec![scale.exponent()];
            claim.figure.scale = scale.exponent();
            claim.hedged |= claim.figure.numeral.canonical.trim_matches(['0', '.']).len() == 1;
        } else if clause.is_cell || clause.is_operand {
            // A formula or a table may count in millions without saying so.
            claim.implied_scales.extend([3, 6, 9]);
        }
    }
    // `5m` may be metres.
    let may_be_unit = !claim.figure.currency && claim.figure.span.end - claim.figure.numeral.span.end <= 2;
    let is_percent_of_amount = claim.figure.percent && source.is_amount;
    let is_money_of_percent = cited.figure.percent && statement.currency.is_some();
    let lenient = CitedFigure { is_unscaled: cited.is_unscaled && !may_be_unit, ..cited.clone() };
    if !is_percent_of_amount && !is_money_of_percent && lenient.backs(&claim) {
        return Match::Backs;
    }
    if !has_digits(cited, &claim) {
        return Match::Unrelated;
    }
    Match::Differs(if claim.figure.percent == cited.figure.percent {
        FindingKind::Scale
    } else {
        FindingKind::Percent
    })
}

/// Whether `cited` would back `claim` at some scale, and with or without a percent sign.
fn has_digits(cited: &CitedFigure, claim: &Claim) -> bool {
    let mut digits = CitedFigure { is_unscaled: false, ..cited.clone() };
    digits.figure.scale = 0;
    digits.figure.percent = false;
    let mut claim = claim.clone();
    claim.figure.percent = false;
    if claim.figure.scale != 0 {
        // As millions, the claim is compared with the digits moved both up and down, by each scale that a table may have.
        claim.figure.scale = 6;
    }
    digits.backs(&claim)
}

/// What the headings of a claim's cell, or the line that leads up to it, say that it is counted in.
fn heading_measure(statement: &Statement) -> Measure {
    let clause = &statement.clause;
    let own = clause.headings.iter().copied().chain(clause.lead.contains(':').then_some(clause.lead));
    let stated = own.map(Measure::stated_in).fold(Measure::default(), Measure::or);
    let outer = clause.parents.iter().map(|parent| Measure::stated_in(parent)).find(|it| it.scale.is_some());
    stated.or(outer.unwrap_or_default())
}

pub(crate) fn objection(kind: FindingKind, source: &SourceFigure, described: &str) -> Objection {
    let figure = &source.cited.figure;
    if let Some(name) =
        scale_name(figure.scale).filter(|_| source.has_inferred_scale && kind == FindingKind::Scale)
    {
        return Objection::new(kind, format!("the source has {described}, among figures in {name}"));
    }
    let remark = match kind {
        FindingKind::Percent if figure.percent => ", which is a percentage",
        FindingKind::Percent => ", which is not a percentage",
        _ if figure.scale == 0 && !figure.percent => ", which has no scale",
        _ => ", which is another scale",
    };
    Objection::new(kind, format!("the source has {described}{remark}"))
}

/// `known` has the currencies that the source may mean.
pub(crate) fn against_currency(statement: &Statement, known: &[&str], described: &str) -> Option<Objection> {
    let headed = || heading_measure(statement).currency().filter(|_| !statement.claim.figure.percent);
    let said = statement.currency.or_else(headed)?;
    let first = known.first()?;
    known.iter().all(|known| !may_be_same_currency(known, said)).then(|| {
        Objection::new(
            FindingKind::Currency,
            format!("the source has {described}, in {first} and not in {said}"),
        )
    })
}

pub(crate) fn scale_name(exponent: i32) -> Option<&'static str> {
    [(3, "thousands"), (6, "millions"), (9, "billions"), (12, "trillions")]
        .iter()
        .find(|it| it.0 == exponent)
        .map(|it| it.1)
}
