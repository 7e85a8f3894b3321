//! From the model's answer to the reader's: the check, one repair, the hooks, and `strict`.

use reigner_core::config::CitationMode;
use reigner_core::event::{AnswerMetadata, EventKind};
use reigner_core::hook::Point;
use reigner_core::model::{StopReason, Turn};

use super::{Ending, Round};
use crate::citations::Verdict;
use crate::history::Aside;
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
        self.ledger.mark_rewritten(|citation| self.session.is_rewritten(citation, is_hooked));
        self.ledger.check_answer(text)
    }

    /// Sends an answer back if something in it is unsupported and the model has a chance left.
    pub(super) fn ask_for_repair(
        &mut self,
        reply: &Turn,
        stop_reason: StopReason,
    ) -> Result<bool, SessionError> {
        if self.repaired || self.is_last_turn() || self.agent.settings.citations == CitationMode::Off {
            return Ok(false);
        }
        let verdict = self.check(&reply.text);
        if verdict.unsupported.is_empty() {
            return Ok(false);
        }
        // A `stop` is in the history already, as a call.
        if stop_reason != StopReason::Stop {
            self.session.append_aside(Aside::reply(self.context.turn, reply))?;
        }
        self.tell(verdict.repair_request())?;
        self.repaired = true;
        Ok(true)
    }

    /// The text to show. It is checked after the hooks, so that none can slip a figure past the check.
    pub(super) async fn settle(
        &mut self,
        reply: &Turn,
        stop_reason: StopReason,
    ) -> Result<(String, AnswerMetadata), Ending> {
        let no_progress = reply.text.trim().is_empty();
        if no_progress && self.is_last_turn() {
            return Err(self.out_of_turns());
        }
        if stop_reason == StopReason::MaxTokens {
            tracing::warn!("the model reached its limit on output, so the answer may be cut short");
        }
        let text = self.agent.hooks.on_final_answer(&reply.text, &self.context).await?;
        let mode = self.agent.settings.citations;
        let verdict = self.check(&text);
        let spent = self.session.history().spent();
        let mut metadata = AnswerMetadata::default();
        (metadata.usage, metadata.cost_usd) = (spent.usage, spent.cost_usd);
        (metadata.stop_reason, metadata.stop) = (Some(stop_reason), stop_reason == StopReason::Stop);
        metadata.unsupported = if mode == CitationMode::Off { Vec::new() } else { verdict.unsupported };
        metadata.no_progress = no_progress;
        (metadata.repaired, metadata.last_turn) = (self.repaired, self.is_last_turn());
        if mode == CitationMode::Strict && !metadata.unsupported.is_empty() {
            metadata.withheld = true;
            return Ok((WITHHELD.to_owned(), metadata));
        }
        (metadata.sources, metadata.calculations) = (verdict.sources, verdict.calculations);
        Ok((text, metadata))
    }

    pub(super) fn answer(
        &mut self,
        reply: &Turn,
        text: String,
        metadata: AnswerMetadata,
    ) -> Result<Outcome, SessionError> {
        // The raw turn would bring back, and keep on disk, words that were withheld or redacted.
        if reply.raw.is_some() && reply.text == text && !metadata.no_progress {
            self.session.append_aside(Aside::reply(self.context.turn, reply))?;
        }
        self.emit(EventKind::FinalAnswer { text: text.clone(), metadata: metadata.clone() })?;
        Ok(Outcome::Answer { text, metadata })
    }
}
