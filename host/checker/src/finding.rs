//! What the check of an answer finds, and how a model is asked to mend it.

use std::collections::HashSet;

use reigner_core::event::{Calculation, Citation};

/// What the check of an answer found.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Verdict {
    /// In the order of the answer.
    pub findings: Vec<Finding>,
    /// The citations that the answer marks; or, if it marks none, those of this round.
    pub sources: Vec<Citation>,
    /// Whether the answer marks any citation that holds.
    pub marks_sources: bool,
    /// The formulas that back its derived figures.
    pub calculations: Vec<Calculation>,
}

/// One thing in an answer that did not pass.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub kind: FindingKind,
    /// The figure as it is written, or the marker as `[n]`.
    pub text: String,
    /// Where it starts in the answer, in bytes.
    pub offset: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FindingKind {
    /// No citation or calculation gives this figure.
    UnbackedFigure,
    /// No citation has this marker's number.
    UnknownMarker,
    /// This marker's source has changed or gone since it was cited, and no longer has the quote.
    StaleMarker,
}

impl Verdict {
    /// The text of each finding, in order and without repeats.
    pub fn unsupported(&self) -> Vec<String> {
        self.distinct().map(|finding| finding.text.clone()).collect()
    }

    /// What the model is told, once, when there are findings.
    pub fn repair_request(&self) -> String {
        let mut findings: Vec<&Finding> = self.distinct().collect();
        findings.sort_by_key(|finding| finding.kind);
        let mut request =
            "Your answer has not been shown, because it failed the citation check.\n".to_owned();
        for alike in findings.chunk_by(|a, b| a.kind == b.kind) {
            let texts: Vec<&str> = alike.iter().map(|finding| finding.text.as_str()).collect();
            request += &format!("- {}\n", alike[0].kind.advice(&texts));
        }
        request + "Make any calls you need, then write the whole answer again. Do not mention this check."
    }

    fn distinct(&self) -> impl Iterator<Item = &Finding> {
        let mut seen = HashSet::new();
        self.findings.iter().filter(move |finding| seen.insert(finding.text.as_str()))
    }
}

impl FindingKind {
    fn advice(self, texts: &[&str]) -> String {
        match self {
            Self::UnbackedFigure => format!(
                "Nothing backs these figures: {}. Each must be in the `value` of the citation that it is marked \
                 with, or be a result of `calculate` on cited values. Cite it, calculate it, correct it or its \
                 marker, or take it out.",
                texts.join("; ")
            ),
            Self::UnknownMarker => format!(
                "These markers name no citation: {}. Use only numbers that `register_citation` returned.",
                texts.join(" ")
            ),
            Self::StaleMarker => format!(
                "The sources of these citations have changed or gone since you read them: {}. Search again, and \
                 cite what the documents say now.",
                texts.join(" ")
            ),
        }
    }
}
