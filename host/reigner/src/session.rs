//! One conversation with the agent.

use reigner_agent::{Control, Outcome, Update};
use reigner_core::event::Event;
use reigner_core::tool::Profile;

use crate::{Error, Harness};

/// A conversation. While it is open, no other process can add to it.
pub struct Session {
    harness: Harness,
    log: reigner_agent::Session,
    profile: Profile,
}

impl Session {
    pub(crate) fn new(harness: Harness, log: reigner_agent::Session) -> Self {
        Self { harness, log, profile: Profile::Full }
    }

    /// Limits the tools that its runs may call.
    #[must_use]
    pub fn with_profile(self, profile: Profile) -> Self {
        Self { profile, ..self }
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
        self.run_with(question, &Control::default(), |_| {}).await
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
        Ok(self.harness.agent.run(&mut self.log, question, self.profile, control, &mut observer).await?)
    }
}
