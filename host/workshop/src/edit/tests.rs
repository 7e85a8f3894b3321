//! Edits as exact texts, and what holds for any layout.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::*;

const CUSTOM: &[&str] = &["tools", "custom"];
const GRANTED: &str = "{ use: new, grant: { state: true } }";

fn entry(text: &str) -> PluginEntry {
    yaml::parse(text, Path::new("entry")).unwrap()
}

fn name(text: &str) -> PluginRef {
    text.parse().unwrap()
}

/// Checks an edit as written, and as other editors would have saved the file.
#[track_caller]
fn check(before: &str, after: &str, edit: impl Fn(&str) -> Result<String, Error>) {
    let forms: [fn(&str) -> String; 4] = [
        str::to_owned,
        |text| format!("\u{feff}# é\r\n{}", text.replace('\n', "\r\n")),
        |text| format!("---\r{}", text.replace('\n', "\r")),
        |text| format!("# é\n{}", text.trim_end()),
    ];
    for form in forms {
        assert_eq!(edit(&form(before)).unwrap_or_else(|error| panic!("{error}\n{before}")), form(after));
    }
}

#[test]
fn an_entry_is_added_in_the_style_of_its_list() {
    for (before, after) in [
        ("tools:\n  custom: [] # ours\nx: 1\n", "tools:\n  custom: # ours\n    - new\nx: 1\n"),
        ("tools:\n  custom:\nx: 1\n", "tools:\n  custom:\n    - new\nx: 1\n"),
        ("tools:\n  custom: ~\n", "tools:\n  custom:\n    - new\n"),
        ("tools:\n    custom: null\n", "tools:\n    custom:\n        - new\n"),
        (
            "tools:\n  custom:\n  - a # one\n\n# next\nx: 1\n",
            "tools:\n  custom:\n  - a # one\n  - new\n\n# next\nx: 1\n",
        ),
        ("tools:\n  custom: &my-list\n    -   a\n", "tools:\n  custom: &my-list\n    -   a\n    -   new\n"),
        (
            "tools:\n  custom:\n    - use: a\n      # grant: {}\n  # fs:\n",
            "tools:\n  custom:\n    - use: a\n      # grant: {}\n    - new\n  # fs:\n",
        ),
        (
            "tools:\n  custom:\n    - use: a\n      config:\n        p: |-\n          # - x\n\nx: 1\n",
            "tools:\n  custom:\n    - use: a\n      config:\n        p: |-\n          # - x\n    - new\n\nx: 1\n",
        ),
        ("tools:\n\u{a0}\u{a0}custom:\u{a0}[a]\n", "tools:\n\u{a0}\u{a0}custom:\u{a0}[a, new]\n"),
        ("tools:\n  custom: [ 'a,]' ] # ]\n", "tools:\n  custom: [ 'a,]', new ] # ]\n"),
        ("tools:\n  custom: [\n    a # one\n  ]\n", "tools:\n  custom: [\n    a, # one\n    new\n  ]\n"),
        ("tools:\n  custom: [\n    a,\n  ]\n", "tools:\n  custom: [\n    a,\n    new,\n  ]\n"),
        ("tools:\n  custom: [ # none\n  ]\n", "tools:\n  custom: [new # none\n  ]\n"),
        ("tools: { custom: [] }\n", "tools: { custom: [new] }\n"),
        ("tools: { custom: }\n", "tools: { custom: [new] }\n"),
        ("tools: { fs: {} }\n", "tools: { fs: {}, custom: [new] }\n"),
        ("{\"x\": 1}\n", "{\"x\": 1, tools: { custom: [new] }}\n"),
        ("tools: {}\n", "tools:\n  custom:\n    - new\n"),
        ("\"tools\": # soon\n", "\"tools\": # soon\n  custom:\n    - new\n"),
        ("tools:\n   fs:\n\nx: 1\n", "tools:\n   fs:\n   custom:\n      - new\n\nx: 1\n"),
        ("x:\n- 1\n...\n", "x:\n- 1\ntools:\n  custom:\n  - new\n...\n"),
    ] {
        check(before, after, |text| append(text, CUSTOM, &entry("new")));
    }
    for before in ["", "# nothing\n", "---\n"] {
        assert_eq!(
            append(before, &["loaders"], &entry("new")).unwrap(),
            format!("{before}loaders:\n  - new\n")
        );
    }
}

