//! What the check of an answer comes to, and how a model is asked to mend it.

use std::collections::HashSet;
use std::ops::Range;

use reigner_core::event::{Calculation, Citation};
use reigner_core::finding::{Finding, FindingKind};

/// What the check of an answer found.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Verdict {
    /// In the order of the answer. Their reasons have a document's words, so hooks must see them.
    pub findings: Vec<Finding>,
    /// The citations that the answer marks; or, if it marks none, those of this round and those that back its figures.
    pub sources: Vec<Citation>,
    /// Whether the answer marks any citation that holds.
    pub marks_sources: bool,
    /// It marks none, and has no figure that one backs.
    pub cites_nothing: bool,
    /// The formulas that back its derived figures.
    pub calculations: Vec<Calculation>,
    /// Its sentences that have no figure, which only a reader can compare with their quotes.
    pub assertions: Vec<Assertion>,
}

/// A sentence with no figure.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assertion {
    /// In the answer, in bytes.
    pub place: Range<usize>,
    /// The citations that it should follow from.
    pub numbers: Vec<u32>,
}

impl Verdict {
    /// The text of each finding, in order and without repeats.
    pub fn unsupported(&self) -> Vec<String> {
        let mut seen = HashSet::new();
        let about_a_part = self.findings.iter().filter(|finding| finding.kind != FindingKind::Uncited);
        about_a_part.map(|finding| finding.text.clone()).filter(|text| seen.insert(text.clone())).collect()
    }

    /// Adds the finding that the answer cites nothing, if that is so. A question back need not cite anything.
    pub fn require_citation(&mut self) {
        if self.cites_nothing {
            let reason = "the answer cites nothing, so none of it was checked".to_owned();
            self.findings.insert(0, Finding::new(FindingKind::Uncited, "", 0..0, reason));
        }
    }

    /// What the model is told, once, when there are findings.
    pub fn repair_request(&self) -> String {
        let mut lines: Vec<String> = self.findings.iter().map(|finding| format!("- {finding}.")).collect();
        lines.extend(self.findings.iter().map(|finding| advice(finding.kind).to_owned()));
        let mut seen = HashSet::new();
        lines.retain(|line| seen.insert(line.clone()));
        format!(
            "Your answer has not been shown, because it failed the citation check.\n{}\nThen give the whole answer \
             again. Do not mention this check.",
            lines.join("\n")
        )
    }
}

fn advice(kind: FindingKind) -> &'static str {
    match kind {
        FindingKind::Unbacked => {
            "A figure must be in the `value` of the citation that it is marked with, or be the result of a \
             calculation on cited values. Cite it, calculate it, correct it or its marker, or take it out."
        }
        FindingKind::UnknownMarker => "Use only the numbers of citations that were accepted.",
        FindingKind::StaleMarker => {
            "Where sources have changed or gone since you read them, search again and cite what they say now."
        }
        FindingKind::Quotation => "Copy quoted words exactly, or take the quotation marks away.",
        FindingKind::NotInForce => {
            "Say that the text is struck out or hidden, or cite the text that is in force."
        }
        FindingKind::Uncited => {
            "Cite the passages that the answer rests on. If there are none, say so again."
        }
        _ => {
            "Cite the figure or the words that the claim is about, or make the claim say what the source says."
        }
    }
}
