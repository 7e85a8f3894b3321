//! Which citations are accepted, and what they record.

use reigner_core::event::Grounding;
use reigner_core::evidence::Content;
use serde_json::{Value, json};

use super::{Session, assert_none, original};
use crate::citation_id;

const PAGES: [&str; 2] = [
    "Revenue was 52,640 across 12 regions.\nThe plan costs $8 a month.\nSee the notes.",
    "Equipment | (1,685) | 12\nWe run 8 mills in Oslo and Lund.\nSee the notes.",
];

fn session_over(pages: &[&str]) -> Session {
    let document = original(pages);
    let fields = json!({"revenue": 52640, "regions": 12, "margin": 0.31, "audited": true, "mills": {"towns": ["Oslo", "Lund"]}});
    let text =
        "Revenue was 52,640 across 12 regions.\nStaff number 940, and equipment cost 1,685.".to_owned();
    Session::over([
        ("doc", Content::Original(document.clone())),
        ("summary", Content::Section { text, original: Some(document.clone()) }),
        (
            "facts",
            Content::Fields {
                fields: fields.as_object().unwrap().clone(),
                computed: [("filename".to_owned(), json!("plan 4250.pdf"))].into_iter().collect(),
                original: Some(document),
                traces: Vec::new(),
            },
        ),
    ])
}

/// Each case is a source, a locator, a value and a quote; then `id grounding page`, or a part of the refusal.
/// Whatever is accepted must also hold when it is checked again.
#[track_caller]
fn check(cases: Value) {
    assert_none(cases.as_array().unwrap().iter().filter_map(|case| {
        let mut session = session_over(&PAGES);
        let result =
            session.cite(json!({"source": case[0], "locator": case[1], "value": case[2], "quote": case[3]}));
        let expected = case[4].as_str().unwrap();
        let holds = match &result {
            Ok(citation) => {
                let page = citation.origin.as_ref().and_then(|origin| origin.position.page);
                let grounding = json!(citation.grounding);
                format!("{} {} {}", citation_id(citation), grounding.as_str().unwrap(), json!(page))
                    == expected
                    && session.still_holds(citation)
            }
            Err(refusal) => refusal.error.contains(expected),
        };
        (!holds).then(|| format!("{case}: {result:?}"))
    }));
}

#[test]
fn the_source_must_exist_and_hold_the_value_whole() {
    check(json!([
        ["doc", null, 52640, null, "doc source 1"],
        ["doc", {}, -1685.0, null, "doc source 2"],
        ["doc", {}, "$1,685", null, "doc source 2"],
        ["doc", {}, ["Oslo", 52640], null, "doc source 2"],
        ["missing", {}, 52640, null, "does not exist"],
        ["doc", {}, 640, null, "`640` is not in doc"],
        ["doc", {}, "52,641", null, "is not in doc"],
        ["doc", {}, "52,640 billion", null, "is not in doc"],
        ["doc", {}, ["Oslo", "Bergen"], null, "`Bergen` is not in doc"],
        ["doc", {}, " ", null, "`value` is empty"],
        ["doc", {}, [], null, "`value` is empty"],
        ["doc", {}, 52640, "Profit was 52,640", "the quote is not in doc"],
        ["doc", {}, 52640, "The plan costs $8", "the quote does not hold"],
    ]));
}

#[test]
fn a_bare_number_must_be_pinned_down() {
    check(json!([
        ["doc", {}, 12, null, "occurs 2 times"],
        ["doc", {}, 12, "12", "occurs 2 times"],
        ["doc", {"page": "1-99"}, 12, null, "occurs 2 times"],
        ["doc", {"section": "Regions"}, 12, null, "occurs 2 times"],
        ["doc", {}, "$8", null, "doc source 1"],
        ["doc", {}, 12, "across 12 regions", "doc source 1"],
        ["doc", {"page": "2"}, 12, null, "doc#page=2 source 2"],
        ["doc", "p. 2", 12, null, "doc#page=2 source 2"],
        ["doc", {"line": 5}, 12, null, "doc#line=5 source 2"],
        ["doc", {"line": 201}, 8, null, "doc#line=201 source 2"],
    ]));
}

#[test]
fn only_a_unique_quote_with_words_corrects_a_locator() {
    check(json!([
        ["doc", {"page": 1}, 1685, "Equipment (1,685)", "doc#page=2 source 2"],
        ["doc", {"page": 9, "line": 9}, "8 mills", null, "doc#line=201&page=2 source 2"],
        ["doc", {"page": 1}, 1685, null, "but is at page 2"],
        ["doc", {"page": 1}, 1685, "(1,685) | 12", "but is at page 2"],
        ["doc", {"page": 9}, "See the notes", null, "but is at page 1 (line 3), page 2"],
        ["facts", {"field": "revenue"}, 12, null, "but is at field regions"],
        ["facts", {"field": "revenue"}, "Oslo", "Oslo", "but is at field mills.towns.0"],
    ]));
}

