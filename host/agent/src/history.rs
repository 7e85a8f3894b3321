//! The conversation as the model sees it: a fold over a session's events, the same live and resumed.

use reigner_checker::QuoteDigest;
use reigner_core::event::{Details, Event, EventKind, Kept};
use reigner_core::model::{Message, RawTurn, ToolCall, Turn, Usage, estimate_tokens};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::cut::cut;
use crate::toolbox::LoopTool;

/// What a provider adds around each message.
const FRAMING_TOKENS: usize = 4;

/// What happens between events, and no reader is shown. A session can continue without these, on a different prompt.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(crate) enum PrivateEvent {
    /// A turn as the model wrote it, before any check or hook. Each call is `(id, name, args)`.
    Reply {
        turn: u32,
        text: String,
        calls: Vec<(String, String, Value)>,
        raw: Option<RawTurn>,
    },
    Notice {
        text: String,
    },
    /// A digest of the original quote of the next event, which is a citation that a hook rewrote.
    #[serde(rename = "seal")]
    Digest(QuoteDigest),
    /// What may be cited of the next event, a tool's result that went through hooks. `None` if all of it.
    Returned {
        unedited: Option<Value>,
    },
    /// One model call, saved at once so that a kill does not lose it.
    Spent {
        usage: Usage,
        cost_usd: Option<f64>,
    },
}

impl PrivateEvent {
    pub fn reply(turn: u32, reply: &Turn) -> Self {
        let calls = reply.calls.iter().map(|call| (call.id.clone(), call.name.clone(), call.args.clone()));
        Self::Reply { turn, text: reply.text.clone(), calls: calls.collect(), raw: reply.raw.clone() }
    }
}

/// What a round's model calls have used so far.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Spent {
    pub usage: Usage,
    /// `None` if a model has no known price.
    pub cost_usd: Option<f64>,
}

impl Default for Spent {
    fn default() -> Self {
        Self { usage: Usage::default(), cost_usd: Some(0.0) }
    }
}

