//! Which place in one source a citation means, if any.

use std::cell::OnceCell;
use std::ops::{Range, RangeInclusive};

use reigner_core::source_map::SourceMap;
use reigner_core::trace::leaves;
use reigner_core::{Input, Object, marks};
use serde_json::Value;

use crate::locator::{self, POSITIONS};
use crate::quote::{closest, find_within, has_words, holds, without_sign};
use crate::refusal::{Refusal, brief};

/// The most pages or lines that a locator may span and still say where a bare number is.
const WIDEST: [(&str, u64); 4] = [("page", 2), ("slide", 2), ("line", 40), ("row", 40)];

/// How many places of one value are compared.
const MAX_HITS: usize = 1000;

/// The strings, numbers and booleans in a value, as text.
pub(crate) fn parts(value: &Value) -> Vec<String> {
    leaves(value).into_iter().map(|(_, text)| text).collect()
}

/// JSON as lines of `path: value`, so that it can be searched and quoted like any text.
pub(crate) struct Listing {
    pub text: String,
    /// Where each field's value lies, and its path. Keys are not evidence.
    fields: Vec<(Range<usize>, String)>,
}

impl Listing {
    pub fn of(value: &Value) -> Self {
        let mut listing = Self { text: String::new(), fields: Vec::new() };
        for (path, value) in leaves(value) {
            if !path.is_empty() {
                listing.text += &format!("{path}: ");
            }
            let start = listing.text.len();
            listing.text += &value;
            listing.fields.push((start..listing.text.len(), locator::field_path(&path)));
            listing.text.push('\n');
        }
        listing
    }
}

/// Where a value was found.
#[derive(Clone)]
pub(crate) struct Hit {
    pub value: Range<usize>,
    /// The quote around it, or else the value again.
    pub quoted: Range<usize>,
}

/// A text that can be searched, and the positions that it has.
pub(crate) struct Searchable<'a> {
    pub text: &'a str,
    line_starts: OnceCell<Vec<usize>>,
    map: Option<&'a SourceMap>,
    fields: Option<&'a [(Range<usize>, String)]>,
}

impl<'a> Searchable<'a> {
    pub fn text(text: &'a str, map: Option<&'a SourceMap>) -> Self {
        Self { text, line_starts: OnceCell::new(), map, fields: None }
    }

    pub fn listing(listing: &'a Listing) -> Self {
        Self { fields: Some(&listing.fields), ..Self::text(&listing.text, None) }
    }

    pub fn holds(&self, words: &str) -> bool {
        holds(self.text, words)
    }

    /// The places that hold `value`, inside `quote` if there is one.
    pub fn hits(&self, value: &str, quote: Option<&str>) -> Vec<Hit> {
        self.hits_within(0..self.text.len(), value, quote).take(MAX_HITS).collect()
    }

    pub fn hits_within(
        &self,
        within: Range<usize>,
        value: &str,
        quote: Option<&str>,
    ) -> impl Iterator<Item = Hit> {
        let value = without_sign(value);
        let places = find_within(self.text, within, quote.unwrap_or(value));
        let hits = places.flat_map(move |quoted| {
            let values = match quote {
                Some(_) => find_within(self.text, quoted.clone(), value).collect(),
                None => vec![quoted.clone()],
            };
            values.into_iter().map(move |value| Hit { value, quoted: quoted.clone() })
        });
        hits.filter(|hit| self.fields.is_none() || self.field_at(&hit.value).is_some())
    }

    /// The places that hold `value` at the position in `locator`. There are none if it gives no position.
    pub fn hits_at(&self, value: &str, locator: &Object) -> Vec<Hit> {
        let stated = self.stated(locator);
        let regions = if stated.is_empty() { Vec::new() } else { self.regions(&stated) };
        let hits =
            regions.into_iter().flat_map(|region| self.hits_within(region, value, None)).take(MAX_HITS);
        hits.filter(|hit| stated.iter().all(|(key, range)| self.is_at(hit, key, range))).collect()
    }