#[test]
fn an_entry_has_only_what_is_not_default() {
    let after = r#"plugins:
  - use: oci://localhost:5000/acme/tickets:1.2.0
    config: { project: OPS, strict: false, tags: [], year: "2025" }
    grant:
      http:
        - https://a.example
        - { origin: https://b.example, methods: [POST] }
      secrets:
        - { env: TOKEN, origin: https://a.example, prefix: "Bearer " }
      read: { /data: ./data }
      env: [TZ, "null"]
      model: true
    limits: { memory_mb: 64 }
"#;
    let written = serde_json::from_value(meaning(after).unwrap()["plugins"][0].take()).unwrap();
    check("plugins: []\n", after, |text| append(text, &["plugins"], &written));
}

#[test]
fn a_replaced_entry_leaves_its_settings_as_a_comment() {
    for (before, new, after) in [
        ("e: outline # free\nx: 1\n", "new", "e: new # free\nx: 1\n"),
        ("e: outline\n", GRANTED, "e:\n  use: new\n  grant:\n    state: true\n"),
        ("x: 1\n", "new", "x: 1\ne: new\n"),
        ("{ e: { use: llm } }\n", "new", "{ e: new }\n# Replaced:\n# e: { use: llm }\n"),
        ("e: { use: llm } # paid\n", "new", "e: new\n# Replaced:\n# e: { use: llm } # paid\n"),
        (
            "e: # ours\n  use: llm # paid\n  config:\n    prompt: |-\n      One.\n\n      Two.\n",
            "new",
            "e: new # ours\n# Replaced:\n# e: # ours\n#   use: llm # paid\n#   config:\n#     prompt: |-\n#       One.\n#\n#       Two.\n",
        ),
    ] {
        check(before, after, |text| set(text, &["e"], &entry(new)));
    }
}

#[test]
fn only_the_entry_is_removed() {
    for (before, after) in [
        ("p: # hooks\n  - old\n", "p: [] # hooks\n"),
        ("p:\n# why\n- use: old # it\n  config:\n    a: 1\n# then\n- b\n", "p:\n# why\n# then\n- b\n"),
        ("p:\n  - a\n  -\n    use: 'old'\n  - old\nx: old\n", "p:\n  - a\nx: old\n"),
        ("p: [old, a, { use: old }, b, old]\n", "p: [a, b]\n"),
        ("p: [old]\n", "p: []\n"),
        ("p: [use: old, a]\n", "p: [a]\n"),
        ("p: [\n  a, # one\n  old # two\n ]\n", "p: [\n  a # one\n ]\n"),
        ("p: [old, # one\n  a]\n", "p: [ # one\n  a]\n"),
        ("x: 1\np:\n  use: old\n# end\n", "x: 1\n# end\n"),
        ("{ p: old, x: 1 }\n", "{ x: 1 }\n"),
        ("p: [older]\n", "p: [older]\n"),
        ("x: 1\n", "x: 1\n"),
    ] {
        check(before, after, |text| remove(text, &["p"], &name("old")));
    }
}

#[test]
fn only_the_reference_is_renamed() {
    for (before, after) in [
        ("p: [old, 'old', \"old\", older] # old\n", "p: [new, 'new', \"new\", older] # old\n"),
        ("p:\n- config: { use: old }\n  use: old # it\n", "p:\n- config: { use: old }\n  use: new # it\n"),
        ("p:\n  use: >-\n    old\nx: old\n", "p:\n  use: new\nx: old\n"),
    ] {
        check(before, after, |text| rename(text, &["p"], &name("old"), &name("new")));
    }
}

#[test]
fn what_is_shared_is_refused_with_the_change_to_make() {
    for text in ["a: &l [old]\np: *l\n", "p: &l [old]\na: *l\n", "a: &m { p: [old] }\n<<: *m\n"] {
        let refusal = |result: Result<String, Error>| result.unwrap_err().to_string();
        assert!(
            refusal(append(text, &["p"], &entry("new"))).ends_with("by hand:\n\n      p:\n        - new")
        );
        assert!(refusal(remove(text, &["p"], &name("old"))).ends_with("Remove old by hand."));
        assert!(refusal(rename(text, &["p"], &name("old"), &name("new"))).ends_with("old to new by hand."));
    }
    assert!(append("p: 3\n", &["p"], &entry("new")).unwrap_err().to_string().contains("not a list"));
}

/// A file with a list at `tools.custom`, laid out in any of the usual ways.
fn layouts() -> impl Strategy<Value = String> {
    let item = select(vec!["a", "'b'", "{ use: c, config: { k: [1, '#'] } }", "\"./d é.wasm\""]);
    let note = select(vec!["", " # - [a], {b}: 'c", "  "]);
    let rest = select(vec!["", "\n", "\n\n# end\n", "\nx: |-\n  - a\n"]);
    (prop::collection::vec((item, note), 1..4), 0..4, 1..5_usize, rest, select(vec!["\n", "\r\n"])).prop_map(
        |(items, style, indent, rest, newline)| {
            let pad = " ".repeat(indent);
            let each = |lead: &str, comma: &str| -> String {
                items.iter().map(|(item, note)| format!("\n{pad}{lead}{item}{comma}{note}")).collect()
            };
            let list = match style {
                0 => each("- ", ""),
                1 => each("  - ", ""),
                2 => format!(" [{}\n{pad} ]", each("  ", ",")),
                _ => format!(" [{}]", items.iter().map(|(item, _)| *item).collect::<Vec<_>>().join(", ")),
            };
            "# top\n".to_owned() + &format!("tools:\n{pad}custom:{list}{rest}").replace('\n', newline)
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_entry_reads_back_and_leaves_no_trace(
        text in layouts(),
        word in prop_oneof![any::<String>(), "[-a.:#/ ,\\[{'\"\n0e<*&!]{0,5}", "true|~|\\.inf|nan|1e3|0x1|no|<<"],
    ) {
        let mut new = entry(GRANTED);
        new.grant.env.push(word.clone());
        new.grant.read.insert(word.clone(), "./data".into());
        new.config.insert("key".into(), json!(word));

        let added = append(&text, CUSTOM, &new).unwrap();
        let read: Vec<PluginEntry> = serde_json::from_value(meaning(&added).unwrap()["tools"]["custom"].take()).unwrap();
        prop_assert_eq!(read.last(), Some(&new));
        let moved = name("oci://localhost:5000/a/b:1@sha256:0");
        let renamed = rename(&added, CUSTOM, &new.reference, &moved).unwrap();
        prop_assert_eq!(remove(&renamed, CUSTOM, &moved).unwrap(), text);
    }
}
