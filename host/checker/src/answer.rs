//! The check of a finished answer: its figures, its markers and its quotations, and that it cites anything at all.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use reigner_core::event::{Citation, Grounding};
use reigner_core::evidence::{Evidence, Exhibit};
use reigner_core::finding::{Finding, FindingKind};
use reigner_core::marks;

use crate::cited_text::CitedText;
use crate::claim::Clause;
use crate::contradiction::document::Documents;
use crate::contradiction::{Objection, speaks_of_removal};
use crate::derived::Derived;
use crate::figures_check::FigureCheck;
use crate::markers::{self, Markers};
use crate::passage::parts;
use crate::quotation::{self, quotations};
use crate::support::Support;
use crate::text::ByteSet;
use crate::verdict::{Assertion, Verdict};
use crate::words::{terms, words};
use crate::{Ledger, quote, register};

/// How many citations of earlier questions are looked up in their documents when the answer does not mark them.
const MAX_UNMARKED: usize = 50;

/// An answer, ready to be checked.
pub(crate) struct Answer<'a> {
    pub text: &'a str,
    /// The text with spaces in place of its markers, its code and its emphasis.
    pub prose: String,
    pub markers: Markers,
    /// The markers and the code.
    pub skipped: ByteSet,
    pub ledger: &'a Ledger,
    pub supports: &'a [Support<'a>],
    pub documents: Documents<'a>,
}

impl Ledger {
    /// Checks an answer against its citations. `evidence` has the documents that they name: without those, a
    /// figure is compared only with its quote.
    pub fn check_answer(&self, text: &str, evidence: &dyn Evidence) -> Verdict {
        check(self, text, evidence)
    }
}

fn check(ledger: &Ledger, text: &str, evidence: &dyn Evidence) -> Verdict {
    let code = markers::code(text);
    let mentioned = Markers::of(text, &ByteSet::new(text, code.iter().cloned())).numbers();
    let recent = ledger.citations.len().saturating_sub(MAX_UNMARKED);
    let mut exhibits: HashMap<&str, Option<Exhibit>> = HashMap::new();
    let is_opened = |at: usize, citation: &Citation| {
        citation.grounding != Some(Grounding::Tool) && (at >= recent || mentioned.contains(&citation.number))
    };
    for (_, citation) in ledger.citations.iter().enumerate().filter(|(at, it)| is_opened(*at, it)) {
        exhibits.entry(&citation.source).or_insert_with(|| evidence.exhibit(&citation.source).ok().flatten());
    }
    let cited_text = |(at, citation): (usize, &Citation)| {
        let exhibit = exhibits.get(citation.source.as_str()).filter(|_| is_opened(at, citation))?;
        CitedText::of(citation, exhibit.as_ref()?)
    };
    let texts: Vec<Option<CitedText>> = ledger.citations.iter().enumerate().map(cited_text).collect();
    let alternatives_of = |(citation, cited): (&Citation, &Option<CitedText>)| {
        // No hook has seen the other rows, so a finding must not show them if a hook may hide text.
        let may_mean_other_rows = ledger.unquoted.contains(&citation.number) && !ledger.is_hooked;
        let original = cited.as_ref().and_then(|cited| cited.original).filter(|_| may_mean_other_rows);
        original.map(|original| register::alternatives(citation, original)).unwrap_or_default()
    };
    let alternatives: Vec<Vec<Citation>> = ledger.citations.iter().zip(&texts).map(alternatives_of).collect();
    let mut supports: Vec<Support> = Vec::new();
    for ((citation, cited), others) in ledger.citations.iter().zip(&texts).zip(&alternatives) {
        let support_of = |citation| Support::of(ledger, citation, cited.as_ref(), text);
        supports
            .push(Support { alternatives: others.iter().map(support_of).collect(), ..support_of(citation) });
    }

    let repeats = supports.iter().flat_map(|support| support.repeats.iter().cloned());
    let markers = Markers::of(text, &ByteSet::new(text, repeats.chain(code.iter().cloned())));
    let skipped: Vec<Range<usize>> =
        markers.all.iter().map(|marker| marker.span.clone()).chain(code).collect();
    let skipped = ByteSet::new(text, skipped);
    let prose = prose(text, &skipped);
    Answer { text, prose, markers, skipped, ledger, supports: &supports, documents: Documents::new(evidence) }
        .check()
}

