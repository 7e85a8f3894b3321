//! Sends a guest's requests, within its budget, and returns only whole replies.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use reigner_core::model::{Message, Model, ModelError, Reply, Request, StopReason, Usage, estimate_tokens};
use serde_json::Value;

use super::options::Retry;
use super::shape::{BadReply, Shape};
use crate::deadline::Clock;

/// Why the model service gave no result.
#[derive(Debug)]
pub enum Error {
    /// The options cannot be used, for this reason.
    Options(String),
    /// The next request would take the call past its grant's `max_tokens`.
    Budget,
    /// The call needs more requests than it may make.
    Requests,
    Model(ModelError),
    CutOff,
    /// Even after a request to repair it.
    BadReply(BadReply),
    /// Merging the fragments of this section did not shorten them.
    NoShorter(String),
}

/// What one call of a plugin has used so far.
#[derive(Default)]
pub struct Spent {
    requests: AtomicUsize,
    /// A request that is under way counts as the estimate of its input.
    tokens: AtomicU64,
}

pub struct Client<'a> {
    pub model: &'a dyn Model,
    pub spent: &'a Spent,
    pub max_requests: usize,
    pub max_tokens: Option<u64>,
    pub clock: &'a Clock,
}

/// One question to the model, and perhaps a correction or two.
pub struct Conversation<'a> {
    client: &'a Client<'a>,
    system: &'a str,
    messages: Vec<Message>,
    retry: Retry,
    pub max_output_tokens: Option<u64>,
    /// The sum over all its requests.
    pub usage: Usage,
    /// The server cut one of its prompts, so the reply may miss part of the input.
    pub prompt_was_cut: bool,
    pub stop_reason: StopReason,
}

impl<'a> Client<'a> {
    pub fn ask(&'a self, system: &'a str, input: String, retry: Retry) -> Conversation<'a> {
        Conversation {
            client: self,
            system,
            messages: vec![Message::User(input)],
            retry,
            max_output_tokens: None,
            usage: Usage::default(),
            prompt_was_cut: false,
            stop_reason: StopReason::EndTurn,
        }
    }

    async fn send(&self, request: Request<'_>, retry: Retry) -> Result<Reply, Error> {
        let mut waits = retry.waits();
        loop {
            match (self.send_once(request).await, waits.next()) {
                (Err(Error::Model(ModelError::Transient(cause))), Some(wait)) => {
                    tracing::debug!(target: "plugins", "asking the model again in {wait:.1?}: {cause}");
                    let _paused = self.clock.pause();
                    tokio::time::sleep(wait).await;
                }
                (outcome, _) => return outcome,
            }
        }
    }

    async fn send_once(&self, request: Request<'_>) -> Result<Reply, Error> {
        let Spent { requests, tokens } = self.spent;
        let estimate = request.estimate_tokens() as u64;
        if self.max_tokens.is_some_and(|budget| tokens.load(SeqCst).saturating_add(estimate) >= budget) {
            return Err(Error::Budget);
        }
        if requests.fetch_add(1, SeqCst) >= self.max_requests {
            return Err(Error::Requests);
        }
        tokens.fetch_add(estimate, SeqCst);
        let _paused = self.clock.pause();
        let reply = self.model.complete(request, &mut |_| {}).await;
        let cost = match &reply {
            // A server that reports no usage must not make the budget endless.
            Ok(reply) if reply.usage.total == 0 => estimate + estimate_tokens(&reply.turn.text) as u64,
            Ok(reply) => reply.usage.total.min(u32::MAX.into()),
            Err(_) => 0,
        };
        tokens.fetch_add(cost, SeqCst);
        tokens.fetch_sub(estimate, SeqCst);
        reply.map_err(Error::Model)
    }
}

impl Conversation<'_> {
    pub async fn text(&mut self) -> Result<String, Error> {
        self.turn(None).await
    }

    /// A reply that has the shape, after at most one repair.
    pub async fn json(&mut self, shape: &Shape) -> Result<Value, Error> {
        let schema = &shape.schema;
        match shape.read(&self.turn(Some(schema)).await?) {
            Ok(value) => return Ok(value),
            Err(BadReply { problem, .. }) => {
                self.correct(format!(
                    "That reply {problem}. Send only JSON that satisfies this schema: {schema}"
                ));
            }
        }
        shape.read(&self.turn(Some(schema)).await?).map_err(Error::BadReply)
    }

    /// Tells the model what was wrong with its last reply, for the next one.
    pub fn correct(&mut self, notice: String) {
        self.messages.push(Message::Notice(notice));
    }

    async fn turn(&mut self, output_schema: Option<&Value>) -> Result<String, Error> {
        let request = Request {
            system: self.system,
            messages: &self.messages,
            output_schema,
            max_output_tokens: self.max_output_tokens,
            ..Request::default()
        };
        let Reply { mut turn, usage, stop_reason, prompt_was_cut } =
            self.client.send(request, self.retry).await?;
        self.usage += usage;
        self.prompt_was_cut |= prompt_was_cut;
        self.stop_reason = stop_reason;
        if stop_reason == StopReason::MaxTokens {
            return Err(Error::CutOff);
        }
        // No tool was offered, and a call without its result would get the next request refused.
        if !turn.calls.is_empty() {
            turn.calls.clear();
            turn.raw = None;
        }
        let text = turn.text.clone();
        self.messages.push(Message::Assistant(turn));
        Ok(text)
    }
}
