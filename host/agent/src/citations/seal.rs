//! Finding again the lines of a citation that a hook rewrote, without keeping their words.

use std::sync::Arc;

use reigner_core::event::{Citation, Grounding};
use reigner_core::evidence::{Content, Evidence};
use reigner_core::files::sha256;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Refusal;
use super::passage::{Listing, Searchable};
use super::register::{changed, todays};

/// Digests of the lines that were checked. A short secret can be guessed from a digest, so this is never exported.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct Seal {
    /// Of the citation as the log has it.
    shown: String,
    lines: Vec<Print>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
struct Print {
    length: usize,
    /// Of its bytes, so that few places need hashing.
    sum: u64,
    sha256: String,
}

impl Seal {
    pub fn new(checked: &Citation, shown: &Citation) -> Self {
        let lines = checked.quote.lines().map(|line| line.trim_matches('…').trim());
        let print = |line: &str| Print {
            length: line.len(),
            sum: line.bytes().map(u64::from).sum(),
            sha256: sha256(line.as_bytes()),
        };
        let lines = lines.filter(|line| line.contains(char::is_alphanumeric)).map(print).collect();
        Self { shown: digest(shown), lines }
    }

    pub fn is_of(&self, citation: &Citation) -> bool {
        self.shown == digest(citation)
    }

    /// Whether the citation's source still has each line.
    pub fn holds(&self, citation: &Citation, evidence: &[Arc<dyn Evidence>]) -> Result<(), Refusal> {
        let exhibit = todays(&citation.source, evidence)?;
        let has_lines = |text: &Searchable| self.lines.iter().all(|line| line.is_in(text));
        let holds = match &exhibit.content {
            Content::Original(original) => has_lines(&Searchable::text(&original.text, None)),
            Content::Section { original, .. } | Content::Fields { original, .. }
                if citation.grounding == Some(Grounding::Source) =>
            {
                original.as_ref().is_some_and(|original| has_lines(&Searchable::text(&original.text, None)))
            }
            Content::Section { text, .. } => has_lines(&Searchable::text(text, None)),
            Content::Fields { fields, .. } => {
                has_lines(&Searchable::listing(&Listing::of(&Value::Object(fields.clone()))))
            }
        };
        if holds { Ok(()) } else { Err(changed(&exhibit.path)) }
    }
}

impl Print {
    fn is_in(&self, text: &Searchable) -> bool {
        let (bytes, mut sum) = (text.text.as_bytes(), 0);
        (0..bytes.len()).any(|last| {
            sum += u64::from(bytes[last]);
            sum -= last.checked_sub(self.length).map_or(0, |left| u64::from(bytes[left]));
            let window = (last + 1).checked_sub(self.length).and_then(|start| text.text.get(start..=last));
            // `holds` matches numbers whole: a line that ended in 500 is not in one that ends in 5000.
            sum == self.sum
                && window.is_some_and(|line| sha256(line.as_bytes()) == self.sha256 && text.holds(line))
        })
    }
}

fn digest(citation: &Citation) -> String {
    sha256(json!(citation).to_string().as_bytes())
}
