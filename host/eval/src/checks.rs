//! The checks: each is a verdict on one case's run.

use std::collections::HashSet;

use reigner_checker::Ledger;
use reigner_core::config::Check;
use reigner_core::event::EventKind;
use reigner_core::finding::FindingKind;
use reigner_core::tool::{STOP_TOOL, SUBMIT_TOOL};

use crate::coverage::Returned;
use crate::expected::{has_phrase, states};
use crate::run::Ending;
use crate::{Case, CaseResult, CheckResult, Run, Status};

/// The check that fails when a run gives no usable answer.
pub(crate) const RUN_CHECK: &str = "run";
/// The checks that cannot be left out, in the order that they are shown.
pub(crate) const INTRINSIC: [&str; 4] =
    [RUN_CHECK, "expected_answer", "forbidden_phrases", "expected_clarification"];

type Verdict = (Status, String);

const PASS: Verdict = (Status::Pass, String::new());
const NA: Verdict = (Status::Na, String::new());

/// Applies the intrinsic checks, then `checks`.
pub fn judge(case: &Case, checks: &[Check], run: &Run<'_>) -> CaseResult {
    let intrinsic = [
        unanswered(case, run).map(|why| (Status::Fail, why)),
        (!case.expected_answer.is_empty()).then(|| expected_answer(case, run)),
        (!case.forbidden_phrases.is_empty()).then(|| forbidden_phrases(case, run)),
        case.expected_clarification.map(|expected| expected_clarification(expected, run)),
    ];
    let intrinsic = INTRINSIC.into_iter().zip(intrinsic).filter_map(|(name, verdict)| Some((name, verdict?)));
    let chosen = checks.iter().map(|check| {
        let verdict = match check {
            Check::Coverage => coverage(case, run),
            Check::EntityResolution => entity_resolution(case, run),
            Check::Faithfulness => faithfulness(run),
            Check::LatencyCost => latency_cost(case, run),
            Check::RepeatedCalls => repeated_calls(run),
            _ => unreachable!("the check `{check}` has no judge"),
        };
        (check.as_str(), verdict)
    });
    let result =
        |(name, (status, detail)): (&str, Verdict)| CheckResult { name: name.to_owned(), status, detail };
    let checks: Vec<CheckResult> = intrinsic.chain(chosen).map(result).collect();
    CaseResult {
        id: case.id.clone(),
        passed: checks.iter().all(|check| check.status != Status::Fail),
        checks,
        query: case.query.clone(),
        answer: run.answer().map(str::to_owned),
        clarification: run.clarification().map(str::to_owned),
        session_id: run.events.first().map(|event| event.session_id.clone()),
        spend: run.spend(),
        calls: run.calls(),
        citations: run.citations(),
        findings: run.findings().to_vec(),
    }
}

/// A pass if there are no `faults`, or else a failure that lists them.
fn unless<T: AsRef<str>>(cause: &str, faults: impl IntoIterator<Item = T>) -> Verdict {
    let faults: Vec<String> = faults.into_iter().map(|fault| fault.as_ref().to_owned()).collect();
    if faults.is_empty() { PASS } else { (Status::Fail, format!("{cause}: {}", faults.join("; "))) }
}

/// Why the run gave no usable answer, if it did not. Most other checks would pass such a run.
fn unanswered(case: &Case, run: &Run<'_>) -> Option<String> {
    match run.ending() {
        Ending::Answer(_) => {
            run.is_cut_off().then(|| "the answer was cut off at the model's limit on output".to_owned())
        }
        Ending::Clarification(_) if case.expected_clarification.is_some() => None,
        Ending::Clarification(question) => Some(format!("no answer, only a question back: {question}")),
        Ending::Withheld => Some("the answer was withheld by `settings.citations: strict`".to_owned()),
        Ending::Error(error) => Some(format!("error: {error}")),
        Ending::Nothing => Some("the model gave no answer".to_owned()),
    }
}

fn expected_answer(case: &Case, run: &Run<'_>) -> Verdict {
    let Some(answer) = run.answer() else { return (Status::Fail, "there is no answer".to_owned()) };
    unless("the answer lacks", case.expected_answer.iter().filter(|expected| !states(answer, expected)))
}

