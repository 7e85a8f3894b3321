//! The check of one citation: find its source, find its value there, and say whose words they are.

use std::sync::Arc;

use reigner_core::Object;
use reigner_core::event::{Citation, Grounding, Origin};
use reigner_core::evidence::{Content, Evidence, Exhibit, Original};
use reigner_core::quote::{excerpt, has_words};
use reigner_core::trace::Trace;
use serde_json::Value;

use super::Ledger;
use super::locator::{self, POSITIONS, citation_id};
use super::passage::{Hit, Listing, Searchable, brief, parts};
use super::tool_use::ToolUse;

/// The most characters in a value or a quote, and the most items in a list of values.
const MAX_LENGTH: usize = 10_000;
pub(super) const MAX_PARTS: usize = 100;

/// A citation whose value was found in its source. Only the checker can make one.
#[derive(Clone, Debug)]
pub struct CheckedCitation(pub(super) Citation);

impl CheckedCitation {
    pub fn into_citation(self) -> Citation {
        self.0
    }
}

/// Why a citation does not hold, in words that let a model correct it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    pub error: String,
    /// The passage most like what was cited. This is a document's text, so hooks must see it.
    pub closest: Option<String>,
}

impl Refusal {
    fn plain(error: impl Into<String>) -> Self {
        Self { error: error.into(), closest: None }
    }
}

/// The arguments of `register_citation`.
struct Request<'a> {
    source: &'a str,
    locator: Object,
    value: &'a Value,
    /// The value as text; one for each item of a list.
    parts: Vec<String>,
    quote: Option<&'a str>,
}

