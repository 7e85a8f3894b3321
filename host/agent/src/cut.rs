//! Cuts a long tool result to its budget, and says how to get the rest.

use reigner_core::Object;
use reigner_core::tool::CUT_MARK;
use serde_json::{Value, json};

use crate::align::change_at;

const NARROW: &str = "Cut to fit. For the rest, narrow the request or ask for one part at a time.";
/// This many characters of a result are kept however small its budget is, so that it is never dropped whole.
const LEAST_ROOM: usize = 80;
/// A field that cannot have this much is left out, to give the others enough to be read.
const LEAST_FIELD: usize = 40;
/// The comma and space after an item, or the colon and space after a key.
const SEPARATOR: usize = 2;

/// The characters in `value` as JSON, with a space after each comma and colon.
pub(crate) fn size(value: &Value) -> usize {
    match value {
        Value::String(text) => text_size(text),
        Value::Array(items) => items.iter().map(|item| size(item) + SEPARATOR).sum::<usize>().max(2),
        Value::Object(fields) => {
            fields.iter().map(|(key, value)| key_size(key) + size(value)).sum::<usize>().max(2)
        }
        scalar => scalar.to_string().len(),
    }
}

/// `value` cut to `budget`, or `None` if it fits as it is.
pub(crate) fn cut(value: &Value, budget: usize) -> Option<Value> {
    cut_edited(value, None, budget)
}

/// The text of a result that is one page of it.
pub(crate) fn page_text(result: &Value) -> Option<&str> {
    result["content"].as_str().filter(|_| result["offset"].is_u64())
}

/// As [`cut`], for a result that hooks have seen. `original` is its [`page_text`] from before they did.
pub(crate) fn cut_edited(value: &Value, original: Option<&str>, budget: usize) -> Option<Value> {
    let whole = size(value);
    if whole <= budget {
        return None;
    }
    let shorter = match value {
        Value::Object(fields) => cut_object(fields, original, budget),
        Value::Array(items) => {
            let fields =
                [("items".to_owned(), value.clone()), ("_original_count".to_owned(), json!(items.len()))];
            cut_object(&Object::from_iter(fields), None, budget)
        }
        other => shrink(other, budget.max(LEAST_ROOM)),
    };
    // Under a tiny budget the note about the cut can outweigh what it saves.
    (size(&shorter) < whole).then_some(shorter)
}

/// At most `chars` characters of `text`, on one line.
pub(crate) fn clip(text: &str, chars: usize) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    if line.chars().count() <= chars {
        return line;
    }
    line.chars().take(chars.saturating_sub(1)).chain(['…']).collect()
}

fn cut_object(whole: &Object, original: Option<&str>, budget: usize) -> Value {
    let mut fields = whole.clone();
    // Compaction cuts results that were cut before.
    fields.retain(|key, _| !matches!(key.as_str(), "_truncated" | "_hint"));
    let mut room = budget.max(LEAST_ROOM);
    loop {
        let mut kept = shrink_fields(&fields, room);
        annotate(&mut kept, &fields, original);
        let kept = Value::Object(kept);
        // The notes depend on what was kept, so their size is known only now.
        let excess = size(&kept).saturating_sub(budget);
        if excess == 0 || room == LEAST_ROOM {
            return kept;
        }
        room = room.saturating_sub(excess).max(LEAST_ROOM);
    }
}

/// Says in `kept` what it lacks of `whole`, and corrects the paging fields that the cut made untrue.
fn annotate(kept: &mut Object, whole: &Object, original: Option<&str>) {
    let offset = whole.get("offset").and_then(Value::as_u64);
    let mut hints = Vec::new();
    let mut shown = None;
    for (key, value) in kept.iter_mut() {
        match (value, &whole[key]) {
            (Value::String(part), Value::String(all))
                if key == "content" && offset.is_some() && part != all =>
            {
                // Pages join up exactly, with no mark between them.
                let fits = all.floor_char_boundary(part.strip_suffix(CUT_MARK).unwrap_or(part).len());
                let (end, read) = match original {
                    Some(original) => page_end(all, original, fits),
                    // Compaction no longer has the original of an edited page, so it must be read again.
                    None if was_edited(whole, all) => (fits, 0),
                    None => (fits, all[..fits].chars().count()),
                };
                part.truncate(end);
                shown = Some(read);
            }
            (Value::Array(part), Value::Array(all)) if part.len() < all.len() => {
                hints.push(format!("`{key}` has {} of {} items.", part.len(), all.len()));
                if !whole.contains_key("content") {
                    shown = Some(part.len());
                }
            }
            _ => {}
        }
    }
    let missing: Vec<_> = whole.keys().filter(|key| !kept.contains_key(*key)).map(String::as_str).collect();
    if !missing.is_empty() {
        hints.push(format!("Left out: {}.", clip(&missing.join(", "), LEAST_ROOM)));
    }
    if let Some((offset, shown)) = offset.zip(shown) {
        let next = offset.saturating_add(shown as u64);
        kept.insert("next_offset".to_owned(), next.into());
        hints.push(format!("For the rest, call again with offset={next}."));
    } else {
        hints.push(NARROW.to_owned());
    }
    for flag in ["truncated", "has_more"] {
        if let Some(Value::Bool(more)) = kept.get_mut(flag) {
            *more = true;
        }
    }
    kept.insert("_truncated".to_owned(), true.into());
    kept.insert("_hint".to_owned(), hints.join(" ").into());
}

