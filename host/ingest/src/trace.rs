//! Looks up the values of an extraction's JSON fields in the document, by the rules of a citation.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use reigner_core::files::sha256;
use reigner_core::quote::{Haystack, excerpt, has_words, without_sign};
use reigner_core::source_map::SourceMap;
use reigner_core::trace::{Trace, leaves};
use reigner_library::{NewEntity, Traces, Untraced};
use serde::Serialize;
use serde_json::Value;

/// The most values of one document that are looked up.
const MAX_VALUES: usize = 2_000;
/// The most characters in a value or a quote, as in a citation.
const MAX_LENGTH: usize = 10_000;
/// How many characters of an untraced value are reported.
const SHOWN: usize = 80;
/// Where a loader reports how many pages there are.
const PAGE_COUNTS: [&str; 2] = ["pages", "page_count"];

/// An extracted value that was not found in its document. The document did not fail.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct UntracedField {
    /// The raw file.
    pub source: String,
    /// The JSON artifact.
    pub file: String,
    /// The path to the value, such as `sites.0.name`.
    pub field: String,
    /// The value, cut short if it is long.
    pub value: String,
    /// Why it has no place.
    pub reason: String,
}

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

/// Records the traces in `entity`, and returns the values that have none.
pub(crate) fn attach(entity: &mut NewEntity) -> Vec<UntracedField> {
    let mut claims = claims(entity);
    if claims.is_empty() {
        return Vec::new();
    }
    let beyond = claims.split_off(claims.len().min(MAX_VALUES));
    let (text, map) = SourceMap::compose(&entity.document.blocks);
    let wanted = claims.iter().flat_map(|claim| match is_short(&claim.value) {
        true => [&*claim.quote, &*claim.value, without_sign(&claim.value)],
        false => [""; 3],
    });
    let places = Haystack::new(&text).first_two_of_each(&wanted.collect::<Vec<_>>());
    let mut traces = Traces { source_sha256: sha256(text.as_bytes()), ..Traces::default() };
    for (claim, places) in claims.into_iter().zip(places.as_chunks().0) {
        match claim.place(&text, places) {
            Ok(place) => {
                let Claim { file, field, value, .. } = claim;
                let (offset, end, at) = (place.start, place.end, map.position(&text, place.start));
                let text = excerpt(&text, place);
                traces.found.push(Trace {
                    file,
                    field,
                    value,
                    offset,
                    end,
                    page: at.page,
                    line: at.line,
                    text,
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
        source: entity.file.clone(),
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
        if let Some(place) = quoted.and_then(|quoted| within(text, quoted, without_sign(&self.value))) {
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

/// The first place in `quoted` that holds `value`.
fn within(text: &str, quoted: &Range<usize>, value: &str) -> Option<Range<usize>> {
    // What follows a row's digits says whether they are one number or two columns.
    let near = &text[quoted.start..text.ceil_char_boundary(quoted.end + 16)];
    let found = Haystack::new(near).find(value).into_iter().find(|found| found.end <= quoted.len())?;
    Some(quoted.start + found.start..quoted.start + found.end)
}

fn is_short(text: &str) -> bool {
    text.chars().nth(MAX_LENGTH).is_none()
}

fn claims(entity: &NewEntity) -> Vec<Claim> {
    let document = &entity.document;
    let properties = document.meta.iter().filter(|(key, _)| !PAGE_COUNTS.contains(&key.as_str()));
    let properties = properties.flat_map(|(_, value)| leaves(value)).map(|(_, value)| value);
    let properties: HashSet<String> = properties.chain(document.title.clone()).collect();
    let mut claims = Vec::new();
    for artifact in &entity.extraction.json_artifacts {
        let Ok(Value::Object(mut fields)) = serde_json::from_str(&artifact.content) else { continue };
        fields.retain(|name, value| !is_computed(entity, name, value));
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
            let (quote, is_property) = (quote.cloned().unwrap_or_default(), properties.contains(&value));
            claims.push(Claim { file: artifact.name.clone(), field, value, quote, is_property });
        }
    }
    claims
}

/// Whether a field describes the file or the extraction, so that finding its value in the text would be chance.
fn is_computed(entity: &NewEntity, name: &str, value: &Value) -> bool {
    let plain = |name: &str| name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let (name, document) = (plain(name), &entity.document);
    let is_page_count = || {
        let counted = PAGE_COUNTS.iter().filter_map(|key| document.meta.get(*key)?.as_u64());
        let last = document.blocks.iter().filter_map(|block| block.page).max().map(u64::from);
        counted.chain(last).any(|pages| text.parse() == Ok(pages))
    };
    let is_identifier = |(key, id): (&String, &String)| {
        plain(key) == name && (*id == text || id.parse().is_ok_and(|id: f64| value.as_f64() == Some(id)))
    };
    matches!(&*name, "sectionsfilled" | "coveragescore")
        || (matches!(&*name, "pages" | "pagecount" | "numpages") && is_page_count())
        || [&*entity.file, &*entity.name, entity.name.rsplit('/').next().unwrap_or_default()]
            .contains(&&*text)
        || entity.identifiers.iter().any(is_identifier)
}
