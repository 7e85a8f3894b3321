//! A [`Scope`] as a query, whose size does not depend on how many documents it has.
//!
//! Each chunk has its document's name, and each folder above it, as `paths`. A glob matches bytes, and Lucene's regular
//! expressions match characters. So both the paths and the expressions are written with one character for each byte.
//! None of those is ASCII, so nothing needs an escape, which Lucene misreads at the start of a range in a class.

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
/// The character that stands for byte 0. The other bytes follow it.
const FIRST: u32 = 0x100;
/// A character that stands for no byte.
const NEVER: char = 'x';
/// Up to this many globs share one expression. A query may have only 1,024 clauses, and access rules may be hundreds.
const MOST_JOINED: usize = 50;

pub fn paths(name: &str) -> Vec<String> {
    if name.is_empty() {
        Vec::new()
    } else {
        and_folders(name).map(|path| bytewise(path.as_bytes())).collect()
    }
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
    let mut paths: Vec<String> = patterns.paths().map(|path| bytewise(path.as_bytes())).collect();
    paths.sort();
    let parse = |regex: &str| {
        let parsed = ParserBuilder::new().utf8(false).dot_matches_new_line(true).build().parse(regex);
        parsed.expect("the scope has compiled it")
    };
    // Those with a `*` stay apart, since the automaton of a choice among them may double in size with each.
    let (bounded, unbounded): (Vec<Hir>, Vec<Hir>) =
        patterns.regexes().map(parse).partition(|regex| regex.properties().maximum_len().is_some());
    let globs = bounded.chunks(MOST_JOINED).chain(unbounded.chunks(1)).map(|regexes| {
        let value = either(regexes.iter().map(lucene));
        json!({ "regexp": { "paths": { "value": value, "flags": "NONE" } } })
    });
    query::any(globs.chain([json!({ "terms": { "paths": paths } })]))
}

fn bytewise(bytes: &[u8]) -> String {
    bytes.iter().filter_map(|byte| char::from_u32(FIRST + u32::from(*byte))).collect()
}

fn either(options: impl Iterator<Item = String>) -> String {
    format!("({})", Vec::from_iter(options).join("|"))
}

/// The same expression in Lucene's syntax, in which every expression is anchored at both ends.
fn lucene(regex: &Hir) -> String {
    match regex.kind() {
        HirKind::Empty | HirKind::Look(_) => "()".to_owned(),
        HirKind::Literal(bytes) => bytewise(&bytes.0),
        HirKind::Class(Class::Bytes(class)) => {
            let ranges = class
                .iter()
                .map(|range| format!("{}-{}", bytewise(&[range.start()]), bytewise(&[range.end()])));
            format!("[{NEVER}{}]", String::from_iter(ranges))
        }
        // The parser makes one of these from a choice of single characters, such as `{é,ü}`.
        HirKind::Class(Class::Unicode(class)) => {
            let characters = class.iter().flat_map(|range| range.start()..=range.end());
            either(characters.map(|c| bytewise(c.to_string().as_bytes())))
        }
        HirKind::Repetition(it) => {
            let most = it.max.map(|most| most.to_string()).unwrap_or_default();
            format!("({}){{{},{most}}}", lucene(&it.sub), it.min)
        }
        HirKind::Capture(it) => lucene(&it.sub),
        HirKind::Concat(parts) => parts.iter().map(lucene).collect(),
        HirKind::Alternation(options) => either(options.iter().map(lucene)),
    }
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