/// `text` with spaces in place of what is `skipped` and of the marks of bold type, so that no offset moves.
fn prose(text: &str, skipped: &ByteSet) -> String {
    let mut prose = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        let is_bold = c == '*' && (text[at + 1..].starts_with('*') || text[..at].ends_with('*'));
        if c != '\n' && (is_bold || skipped.covers(&(at..at + 1))) {
            prose.extend(std::iter::repeat_n(' ', c.len_utf8()));
        } else {
            prose.push(c);
        }
    }
    prose
}

impl<'a> Answer<'a> {
    fn check(&self) -> Verdict {
        let evaluations = self.ledger.backed_evaluations();
        let derived = Derived::all(&evaluations, self.supports);
        let figures = FigureCheck::run(self, &derived);

        let mut numbers = self.markers.numbers();
        numbers.retain(|number| self.ledger.citation(*number).is_some());
        let marks_sources = !numbers.is_empty();
        if !marks_sources {
            numbers.extend(self.ledger.this_round.iter().chain(&figures.cited));
        }
        let sources: Vec<&Support> = numbers.iter().filter_map(|number| self.support(*number)).collect();

        let mut findings = figures.findings;
        findings.extend(self.marker_findings());
        findings.extend(self.quotation_findings(&sources));
        let mut assertions = Vec::new();
        for sentence in &self.markers.sentences {
            let has_figure = figures.amounts.iter().any(|amount| sentence.contains(&amount.start));
            if !has_figure {
                findings.extend(self.sentence_finding(sentence));
                assertions.extend(self.assertion(sentence, &numbers));
            }
        }
        findings.sort_by_key(|finding| finding.start);
        let shown = |support: &&Support| {
            figures.shown.get(&support.citation.number).unwrap_or(support.citation).clone()
        };
        let steps: BTreeSet<usize> =
            figures.results.iter().flat_map(|at| derived[*at].steps.iter().chain([at])).copied().collect();
        Verdict {
            findings,
            sources: sources.iter().map(shown).collect(),
            marks_sources,
            cites_nothing: !marks_sources && figures.cited.is_empty() && steps.is_empty(),
            calculations: steps.into_iter().map(|at| evaluations[at].calculation.clone()).collect(),
            assertions,
        }
    }

    pub fn support(&self, number: u32) -> Option<&'a Support<'a>> {
        self.supports.iter().find(|support| support.citation.number == number)
    }

    /// The citations that are marked from `offset` to the end of its sentence.
    pub fn marked_after(&self, offset: usize) -> Vec<&'a Support<'a>> {
        self.markers.after(offset).filter_map(|number| self.support(number)).collect()
    }

    fn marker_findings(&self) -> impl Iterator<Item = Finding> {
        let numbered =
            self.markers.all.iter().flat_map(|marker| marker.numbers.iter().map(move |it| (marker, it)));
        numbered.filter(|(_, number)| self.ledger.citation(**number).is_none()).map(|(marker, number)| {
            let (kind, reason) = if self.ledger.stale.contains(number) {
                (FindingKind::StaleMarker, "its source has changed or gone since it was cited")
            } else {
                (FindingKind::UnknownMarker, "no accepted citation has this number")
            };
            let mut finding = Finding::new(kind, self.text, marker.span.clone(), reason.to_owned());
            finding.text = format!("[{number}]");
            finding
        })
    }

