//! Finding the place of a citation's quote in its source, by its words or by their digests.

use std::borrow::Cow;
use std::ops::Range;

use reigner_core::event::{Citation, Grounding, Origin};
use reigner_core::evidence::{Content, Exhibit, Original};
use reigner_core::files::sha256;
use reigner_core::source_map::{Position, Span};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::figure::{Spacing, numerals};
use crate::fold::skeleton;
use crate::passage::{Listing, parts};
use crate::quote::{closest, find_within, holds};
use crate::text::widened;

/// How many places that read alike are compared with the citation's position.
const MAX_PLACES: usize = 1000;

/// Whether `origin` is at `position`. An origin's headings may have been left out, as words that no hook has seen.
pub(crate) fn is_at(origin: &Origin, position: &Position) -> bool {
    let saved = &origin.position;
    (saved.page, saved.line, &saved.locator) == (position.page, position.line, &position.locator)
        && (saved.headings.is_empty() || saved.headings == position.headings)
}

/// The document that `exhibit` is, or was written from.
pub(crate) fn document_of(exhibit: &Exhibit) -> Option<&Original> {
    match &exhibit.content {
        Content::Original(original) => Some(original),
        Content::Section { original, .. } | Content::Fields { original, .. } => original.as_deref(),
    }
}

/// The text that a citation's quote was taken from.
pub struct CitedText<'a> {
    pub text: Cow<'a, str>,
    /// The document, if the text is its own.
    pub original: Option<&'a Original>,
}

impl<'a> CitedText<'a> {
    /// `None` if the quote was the document's, and only what an extractor wrote is left.
    pub fn of(citation: &Citation, exhibit: &'a Exhibit) -> Option<Self> {
        let document =
            |original: &'a Original| Self { text: Cow::Borrowed(&original.text), original: Some(original) };
        let text = match &exhibit.content {
            Content::Original(original) => return Some(document(original)),
            Content::Section { original, .. } | Content::Fields { original, .. }
                if citation.grounding == Some(Grounding::Source) =>
            {
                return original.as_deref().map(document);
            }
            Content::Section { text, .. } => Cow::Borrowed(text.as_str()),
            Content::Fields { fields, .. } => Cow::Owned(Listing::of(&Value::Object(fields.clone())).text),
        };
        Some(Self { text, original: None })
    }

    /// Where the quote is: at the cited position, if the text has it more than once. The lines shown for a list need
    /// not follow one another; if they do not, all must be there, and the place is that of the first.
    pub fn find(&self, citation: &Citation, digest: Option<&QuoteDigest>) -> Option<Range<usize>> {
        let lines = self.words_of(citation, digest);
        let found = lines.and_then(|lines| {
            self.find_words(citation, &lines.join("\n")).or_else(|| {
                let are_all_there = lines.len() > 1 && lines.iter().all(|line| holds(&self.text, line));
                self.find_words(citation, lines.first().filter(|_| are_all_there)?)
            })
        });
        found.or_else(|| self.find_reworded(citation))
    }

    /// Where each line of the quote is.
    pub(crate) fn lines(
        &self,
        citation: &Citation,
        digest: Option<&QuoteDigest>,
    ) -> Option<Vec<Range<usize>>> {
        let found = self.find(citation, digest)?;
        let mut start = found.start;
        let mut places: Vec<Range<usize>> = Vec::new();
        for line in self.text[found].split('\n') {
            places.push(start..start + line.len());
            start += line.len() + 1;
        }
        let apart = self.words_of(citation, digest).unwrap_or_default().into_iter().skip(places.len());
        places.extend(apart.filter_map(|line| self.find_words(citation, line)));
        places.retain(|place| !place.is_empty());
        Some(places)
    }

    /// The lines of the quote, with anything that a hook masked put back.
    fn words_of<'w>(&'w self, citation: &'w Citation, digest: Option<&QuoteDigest>) -> Option<Vec<&'w str>> {
        match digest {
            Some(digest) => digest.lines.iter().map(|line| line.find_in(&self.text)).collect(),
            None => Some(quoted_lines(&citation.quote).collect()),
        }
    }

