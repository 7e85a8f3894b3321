//! The check of a finished answer: every marker exists, and every figure is backed.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use reigner_core::event::{Calculation, Citation, Grounding};
use reigner_core::figure::{Figure, Spacing, figures, scale_of, short_scale_of};
use reigner_core::quote::{Haystack, has_words};

use super::Ledger;
use super::arithmetic::{is_given, is_result};
use super::backing::{Backer, Claim, magnitude, same};
use super::labels::{self, Label, Labels, Mask, pattern};
use super::markers::Markers;
use super::wording::Wording;

/// What the check of an answer found.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Verdict {
    /// The figures and markers that nothing backs, as written, in order and without repeats.
    pub unsupported: Vec<String>,
    /// The citations that the answer marks; or, if it marks none, those of this round.
    pub sources: Vec<Citation>,
    /// The formulas that back its derived figures.
    pub calculations: Vec<Calculation>,
}

impl Verdict {
    /// What the model is told, once, when something is unsupported.
    pub fn repair_request(&self) -> String {
        let (markers, figures): (Vec<&str>, Vec<&str>) =
            self.unsupported.iter().map(String::as_str).partition(|item| item.starts_with('['));
        let mut request =
            "Your answer has not been shown, because it failed the citation check.\n".to_owned();
        if !figures.is_empty() {
            request += &format!(
                "- Nothing backs these figures: {}. Each must be in the `value` of the citation that it is marked \
                 with, or be a result of `calculate` on cited values. Cite it, calculate it, correct it or its \
                 marker, or take it out.\n",
                figures.join("; ")
            );
        }
        if !markers.is_empty() {
            request += &format!(
                "- These markers name no citation: {}. Use only numbers that `register_citation` returned.\n",
                markers.join(" ")
            );
        }
        request + "Make any calls you need, then write the whole answer again. Do not mention this check."
    }
}

/// A citation, and what it vouches for in one answer.
struct Witness<'a> {
    citation: &'a Citation,
    backers: Vec<Backer>,
    /// Where the answer repeats its value word for word.
    repeats: Vec<Range<usize>>,
    /// The document's words around its value.
    line: Option<Wording>,
}

impl Witness<'_> {
    fn backs(&self, claim: &Claim) -> bool {
        let span = &claim.figure.span;
        let repeat = self.repeats.get(self.repeats.partition_point(|repeat| repeat.end < span.end));
        // A tool's words may hold an echo of its arguments, which only `backers` leaves out.
        let is_repeated = repeat.is_some_and(|repeat| repeat.start <= span.start)
            && self.citation.grounding != Some(Grounding::Tool);
        is_repeated || self.backers.iter().any(|backer| backer.backs(claim))
    }

    fn gives_any(&self, operands: &[Figure]) -> bool {
        let known: Vec<Figure> = self.backers.iter().map(|backer| backer.figure.clone()).collect();
        operands.iter().any(|operand| is_given(operand, &known, &[]))
    }
}

