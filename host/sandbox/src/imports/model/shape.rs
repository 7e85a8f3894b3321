//! Reads a reply as JSON that satisfies a schema.

use jsonschema::Validator;
use serde_json::Value;

use crate::text;

const PROBLEMS_SHOWN: usize = 5;

pub struct Shape {
    pub schema: Value,
    validator: Validator,
}

impl Shape {
    pub fn new(schema: Value) -> Result<Self, String> {
        let validator = jsonschema::validator_for(&schema).map_err(|error| error.to_string())?;
        Ok(Self { schema, validator })
    }

    /// The error continues "the reply …".
    pub fn read(&self, reply: &str) -> Result<Value, String> {
        let value = serde_json::from_str(unfenced(reply))
            .or_else(|error| serde_json::from_str(self.without_prose(reply)).map_err(|_| error))
            .map_err(|error| format!("is not JSON ({error})"))?;
        let problems: Vec<String> = (self.validator.iter_errors(&value).take(PROBLEMS_SHOWN))
            .map(|error| text::line(&format!("${}: {}", error.instance_path(), error.masked())))
            .collect();
        if problems.is_empty() {
            Ok(value)
        } else {
            Err(format!("does not fit its schema ({})", problems.join("; ")))
        }
    }

    /// From the first opening bracket to the last closing one: models often put a sentence before or after.
    fn without_prose<'a>(&self, reply: &'a str) -> &'a str {
        let (open, close) = if self.schema["type"] == "array" { ('[', ']') } else { ('{', '}') };
        reply
            .find(open)
            .zip(reply.rfind(close))
            .and_then(|(start, end)| reply.get(start..=end))
            .unwrap_or(reply)
    }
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
        let read = shape.read(reply).map_or_else(|problem| problem, |value| value.to_string());
        assert!(read.starts_with(expected), "{read}");
    }

    #[test]
    fn replies() {
        check(" {\"n\": 1}\n", r#"{"n":1}"#);
        check("```JSON\r\n{\"n\": 1}\r\n```\n", r#"{"n":1}"#);
        check("```{\"code\": \"```\"}```", r#"{"code":"```"}"#);
        check("Here it is [1]:\n```json\n{\"n\": 1}\n```\nAnything else?", r#"{"n":1}"#);
        check(r#"So: {"inner": {"n": 1}"#, "is not JSON");
        check(r#"Either {"n": 1} or {"n": 2}"#, "is not JSON");
        check("[]", "does not fit");
        check(r#"{"n": "one"}"#, "does not fit its schema ($/n: ");
    }
}
