//! Takes a document's words out of one session's log.
//!
//! What names the document as its source goes whole: results, citations, and the answers that cite it. What a model or
//! a user wrote elsewhere loses the words and phrases that the session has from that document and from no other.

use std::collections::HashMap;
use std::mem::take;

use reigner_core::event::{Citation, DrewOn, Event, EventKind};
use reigner_core::finding::Finding;
use reigner_core::table::Cell;
use serde_json::{Value, json};

use super::lines;
use super::stored::PrivateLine;
use super::vocabulary::{Shingles, Vocabulary};
use crate::history::PrivateEvent;
use crate::prompts;
use crate::toolbox::LoopTool;

pub(super) const REMOVED: &str = "[forgotten]";
/// The keys under which calls and results name a document or a file.
const NAMING_KEYS: [&str; 3] = ["path", "source", "file_path"];

/// A session without the words.
pub(super) struct Erased {
    pub log: Vec<u8>,
    /// The events that did not change.
    untouched: Vec<Event>,
    /// The words and phrases that the session had only from the forgotten documents.
    pub secret: Vocabulary,
    /// Each question or steering message that changed: as it was, and as it is now.
    pub typed: Vec<(String, String)>,
}

impl Erased {
    /// Whether a line of the private file may stay.
    pub fn keeps(&self, line: &PrivateLine) -> bool {
        match line.event() {
            Some(PrivateEvent::Spent { .. }) => true,
            Some(PrivateEvent::Digest(digest)) => {
                self.untouched.iter().filter_map(Event::citation).any(|citation| digest.is_of(citation))
            }
            Some(PrivateEvent::Returned { .. }) => {
                self.untouched.iter().any(|event| event.seq == line.before)
            }
            // A provider's raw reply cannot be edited, and a session continues without these.
            Some(PrivateEvent::Reply { .. } | PrivateEvent::Notice { .. }) | None => false,
        }
    }
}

/// Whose words a part of an event holds.
#[derive(Clone, Copy, PartialEq)]
enum Owner {
    Forgotten,
    /// A document that stays in the library.
    Held,
    /// Some other name: a live file, a custom tool, or perhaps the document before it was renamed.
    Other,
    Unnamed,
}

/// Erases from one session.
pub(super) struct Eraser<'a> {
    names: Vec<String>,
    secret_names: &'a [String],
    shingles: &'a Shingles,
    is_held: &'a dyn Fn(&str) -> bool,
    /// The owner that each call's arguments name, by call id.
    calls: HashMap<String, Owner>,
    /// The words that came from the forgotten documents.
    removed: Vocabulary,
    /// The words that came from elsewhere, which stay even if a forgotten document has them too.
    kept: Vocabulary,
    has_erased_citation: bool,
    /// The id of the latest call.
    last_call: String,
}

impl<'a> Eraser<'a> {
    pub fn new(
        names: Vec<String>,
        secret_names: &'a [String],
        shingles: &'a Shingles,
        is_held: &'a dyn Fn(&str) -> bool,
    ) -> Self {
        let mut kept = Vocabulary::default();
        [REMOVED, prompts::CITING].iter().for_each(|text| kept.add(text));
        Self {
            names,
            secret_names,
            shingles,
            is_held,
            calls: HashMap::new(),
            removed: Vocabulary::default(),
            kept,
            has_erased_citation: false,
            last_call: String::new(),
        }
    }