pub(super) fn check(ledger: &Ledger, text: &str) -> Verdict {
    let witnesses = witnesses(ledger, text);
    let code = labels::code(text);
    let repeats = witnesses.iter().flat_map(|witness| witness.repeats.iter().cloned());
    let markers = Markers::of(text, &Mask::new(text, repeats.chain(code.iter().cloned())));
    let skipped = Mask::new(text, markers.all.iter().map(|marker| marker.span.clone()).chain(code));
    let calculations = ledger.calculations();
    let results: Vec<Option<Backer>> =
        calculations.iter().map(|result| Backer::of_result(result.value)).collect();
    let given = Given::of(ledger);
    let wording = Wording::of(text, &skipped);

    let mut used = BTreeSet::new();
    let mut is_backed = |claim: &Claim| {
        let marked: Vec<&Witness> = (markers.after(claim.figure.span.end))
            .filter_map(|number| witnesses.iter().find(|witness| witness.citation.number == number))
            .collect();
        // A figure that has a citation of its own must be marked with that one.
        let is_own = |backer: &Backer| backer.figure.numeral.canonical == claim.figure.numeral.canonical;
        let is_label = !witnesses.iter().flat_map(|witness| &witness.backers).any(is_own);
        let is_repeated = |line: &Wording| is_label && wording.repeats(claim.figure.span.start, line);
        let backs =
            |witness: &Witness| witness.backs(claim) || witness.line.as_ref().is_some_and(is_repeated);
        let is_cited = match marked.is_empty() {
            true => witnesses.iter().any(backs),
            false => marked.iter().copied().any(backs),
        };
        if is_cited || given.has(&claim.figure, &text[claim.figure.span.clone()]) {
            return true;
        }
        let beside = markers.beside(text, claim.figure.span.end);
        let result = (0..results.len()).rev().find(|at| {
            results[*at].as_ref().is_some_and(|result| result.backs(claim))
                && !is_mismarked(&with_their_steps(&calculations, [*at].into()), &beside, &witnesses)
        });
        used.extend(result);
        result.is_some()
    };

    // `1 577` is one figure if that is backed, and otherwise two.
    let is_spaced = |claim: &Claim| text[claim.figure.numeral.span.clone()].contains(' ');
    let spaced = claims(text, Spacing::Loose, &skipped)
        .into_iter()
        .filter(|claim| is_spaced(claim) && is_backed(claim));
    let spaced = Mask::new(text, spaced.map(|claim| claim.figure.span));
    let mut faults: Vec<(usize, String)> = Vec::new();
    for claim in claims(text, Spacing::Tight, &skipped) {
        if !spaced.covers(&claim.figure.span) && !is_backed(&claim) {
            let Range { start, end } = claim.figure.span;
            let times = text[end..].starts_with('x') && !text[end + 1..].starts_with(char::is_alphanumeric);
            faults.push((start, text[start..end + usize::from(times)].to_owned()));
        }
    }
    let mut marked = BTreeSet::new();
    for marker in &markers.all {
        for number in &marker.numbers {
            match ledger.citation(*number) {
                Some(_) => _ = marked.insert(*number),
                None => faults.push((marker.span.start, format!("[{number}]"))),
            }
        }
    }
    if marked.is_empty() {
        marked.extend(&ledger.this_round);
    }
    faults.sort_by_key(|(at, _)| *at);
    let mut seen = BTreeSet::new();
    Verdict {
        unsupported: faults
            .into_iter()
            .map(|(_, fault)| fault)
            .filter(|fault| seen.insert(fault.clone()))
            .collect(),
        sources: marked.into_iter().filter_map(|number| ledger.citation(number)).cloned().collect(),
        calculations: with_their_steps(&calculations, used),
    }
}

fn witnesses<'a>(ledger: &'a Ledger, text: &str) -> Vec<Witness<'a>> {
    let answer = Haystack::new(text);
    let witness = |citation: &'a Citation| {
        let passage =
            ledger.checked_value(citation).as_str().filter(|value| has_words(value) || value.contains('|'));
        let repeats = passage.map(|passage| answer.find(passage)).unwrap_or_default();
        // A tool's line may echo its arguments, and a hook's words are no evidence.
        let is_own =
            citation.grounding != Some(Grounding::Tool) && !ledger.rewritten.contains(&citation.number);
        let line = is_own.then(|| Wording::of(&citation.quote, &Mask::new(&citation.quote, [])));
        Witness { citation, backers: ledger.backers(citation), repeats, line }
    };
    ledger.citations.iter().map(witness).collect()
}

/// Whether a result is marked with citations of other figures, and with none that its `steps` start from.
fn is_mismarked(steps: &[Calculation], marked: &[u32], witnesses: &[Witness]) -> bool {
    let operands: Vec<Figure> =
        steps.iter().flat_map(|step| figures(&step.expression, Spacing::Tight)).collect();
    let is_marked = |witness: &&Witness| marked.contains(&witness.citation.number);
    let (sources, others): (Vec<_>, Vec<_>) = witnesses.iter().partition(|it| it.gives_any(&operands));
    !sources.is_empty()
        && !sources.iter().any(is_marked)
        && others.into_iter().filter(is_marked).any(|witness| !witness.backers.is_empty())
}