    /// The place that a citation means. A bare number must be pinned down by the quote or the locator, or be unique.
    pub fn locate(
        &self,
        name: &str,
        value: &str,
        quote: Option<&str>,
        locator: &Object,
    ) -> Result<Hit, Refusal> {
        let refuse = |error: String, near: Option<Range<usize>>| {
            let near = near.or_else(|| self.nearest(quote.unwrap_or(value), locator));
            Refusal::near(error, self.text, near)
        };
        let shown = brief(value);
        let stated = self.stated(locator);
        let field = self.stated_field(locator);
        let in_field = |hit: &Hit| {
            field
                .as_ref()
                .is_none_or(|field| self.field_at(&hit.value).is_some_and(|path| is_within(path, field)))
        };
        let fits = |hit: &Hit| in_field(hit) && stated.iter().all(|(key, range)| self.is_at(hit, key, range));
        let is_worded = has_words(value) || quote.is_some_and(has_words);
        let is_pinned = field.is_some()
            || stated.iter().any(|(key, range)| {
                WIDEST.iter().any(|(known, widest)| {
                    known == key && range.end().saturating_sub(*range.start()) < *widest
                })
            });
        // Most citations are settled here, by the text at their stated place or by their first match.
        if (is_worded || is_pinned)
            && let Some(hit) = self.first_at(&stated, value, quote, fits)
        {
            return Ok(hit);
        }
        let mut hits = self.hits(value, quote);
        // With nothing else to go by, `$8` means the one 8 that is written so.
        if hits.len() > 1
            && quote.is_none()
            && stated.is_empty()
            && field.is_none()
            && let [written] = &Vec::from_iter(find_within(self.text, 0..self.text.len(), value).take(2))[..]
            && let Some(hit) = self.hits_within(written.clone(), value, None).next()
        {
            hits = vec![hit];
        }
        let Some(first) = hits.first() else {
            let error = match quote {
                Some(quote) if !self.holds(quote) => {
                    let error =
                        format!("the quote is not in {name}; copy it word for word, with nothing left out");
                    return Err(refuse(error, None).about(Input::Quote));
                }
                Some(_) => format!("the quote does not hold {shown}; give the value as the quote writes it"),
                None => {
                    format!("{shown} is not in {name}; give the value as the source writes it, unrounded")
                }
            };
            return Err(refuse(error, None));
        };
        let is_unique = hits.iter().all(|hit| hit.quoted == first.quoted);
        match hits.iter().find(|hit| fits(hit)) {
            Some(hit) if is_worded || is_unique || is_pinned => Ok(hit.clone()),
            Some(hit) => {
                let error = format!(
                    "{shown} occurs {}{} times in {name}; add the sentence or row that you mean as `quote`, or give \
                     its page, line or field in `locator`",
                    if hits.len() == MAX_HITS { "at least " } else { "" },
                    hits.len()
                );
                Err(refuse(error, Some(hit.quoted.clone())).about(Input::Locator))
            }
            None if is_worded && is_unique && in_field(first) => Ok(first.clone()),
            None => {
                let mut places: Vec<String> = hits.iter().take(5).map(|hit| self.describe(hit)).collect();
                places.dedup();
                let error = format!(
                    "{shown} is not at {} in {name}, but is at {}; if that is the one you mean, correct `locator`",
                    Value::Object(locator.clone()),
                    places.join(", ")
                );
                let own_value =
                    self.fields.into_iter().flatten().find(|(_, path)| Some(path) == field.as_ref());
                let near = own_value.map_or(&first.quoted, |(range, _)| range).clone();
                Err(refuse(error, Some(near)).about(Input::Locator))
            }
        }
    }

    /// The first place at the `stated` positions that holds `value` and `fits`. Words that are in force come before the
    /// same words struck out.
    fn first_at(
        &self,
        stated: &[(&str, RangeInclusive<u64>)],
        value: &str,
        quote: Option<&str>,
        fits: impl Fn(&Hit) -> bool,
    ) -> Option<Hit> {
        let reach = 4 * quote.unwrap_or(value).len();
        let is_in_force = |hit: &Hit| marks::over(self.text, hit.value.clone()).is_none();
        self.regions(stated).into_iter().find_map(|region| {
            let around = region.start.saturating_sub(reach)..self.text.len().min(region.end + reach);
            let touches = |hit: &Hit| hit.quoted.start < region.end && region.start < hit.quoted.end;
            let mut hits = self.hits_within(around, value, quote).filter(|hit| touches(hit) && fits(hit));
            let first = hits.next()?;
            Some(if is_in_force(&first) {
                first
            } else {
                hits.take(MAX_HITS).find(is_in_force).unwrap_or(first)
            })
        })
    }

    /// Makes each position in `locator` true of `hit`, and drops those that this text does not have.
    pub fn correct(&self, locator: &mut Object, hit: &Hit, keys: &[&str]) {
        for key in keys {
            let Some(stated) = locator.get(*key) else { continue };
            if !locator::range(stated).is_some_and(|range| self.is_at(hit, key, &range)) {
                match self.positions(hit.value.start, key).last() {
                    Some(actual) => locator.insert((*key).to_owned(), Value::from(*actual)),
                    None => locator.shift_remove(*key),
                };
            }
        }
    }

    /// The line of this text, from 1.
    pub fn line(&self, offset: usize) -> u64 {
        self.line_starts().partition_point(|start| *start <= offset) as u64
    }

    fn line_starts(&self) -> &[usize] {
        let after_breaks = || self.text.match_indices('\n').map(|(at, _)| at + 1);
        self.line_starts.get_or_init(|| std::iter::once(0).chain(after_breaks()).collect())
    }

    /// What `key` may be said to be at `offset`. A line has two numbers: this text's, then the raw file's.
    fn positions(&self, offset: usize, key: &str) -> Vec<u64> {
        let own = (key == "line" && self.fields.is_none()).then(|| self.line(offset));
        let raw = self.map.and_then(|map| map.span_at(offset)).and_then(|span| {
            let at_start = span.locator.get(key).and_then(Value::as_u64);
            match key {
                "line" | "row" => Some(at_start?.saturating_add(self.line(offset) - self.line(span.start))),
                "page" => span.page.map(u64::from),
                _ => at_start,
            }
        });
        own.into_iter().chain(raw).collect()
    }

