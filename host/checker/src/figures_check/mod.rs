//! The check of each figure in an answer: something must back it, and the answer must not say otherwise of it.

mod exempt;

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use reigner_core::event::Citation;
use reigner_core::finding::{Finding, FindingKind};

use self::exempt::is_no_claim;
use crate::answer::Answer;
use crate::arithmetic::power_of_ten_between;
use crate::backing::{CitedFigure, same};
use crate::cell::merged;
use crate::claim::{Claim, Clause, claims};
use crate::contradiction::measure::{self, Match};
use crate::contradiction::place::{Spot, is_dated_as, meant_by};
use crate::contradiction::{self, Objection, Statement, describe};
use crate::derived::Derived;
use crate::figure::{Figure, Spacing};
use crate::given::Given;
use crate::notation::{currency_of, sign};
use crate::support::{SourceFigure, Support};
use crate::text::{ByteSet, preceding};
use crate::wording::Wording;

/// How much of the answer before a sentence may say what the sentence is about, in bytes.
const CONTEXT: usize = 400;

/// What the check of an answer's figures came to.
#[derive(Default)]
pub(crate) struct Figures {
    pub findings: Vec<Finding>,
    /// The places of the figures that are claims.
    pub amounts: Vec<Range<usize>>,
    /// The numbers of the citations that back a figure.
    pub cited: BTreeSet<u32>,
    /// The calculations that do.
    pub results: BTreeSet<usize>,
    /// By number, each citation that backs a figure, with the row and the cells that the answer rests on.
    pub shown: HashMap<u32, Citation>,
}

pub(crate) struct FigureCheck<'a> {
    answer: &'a Answer<'a>,
    derived: &'a [Derived<'a>],
    given: Given,
    wording: Wording,
    outcome: Figures,
}

