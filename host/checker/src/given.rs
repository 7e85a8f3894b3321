//! What an answer may repeat without citing it: the user's own figures, and names such as `3M`.

use std::collections::BTreeSet;

use crate::backing::{magnitude, same};
use crate::figure::{Figure, Spacing, figures};
use crate::nominal::{Nominal, Nominals};
use crate::{Ledger, spelled};

pub(crate) struct Given {
    figures: Vec<Figure>,
    names: BTreeSet<String>,
}

impl Given {
    pub fn of(ledger: &Ledger) -> Self {
        let sources = ledger.citations.iter().flat_map(|citation| {
            [Some(&citation.source), citation.origin.as_ref().map(|origin| &origin.file)]
                .into_iter()
                .flatten()
        });
        let texts = ledger.questions.iter().chain(sources);
        let words = texts.flat_map(|text| text.split(|c: char| !c.is_ascii_alphanumeric()));
        let names = words.filter(|word| word.ends_with(|c: char| c.is_ascii_alphabetic()));
        let mut asked = Vec::new();
        for question in &ledger.questions {
            let nominals = Nominals::of(question);
            // To ask about 3M, Q3 or May 3 is not to give the figure three.
            let is_quantity = |figure: &Figure| {
                !may_be_name(figure)
                    && nominals
                        .kind_of(figure)
                        .is_none_or(|nominal| nominal == Nominal::Name && figure.value >= 100.0)
            };
            let written =
                [Spacing::Tight, Spacing::Loose].into_iter().flat_map(|spacing| figures(question, spacing));
            asked.extend(written.chain(spelled::figures(question)).filter(is_quantity));
        }
        Self { figures: asked, names: names.map(str::to_ascii_lowercase).collect() }
    }

    pub fn has_name(&self, written: &str) -> bool {
        self.names.contains(&written.to_ascii_lowercase())
    }

    pub fn has_figure(&self, figure: &Figure) -> bool {
        self.figures
            .iter()
            .any(|given| given.percent == figure.percent && same(magnitude(given), magnitude(figure)))
    }
}

/// Whether it is one digit and a letter.
pub(crate) fn may_be_name(figure: &Figure) -> bool {
    figure.scale != 0 && figure.span.len() == 2
}