/// Where to end an `edited` page of which `fits` bytes fit, and how many characters of the `original` that covers.
/// It ends outside the hooks' edits, so that the next page neither skips nor repeats text.
fn page_end(edited: &str, original: &str, fits: usize) -> (usize, usize) {
    let change = change_at(edited, original, fits);
    if change.from.start > 0 {
        return (change.from.start, original[..change.to.start].chars().count());
    }
    // All that fits was rewritten, so the same share of the original is the best guess.
    (fits, (original.chars().count() * fits / edited.len()).max(1))
}

/// Whether a page's text is of another length than its offsets say.
fn was_edited(page: &Object, text: &str) -> bool {
    let field = |key: &str| page.get(key).and_then(Value::as_u64);
    let length =
        field("next_offset").zip(field("offset")).and_then(|(next, offset)| next.checked_sub(offset));
    length.is_some_and(|length| length != text.chars().count() as u64)
}

fn shrink(value: &Value, room: usize) -> Value {
    match value {
        _ if size(value) <= room => value.clone(),
        Value::String(text) => {
            let mut used = text_size(CUT_MARK);
            let start = text.chars().take_while(|character| {
                used += char_size(*character);
                used <= room
            });
            Value::String(start.chain(CUT_MARK.chars()).collect())
        }
        Value::Array(items) => {
            let mut used = 0;
            let fit = |item: &&Value| {
                used += size(item) + SEPARATOR;
                used <= room
            };
            let mut kept: Vec<_> = items.iter().take_while(fit).cloned().collect();
            if kept.is_empty() {
                kept.extend(items.first().map(|first| shrink(first, room.saturating_sub(SEPARATOR))));
            }
            Value::Array(kept)
        }
        Value::Object(fields) => Value::Object(shrink_fields(fields, room)),
        scalar => scalar.clone(),
    }
}

/// Keeps the small fields whole, and shares what is left among the large ones.
fn shrink_fields(fields: &Object, room: usize) -> Object {
    let mut wanted: Vec<_> = fields.iter().map(|(key, value)| (key, size(value))).collect();
    wanted.sort_by_key(|(key, _)| !matches!(key.as_str(), "content" | "error"));
    let mut used = 0;
    wanted.retain(|(key, size)| {
        let least = key_size(key) + LEAST_FIELD.min(*size);
        let fits = used + least <= room;
        used += if fits { least } else { 0 };
        fits
    });
    wanted.sort_by_key(|(_, size)| *size);
    let mut left = room - wanted.iter().map(|(key, _)| key_size(key)).sum::<usize>();
    let mut shrunk = Object::new();
    for (index, (key, _)) in wanted.iter().enumerate() {
        let value = shrink(&fields[*key], left / (wanted.len() - index));
        left = left.saturating_sub(size(&value));
        shrunk.insert((*key).clone(), value);
    }
    fields.keys().filter_map(|key| shrunk.swap_remove_entry(key)).collect()
}

fn key_size(key: &str) -> usize {
    text_size(key) + 2 * SEPARATOR
}

fn text_size(text: &str) -> usize {
    2 + text.chars().map(char_size).sum::<usize>()
}

fn char_size(character: char) -> usize {
    match character {
        '"' | '\\' | '\n' | '\r' | '\t' | '\u{8}' | '\u{c}' => 2,
        '\0'..='\x1f' => 6,
        _ => 1,
    }
}

#[cfg(test)]
mod tests;