    /// `None` if the log has none of the words.
    pub fn erase(mut self, log: &[u8]) -> Option<Erased> {
        let lines: Vec<_> = lines::parse::<Event>(log).collect();
        let mut events: Vec<Option<Event>> =
            lines.iter().map(|line| line.value.as_ref().ok().cloned()).collect();
        events.iter_mut().flatten().for_each(|event| self.erase_named(event));
        erase_closing_calls(&mut events);
        events.iter_mut().flatten().for_each(|event| self.erase_secret_names(event));
        self.removed.remove_all(&self.kept);

        let mut erased =
            Erased { log: Vec::new(), untouched: Vec::new(), secret: self.removed, typed: Vec::new() };
        let mut is_changed = false;
        for (line, event) in lines.iter().zip(events) {
            let Some((mut event, old)) = event.zip(line.value.as_ref().ok()) else {
                // A torn or damaged line cannot be edited, so it goes if it may hold any of the words.
                let text = String::from_utf8_lossy(line.json);
                if self.names.iter().any(|name| text.contains(name))
                    || !self.shingles.shared(&text).is_empty()
                    || erased.secret.mask(&text, REMOVED) != text
                {
                    is_changed = true;
                } else {
                    erased.log.extend([line.json, b"\n"].concat());
                }
                continue;
            };
            for text in free_text(&mut event) {
                *text = erased.secret.mask(text, REMOVED);
            }
            if event == *old {
                erased.log.extend([line.json, b"\n"].concat());
                erased.untouched.push(event);
                continue;
            }
            is_changed = true;
            erased.typed.extend(old.typed().zip(event.typed()));
            erased.log.extend((event.to_json() + "\n").bytes());
        }
        is_changed.then_some(erased)
    }

    /// Erases what names a forgotten document, and learns which words are whose.
    fn erase_named(&mut self, event: &mut Event) {
        if let Some(setup) = &event.details.setup {
            self.kept.add(&setup.role);
        }
        match &mut event.kind {
            EventKind::ToolCall { args, call_id, .. } => {
                let owner = self.owner_of(args).unwrap_or(Owner::Unnamed);
                self.calls.insert(call_id.clone(), owner);
                self.last_call.clone_from(call_id);
                if owner == Owner::Forgotten {
                    keep_only_names(args);
                }
            }
            EventKind::ToolResult { call_id, result, .. } => {
                self.erase_result(result, self.calls.get(call_id).copied().unwrap_or(Owner::Unnamed));
            }
            // Its call may have named the document loosely, and its result has the quote and the cell.
            EventKind::Citation(citation) => {
                let is_erased = self.erase_citation(citation);
                self.calls.extend(is_erased.then(|| (self.last_call.clone(), Owner::Forgotten)));
            }
            EventKind::FinalAnswer { text, metadata } => {
                let cited_it = self.erase_citations(&mut metadata.sources);
                // A reason may have words of a citation that the answer does not list, as when it was withheld.
                if self.has_erased_citation {
                    metadata.findings.iter_mut().for_each(|finding| REMOVED.clone_into(&mut finding.reason));
                }
                if cited_it {
                    *text = REMOVED.to_owned();
                    metadata.unsupported.clear();
                    metadata.findings.clear();
                    metadata.calculations.clear();
                }
            }
            EventKind::Clarification { question, candidates } => {
                let cited_it = self.erase_citations(&mut event.details.sources);
                if cited_it {
                    *question = REMOVED.to_owned();
                    candidates.clear();
                    event.details.unsupported.clear();
                    event.details.findings.clear();
                }
            }
            EventKind::UserQuery { query: text } | EventKind::Steering { message: text, .. } => {
                self.learn(text, Owner::Unnamed);
            }
            _ => {}
        }
    }

    /// It must come after [`Self::erase_named`], which goes by those names.
    fn erase_secret_names(&self, event: &mut Event) {
        let erase = |name: &mut String| {
            if is_named(&tidy(name), self.secret_names) {
                REMOVED.clone_into(name);
            }
        };
        let erase_source = |citation: &mut Citation| erase(&mut citation.source);
        match &mut event.kind {
            EventKind::ToolCall { args: value, .. } | EventKind::ToolResult { result: value, .. } => {
                names_of_sources(value).into_iter().for_each(erase);
            }
            EventKind::Citation(citation) => erase_source(citation),
            EventKind::FinalAnswer { metadata, .. } => metadata.sources.iter_mut().for_each(erase_source),
            _ => {}
        }
        event.details.sources.iter_mut().for_each(erase_source);
        // One entry stays, with a digest that no file has, so that the round counts as having drawn on a document that is gone.
        let DrewOn { shown, named, .. } = &mut event.details.drew_on;
        let is_secret = |name: &String| is_named(&tidy(name), self.secret_names);
        if shown.keys().chain(named.iter()).any(is_secret) {
            shown.retain(|name, _| !is_secret(name));
            named.retain(|name| !is_secret(name));
            shown.insert(REMOVED.to_owned(), String::new());
        }
    }

