//! `submit_answer`: an answer with its citations and calculations, in one call.
//!
//! The host makes a `register_citation` or `calculate` call for each of those, so that the checks, the hooks and the
//! events are the same as if the model had.

use std::collections::HashMap;

use reigner_checker::{CALCULATE_TOOL, renumbered};
use reigner_core::event::{Event, EventKind};
use reigner_core::model::{StopReason, ToolCall};
use reigner_core::tool::{CITE_TOOL, arguments};
use reigner_core::{Failure, Input, Object};
use serde::Deserialize;
use serde_json::{Value, json};

use super::calls::CallResult;
use super::{Ending, Halt, Round};
use crate::SessionError;

/// The most citations and calculations that one call may have.
const MAX_ITEMS: usize = 200;

/// The number that the model gave each citation, and the one that the host gave it if it was accepted.
type Numbers = HashMap<u32, Option<u32>>;

#[derive(Deserialize)]
struct Submission {
    answer: String,
    citations: Option<Vec<Object>>,
    calculations: Option<Vec<Value>>,
}

impl Submission {
    fn of(args: &Value) -> Result<Self, Failure> {
        let submission: Self = arguments(args.clone())?;
        let wrong = |name: &str, cause: String| Failure::Wrong(Input::Argument(Some(name.into())), cause);
        if submission.answer.trim().is_empty() {
            return Err(wrong("answer", "`answer` must be a string with words in it".to_owned()));
        }
        if submission.citations.iter().flatten().count() + submission.calculations.iter().flatten().count()
            > MAX_ITEMS
        {
            return Err(wrong(
                "citations",
                format!("give at most {MAX_ITEMS} citations and calculations; one citation may cover a row"),
            ));
        }
        Ok(submission)
    }
}

impl Round<'_> {
    /// Returns the call's result, and how the round ends unless the arguments are wrong.
    pub(super) async fn submit(
        &mut self,
        call: &ToolCall,
    ) -> Result<(CallResult, Option<Ending>), SessionError> {
        let submission = match Submission::of(&call.args) {
            Ok(submission) => submission,
            Err(failure) => return Ok((Err(failure).into(), None)),
        };
        self.within = Some(call.id.clone());
        let ran = self.run_submission(&call.id, submission).await;
        self.within = None;
        Ok(match ran {
            Ok((result, text)) => {
                (CallResult::ok(result), Some(Ending::handed_in(text, StopReason::EndTurn)))
            }
            Err(halt) => {
                let ending = halt.into_ending()?;
                (CallResult::not_run(&ending), Some(ending))
            }
        })
    }

    /// Returns what became of each part, and the answer with the markers that its citations were given.
    async fn run_submission(&mut self, id: &str, submission: Submission) -> Result<(Value, String), Halt> {
        let (citations, numbers) = self.register_all(id, submission.citations.unwrap_or_default()).await?;
        let calculations = self.calculate_all(id, submission.calculations.unwrap_or_default()).await?;
        // The marker of a refused citation must not come to stand for another.
        let unused = self.ledger.next_number();
        let answer = renumbered(&submission.answer, |written| match numbers.get(&written) {
            Some(Some(given)) => *given,
            Some(None) if self.ledger.has_number(written) => unused,
            _ => written,
        });
        Ok((json!({ "citations": citations, "calculations": calculations }), answer))
    }

    /// Returns what became of each citation, and the numbers that they were given.
    async fn register_all(&mut self, id: &str, all: Vec<Object>) -> Result<(Vec<Value>, Numbers), Halt> {
        let mut citations = Vec::new();
        let mut numbers = Numbers::new();
        for (position, mut args) in (1..).zip(all) {
            let written = args
                .shift_remove("number")
                .and_then(|it| it.to_string().trim_matches(['"', '[', ']']).parse().ok());
            let written = written.unwrap_or(position);
            if args.get("value").is_none_or(|value| value.is_null() || value == "") {
                args.insert("value".to_owned(), args.get("quote").cloned().unwrap_or_default());
            }
            let inner = ToolCall {
                id: format!("{id}_cite_{position}"),
                name: CITE_TOOL.to_owned(),
                args: args.into(),
            };
            self.announce(&inner)?;
            let (done, ending) = self.register(&inner, Some(written)).await?;
            let cited = self.session.events().last().and_then(Event::citation);
            let given = cited.map(|citation| citation.number);
            // `forget` tells whose words a result holds from its source, so give the name that the host resolved.
            let source = cited.map_or(inner.args["source"].clone(), |citation| json!(citation.source));
            citations.push(json!({ "written": written, "source": source, "result": done.result }));
            self.report(&inner, done)?;
            if let Some(ending) = ending {
                return Err(Halt::Ending(ending));
            }
            numbers.entry(written).or_insert(given);
        }
        Ok((citations, numbers))
    }

    /// Returns the result of each formula.
    async fn calculate_all(&mut self, id: &str, formulas: Vec<Value>) -> Result<Vec<Value>, Halt> {
        let mut calculations = Vec::new();
        for (position, formula) in (1..).zip(formulas) {
            let args = json!({ "expression": formula.get("expression").unwrap_or(&formula) });
            let inner =
                ToolCall { id: format!("{id}_calculate_{position}"), name: CALCULATE_TOOL.to_owned(), args };
            if let Some(ending) = self.run_batch(&[inner], &mut Vec::new()).await? {
                return Err(Halt::Ending(ending));
            }
            if let Some(EventKind::ToolResult { result, .. }) =
                self.session.events().last().map(|event| &event.kind)
            {
                calculations.push(result.clone());
            }
        }
        Ok(calculations)
    }
}
