//! Shows hooks the text around each string that a tool cut from a longer one.
//!
//! The string stays as the tool gave it. Beside it goes a longer copy, under a key that is removed before anyone
//! else sees the result. What a hook masks in the copy is then masked in the string, even if only a part is there.

use std::ops::Range;

use reigner_core::Object;
use reigner_core::tool::Window;
use serde_json::Value;

use crate::align::change_at;

pub(crate) struct Contexts(Vec<Context>);

/// One window, as the hooks so far have left it.
struct Context {
    /// Of the longer copy. It travels with its object if a hook sorts or filters a list.
    key: String,
    /// The pointer to the nearest object around the string, as the tool gave it.
    object: String,
    /// The pointer from that object to the string.
    field: String,
    text: String,
    margins: Vec<(usize, String)>,
}

impl Contexts {
    pub fn new(result: &Value, windows: Vec<Window>) -> Self {
        let context = |(number, Window { pointer, margins }): (usize, Window)| {
            let text = result.pointer(&pointer)?.as_str()?.to_owned();
            let is_object = |at: &usize| result.pointer(&pointer[..*at]).is_some_and(Value::is_object);
            let (object, field) =
                pointer.split_at(pointer.rmatch_indices('/').map(|(at, _)| at).find(is_object)?);
            // Letters, because a hook may mask digits in keys too.
            let letters: String =
                number.to_string().bytes().map(|digit| char::from(digit - b'0' + b'a')).collect();
            let key = format!("_context_{letters}");
            Some(Context { key, object: object.to_owned(), field: field.to_owned(), text, margins })
        };
        Self(
            windows
                .into_iter()
                .filter(|window| !window.margins.is_empty())
                .enumerate()
                .filter_map(context)
                .collect(),
        )
    }

    /// Puts the longer copies in `result`, around its strings as they now are.
    pub fn attach(&mut self, result: &mut Value) {
        for context in &mut self.0 {
            // At first, and after a hook has rebuilt the result, no object has the key.
            if holder(result, &context.key).is_none()
                && let Some(Value::Object(object)) = result.pointer_mut(&context.object)
                && string_at(object, &context.field).is_some_and(|text| *text == context.text)
            {
                object.insert(context.key.clone(), Value::Null);
            }
            let Some(object) = holder(result, &context.key) else { continue };
            let text = string_at(object, &context.field).cloned().unwrap_or_default();
            move_margins(&mut context.margins, &context.text, &text);
            context.text = text;
            object.insert(context.key.clone(), context.whole().0.into());
        }
    }

    /// Takes in the result that a hook `returned`. If it masked something in a copy that it missed in the string
    /// itself, this masks that string in what the hook was `given`, and returns true.
    pub fn follow(&mut self, returned: &mut Value, given: &mut Value) -> bool {
        let mut missed = false;
        for context in &mut self.0 {
            let Some(object) = holder(returned, &context.key) else { continue };
            let edited = object[&context.key].as_str().unwrap_or_default().to_owned();
            if context.take_edits(&edited)
                && string_at(object, &context.field).is_some_and(|text| *text != context.text)
                && let Some(text) =
                    holder(given, &context.key).and_then(|given| string_at(given, &context.field))
            {
                text.clone_from(&context.text);
                missed = true;
            }
        }
        missed
    }

    pub fn detach(&self, result: &mut Value) {
        for context in &self.0 {
            while let Some(object) = holder(result, &context.key) {
                object.shift_remove(&context.key);
            }
        }
    }
}

impl Context {
    /// The longer copy, and where each margin is in it.
    fn whole(&self) -> (String, Vec<Range<usize>>) {
        let mut whole = String::new();
        let mut ranges = Vec::new();
        let mut done = 0;
        for (at, margin) in &self.margins {
            whole += &self.text[done..*at];
            ranges.push(whole.len()..whole.len() + margin.len());
            whole += margin;
            done = *at;
        }
        (whole + &self.text[done..], ranges)
    }

    /// Cuts the string and its margins from an `edited` copy, and says whether the string changed. An edit that
    /// crosses a cut goes with the string.
    fn take_edits(&mut self, edited: &str) -> bool {
        let (whole, ranges) = self.whole();
        if whole == edited {
            return false;
        }
        let mut text = String::new();
        let mut done = 0;
        for (range, margin) in ranges.into_iter().zip(&mut self.margins) {
            let start = change_at(&whole, edited, range.start).to.end.max(done);
            let end = change_at(&whole, edited, range.end).to.start.max(start);
            text += &edited[done..start];
            *margin = (text.len(), edited[start..end].to_owned());
            done = end;
        }
        text += &edited[done..];
        std::mem::replace(&mut self.text, text) != self.text
    }
}

/// Makes margins that belong in `old` belong at the same places of `new`.
pub(crate) fn move_margins(margins: &mut [(usize, String)], old: &str, new: &str) {
    let mut least = 0;
    for (at, _) in margins.iter_mut().filter(|_| old != new) {
        least = change_at(old, new, *at).to.start.max(least);
        *at = least;
    }
}

/// The first object in `value` that has `key`.
fn holder<'a>(value: &'a mut Value, key: &str) -> Option<&'a mut Object> {
    match value {
        Value::Object(object) => {
            if object.contains_key(key) {
                Some(object)
            } else {
                object.values_mut().find_map(|inner| holder(inner, key))
            }
        }
        Value::Array(items) => items.iter_mut().find_map(|item| holder(item, key)),
        _ => None,
    }
}

fn string_at<'a>(object: &'a mut Object, pointer: &str) -> Option<&'a mut String> {
    let path = pointer.strip_prefix('/')?;
    let (key, rest) = path.split_at(path.find('/').unwrap_or(path.len()));
    match object.get_mut(key)?.pointer_mut(rest)? {
        Value::String(text) => Some(text),
        _ => None,
    }
}

#[cfg(test)]
mod tests;