    /// The line that a quote has become, if the raw file is the same and a loader has since set its text out in another
    /// way. It is the line most like the quote at the cited place, and it must still have the value's figures and all
    /// the quote's words.
    pub(crate) fn find_reworded(&self, citation: &Citation) -> Option<Range<usize>> {
        let original = self
            .original
            .filter(|now| citation.origin.as_ref().is_some_and(|then| then.sha256 == now.sha256))?;
        let text = &original.text;
        let value = parts(&citation.value);
        let numbers: Vec<String> =
            value.iter().flat_map(|part| numerals(part, Spacing::Tight)).map(|it| it.canonical).collect();
        [self.region(citation), Some(0..text.len())].into_iter().flatten().find_map(|region| {
            let near = closest(&text[region.clone()], &citation.quote)?;
            let start = text[..region.start + near.start].rfind('\n').map_or(0, |at| at + 1);
            let end = text[region.start + near.end..]
                .find('\n')
                .map_or(text.len(), |at| region.start + near.end + at);
            // A row's words may now be in its table's header, and a line's in the lines next to it.
            let header = original.map.table_at(start).map_or("", |table| &text[table.header(text)]);
            let reach = if header.is_empty() { citation.quote.len() } else { 0 };
            let around = &text[widened(text, &(start..end), reach)];
            // By their letters alone, since a hyphen or a line break may have been mended.
            let known = skeleton(&format!("{header} {around}"));
            let has_terms_of = |text: &str| {
                text.split(|c: char| !c.is_alphanumeric()).all(|word| known.contains(&skeleton(word)))
            };
            let has_words = has_terms_of(&citation.quote);
            let has_value = value.iter().all(|part| has_terms_of(part))
                && numbers.iter().all(|number| holds(around, number));
            (has_words && has_value).then_some(start..end)
        })
    }

    /// The part of the document that the citation's page, line or row is in.
    fn region(&self, citation: &Citation) -> Option<Range<usize>> {
        let spans = &self.original?.map.spans;
        let cited = &citation.origin.as_ref()?.position;
        if cited.page.is_some() {
            let mut on_page = spans.iter().filter(|span| span.page == cited.page);
            let first = on_page.next()?;
            return Some(first.start..on_page.next_back().unwrap_or(first).end);
        }
        let (key, wanted) = cited.line.map(|line| ("line", line)).or(cited
            .locator
            .get("row")
            .and_then(Value::as_u64)
            .map(|row| ("row", row)))?;
        let starts_before = |span: &&Span| {
            span.locator.get("sheet") == cited.locator.get("sheet")
                && span.locator.get(key).and_then(Value::as_u64).is_some_and(|first| first <= wanted)
        };
        spans.iter().rfind(starts_before).map(|span| span.start..span.end)
    }

    fn find_words(&self, citation: &Citation, words: &str) -> Option<Range<usize>> {
        let text = &*self.text;
        let is_cited = |place: &Range<usize>| {
            let Some((original, origin)) = self.original.zip(citation.origin.as_ref()) else { return true };
            let later_lines = text[place.clone()].match_indices('\n').map(|(at, _)| place.start + at + 1);
            later_lines.chain([place.start]).any(|at| is_at(origin, &original.map.position(text, at)))
        };
        let in_region = |region| find_within(text, region, words).take(MAX_PLACES).find(is_cited);
        let place = self.region(citation).and_then(in_region).or_else(|| {
            let mut places = find_within(text, 0..text.len(), words).take(MAX_PLACES).peekable();
            let first = places.peek()?.clone();
            Some(places.find(is_cited).unwrap_or(first))
        })?;
        // A search leaves out the punctuation at either end.
        let start = words.find(&text[place.clone()]).and_then(|lead| place.start.checked_sub(lead));
        let whole = start.map(|start| start..start + words.len());
        Some(whole.filter(|whole| text.get(whole.clone()) == Some(words)).unwrap_or(place))
    }
}

fn quoted_lines(quote: &str) -> impl Iterator<Item = &str> {
    quote
        .lines()
        .map(|line| line.trim_matches('…').trim())
        .filter(|line| line.contains(char::is_alphanumeric))
}

/// Digests of the lines that were checked, for a citation that a hook rewrote. A short secret can be guessed from a
/// digest, so this is never exported.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct QuoteDigest {
    /// The SHA-256 of the citation as the log has it.
    shown: String,
    lines: Vec<LineDigest>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
struct LineDigest {
    length: usize,
    /// The sum of its bytes, so that few places need hashing.
    sum: u64,
    sha256: String,
}

impl QuoteDigest {
    pub fn new(checked: &Citation, shown: &Citation) -> Self {
        let digest = |line: &str| LineDigest {
            length: line.len(),
            sum: line.bytes().map(u64::from).sum(),
            sha256: sha256(line.as_bytes()),
        };
        Self { shown: digest_of(shown), lines: quoted_lines(&checked.quote).map(digest).collect() }
    }

    pub fn is_of(&self, citation: &Citation) -> bool {
        self.shown == digest_of(citation)
    }
}

impl LineDigest {
    fn find_in<'a>(&self, text: &'a str) -> Option<&'a str> {
        let bytes = text.as_bytes();
        let mut sum = 0;
        (0..bytes.len()).find_map(|last| {
            sum += u64::from(bytes[last]);
            sum -= last.checked_sub(self.length).map_or(0, |left| u64::from(bytes[left]));
            let start = (last + 1).checked_sub(self.length).filter(|_| sum == self.sum)?;
            text.get(start..=last).filter(|line| sha256(line.as_bytes()) == self.sha256)
        })
    }
}

fn digest_of(citation: &Citation) -> String {
    sha256(json!(citation).to_string().as_bytes())
}
