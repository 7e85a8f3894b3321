//! A provider with no model behind it: it searches, cites the sentences that match best, and shows them. Internal.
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

use async_trait::async_trait;
use reigner_core::Object;
use reigner_core::model::{Model, ModelError, Reply, Request, StopReason, TextSink, ToolCall, Turn, Usage};
use reigner_core::search::{Hit, SEARCH_TOOL};
use reigner_core::tool::CITE_TOOL;
use serde_json::{Value, json};

use self::passage::Excerpt;
use self::question::Question;
use self::rank::Quote;
use self::round::Round;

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

pub struct Offline {
    /// The project has folders of code, so the advice for a project with no search tool is about those.
    pub has_repos: bool,
}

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
        let (turn, stop_reason) = match self.next_step(&request) {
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
        Ok(Reply { turn, stop_reason, ..Reply::default() })
    }

    fn cost(&self, _: &Usage) -> Option<f64> {
        Some(0.0)
    }
}

impl Offline {
    /// A round is at most two searches, one turn of citations and the answer.
    fn next_step(&self, request: &Request<'_>) -> Step {
        let say = |text: &str| Step::Say(text.to_owned());
        let search = |query: &str| Step::Call(SEARCH_TOOL, vec![json!({"query": query, "top_k": HITS})]);
        let has = |name: &str| request.tools.iter().any(|tool| tool.name == name);
        let round = Round::last_of(request.messages);
        let question = Question::parse(round.question);
        let quotes = rank::choose(&question, &round.hits);
        let may_call = !request.forbid_tools;
        let has_synonyms = question.terms.iter().any(|term| !term.related.is_empty() && term.weight >= 1.0);

        if round.has_cited {
            Step::Say(answer(&quotes, &round))
        } else if !has(SEARCH_TOOL) {
            say(if self.has_repos { ONLY_CODE } else { NO_SEARCH })
        } else if question.terms.is_empty() {
            say(NO_MATCH)
        } else if !may_call && (round.searches == 0 || !quotes.is_empty()) {
            say(NO_TURNS)
        } else if round.searches == 0 {
            search(&question.text)
        } else if !quotes.is_empty() {
            if has(CITE_TOOL) { Step::Call(CITE_TOOL, citations(&quotes)) } else { say(NO_CITATION) }
        } else if let Some(error) = round.failure {
            // As code, so that a number in the error is not taken for a claim.
            let error = error.replace(['`', '\n'], " ");
            Step::Say(format!("The answer was not found, because the search failed: `{error}`"))
        } else if round.library_is_empty {
            say(NO_LIBRARY)
        } else if round.searches == 1 && has_synonyms && may_call {
            search(&question.reworded())
        } else {
            say(NO_MATCH)
        }
    }
}

/// A paragraph of the answer: a text to cite, and the words that introduce it.
struct Paragraph<'a> {
    introduction: &'static str,
    hit: &'a Hit,
    excerpt: &'a Excerpt,
}

impl<'a> Paragraph<'a> {
    fn of(quote: &'a Quote<'_>) -> Self {
        Self { introduction: "> ", hit: quote.hit, excerpt: &quote.excerpt }
    }

    /// The arguments that cite it. With its line, words that a document repeats are cited where they were found.
    fn citation(&self) -> Value {
        let Excerpt { text, line } = self.excerpt;
        // A table's header may be on the page before its row.
        let page = self.hit.page.filter(|_| line.is_none_or(|line| line >= self.hit.line));
        let mut locator = Object::new();
        locator.extend(page.map(|page| ("page".to_owned(), page.into())));
        locator.extend(line.map(|line| ("line".to_owned(), line.into())));
        json!({"source": self.hit.path, "locator": locator, "value": text, "quote": text})
    }
}

/// In reading order: each quote, and after a table's last row the header that its rows are read by.
fn paragraphs<'a>(quotes: &'a [Quote<'_>]) -> Vec<Paragraph<'a>> {
    let mut paragraphs = Vec::new();
    for table in quotes.chunk_by(|one, next| one.hit.path == next.hit.path && one.header == next.header) {
        paragraphs.extend(table.iter().map(Paragraph::of));
        let Quote { hit, header, .. } = &table[0];
        let introduction = "The table's columns are: ";
        paragraphs.extend(header.as_ref().map(|excerpt| Paragraph { introduction, hit, excerpt }));
    }
    paragraphs
}

/// The host numbers the citations in this order.
fn citations(quotes: &[Quote<'_>]) -> Vec<Value> {
    let mut citations = Vec::new();
    for citation in paragraphs(quotes).iter().map(Paragraph::citation) {
        if !citations.contains(&citation) {
            citations.push(citation);
        }
    }
    citations
}

fn answer(quotes: &[Quote<'_>], round: &Round<'_>) -> String {
    let number = |paragraph: &Paragraph<'_>| round.number_of(&paragraph.citation());
    let accepted: Vec<_> =
        quotes.iter().filter(|quote| number(&Paragraph::of(quote)).is_some()).cloned().collect();
    if accepted.is_empty() {
        return NO_CITATION.to_owned();
    }
    let marked = |paragraph: &Paragraph<'_>| {
        Some(format!("\n\n{}{} [{}]", paragraph.introduction, paragraph.excerpt.text, number(paragraph)?))
    };
    OPENING.to_owned() + &paragraphs(&accepted).iter().filter_map(marked).collect::<String>()
}
