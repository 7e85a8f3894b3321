//! Finds a citation's value in one source, and records where it is and whose words they are.

use std::ops::Range;

use reigner_core::event::{Citation, Grounding, Origin};
use reigner_core::evidence::{Content, Exhibit, Original};
use reigner_core::marks;
use reigner_core::table::is_amount;
use reigner_core::tool::Window;
use reigner_core::trace::Trace;
use reigner_core::{Input, Object};
use serde_json::Value;

use crate::cell;
use crate::locator::{self, POSITIONS};
use crate::passage::{Hit, Listing, Searchable, parts};
use crate::quote::{excerpt, excerpts, has_words};
use crate::refusal::{Refusal, brief};
use crate::tool_use::ToolUse;

/// The most characters in a value or a quote, and the most items in a list of values.
const MAX_LENGTH: usize = 10_000;
pub(crate) const MAX_PARTS: usize = 100;
/// How many further rows one citation may mean.
const MAX_ALTERNATIVES: usize = 32;

/// A citation whose value was found in its source. Only the checker can make one.
#[derive(Clone, Debug)]
pub struct CheckedCitation {
    pub(crate) citation: Citation,
    /// The text around the quote.
    window: Window,
    /// The line of the cited text that the value starts on.
    pub(crate) line: u64,
}

impl CheckedCitation {
    /// The citation, and the window that its quote is in the result of `register_citation`.
    pub fn into_parts(self) -> (Citation, Window) {
        (self.citation, self.window)
    }
}

/// The arguments of `register_citation`.
pub(crate) struct Request<'a> {
    locator: Object,
    value: &'a Value,
    /// The value as text; one for each item of a list.
    parts: Vec<String>,
    quote: Option<&'a str>,
}

impl<'a> Request<'a> {
    pub fn new(
        source: &str,
        locator: &Value,
        value: &'a Value,
        quote: Option<&'a str>,
    ) -> Result<Self, Refusal> {
        let parts = parts(value);
        let quote = quote.map(str::trim).filter(|quote| !quote.is_empty());
        if source.trim().is_empty() {
            return Err(Refusal::plain(
                "`source` is missing; give the `path` of a search hit or of a file you read",
            )
            .about(Input::Source));
        }
        if value.is_null()
            || parts.is_empty()
            || !parts.iter().all(|part| part.contains(char::is_alphanumeric))
        {
            return Err(Refusal::plain("`value` is empty; give the number or the words that you rely on"));
        }
        let mut texts = parts.iter().map(String::as_str).chain(quote);
        if parts.len() > MAX_PARTS || texts.any(|text| text.chars().count() > MAX_LENGTH) {
            return Err(Refusal::plain(format!(
                "a citation takes up to {MAX_LENGTH} characters or {MAX_PARTS} items; cite only the part that you rely on"
            )));
        }
        Ok(Self { locator: locator::parse(locator), value, parts, quote })
    }

    /// Finds each part of the value in `text`.
    fn locate(&self, name: &str, text: &Searchable, quote: Option<&str>) -> Result<Vec<Hit>, Refusal> {
        self.parts.iter().map(|part| text.locate(name, part, quote, &self.locator)).collect()
    }

    /// The quote, unless it is the same JSON in its own spelling, which a listing does not keep.
    fn quote_for(&self, listing: &Searchable, json: &Value) -> Option<&'a str> {
        self.quote.filter(|quote| {
            listing.holds(quote) || !self.is_quoted_in(&Searchable::text(&json.to_string(), None))
        })
    }

    fn is_quoted_in(&self, text: &Searchable) -> bool {
        self.quote.is_some()
            && self
                .parts
                .iter()
                .all(|part| text.hits_within(0..text.text.len(), part, self.quote).next().is_some())
    }

    /// The citation of `hits` in `text`, not yet numbered.
    fn found(&self, source: &str, grounding: Grounding, text: &Searchable, hits: &[Hit]) -> CheckedCitation {
        let mut locator = self.locator.clone();
        // A tool's result has no pages or lines to correct the locator by.
        if let Some(first) = hits.first().filter(|_| grounding != Grounding::Tool) {
            text.correct(&mut locator, first, &POSITIONS);
        }
        let (quote, window) = excerpts("/quote", text.text, hits.iter().map(|hit| hit.quoted.clone()));
        let citation = Citation::new(source.to_owned(), locator, self.value.clone(), quote, grounding);
        CheckedCitation {
            citation,
            window,
            line: hits.first().map_or(1, |first| text.line(first.value.start)),
        }
    }
}

