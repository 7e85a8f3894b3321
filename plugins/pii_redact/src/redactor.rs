//! The patterns, and how they apply to text and JSON.

use regex::Regex;
use reigner_sdk::{Failure, Object, Result, Value};
use serde::Deserialize;

const EXAMPLE: &str =
    r"List regular expressions in single quotes: `config: { patterns: ['\d{3}-\d{2}-\d{4}'] }`";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    patterns: Option<Vec<String>>,
    replacement: Option<String>,
}

pub struct Redactor {
    patterns: Vec<Regex>,
    replacement: String,
}

impl Redactor {
    pub fn new(Config { patterns, replacement }: Config) -> Result<Self> {
        let patterns = patterns.unwrap_or_default();
        if patterns.is_empty() {
            return Err(Failure::InvalidInput(format!("its `config` needs `patterns`. {EXAMPLE}")));
        }
        Ok(Self {
            patterns: patterns.iter().map(|pattern| compile(pattern)).collect::<Result<_>>()?,
            replacement: replacement.unwrap_or_else(|| "[REDACTED]".to_owned()),
        })
    }

    /// Every pattern sees the original, so one's replacement never hides part of another's match.
    pub fn text(&self, text: &str) -> String {
        let matches = self.patterns.iter().flat_map(|pattern| pattern.find_iter(text));
        let mut matches: Vec<_> = matches.filter(|found| !found.is_empty()).collect();
        matches.sort_by_key(regex::Match::start);
        let mut redacted = String::with_capacity(text.len());
        let mut done = 0;
        for found in matches {
            if found.start() >= done {
                redacted += &text[done..found.start()];
                redacted += &self.replacement;
            }
            done = done.max(found.end());
        }
        redacted + &text[done..]
    }

    /// Covers keys too. A number that matches becomes a string.
    pub fn value(&self, value: &Value) -> Value {
        match value {
            Value::Null | Value::Bool(_) => value.clone(),
            Value::String(text) => self.text(text).into(),
            Value::Number(number) => {
                let digits = number.to_string();
                let redacted = self.text(&digits);
                if redacted == digits { value.clone() } else { redacted.into() }
            }
            Value::Array(items) => items.iter().map(|item| self.value(item)).collect(),
            Value::Object(fields) => self.object(fields).into(),
        }
    }

    fn object(&self, fields: &Object) -> Object {
        let mut redacted = Object::new();
        let mut clashes = 1;
        for (key, value) in fields {
            let name = self.text(key);
            // Keys that now read alike are numbered, so that no value is lost.
            let mut key = name.clone();
            while redacted.contains_key(&key) {
                clashes += 1;
                key = format!("{name} {clashes}");
            }
            redacted.insert(key, self.value(value));
        }
        redacted
    }
}

fn compile(pattern: &str) -> Result<Regex> {
    let wrong = |cause: &str| {
        let pattern = pattern.replace('\x08', r"\b");
        Failure::InvalidInput(format!("`{pattern}` in `patterns` cannot be used: {cause}. {EXAMPLE}"))
    };
    // Either would be accepted, and then redact nothing.
    if pattern.is_empty() {
        return Err(wrong("it is empty"));
    }
    if pattern.contains('\x08') {
        return Err(wrong(r"in double quotes, YAML reads `\b` as a backspace"));
    }
    Regex::new(pattern).map_err(|error| {
        // The lines before the last repeat the pattern.
        wrong(error.to_string().lines().last().unwrap_or_default().trim_start_matches("error: "))
    })
}

#[cfg(test)]
mod tests {
    use reigner_sdk::json;

    use super::*;

    fn redactor(config: Value) -> Result<Redactor> {
        Redactor::new(Config::deserialize(config)?)
    }

    #[track_caller]
    fn check(patterns: &[&str], value: Value, expected: Value) {
        let redactor = redactor(json!({ "patterns": patterns, "replacement": "$0" })).expect("a good config");
        assert_eq!(redactor.value(&value), expected);
    }

    #[test]
    fn matches_are_replaced_wherever_they_are() {
        let email = r"[\w.+-]+@[\w-]+\.[\w.-]+";
        check(
            &[email],
            json!({ "a": [{ "b": "to josé@example.com now" }] }),
            json!({ "a": [{ "b": "to $0 now" }] }),
        );
        check(&[email], json!({ "a@x.example": 1, "b@x.example": 2 }), json!({ "$0": 1, "$0 2": 2 }));
        check(&[r"\b\d{9}\b"], json!([123456789, 12, true, null]), json!(["$0", 12, true, null]));
        check(&[r"\d{4}", r"\d{2}-\d{4}-\w+"], json!("id 12-3456-ab, 7890"), json!("id $0, $0"));
        check(&["abc", "cde"], json!("abcde"), json!("$0"));
        check(&[r"\d*"], json!("a1b"), json!("a$0b"));
        check(&["(?i)été"], json!("ÉTÉ"), json!("$0"));
    }

    #[test]
    fn the_replacement_has_a_default() {
        assert_eq!(redactor(json!({ "patterns": ["a"] })).expect("a good config").text("a"), "[REDACTED]");
    }

    #[test]
    fn a_config_that_would_not_protect_is_refused() {
        for (config, cause) in [
            (json!({}), "needs `patterns`"),
            (json!({ "patterns": [] }), "needs `patterns`"),
            (json!({ "pattern": ["a"] }), "unknown field `pattern`"),
            (json!({ "patterns": [""] }), "it is empty"),
            (json!({ "patterns": ["\x08a"] }), "backspace"),
            (json!({ "patterns": ["(a"] }), "`(a` in `patterns` cannot be used: unclosed group"),
            (json!({ "patterns": ["(?<=a)b"] }), "look-around"),
        ] {
            let message = redactor(config).err().expect("a refusal").to_string();
            assert!(message.contains(cause), "{message}");
        }
    }
}
