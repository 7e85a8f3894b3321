//! What survives a cut, and what the cut says about the rest.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

#[track_caller]
fn check(value: Value, budget: usize) -> Value {
    let shorter = cut(&value, budget).unwrap();
    assert!(size(&shorter) <= budget, "{} characters: {shorter}", size(&shorter));
    shorter
}

#[test]
fn a_result_of_exactly_the_budget_is_left_alone() {
    let value = json!({ "a": [1, 2], "b": "é\n" });
    let budget = r#"{"a": [1, 2], "b": "é\n"}"#.chars().count();
    assert_eq!((size(&value), cut(&value, budget)), (budget, None));
}

#[test]
fn pages_join_up_exactly() {
    let text: String = (0..300).map(|n| format!("línea \"{n}\" 行\n")).collect();
    let (mut read, mut offset) = (String::new(), 0);
    loop {
        let rest: String = text.chars().skip(offset).collect();
        let whole = json!({ "path": "a/source.md", "content": rest, "offset": offset, "has_more": false });
        let Some(page) = cut(&whole, 500) else {
            assert_eq!(read + &rest, text);
            break;
        };
        read += page["content"].as_str().unwrap();
        offset = page["next_offset"].as_u64().unwrap() as usize;
        assert!(page["_hint"].as_str().unwrap().contains(&format!("offset={offset}")));
        assert_eq!((&page["has_more"], &page["path"]), (&json!(true), &whole["path"]));
    }
}

#[test]
fn edited_pages_join_up_and_never_start_inside_an_edit() {
    let text: String = (0..200).map(|n| format!("第{n}号 warden is Ann B. Cole, on duty.\n")).collect();
    for (mask, budget) in [("", 400), ("*", 437), ("[A NAME THAT WAS TAKEN OUT OF THIS LINE]", 411)] {
        let hide = |text: &str| text.replace("Ann B. Cole", mask);
        let (mut read, mut offset) = (String::new(), 0);
        loop {
            let rest: String = text.chars().skip(offset).collect();
            let whole = json!({ "content": hide(&rest), "offset": offset });
            let Some(page) = cut_edited(&whole, Some(&rest), budget) else {
                assert_eq!(read + &hide(&rest), hide(&text));
                break;
            };
            read += page["content"].as_str().unwrap();
            offset = page["next_offset"].as_u64().unwrap() as usize;
        }
    }
}

#[test]
fn an_edited_page_that_is_cut_again_is_read_from_its_start() {
    let shorter = check(json!({ "content": "word ".repeat(200), "offset": 70, "next_offset": 900 }), 400);
    assert_eq!(shorter["next_offset"], 70);
}

#[test]
fn a_page_that_was_rewritten_whole_still_moves_on() {
    let page = json!({ "content": "y".repeat(2000), "offset": 0 });
    let shorter = cut_edited(&page, Some(&"x".repeat(1000)), 400).unwrap();
    assert_eq!(shorter["next_offset"], shorter["content"].as_str().unwrap().len() / 2);
}

#[test]
fn a_list_keeps_whole_items_and_the_fields_after_it() {
    let hits: Vec<_> = (0..10).map(|n| json!({ "id": n, "snippet": "x".repeat(100) })).collect();
    let shorter = check(json!({ "hits": hits, "total": 10 }), 600);
    assert_eq!((&shorter["hits"], &shorter["total"]), (&json!(hits[..3]), &json!(10)));
    assert!(shorter["_hint"].as_str().unwrap().starts_with("`hits` has 3 of 10 items."));
}

#[test]
fn a_paged_list_says_where_to_go_on() {
    let shorter = check(json!({ "documents": vec!["name"; 200], "offset": 50, "next_offset": 250 }), 400);
    assert_eq!(shorter["next_offset"], 50 + shorter["documents"].as_array().unwrap().len());
}

#[test]
fn one_huge_item_is_cut_and_not_dropped() {
    let shorter = check(json!([{ "path": "a", "line": "word ".repeat(999) }, 2]), 400);
    assert_eq!((&shorter["items"][0]["path"], &shorter["_original_count"]), (&json!("a"), &json!(2)));
    assert!(shorter["items"][0]["line"].as_str().unwrap().starts_with("word word"));
}

#[test]
fn large_fields_share_the_room() {
    let shorter = check(json!({ "a": "a".repeat(5000), "b": "b".repeat(5000) }), 1000);
    assert!(size(&shorter["a"]) > 400 && size(&shorter["b"]) > 400);
}

#[test]
fn fields_that_are_left_out_are_named_and_the_error_is_not_one() {
    let mut fields: Object = (0..99).map(|n| (format!("field_{n}"), json!(n))).collect();
    fields.insert("error".to_owned(), json!("it broke"));
    let shorter = check(Value::Object(fields), 500);
    assert_eq!(shorter["error"], "it broke");
    assert!(shorter["_hint"].as_str().unwrap().starts_with("Left out: field_"));
}

#[test]
fn a_tiny_budget_still_shows_some_content() {
    let page = cut(&json!({ "path": "p".repeat(60), "content": "x".repeat(999), "offset": 0 }), 1).unwrap();
    assert!(page["next_offset"].as_u64().unwrap() > 20);
}

fn any_json() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![any::<i64>().prop_map(Value::from), "(?s).{0,400}".prop_map(Value::from)];
    leaf.prop_recursive(4, 40, 8, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..8).prop_map(Value::from),
            prop::collection::vec(("content|offset|[a-z]{1,50}", inner), 0..8).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_result_fits_a_reasonable_budget(value in any_json(), budget in 500..3000usize) {
        let shown = cut(&value, budget).unwrap_or(value);
        prop_assert!(shown.to_string().chars().count() <= budget);
    }
}