pub(crate) fn in_tool(request: &Request, used: &ToolUse) -> Result<CheckedCitation, Refusal> {
    let listing = Listing::of(&used.result);
    let text = Searchable::listing(&listing);
    let name = format!("what `{}` returned", used.name);
    let hits = request.locate(&name, &text, request.quote_for(&text, &used.result))?;
    let is_echo = |(part, hit): &(&String, &Hit)| used.echoes(part, &excerpt(text.text, hit.value.clone()));
    if let Some((echo, _)) = request.parts.iter().zip(&hits).find(is_echo) {
        let error =
            format!("{} was an argument of `{}`, so its coming back is no evidence", brief(echo), used.name);
        return Err(Refusal::plain(error));
    }
    Ok(request.found(&used.name, Grounding::Tool, &text, &hits))
}

pub(crate) fn in_exhibit(request: &Request, exhibit: &Exhibit) -> Result<CheckedCitation, Refusal> {
    match &exhibit.content {
        Content::Original(original) => {
            let text = Searchable::text(&original.text, Some(&original.map));
            let hits = request.locate(&exhibit.path, &text, request.quote)?;
            let mut found = request.found(&exhibit.path, Grounding::Source, &text, &hits);
            place_in(&mut found.citation, original, &hits);
            Ok(found)
        }
        Content::Section { text, original } => in_artifact(
            request,
            &exhibit.path,
            &Searchable::text(text, None),
            request.quote,
            original.as_deref(),
            &[],
        ),
        Content::Fields { fields, computed, original, traces } => {
            let json = Value::Object(fields.clone());
            let listing = Listing::of(&json);
            let text = Searchable::listing(&listing);
            in_artifact(
                request,
                &exhibit.path,
                &text,
                request.quote_for(&text, &json),
                original.as_deref(),
                traces,
            )
            .map_err(|refusal| in_computed(request, &exhibit.path, computed).unwrap_or(refusal))
        }
    }
}

/// `citation` again for each other table row that has its value at its position.
pub(crate) fn alternatives(citation: &Citation, original: &Original) -> Vec<Citation> {
    let [value] = &parts(&citation.value)[..] else { return Vec::new() };
    let text = Searchable::text(&original.text, Some(&original.map));
    let mut found: Vec<Citation> = Vec::new();
    for hit in text.hits_at(value, &citation.locator) {
        let (quote, _) = excerpts("/quote", text.text, [hit.quoted.clone()]);
        if found.len() == MAX_ALTERNATIVES || found.iter().chain([citation]).any(|it| it.quote == quote) {
            continue;
        }
        let mut other = citation.clone();
        other.quote = quote;
        place_in(&mut other, original, &[hit]);
        if other.cell.is_some() && other.mark.is_none() {
            found.push(other);
        }
    }
    found
}

/// The refusal of a value that is only in a field such as `filename`.
fn in_computed(request: &Request, path: &str, computed: &Object) -> Option<Refusal> {
    let listing = Listing::of(&Value::Object(computed.clone()));
    let text = Searchable::listing(&listing);
    let hit = request.parts.iter().find_map(|part| text.hits(part, None).into_iter().next())?;
    Some(Refusal::plain(format!(
        "`{}` in {path} describes the file, and is not what the document says; cite the document's own text",
        text.field_at(&hit.value)?
    )))
}

