//! `register_citation` in a session: which source a citation is looked for in, and which number it gets.

use reigner_core::Input;
use reigner_core::event::{Citation, Grounding};
use reigner_core::evidence::Exhibit;
use reigner_core::query::QUERY_TOOL;
use serde_json::Value;

use crate::cited_text::is_at;
use crate::locator::citation_id;
use crate::passage::parts;
use crate::refusal::{Refusal, brief};
use crate::register::{CheckedCitation, Request, in_exhibit, in_tool};
use crate::{Ledger, Masks, edited, query};

impl Ledger {
    /// The source to open for these arguments of `register_citation`. `None` if they name a tool, or nothing.
    pub fn source_to_open<'a>(&self, args: &'a Value) -> Option<&'a str> {
        args["source"]
            .as_str()
            .map(str::trim)
            .filter(|source| !source.is_empty() && self.uses_of(source).is_empty())
    }

    /// Checks the arguments of `register_citation`, given what [`Self::source_to_open`] named. The citation joins
    /// the ledger when its event is observed.
    pub fn check_citation(
        &self,
        args: &Value,
        exhibit: Option<&Exhibit>,
    ) -> Result<CheckedCitation, Refusal> {
        let mut checked = self.find(args, exhibit)?;
        let citation = &mut checked.citation;
        let earlier = |new: &Citation| {
            let id = citation_id(new);
            let value = parts(&new.value);
            self.citations
                .iter()
                .find(|old| parts(self.checked_value(old)) == value && citation_id(old) == id)
        };
        // One value on two lines is two citations, or the reader would be shown the wrong line for the second.
        if earlier(citation).is_some_and(|old| !is_same_place(old, citation)) {
            citation.locator.entry("line").or_insert(checked.line.into());
        }
        citation.number = earlier(citation).map_or(self.next_number(), |old| old.number);
        Ok(checked)
    }

    /// Looks for the value in the document, then in the results of queries, and in those of the tool that is named.
    fn find(&self, args: &Value, exhibit: Option<&Exhibit>) -> Result<CheckedCitation, Refusal> {
        let source = args["source"].as_str().unwrap_or_default();
        let request = Request::new(source, &args["locator"], &args["value"], args["quote"].as_str())?;
        let found = exhibit.map(|exhibit| in_exhibit(&request, exhibit));
        if !matches!(found, Some(Ok(_)))
            && let Some(queried) = query::cite(&self.uses_of(QUERY_TOOL), args)
        {
            return queried.or_else(|refusal| found.unwrap_or(Err(refusal)));
        }
        if let [latest, earlier @ ..] = &self.uses_of(source.trim())[..] {
            let in_earlier = || earlier.iter().find_map(|used| in_tool(&request, used).ok());
            return in_tool(&request, latest).or_else(|refusal| in_earlier().ok_or(refusal));
        }
        found.unwrap_or_else(|| {
            Err(Refusal::plain(format!("the source {} does not exist", brief(source))).about(Input::Source))
        })
    }

    /// Checks arguments that may have been copied from a masked passage. A refusal would quote what was masked,
    /// so none is given.
    pub fn check_masked(
        &self,
        args: &Value,
        masks: &Masks,
        exhibit: Option<&Exhibit>,
    ) -> Option<CheckedCitation> {
        let source = args["source"].as_str()?.trim();
        let readings = match self.uses_of(source).first() {
            // Of a tool's result only the unmasked part is kept.
            Some(used) => masks.readings(&used.name, args, Some(edited::GAP)),
            None => masks.readings(source, args, None),
        };
        let mut checked = readings.iter().find_map(|reading| self.check_citation(reading, exhibit).ok())?;
        let new = &mut checked.citation;
        if new.grounding != Some(Grounding::Tool) {
            // With its masks undone the value may hold part of a secret, which no hook would recognise.
            new.value = args["value"].clone();
        }
        let is_same = |old: &&Citation| {
            *self.checked_value(old) == args["value"]
                && citation_id(old) == citation_id(new)
                && is_same_place(old, new)
        };
        new.number = self.citations.iter().find(is_same).map_or(new.number, |old| old.number);
        Some(checked)
    }
}

/// True unless both have an origin, and those differ.
fn is_same_place(old: &Citation, new: &Citation) -> bool {
    old.origin.as_ref().zip(new.origin.as_ref()).is_none_or(|(old, new)| is_at(old, &new.position))
}
