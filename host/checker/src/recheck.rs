//! Checking a saved citation against its source as that is today.

use reigner_core::event::{Citation, Grounding, Origin};
use reigner_core::evidence::Exhibit;
use serde_json::Value;

use crate::cited_text::{CitedText, QuoteDigest};
use crate::passage::parts;
use crate::register::{Request, in_exhibit};

/// Checks a saved citation against its source, and returns its origin there today. The error is for a person.
///
/// If a hook rewrote the citation, its `digest` stands in for its words.
pub fn recheck(
    citation: &Citation,
    digest: Option<&QuoteDigest>,
    exhibit: &Exhibit,
) -> Result<Option<Origin>, String> {
    let changed = || format!("{} has changed, and no longer says this", exhibit.path);
    let find_quote = || {
        let cited = CitedText::of(citation, exhibit).ok_or_else(changed)?;
        let place = match digest {
            Some(_) => cited.find(citation, digest),
            None => cited.find_reworded(citation),
        };
        let place = place.ok_or_else(changed)?;
        Ok(cited.original.and_then(|original| Origin::of(original, &[place])))
    };
    if digest.is_some() {
        return find_quote();
    }
    let today = register_again(citation, citation.quote.trim_matches('…'), exhibit)
        // The lines shown for a list need not follow one another.
        .or_else(|| register_again(citation, "", exhibit).filter(|_| parts(&citation.value).len() > 1));
    let Some(today) = today else { return find_quote() };
    let is_same_file = today
        .origin
        .as_ref()
        .zip(citation.origin.as_ref())
        .is_some_and(|(now, then)| now.sha256 == then.sha256);
    if let Some(mark) = today.mark.filter(|_| citation.mark.is_none() && !is_same_file) {
        return Err(format!("{} has changed, and this is now {mark}", exhibit.path));
    }
    let heading = |citation: &Citation| citation.cell.as_ref().map(|cell| (cell.column.clone(), cell.scale));
    if !is_same_file && heading(citation).is_some_and(|then| heading(&today).is_some_and(|now| now != then)) {
        return Err(format!("{} has changed, and this figure is now under other headings", exhibit.path));
    }
    if citation.grounding == Some(Grounding::Source) && today.grounding != citation.grounding {
        let path = &exhibit.path;
        return Err(format!(
            "the value is still in {path}, but no longer in the document that it was made from"
        ));
    }
    Ok(today.origin)
}

/// Registers a stranger's `claim` afresh, so that its file, page and grounding are the host's findings too. The quote
/// and the cell stay as they were claimed and found, since new ones would not have passed the hooks.
pub fn confirm(claim: &Citation, exhibit: &Exhibit) -> Option<Citation> {
    let mut found = register_again(claim, claim.quote.trim_matches('…'), exhibit)
        .or_else(|| register_again(claim, "", exhibit).filter(|found| found.quote == claim.quote))?;
    found.number = claim.number;
    found.quote.clone_from(&claim.quote);
    found.cell = found.cell.filter(|cell| claim.cell.as_ref() == Some(cell));
    Some(found)
}

fn register_again(citation: &Citation, quote: &str, exhibit: &Exhibit) -> Option<Citation> {
    let locator = Value::Object(citation.locator.clone());
    let request = Request::new(&citation.source, &locator, &citation.value, Some(quote)).ok()?;
    Some(in_exhibit(&request, exhibit).ok()?.citation)
}
