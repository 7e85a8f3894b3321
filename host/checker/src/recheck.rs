//! Finding a saved citation again in its source as that is today.

use std::borrow::Cow;
use std::ops::Range;

use reigner_core::event::{Citation, Grounding, Origin};
use reigner_core::evidence::{Content, Exhibit, Original};
use reigner_core::files::sha256;
use reigner_core::source_map::Position;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::passage::{Listing, parts};
use crate::quote::{find_within, holds};
use crate::register::{Request, in_exhibit};

/// How many places that read alike are compared with the citation's position.
const MAX_PLACES: usize = 1000;

/// Checks a saved citation against its source, and returns its origin there today. The error is for a person.
///
/// If a hook rewrote the citation, its `digest` stands in for its words.
pub fn recheck(
    citation: &Citation,
    digest: Option<&QuoteDigest>,
    exhibit: &Exhibit,
) -> Result<Option<Origin>, String> {
    let changed = || format!("{} has changed, and no longer says this", exhibit.path);
    if digest.is_some() {
        let cited = CitedText::of(citation, exhibit).ok_or_else(changed)?;
        let place = cited.find(citation, digest).ok_or_else(changed)?;
        return Ok(cited.original.and_then(|original| Origin::of(original, &[place])));
    }
    let today = register_again(citation, citation.quote.trim_matches('…'), exhibit)
        // The lines shown for a list need not follow one another.
        .or_else(|| register_again(citation, "", exhibit).filter(|_| parts(&citation.value).len() > 1))
        .ok_or_else(changed)?;
    if citation.grounding == Some(Grounding::Source) && today.grounding != citation.grounding {
        let path = &exhibit.path;
        return Err(format!(
            "the value is still in {path}, but no longer in the document that it was made from"
        ));
    }
    Ok(today.origin)
}

/// Registers a stranger's `claim` afresh, so that its file, page and grounding are the host's findings too. The quote
/// stays as it was claimed and found, since a new one would not have passed the hooks.
pub fn confirm(claim: &Citation, exhibit: &Exhibit) -> Option<Citation> {
    let mut found = register_again(claim, claim.quote.trim_matches('…'), exhibit)
        .or_else(|| register_again(claim, "", exhibit).filter(|found| found.quote == claim.quote))?;
    found.number = claim.number;
    found.quote.clone_from(&claim.quote);
    Some(found)
}

fn register_again(citation: &Citation, quote: &str, exhibit: &Exhibit) -> Option<Citation> {
    let locator = Value::Object(citation.locator.clone());
    let request = Request::new(&citation.source, &locator, &citation.value, Some(quote)).ok()?;
    Some(in_exhibit(&request, exhibit).ok()?.citation)
}

/// Whether `origin` is at `position`. An origin's headings may have been left out, as words that no hook has seen.
pub(crate) fn is_at(origin: &Origin, position: &Position) -> bool {
    let saved = &origin.position;
    (saved.page, saved.line, &saved.locator) == (position.page, position.line, &position.locator)
        && (saved.headings.is_empty() || saved.headings == position.headings)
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
        let text = &*self.text;
        let unmasked: Option<Vec<&str>> = match digest {
            Some(digest) => Some(digest.lines.iter().map(|line| line.find_in(text)).collect::<Option<_>>()?),
            None => None,
        };
        let lines = unmasked.unwrap_or_else(|| quoted_lines(&citation.quote).collect());
        self.find_words(citation, lines.join("\n").as_str()).or_else(|| {
            let first =
                lines.first().filter(|_| lines.len() > 1 && lines.iter().all(|line| holds(text, line)))?;
            self.find_words(citation, first)
        })
    }

    fn find_words(&self, citation: &Citation, words: &str) -> Option<Range<usize>> {
        let text = &*self.text;
        let is_cited = |place: &Range<usize>| {
            let Some((original, origin)) = self.original.zip(citation.origin.as_ref()) else { return true };
            let later_lines = text[place.clone()].match_indices('\n').map(|(at, _)| place.start + at + 1);
            later_lines.chain([place.start]).any(|at| is_at(origin, &original.map.position(text, at)))
        };
        let mut places = find_within(text, 0..text.len(), words).take(MAX_PLACES).peekable();
        let first = places.peek()?.clone();
        let place = places.find(is_cited).unwrap_or(first);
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
