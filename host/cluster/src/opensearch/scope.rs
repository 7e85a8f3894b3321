//! A [`Scope`] as a query, whose size does not depend on how many documents it has.
//!
//! Each chunk has its document's name, and each folder above it, as `paths`. A glob matches bytes, and Lucene's regular
//! expressions match characters. So both the paths and the expressions are written with one character for each byte.

use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};

use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Class, Hir, HirKind};
use reigner_library::index::{Result, Totals};
use reigner_library::{Patterns, Scope, and_folders};
use serde_json::{Value, json};

use super::query;
use super::state::State;

const MOST_REMEMBERED: usize = 256;
/// A character that stands for no byte.
const NEVER: char = '\u{100}';

pub fn paths(name: &str) -> Vec<String> {
    if name.is_empty() { Vec::new() } else { and_folders(name).map(bytewise).collect() }
}

/// A chunk is in `scope` if it matches all of these.
pub fn filters(scope: &Scope) -> impl Iterator<Item = Value> {
    scope.lists().map(|(included, excluded)| {
        // A document whose path is not known passes no list.
        let included = included.map_or_else(|| json!({ "exists": { "field": "paths" } }), matching);
        json!({ "bool": { "filter": included, "must_not": matching(excluded) } })
    })
}

fn matching(patterns: &Patterns) -> Value {
    let mut paths: Vec<String> = patterns.paths().map(bytewise).collect();
    paths.sort();
    let globs = patterns.regexes().map(|regex| {
        let parsed = ParserBuilder::new().utf8(false).dot_matches_new_line(true).build().parse(regex);
        let value = lucene(&parsed.expect("the scope has compiled it"));
        json!({ "regexp": { "paths": { "value": value, "flags": "NONE" } } })
    });
    query::any(globs.chain([json!({ "terms": { "paths": paths } })]))
}

fn bytewise(text: &str) -> String {
    text.bytes().map(char::from).collect()
}

/// The same expression in Lucene's syntax, in which every expression is anchored at both ends.
fn lucene(regex: &Hir) -> String {
    let literal = |bytes: &[u8]| bytes.iter().copied().map(escaped).collect::<String>();
    let either = |options: Vec<String>| format!("({})", options.join("|"));
    match regex.kind() {
        HirKind::Empty | HirKind::Look(_) => "()".to_owned(),
        HirKind::Literal(bytes) => literal(&bytes.0),
        HirKind::Class(Class::Bytes(class)) => {
            let ranges =
                class.iter().map(|range| format!("{}-{}", escaped(range.start()), escaped(range.end())));
            format!("[{NEVER}{}]", String::from_iter(ranges))
        }
        // The parser makes one of these from a choice of single characters, such as `{é,ü}`.
        HirKind::Class(Class::Unicode(class)) => {
            let characters = class.iter().flat_map(|range| range.start()..=range.end());
            either(characters.map(|c| literal(c.to_string().as_bytes())).collect())
        }
        HirKind::Repetition(it) => {
            let most = it.max.map(|most| most.to_string()).unwrap_or_default();
            format!("({}){{{},{most}}}", lucene(&it.sub), it.min)
        }
        HirKind::Capture(it) => lucene(&it.sub),
        HirKind::Concat(parts) => parts.iter().map(lucene).collect(),
        HirKind::Alternation(options) => either(options.iter().map(lucene).collect()),
    }
}

fn escaped(byte: u8) -> String {
    let escape = if byte.is_ascii_punctuation() { "\\" } else { "" };
    format!("{escape}{}", char::from(byte))
}

/// The totals of the scopes that were used lately, latest first.
#[derive(Default)]
pub struct TotalsCache(Mutex<VecDeque<(Key, Totals)>>);

/// An index, one of its generations, and a scope.
type Key = (String, u64, Scope);

impl TotalsCache {
    pub fn get(
        &self,
        state: &State,
        scope: &Scope,
        count: impl FnOnce() -> Result<Totals>,
    ) -> Result<Totals> {
        let recent = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (state.index.clone(), state.generation, scope.clone());
        if let Some((_, totals)) = recent().iter().find(|(known, _)| *known == key) {
            return Ok(totals.clone());
        }
        let totals = count()?;
        let mut recent = recent();
        recent.push_front((key, totals.clone()));
        recent.truncate(MOST_REMEMBERED);
        Ok(totals)
    }
}
