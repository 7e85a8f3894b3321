//! The check of a finished answer: every marker exists, and every figure is backed.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use crate::figure::{Figure, Spacing, figures, scale_of, short_scale_of};
use crate::quote::{find, has_words};
use regex::Regex;
use reigner_core::event::{Calculation, Citation, Grounding};

use crate::arithmetic::{is_given, is_result};
use crate::backing::{CitedFigure, Claim, magnitude, same};
use crate::labels::{self, Label, Labels, Mask, pattern};
use crate::markers::Markers;
use crate::wording::Wording;
use crate::{Finding, FindingKind, Ledger, Verdict};

/// A citation, and what it vouches for in one answer.
struct Support<'a> {
    citation: &'a Citation,
    cited_figures: Vec<CitedFigure>,
    /// Where the answer repeats its value word for word.
    repeats: Vec<Range<usize>>,
    /// The document's words around its value.
    line: Option<Wording>,
}

impl Support<'_> {
    fn backs(&self, claim: &Claim) -> bool {
        let span = &claim.figure.span;
        let repeat = self.repeats.get(self.repeats.partition_point(|repeat| repeat.end < span.end));
        // A tool's words may hold an echo of its arguments, which only `cited_figures` leaves out.
        let is_repeated = repeat.is_some_and(|repeat| repeat.start <= span.start)
            && self.citation.grounding != Some(Grounding::Tool);
        is_repeated || self.cited_figures.iter().any(|cited| cited.backs(claim))
    }

    fn gives_any(&self, operands: &[Figure]) -> bool {
        let known: Vec<Figure> = self.cited_figures.iter().map(|cited| cited.figure.clone()).collect();
        operands.iter().any(|operand| is_given(operand, &known, &[]))
    }
}

pub(crate) fn check(ledger: &Ledger, text: &str) -> Verdict {
    let supports = supports(ledger, text);
    let code = labels::code(text);
    let repeats = supports.iter().flat_map(|support| support.repeats.iter().cloned());
    let markers = Markers::of(text, &Mask::new(text, repeats.chain(code.iter().cloned())));
    let skipped = Mask::new(text, markers.all.iter().map(|marker| marker.span.clone()).chain(code));
    let calculations = ledger.calculations();
    let results: Vec<Option<CitedFigure>> =
        calculations.iter().map(|result| CitedFigure::of_result(result.value)).collect();
    let given = Given::of(ledger);
    let wording = Wording::of(text, &skipped);

    let mut used = BTreeSet::new();
    let mut is_backed = |claim: &Claim| {
        let marked: Vec<&Support> = (markers.after(claim.figure.span.end))
            .filter_map(|number| supports.iter().find(|support| support.citation.number == number))
            .collect();
        // A figure that has a citation of its own must be marked with that one.
        let is_own = |cited: &CitedFigure| cited.figure.numeral.canonical == claim.figure.numeral.canonical;
        let is_label = !supports.iter().flat_map(|support| &support.cited_figures).any(is_own);
        let is_repeated = |line: &Wording| is_label && wording.repeats(claim.figure.span.start, line);
        let backs =
            |support: &Support| support.backs(claim) || support.line.as_ref().is_some_and(is_repeated);
        let is_cited =
            if marked.is_empty() { supports.iter().any(backs) } else { marked.iter().copied().any(backs) };
        if is_cited || given.has(&claim.figure, &text[claim.figure.span.clone()]) {
            return true;
        }
        let beside = markers.beside(text, claim.figure.span.end);
        let result = (0..results.len()).rev().find(|at| {
            results[*at].as_ref().is_some_and(|result| result.backs(claim))
                && !is_mismarked(&with_their_steps(&calculations, [*at].into()), &beside, &supports)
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
    let mut findings = Vec::new();
    for claim in claims(text, Spacing::Tight, &skipped) {
        if !spaced.covers(&claim.figure.span) && !is_backed(&claim) {
            let Range { start, end } = claim.figure.span;
            let times = text[end..].starts_with('x') && !text[end + 1..].starts_with(char::is_alphanumeric);
            let text = text[start..end + usize::from(times)].to_owned();
            findings.push(Finding { kind: FindingKind::UnbackedFigure, text, offset: start });
        }
    }
    let mut marked = BTreeSet::new();
    for marker in &markers.all {
        for number in &marker.numbers {
            if ledger.citation(*number).is_some() {
                marked.insert(*number);
                continue;
            }
            let kind = if ledger.stale.contains(number) {
                FindingKind::StaleMarker
            } else {
                FindingKind::UnknownMarker
            };
            findings.push(Finding { kind, text: format!("[{number}]"), offset: marker.span.start });
        }
    }
    let marks_sources = !marked.is_empty();
    if !marks_sources {
        marked.extend(&ledger.this_round);
    }
    findings.sort_by_key(|finding| finding.offset);
    Verdict {
        findings,
        sources: marked.into_iter().filter_map(|number| ledger.citation(number)).cloned().collect(),
        marks_sources,
        calculations: with_their_steps(&calculations, used),
    }
}

fn supports<'a>(ledger: &'a Ledger, text: &str) -> Vec<Support<'a>> {
    let support = |citation: &'a Citation| {
        let passage =
            ledger.checked_value(citation).as_str().filter(|value| has_words(value) || value.contains('|'));
        let repeats = passage.map(|passage| find(text, passage)).unwrap_or_default();
        // A tool's line may echo its arguments, and a hook's words are no evidence.
        let is_own =
            citation.grounding != Some(Grounding::Tool) && !ledger.rewritten.contains(&citation.number);
        let line = is_own.then(|| Wording::of(&citation.quote, &Mask::new(&citation.quote, [])));
        Support { citation, cited_figures: ledger.cited_figures(citation), repeats, line }
    };
    ledger.citations.iter().map(support).collect()
}

/// Whether a result is marked with citations of other figures, and with none that its `steps` start from.
fn is_mismarked(steps: &[Calculation], marked: &[u32], supports: &[Support]) -> bool {
    let operands: Vec<Figure> =
        steps.iter().flat_map(|step| figures(&step.expression, Spacing::Tight)).collect();
    let is_marked = |support: &&Support| marked.contains(&support.citation.number);
    let (sources, others): (Vec<_>, Vec<_>) = supports.iter().partition(|it| it.gives_any(&operands));
    !sources.is_empty()
        && !sources.iter().any(is_marked)
        && others.into_iter().filter(is_marked).any(|support| !support.cited_figures.is_empty())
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
