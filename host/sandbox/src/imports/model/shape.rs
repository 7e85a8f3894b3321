//! Reads a reply as JSON that satisfies a schema.

use jsonschema::error::ValidationErrorKind;
use jsonschema::{ValidationError, Validator};
use reigner_core::Object;
use reigner_core::schema::{SchemaRule, Violation};
use serde_json::Value;

use crate::text;

const PROBLEMS_SHOWN: usize = 5;
/// Bounds the work on a reply that is full of brackets.
const MAX_SPANS: usize = 256;

pub struct Shape {
    pub schema: Value,
    validator: Validator,
}

/// A reply that is not JSON, or does not fit its schema.
#[derive(Debug)]
pub struct BadReply {
    /// Continues "the reply …".
    pub problem: String,
    pub violations: Vec<Violation>,
}

impl Shape {
    pub fn new(schema: Value) -> Result<Self, String> {
        let validator = jsonschema::validator_for(&schema).map_err(|error| error.to_string())?;
        Ok(Self { schema, validator })
    }

    pub fn read(&self, reply: &str) -> Result<Value, BadReply> {
        let value = serde_json::from_str(unfenced(reply))
            .or_else(|error| self.without_prose(reply).map_or(Err(error), serde_json::from_str::<Value>))
            .map_err(|error| BadReply {
                problem: format!("is not JSON ({error})"),
                violations: vec![Violation::other(error.to_string())],
            })?;
        let violations: Vec<_> =
            self.validator.iter_errors(&value).take(PROBLEMS_SHOWN).map(violation).collect();
        if violations.is_empty() {
            return Ok(value);
        }
        Err(BadReply {
            problem: format!("does not fit its schema ({})", Violation::list(&violations)),
            violations,
        })
    }

    /// The JSON among a reply's sentences, which may have brackets of their own. `None` if there are two answers.
    fn without_prose<'a>(&self, reply: &'a str) -> Option<&'a str> {
        let names_a_property = |span: &str| {
            let mut names = self.schema["properties"].as_object().into_iter().flat_map(Object::keys);
            names.any(|name| span.contains(&format!("\"{name}\"")))
        };
        let spans = bracketed(reply, if self.schema["type"] == "array" { ['[', ']'] } else { ['{', '}'] });
        let likeliest = spans
            .iter()
            .copied()
            .max_by_key(|span| (names_a_property(span), span.contains('"'), span.len()))?;
        let is_another_answer = |span: &str| {
            span != likeliest && names_a_property(span) && serde_json::from_str::<Value>(span).is_ok()
        };
        (!spans.into_iter().any(is_another_answer)).then_some(likeliest)
    }
}

fn violation(error: ValidationError<'_>) -> Violation {
    let message = text::line(&format!("${}: {}", error.instance_path(), error.masked()));
    let property =
        error.instance_path().segments().last().map(|segment| segment.to_string()).unwrap_or_default();
    match error.kind() {
        ValidationErrorKind::Required { property: Value::String(missing) } => {
            Violation::new(SchemaRule::Required, missing, message)
        }
        ValidationErrorKind::MaxLength { .. } => Violation::new(SchemaRule::MaxLength, &property, message),
        ValidationErrorKind::Type { .. } => Violation::new(SchemaRule::Type, &property, message),
        _ => Violation::other(message),
    }
}

/// The outermost bracketed spans of `text`. Broken JSON stays one span, so that a part is never taken for the whole.
fn bracketed(mut text: &str, [open, close]: [char; 2]) -> Vec<&str> {
    let starts_with_key = |text: &str| text.trim_start().starts_with('"');
    let mut spans = Vec::new();
    while spans.len() < MAX_SPANS
        && let Some(start) = text.find(open)
    {
        text = &text[start..];
        let mut values = serde_json::Deserializer::from_str(text).into_iter::<Value>();
        let length = match values.next() {
            Some(Ok(_)) => Some(values.byte_offset()),
            Some(Err(error)) if error.is_eof() => Some(text.len()),
            _ => balanced_length(text, [open, close]),
        };
        let length = match length {
            // A bracket too many closed it early.
            Some(length) if text[length..].strip_prefix(',').is_some_and(starts_with_key) => text.len(),
            Some(length) => length,
            None if starts_with_key(&text[1..]) => text.len(),
            // A lone bracket in a sentence.
            None => 1,
        };
        spans.push(&text[..length]);
        text = &text[length..];
    }
    spans
}

/// How far it is to the end of the bracket that `text` starts with, if that is ever closed.
fn balanced_length(text: &str, [open, close]: [char; 2]) -> Option<usize> {
    let mut depth = 0_isize;
    for (at, ch) in text.char_indices() {
        depth += isize::from(ch == open) - isize::from(ch == close);
        if depth == 0 {
            return Some(at + 1);
        }
    }
    None
}

/// What is inside a code fence that is the whole reply.
fn unfenced(reply: &str) -> &str {
    let inside = reply.trim().strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
    let Some(inside) = inside else { return reply };
    inside
        .split_at_checked(4)
        .filter(|(tag, _)| tag.eq_ignore_ascii_case("json"))
        .map_or(inside, |(_, rest)| rest)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[track_caller]
    fn check(reply: &str, expected: &str) {
        let shape = Shape::new(json!({"type": "object", "properties": {"n": {"type": "integer"}}})).unwrap();
        let read = shape.read(reply).map_or_else(|bad| bad.problem, |value| value.to_string());
        assert!(read.starts_with(expected), "{read}");
    }

    #[test]
    fn replies() {
        check(" {\"n\": 1}\n", r#"{"n":1}"#);
        check("```JSON\r\n{\"n\": 1}\r\n```\n", r#"{"n":1}"#);
        check("```{\"code\": \"```\"}```", r#"{"code":"```"}"#);
        check("Here it is [1]:\n```json\n{\"n\": 1}\n```\nAnything else?", r#"{"n":1}"#);
        check(r#"In {braces}, as {"n": N}: {"n": 12} Unknown is {} or {"other": null}."#, r#"{"n":12}"#);
        check(r#"It opens with { as usual: {"s": "{"} Done."#, r#"{"s":"{"}"#);
        check("Nothing here: {}", "{}");
        check(r#"So: {"inner": {"n": 1}"#, "is not JSON");
        check(r#"So: {"a": oops, "inner": {"n": 1}}"#, "is not JSON");
        check(r#"{"n": 1}, "lost": {"b": 2}}"#, "is not JSON");
        check(r#"Either {"n": 1} or {"n": 2}"#, "is not JSON");
        check("[]", "does not fit");
        check(r#"{"n": "one"}"#, "does not fit its schema ($/n: ");
    }
}
