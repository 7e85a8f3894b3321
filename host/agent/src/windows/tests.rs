//! What a window shows after one hook.

use serde_json::json;

use super::*;

const TEXT: &str = "One line.\nJo has id 12-34-56 today.\nLast line.";

/// The window on `part` of [`TEXT`], in a list that the hook reverses after it has applied `edit` to each string.
fn shown(part: &str, edit: fn(&str) -> String) -> Value {
    let start = TEXT.find(part).unwrap();
    let mut given = json!([{ "text": part }, { "text": "Other." }]);
    let mut contexts =
        Contexts::new(&given, vec![Window::new("/0/text").with_part(0, TEXT, start..start + part.len())]);
    let hook = |result: &Value| -> Value {
        let edited = |item: &Value| -> Object {
            item.as_object()
                .unwrap()
                .iter()
                .map(|(key, text)| (key.clone(), edit(text.as_str().unwrap()).into()))
                .collect()
        };
        result.as_array().unwrap().iter().rev().map(edited).collect()
    };
    contexts.attach(&mut given);
    let mut result = hook(&given);
    if contexts.follow(&mut result, &mut given) {
        result = hook(&given);
    }
    contexts.detach(&mut result);
    result[1].take()
}

#[test]
fn a_mask_that_reaches_into_a_window_is_shown_whole_and_other_edits_are_kept() {
    let mask: fn(&str) -> String = |text| text.replace("12-34-56", "[an id]");
    let delete: fn(&str) -> String = |text| text.replace("12-34-56", "");
    let wrap: fn(&str) -> String = |text| format!("<quote>\n{text}\n</quote>");
    for (part, edit, expected) in [
        ("has id 12-3", mask, "has id [an id]"),
        ("4-5", mask, "[an id]"),
        ("6 today.\nLast", mask, "[an id] today.\nLast"),
        ("Jo has id ", mask, "Jo has id "),
        (" today.", mask, " today."),
        ("id 12-34-56 to", mask, "id [an id] to"),
        ("has id 12-3", delete, "has id "),
        ("Jo has", wrap, "<quote>\nJo has\n</quote>"),
    ] {
        assert_eq!(shown(part, edit), json!({ "text": expected }), "{part}");
    }
}
