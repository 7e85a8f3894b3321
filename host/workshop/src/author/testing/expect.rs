//! What a case expects, and how an outcome differs from it.

use std::collections::BTreeMap;

use reigner_core::Failure;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

reigner_core::keywords! {
    /// The cases of the interface's `failure`, and a refusal to start.
    pub enum FailureKind {
        InvalidInput = "invalid_input",
        Denied = "denied",
        Transient = "transient",
        Failed = "failed",
        Config = "config",
    }
}

pub(super) enum Outcome {
    Result(Value),
    Failure(FailureKind, String),
}

/// One way in which a case failed.
#[derive(Debug, Serialize)]
pub struct Mismatch {
    /// What differs, such as `result.days`.
    pub at: String,
    pub expected: String,
    pub actual: String,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Expect {
    /// Keys that it leaves out may hold anything.
    #[serde(deserialize_with = "present")]
    result: Option<Value>,
    #[serde(deserialize_with = "present")]
    equals: Option<Value>,
    failure: Option<FailureKind>,
    /// Looked for in the result or, with `failure`, in its message.
    #[serde(deserialize_with = "texts")]
    contains: Vec<String>,
    #[serde(deserialize_with = "texts")]
    lacks: Vec<String>,
    /// The whole text of files, by their paths in the guest.
    pub files: BTreeMap<String, String>,
}

impl FailureKind {
    pub fn of(failure: &Failure) -> Self {
        match failure {
            Failure::InvalidInput(_) | Failure::Wrong(..) => Self::InvalidInput,
            Failure::Denied(_) => Self::Denied,
            Failure::Transient(_) => Self::Transient,
            Failure::Failed(_) | Failure::BadReply(..) => Self::Failed,
        }
    }
}

impl Mismatch {
    pub(super) fn new(at: &str, expected: impl ToString, actual: impl ToString) -> Self {
        Self { at: at.to_owned(), expected: expected.to_string(), actual: actual.to_string() }
    }
}

impl Expect {
    /// Refuses what could never fail, or never pass. The error continues "case 3 …".
    pub fn validate(&self) -> Result<(), String> {
        let subset =
            self.result.as_ref().filter(|result| !result.as_object().is_some_and(|keys| keys.is_empty()));
        let wants_result = subset.is_some() || self.equals.is_some();
        let wants_text = !(self.contains.is_empty() && self.lacks.is_empty() && self.files.is_empty());
        match (wants_result, self.failure) {
            (true, Some(_)) => Err("expects both a result and a failure".to_owned()),
            (false, None) if !wants_text => Err("expects nothing. Under `expect`, give `result`, `equals`, \
                                                 `contains`, `lacks`, `files` or `failure`."
                .to_owned()),
            _ => Ok(()),
        }
    }