    fn erase_result(&mut self, value: &mut Value, outer: Owner) {
        let owner = self.owner_of(value).unwrap_or(outer);
        if owner == Owner::Forgotten {
            strings(value).into_iter().for_each(|text| self.removed.add(text));
            let key = if value["error"].is_string() { "error" } else { "note" };
            keep_only_names(value);
            value[key] = REMOVED.into();
            return;
        }
        match value {
            Value::Object(fields) => fields.values_mut().for_each(|field| self.erase_result(field, owner)),
            Value::Array(items) => items.iter_mut().for_each(|item| self.erase_result(item, owner)),
            Value::String(text) if self.learn(text, owner) => *text = REMOVED.to_owned(),
            _ => {}
        }
    }

    /// Says whether any was erased.
    fn erase_citations(&mut self, citations: &mut [Citation]) -> bool {
        citations.iter_mut().map(|citation| usize::from(self.erase_citation(citation))).sum::<usize>() > 0
    }

    /// Says whether it was erased. It keeps its source and number, and no longer holds.
    fn erase_citation(&mut self, citation: &mut Citation) -> bool {
        let file = citation.origin.as_ref().map(|origin| &origin.file);
        let owner =
            self.owner_of(&json!({ "path": citation.source, "source": file })).unwrap_or(Owner::Other);
        if !self.learn(&citation.quote, owner) {
            cited_texts(citation).for_each(|text| self.kept.add(text));
            return false;
        }
        self.has_erased_citation = true;
        self.removed.add(&citation.value.to_string());
        citation.cell.take().iter_mut().flat_map(Cell::words_mut).for_each(|text| self.removed.add(text));
        citation.value = REMOVED.into();
        citation.quote = REMOVED.to_owned();
        citation.locator.clear();
        citation.origin = None;
        citation.query = None;
        true
    }

    /// Adds the words of `text` to those that are removed or kept, and says whether it is a forgotten document's.
    fn learn(&mut self, text: &str, owner: Owner) -> bool {
        let is_forgotten =
            owner == Owner::Forgotten || (owner == Owner::Other && self.shingles.hold_most_of(text));
        match owner {
            _ if is_forgotten => self.removed.add(text),
            Owner::Held => self.kept.add(text),
            Owner::Other if self.shingles.shared(text).is_empty() => self.kept.add(text),
            _ => self.shingles.shared(text).into_iter().for_each(|run| self.removed.add(run)),
        }
        is_forgotten
    }

    /// `None` if `value` is not an object that names a source.
    fn owner_of(&self, value: &Value) -> Option<Owner> {
        let named: Vec<String> = NAMING_KEYS.iter().filter_map(|key| value[key].as_str()).map(tidy).collect();
        if named.iter().any(|path| is_named(path, &self.names)) {
            return Some(Owner::Forgotten);
        }
        named.first().map(|path| if (self.is_held)(path) { Owner::Held } else { Owner::Other })
    }
}

/// An answer from `stop` or `submit_answer`, or a question back, is also in the arguments of the call that gave it.
fn erase_closing_calls(events: &mut [Option<Event>]) {
    let mut is_erased = false;
    for event in events.iter_mut().rev().flatten() {
        match &mut event.kind {
            EventKind::FinalAnswer { text, .. } | EventKind::Clarification { question: text, .. } => {
                is_erased = text.as_str() == REMOVED;
            }
            EventKind::ToolCall { name, args, .. } if is_erased => {
                if matches!(
                    LoopTool::named(name.as_str()),
                    Some(LoopTool::Stop | LoopTool::Submit | LoopTool::Clarify)
                ) {
                    strings(args).into_iter().for_each(|text| REMOVED.clone_into(text));
                }
            }
            EventKind::UserQuery { .. } => is_erased = false,
            _ => {}
        }
    }
}

