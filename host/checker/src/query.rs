//! Citations of what `query_table` returned. The result is set out as a table, and its cells are cited as any others.

use std::ops::Range;
use std::sync::Arc;

use reigner_core::Object;
use reigner_core::document::Block;
use reigner_core::event::{Citation, Grounding, Origin};
use reigner_core::evidence::{Content, Exhibit, Original};
use reigner_core::query::{QUERY_TOOL, QueryResult};
use reigner_core::source_map::SourceMap;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::passage::{Searchable, parts};
use crate::quote::holds;
use crate::refusal::{Refusal, brief};
use crate::register::{CheckedCitation, Request, in_exhibit};
use crate::tool_use::ToolUse;

/// Finds the value of a citation in the session's queries, latest first. `None` if its source names none of them: it
/// may be the tool, or the document that was queried.
pub(crate) fn cite(queries: &[&ToolUse], args: &Value) -> Option<Result<CheckedCitation, Refusal>> {
    let source = args["source"].as_str()?.trim();
    let is_tool = source.trim_start_matches("tool:") == QUERY_TOOL;
    let results = queries.iter().filter_map(|used| {
        let mut result = QueryResult::deserialize(&used.result).ok()?;
        used.args["sql"].as_str()?.trim().clone_into(&mut result.query.sql);
        (is_tool || result.place.path == source || used.args["path"] == source).then_some(result)
    });
    let mut tries = results.map(|result| in_result(&result, &args["value"], args["quote"].as_str()));
    let latest = tries.next()?;
    Some(latest.or_else(|refusal| tries.find_map(Result::ok).ok_or(refusal)))
}

/// Checks a saved citation against what its query returns today, and gives its origin. The error is for a person.
pub fn recheck_query(citation: &Citation, today: &QueryResult) -> Result<Option<Origin>, String> {
    let is_unchanged = citation.origin.as_ref().is_some_and(|origin| origin.sha256 == today.place.sha256);
    // Today's result has passed no hook, so it cannot be compared with one that was masked.
    if is_unchanged && citation.query.as_ref().is_some_and(|query| query.masked) {
        return Ok(citation.origin.clone());
    }
    let found = in_result(today, &citation.value, Some(&citation.quote)).ok().map(|found| found.citation);
    let is_same_row = |found: &Citation| {
        let row = |citation: &Citation| citation.cell.as_ref().map(|cell| cell.row.clone());
        is_unchanged || row(found) == row(citation)
    };
    found
        .filter(is_same_row)
        .map(|found| found.origin)
        .ok_or_else(|| "the query no longer gives this".to_owned())
}

fn in_result(result: &QueryResult, value: &Value, quote: Option<&str>) -> Result<CheckedCitation, Refusal> {
    let (original, citable) = set_out(result);
    let text = Searchable::text(&original.text, None);
    let mut lines = Vec::new();
    for part in parts(value) {
        let is_citable = |place: &Range<usize>| citable.iter().any(|cell| cell.contains(&place.start));
        let hits = text.hits(&part, None).into_iter().filter(|hit| is_citable(&hit.value));
        lines = hits.map(|hit| text.line(hit.value.start)).collect();
        lines.dedup();
        if lines.is_empty() {
            return Err(absent(&part, result));
        }
    }
    let row = |line: u64| original.text.lines().nth(line as usize - 1).unwrap_or_default();
    let is_quoted =
        |line: &u64| quote.is_some_and(|quote| holds(row(*line), quote) || holds(quote, row(*line)));
    let line = match lines[..] {
        [] => None,
        [line] => Some(line),
        _ => Some(lines.iter().copied().find(is_quoted).ok_or_else(|| {
            Refusal::plain(
                "several rows of the result hold this value; give the row that you mean as `quote`",
            )
        })?),
    };
    let line = line.filter(|_| parts(value).len() == 1);
    let locator = line.map_or(Value::Null, |line| json!({ "line": line }));
    let path = &result.place.path;
    let request = Request::new(path, &locator, value, line.map(row))?;
    let content = Content::Original(original.clone());
    let mut checked =
        in_exhibit(&request, &Exhibit { path: path.clone(), document_path: path.clone(), content })?;

    let citation = &mut checked.citation;
    citation.grounding = Some(Grounding::Tool);
    // The locator tells this citation from one of the same value in another query or row.
    citation.locator = Object::from_iter([
        ("table".to_owned(), result.query.table.into()),
        ("sql".to_owned(), result.query.sql.as_str().into()),
        ("result_row".to_owned(), line.map(|line| line - 2).into()),
    ]);
    citation.query = Some(result.query.clone());
    Ok(checked)
}

fn absent(part: &str, result: &QueryResult) -> Refusal {
    let mut error =
        format!("{} is not among the values that `{QUERY_TOOL}` read from the table", brief(part));
    if !result.not_citable.is_empty() {
        error += "; what the query's own text supplies is no evidence, so select the plain figure and use `calculate`";
    } else {
        error += "; give it as the result has it, unrounded";
    }
    Refusal::plain(error)
}

/// `result` as a document of one table, and the places of the cells that can be cited.
fn set_out(result: &QueryResult) -> (Arc<Original>, Vec<Range<usize>>) {
    let plain = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ").replace('|', "｜");
    // A row's first cell names it, so a row of figures alone needs another.
    let needs_label = matches!(&result.rows[..], [row] if row.first().is_some_and(Value::is_number));
    let lead = |cell: &str| if needs_label { format!("| {cell} |") } else { "|".to_owned() };

    let mut text = lead("");
    for (at, name) in result.columns.iter().enumerate() {
        let measure = result.measures.get(at).cloned().unwrap_or_default();
        let stated: Vec<String> =
            measure.unit.into_iter().chain(measure.scale.map(|it| format!("in {it}"))).collect();
        let stated = if stated.is_empty() { String::new() } else { format!(" ({})", stated.join(" ")) };
        text += &format!(" {} |", plain(&format!("{name}{stated}")));
    }
    text += &format!("\n{}{}", lead("---"), " --- |".repeat(result.columns.len()));
    let mut citable = Vec::new();
    for row in &result.rows {
        text += &format!("\n{}", lead("Result"));
        for (value, name) in row.iter().zip(&result.columns) {
            let is_citable = !result.not_citable.contains(name);
            let cell = match value {
                // A label of the query's own still tells the reader which row this is.
                Value::String(words) if is_citable || words.contains(char::is_alphabetic) => plain(words),
                Value::Number(number) if is_citable => number.to_string(),
                _ => String::new(),
            };
            citable.extend(is_citable.then(|| text.len() + 1..text.len() + 1 + cell.len()));
            text += &format!(" {cell} |");
        }
    }
    let place = &result.place;
    let mut locator = Object::from_iter([("table".to_owned(), json!({ "header_rows": 1 }))]);
    locator.extend(place.sheet.iter().map(|sheet| ("sheet".to_owned(), sheet.as_str().into())));
    let (text, map) = SourceMap::compose(&[Block { text, page: place.page, locator, ..Block::default() }]);
    (Arc::new(Original { file: place.source.clone(), sha256: place.sha256.clone(), text, map }), citable)
}
