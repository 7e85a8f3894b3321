//! Looks up the values of an extraction's JSON fields in the document, by the rules of a citation.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use reigner_checker::quote::{excerpt, find_within, first_two_of_each, has_words, without_sign};
use reigner_core::Object;
use reigner_core::document::Document;
use reigner_core::files::sha256;
use reigner_core::source_map::Position;
use reigner_core::trace::{FileFacts, Trace, leaves};
use reigner_library::writer::NewEntity;
use reigner_library::{Traces, Untraced};
use serde_json::Value;

use crate::report::UntracedField;

/// The most values of one document that are looked up.
const MAX_VALUES: usize = 2_000;
/// The most characters in a value or a quote, as in a citation.
const MAX_LENGTH: usize = 10_000;
/// How many characters of an untraced value are reported.
const SHOWN: usize = 80;

/// What an extractor says that the document states.
struct Claim {
    file: String,
    field: String,
    value: String,
    /// Empty if the extractor gave none.
    quote: String,
    /// The loader supplied it, perhaps from the file's properties, so its absence from the text is no news.
    is_property: bool,
}

/// Records the traces in `entity`, and returns the values that have none. `meta` is the loader's.
pub(crate) fn attach(entity: &mut NewEntity, meta: &Object) -> Vec<UntracedField> {
    let mut claims = claims(entity, meta);
    if claims.is_empty() {
        return Vec::new();
    }
    let beyond = claims.split_off(claims.len().min(MAX_VALUES));
    let NewEntity { text, map, .. } = &*entity;
    let wanted = claims.iter().flat_map(|claim| {
        if is_short(&claim.value) {
            [&*claim.quote, &*claim.value, without_sign(&claim.value)]
        } else {
            [""; 3]
        }
    });
    let places = first_two_of_each(text, &wanted.collect::<Vec<_>>());
    let mut traces = Traces { source_sha256: sha256(text.as_bytes()), ..Traces::default() };
    for (claim, places) in claims.into_iter().zip(places.as_chunks().0) {
        match claim.place(text, places) {
            Ok(place) => {
                let Claim { file, field, value, .. } = claim;
                let Position { page, line, .. } = map.position(text, place.start);
                let Range { start: offset, end } = place;
                traces.found.push(Trace {
                    file,
                    field,
                    value,
                    offset,
                    end,
                    page,
                    line,
                    text: excerpt(text, place),
                });
            }
            Err(_) if claim.is_property => {}
            Err(reason) => traces.untraced.push(claim.untraced(reason.to_owned())),
        }
    }
    traces.untraced.extend(beyond.first().map(|first| {
        let more = beyond.len() - 1;
        first.untraced(format!("not looked up, nor were {more} after it: the limit is {MAX_VALUES} values"))
    }));
    let report = |Untraced { file, field, value, reason }| UntracedField {
        source: entity.source.file.clone(),
        file,
        field,
        value,
        reason,
    };
    let untraced = traces.untraced.iter().cloned().map(report).collect();
    entity.traces = Some(traces);
    untraced
}

impl Claim {
    /// Chooses among the first two places of the quote, of the value as written, and of the value without its sign.
    fn place(&self, text: &str, places: &[Vec<Range<usize>>; 3]) -> Result<Range<usize>, &'static str> {
        let [quoted, written, unsigned] = places;
        let quoted = quoted.first().filter(|_| quoted.len() == 1 || has_words(&self.quote));
        if let Some(place) =
            quoted.and_then(|quoted| find_within(text, quoted.clone(), without_sign(&self.value)).next())
        {
            return Ok(place);
        }
        match (&written[..], &unsigned[..]) {
            (_, [only]) | ([only], _) => Ok(only.clone()),
            (_, [first, ..]) if has_words(&self.value) => Ok(first.clone()),
            (_, []) if !is_short(&self.value) => Err("too long to look up"),
            (_, []) => Err("not in the document"),
            _ if self.quote.is_empty() => Err("in the document more than once, and no quote says which"),
            _ => Err("in the document more than once, and its quote does not show which"),
        }
    }

    fn untraced(&self, reason: String) -> Untraced {
        let mut value: String = self.value.chars().take(SHOWN).collect();
        if value.len() < self.value.len() {
            value.push('…');
        }
        Untraced { file: self.file.clone(), field: self.field.clone(), value, reason }
    }
}

fn is_short(text: &str) -> bool {
    text.chars().nth(MAX_LENGTH).is_none()
}

fn claims(entity: &NewEntity, meta: &Object) -> Vec<Claim> {
    let properties = meta.iter().filter(|(key, _)| !Document::PAGE_COUNTS.contains(&key.as_str()));
    let properties = properties.flat_map(|(_, value)| leaves(value)).map(|(_, value)| value);
    let properties: HashSet<String> = properties.chain(entity.source.title.clone()).collect();
    let source = &entity.source;
    let last_page = entity.map.spans.iter().filter_map(|span| span.page).max();
    let pages = source.pages.into_iter().chain(last_page).map(u64::from).collect();
    let facts = FileFacts { file: &source.file, name: &source.name, pages, identifiers: &entity.identifiers };
    let mut claims = Vec::new();
    for artifact in &entity.extraction.json_artifacts {
        let Ok(Value::Object(mut fields)) = serde_json::from_str(&artifact.content) else { continue };
        fields.retain(|name, value| !facts.include(name, value));
        let quotes = entity.extraction.meta.get("quotes").and_then(|quotes| quotes.get(&artifact.name));
        let quotes: HashMap<String, String> = quotes.into_iter().flat_map(leaves).collect();
        for (field, value) in leaves(&Value::Object(fields)) {
            if matches!(&*value, "true" | "false" | "null") || !value.contains(char::is_alphanumeric) {
                continue;
            }
            // A list's or an object's quote speaks for all that is in it.
            let mut paths =
                std::iter::once(&*field).chain(field.rmatch_indices('.').map(|(at, _)| &field[..at]));
            let quote = paths.find_map(|path| quotes.get(path)).filter(|quote| is_short(quote));
            let quote = quote.cloned().unwrap_or_default();
            let is_property = properties.contains(&value);
            claims.push(Claim { file: artifact.name.clone(), field, value, quote, is_property });
        }
    }
    claims
}