    pub fn check(&self, outcome: &Outcome) -> Vec<Mismatch> {
        let (at, actual) = match (outcome, self.failure) {
            (Outcome::Result(result), None) => ("result", result.clone()),
            (Outcome::Failure(kind, message), Some(expected)) if *kind == expected => {
                ("failure", Value::from(message.as_str()))
            }
            (_, expected) => {
                let expected = expected.map_or("a result".to_owned(), |kind| format!("the failure `{kind}`"));
                let actual = match outcome {
                    Outcome::Result(result) => format!("the result {result}"),
                    Outcome::Failure(kind, message) => format!("the failure `{kind}`: {message}"),
                };
                return vec![Mismatch::new("outcome", expected, actual)];
            }
        };
        let mut found = Vec::new();
        if let Some(expected) = &self.result {
            differences(at, expected, &actual, &mut found);
        }
        if let Some(expected) = self.equals.as_ref().filter(|e| !(fits(e, &actual) && fits(&actual, e))) {
            found.push(Mismatch::new(at, expected, &actual));
        }
        let absent = self.contains.iter().filter(|text| !holds(&actual, text));
        found.extend(absent.map(|text| Mismatch::new(at, format!("to contain {text:?}"), &actual)));
        let present = self.lacks.iter().filter(|text| holds(&actual, text));
        found.extend(present.map(|text| Mismatch::new(at, format!("to lack {text:?}"), &actual)));
        found
    }
}

/// Where `actual` fails to have `expected` as a subset. Lists must agree in length and order, and 5 is 5.0.
fn differences(at: &str, expected: &Value, actual: &Value, found: &mut Vec<Mismatch>) {
    match (expected, actual) {
        (Value::Object(keys), Value::Object(have)) => {
            for (key, expected) in keys {
                let at = format!("{at}.{key}");
                match have.get(key) {
                    Some(actual) => differences(&at, expected, actual, found),
                    None => found.push(Mismatch::new(&at, expected, format!("no such key in {actual}"))),
                }
            }
        }
        (Value::Array(items), Value::Array(have)) if items.len() == have.len() => {
            for (index, (expected, actual)) in items.iter().zip(have).enumerate() {
                differences(&format!("{at}[{index}]"), expected, actual, found);
            }
        }
        (Value::Number(a), Value::Number(b)) if (a.is_f64() || b.is_f64()) && a.as_f64() == b.as_f64() => {}
        _ if expected == actual => {}
        _ => found.push(Mismatch::new(at, expected, actual)),
    }
}

fn fits(expected: &Value, actual: &Value) -> bool {
    let mut found = Vec::new();
    differences("", expected, actual, &mut found);
    found.is_empty()
}

/// Whether any key or value has `text` in it. Strings are searched as they read, not as JSON escapes them.
fn holds(value: &Value, text: &str) -> bool {
    match value {
        Value::String(string) => string.contains(text),
        Value::Array(items) => items.iter().any(|item| holds(item, text)),
        Value::Object(keys) => keys.iter().any(|(key, item)| key.contains(text) || holds(item, text)),
        other => other.to_string().contains(text),
    }
}

/// Tells `null` from a key that was left out.
pub(super) fn present<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(deserializer).map(Some)
}

/// One text or a list of them. A bare number stands for its digits.
pub(super) fn texts<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    let items = match Value::deserialize(deserializer)? {
        Value::Array(items) => items,
        one => vec![one],
    };
    let texts = items.into_iter().map(|item| match item {
        Value::String(text) if !text.is_empty() => Ok(text),
        Value::Number(number) => Ok(number.to_string()),
        _ => Err(serde::de::Error::custom("expected a text that is not empty, or a list of them")),
    });
    texts.collect()
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use serde_json::json;

    use super::*;

    #[track_caller]
    fn check(expect: &str, outcome: &Outcome, places: &[&str]) {
        let expect: Expect = reigner_core::yaml::parse(expect, Path::new("case")).unwrap();
        expect.validate().unwrap();
        assert_eq!(expect.check(outcome).iter().map(|found| &found.at).collect::<Vec<_>>(), places);
    }

    #[test]
    fn judges_a_result() {
        let got = Outcome::Result(json!({ "n": 5, "rows": [{ "a": "say \"hi\"", "b": null }] }));
        check("result: { n: 5.0, rows: [{ b: null }] }", &got, &[]);
        check(
            "result: { n: '5', other: null, rows: [{ a: x }] }",
            &got,
            &["result.n", "result.other", "result.rows[0].a"],
        );
        check("result: { rows: [] }", &got, &["result.rows"]);
        check("equals: { n: 5 }", &got, &["result"]);
        check("equals: null", &got, &["result"]);
        check("equals: null", &Outcome::Result(Value::Null), &[]);
        check("{ contains: ['y \"hi', 5], lacks: bye }", &got, &[]);
        check("{ contains: bye, lacks: rows }", &got, &["result", "result"]);
        check("failure: failed", &got, &["outcome"]);
        check("result: 9007199254740993", &Outcome::Result(json!(9_007_199_254_740_992_u64)), &["result"]);
    }

    #[test]
    fn judges_a_failure() {
        let got = Outcome::Failure(FailureKind::Denied, "not today".to_owned());
        check("{ failure: denied, contains: today }", &got, &[]);
        check("{ failure: denied, contains: tomorrow }", &got, &["failure"]);
        check("failure: failed", &got, &["outcome"]);
        check("contains: today", &got, &["outcome"]);
        check("lacks: tomorrow", &got, &["outcome"]);
    }
}
