//! Whether a claim's own words say something else of a figure than its source does.
//!
//! Each rule flags what is contradicted, and never what is only unconfirmed. So it reads a claim narrowly for what
//! speaks against the source, and widely for what speaks for it.

pub(crate) mod document;
mod label;
pub(crate) mod measure;
pub(crate) mod place;
pub(crate) mod sign;
mod spelling;

use reigner_core::finding::FindingKind;

use crate::claim::{Claim, Clause};
use crate::notation::Sign;
use crate::support::{Place, SourceFigure, Support};
use crate::words::words;

/// A figure of an answer, with all that the answer says of it.
pub(crate) struct Statement<'a> {
    pub claim: &'a Claim,
    pub clause: Clause<'a>,
    pub sign: Sign,
    /// It stands in a list or a table, and a calculation subtracts it. A minus sign may then show only that.
    pub is_subtracted: bool,
    pub currency: Option<&'static str>,
    /// The question, and the part of the answer before this sentence.
    pub context: [&'a str; 2],
    /// Whether a reason may give a figure that was not cited. A hook may have hidden it.
    pub may_disclose: bool,
}

/// A finding that has no place in the answer yet.
#[derive(Clone, Debug)]
pub(crate) struct Objection {
    pub kind: FindingKind,
    pub reason: String,
}

impl Objection {
    pub fn new(kind: FindingKind, reason: impl Into<String>) -> Self {
        Self { kind, reason: reason.into() }
    }
}

/// What speaks against a statement whose digits, scale and percent sign `figure` backs.
pub(crate) fn against(statement: &Statement, support: &Support, figure: &SourceFigure) -> Option<Objection> {
    let not_in_force = figure.mark.filter(|_| !says_not_in_force(&statement.clause)).map(|mark| {
        Objection::new(
            FindingKind::NotInForce,
            format!("this figure is {mark} in the source, so it is not in force"),
        )
    });
    not_in_force
        .or_else(|| place::against(statement, support, figure))
        .or_else(|| measure::against_currency(statement, &figure.currencies, &describe(support, figure)))
        .or_else(|| sign::against(statement, support, figure))
}

/// Whether the words of a sentence say that something was struck out, hidden or replaced.
pub(crate) fn speaks_of_removal(text: &str) -> bool {
    const REMOVAL: &str = "struck strike strikethrough stricken crossed deleted removed hidden invisible replaced \
        superseded withdrawn formerly former previously previous originally original old earlier longer";
    text.contains("~~") || text.contains('⟦') || words(text).iter().any(|word| word.is_in(REMOVAL))
}

fn says_not_in_force(clause: &Clause) -> bool {
    let is_denied = words(clause.lead).iter().rev().take(2).any(|word| word.is_in("not from instead than"));
    is_denied || clause.everything().any(speaks_of_removal)
}

/// A figure as the reader is shown it: with its labels, if it is a cell.
pub(crate) fn describe(support: &Support, figure: &SourceFigure) -> String {
    match figure.place {
        Place::Cell { grid, row, column } => support.grids[grid].cell(row, column).with_text(),
        _ => figure.written.clone(),
    }
}
