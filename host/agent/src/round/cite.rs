//! `register_citation`: the check of one citation, and its way through the hooks.

use reigner_checker::quote::holds;
use reigner_checker::{QuoteDigest, Refusal, citation_id};
use reigner_core::CallFailure;
use reigner_core::event::{Citation, EventKind, Grounding};
use reigner_core::evidence::Exhibit;
use reigner_core::hook::Point;
use reigner_core::model::ToolCall;
use reigner_core::table::Cell;
use reigner_core::tool::{CitationReceipt, Window};
use reigner_core::trace::leaves;
use serde::Deserialize;
use serde_json::{Value, json};

use super::calls::CallResult;
use super::{Ending, Round};
use crate::SessionError;
use crate::history::PrivateEvent;
use crate::hooks::HookError;
use crate::windows::move_margins;

/// A marker has at most three digits, so a model's own numbers must leave room above them.
const MAX_WANTED_NUMBER: u32 = 500;

/// A citation as the hooks left it.
struct Cited {
    citation: Citation,
    /// A digest of the original quote, if a hook rewrote it.
    digest: Option<QuoteDigest>,
}

impl Round<'_> {
    /// Runs `register_citation`, and emits the citation if it holds. A new one gets the `wanted` number if that is free.
    pub(super) async fn register(
        &mut self,
        call: &ToolCall,
        wanted: Option<u32>,
    ) -> Result<(CallResult, Option<Ending>), SessionError> {
        let (cited, done) = match self.cite(call, wanted).await {
            Ok(outcome) => outcome,
            Err(error) => {
                let ending = error.into();
                return Ok((CallResult::not_run(&ending), Some(ending)));
            }
        };
        if let Some(Cited { citation, digest }) = cited {
            if let Some(digest) = digest {
                self.session.append_private(PrivateEvent::Digest(digest))?;
            }
            self.emit(EventKind::Citation(citation))?;
        }
        Ok((done, None))
    }

    /// The result quotes a document, so unlike the other loop tools' it goes through `after_tool_call`.
    async fn cite(
        &mut self,
        call: &ToolCall,
        wanted: Option<u32>,
    ) -> Result<(Option<Cited>, CallResult), HookError> {
        let exhibit = match self.open_source(&call.args) {
            Ok(exhibit) => exhibit,
            Err(refusal) => return Ok((None, self.refuse(call, refusal).await?)),
        };
        let unmasked =
            |round: &Self| round.ledger.check_masked(&call.args, &round.session.masks, exhibit.as_ref());
        let checked = self.ledger.check_citation(&call.args, exhibit.as_ref());
        let is_masked = checked.is_err();
        let checked = match checked.or_else(|refusal| unmasked(self).ok_or(refusal)) {
            Ok(checked) => checked,
            Err(refusal) => {
                let done = self.refuse(call, refusal).await?;
                // A resumed session remembers no masks, but hooks have just masked `closest`, which may be the passage.
                match done.raw.as_ref().and_then(|_| unmasked(self)) {
                    Some(checked) => checked,
                    None => return Ok((None, done)),
                }
            }
        };
        let (mut checked, window) = checked.into_parts();
        checked.number = self.number_for(&checked, wanted);
        let (citation, done) = self.show_citation(call, &checked, window.clone()).await?;
        if exhibit.is_some()
            && !is_masked
            && repeats_hidden_words(&call.args, &checked.quote, &done.result["quote"])
            && let Some(refused) = self.refuse_guess(call, &checked, window).await?
        {
            return Ok((None, refused));
        }
        let is_rewritten = is_masked || citation.quote != checked.quote || citation.value != checked.value;
        let needs_digest = is_rewritten && checked.grounding != Some(Grounding::Tool);
        let digest = needs_digest.then(|| QuoteDigest::new(&checked, &citation));
        Ok((Some(Cited { citation, digest }), done))
    }

    /// Refuses a citation of words that `after_tool_call` hides from the model, which can only have guessed them.
    /// `None` if it is only `on_citation` that changes them, for the reader.
    async fn refuse_guess(
        &mut self,
        call: &ToolCall,
        checked: &Citation,
        window: Window,
    ) -> Result<Option<CallResult>, HookError> {
        if !self.agent.hooks.any_at(Point::AfterToolCall) {
            return Ok(None);
        }
        let refusal = Refusal {
            closest: Some(checked.quote.clone()),
            window: Window { pointer: "/closest".to_owned(), ..window },
            ..Refusal::plain(format!(
                "this is not in {} as you are shown it; copy it from there",
                checked.source
            ))
        };
        let refused = self.refuse(call, refusal).await?;
        let is_guess = repeats_hidden_words(&call.args, &checked.quote, &refused.result["closest"]);
        Ok(is_guess.then_some(refused))
    }

    /// A citation that is new gets the `wanted` number if no other has it.
    fn number_for(&self, checked: &Citation, wanted: Option<u32>) -> u32 {
        let is_new = !self.ledger.has_number(checked.number);
        let is_free =
            |number: &u32| (1..MAX_WANTED_NUMBER).contains(number) && !self.ledger.has_number(*number);
        wanted.filter(|number| is_new && is_free(number)).unwrap_or(checked.number)
    }

    /// The citation as the hooks let the reader see it, and the call's result as they let the model.
    async fn show_citation(
        &mut self,
        call: &ToolCall,
        checked: &Citation,
        mut window: Window,
    ) -> Result<(Citation, CallResult), HookError> {
        let mut citation = self.agent.hooks.on_citation(checked.clone(), &self.context).await?;
        move_margins(&mut window.margins, &checked.quote, &citation.quote);
        let done = self.show_to_hooks(call, CallResult::ok(receipt(&citation)), vec![window]).await?;
        citation.cell = citation
            .cell
            .filter(|_| !done.masked_by_context)
            .and_then(|_| Cell::deserialize(&done.result["cell"]).ok());
        if done.masked_by_context {
            citation.quote = done.result["quote"].as_str().unwrap_or_default().to_owned();
        }
        Ok((citation, done))
    }

    /// The document or file that a citation names. `None` if it names a tool.
    fn open_source(&self, args: &Value) -> Result<Option<Exhibit>, Refusal> {
        let Some(source) = self.ledger.source_to_open(args) else { return Ok(None) };
        let exhibit = self.agent.sources.open(source)?;
        if self.writes.includes(&exhibit.path, &self.agent.sources) {
            return Err(Refusal::plain(format!(
                "{} was written in this session, so it is not evidence; cite what it was made from",
                exhibit.path
            )));
        }
        Ok(Some(exhibit))
    }

    async fn refuse(&mut self, call: &ToolCall, refusal: Refusal) -> Result<CallResult, HookError> {
        let result = json!({ "ok": false, "error": refusal.error, "closest": refusal.closest });
        let mut done = CallResult::failed(CallFailure::RefusedCitation, result);
        done.wrong = refusal.wrong;
        self.show_to_hooks(call, done, vec![refusal.window]).await
    }
}

/// Whether the value or the quote in `args` is in the source's `lines`, and not in what hooks have `shown` of them.
fn repeats_hidden_words(args: &Value, lines: &str, shown: &Value) -> bool {
    let Some(shown) = shown.as_str().filter(|shown| *shown != lines) else { return false };
    let values = leaves(&args["value"]).into_iter().map(|(_, text)| text);
    let mut given = values.chain(args["quote"].as_str().map(str::to_owned));
    given.any(|words| holds(lines, &words) && !holds(shown, &words))
}

/// The result of a call whose citation was accepted.
fn receipt(citation: &Citation) -> Value {
    let mut result = json!(CitationReceipt {
        ok: true,
        citation_id: citation_id(citation),
        number: citation.number,
        quote: citation.quote.clone(),
    });
    if let Some(cell) = &citation.cell {
        result["cell"] = json!(cell);
    }
    if let Some(mark) = citation.mark {
        result["note"] =
            format!("Some of this is {mark} in the document, and that part is not in force.").into();
    }
    result
}
