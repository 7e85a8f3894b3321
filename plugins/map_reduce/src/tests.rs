//! The parts that need no model. The rest is tested through `reigner ingest`.

use reigner_extraction::Schema;
use reigner_sdk::{Value, json};

use crate::config::Config;
use crate::map::split;

#[test]
fn a_globs_fragment_is_split_at_its_outermost_headings() {
    let check = |fragment: &str, expected: Value| assert_eq!(json!(split(fragment, "s/")), expected);
    check("Ash.", json!([["s/general", "Ash."]]));
    check("## Old Trees\r\nAsh.\n### Elm\nTall.\n## Empty", json!([["s/old_trees", "Ash.\n### Elm\nTall."]]));
    check("# s/Risks\nFire.\n# ../..\nRot.", json!([["s/risks", "Fire."], ["s/general", "Rot."]]));
    check("## 松\n```\n# code\n```\n#1 tree", json!([["s/松", "```\n# code\n```\n#1 tree"]]));
    check(&format!("# {}\nA.", "松".repeat(99)), json!([[format!("s/{}", "松".repeat(26)), "A."]]));
}

#[test]
fn the_summary_step_writes_the_excluded_sections_that_call_for_it() {
    let check = |sections: &[&str], config: Value, expected: Value| {
        let sections: Vec<_> =
            sections.iter().map(|it| json!({ "name": it, "required": *it == "must" })).collect();
        let schema = json!({
            "entity_path": "{id}", "version": "1", "sections": sections, "json_artifacts": [], "extraction_meta": "m",
        });
        let read = Config::read(
            config.as_object().cloned().unwrap_or_default(),
            &Schema::read(&schema).expect("fits"),
        );
        let names = |config: Config| config.summaries.into_iter().map(|section| section.name).collect();
        assert_eq!(read.map_or_else(|error| json!(error.to_string()), names), expected);
    };
    check(&["document_summary", "s/*"], json!({}), json!(["document_summary"]));
    check(&["document_summary", "s/*"], json!({ "map_exclude": [] }), json!([]));
    check(&["document_summary"], json!({}), json!([]));
    check(&["document_summary"], json!({ "summary_prompt": "Go." }), json!(["document_summary"]));
    check(&["gist", "must"], json!({ "map_exclude": ["gist", "must"] }), json!(["must"]));
    check(&["gist", "must"], json!({ "map_exclude": "gist", "summary_prompt": "Go." }), json!(["gist"]));
    let unknown = "`map_exclude` has `gits`, which is no section of the schema. Did you mean `gist`?";
    check(&["gist"], json!({ "map_exclude": ["gits"] }), json!(unknown));
}