impl Spent {
    /// For the event that ends a round with no answer.
    pub fn details(self) -> Details {
        Details { usage: Some(self.usage), cost_usd: self.cost_usd, ..Details::default() }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct History {
    messages: Vec<Message>,
    tokens: usize,
    /// Where the current question is in `messages`.
    question: usize,
    /// The model's turn whose results are arriving: its number, and its place in `messages`.
    open: Option<(u32, usize)>,
    spent: Spent,
}

impl History {
    pub fn messages(&self) -> &[Message] {
        &self.messages
    }

    pub fn tokens(&self) -> usize {
        self.tokens
    }

    /// What the latest round's model calls have used.
    pub fn spent(&self) -> Spent {
        self.spent
    }

    pub fn apply(&mut self, event: &Event) {
        match &event.kind {
            EventKind::UserQuery { query } => {
                self.spent = Spent::default();
                // Another role or profile changes the start of the prompt, to which signed reasoning is bound.
                if event.details.setup.is_some() {
                    self.drop_raw_turns();
                }
                self.start(Message::User(query.clone()));
                self.question = self.messages.len() - 1;
            }
            EventKind::Steering { message, .. } => self.start(Message::User(message.clone())),
            // The model sees only the call that it made, and not those that the host made for it.
            EventKind::ToolCall { name, args, call_id } if event.details.within.is_none() => {
                self.add_call(
                    event.turn,
                    ToolCall { id: call_id.clone(), name: name.clone(), args: args.clone() },
                );
            }
            EventKind::ToolResult { call_id, result, .. } => {
                if let Some(call) = self.unanswered().iter().find(|call| call.id == *call_id) {
                    self.push(Message::ToolResult {
                        call_id: call_id.clone(),
                        name: call.name.clone(),
                        result: result.clone(),
                        is_error: event.details.failure.is_some(),
                    });
                }
            }
            EventKind::FinalAnswer { text, .. } => {
                self.close();
                let known =
                    matches!(self.messages.last(), Some(Message::Assistant(turn)) if turn.text == *text);
                // Providers refuse an empty turn.
                if !known && !text.trim().is_empty() {
                    self.push(Message::Assistant(Turn { text: text.clone(), ..Turn::default() }));
                }
            }
            EventKind::Compaction { .. } => {
                if let Some(kept) = &event.details.kept {
                    self.close();
                    *self = self.compacted(kept);
                }
            }
            _ => {}
        }
    }

    pub fn apply_private(&mut self, event: PrivateEvent) {
        match event {
            PrivateEvent::Spent { usage, cost_usd } => {
                self.spent.usage += usage;
                self.spent.cost_usd = self.spent.cost_usd.zip(cost_usd).map(|(sum, cost)| sum + cost);
            }
            PrivateEvent::Digest(_) | PrivateEvent::Returned { .. } => {}
            PrivateEvent::Notice { text } => self.start(Message::Notice(text)),
            PrivateEvent::Reply { turn, text, calls, raw } => {
                let calls = calls.into_iter().map(|(id, name, args)| ToolCall { id, name, args }).collect();
                self.start(Message::Assistant(Turn { text, calls, raw }));
                self.open = Some((turn, self.messages.len() - 1));
            }
        }
    }

    /// Where the last `turns` turns of the model begin, with the messages that led up to the first of them.
    pub fn start_of_last(&self, turns: usize) -> usize {
        let is_turn = |index: &usize| matches!(self.messages[*index], Message::Assistant(_));
        let first = (0..self.messages.len()).rev().filter(is_turn).nth(turns.saturating_sub(1)).unwrap_or(0);
        let is_said = |message: &Message| matches!(message, Message::User(_) | Message::Notice(_));
        self.messages[..first].iter().rposition(|message| !is_said(message)).map_or(0, |index| index + 1)
    }

    /// The summary, the current question with its steering, and the latest turns with their results.
    pub fn compacted(&self, kept: &Kept) -> Self {
        let start = self.start_of_last(kept.turns);
        let latest = self.start_of_last(1);
        let mut new = Self { spent: self.spent, ..Self::default() };
        if !kept.summary.is_empty() {
            new.push(Message::Notice(kept.summary.clone()));
        }
        for (index, message) in self.messages.iter().enumerate() {
            if index == self.question {
                new.question = new.messages.len();
            }
            let is_asked = index >= self.question && matches!(message, Message::User(_));
            if index < start && !is_asked {
                continue;
            }
            let mut message = message.clone();
            match &mut message {
                // Signed reasoning is valid only after the very prompt that produced it.
                Message::Assistant(turn) => turn.raw = None,
                Message::ToolResult { result, .. } => {
                    let budget =
                        if index < latest { kept.older_result_chars } else { kept.latest_result_chars };
                    if let Some(shorter) = budget.and_then(|budget| cut(result, budget)) {
                        *result = shorter;
                    }
                }
                Message::User(_) | Message::Notice(_) => {}
            }
            new.push(message);
        }
        new
    }

    fn drop_raw_turns(&mut self) {
        for message in &mut self.messages {
            if let Message::Assistant(turn) = message {
                turn.raw = None;
            }
        }
    }

    /// A turn's calls are logged a batch at a time, between results, but they belong in one message.
    fn add_call(&mut self, turn: u32, call: ToolCall) {
        if self.open.is_none_or(|(open, _)| open != turn) {
            self.apply_private(PrivateEvent::reply(turn, &Turn::default()));
        }
        if let Some((_, index)) = self.open
            && let Message::Assistant(open) = &mut self.messages[index]
            && open.calls.iter().all(|known| known.id != call.id)
        {
            self.tokens += call_tokens(&call);
            open.calls.push(call);
        }
    }

    fn unanswered(&self) -> Vec<ToolCall> {
        let Some((_, index)) = self.open else { return Vec::new() };
        let [Message::Assistant(turn), results @ ..] = &self.messages[index..] else { return Vec::new() };
        let is_answered = |call: &ToolCall| {
            results
                .iter()
                .any(|result| matches!(result, Message::ToolResult { call_id, .. } if *call_id == call.id))
        };
        turn.calls.iter().filter(|call| !is_answered(call)).cloned().collect()
    }

    /// Answers calls that the log does not: those a kill kept out of it, and the Python original's `stop`.
    fn close(&mut self) {
        for ToolCall { id, name, .. } in self.unanswered() {
            let is_error = name != LoopTool::Stop.name();
            let result = if is_error {
                json!({ "error": "not run: the run was interrupted" })
            } else {
                json!({ "ok": true })
            };
            self.push(Message::ToolResult { call_id: id, name, result, is_error });
        }
        self.open = None;
    }

    fn start(&mut self, message: Message) {
        self.close();
        self.push(message);
    }

    fn push(&mut self, message: Message) {
        self.tokens += FRAMING_TOKENS;
        self.tokens += match &message {
            Message::User(text) | Message::Notice(text) => estimate_tokens(text),
            Message::Assistant(turn) => {
                estimate_tokens(&turn.text) + turn.calls.iter().map(call_tokens).sum::<usize>()
            }
            Message::ToolResult { result, .. } => estimate_tokens(&result.to_string()),
        };
        self.messages.push(message);
    }
}

fn call_tokens(call: &ToolCall) -> usize {
    estimate_tokens(&call.name) + estimate_tokens(&call.args.to_string())
}
