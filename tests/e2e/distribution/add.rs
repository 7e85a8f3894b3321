//! `plugin add`, `remove`, `list` and `inspect`.

use std::fs;

use serde_json::json;

use super::{CONFIG, Team, plugin};
use crate::guests::component;
use crate::project::Run;
use crate::registry::digest;

const TICKETS: &str = "http = ['https://api.example.com']\nsecrets = ['TICKETS_TOKEN']\nlibrary = true";

#[test]
fn add_shows_the_requests_and_writes_nothing_without_approval() {
    let team = Team::new();
    let reference = team.publish("errand", "1.0.0", TICKETS);
    team.unchanged_by(&["add", &reference])
        .exits(2)
        .prints("http: reach https://api.example.com")
        .prints("it can send your documents to https://api.example.com")
        .says("--yes");

    team.plugin(&["add", &reference, "--yes"]).ok().prints("with the tools act, look");
    let config = team.project.read("reigner.yaml");
    assert!(config.starts_with("# The team's project.") && config.contains("# reviewed by Ops"), "{config}");
    let effective = &team.wired()["effective"];
    assert_eq!(effective["http"][0]["origin"], "https://api.example.com");
    assert_eq!(
        (&effective["secrets"][0]["env"], &effective["library"]),
        (&json!("TICKETS_TOKEN"), &json!(true))
    );
    let pinned = digest(&team.registry.manifest("acme/errand:1.0.0").unwrap());
    assert!(team.project.read("reigner.lock").contains(&format!("digest = \"{pinned}\"")));
    assert_eq!(team.wired()["digest"], pinned);
    team.act("say hello").ok().prints("hello");

    team.unchanged_by(&["add", reference.trim_start_matches("oci://")]).ok().prints("already");
    team.unchanged_by(&["add", &team.publish("errand", "2.0.0", ""), "--yes"]).exits(2).says("plugin update");
}

#[test]
fn yes_leaves_each_choice_to_the_project() {
    let team = Team::new();
    let reference =
        team.publish("errand", "1.0.0", "http = '*'\nsecrets = ['KEY']\nwrite = ['/out']\nstate = true");
    team.plugin(&["add", &reference, "--yes"]).ok().prints("write: { /out: ./out }").prints("env: KEY");
    let granted = &team.wired()["granted"];
    let found = ["http", "secrets", "write", "state"].map(|key| granted[key].clone());
    assert_eq!(found, [json!([]), json!([]), json!({}), json!(true)]);
}

#[test]
fn every_export_is_wired_in_and_taken_out_again() {
    let team = Team::new();
    team.project
        .write("extractors/pipeline.yaml", "extractor: { use: llm, config: { prompt: Be brief. } }\n");
    let reference = team.publish("medley", "1.0.0", "");
    team.plugin(&["add", &reference, "--yes"]).ok().prints("settings of llm").prints("as a comment");
    let kept = "# extractor: { use: llm, config: { prompt: Be brief. } }";
    assert!(team.project.read("extractors/pipeline.yaml").contains(kept));
    let listed = team.plugin(&["list", "--json"]).ok().json();
    assert_eq!(listed["plugins"][0]["listed_as"], json!(["tools", "skills", "hooks", "loader", "extractor"]));
    team.plugin(&["list"]).ok().prints(&reference).prints("pinned");

    team.project.write("library/raw/note.backwards", "dnop");
    for command in
        [&["ingest"][..], &["inspect", "role"], &["inspect", "plugins"], &["chat", "--print", "pond"]]
    {
        team.forget_downloads();
        team.project.run(command).ok().says("Fetching");
    }
    assert!(!team.project.search("pond").is_empty());

    team.registry.set_down(true);
    team.unchanged_by(&["remove", "medly"]).exits(2).says("Did you mean `medley`?");
    team.plugin(&["remove", "medley"]).ok();
    assert!(super::FILES.iter().all(|file| !team.project.read(file).contains("medley")));
    team.plugin(&["sync", "--locked"]).ok();
}