/// The calculations at the `used` positions, and the earlier ones whose results they take as operands.
fn with_their_steps(calculations: &[Calculation], mut used: BTreeSet<usize>) -> Vec<Calculation> {
    for (at, calculation) in calculations.iter().enumerate().rev() {
        if used.contains(&at) {
            let operands = figures(&calculation.expression, Spacing::Tight);
            let feeds =
                |earlier: &usize| operands.iter().any(|operand| is_result(operand, &calculations[*earlier]));
            used.extend((0..at).filter(feeds));
        }
    }
    used.into_iter().map(|at| calculations[at].clone()).collect()
}

/// The quantities that `text` states outside `skipped`.
fn claims(text: &str, spacing: Spacing, skipped: &Mask) -> Vec<Claim> {
    static HEDGE: LazyLock<Regex> = LazyLock::new(|| {
        let words = r"about|around|roughly|approx\.?|approximately|nearly|almost|some|circa|close to|over|under|more than|less than|etwa|rund|environ";
        pattern(&format!(r"(?i)(?:\b(?:{words})|[~≈约約])(?:[\s*_(−-]|negative|minus)*$"))
    });
    let labels = Labels::of(text);
    let all = figures(text, spacing);
    let headed = heading_scales(text, &all);
    let is_claim = |figure: &Figure| !skipped.covers(&figure.numeral.span) && labels.label(figure).is_none();
    let claim = |(at, figure): (usize, &Figure)| {
        let start = figure.span.start;
        let joins = |next: &&Figure| {
            matches!(text[figure.span.end..next.span.start].trim(), "-" | "–" | "—" | "to" | "and" | "or")
        };
        let range_end = all.get(at + 1).filter(joins).map(|next| next.scale).filter(|scale| *scale > 0);
        Claim {
            figure: figure.clone(),
            hedged: HEDGE.is_match(&text[text.ceil_char_boundary(start.saturating_sub(32))..start]),
            implied_scales: headed.iter().copied().chain(range_end).collect(),
        }
    };
    all.iter().enumerate().filter(|(_, figure)| is_claim(figure)).map(claim).collect()
}

/// The scales that the text names apart from any figure, as a table's heading does: "in millions", "($B)".
fn heading_scales(text: &str, figures: &[Figure]) -> BTreeSet<i32> {
    static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"([$€£(] ?)?([A-Za-z]+)"));
    let in_figure = Mask::new(text, figures.iter().map(|figure| figure.span.clone()));
    let scales = WORD.captures_iter(text).filter_map(|found| {
        let word = found.get(2).filter(|word| !in_figure.covers(&word.range()))?.as_str();
        scale_of(word).or_else(|| found.get(1).and_then(|_| short_scale_of(word)))
    });
    scales.filter(|scale| *scale >= 3).collect()
}

/// What an answer may repeat without citing it: the user's own figures, and names such as `3M`.
struct Given {
    figures: Vec<Figure>,
    names: BTreeSet<String>,
}

impl Given {
    fn of(ledger: &Ledger) -> Self {
        let sources = ledger.citations.iter().flat_map(|citation| {
            [Some(&citation.source), citation.origin.as_ref().map(|origin| &origin.file)]
                .into_iter()
                .flatten()
        });
        let words = ledger
            .questions
            .iter()
            .chain(sources)
            .flat_map(|text| text.split(|c: char| !c.is_ascii_alphanumeric()));
        let names = words
            .filter(|word| word.ends_with(|c: char| c.is_ascii_alphabetic()))
            .map(str::to_ascii_lowercase);
        let mut asked = Vec::new();
        for question in &ledger.questions {
            let labels = Labels::of(question);
            // To ask about 3M, Q3 or May 3 is not to give the figure three.
            let is_quantity = |figure: &Figure| {
                let is_name = figure.scale != 0 && figure.span.len() == 2;
                !is_name
                    && labels.label(figure).is_none_or(|label| label == Label::Name && figure.value >= 100.0)
            };
            let written =
                [Spacing::Tight, Spacing::Loose].into_iter().flat_map(|spacing| figures(question, spacing));
            asked.extend(written.filter(is_quantity));
        }
        Self { figures: asked, names: names.collect() }
    }

    fn has(&self, figure: &Figure, written: &str) -> bool {
        let is_same =
            |given: &Figure| given.percent == figure.percent && same(magnitude(given), magnitude(figure));
        self.names.contains(&written.to_ascii_lowercase()) || self.figures.iter().any(is_same)
    }
}
