//! The loop: one question, from `user_query` to an answer, a clarification or an error.

mod answer;
mod calls;
mod cite;
mod loop_tools;
mod review;
mod submit;

use std::sync::{Mutex, PoisonError};

use reigner_checker::{Ledger, Verdict};
use reigner_core::event::{Details, ErrorCause, Event, EventKind, Setup};
use reigner_core::hook::Point;
use reigner_core::model::{ModelError, Reply, Request, StopReason, Turn, estimate_tokens};
use reigner_core::tool::{CallContext, Profile, ToolSpec};

use crate::compaction::{Compaction, Prompt};
use crate::history::PrivateEvent;
use crate::hooks::HookError;
use crate::writes::Writes;
use crate::{Agent, Control, Outcome, Session, SessionError, Update, prompts};

/// How often one model call is tried again with a shorter prompt.
const OVERFLOW_RETRIES: u32 = 3;

type Sink<'a> = &'a mut (dyn FnMut(Update<'_>) + Send);

/// Why the loop would stop. An answer or a clarification is not yet checked.
pub(crate) enum Ending {
    /// `is_call` says that it came in the arguments of a tool, which the history has already.
    Answer {
        reply: Turn,
        stop_reason: StopReason,
        is_call: bool,
    },
    Clarification {
        question: String,
        candidates: Vec<String>,
    },
    Error {
        message: String,
        recoverable: bool,
    },
}

impl Ending {
    /// An answer that came in the arguments of a tool.
    fn handed_in(text: String, stop_reason: StopReason) -> Self {
        Self::Answer { reply: Turn { text, ..Turn::default() }, stop_reason, is_call: true }
    }

    fn fatal(message: String) -> Self {
        Self::Error { message, recoverable: false }
    }

    fn cancelled() -> Self {
        Self::Error {
            message: format!("{}: the run was stopped before it could answer", ErrorCause::Cancelled),
            recoverable: true,
        }
    }
}

impl From<HookError> for Ending {
    fn from(error: HookError) -> Self {
        Self::fatal(error.to_string())
    }
}

/// Why a step of the round could not be completed.
enum Halt {
    /// The round ends in this way instead.
    Ending(Ending),
    Unsaved(SessionError),
}

impl Halt {
    fn into_ending(self) -> Result<Ending, SessionError> {
        match self {
            Self::Ending(ending) => Ok(ending),
            Self::Unsaved(error) => Err(error),
        }
    }
}

impl From<HookError> for Halt {
    fn from(error: HookError) -> Self {
        Self::Ending(error.into())
    }
}

impl From<SessionError> for Halt {
    fn from(error: SessionError) -> Self {
        Self::Unsaved(error)
    }
}

/// What every prompt of a round starts with, and compaction cannot shorten.
struct Preamble {
    /// The tools that the profile allows.
    tools: Vec<ToolSpec>,
    /// Of those tools and the system prompt.
    tokens: usize,
}

pub(crate) struct Round<'a> {
    agent: &'a Agent,
    session: &'a mut Session,
    profile: Profile,
    control: &'a Control,
    sink: Sink<'a>,
    context: CallContext,
    ledger: Ledger,
    writes: Writes,
    /// How many of the latest turns called tools and had every call fail.
    failed_turns: u32,
    last_error: String,
    oracle_armed: bool,
    /// An answer has been sent back to the model, which happens once at most.
    repaired: bool,
    /// The id of the `submit_answer` call whose citations and calculations are being run.
    within: Option<String>,
    /// The text that passed the check, and its verdict, which holds if the hooks leave that text as it is.
    passed: Option<(String, Verdict)>,
    /// The last text that was reviewed, and what came of that.
    reviewed: Option<(String, review::Review)>,
}

impl<'a> Round<'a> {
    pub fn new(
        agent: &'a Agent,
        session: &'a mut Session,
        profile: Profile,
        control: &'a Control,
        sink: Sink<'a>,
    ) -> Self {
        let ledger = session.ledger(agent);
        let mut writes = Writes::default();
        session.events().iter().for_each(|event| writes.observe(event, &agent.toolbox));
        let round = u32::try_from(session.rounds() + 1).unwrap_or(u32::MAX);
        Self {
            context: CallContext { session_id: session.id().to_owned(), round, turn: 0 },
            agent,
            session,
            profile,
            control,
            sink,
            ledger,
            writes,
            failed_turns: 0,
            last_error: String::new(),
            oracle_armed: false,
            repaired: false,
            within: None,
            passed: None,
            reviewed: None,
        }
    }

    fn preamble(&self) -> Preamble {
        let tools: Vec<_> =
            self.agent.toolbox.offered(self.profile).map(|entry| entry.spec.clone()).collect();
        let of_tool = |tool: &ToolSpec| {
            estimate_tokens(&format!("{} {} {}", tool.name, tool.description, tool.input_schema))
        };
        let briefed = self.session.briefing.as_ref().map_or(0, |briefing| estimate_tokens(&briefing.text));
        let tokens = estimate_tokens(&self.agent.system) + briefed + tools.iter().map(of_tool).sum::<usize>();
        Preamble { tools, tokens }
    }

    pub async fn ask(mut self, question: &str, setup: Setup) -> Result<Outcome, SessionError> {
        let preamble = self.preamble();
        let setup = (self.session.own_setup() != Some(&setup)).then(|| Box::new(setup));
        self.emit_with(
            EventKind::UserQuery { query: question.to_owned() },
            Details { setup, ..Details::default() },
        )?;

        let ending = loop {
            for message in self.control.take_steering() {
                let steering = EventKind::Steering { message, mode: "queue".to_owned() };
                self.emit_observed(Point::OnSteering, steering, Details::default()).await?;
            }
            if let Some(compaction) = self.prompt(&preamble).compaction_due() {
                self.compact(compaction).await?;
            }
            self.nudge()?;

            let ending = match self.call_model(&preamble).await {
                Err(halt) => Some(halt.into_ending()?),
                Ok(Reply { turn, stop_reason, .. }) if turn.calls.is_empty() => {
                    Some(Ending::Answer { reply: turn, stop_reason, is_call: false })
                }
                Ok(Reply { turn, .. }) => {
                    self.session.append_private(PrivateEvent::reply(self.context.turn, &turn))?;
                    self.run_calls(&turn.calls).await?
                }
            };
            if let Some(ending) = ending.or_else(|| self.limit_reached())
                && let Some(ending) = self.unless_sent_back(ending).await?
            {
                break ending;
            }
            self.context.turn += 1;
        };
        self.finish(ending).await
    }

    /// The turn after `max_iterations`, in which the model may only answer.
    fn is_last_turn(&self) -> bool {
        self.context.turn >= self.agent.settings.max_iterations
    }

    fn limit_reached(&self) -> Option<Ending> {
        if self.is_last_turn() {
            return Some(self.out_of_turns());
        }
        (self.failed_turns >= self.agent.settings.max_consecutive_errors).then(|| {
            Ending::fatal(format!(
                "{}: {} consecutive tool errors (settings.max_consecutive_errors). The last was: {}",
                ErrorCause::ErrorLimit,
                self.failed_turns,
                self.last_error
            ))
        })
    }

    fn out_of_turns(&self) -> Ending {
        Ending::fatal(format!(
            "{}: the model gave no answer in {} turns, nor when told to. Ask a narrower question, or \
             raise settings.max_iterations",
            ErrorCause::TurnLimit,
            self.agent.settings.max_iterations
        ))
    }

    /// Tells the model of a limit that it is near.
    fn nudge(&mut self) -> Result<(), SessionError> {
        let settings = &self.agent.settings;
        let turn = self.context.turn;
        if self.is_last_turn() {
            return self.tell(prompts::LAST_TURN.to_owned());
        }
        if self.failed_turns > 0 && self.failed_turns + 1 == settings.max_consecutive_errors {
            self.tell(prompts::ONE_ERROR_LEFT.to_owned())?;
        }
        // A model that has just cited is about to answer, and a request to repair should be the last thing that it reads.
        let mut last_turn = self
            .session
            .events()
            .iter()
            .rev()
            .take_while(|event| event.turn + 1 >= turn && event.typed().is_none());
        let has_cited = last_turn.any(|event| event.citation().is_some());
        if turn > 0 && turn.is_multiple_of(settings.nudge_interval) && !self.repaired && !has_cited {
            self.tell(prompts::progress(turn, settings.max_iterations))?;
        }
        Ok(())
    }

    /// One turn of the model or the oracle. If the provider finds the prompt too long, it is compacted and sent again.
    async fn call_model(&mut self, preamble: &Preamble) -> Result<Reply, Halt> {
        let agent = self.agent;
        let armed = std::mem::take(&mut self.oracle_armed);
        let model = agent.oracle.as_ref().filter(|_| armed).unwrap_or(&agent.model);
        let briefing =
            self.session.briefing.as_ref().map(|told| if armed { &told.oracle_text } else { &told.text });
        let system = prompts::briefed(&agent.system, briefing.map_or("", String::as_str));
        let streams = self.text_is_final();
        let mut retries = 0;
        loop {
            let failed_usage = Mutex::default();
            let request = Request {
                system: &system,
                messages: self.session.history().messages(),
                tools: &preamble.tools,
                forbid_tools: self.is_last_turn(),
                shows_text: streams && !self.control.ignores_text,
                failed_usage: Some(&failed_usage),
                ..Request::default()
            };
            let sink = &mut *self.sink;
            let mut on_text = |text: &str| {
                if streams {
                    sink(Update::Text(text));
                }
            };
            let replied = self.control.unless_cancelled(model.complete(request, &mut on_text)).await;
            let usage = match &replied {
                Some(Ok(reply)) => Some(reply.usage),
                _ => Some(failed_usage.into_inner().unwrap_or_else(PoisonError::into_inner))
                    .filter(|usage| usage.total > 0),
            };
            if let Some(usage) = usage {
                self.session.append_private(PrivateEvent::Spent { usage, cost_usd: model.cost(&usage) })?;
            }
            let error = match replied {
                None => return Err(Halt::Ending(Ending::cancelled())),
                Some(Ok(reply)) => return Ok(reply),
                Some(Err(error)) => error,
            };
            let mut message = format!("{}: {error}", ErrorCause::Provider);
            if let ModelError::ContextOverflow(_) = error {
                if let Some(compaction) = self.prompt(preamble).halve().filter(|_| retries < OVERFLOW_RETRIES)
                {
                    self.compact(compaction).await?;
                    retries += 1;
                    continue;
                }
                message += "\n  Compaction could not make the prompt fit. Shorten the question or the role, or use \
                            a model with a larger context";
            }
            let recoverable = matches!(error, ModelError::Transient(_));
            return Err(Halt::Ending(Ending::Error { message, recoverable }));
        }
    }

    fn prompt(&self, preamble: &Preamble) -> Prompt<'_> {
        Prompt {
            history: self.session.history(),
            events: self.session.events(),
            fixed_tokens: preamble.tokens,
            budget: self.agent.model.prompt_budget(self.agent.settings.context_budget_tokens),
            settings: &self.agent.settings,
        }
    }

    async fn compact(
        &mut self,
        Compaction { level, tokens_freed, kept }: Compaction,
    ) -> Result<(), SessionError> {
        let details = Details { kept: Some(kept), ..Details::default() };
        self.emit_observed(Point::OnCompaction, EventKind::Compaction { level, tokens_freed }, details).await
    }

    /// Emits the round's last event. That is an error if an answer or a clarification cannot be delivered.
    async fn finish(mut self, mut ending: Ending) -> Result<Outcome, SessionError> {
        loop {
            let ended = match ending {
                Ending::Answer { reply, stop_reason, .. } => self.answer(&reply, stop_reason).await,
                Ending::Clarification { question, candidates } => self.clarify(&question, &candidates).await,
                Ending::Error { message, recoverable } => {
                    let kind = EventKind::Error { error: message.clone(), recoverable };
                    let spent = self.session.history().spent().details();
                    self.emit_observed(Point::OnError, kind, spent).await?;
                    Ok(Outcome::Error { message })
                }
            };
            match ended {
                Ok(outcome) => return Ok(outcome),
                Err(halt) => ending = halt.into_ending()?,
            }
        }
    }

    /// Says something to the model, and not to the reader.
    fn tell(&mut self, text: String) -> Result<(), SessionError> {
        self.session.append_private(PrivateEvent::Notice { text })
    }

    fn emit(&mut self, kind: EventKind) -> Result<(), SessionError> {
        self.emit_with(kind, Details::default())
    }

    fn emit_with(&mut self, kind: EventKind, details: Details) -> Result<(), SessionError> {
        self.publish(self.session.stamp(self.context.turn, kind, details))
    }

    async fn emit_observed(
        &mut self,
        point: Point,
        kind: EventKind,
        details: Details,
    ) -> Result<(), SessionError> {
        let event = self.session.stamp(self.context.turn, kind, details);
        self.agent.hooks.observe(point, &event, &self.context).await;
        self.publish(event)
    }

    fn publish(&mut self, event: Event) -> Result<(), SessionError> {
        let evidence = self.session.as_evidence(&event, &self.agent.hooks);
        self.ledger.observe(&evidence, |name| self.agent.toolbox.is_citable(name));
        let event = self.session.append(event)?;
        self.writes.observe(event, &self.agent.toolbox);
        (self.sink)(Update::Event(event));
        Ok(())
    }
}
