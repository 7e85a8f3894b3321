//! Locators as models write them, and the id that a source and a locator make.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use regex::Regex;
use reigner_core::Object;
use reigner_core::event::Citation;
use serde_json::Value;

use crate::text::pattern;

/// The keys that hold a position which can be checked.
pub(crate) const POSITIONS: [&str; 4] = ["page", "line", "slide", "row"];

/// `source#key=value&key=value`, with the keys sorted; or the source alone if the locator is empty.
pub fn citation_id(citation: &Citation) -> String {
    let mut locator = Value::Object(citation.locator.clone());
    locator.sort_all_objects();
    let pair = |(key, value): (&String, &Value)| match value {
        Value::String(text) => format!("{key}={text}"),
        // Spelled as in the ids that eval cases already hold.
        Value::Bool(true) => format!("{key}=True"),
        Value::Bool(false) => format!("{key}=False"),
        Value::Null => format!("{key}=None"),
        other => format!("{key}={other}"),
    };
    let pairs: Vec<String> = locator.as_object().into_iter().flatten().map(pair).collect();
    if pairs.is_empty() {
        citation.source.clone()
    } else {
        format!("{}#{}", citation.source, pairs.join("&"))
    }
}

/// A locator as an object whose positions are under their usual keys, and are numbers where they can be.
pub(crate) fn parse(locator: &Value) -> Object {
    let entries = match locator {
        Value::Null => Object::new(),
        Value::Object(entries) => entries.clone(),
        Value::String(text) => serde_json::from_str(text).unwrap_or_else(|_| from_words(text.trim())),
        other => from_words(&other.to_string()),
    };
    let tidy = |(key, value): (String, Value)| {
        let lower = key.to_lowercase();
        let usual = lower.trim_end_matches("_number").trim_end_matches('s');
        if !POSITIONS.contains(&usual) {
            return (if lower == "field" { lower } else { key }, value);
        }
        let single = range(&value).filter(|range| range.start() == range.end());
        (usual.to_owned(), single.map_or(value, |range| Value::from(*range.start())))
    };
    entries.into_iter().filter(|(_, value)| !value.is_null() && value != "").map(tidy).collect()
}

/// Reads `p. 60, line 4` or `field=revenue`. Anything else is kept under `_`.
fn from_words(text: &str) -> Object {
    static PAIR: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)\b(?:(p|pp|pg|pages?|l|lines?|slide|row)[ .:=]*([0-9]+(?:[-–][0-9]+)?)|(field|section) ?[:=] ?([^,&]+))",
        )
    });
    let pairs = PAIR.captures_iter(text).filter_map(|found| {
        let key = found.get(1).or(found.get(3))?.as_str().to_lowercase();
        let key = if key.starts_with('p') {
            "page"
        } else if key.starts_with('l') {
            "line"
        } else {
            &key
        };
        Some((key.to_owned(), Value::from(found.get(2).or(found.get(4))?.as_str().trim())))
    });
    let entries: Object = pairs.collect();
    if entries.is_empty() { Object::from_iter([("_".to_owned(), Value::from(text))]) } else { entries }
}

/// The positions that `60`, `"60"`, `"p. 60"`, `"60-61"` or `[60, 61]` stands for.
pub(crate) fn range(value: &Value) -> Option<RangeInclusive<u64>> {
    if let Some(number) = value.as_f64() {
        return Some(number as u64..=number as u64);
    }
    let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let mut numbers = text.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok());
    let first = numbers.next()?;
    Some(first..=numbers.next_back().unwrap_or(first))
}

/// `a[0].b`, `$.a.0.b` and `/a/0/b` are all `a.0.b`.
pub(crate) fn field_path(field: &str) -> String {
    let steps = field.split(['.', '/', '[', ']']).map(str::trim).filter(|step| !matches!(*step, "" | "$"));
    steps.collect::<Vec<_>>().join(".").to_lowercase()
}