fn forbidden_phrases(case: &Case, run: &Run<'_>) -> Verdict {
    let Some(answer) = run.answer() else { return NA };
    unless("the answer has", case.forbidden_phrases.iter().filter(|phrase| has_phrase(answer, phrase)))
}

fn expected_clarification(expected: bool, run: &Run<'_>) -> Verdict {
    match (expected, run.clarification()) {
        (true, None) => (Status::Fail, "did not ask for clarification".to_owned()),
        (false, Some(question)) => (Status::Fail, format!("asked for clarification: {question}")),
        _ => PASS,
    }
}

fn entity_resolution(case: &Case, run: &Run<'_>) -> Verdict {
    match (case.expected_clarification, run.clarification()) {
        (Some(true), Some(_)) => (Status::Pass, "clarified".to_owned()),
        (Some(true), None) => (Status::Fail, "did not clarify an ambiguous question".to_owned()),
        _ => NA,
    }
}

fn coverage(case: &Case, run: &Run<'_>) -> Verdict {
    if case.expected_citations.is_empty() {
        return NA;
    }
    let returned = Returned::by(run);
    unless("not retrieved", case.expected_citations.iter().filter(|expected| !returned.covers(expected)))
}

/// Under `citations: off` an answer has no findings, so one without any is checked again from the log.
fn faithfulness(run: &Run<'_>) -> Verdict {
    const CAUSE: &str = "nothing backs";
    let is_withheld = matches!(run.ending(), Ending::Withheld);
    let findings =
        run.findings().iter().filter(|finding| is_withheld || finding.kind != FindingKind::Uncited);
    let mut texts: Vec<&str> =
        findings.map(|it| if it.text.is_empty() { "the answer" } else { it.text.as_str() }).collect();
    texts.dedup();
    if let failed @ (Status::Fail, _) = unless(CAUSE, texts) {
        return failed;
    }
    let Some(answer) = run.answer() else { return NA };
    let mut ledger = Ledger::default();
    let mut question_alone = Ledger::default();
    for event in run.events {
        ledger.observe(&event.kind, |name| run.is_citable(name));
        if event.starts_round() {
            question_alone.observe(&event.kind, |_| false);
        }
    }
    // An answer that the question alone would back has no figure or marker to check.
    match unless(CAUSE, ledger.check_answer(answer, run.evidence).unsupported()) {
        (Status::Pass, _) if question_alone.check_answer(answer, run.evidence).unsupported().is_empty() => NA,
        verdict => verdict,
    }
}

fn latency_cost(case: &Case, run: &Run<'_>) -> Verdict {
    let spend = run.spend();
    let tokens = case.max_tokens.filter(|most| spend.tokens > *most);
    let seconds = case.max_seconds.filter(|most| spend.seconds > *most);
    let over = [
        tokens.map(|most| format!("{} tokens, and max_tokens is {most}", spend.tokens)),
        seconds.map(|most| format!("{:.3}s, and max_seconds is {most}", spend.seconds)),
    ];
    match unless("over budget", over.into_iter().flatten()) {
        (Status::Fail, why) => (Status::Fail, format!("{why} ({spend})")),
        _ => (Status::Pass, spend.to_string()),
    }
}

fn repeated_calls(run: &Run<'_>) -> Verdict {
    if run.calls().is_empty() {
        return NA;
    }
    let mut seen = HashSet::new();
    let mut repeated = Vec::new();
    for event in run.events {
        let EventKind::ToolCall { name, args, .. } = &event.kind else { continue };
        // A repaired answer is handed in again with its citations, and that is no repeat.
        if name == STOP_TOOL || name == SUBMIT_TOOL || event.details.within.is_some() {
            continue;
        }
        let mut args = args.clone();
        args.sort_all_objects();
        let call = format!("{name} {args}");
        if !seen.insert(call.clone()) && !repeated.contains(&call) {
            repeated.push(call);
        }
    }
    unless("called more than once", repeated)
}