/// Whether `path` is one of `names`, or lies below one.
pub(super) fn is_named(path: &str, names: &[String]) -> bool {
    let mut rests = names.iter().filter_map(|name| path.strip_prefix(name.as_str()));
    rests.any(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// One spelling for the ways in which tools let a path be written.
pub(super) fn tidy(path: &str) -> String {
    let steps = path.trim().split(['/', '\\']).enumerate();
    let kept = steps.filter(|(at, step)| *step != "." && (*at == 0 || !step.is_empty()));
    kept.map(|(_, step)| step).collect::<Vec<_>>().join("/")
}

fn keep_only_names(value: &mut Value) {
    let mut fields = value.as_object_mut().map(take).unwrap_or_default();
    fields.retain(|key, _| NAMING_KEYS.contains(&key.as_str()));
    *value = fields.into();
}

/// The strings in `value` that are under one of [`NAMING_KEYS`].
fn names_of_sources(value: &mut Value) -> Vec<&mut String> {
    match value {
        Value::Array(items) => items.iter_mut().flat_map(names_of_sources).collect(),
        Value::Object(fields) => {
            let names = fields.iter_mut().flat_map(|(key, field)| {
                if NAMING_KEYS.contains(&key.as_str()) { strings(field) } else { names_of_sources(field) }
            });
            names.collect()
        }
        _ => Vec::new(),
    }
}

/// The strings in `value`, other than the names of sources.
fn strings(value: &mut Value) -> Vec<&mut String> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter_mut().flat_map(strings).collect(),
        Value::Object(fields) => {
            let others = fields.iter_mut().filter(|(key, _)| !NAMING_KEYS.contains(&key.as_str()));
            others.flat_map(|(_, field)| strings(field)).collect()
        }
        _ => Vec::new(),
    }
}

/// The strings of a citation that are its source's words.
fn cited_texts(citation: &mut Citation) -> impl Iterator<Item = &mut String> {
    let labels = citation.cell.iter_mut().flat_map(Cell::words_mut);
    strings(&mut citation.value).into_iter().chain([&mut citation.quote]).chain(labels)
}

fn finding_texts(findings: &mut [Finding]) -> impl Iterator<Item = &mut String> {
    findings.iter_mut().flat_map(|finding| [&mut finding.text, &mut finding.reason])
}

/// Every string of an event in which a model, a tool or a user could have repeated a document's words.
fn free_text(event: &mut Event) -> Vec<&mut String> {
    let mut texts = match &mut event.kind {
        EventKind::UserQuery { query: text }
        | EventKind::Steering { message: text, .. }
        | EventKind::Oracle { reason: text, .. }
        | EventKind::Error { error: text, .. } => vec![text],
        EventKind::ToolCall { args: value, .. } | EventKind::ToolResult { result: value, .. } => {
            strings(value)
        }
        EventKind::Citation(citation) => cited_texts(citation).collect(),
        EventKind::Clarification { question, candidates } => {
            candidates.iter_mut().chain([question]).collect()
        }
        EventKind::FinalAnswer { text, metadata } => {
            let formulas = metadata.calculations.iter_mut().map(|calculation| &mut calculation.expression);
            let quoted = metadata.sources.iter_mut().flat_map(cited_texts);
            formulas
                .chain(quoted)
                .chain(finding_texts(&mut metadata.findings))
                .chain(&mut metadata.unsupported)
                .chain([text])
                .collect()
        }
        _ => Vec::new(),
    };
    texts.extend(&mut event.details.unsupported);
    texts.extend(finding_texts(&mut event.details.findings));
    texts.extend(event.details.sources.iter_mut().flat_map(cited_texts));
    texts.extend(event.details.kept.as_mut().map(|kept| &mut kept.summary));
    texts
}
