//! From the model's answer or clarification to the reader's: the check, one repair, the hooks, and `strict`.

use reigner_checker::Verdict;
use reigner_core::config::CitationMode;
use reigner_core::event::{AnswerMetadata, Details, EventKind};
use reigner_core::evidence::Evidence;
use reigner_core::finding::FindingKind;
use reigner_core::hook::Point;
use reigner_core::model::{StopReason, Turn};

use super::{Ending, Halt, Round, review};
use crate::history::PrivateEvent;
use crate::{Outcome, SessionError};

const WITHHELD: &str = "The answer was withheld, because parts of it did not pass the citation check. To see such \
    answers with those parts flagged, set `settings.citations` to `warn`.";
const UNCITED: &str = "The answer was withheld, because it cites nothing: the documents may not hold one. To see such \
    answers, set `settings.citations` to `warn`.";

/// What a text that is checked is to its reader.
#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Answer,
    /// A question back, which need not cite anything and is not reviewed.
    Clarification,
}

impl Round<'_> {
    /// Whether the reader is sure to get the model's words as they are.
    pub(super) fn text_is_final(&self) -> bool {
        self.agent.settings.citations == CitationMode::Off && !self.may_hide_text()
    }

    /// Whether the model's words might be ones that the reader must not see at all.
    pub(super) fn may_hide_text(&self) -> bool {
        self.agent.settings.citations == CitationMode::Strict || self.agent.hooks.any_at(Point::OnFinalAnswer)
    }

    fn check(&mut self, text: &str, purpose: Purpose) -> Verdict {
        let hooks = &self.agent.hooks;
        let rewritten = self.session.rewritten(hooks);
        if hooks.may_hide_sources() || !rewritten.is_empty() {
            self.ledger.mark_hooked(rewritten);
        }
        let is_off = self.agent.settings.citations == CitationMode::Off;
        // With the check off, an answer is read only to list its sources and calculations.
        let is_worth_reading = !is_off || !self.ledger.is_empty();
        let mut verdict =
            self.ledger.check_answer(if is_worth_reading { text } else { "" }, &self.agent.sources);
        if purpose == Purpose::Answer && !text.trim().is_empty() {
            verdict.require_citation();
        }
        if is_off {
            verdict.findings.clear();
        }
        if is_off || purpose == Purpose::Clarification {
            verdict.assertions.clear();
        }
        verdict
    }

    /// Sends an answer or a clarification back if it has findings and the model has a chance left. Otherwise returns
    /// how the round ends.
    pub(super) async fn unless_sent_back(&mut self, ending: Ending) -> Result<Option<Ending>, SessionError> {
        let mode = self.agent.settings.citations;
        if self.repaired || self.is_last_turn() || mode == CitationMode::Off {
            return Ok(Some(ending));
        }
        let (text, purpose) = match &ending {
            Ending::Answer { reply, .. } => (reply.text.clone(), Purpose::Answer),
            Ending::Clarification { question, candidates } => {
                (as_one_text(question, candidates), Purpose::Clarification)
            }
            Ending::Error { .. } => return Ok(Some(ending)),
        };
        let mut verdict = self.check(&text, purpose);
        let opinions = self.review(&text, &verdict).await?;
        verdict.findings.extend(opinions.unwrap_or_default());
        // "Not found" cites nothing either, and is worth another turn only if it would be withheld.
        if verdict
            .findings
            .iter()
            .all(|finding| finding.kind == FindingKind::Uncited && mode != CitationMode::Strict)
        {
            self.passed = Some((text, verdict));
            return Ok(Some(ending));
        }
        if let Err(error) = self.agent.hooks.on_findings(&mut verdict.findings, &self.context).await {
            return Ok(Some(error.into()));
        }
        if let Ending::Answer { reply, is_call: false, .. } = &ending {
            self.session.append_private(PrivateEvent::reply(self.context.turn, reply))?;
        }
        self.tell(verdict.repair_request())?;
        self.repaired = true;
        Ok(None)
    }

    /// Ends the round with an answer.
    pub(super) async fn answer(&mut self, reply: &Turn, stop_reason: StopReason) -> Result<Outcome, Halt> {
        let no_progress = reply.text.trim().is_empty();
        if no_progress && self.is_last_turn() {
            return Err(Halt::Ending(self.out_of_turns()));
        }
        if stop_reason == StopReason::MaxTokens {
            tracing::warn!("the model reached its limit on output, so the answer may be cut short");
        }
        let text = self.agent.hooks.on_final_answer(&reply.text, &self.context).await?;
        let mut metadata = self.metadata(&text, Purpose::Answer, stop_reason).await?;
        metadata.no_progress = no_progress;
        // The raw turn would bring back, and keep on disk, words that were withheld or redacted.
        if reply.raw.is_some() && reply.text == text && !no_progress && !metadata.withheld {
            self.session.append_private(PrivateEvent::reply(self.context.turn, reply))?;
        }
        Ok(self.emit_answer(text, metadata)?)
    }

    /// Ends the round with a question back. The reader takes it as they would an answer, so it is treated as one.
    pub(super) async fn clarify(&mut self, question: &str, candidates: &[String]) -> Result<Outcome, Halt> {
        let question = self.agent.hooks.on_final_answer(question, &self.context).await?;
        let mut shown = Vec::new();
        for candidate in candidates {
            shown.push(self.agent.hooks.on_final_answer(candidate, &self.context).await?);
        }
        let text = as_one_text(&question, &shown);
        let metadata = self.metadata(&text, Purpose::Clarification, StopReason::ToolCalls).await?;
        if metadata.withheld {
            return Ok(self.emit_answer(question, metadata)?);
        }
        let spent = self.session.history().spent().details();
        let AnswerMetadata { unsupported, findings, sources, .. } = metadata;
        let details = Details { unsupported, findings, sources, ..spent };
        self.emit_with(
            EventKind::Clarification { question: question.clone(), candidates: shown.clone() },
            details,
        )?;
        Ok(Outcome::Clarification { question, candidates: shown })
    }

    /// Checks `text`, which has been through the hooks, so that none can slip a figure past the check.
    async fn metadata(
        &mut self,
        text: &str,
        purpose: Purpose,
        stop_reason: StopReason,
    ) -> Result<AnswerMetadata, Halt> {
        let mut verdict = match self.passed.take() {
            Some((passed, verdict)) if passed == text => verdict,
            _ => self.check(text, purpose),
        };
        let opinions = self
            .review(text, &verdict)
            .await?
            .unwrap_or_else(|cause| review::unreviewed(text, &verdict, &cause));
        verdict.findings.extend(opinions);
        verdict.findings.sort_by_key(|finding| finding.start);
        self.agent.hooks.on_findings(&mut verdict.findings, &self.context).await?;
        let spent = self.session.history().spent();
        let mut metadata = AnswerMetadata::default();
        metadata.usage = spent.usage;
        metadata.cost_usd = spent.cost_usd;
        metadata.stop_reason = Some(stop_reason);
        metadata.stop = stop_reason == StopReason::Stop;
        metadata.repaired = self.repaired;
        metadata.last_turn = self.is_last_turn();
        metadata.unsupported = verdict.unsupported();
        metadata.findings = verdict.findings;
        if !verdict.marks_sources || metadata.stop {
            metadata.unread = self.agent.sources.unread();
        }
        metadata.withheld =
            self.agent.settings.citations == CitationMode::Strict && !metadata.findings.is_empty();
        if !metadata.withheld {
            metadata.sources = verdict.sources;
            metadata.calculations = verdict.calculations;
        }
        Ok(metadata)
    }

    fn emit_answer(&mut self, text: String, metadata: AnswerMetadata) -> Result<Outcome, SessionError> {
        let notice = if metadata.unsupported.is_empty() { UNCITED } else { WITHHELD };
        let text = if metadata.withheld { notice.to_owned() } else { text };
        self.emit(EventKind::FinalAnswer { text: text.clone(), metadata: metadata.clone() })?;
        Ok(Outcome::Answer { text, metadata })
    }
}

/// Each candidate is a list item, so that it is a sentence of its own and opens no block of code for the next.
fn as_one_text(question: &str, candidates: &[String]) -> String {
    candidates.iter().fold(question.to_owned(), |text, candidate| format!("{text}\n\n- {candidate}"))
}
