//! Replies in, artifacts out.

use reigner_sdk::{Block, Job, Object, Value, json};

use crate::fields::convert;
use crate::prompt::Context;
use crate::text::pack;
use crate::{Common, Draft, Keys, Kind, Schema};

fn object(value: Value) -> Object {
    value.as_object().cloned().unwrap_or_default()
}

fn job(fields: Value) -> Job {
    let mut job = Job::default();
    job.source.name = "a/{section}.md".to_owned();
    job.source.meta = object(json!({ "identifiers": { "id": "ash", "year": "2024" } }));
    job.document.blocks.push(Block::new("Ash."));
    job.schema = json!({
        "entity_path": "{id}/{year}",
        "version": "1",
        "sections": [
            { "name": "document_summary", "max_chars": 12 }, { "name": "law/rights" },
            { "name": "sections/*" }, { "name": "insights/*" },
        ],
        "json_artifacts": [{ "name": "metadata.json", "fields": fields, "required_fields": [] }],
        "extraction_meta": "extraction_meta.json",
    });
    job
}

/// `expected` has each artifact by name, any `quotes`, and the number of `warnings` if there are some.
#[track_caller]
fn check(fields: Value, reply: Value, expected: Value) {
    let job = job(fields);
    let schema = Schema::read(&job.schema).expect("it fits");
    let mut draft = Draft::new(&schema, &job).expect("it has text");
    draft.read(&object(reply));
    let done = draft.finish();
    let mut all: Object = done.sections.into_iter().map(|it| (it.name, it.content.into())).collect();
    all.extend(done.json_artifacts.into_iter().map(|it| (it.name, it.content)));
    all.insert("quotes".to_owned(), done.meta["quotes"].clone());
    all.insert("warnings".to_owned(), json!(done.meta["warnings"].as_array().map(Vec::len)));
    all.retain(|_, value| *value != json!({}) && *value != 0);
    assert_eq!(Value::from(all), expected);
}

#[test]
fn a_reply_means_the_same_in_any_plausible_shape() {
    let expected = json!({
        "document_summary": "Ash.", "insights/rot": "Wet.", "sections/age": "Old.",
        "metadata.json": { "height": 30 }, "quotes": { "metadata.json": { "height": "30 m" } },
    });
    let replies = [
        json!({
            "sections": { "document_summary": "Ash.", "insights/rot": "Wet.", "sections/age": "Old.", "law/rights": null },
            "json_artifacts": { "metadata.json": { "height": 30 } }, "quotes": { "metadata.json": { "height": "30 m" } },
        }),
        json!({
            "document_summary": " Ash.\n", "insights/rot": "Wet.", "sections/age": "Old.", "json_artifacts": null,
            "height": "30", "quotes": { "height": ["30 m"] },
        }),
        json!({
            "Summary": "Ash.", "insights": { "rot": "Wet." }, "sections": { "age": "Old.", "rights": " " },
            "metadata": { "Height": 30.0 }, "quotes": { "metadata": { "height": "30 m", "other": "x" } },
        }),
    ];
    for reply in replies {
        check(json!({ "height": "integer" }), reply, expected.clone());
    }
}

#[test]
fn what_does_not_fit_is_mended_or_reported() {
    let check = |reply, expected| check(json!({ "height": "integer" }), reply, expected);
    check(json!({}), json!({ "warnings": 1 }));
    check(json!({ "rights": ["a", "b"], "mood": "x" }), json!({ "law/rights": "- a\n- b", "warnings": 1 }));
    check(
        json!({ "summary": "It is tall: 370 m" }),
        json!({ "document_summary": "It is tall:", "warnings": 1 }),
    );
    check(json!({ "height": "1,200", "quotes": { "height": "1,200" } }), json!({ "warnings": 1 }));
    check(
        json!({ "sections/../x": "a", "sections/why?": "b" }),
        json!({ "sections/why_": "b", "warnings": 1 }),
    );
    check(json!({ "sections/A": "a", "sections/a": "b" }), json!({ "sections/A": "a\n\nb" }));
    check(
        json!({ "sections/a": "a", "sections/a/b": "b" }),
        json!({ "sections/a": "a", "sections/a_b": "b" }),
    );
}

