//! Which sources' text reached the model.
//!
//! Only results count, as the log has them: after hooks, and cut to fit. To name a file in a call, or to see its
//! name in a listing, is not to have read it.

use std::collections::HashMap;

use reigner_core::event::{Citation, EventKind};
use reigner_core::files::path_steps;
use reigner_core::tool::CUT_MARK;
use serde_json::Value;

use crate::Run;

/// The sources that gave the model some text, each as the steps of its path.
pub(crate) struct Returned<'a>(Vec<Vec<&'a str>>);

impl<'a> Returned<'a> {
    pub fn by(run: &Run<'a>) -> Self {
        // The model is not called after the last turn, so it never saw that turn's results.
        let last_turn = run.events.last().map_or(0, |event| event.turn);
        let mut sources = Vec::<&str>::new();
        let mut open = HashMap::new();
        for event in run.events {
            match &event.kind {
                EventKind::ToolCall { name, args, call_id } => _ = open.insert(call_id, (name, args)),
                EventKind::ToolResult { call_id, result, .. }
                    if event.turn < last_turn && event.details.failure.is_none() =>
                {
                    let Some((name, args)) = open.remove(call_id) else { continue };
                    sources.extend(in_result(args, result));
                    if run.is_citable(name) && !result["error"].is_string() {
                        sources.push(name);
                    }
                }
                // A read does not name its raw file, but a citation of what was read does.
                EventKind::Citation(Citation { source, origin: Some(origin), .. })
                    if sources.iter().any(|path| path_steps(path) == path_steps(source)) =>
                {
                    sources.push(&origin.file);
                }
                _ => {}
            }
        }
        Self(sources.into_iter().map(path_steps).collect())
    }

    /// Whether the source in `source#locator` was returned, or a file in it if it is a folder.
    pub fn covers(&self, expected: &str) -> bool {
        let expected = expected.trim();
        let expected = expected.strip_prefix("tool:").unwrap_or(expected);
        // A file's own name may have a `#` in it.
        let ends = expected.match_indices('#').map(|(at, _)| at).chain([expected.len()]);
        let is_in = |path: &[&str], source: &[&str]| {
            path.len() >= source.len() && source.iter().zip(path).all(|(a, b)| a.eq_ignore_ascii_case(b))
        };
        ends.map(|end| path_steps(&expected[..end]))
            .any(|source| !source.is_empty() && self.0.iter().any(|path| is_in(path, &source)))
    }
}

fn in_result<'a>(args: &'a Value, result: &'a Value) -> Vec<&'a str> {
    let mut paths = Vec::new();
    let has_fields = result["fields"].as_object().is_some_and(|fields| !fields.is_empty());
    if has_fields || has_text(&result["content"]) {
        paths.extend(result["path"].as_str().or(args["path"].as_str()));
    }
    for (list, text) in [("hits", "snippet"), ("matches", "line")] {
        let found = result[list].as_array().into_iter().flatten().filter(|item| has_text(&item[text]));
        paths.extend(found.flat_map(|item| [&item["path"], &item["source"]]).filter_map(Value::as_str));
    }
    paths
}

/// Whether any text is left in it, besides the mark of a cut.
fn has_text(value: &Value) -> bool {
    value.as_str().is_some_and(|text| !text.trim_end_matches(CUT_MARK).trim().is_empty())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Each case is the result of a call on `./a/v1/x.md`, an expected citation, and whether it is covered.
    #[track_caller]
    fn check(cases: &[(Value, &str, bool)]) {
        let args = json!({ "path": "./a/v1/x.md" });
        for (result, expected, covered) in cases {
            let returned = Returned(in_result(&args, result).into_iter().map(path_steps).collect());
            assert_eq!(returned.covers(expected), *covered, "{expected} by {result}");
        }
    }

    #[test]
    fn only_text_covers_a_source() {
        let hit =
            |snippet| json!({ "hits": [{ "path": "b/v1/y.md", "source": "raw/C#.md", "snippet": snippet }] });
        check(&[
            (json!({ "content": "text" }), "a/v1/x.md#line=2", true),
            (json!({ "content": "text" }), "A/v1/", true),
            (json!({ "content": "text" }), "a/v", false),
            (json!({ "content": "text" }), "a/v1/x.md/more", false),
            (json!({ "content": "text" }), "#line=2", false),
            (json!({ "content": "" }), "a/v1/x.md", false),
            (json!({ "fields": { "price": 0 } }), "a/v1/x.md#field=price", true),
            (json!({ "fields": {}, "missing_keys": ["price"] }), "a/v1/x.md#field=price", false),
            (json!({ "matches": [] }), "a/v1/x.md", false),
            (json!({ "matches": [{ "path": "b/y.rs", "line": "fn y()" }] }), "b\\y.rs", true),
            (json!({ "paths": ["a/v1/x.md"] }), "a/v1/x.md", false),
            (json!({ "path": "a/v1/x.md", "bytes_written": 4 }), "a/v1/x.md", false),
            (hit("text"), "b/v1/y.md", true),
            (hit("text"), "raw/C#.md#page=1", true),
            (hit("... [truncated]"), "b/v1/y.md", false),
        ]);
    }
}