    fn quotation_findings(&self, sources: &[&Support]) -> Vec<Finding> {
        let finding = |place: Range<usize>| {
            let words = &self.prose[place.clone()];
            let marked = self.marked_after(place.start);
            // With no marker, a few words in quotation marks are a term, or what the model searched for.
            let is_term = words.split_whitespace().count() < 3 || self.ledger.was_looked_up(words);
            let texts = sources
                .iter()
                .flat_map(|it| [it.citation.quote.as_str(), it.text, it.original.map_or("", |it| &it.file)]);
            let mut texts = texts.chain(self.ledger.questions.iter().map(String::as_str));
            if marked.is_empty() && is_term || texts.any(|text| quotation::is_in(text, words)) {
                return None;
            }
            let reason = match marked.first() {
                Some(support) => format!(
                    "no cited source has these words; [{}] has “{}”",
                    support.citation.number, support.citation.quote
                ),
                None => "no cited source has these words".to_owned(),
            };
            Some(Finding::new(FindingKind::Quotation, self.text, place, reason))
        };
        quotations(&self.prose).filter_map(finding).collect()
    }

    /// What speaks against a sentence that has markers and no figure: it names another document, or rests on words
    /// that are struck out.
    fn sentence_finding(&self, sentence: &Range<usize>) -> Option<Finding> {
        let text = &self.prose[sentence.clone()];
        let marked = self.marked_after(sentence.start);
        let clause = Clause { lead: text, ..Default::default() };
        let objections = marked.iter().map(|support| {
            let not_in_force = || {
                let mark = support.citation.mark.filter(|_| rests_on_marked_words(text, support))?;
                let reason = format!("the cited words are {mark} in the source, so they are not in force");
                Some(Objection::new(FindingKind::NotInForce, reason))
            };
            not_in_force().or_else(|| self.documents.against(&clause, support))
        });
        let objections: Vec<_> = objections.collect();
        let is_unanimous = objections.iter().all(Option::is_some);
        let objection =
            objections.into_iter().flatten().find(|it| is_unanimous || it.kind == FindingKind::NotInForce)?;
        Some(Finding::new(objection.kind, self.text, self.trimmed(sentence), objection.reason))
    }

    /// A sentence for a reviewer to read beside its citations, or beside all of `sources` if it marks none.
    fn assertion(&self, sentence: &Range<usize>, sources: &BTreeSet<u32>) -> Option<Assertion> {
        let place = self.trimmed(sentence);
        let marked: Vec<u32> = self.markers.after(sentence.start).filter(|it| sources.contains(it)).collect();
        let numbers = if marked.is_empty() { sources.iter().copied().collect() } else { marked };
        let says_something = words(&self.prose[place.clone()]).iter().any(|word| word.is_content());
        (says_something && !numbers.is_empty()).then_some(Assertion { place, numbers })
    }

    /// A sentence without the marks, the markers and the stop at its ends.
    fn trimmed(&self, sentence: &Range<usize>) -> Range<usize> {
        let text = &self.prose[sentence.clone()];
        let is_edge = |c: char| c.is_whitespace() || "-*>#|.,".contains(c);
        let start = sentence.end - text.trim_start_matches(is_edge).len();
        start..start + text.trim_matches(is_edge).len()
    }
}

/// Whether `sentence` states as fact what is struck out or hidden in a citation's quote: it has words that only the
/// marked part has, or the citation's value is all marked.
fn rests_on_marked_words(sentence: &str, support: &Support) -> bool {
    let mut marked = String::new();
    let mut in_force = String::new();
    for line in support.places.iter().map(|place| &support.text[place.clone()]) {
        let mut at = 0;
        for (part, _) in marks::in_line(line) {
            in_force += line.get(at..part.start).unwrap_or_default();
            marked += &line[part.clone()];
            at = at.max(part.end);
        }
        in_force += &line[at..];
    }
    let said = terms(sentence);
    let kept = terms(&in_force);
    let mut only_marked = terms(&marked).into_iter().filter(|term| term != "hidden" && !kept.contains(term));
    let value = parts(&support.citation.value).join(" ");
    !speaks_of_removal(sentence)
        && (quote::holds(&marked, &value) || only_marked.any(|term| said.contains(&term)))
}