impl<'a> Request<'a> {
    fn new(
        source: &'a str,
        locator: &Value,
        value: &'a Value,
        quote: Option<&'a str>,
    ) -> Result<Self, Refusal> {
        let parts = parts(value);
        let quote = quote.map(str::trim).filter(|quote| !quote.is_empty());
        if source.trim().is_empty() {
            return Err(Refusal::plain(
                "`source` is missing; give the `path` of a search hit or of a file you read",
            ));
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
        Ok(Self { source: source.trim(), locator: locator::parse(locator), value, parts, quote })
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
        self.quote.is_some() && self.parts.iter().all(|part| !text.hits(part, self.quote).is_empty())
    }

    /// The citation of `hits` in `text`, not yet numbered, and the line that it starts on.
    fn found(&self, source: &str, grounding: Grounding, text: &Searchable, hits: &[Hit]) -> Found {
        let mut locator = self.locator.clone();
        // A tool's positions are its own affair.
        if let Some(first) = hits.first().filter(|_| grounding != Grounding::Tool) {
            text.correct(&mut locator, first, &POSITIONS);
        }
        let citation =
            Citation::new(source.to_owned(), locator, self.value.clone(), lines(text, hits), grounding);
        Found { citation, line: hits.first().map_or(1, |first| text.line(first.value.start)) }
    }
}

struct Found {
    citation: Citation,
    line: u64,
}

pub(super) fn check(
    ledger: &Ledger,
    args: &Value,
    evidence: &[Arc<dyn Evidence>],
) -> Result<CheckedCitation, Refusal> {
    let source = args["source"].as_str().unwrap_or_default();
    let request = Request::new(source, &args["locator"], &args["value"], args["quote"].as_str())?;
    let tool = request.source.strip_prefix("tool:").unwrap_or(request.source);
    let uses: Vec<&ToolUse> = ledger.tool_uses.iter().rev().filter(|used| used.name == tool).collect();
    let Found { mut citation, line } = if let Some((latest, earlier)) = uses.split_first() {
        in_tool(&request, latest)
            .or_else(|refusal| earlier.iter().find_map(|used| in_tool(&request, used).ok()).ok_or(refusal))?
    } else {
        let exhibit = exhibit(request.source, evidence)?;
        if ledger.writes.includes(&exhibit.path, evidence) {
            let error = format!(
                "{} was written in this session, so it is not evidence; cite what it was made from",
                exhibit.path
            );
            return Err(Refusal::plain(error));
        }
        in_exhibit(&request, &exhibit)?
    };
    let earlier = |new: &Citation| {
        let id = citation_id(new);
        ledger
            .citations
            .iter()
            .find(|old| parts(ledger.checked_value(old)) == request.parts && citation_id(old) == id)
    };
    // One value on two lines is two citations, or the reader would be shown the wrong line for the second.
    let is_elsewhere =
        |old: &Citation| old.origin != citation.origin && old.origin.is_some() && citation.origin.is_some();
    if earlier(&citation).is_some_and(is_elsewhere) {
        citation.locator.entry("line").or_insert(line.into());
    }
    let next = ledger.citations.iter().map(|old| old.number).max().unwrap_or(0).saturating_add(1);
    citation.number = earlier(&citation).map_or(next, |old| old.number);
    Ok(CheckedCitation(citation))
}

/// Checks a saved citation against today's sources. What a tool once returned cannot change, so it always holds.
pub fn still_holds(citation: &Citation, evidence: &[Arc<dyn Evidence>]) -> Result<(), Refusal> {
    if citation.grounding == Some(Grounding::Tool) {
        return Ok(());
    }
    let exhibit = todays(&citation.source, evidence)?;
    let locator = Value::Object(citation.locator.clone());
    let check =
        |quote| in_exhibit(&Request::new(&citation.source, &locator, &citation.value, quote)?, &exhibit);
    let today = match check(Some(citation.quote.trim_matches('…'))) {
        // The lines shown for a list need not follow one another.
        Err(_) if parts(&citation.value).len() > 1 => check(None),
        checked => checked,
    }
    .map_err(|_| changed(&exhibit.path))?;
    if citation.grounding == Some(Grounding::Source) && today.citation.grounding != citation.grounding {
        let error = format!(
            "the value is still in {}, but no longer in the document that it was made from",
            exhibit.path
        );
        return Err(Refusal::plain(error));
    }
    Ok(())
}

/// The source of a saved citation. Here and in [`changed`] the words are for a person, not a model.
pub(super) fn todays(source: &str, evidence: &[Arc<dyn Evidence>]) -> Result<Exhibit, Refusal> {
    exhibit(source, evidence)
        .map_err(|_| Refusal::plain(format!("{source} is gone, or can no longer be read")))
}

pub(super) fn changed(path: &str) -> Refusal {
    Refusal::plain(format!("{path} has changed, and no longer says this"))
}

fn exhibit(source: &str, evidence: &[Arc<dyn Evidence>]) -> Result<Exhibit, Refusal> {
    let mut failure = None;
    for store in evidence {
        match store.exhibit(source) {
            Ok(Some(exhibit)) => return Ok(exhibit),
            Ok(None) => {}
            Err(error) => _ = failure.get_or_insert(error.to_string()),
        }
    }
    Err(Refusal::plain(failure.unwrap_or_else(|| {
        let fix = match evidence.iter().find_map(|store| store.suggest(source)) {
            Some(name) => format!("did you mean `{name}`?"),
            None => "give the `path` of a search hit or of a file you read, or the name of a custom tool you called".to_owned(),
        };
        format!("the source {} does not exist; {fix}", brief(source))
    })))
}

fn in_tool(request: &Request, used: &ToolUse) -> Result<Found, Refusal> {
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

fn in_exhibit(request: &Request, exhibit: &Exhibit) -> Result<Found, Refusal> {
    match &exhibit.content {
        Content::Original(original) => {
            let text = Searchable::text(&original.text, Some(&original.map));
            let hits = request.locate(&exhibit.path, &text, request.quote)?;
            let mut found = request.found(&exhibit.path, Grounding::Source, &text, &hits);
            found.citation.origin = origin(original, &hits);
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
        Content::Fields { fields, original, traces } => {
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
        }
    }
}

/// Finds the value in what an extractor wrote, then tries to trace it to the document's own words.
fn in_artifact(
    request: &Request,
    path: &str,
    artifact: &Searchable,
    quote: Option<&str>,
    original: Option<&Original>,
    traces: &[Trace],
) -> Result<Found, Refusal> {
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
        citation.quote = lines(&document, &traced);
        citation.origin = origin(original, &traced);
    }
    Ok(found)
}

/// `value` at the place where ingest found `field`. It may be only a part of the field.
fn recorded(document: &Searchable, value: &str, field: &str, traces: &[Trace]) -> Option<Hit> {
    traces.iter().filter(|trace| locator::field_path(&trace.field) == field).find_map(|trace| {
        let is_there = |hit: &Hit| trace.offset <= hit.value.start && hit.value.end <= trace.end;
        document.hits(value, None).into_iter().find(is_there)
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

fn origin(original: &Original, hits: &[Hit]) -> Option<Origin> {
    let position = original.map.position(&original.text, hits.first()?.value.start);
    Some(Origin::new(original.file.clone(), position, original.sha256.clone()))
}

/// The lines that were matched, each once.
fn lines(text: &Searchable, hits: &[Hit]) -> String {
    let mut lines: Vec<String> = Vec::new();
    for line in hits.iter().map(|hit| excerpt(text.text, hit.quoted.clone())) {
        if !lines.contains(&line) {
            lines.push(line);
        }
    }
    lines.join("\n")
}