#[test]
fn a_file_is_named_from_the_project_and_is_not_pinned() {
    let team = Team::new();
    team.project.write("plugins/my errand.wasm", plugin("errand", "1.0.0", "state = true"));
    let mut add = team.project.command(&["plugin", "add", "my errand.wasm", "--yes"]);
    Run::of(add.current_dir(team.project.path("plugins"))).ok();
    assert_eq!(team.wired()["reference"], "./plugins/my errand.wasm");
    team.act("set key value").ok();
    assert!(!team.project.path("reigner.lock").exists());
    team.unchanged_by(&["update", "errand"]).exits(2).says("not from a registry");

    fs::remove_file(team.project.path("plugins/my errand.wasm")).unwrap();
    team.plugin(&["list"]).ok().prints("missing");
    team.unchanged_by(&["sync", "--locked"]).exits(1).says("there is no file at");
    team.plugin(&["remove", "plugins/my errand.wasm"]).ok();
    assert!(!team.project.read("reigner.yaml").contains("errand"));

    team.project.configure("role: { skills: [style.md] }");
    team.unchanged_by(&["sync", "--locked"]).exits(1).says("there is no skill at");
}

#[test]
fn a_failed_add_changes_nothing() {
    let mut team = Team::new();
    let reference = team.publish("errand", "1.0.0", "");
    let check = |team: &Team, reference: &str, cause: &str| {
        team.unchanged_by(&["add", reference, "--yes"]).exits(1).says(cause);
    };
    check(&team, &team.registry.reference("acme/other:1"), "not found");
    for (bytes, cause) in
        [(component("errand"), "no manifest"), (b"text".to_vec(), "not a WebAssembly component")]
    {
        team.registry.push("acme/odd:1", &bytes);
        check(&team, &team.registry.reference("acme/odd:1"), cause);
    }
    team.registry.cut_downloads(true);
    check(&team, &reference, "interrupted");
    team.registry.cut_downloads(false);
    team.registry.alter_blob(&plugin("errand", "1.0.0", ""));
    check(&team, &reference, "do not match their digest");

    // The lock is written first, and must be taken back.
    team.publish("errand", "1.0.0", "");
    let config = team.project.path("reigner.yaml");
    let mut permissions = config.metadata().unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&config, permissions).unwrap();
    check(&team, &reference, "read-only");
    team.registry.stop();
    check(&team, &reference, "cannot reach");
}

#[test]
fn a_config_stays_in_the_encoding_that_windows_gave_it() {
    let team = Team::new();
    let utf16 = |text: &str| -> Vec<u8> { text.encode_utf16().flat_map(u16::to_le_bytes).collect() };
    team.project.write("reigner.yaml", utf16(&format!("\u{feff}{}", CONFIG.replace('\n', "\r\n"))));
    team.plugin(&["add", &team.publish("errand", "1.0.0", ""), "--yes"]).ok();
    assert!(
        fs::read(team.project.path("reigner.yaml"))
            .unwrap()
            .starts_with(&utf16("\u{feff}# The team's project.\r\n"))
    );
    team.project.write(
        "reigner.lock",
        format!("\u{feff}{}", team.project.read("reigner.lock").replace('\n', "\r\n")),
    );
    team.unchanged_by(&["sync", "--locked"]).ok();
    team.act("say hello").ok();
}

#[test]
fn inspect_reads_a_reference_with_or_without_a_project() {
    let team = Team::new();
    let reference = team.publish("errand", "1.0.0", TICKETS);
    team.unchanged_by(&["inspect", &reference]).ok().prints("errand 1.0.0").prints("TICKETS_TOKEN");
    fs::remove_file(team.project.path("reigner.yaml")).unwrap();
    let found = team.unchanged_by(&["inspect", &reference, "--json"]).ok().json();
    assert_eq!(found["digest"], digest(&team.registry.manifest("acme/errand:1.0.0").unwrap()));
    assert_eq!(found["component"], digest(&plugin("errand", "1.0.0", TICKETS)));
}
