//! Puts some passages of one page together as a hit's snippet, and marks what is left out.

use std::ops::Range;

use reigner_core::search::{GAP, Hit, HitTable, Part};

use crate::index::{Excerpt, Passage};

/// A hit takes further passages of its page while their text fits in this many bytes.
pub const ROOM: usize = 5000;

/// Excerpts that touch, as one.
struct Joined {
    text: String,
    /// In characters of the artifact.
    place: Range<usize>,
    line: usize,
    is_lead: bool,
}

/// A hit with its text and its place filled in. `wanted` has the best passage, and then others to show if they fit.
pub fn show(passages: &[Passage], wanted: &[usize]) -> Hit {
    let mut shown: Vec<&Passage> = Vec::new();
    let mut used = 0;
    for passage in wanted.iter().filter_map(|at| passages.get(*at)) {
        if shown.is_empty() || used + passage.body.text.len() <= ROOM {
            used += passage.body.text.len();
            shown.push(passage);
        }
    }
    let mut hit = Hit::default();
    let Some(&best) = shown.first() else { return hit };
    shown.sort_by_key(|passage| passage.body.offset);
    let parts = join(&shown);

    let main = parts.iter().find(|part| part.place.contains(&best.body.offset)).unwrap_or(&parts[0]);
    hit.offset = main.place.start;
    hit.line = main.line;
    hit.headings.clone_from(&best.headings);
    hit.parts = parts.iter().map(Joined::describe).collect();
    hit.snippet = Vec::from_iter(parts.iter().map(|part| part.text.trim_end())).join(GAP);
    if shown[0].starts_inside && shown[0].body.offset == parts[0].place.start {
        hit.snippet.insert_str(0, GAP);
    }
    if shown.last().is_some_and(|last| last.ends_inside) {
        hit.snippet.push_str(GAP);
    }

    let mut tables: Vec<&(HitTable, Range<usize>)> =
        shown.iter().flat_map(|passage| &passage.tables).collect();
    tables.dedup();
    for (table, place) in tables {
        hit.truncated |=
            !parts.iter().any(|part| part.place.start <= place.start && place.end <= part.place.end);
        let mut table = table.clone();
        table.headings.take_if(|headings| *headings == best.headings);
        hit.tables.push(table);
    }
    hit
}

/// The passages and their leads, in order.
fn join(passages: &[&Passage]) -> Vec<Joined> {
    let leads = passages.iter().flat_map(|passage| &passage.leads).map(|lead| (lead, true));
    let mut excerpts: Vec<(&Excerpt, bool)> =
        leads.chain(passages.iter().map(|it| (&it.body, false))).collect();
    excerpts.sort_by_key(|(excerpt, _)| excerpt.offset);
    let mut parts: Vec<Joined> = Vec::new();
    for (Excerpt { text, offset, line }, is_lead) in excerpts {
        let end = offset + text.chars().count();
        match parts.last_mut().filter(|last| *offset <= last.place.end) {
            Some(last) => {
                last.text.extend(text.chars().skip(last.place.end - offset));
                last.place.end = last.place.end.max(end);
                last.is_lead &= is_lead;
            }
            None => parts.push(Joined { text: text.clone(), place: *offset..end, line: *line, is_lead }),
        }
    }
    parts
}

impl Joined {
    fn describe(&self) -> Part {
        let mut part = Part::default();
        part.offset = self.place.start;
        part.line = self.line;
        part.lines = self.text.trim_end().split('\n').count();
        part.lead = self.is_lead;
        part
    }
}