impl<'a> FigureCheck<'a> {
    pub fn run(answer: &'a Answer<'a>, derived: &'a [Derived<'a>]) -> Figures {
        let wording = Wording::of(answer.text, &answer.skipped);
        let mut check =
            Self { answer, derived, given: Given::of(answer.ledger), wording, outcome: Figures::default() };
        let claims = check.claims();
        let amounts: Vec<Range<usize>> = claims.iter().map(|claim| claim.figure.span.clone()).collect();
        for (index, claim) in claims.iter().enumerate() {
            let statement =
                check.statement(claim, Clause::of(&answer.prose, &amounts, index, &answer.markers.sentences));
            if let Err(Objection { kind, reason }) = check.judge(&statement) {
                let Range { start, end } = claim.figure.span;
                let rest = &answer.text[end..];
                let is_times = rest.starts_with('x') && !rest[1..].starts_with(char::is_alphanumeric);
                check.outcome.findings.push(Finding::new(
                    kind,
                    answer.text,
                    start..end + usize::from(is_times),
                    reason,
                ));
            }
        }
        Figures { amounts, ..check.outcome }
    }

    /// The answer's figures, less those that are only part of a name or a label.
    fn claims(&self) -> Vec<Claim> {
        let Answer { text, skipped, .. } = self.answer;
        // `1 577` is one figure if that is backed, and otherwise two.
        let is_backed = |claim: &Claim| {
            let cited =
                self.answer.supports.iter().flat_map(|support| &support.figures).map(|it| it.cited.clone());
            let results =
                self.derived.iter().filter_map(|it| CitedFigure::of_result(it.evaluation.calculation.value));
            self.given.has_figure(&claim.figure) || cited.chain(results).any(|cited| cited.backs(claim))
        };
        let mut all = claims(text, Spacing::Loose, skipped);
        all.retain(|claim| {
            !claim.figure.is_spelled(text) && claim.figure.is_spaced(text) && is_backed(claim)
        });
        let spaced = ByteSet::new(text, all.iter().map(|claim| claim.figure.span.clone()));
        all.extend(
            claims(text, Spacing::Tight, skipped).into_iter().filter(|it| !spaced.covers(&it.figure.span)),
        );
        all.sort_by_key(|claim| claim.figure.span.start);
        all.retain(|claim| {
            !self.is_name(claim) && !self.is_in_label(claim) && !self.is_manner_of_speech(claim)
        });
        all
    }

    /// The citations that may back a claim: those that it is marked with, or else any.
    fn candidates(&self, claim: &Claim) -> Vec<&'a Support<'a>> {
        let marked = self.answer.marked_after(claim.figure.span.end);
        if marked.is_empty() { self.answer.supports.iter().rev().collect() } else { marked }
    }

    fn statement<'s>(&self, claim: &'s Claim, clause: Clause<'s>) -> Statement<'s>
    where
        'a: 's,
    {
        let prose = &self.answer.prose;
        let figure = &claim.figure;
        let start = figure.span.start - clause.before.len();
        let question = self.answer.ledger.questions.last().map_or("", String::as_str);
        let is_listed = !clause.parents.is_empty() || clause.is_cell;
        Statement {
            claim,
            sign: sign(prose, figure),
            is_subtracted: is_listed && self.derived.iter().any(|it| it.evaluation.subtracts(figure)),
            currency: currency_of(prose, figure),
            context: [question, preceding(prose, start, CONTEXT)],
            may_disclose: !self.answer.ledger.is_hooked,
            clause,
        }
    }

    fn judge(&mut self, statement: &Statement) -> Result<(), Objection> {
        let claim = statement.claim;
        let candidates = self.candidates(claim);
        // Each objection, and whether the figure that it is about has the claim's very digits.
        let mut objections: Vec<(bool, Objection)> = Vec::new();
        for support in candidates.iter().flat_map(|support| meant_by(statement, support)) {
            for figure in &support.figures {
                match self.judge_by(statement, support, figure) {
                    Some(Ok(())) => {
                        self.record(support, figure);
                        return Ok(());
                    }
                    Some(Err(objection)) => {
                        objections.push((same(figure.cited.figure.value, claim.figure.value), objection))
                    }
                    None => {}
                }
            }
        }
        match self.judge_as_result(statement) {
            Ok(()) => return Ok(()),
            Err(against) => objections.extend(against.into_iter().map(|objection| (true, objection))),
        }
        if self.is_constant_of_formula(statement)
            || objections.is_empty() && is_no_claim(statement, &candidates)
        {
            return Ok(());
        }
        let exact = objections.iter().position(|(is_exact, _)| *is_exact);
        if exact.is_none() && (self.given.has_figure(&claim.figure) || self.is_repeated(claim, &candidates)) {
            return Ok(());
        }
        let objection = objections.into_iter().nth(exact.unwrap_or(0));
        Err(objection.map_or_else(|| self.unbacked(claim), |(_, objection)| objection))
    }

    /// Succeeds if a calculation backs the claim. Otherwise gives what speaks against each one that has its figure.
    fn judge_as_result(&mut self, statement: &Statement) -> Result<(), Vec<Objection>> {
        let mut objections = Vec::new();
        let beside = self.answer.markers.beside(self.answer.text, statement.claim.figure.span.end);
        for (at, derived) in
            self.derived.iter().enumerate().rev().filter(|(_, it)| !self.is_mismarked(it, &beside))
        {
            let derived = derived.as_meant_by(statement);
            let Some(verdict) = derived.judge(statement) else { continue };
            let documents: Option<Vec<Objection>> =
                derived.supports().map(|it| self.answer.documents.against(&statement.clause, it)).collect();
            match verdict.err().or(documents.and_then(|mut all| all.pop())) {
                Some(objection) => objections.push(objection),
                None => {
                    self.outcome.results.insert(at);
                    derived.likeliest_supports().for_each(|support| _ = self.show(support));
                    return Ok(());
                }
            }
        }
        Err(objections)
    }

    /// `None` if `figure` is not the one that the claim means.
    fn judge_by(
        &self,
        statement: &Statement,
        support: &Support,
        figure: &SourceFigure,
    ) -> Option<Result<(), Objection>> {
        let matched = measure::compare(statement, figure);
        if matches!(matched, Match::Unrelated) {
            return None;
        }
        // Another cell of the cited row backs a claim that gives its year, or that copies the row.
        if figure.is_beside {
            let is_dated =
                !self.answer.ledger.is_hooked && is_dated_as(statement, Spot::of(support, figure)?);
            let is_copied = support
                .line
                .as_ref()
                .is_some_and(|line| self.wording.repeats(statement.claim.figure.span.start, line));
            if !is_dated && !is_copied {
                return None;
            }
        }
        let objection = match matched {
            Match::Differs(kind) => Some(measure::objection(kind, figure, &describe(support, figure))),
            _ => self
                .answer
                .documents
                .against(&statement.clause, support)
                .or_else(|| contradiction::against(statement, support, figure)),
        };
        Some(objection.map_or(Ok(()), Err))
    }

    fn record(&mut self, support: &Support, figure: &SourceFigure) {
        self.outcome.cited.insert(support.citation.number);
        let is_hooked = self.answer.ledger.is_hooked;
        let shown = self.show(support);
        let is_new = figure.is_beside || shown.quote != support.citation.quote;
        if let Some(Spot { grid, row, column }) = Spot::of(support, figure).filter(|_| is_new && !is_hooked) {
            shown.cell = merged(shown.cell.take().into_iter().chain([grid.cell(row, column)]));
        }
    }

    /// The citation as the reader will see it: at the first of its readings that backs a figure.
    fn show(&mut self, support: &Support) -> &mut Citation {
        self.outcome.shown.entry(support.citation.number).or_insert_with(|| support.citation.clone())
    }

    /// Whether the answer repeats a cited passage there, or the words around another figure of the cited line.
    fn is_repeated(&self, claim: &Claim, candidates: &[&Support]) -> bool {
        let span = &claim.figure.span;
        // A figure that has a citation of its own must be marked with that one.
        let is_own = |it: &SourceFigure| it.cited.figure.numeral.canonical == claim.figure.numeral.canonical;
        let has_citation = self.answer.supports.iter().flat_map(Support::values).any(is_own);
        candidates.iter().any(|support| {
            let is_among_words = !has_citation
                && support.line.as_ref().is_some_and(|line| self.wording.repeats(span.start, line));
            let is_in_force = support.citation.mark.is_none() && !support.citation.quote.contains(['~', '⟦']);
            is_among_words && is_in_force
                || support.repeats.iter().any(|repeat| repeat.start <= span.start && span.end <= repeat.end)
        })
    }

    /// Whether a result is marked with citations of other figures, and with none that it starts from.
    fn is_mismarked(&self, derived: &Derived, marked: &[u32]) -> bool {
        let operands = derived
            .steps
            .iter()
            .map(|step| &self.derived[*step])
            .chain([derived])
            .flat_map(|it| &it.evaluation.operands);
        let operands: Vec<&Figure> = operands.collect();
        let gives_any = |support: &&Support| {
            support.values().any(|it| {
                operands.iter().any(|operand| power_of_ten_between(operand, &it.cited.figure).is_some())
            })
        };
        let is_marked = |support: &&Support| marked.contains(&support.citation.number);
        let (sources, others): (Vec<_>, Vec<_>) = self.answer.supports.iter().partition(gives_any);
        !sources.is_empty()
            && !sources.iter().any(is_marked)
            && others.into_iter().filter(is_marked).any(|it| it.values().next().is_some())
    }

    fn unbacked(&self, claim: &Claim) -> Objection {
        let marked = self.answer.marked_after(claim.figure.span.end);
        let elsewhere = self.answer.supports.iter().find(|it| it.values().any(|it| it.cited.backs(claim)));
        let reason = match (elsewhere, &marked[..]) {
            (Some(support), [_, ..]) => format!(
                "it is marked with another citation than [{}], which gives it",
                support.citation.number
            ),
            (_, [support])
                if support.values().count() == 1
                    && !self.answer.ledger.rewritten.contains_key(&support.citation.number) =>
            {
                let cited = support.values().map(|figure| describe(support, figure)).collect::<String>();
                format!("no citation or calculation gives it; [{}] has {cited}", support.citation.number)
            }
            _ => "no citation or calculation gives it".to_owned(),
        };
        Objection::new(FindingKind::Unbacked, reason)
    }
}
