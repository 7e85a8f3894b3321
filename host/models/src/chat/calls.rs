//! Joins the fragments of streamed tool calls, from servers that leave out ids and indexes or reuse them.

use reigner_core::Object;
use serde::Deserialize;
use serde_json::Value;

use crate::draft::Draft;

#[derive(Deserialize)]
pub struct Fragment {
    index: Option<i64>,
    id: Option<Value>,
    function: Option<Function>,
    /// Gemini puts a call's signature here, and wants it back.
    extra_content: Option<Value>,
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
    extra_content: Option<Value>,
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
        match open.filter(|call| !call.ends_before(&next)) {
            Some(call) => {
                if call.id.is_empty() {
                    call.id = next.id;
                }
                if call.name != next.name {
                    call.name.push_str(&next.name);
                }
                call.arguments.push_str(&next.arguments);
                call.extra_content = call.extra_content.take().or(next.extra_content);
            }
            None => self.0.push(next),
        }
    }

    /// Adds the calls to `draft`, and returns their `extra_content` by id.
    pub fn finish(self, draft: &mut Draft) -> Result<Object, String> {
        let mut extras = Object::new();
        for call in
            self.0.into_iter().filter(|call| !call.name.is_empty() || !call.arguments.trim().is_empty())
        {
            let id = &draft.call(&call.id.into(), &call.name.into(), &call.arguments.into())?.id;
            extras.extend(call.extra_content.map(|extra| (id.clone(), extra)));
        }
        Ok(extras)
    }
}

impl Partial {
    /// Whether `next` starts another call, although its index does not say so.
    fn ends_before(&self, next: &Self) -> bool {
        if self.name.is_empty() || next.name.is_empty() {
            return false;
        }
        let other_id = !self.id.is_empty() && !next.id.is_empty() && self.id != next.id;
        let says_more = self.name != next.name || !next.arguments.trim().is_empty() || next.index.is_none();
        other_id || (says_more && serde_json::from_str::<Object>(&self.arguments).is_ok())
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
        Self {
            index: fragment.index,
            id,
            name: name.unwrap_or_default(),
            arguments: text(arguments),
            extra_content: fragment.extra_content,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::draft::Ending;

    /// Each fragment is an index, an id, a name and arguments; the result is pairs of a name and arguments.
    #[track_caller]
    fn check(fragments: Value, expected: Value) {
        let mut calls = Calls::default();
        for f in fragments.as_array().unwrap() {
            let fragment = json!({"index": f[0], "id": f[1], "function": {"name": f[2], "arguments": f[3]}});
            calls.add(serde_json::from_value(fragment).unwrap());
        }
        let mut draft = Draft::default();
        calls.finish(&mut draft).unwrap();
        let calls = draft.end(Ending::Whole(None)).ok().unwrap().turn.calls;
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
