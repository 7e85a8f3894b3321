//! From the model's answer or clarification to the reader's: the check, one repair, the hooks, and `strict`.

use reigner_checker::Verdict;
use reigner_core::config::CitationMode;
use reigner_core::event::{AnswerMetadata, Details, EventKind};
use reigner_core::hook::Point;
use reigner_core::model::{StopReason, Turn};

use super::{Ending, Round};
use crate::history::PrivateEvent;
use crate::{Outcome, SessionError};

const WITHHELD: &str = "The answer was withheld, because it had figures or [n] markers that no checked citation \
    backs. To see such answers with those parts flagged, set `settings.citations` to `warn`.";

impl Round<'_> {
    /// Whether the reader is sure to get the model's words as they are.
    pub(super) fn text_is_final(&self) -> bool {
        self.agent.settings.citations == CitationMode::Off && !self.may_hide_text()
    }

    /// Whether the model's words might be ones that the reader must not see at all.
    pub(super) fn may_hide_text(&self) -> bool {
        self.agent.settings.citations == CitationMode::Strict || self.agent.hooks.any_at(Point::OnFinalAnswer)
    }

    fn check(&mut self, text: &str) -> Verdict {
        let is_hooked = self.agent.hooks.any_at(Point::OnCitation);
        self.ledger.mark_rewritten(|citation| self.session.is_rewritten(citation.number, is_hooked));
        self.ledger.check_answer(text)
    }

    /// Sends an answer or a clarification back if something in it is unsupported and the model has a chance left.
    pub(super) fn ask_for_repair(&mut self, ending: &Ending) -> Result<bool, SessionError> {
        if self.repaired || self.is_last_turn() || self.agent.settings.citations == CitationMode::Off {
            return Ok(false);
        }
        let verdict = match ending {
            Ending::Answer { reply, .. } => self.check(&reply.text),
            Ending::Clarification { question, candidates } => self.check(&as_one_text(question, candidates)),
            Ending::Error { .. } => return Ok(false),
        };
        if verdict.findings.is_empty() {
            return Ok(false);
        }
        // A `stop` or a clarification is in the history already, as a call.
        if let Ending::Answer { reply, stop_reason } = ending
            && *stop_reason != StopReason::Stop
        {
            self.session.append_private(PrivateEvent::reply(self.context.turn, reply))?;
        }
        self.tell(verdict.repair_request())?;
        self.repaired = true;
        Ok(true)
    }

    /// Ends the round with an answer, or returns the error that ends it instead.
    pub(super) async fn answer(
        &mut self,
        reply: &Turn,
        stop_reason: StopReason,
    ) -> Result<Result<Outcome, Ending>, SessionError> {
        let no_progress = reply.text.trim().is_empty();
        if no_progress && self.is_last_turn() {
            return Ok(Err(self.out_of_turns()));
        }
        if stop_reason == StopReason::MaxTokens {
            tracing::warn!("the model reached its limit on output, so the answer may be cut short");
        }
        let text = match self.agent.hooks.on_final_answer(&reply.text, &self.context).await {
            Ok(text) => text,
            Err(error) => return Ok(Err(error.into())),
        };
        let mut metadata = self.metadata(&text, stop_reason);
        metadata.no_progress = no_progress;
        // The raw turn would bring back, and keep on disk, words that were withheld or redacted.
        if reply.raw.is_some() && reply.text == text && !no_progress && !metadata.withheld {
            self.session.append_private(PrivateEvent::reply(self.context.turn, reply))?;
        }
        self.emit_answer(text, metadata).map(Ok)
    }

    /// Ends the round with a question back. The reader takes it as they would an answer, so it is treated as one.
    pub(super) async fn clarify(
        &mut self,
        question: &str,
        candidates: &[String],
    ) -> Result<Result<Outcome, Ending>, SessionError> {
        let mut shown = Vec::new();
        for text in std::iter::once(question).chain(candidates.iter().map(String::as_str)) {
            match self.agent.hooks.on_final_answer(text, &self.context).await {
                Ok(text) => shown.push(text),
                Err(error) => return Ok(Err(error.into())),
            }
        }
        let question = shown.remove(0);
        let metadata = self.metadata(&as_one_text(&question, &shown), StopReason::ToolCalls);
        if metadata.withheld {
            return self.emit_answer(question, metadata).map(Ok);
        }
        let spent = self.session.history().spent().details();
        let details = Details { unsupported: metadata.unsupported, sources: metadata.sources, ..spent };
        self.emit_with(
            EventKind::Clarification { question: question.clone(), candidates: shown.clone() },
            details,
        )?;
        Ok(Ok(Outcome::Clarification { question, candidates: shown }))
    }

    /// Checks `text`, which has been through the hooks, so that none can slip a figure past the check.
    fn metadata(&mut self, text: &str, stop_reason: StopReason) -> AnswerMetadata {
        let mode = self.agent.settings.citations;
        let verdict = self.check(text);
        let spent = self.session.history().spent();
        let mut metadata = AnswerMetadata::default();
        metadata.usage = spent.usage;
        metadata.cost_usd = spent.cost_usd;
        metadata.stop_reason = Some(stop_reason);
        metadata.stop = stop_reason == StopReason::Stop;
        metadata.repaired = self.repaired;
        metadata.last_turn = self.is_last_turn();
        if mode != CitationMode::Off {
            metadata.unsupported = verdict.unsupported();
        }
        if !verdict.marks_sources || metadata.stop {
            metadata.unread = self.agent.sources.unread();
        }
        metadata.withheld = mode == CitationMode::Strict && !metadata.unsupported.is_empty();
        if !metadata.withheld {
            metadata.sources = verdict.sources;
            metadata.calculations = verdict.calculations;
        }
        metadata
    }

    fn emit_answer(&mut self, text: String, metadata: AnswerMetadata) -> Result<Outcome, SessionError> {
        let text = if metadata.withheld { WITHHELD.to_owned() } else { text };
        self.emit(EventKind::FinalAnswer { text: text.clone(), metadata: metadata.clone() })?;
        Ok(Outcome::Answer { text, metadata })
    }
}

/// Each candidate is a list item, so that it is a sentence of its own and opens no block of code for the next.
fn as_one_text(question: &str, candidates: &[String]) -> String {
    candidates.iter().fold(question.to_owned(), |text, candidate| format!("{text}\n\n- {candidate}"))
}
