//! For random rules, users and calls, a server answers as it would if the forbidden documents did not exist.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use super::*;
use crate::scope::{any_call, entity_ids};

/// `ACCESS_CASES` in the environment asks for more.
const CASES: usize = 3;
const GROUPS: [&str; 3] = ["hr", "legal", "ops"];

/// Each file, and a word that only it has. No loader takes `.xyz`.
const FILES: [(&str, &str); 9] = [
    ("hr/pay.md", "alder"),
    ("HR/old/pay.md", "birch"),
    ("hr-notes.md", "cedar"),
    ("ops/berths.eml", "damson"),
    ("ops/fees [final].md", "elder"),
    ("légal/Étude.md", "fig"),
    ("hr/badge.xyz", "gorse"),
    ("ops/chart.xyz", "hazel"),
    ("pay.md", "ivy"),
];

/// Each rule's path, and the files that it must match.
const PATHS: [(&str, &[usize]); 12] = [
    ("hr/**", &[0, 1, 6]),
    ("Hr", &[0, 1, 6]),
    ("/hr/old/", &[1]),
    (".\\ops\\..\\hr\\*.xyz", &[6]),
    ("library/raw/ops/**", &[3, 4, 7]),
    ("ops/*.EML", &[3]),
    ("ops/fees [final].md", &[4]),
    ("LE\u{301}GAL/étude.*", &[5]),
    ("**/pay.md", &[0, 1, 8]),
    ("**.xyz", &[6, 7]),
    ("{hr-notes,pay}.md", &[2, 8]),
    ("**", &[0, 1, 2, 3, 4, 5, 6, 7, 8]),
];

/// No call has this, so nothing can echo it.
fn secret(file: usize) -> String {
    format!("{}secret", FILES[file].1)
}

fn project_of(files: &BTreeSet<usize>) -> Project {
    let project = Project::new();
    for &at in files {
        let (name, word) = FILES[at];
        let secret = secret(at);
        let text = format!(
            "# The {word}\n\nThe {word} fee is {secret}.\n\n| Item | Fee |\n|---|---|\n| {secret} | {at}1 |\n"
        );
        project.write(
            &format!("library/raw/{name}"),
            if name.ends_with(".eml") { mail(&text, &text) } else { text },
        );
    }
    project.run(&["ingest"]);
    add_plugin(&project);
    project
}

/// All that a user in `groups` and their model are told, after a user in every group has filled the caches.
fn transcript(project: &Project, groups: &[&str], calls: &[(String, Value)], glob: &str) -> Vec<Value> {
    let model = parrot(project);
    let privileged = add_user(project, "ada", &GROUPS);
    let server = Served::shared(project, &privileged, &[]);
    let grid = json!({ "questions": [json!([["bm25_search", { "query": "fee" }]]).to_string()] });
    server.user(&privileged).ask(json!(calls), None);
    server.user(&privileged).names();
    let before = model.requests().len();

    let user = server.user(&add_user(project, "bob", groups));
    let mut told = user.ask(json!(calls), None);
    let id = id_of(&told[0]);
    let cited: Vec<Value> = told.iter().filter(|it| it["type"] == "citation").cloned().collect();
    told.extend(
        cited.iter().map(|it| user.get(&format!("/sessions/{id}/citations/{}", it["number"])).is(200)),
    );
    told.extend(model.requests().split_off(before));
    told.push(user.get(&format!("/sessions/{id}/events")).is(200));
    told.push(user.get("/documents").is(200));
    let mcp = user.mcp_session();
    for (name, args) in &calls[..calls.len() / 3] {
        told.push(user.mcp_call(&mcp, if name == "act" { "look" } else { name }, args));
    }
    let mut scoped = grid.clone();
    scoped["scope"] = json!([glob]);
    scoped["dry_run"] = true.into();
    let text = user.request("POST", "/grid").json(&scoped).send().unwrap().text().unwrap();
    told.push(text.lines().take(2).collect::<String>().into());
    if !user.names().iter().all(|name| name.ends_with(".xyz")) {
        let mut cells = user.frames(user.request("POST", "/grid").json(&grid));
        cells.retain(|frame| frame["type"] != "done");
        cells.sort_by_key(|frame| frame["cell"]["document"].as_u64());
        told.extend(cells);
    }
    told.iter_mut().for_each(drop_what_varies);
    told
}

fn drop_what_varies(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|key, _| !["ts", "session_id", "any_under"].contains(&key.as_str()));
            fields.values_mut().for_each(drop_what_varies);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_what_varies),
        _ => {}
    }
}

#[test]
fn nothing_of_a_forbidden_document_reaches_a_response_an_event_or_the_model() {
    let all = BTreeSet::from_iter(0..FILES.len());
    let whole = project_of(&all);
    let case = (
        prop::collection::vec((select(&PATHS[..]), subsequence(&GROUPS[..], 1..=2)), 2..=4),
        subsequence(&GROUPS[..], 0..=1),
        prop::collection::vec(any_call(entity_ids(&whole), &FILES), 36),
        select(&["hr", "hr/pay", "**/*.xyz", "old", "ops/berths.eml"][..]),
    );
    let mut runner = TestRunner::deterministic();
    let mut shown = 0;
    let mut hidden = 0;
    for _ in 0..std::env::var("ACCESS_CASES").map_or(CASES, |cases| cases.parse().unwrap()) {
        let (rules, groups, calls, glob) = case.new_tree(&mut runner).unwrap().current();
        let against =
            rules.iter().filter(|(_, admitted)| !admitted.iter().any(|group| groups.contains(group)));
        let forbidden: BTreeSet<usize> = against.flat_map(|((_, files), _)| files.iter().copied()).collect();
        let rules = json!(Vec::from_iter(
            rules.iter().map(|((path, _), groups)| json!({ "path": path, "groups": groups }))
        ));
        whole.configure(&format!("access: {rules}"));
        std::fs::remove_dir_all(whole.path(".reigner/sessions")).ok();

        let told = transcript(&whole, &groups, &calls, glob);
        let text = json!(told).to_string();
        for &file in &all {
            let has_it = text.contains(&secret(file));
            assert!(!has_it || !forbidden.contains(&file), "{rules} show {groups:?} {}", FILES[file].0);
            shown += usize::from(has_it);
        }
        hidden += forbidden.len();
        let expected = transcript(&project_of(&(&all - &forbidden)), &groups, &calls, glob);
        assert_eq!(told.len(), expected.len(), "{rules} for {groups:?}");
        for (told, expected) in told.iter().zip(&expected) {
            assert_eq!(told, expected, "{rules} for {groups:?}");
        }
    }
    assert!(shown > 0 && hidden > 0, "the cases showed {shown} files and hid {hidden}");
}
