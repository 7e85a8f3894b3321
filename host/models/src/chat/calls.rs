//! Joins the fragments of streamed tool calls, from servers that leave out ids and indexes or reuse them.

use reigner_core::model::ToolCall;
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize)]
pub struct Fragment {
    index: Option<i64>,
    id: Option<Value>,
    function: Option<Function>,
}

#[derive(Default, Deserialize)]
struct Function {
    name: Option<String>,
    /// Part of a JSON text; or, from some servers, the object itself.
    #[serde(default)]
    arguments: Value,
}

#[derive(Default)]
pub struct Calls(Vec<Partial>);

#[derive(Default)]
struct Partial {
    index: Option<i64>,
    id: String,
    name: String,
    arguments: String,
}

impl Calls {
    /// Takes a call that is known to be complete.
    pub fn add_whole(&mut self, call: Fragment) {
        self.0.push(call.into());
    }

    pub fn add(&mut self, fragment: Fragment) {
        let next = Partial::from(fragment);
        let open = self.0.iter_mut().rev().find(|call| match next.index {
            Some(_) => call.index == next.index,
            None => next.id.is_empty() || call.id == next.id,
        });
        match open.filter(|call| !call.is_over_at(&next)) {
            Some(call) => {
                if call.id.is_empty() {
                    call.id = next.id;
                }
                if call.name != next.name {
                    call.name.push_str(&next.name);
                }
                call.arguments.push_str(&next.arguments);
            }
            None => self.0.push(next),
        }
    }

    pub fn finish(self) -> Result<Vec<ToolCall>, String> {
        let mut calls: Vec<ToolCall> = Vec::new();
        for Partial { mut id, name, arguments, .. } in self.0 {
            let args = match (name.is_empty(), arguments.trim()) {
                (true, "") => continue,
                (true, _) => return Err("a tool call has no name".to_owned()),
                (false, "" | "null") => json!({}),
                (false, text) => serde_json::from_str(text).map_or_else(|_| text.into(), Value::Object),
            };
            if id.is_empty() || calls.iter().any(|call| call.id == id) {
                id = format!("call_{}", uuid::Uuid::new_v4().simple());
            }
            calls.push(ToolCall { id, name, args });
        }
        Ok(calls)
    }
}

impl Partial {
    /// Whether `next` starts another call, although its index does not say so.
    fn is_over_at(&self, next: &Self) -> bool {
        if self.name.is_empty() || next.name.is_empty() {
            return false;
        }
        let other_id = !self.id.is_empty() && !next.id.is_empty() && self.id != next.id;
        let says_more = self.name != next.name || !next.arguments.trim().is_empty() || next.index.is_none();
        other_id || (says_more && serde_json::from_str::<reigner_core::Object>(&self.arguments).is_ok())
    }
}

impl From<Fragment> for Partial {
    fn from(fragment: Fragment) -> Self {
        let text = |value| match value {
            Value::Null => String::new(),
            Value::String(text) => text,
            other => other.to_string(),
        };
        let Function { name, arguments } = fragment.function.unwrap_or_default();
        let id = text(fragment.id.unwrap_or_default());
        Self { index: fragment.index, id, name: name.unwrap_or_default(), arguments: text(arguments) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each fragment is an index, an id, a name and arguments; the result is pairs of a name and arguments.
    #[track_caller]
    fn check(fragments: Value, expected: Value) {
        let mut calls = Calls::default();
        for f in fragments.as_array().unwrap() {
            let fragment = json!({"index": f[0], "id": f[1], "function": {"name": f[2], "arguments": f[3]}});
            calls.add(serde_json::from_value(fragment).unwrap());
        }
        let calls = calls.finish().unwrap();
        let ids: std::collections::BTreeSet<_> =
            calls.iter().map(|call| &call.id).filter(|id| !id.is_empty()).collect();
        assert_eq!(ids.len(), calls.len());
        assert_eq!(calls.iter().map(|call| json!([call.name, call.args])).collect::<Value>(), expected);
    }

    #[test]
    fn fragments() {
        let two = || json!([["f", {"a": 1}], ["g", {}]]);
        check(json!([[0, "x", "f", "{\"a\""], [1, "y", "g", ""], [0, null, null, ":1}"]]), two());
        check(
            json!([[null, null, "f", "{\"a\""], [null, null, null, ":1}"], [null, null, "g", "{}"]]),
            two(),
        );
        check(json!([[0, "x", "f", {"a": 1}], [0, "y", "g", null]]), two());
        check(json!([[0, "x", "f", "{\"a\":1}"], [1, "x", "g", "{}"]]), two());
        check(
            json!([[0, "x", "f", "{\"a\""], [0, "x", "f", ":1}"], [0, "x", "f", ""]]),
            json!([["f", {"a": 1}]]),
        );
        check(json!([[0, "x", "get_", ""], [0, "", "it", "{}"]]), json!([["get_it", {}]]));
        check(
            json!([[0, "x", "f", "{'a': 1"], [1, "y", "g", "[1]"]]),
            json!([["f", "{'a': 1"], ["g", "[1]"]]),
        );
    }
}
