//! A conversation regrouped as the vendors want it, whichever models took part in it.

use std::borrow::Cow;
use std::collections::HashSet;

use reigner_core::model::{Message, ToolCall, Turn};
use serde_json::{Value, json};

/// The longest call id and tool name that every vendor takes.
const MAX_NAME: usize = 64;

pub enum Step<'a> {
    /// All that comes between two turns of a model.
    User {
        results: Vec<Outcome<'a>>,
        texts: Vec<&'a str>,
    },
    Model(ModelTurn<'a>),
}

/// One turn of a model.
pub struct ModelTurn<'a> {
    /// Empty if it was only white space.
    pub text: &'a str,
    /// With ids, names and arguments that any vendor takes.
    pub calls: Vec<ToolCall>,
    /// The turn as it was sent, if the model that is now asked wrote it.
    pub raw: Option<&'a Value>,
}

/// The result of a call, under the id and name that the call has in its [`ModelTurn`].
pub struct Outcome<'a> {
    pub id: String,
    pub name: String,
    pub result: &'a Value,
    pub is_error: bool,
}

/// A step depends only on the messages before it, so a longer conversation starts with the same steps.
pub fn steps<'a>(messages: &'a [Message], model: &str) -> Vec<Step<'a>> {
    let mut steps = Vec::new();
    let mut ids = HashSet::new();
    let mut unanswered = Vec::new().into_iter();
    for message in messages {
        let (outcome, text) = match message {
            // Vendors refuse empty messages.
            Message::Assistant(turn) if turn.calls.is_empty() && turn.text.trim().is_empty() => continue,
            Message::User(text) | Message::Notice(text) if text.trim().is_empty() => continue,
            Message::Assistant(turn) => {
                let turn = ModelTurn::new(turn, model, &mut ids);
                unanswered = turn.calls.clone().into_iter();
                steps.push(Step::Model(turn));
                continue;
            }
            Message::User(text) | Message::Notice(text) => (None, Some(text.as_str())),
            Message::ToolResult { result, is_error, .. } => {
                let Some(ToolCall { id, name, .. }) = unanswered.next() else { continue };
                (Some(Outcome { id, name, result, is_error: *is_error }), None)
            }
        };
        if let Some(Step::User { results, texts }) = steps.last_mut() {
            results.extend(outcome);
            texts.extend(text);
        } else {
            steps.push(Step::User { results: Vec::from_iter(outcome), texts: Vec::from_iter(text) });
        }
    }
    steps
}

impl<'a> ModelTurn<'a> {
    fn new(turn: &'a Turn, model: &str, ids: &mut HashSet<String>) -> Self {
        let raw = turn.raw.as_ref().filter(|raw| raw.model == model).map(|raw| &raw.payload);
        let calls = turn.calls.iter().map(|call| {
            let mut id = if raw.is_some() { call.id.clone() } else { portable(&call.id) };
            // Local servers start their ids afresh on each turn, and Anthropic refuses a repeat.
            let mut number = ids.len();
            while !ids.insert(id.clone()) && raw.is_none() {
                id = format!("call_{number}");
                number += 1;
            }
            let args = as_object(&call.args);
            ToolCall { id, name: if raw.is_some() { call.name.clone() } else { portable(&call.name) }, args }
        });
        Self { text: if turn.text.trim().is_empty() { "" } else { &turn.text }, calls: calls.collect(), raw }
    }
}

impl Outcome<'_> {
    pub fn text(&self) -> Cow<'_, str> {
        match self.result {
            Value::String(text) if !text.trim().is_empty() => text.into(),
            other => other.to_string().into(),
        }
    }

    /// For vendors that have no flag: a failure as an object with an `error` key.
    pub fn failure(&self) -> Option<Value> {
        let is_marked = self.result.get("error").is_some();
        self.is_error.then(|| if is_marked { self.result.clone() } else { json!({"error": self.result}) })
    }
}

/// A call's arguments as they are sent back. Servers parse the history, and refuse any that are not an object.
pub fn as_object(args: &Value) -> Value {
    if args.is_object() { args.clone() } else { json!({"invalid_arguments": args}) }
}

/// An id or a name in the characters that every vendor takes.
fn portable(name: &str) -> String {
    let start = if name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') { "" } else { "_" };
    let rest = name.chars().map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' });
    start.chars().chain(rest).take(MAX_NAME).collect()
}

/// A request's object without the fields that were not given.
pub fn without_nulls(mut object: Value) -> Value {
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    object
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each id is that of one turn's only call. Its result must go by the same new id.
    #[track_caller]
    fn check(ids: &[&str], expected: &[&str]) {
        let round = |id: &&str| {
            let id = (*id).to_owned();
            let name = "f".to_owned();
            let calls = vec![ToolCall { id: id.clone(), name: name.clone(), args: json!({}) }];
            let result = Message::ToolResult { call_id: id, name, result: json!(1), is_error: false };
            [Message::Assistant(Turn { calls, ..Turn::default() }), result]
        };
        let messages: Vec<_> = ids.iter().flat_map(round).collect();
        let sent = steps(&messages, "m").into_iter().map(|step| match step {
            Step::Model(turn) => turn.calls[0].id.clone(),
            Step::User { results, .. } => results[0].id.clone(),
        });
        assert_eq!(sent.collect::<Vec<_>>(), expected.iter().flat_map(|id| [*id, *id]).collect::<Vec<_>>());
    }

    #[test]
    fn call_ids() {
        check(&["toolu_01", "call-2"], &["toolu_01", "call-2"]);
        check(&["functions.f:0", "functions.f.0"], &["functions_f_0", "call_1"]);
        check(&["call_1", "call_1", "7"], &["call_1", "call_2", "_7"]);
        check(&[&"x".repeat(80), &"x".repeat(81)], &[&"x".repeat(64), "call_1"]);
    }
}
