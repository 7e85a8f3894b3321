//! A provider with no model behind it: it searches, cites the sentences that match best, and shows them.
//!
//! It keeps no state. Each turn is worked out from the calls and results since the last question.

mod language;
mod nearness;
mod passage;
mod prose;
mod question;
mod rank;
mod round;
#[cfg(test)]
mod tests;
mod words;

use std::collections::HashSet;

use async_trait::async_trait;
use reigner_core::model::{Model, ModelError, Reply, Request, StopReason, TextSink, ToolCall, Turn, Usage};
use serde_json::{Value, json};

use self::passage::Hit;
use self::question::Question;
use self::rank::Quote;
use self::round::{CITE, Round, SEARCH};

const HITS: u32 = 10;

const OPENING: &str = "No model is in use. These quotes from the documents match the question best:";
const NO_SEARCH: &str = "The answer was not found, because the offline answerer needs the `bm25_search` tool and \
    this project has none. Add `tools.search` to reigner.yaml and run `reigner ingest`, or choose a model with --model.";
const ONLY_CODE: &str = "The answer was not found, because exploring code takes a model. Choose one with --model, or \
    search with no key: `reigner tool call fs_grep '{\"query\": \"some text\"}'`.";
const NO_TURNS: &str = "The answer was not found before the limit on turns was reached. Raise \
    `settings.max_iterations` in reigner.yaml, and ask again.";
const NO_LIBRARY: &str = "The answer was not found, because the library is empty. Put documents in `library/raw` \
    and run `reigner ingest`.";
const NO_MATCH: &str = "The answer was not found in the documents. With no model, only words are matched, so try \
    the words that the documents would use, or choose a model with --model.";
const NO_CITATION: &str = "A quote that could be checked was not found. Try `reigner search` to see the passages \
    that match.";

pub struct Offline;

enum Step {
    Call(&'static str, Vec<Value>),
    Say(String),
}

#[async_trait]
impl Model for Offline {
    fn id(&self) -> &str {
        "offline"
    }

    async fn complete(&self, request: Request<'_>, on_text: TextSink<'_>) -> Result<Reply, ModelError> {
        if request.output_schema.is_some() {
            return Err(ModelError::Fatal(
                "`offline` only quotes documents, and this needs a real model. Choose one with --model PROVIDER:NAME."
                    .to_owned(),
            ));
        }
        let (turn, stop_reason) = match next_step(&request) {
            Step::Say(text) => {
                on_text(&text);
                (Turn { text, ..Turn::default() }, StopReason::EndTurn)
            }
            Step::Call(name, all) => {
                let id = |at| format!("offline_{}_{at}", request.messages.len());
                let calls = all.into_iter().enumerate().map(|(at, args)| ToolCall {
                    id: id(at),
                    name: name.into(),
                    args,
                });
                (Turn { calls: calls.collect(), ..Turn::default() }, StopReason::ToolCalls)
            }
        };
        Ok(Reply { turn, usage: Usage::default(), stop_reason })
    }

    fn cost(&self, _: &Usage) -> Option<f64> {
        Some(0.0)
    }
}

/// A round is at most two searches, one turn of citations and the answer.
fn next_step(request: &Request<'_>) -> Step {
    let say = |text: &str| Step::Say(text.to_owned());
    let has = |name: &str| request.tools.iter().any(|tool| tool.name == name);
    let round = Round::last_of(request.messages);
    let question = Question::parse(round.question);
    let quotes = rank::choose(&question, &round.hits);
    if round.has_cited {
        return Step::Say(answer(&quotes, &round));
    }
    let search = |query: &str| Step::Call(SEARCH, vec![json!({"query": query, "top_k": HITS})]);
    match () {
        () if !has(SEARCH) && has("fs_grep") => return say(ONLY_CODE),
        () if !has(SEARCH) => return say(NO_SEARCH),
        () if question.terms.is_empty() => return say(NO_MATCH),
        () if round.searches == 0 && request.forbid_tools => return say(NO_TURNS),
        () if round.searches == 0 => return search(&question.text),
        () => {}
    }
    if !quotes.is_empty() {
        return match () {
            () if request.forbid_tools => say(NO_TURNS),
            () if !has(CITE) => say(NO_CITATION),
            () => Step::Call(CITE, citations(&quotes)),
        };
    }
    let has_other_words = question.terms.iter().any(|term| !term.related.is_empty() && term.weight >= 1.0);
    match round.failure {
        // As code, so that a number in the error is not taken for a claim.
        Some(error) => Step::Say(format!(
            "The answer was not found, because the search failed: `{}`",
            error.replace(['`', '\n'], " ")
        )),
        None if round.library_is_empty => say(NO_LIBRARY),
        None if round.searches == 1 && has_other_words && !request.forbid_tools => {
            search(&question.reworded())
        }
        None => say(NO_MATCH),
    }
}

/// A text to cite, and the words that introduce it.
struct Line<'a> {
    lead: &'static str,
    hit: &'a Hit,
    text: &'a str,
}

/// In reading order: each quote, and after a table's last row the header that its rows are read by.
fn lines<'a>(quotes: &[&'a Quote<'_>]) -> Vec<Line<'a>> {
    let mut lines = Vec::new();
    for (at, quote) in quotes.iter().enumerate() {
        lines.push(Line { lead: "> ", hit: quote.hit, text: &quote.text });
        let ends_table = quotes.get(at + 1).is_none_or(|next| next.header != quote.header);
        if let Some(text) = quote.header.as_deref().filter(|_| ends_table) {
            lines.push(Line { lead: "The table's columns are: ", hit: quote.hit, text });
        }
    }
    lines
}

/// The arguments that cite each line. The host numbers them in this order.
fn citations(quotes: &[Quote<'_>]) -> Vec<Value> {
    let mut seen = HashSet::new();
    let cite = |Line { hit, text, .. }| {
        let locator = hit.page.map_or_else(|| json!({}), |page| json!({"page": page}));
        json!({"source": hit.path, "locator": locator, "value": text, "quote": text})
    };
    let quotes: Vec<_> = quotes.iter().collect();
    lines(&quotes).into_iter().filter(|line| seen.insert(line.text)).map(cite).collect()
}

fn answer(quotes: &[Quote<'_>], round: &Round<'_>) -> String {
    let accepted: Vec<_> =
        quotes.iter().filter(|quote| round.cited.contains_key(quote.text.as_str())).collect();
    if accepted.is_empty() {
        return NO_CITATION.to_owned();
    }
    let marked = |Line { lead, text, .. }| Some(format!("\n\n{lead}{text} [{}]", round.cited.get(text)?));
    OPENING.to_owned() + &lines(&accepted).into_iter().filter_map(marked).collect::<String>()
}
