//! Which of the traces in an entity's manifest still hold, and the pages that they give a JSON artifact.

use std::collections::{HashMap, HashSet};

use reigner_core::source_map::Span;
use reigner_core::trace::{Trace, leaves};
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::Error;
use crate::store::Reader;

/// The traces of the artifact `name`, whose content is now `json`, for which the value has not changed.
///
/// They are places in [`Reader::original`], and mean nothing where that fails.
pub(crate) fn holding(reader: &Reader, id: &str, name: &str, json: &str) -> Result<Vec<Trace>, Error> {
    let traces = Error::or_none(reader.manifest(id))?.flatten().and_then(|manifest| manifest.traces);
    let mut traces = traces.unwrap_or_default();
    traces.found.retain(|trace| trace.file == name);
    let today: HashSet<_> = serde_json::from_str::<Value>(json).iter().flat_map(leaves).collect();
    traces.found.retain(|trace| today.contains(&(trace.field.clone(), trace.value.clone())));
    Ok(traces.found)
}

/// Parts `json` wherever the page of its values changes, so that no passage carries another field's page.
pub(crate) fn spans(json: &str, traces: &[Trace]) -> Option<Vec<Span>> {
    let pages: HashMap<&str, u32> =
        traces.iter().filter_map(|trace| Some((&*trace.field, trace.page?))).collect();
    if pages.is_empty() {
        return None;
    }
    let fields = leaves(&serde_json::from_str(json).ok()?);
    let ends = value_ends(json)?;
    // A key that is written twice has two places and one value.
    if fields.len() != ends.len() {
        return None;
    }
    let mut spans: Vec<Span> = Vec::new();
    for ((field, _), end) in fields.iter().zip(ends) {
        let page = pages.get(&**field).copied();
        let end = end + usize::from(json[end..].starts_with(','));
        match spans.last_mut() {
            Some(last) if last.page == page => last.end = end,
            last => {
                let start = last.map_or(0, |last| last.end);
                spans.push(Span { start, end, page, ..Span::default() });
            }
        }
    }
    spans.last_mut()?.end = json.len();
    Some(spans)
}

/// Where each string, number, boolean and null of valid `json` ends. Keys do not count.
fn value_ends(json: &str) -> Option<Vec<usize>> {
    let mut ends = Vec::new();
    let mut at = 0;
    while let Some(skip) = json[at..].find(|c: char| !c.is_whitespace() && !"{}[],:".contains(c)) {
        let mut tokens = serde_json::Deserializer::from_str(&json[at + skip..]).into_iter::<IgnoredAny>();
        tokens.next()?.ok()?;
        at += skip + tokens.byte_offset();
        if !json[at..].trim_start().starts_with(':') {
            ends.push(at);
        }
    }
    Some(ends)
}