#[test]
fn identifiers_and_coverage_never_come_from_the_model() {
    let fields = json!({
        "id": "string", "year": "integer", "sections_filled": "array", "coverage_score": "number",
        "rights_covered": "boolean", "insights_covered": "boolean", "flood_covered": "boolean",
    });
    let reply = json!({
        "law/rights": "All.", "id": "elm", "coverage_score": 1, "rights_covered": false, "insights_covered": true,
        "flood_covered": true, "quotes": { "id": "elm" },
    });
    let metadata = json!({
        "id": "ash", "year": 2024, "sections_filled": ["law/rights"], "coverage_score": 0.25,
        "rights_covered": true, "insights_covered": false, "flood_covered": true,
    });
    check(fields, reply, json!({ "law/rights": "All.", "metadata.json": metadata }));
    let open = json!({ "id": "ash", "year": "2024", "filename": "{section}.md", "kind": "tree" });
    check(
        json!({}),
        json!({ "metadata.json": { "id": "elm", "kind": "tree" } }),
        json!({ "metadata.json": open }),
    );
}

#[test]
fn a_value_is_converted_only_if_it_keeps_its_meaning() {
    let check = |value: Value, kind, expected: Option<Value>| assert_eq!(convert(&value, kind), expected);
    check(json!("-1.5"), Kind::Number, Some(json!(-1.5)));
    check(json!("07"), Kind::Integer, Some(json!(7)));
    check(json!(1.5), Kind::Integer, None);
    check(json!(1e30), Kind::Integer, None);
    check(json!("True"), Kind::Boolean, Some(json!(true)));
    check(json!(7), Kind::String, Some(json!("7")));
    check(json!("ash"), Kind::Array, Some(json!(["ash"])));
    check(json!("ash"), Kind::Object, None);
}

#[test]
fn a_config_is_strict() {
    let check = |config: Value, expected: &str| {
        let mut keys = Keys::new(object(config));
        let read = Common::read(&mut keys, Some(9)).and_then(|common| keys.finish().map(|()| common));
        let said =
            read.map_or_else(|error| error.to_string(), |common| format!("{:?}", common.max_input_chars));
        assert!(said.contains(expected), "{said}");
    };
    check(json!({ "max_retries": null }), "Some(9)");
    check(json!({ "max_input_chars": null }), "None");
    check(json!({ "MAX_RETRIES": 1 }), "`MAX_RETRIES` in its `config`. Did you mean `max_retries`?");
    check(json!({ "zzz": 1 }), "Expected one of: overflow_mode, ");
    check(json!({ "model": "a:b" }), "top level of the pipeline");
    check(json!({ "overflow_mode": "trunc" }), "Did you mean `truncate`?");
    check(json!({ "max_input_chars": 0 }), "above 0, not 0");
    check(json!({ "max_retries": "two" }), "from 0 to 10, not \"two\"");
    check(json!({ "base_backoff_seconds": -1 }), "from 0 to 60");
}

#[test]
fn a_placeholders_value_is_never_a_template() {
    let mut keys = Keys::new(object(json!({ "prompt_context": { "team": "{id}" } })));
    let context = Context::new(&job(json!({})), &Common::read(&mut keys, None).expect("it is valid"));
    let filled = context.fill(r#"{filename} {year} {team} {section} {"a": {other}}"#, &[("section", "s")]);
    assert_eq!(filled, r#"(section).md 2024 {id} s {"a": {other}}"#);
}

#[test]
fn packing_loses_only_white_space() {
    let check = |pieces: &[&str], limit, expected: &[&str]| {
        assert_eq!(pack(&pieces.iter().map(|&it| it.to_owned()).collect::<Vec<_>>(), limit), expected);
    };
    check(&["ash", " ", "elm", "oak"], 8, &["ash\n\nelm", "oak"]);
    check(&["ash elm oak"], 7, &["ash elm", "oak"]);
    check(&["松竹梅"], 2, &["松竹", "梅"]);
}

#[test]
fn a_document_without_text_is_refused() {
    let mut job = job(json!({}));
    job.document.blocks = vec![Block::new(" \n")];
    assert!(Draft::new(&Schema::read(&job.schema).expect("it fits"), &job).is_err());
}
