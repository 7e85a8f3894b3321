//! A provider with no model behind it: it searches, cites the cell or the sentences that match best, and shows them. Internal.
//!
//! It keeps no state. Each turn is worked out from the calls and results since the last question.

mod answer;
mod clauses;
mod excerpt;
mod language;
mod lookup;
mod nearness;
mod passage;
mod prose;
mod question;
mod rank;
mod round;
mod tables;
#[cfg(test)]
mod tests;
mod words;

use async_trait::async_trait;
use reigner_core::model::{
    Model, ModelError, OFFLINE, Reply, Request, StopReason, TextSink, ToolCall, Turn, Usage,
};
use reigner_core::search::{Hit, OPENINGS_TOOL, SEARCH_TOOL};
use reigner_core::tool::CITE_TOOL;
use serde_json::{Value, json};

use self::answer::Answer;
use self::lookup::{Lookup, look_up};
use self::question::{Kind, Question};
use self::round::Round;

const HITS: u32 = 10;
/// How many documents have their opening read, to see whose they are.
const MOST_OPENINGS: usize = 3;

const NO_SEARCH: &str = "The answer was not found, because the offline answerer needs the `bm25_search` tool and \
    this project has none. Add `tools.search` to reigner.yaml and run `reigner ingest`, or choose a model with --model.";
const ONLY_CODE: &str = "The answer was not found, because exploring code takes a model. Choose one with --model, or \
    search with no key: `reigner tool call fs_grep '{\"query\": \"some text\"}'`.";
const NO_TURNS: &str = "The answer was not found before the limit on turns was reached. Raise \
    `settings.max_iterations` in reigner.yaml, and ask again.";
const NO_MATCH: &str = "The answer was not found in the documents. With no model, only words are matched, so try \
    the words that the documents would use.";
const NO_SINGLE_CELL: &str = "The answer was not found, because several cells fit the question and they differ. \
    Name the document, the table or the column too.";
const NO_CITATION: &str = "A quote that could be checked was not found.";

pub struct Offline {
    /// The project has folders of code, so the advice for a project with no search tool is about those.
    pub has_repos: bool,
}

enum Step {
    Call(Vec<(&'static str, Value)>),
    Say(String),
}

#[async_trait]
impl Model for Offline {
    fn id(&self) -> &str {
        OFFLINE
    }

    async fn complete(&self, request: Request<'_>, on_text: TextSink<'_>) -> Result<Reply, ModelError> {
        if request.output_schema.is_some() {
            return Err(ModelError::Fatal(
                "`offline` only quotes documents, and this needs a real model. Choose one with --model PROVIDER:NAME."
                    .to_owned(),
            ));
        }
        let (turn, stop_reason) = match self.next_step(&request) {
            Step::Say(text) => {
                on_text(&text);
                (Turn { text, ..Turn::default() }, StopReason::EndTurn)
            }
            Step::Call(all) => {
                let id = |at| format!("offline_{}_{at}", request.messages.len());
                let calls = all.into_iter().enumerate().map(|(at, (name, args))| ToolCall {
                    id: id(at),
                    name: name.into(),
                    args,
                });
                (Turn { calls: calls.collect(), ..Turn::default() }, StopReason::ToolCalls)
            }
        };
        Ok(Reply { turn, stop_reason, ..Reply::default() })
    }

    fn cost(&self, _: &Usage) -> Option<f64> {
        Some(0.0)
    }
}

impl Offline {
    /// A round is at most two turns of searches, one of citations and the answer.
    fn next_step(&self, request: &Request<'_>) -> Step {
        let say = |text: &str| Step::Say(text.to_owned());
        let has = |name: &str| request.tools.iter().any(|tool| tool.name == name);
        let round = Round::last_of(request.messages);
        let question = Question::parse(round.question);
        let may_call = !request.forbid_tools;
        let found = find(&question, &round.hits, &round.openings);

        if round.has_cited {
            let text = found.ok().and_then(|answer| answer.text(|citation| round.number_of(citation)));
            return Step::Say(text.unwrap_or_else(|| NO_CITATION.to_owned()));
        } else if !has(SEARCH_TOOL) {
            return say(if self.has_repos { ONLY_CODE } else { NO_SEARCH });
        } else if question.terms.is_empty() {
            return say(NO_MATCH);
        } else if !may_call && (round.search_turns == 0 || found.is_ok()) {
            return say(NO_TURNS);
        } else if round.search_turns == 0 {
            return Step::Call(vec![search(&question.text)]);
        }
        // If a look-up found only a sentence, a second search may still find its cell.
        let is_settled = found.as_ref().is_ok_and(|it| matches!(it, Answer::Cell(_)) || !question.is_lookup);
        if !is_settled
            && round.search_turns == 1
            && may_call
            && round.failure.is_none()
            && round.nothing_to_search.is_none()
        {
            let mut calls = second_searches(&question, &round.hits);
            calls.retain(|(tool, _)| has(tool));
            if !calls.is_empty() {
                return Step::Call(calls);
            }
        }
        match (found, round.failure) {
            (Ok(_), _) if !has(CITE_TOOL) => say(NO_CITATION),
            (Ok(answer), _) => {
                Step::Call(answer.citations().into_iter().map(|args| (CITE_TOOL, args)).collect())
            }
            (Err(_), Some(error)) => {
                // As code, so that a number in the error is not taken for a claim.
                let error = error.replace(['`', '\n'], " ");
                Step::Say(format!("The answer was not found, because the search failed: `{error}`"))
            }
            (Err(reason), None) => match &round.nothing_to_search {
                Some(note) => Step::Say(format!("The answer was not found. {note}")),
                None => say(reason),
            },
        }
    }
}

/// What answers `question` in `hits`, or else the answer that says why nothing does.
fn find<'a>(question: &Question, hits: &'a [Hit], openings: &[Hit]) -> Result<Answer<'a>, &'static str> {
    match look_up(question, hits, openings) {
        Lookup::Found(cell) => Ok(Answer::Cell(cell)),
        Lookup::Ambiguous if question.is_lookup => Err(NO_SINGLE_CELL),
        Lookup::Ambiguous | Lookup::Nothing => Some(rank::choose(question, hits, openings))
            .filter(|quotes| !quotes.is_empty())
            .map(Answer::Quotes)
            .ok_or(NO_MATCH),
    }
}

fn search(query: &str) -> (&'static str, Value) {
    (SEARCH_TOOL, json!({"query": query, "top_k": HITS}))
}

/// The calls that could find what the first search did not.
fn second_searches(question: &Question, hits: &[Hit]) -> Vec<(&'static str, Value)> {
    let mut calls = Vec::new();
    if question.terms.iter().any(|term| !term.related.is_empty() && term.weight >= 1.0) {
        calls.push(search(&question.reworded()));
    }
    // A table seldom says whose it is, and a file's name may not. The start of its document does.
    if question.is_lookup || question.terms.iter().any(|term| term.kind == Kind::Name) {
        let mut openings = Vec::new();
        for hit in hits.iter().filter(|hit| question.is_lookup || !hit.tables.is_empty()) {
            let call = (OPENINGS_TOOL, json!({"filters": hit.identifiers}));
            if openings.len() < MOST_OPENINGS && !openings.contains(&call) {
                openings.push(call);
            }
        }
        calls.extend(openings);
    }
    calls
}
