//! What the `after_tool_call` hooks changed in a result, so that their words are never taken for a source's.

use std::ops::Range;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use regex::Regex;
use serde_json::Value;
use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

use crate::backing::CitedFigure;
use crate::quote::has_words;
use crate::text::pattern;

/// Stands for a hook's words in a tool's result. A search does not ignore it, so no quote runs across it.
pub(crate) const GAP: &str = "[…]";
/// After this long the comparison gets coarser. It may then take a source's words for a hook's, but never the reverse.
const DIFF_TIME_LIMIT: Duration = Duration::from_secs(1);

/// One text, before and after the hooks.
pub(crate) struct Edited<'a> {
    raw: &'a str,
    shown: &'a str,
    /// Each is a range of `shown`, and the range of `raw` that it replaced.
    edits: Vec<(Range<usize>, Range<usize>)>,
}

impl<'a> Edited<'a> {
    pub fn new(raw: &'a str, shown: &'a str) -> Self {
        // A number is one token, so that no part of an altered one counts as unchanged.
        static TOKEN: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)\d+(?:[.,]\d+)*|\p{Latin}+|."));
        let split = |text: &'a str| -> (Vec<&str>, Vec<usize>) {
            let (tokens, mut starts): (Vec<_>, Vec<_>) =
                TOKEN.find_iter(text).map(|token| (token.as_str(), token.start())).unzip();
            starts.push(text.len());
            (tokens, starts)
        };
        let (old, old_at) = split(raw);
        let (new, new_at) = split(shown);
        let mut edits = Vec::new();
        let mut from = 0;
        let mut to = 0;
        for step in
            capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(Instant::now() + DIFF_TIME_LIMIT))
        {
            let from_end = from + step.old_range().len();
            let to_end = to + step.new_range().len();
            if step.tag() != DiffTag::Equal {
                edits.push((new_at[to]..new_at[to_end], old_at[from]..old_at[from_end]));
            }
            from = from_end;
            to = to_end;
        }
        Self { raw, shown, edits }
    }

    /// Whether a range of the shown text may be cited. A mask needs words around it: a search for the hidden text
    /// alone would reveal where else that occurs.
    pub fn is_quotable(&self, range: &Range<usize>) -> bool {
        !self.adds_figure(range) && (!self.touches(range) || has_words(&self.undo(range, Some(" "))))
    }

    /// Whether a hook wrote a figure in this range of the shown text.
    fn adds_figure(&self, range: &Range<usize>) -> bool {
        self.within(range).any(|(new, _)| {
            let words = &self.shown[new.clone()];
            words.contains(char::is_numeric) || !CitedFigure::all_in(words).is_empty()
        })
    }

    pub fn touches(&self, range: &Range<usize>) -> bool {
        self.within(range).next().is_some()
    }

    /// A range of the shown text with each edit undone, or with `gap` in its place.
    pub fn undo(&self, range: &Range<usize>, gap: Option<&str>) -> String {
        let mut text = String::new();
        let mut at = range.start;
        for (new, old) in self.within(range) {
            text += &self.shown[at..new.start.max(at)];
            text += gap.unwrap_or(&self.raw[old.clone()]);
            at = new.end;
        }
        text + &self.shown[at.min(range.end)..range.end]
    }

    fn within(&self, range: &Range<usize>) -> impl Iterator<Item = &(Range<usize>, Range<usize>)> {
        self.edits.iter().filter(|(new, _)| new.start < range.end && range.start < new.end)
    }
}

/// What is both in a tool's own result and in the one that was `shown`: neither what hooks added nor what they hid.
pub fn unedited(raw: &Value, shown: &Value) -> Value {
    fn holds(whole: &Value, leaf: &Value) -> bool {
        match whole {
            Value::Object(fields) => fields.values().any(|field| holds(field, leaf)),
            Value::Array(items) => items.iter().any(|item| holds(item, leaf)),
            other => other == leaf,
        }
    }
    fn keep(whole: &Value, raw: Option<&Value>, shown: &Value) -> Value {
        match (raw, shown) {
            (Some(raw), _) if raw == shown => shown.clone(),
            (_, Value::Object(fields)) => (fields.iter())
                .map(|(key, field)| (key.clone(), keep(whole, raw.and_then(|raw| raw.get(key)), field)))
                .collect(),
            (_, Value::Array(items)) => {
                // A hook may have sorted or filtered the list.
                let own = |at: usize, item: &Value| {
                    let all = raw?.as_array()?;
                    all.iter().find(|own| *own == item).or(all.get(at))
                };
                items.iter().enumerate().map(|(at, item)| keep(whole, own(at, item), item)).collect()
            }
            (Some(Value::String(raw)), Value::String(text)) => {
                Edited::new(raw, text).undo(&(0..text.len()), Some(GAP)).into()
            }
            // It was only moved, or its key was renamed.
            (None, _) if holds(whole, shown) => shown.clone(),
            _ => GAP.into(),
        }
    }
    keep(raw, Some(raw), shown)
}
