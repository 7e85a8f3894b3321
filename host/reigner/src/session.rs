//! One conversation with the agent.

use std::sync::Arc;
use std::time::Instant;

use futures::channel::mpsc;
use futures::{FutureExt, Stream, StreamExt, future, stream};
use reigner_agent::{Agent, Control, Outcome, Update};
use reigner_core::event::Event;
use reigner_core::tool::Profile;
use reigner_knowledge::Run;
use reigner_sandbox::Sandbox;

use crate::knowledge::{Learning, record};
use crate::wiring::{recorded_scope, scope_error};
use crate::{Error, Harness};

/// A conversation. While it is open, no other process can add to it.
pub struct Session {
    harness: Harness,
    log: reigner_agent::Session,
    profile: Profile,
    /// Globs. With none, it has all of the harness's documents.
    scope: Vec<String>,
    /// The agent for that scope, once a question has needed it.
    scoped_agent: Option<Arc<Agent>>,
}

impl Session {
    pub(crate) fn new(harness: Harness, mut log: reigner_agent::Session) -> Self {
        if let Some(view) = &harness.wiring.view {
            log.annotate_with(view.tracer.follow(log.id()));
        }
        let scope = recorded_scope(log.events()).unwrap_or_default();
        Self { harness, log, profile: Profile::Full, scope, scoped_agent: None }
    }

    /// Limits its later questions to the documents whose paths below the source folder match `globs`, in place of any
    /// scope that it had. With no globs it keeps that one. It fails if no document matches.
    ///
    /// The scope is saved with the next question, and holds when the session is resumed, forked or replayed.
    pub fn within(self, globs: &[String]) -> Result<Self, Error> {
        if globs.is_empty() {
            return Ok(self);
        }
        self.harness.wiring.library.matching(globs).map_err(scope_error)?;
        Ok(self.with_scope(globs.to_vec()))
    }

    pub(crate) fn with_scope(self, scope: Vec<String>) -> Self {
        Self { scope, scoped_agent: None, ..self }
    }

    /// The globs that its questions are limited to, if any.
    pub fn scope(&self) -> &[String] {
        &self.scope
    }

    async fn agent(&mut self) -> Result<Arc<Agent>, Error> {
        // An MCP server's tools may have changed since the last question.
        if self.harness.wiring.project.config.tools.custom.iter().any(Sandbox::is_server) {
            return Ok(Arc::new(self.harness.wiring.agent(&self.scope).await?.0));
        }
        if self.scoped_agent.is_none() && !self.scope.is_empty() {
            self.scoped_agent = Some(Arc::new(self.harness.wiring.agent(&self.scope).await?.0));
        }
        Ok(self.scoped_agent.as_ref().unwrap_or(&self.harness.agent).clone())
    }

    /// Limits the tools that its runs may call.
    #[must_use]
    pub fn with_profile(self, profile: Profile) -> Self {
        Self { profile, ..self }
    }

    /// What limits the tools that its runs may call.
    pub fn profile(&self) -> Profile {
        self.profile
    }

    /// Its id.
    pub fn id(&self) -> &str {
        self.log.id()
    }

    /// Everything that has happened in it.
    pub fn events(&self) -> &[Event] {
        self.log.events()
    }

    /// Asks a question. A model's failure is an [`Outcome`]; an error means that the session could not be saved.
    pub async fn run(&mut self, question: &str) -> Result<Outcome, Error> {
        self.run_with(question, &Control::ignoring_text(), |_| {}).await
    }

    /// As [`Self::run`], telling `observer` of each event. `control` steers or cancels the run from elsewhere.
    pub async fn run_with(
        &mut self,
        question: &str,
        control: &Control,
        mut observer: impl FnMut(Update<'_>) + Send,
    ) -> Result<Outcome, Error> {
        if question.trim().is_empty() {
            return Err(Error::Usage("the question is empty".to_owned()));
        }
        let agent = self.agent().await?;
        let learning = &self.harness.learning;
        let started = Instant::now();
        let briefing = learning.brief(self.log.own_setup());
        let name = Learning::name_in(briefing.as_ref());
        self.log.brief(briefing);
        let outcome = agent.run(&mut self.log, question, self.profile, control, &mut observer).await?;
        if let (Some(knowledge), Some(stage)) = (&learning.knowledge, learning.stage) {
            let mut run = Run::of_round(stage, name, self.log.events(), agent.tools());
            run.duration = started.elapsed();
            record(knowledge.clone(), run).await;
        }
        Ok(outcome)
    }

    /// As [`Self::run`], giving each event once it is saved. The run advances only while the stream is polled.
    /// If the stream is dropped early, the next question first closes the round as interrupted.
    pub fn stream<'a>(
        &'a mut self,
        question: &str,
    ) -> impl Stream<Item = Result<Event, Error>> + Send + Unpin + use<'a> {
        let question = question.to_owned();
        let (sender, events) = mpsc::unbounded();
        let run = async move {
            let forward = |update: Update<'_>| {
                if let Update::Event(event) = update {
                    sender.unbounded_send(Ok(event.clone())).ok();
                }
            };
            if let Err(error) = self.run_with(&question, &Control::ignoring_text(), forward).await {
                sender.unbounded_send(Err(error)).ok();
            }
        };
        stream::select(events, run.boxed().into_stream().filter_map(|()| future::ready(None)))
    }

    /// A new session with rounds 1 to `at_turn` of this one, or with all of them. It calls no model.
    pub fn fork(&self, at_turn: Option<u32>) -> Result<Session, Error> {
        let child = self.log.snapshot()?.fork(at_turn)?;
        let child = Self::new(self.harness.clone(), child).with_profile(self.profile);
        Ok(if at_turn.is_none() { child.with_scope(self.scope.clone()) } else { child })
    }

    /// Asks the question of round `at_turn` (by default the last) again, in a new session that has the rounds
    /// before it. This session is left as it is.
    pub async fn replay(&self, at_turn: Option<u32>) -> Result<(Session, Outcome), Error> {
        let (child, question) = self.harness.rewind_saved(&self.log.snapshot()?, at_turn)?;
        let mut child = child.with_profile(self.profile);
        let outcome = child.run(&question).await?;
        Ok((child, outcome))
    }
}