    fn is_at(&self, hit: &Hit, key: &str, stated: &RangeInclusive<u64>) -> bool {
        // A quote may start a line before its value, but the page is the value's own.
        let span = if key == "line" { &hit.quoted } else { &hit.value };
        let mut spans = self.positions(span.start, key).into_iter().zip(self.positions(span.end - 1, key));
        spans.any(|(first, last)| first <= *stated.end() && *stated.start() <= last)
    }

    /// The positions in `locator` that this text has. A page of a text without pages says nothing.
    fn stated(&self, locator: &Object) -> Vec<(&'static str, RangeInclusive<u64>)> {
        let starts = || self.map.into_iter().flat_map(|map| &map.spans).map(|span| span.start).chain([0]);
        let exists = |key: &str| starts().any(|start| !self.positions(start, key).is_empty());
        let stated = POSITIONS.into_iter().filter_map(|key| Some((key, locator::range(locator.get(key)?)?)));
        stated.filter(|(key, _)| exists(key)).collect()
    }

    /// The parts of the text that the finest of the `stated` positions covers. A line may be this text's, which
    /// comes first, or the raw file's.
    fn regions(&self, stated: &[(&str, RangeInclusive<u64>)]) -> Vec<Range<usize>> {
        let finest = stated.iter().find(|(key, _)| matches!(*key, "line" | "row")).or(stated.first());
        let Some((key, wanted)) = finest else { return std::iter::once(0..self.text.len()).collect() };
        // The wanted lines of `part`, whose first line has the number `first`.
        let lines_of = |part: Range<usize>, first: u64| {
            let top = self.line(part.start) - 1;
            let start_of = |down: u64| {
                let start = self.line_starts().get(usize::try_from(top.checked_add(down)?).ok()?)?;
                Some(part.start.max(*start))
            };
            let start = start_of(wanted.start().saturating_sub(first)).filter(|start| *start < part.end)?;
            let end = start_of(wanted.end().checked_sub(first)?.saturating_add(1));
            Some(start..end.map_or(part.end, |end| end.min(part.end))).filter(|lines| !lines.is_empty())
        };
        let own =
            (*key == "line" && self.fields.is_none()).then(|| lines_of(0..self.text.len(), 1)).flatten();
        let in_spans = self.map.into_iter().flat_map(|map| &map.spans).filter_map(|span| {
            let first = if *key == "page" { span.page?.into() } else { span.locator.get(*key)?.as_u64()? };
            match *key {
                "line" | "row" => lines_of(span.start..span.end, first),
                _ => wanted.contains(&first).then_some(span.start..span.end),
            }
        });
        own.into_iter().chain(in_spans.reduce(|first, last| first.start..last.end)).collect()
    }

    fn stated_field(&self, locator: &Object) -> Option<String> {
        let fields = self.fields.filter(|fields| fields.iter().any(|(_, path)| !path.is_empty()))?;
        let path = |key: &str| locator.get(key).and_then(Value::as_str).map(locator::field_path);
        path("field")
            .or_else(|| path("_").filter(|field| fields.iter().any(|(_, path)| is_within(path, field))))
    }

    pub fn field_at(&self, found: &Range<usize>) -> Option<&str> {
        let fields = self.fields?;
        let (range, path) = fields.get(fields.partition_point(|(range, _)| range.end < found.end))?;
        (range.start <= found.start).then_some(path)
    }

    fn describe(&self, hit: &Hit) -> String {
        let line = format!("line {}", self.line(hit.value.start));
        match (self.field_at(&hit.value), self.positions(hit.value.start, "page").first()) {
            (Some(field), _) => format!("field {field}"),
            (None, Some(page)) => format!("page {page} ({line})"),
            (None, None) => line,
        }
    }

    /// The passage most like `wanted`: in the stated field or, for a bare number, at the stated place; or else anywhere.
    fn nearest(&self, wanted: &str, locator: &Object) -> Option<Range<usize>> {
        if let Some(field) = self.stated_field(locator)
            && let Some((range, _)) = self.fields?.iter().find(|(_, path)| is_within(path, &field))
        {
            let near = closest(&self.text[range.clone()], wanted).unwrap_or(0..0);
            return Some(range.start + near.start..range.start + near.end);
        }
        let stated = self.stated(locator);
        let at_place = || {
            let region = self.regions(&stated).into_iter().next().filter(|_| !stated.is_empty())?;
            let near = closest(&self.text[region.clone()], wanted).unwrap_or(0..0);
            Some(region.start + near.start..region.start + near.end)
        };
        let anywhere = || closest(self.text, wanted);
        let near =
            if has_words(wanted) { anywhere().or_else(at_place) } else { at_place().or_else(anywhere) };
        near.or_else(|| self.text.find(|c: char| !c.is_whitespace()).map(|start| start..start))
    }
}

/// Whether `path` is `field` or lies under it.
fn is_within(path: &str, field: &str) -> bool {
    path.strip_prefix(field).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}