/// Finds the value in what an extractor wrote, then tries to trace it to the document's own words.
fn in_artifact(
    request: &Request,
    path: &str,
    artifact: &Searchable,
    quote: Option<&str>,
    original: Option<&Original>,
    traces: &[Trace],
) -> Result<CheckedCitation, Refusal> {
    let document = original.map(|original| Searchable::text(&original.text, Some(&original.map)));
    let quotes_document = document.as_ref().is_some_and(|document| request.is_quoted_in(document));
    let hits = match request.locate(path, artifact, quote) {
        // The quote is the document's, so it says which figure is meant. The artifact must still hold the value.
        Err(_) if quotes_document => request.locate(path, artifact, None).or_else(|refusal| {
            let is_placed = request.locator.contains_key("field") || request.locator.contains_key("line");
            let anywhere = request.parts.iter().map(|part| artifact.hits(part, None).into_iter().next());
            anywhere.collect::<Option<Vec<Hit>>>().filter(|_| !is_placed).ok_or(refusal)
        }),
        located => located,
    }?;
    let mut found = request.found(path, Grounding::Artifact, artifact, &hits);
    let (Some(original), Some(document)) = (original, document) else { return Ok(found) };
    // With no field named, the document's own sentence says better which figure is meant.
    let is_own_place =
        quotes_document && request.quote.is_some_and(has_words) && !request.locator.contains_key("field");
    let traced = request.parts.iter().zip(&hits).map(|(part, hit)| {
        let field = artifact.field_at(&hit.value).filter(|_| !is_own_place);
        if let Some(recorded) = field.and_then(|field| recorded(&document, part, field, traces)) {
            return Some(recorded);
        }
        let line = excerpt(artifact.text, hit.quoted.clone());
        trace(&document, part, [Some(line.as_str()), request.quote].into_iter().flatten())
    });
    if let Some(traced) = traced.collect::<Option<Vec<Hit>>>() {
        let citation = &mut found.citation;
        if let (Some(page), Some(first)) = (request.locator.get("page"), traced.first()) {
            citation.locator.insert("page".to_owned(), page.clone());
            document.correct(&mut citation.locator, first, &["page"]);
        }
        citation.grounding = Some(Grounding::Source);
        (citation.quote, found.window) =
            excerpts("/quote", document.text, traced.iter().map(|hit| hit.quoted.clone()));
        place_in(citation, original, &traced);
    }
    Ok(found)
}

/// `value` at the place where ingest found `field`. It may be only a part of the field.
fn recorded(document: &Searchable, value: &str, field: &str, traces: &[Trace]) -> Option<Hit> {
    traces.iter().filter(|trace| locator::field_path(&trace.field) == field).find_map(|trace| {
        document.hits_within(trace.offset..trace.end.min(document.text.len()), value, None).next()
    })
}

/// Where `document` says `value`, if that is beyond doubt: in the same wording, or as a number that it has only once.
fn trace<'w>(document: &Searchable, value: &str, wordings: impl Iterator<Item = &'w str>) -> Option<Hit> {
    // That a document has the word "true" somewhere says nothing of a field that is true.
    if matches!(value, "true" | "false" | "null") {
        return None;
    }
    let mut worded = wordings.filter(|wording| has_words(wording));
    worded.find_map(|wording| document.hits(value, Some(wording)).into_iter().next()).or_else(|| {
        let hits = document.hits(value, None);
        hits.first().filter(|_| hits.len() == 1 || has_words(value)).cloned()
    })
}

/// Records where in its document a citation's value is: the page, the cell, and any mark over it.
fn place_in(citation: &mut Citation, original: &Original, hits: &[Hit]) {
    let mut places: Vec<Range<usize>> = hits.iter().map(|hit| hit.value.clone()).collect();
    citation.origin = Origin::of(original, &places);
    citation.mark = places.iter().find_map(|place| {
        marks::over(&original.text, place.clone()).or_else(|| cell::row_mark(original, place.start))
    });
    // A row may have one figure in two columns, and nothing says which is meant.
    if let ([hit], Some(table)) = (hits, original.map.table_at(hits[0].value.start))
        && let Some(row) = table.row_at(&original.text, hit.value.start)
    {
        let own = row.cells().find(|(place, _)| place.contains(&hit.value.start));
        let digits = |cell: &str| cell.replace(|c: char| !c.is_numeric() && !"(-.%".contains(c), "");
        let is_alike = |cell: &str| {
            own.as_ref()
                .is_some_and(|(_, own)| is_amount(own) && is_amount(cell) && digits(own) == digits(cell))
        };
        places.extend(row.cells().filter(|(_, cell)| is_alike(cell)).map(|(place, _)| place));
    }
    citation.cell = cell::at(original, &places);
}