#[test]
fn an_extractors_words_are_the_sources_only_if_they_can_be_traced() {
    check(json!([
        ["summary", {}, 12, null, "summary source 1"],
        ["summary", {"page": 1}, 1685, null, "summary#page=2 source 2"],
        ["summary", {"page": 1}, 940, null, "summary artifact null"],
        ["facts", {"field": "revenue"}, "52,640", "\"revenue\": 52640,", "facts#field=revenue source 1"],
        ["facts", {"field": "regions"}, 12, null, "facts#field=regions artifact null"],
        ["facts", {"field": "regions"}, 12, "across 12 regions", "facts#field=regions source 1"],
        ["facts", "margin", 0.31, null, "facts#_=margin artifact null"],
        ["facts", {"field": "audited"}, true, null, "facts#field=audited artifact null"],
        ["facts", {"field": "mills.towns"}, ["Oslo", "Lund"], null, "facts#field=mills.towns source 2"],
        ["facts", {}, 4250, null, "`filename` in facts describes the file"],
        ["facts", {}, "margin", null, "is not in facts"],
        ["facts", {}, 1685, "Equipment (1,685)", "`1685` is not in facts"],
    ]));
}

#[test]
fn a_citation_shows_its_line_and_a_refusal_the_closest() {
    let mut session = session_over(&PAGES);
    let citation = session.cite(json!({"source": "doc", "value": "8 MILLS"})).unwrap();
    assert_eq!(citation.quote, "We run 8 mills in Oslo and Lund.");
    assert_eq!(citation.origin.unwrap().position.line, Some(201));
    let refusal = session.cite(json!({"source": "doc", "value": 1695})).unwrap_err();
    assert_eq!(refusal.closest.unwrap(), "Equipment | (1,685) | 12");
}

#[test]
fn a_citation_keeps_its_number_unless_it_is_of_another_line() {
    let mut session = session_over(&PAGES);
    let mut number = |value: Value, quote| {
        session.cite(json!({"source": "doc", "value": value, "quote": quote})).unwrap().number
    };
    let numbers = [
        number(json!(12), "12 regions"),
        number(json!(52640), ""),
        number(json!("12"), "across 12"),
        number(json!(12), "Equipment (1,685) 12"),
        number(json!(12), "Equipment (1,685) 12"),
    ];
    assert_eq!(numbers, [1, 2, 1, 3, 3]);
}

#[test]
fn a_tool_is_evidence_for_what_it_returned_and_not_for_what_it_was_given() {
    let mut session = session_over(&PAGES);
    let cite =
        |session: &mut Session, source, value: Value| session.cite(json!({"source": source, "value": value}));
    assert!(cite(&mut session, "orders", json!(64)).is_err());
    session.tool("orders", json!({"id": "4,250"}), json!({"id": 4250, "note": "Order 4250 has 64 boxes"}));
    session.tool("orders", json!({}), json!({"error": "over 99 calls"}));
    session.tool("bm25_search", json!({}), json!({"score": 7}));
    assert_eq!(cite(&mut session, "orders", json!(64)).unwrap().grounding, Some(Grounding::Tool));
    let echo = session.cite(json!({"source": "orders", "locator": {"field": "id"}, "value": 4250}));
    assert!(echo.unwrap_err().error.contains("was an argument"));
    assert!(cite(&mut session, "orders", json!(99)).is_err());
    assert!(cite(&mut session, "bm25_search", json!(7)).is_err());
    cite(&mut session, "orders", json!("Order 4250 has 64 boxes")).unwrap();
    assert_eq!(session.unsupported("Order 4250 has 64 boxes [2]"), ["4250"]);
}

#[test]
fn a_result_that_equals_a_day_in_the_arguments_is_no_echo() {
    let mut session = session_over(&PAGES);
    session.tool(
        "orders",
        json!({"from": "2024-03-11", "to": "2024-03-25"}),
        json!({"from": "2024-03-11", "count": 25}),
    );
    session.cite(json!({"source": "orders", "value": 25})).unwrap();
    assert_eq!(session.unsupported("There were 25 [1]."), [""; 0]);
    assert!(session.cite(json!({"source": "orders", "value": 11})).is_err());
}

#[test]
fn a_line_is_the_cited_texts_before_it_is_the_raw_files() {
    let page = format!("Same words.\n{}Same words.", "Other.\n".repeat(98));
    let citation = session_over(&[&page])
        .cite(json!({"source": "doc", "locator": {"line": 100}, "value": "same words"}));
    assert_eq!(citation.unwrap().origin.unwrap().position.line, Some(199));
}

#[test]
fn a_citation_outlives_a_move_of_its_line_but_not_a_change() {
    let mut session = session_over(&PAGES);
    let price = session.cite(json!({"source": "doc", "locator": {"page": 1}, "value": 8})).unwrap();
    let revenue = session.cite(json!({"source": "facts", "value": 52640})).unwrap();
    let moved = session_over(&[PAGES[1], PAGES[0]]);
    let changed = session_over(&["Revenue was 52,650.\nThe plan costs $9 a month, for 8 users."]);
    for citation in [price, revenue] {
        assert!(moved.still_holds(&citation) && !changed.still_holds(&citation));
    }
}
