//! `plugin search` and `plugin outdated`.

use serde_json::{Value, json};

use super::{Team, plugin};
use crate::registry::digest;

fn column(report: &Value, key: &str) -> Vec<Value> {
    report["plugins"].as_array().unwrap().iter().map(|plugin| plugin[key].clone()).collect()
}

#[test]
fn search_lists_the_newest_version_of_each_plugin_under_a_prefix() {
    let team = Team::new();
    let registry = &team.registry;
    let names =
        ["acme/a:1.9.0", "acme/a:1.10.0", "acme/a:2.0.0-rc1", "acme/a:latest", "acme/b:edge", "zeta/c:1"];
    for name in names {
        registry.push(name, name.as_bytes());
    }
    registry.put_manifest("acme/an-image:1.0.0", br#"{"schemaVersion": 2, "manifests": []}"#);
    let manifest = "name = 'desk'\nversion = '3.0.0'\ndescription = \"Tickets\\u001b[2J\"\nlicense = 'MIT'";
    team.project
        .write("desk.wasm", crate::guests::with_manifest(crate::guests::component("errand"), manifest));
    team.plugin(&["publish", "desk.wasm", &registry.reference("acme/desk:v3.0.0")]).ok();

    let search = |prefix: &str| team.plugin(&["search", &format!("{}{prefix}", registry.host), "--json"]);
    let newest =
        ["acme/a:1.10.0", "acme/b:edge", "acme/desk:v3.0.0"].map(|name| json!(registry.reference(name)));
    assert_eq!(column(&search("/acme/").ok().json(), "reference"), newest);
    assert_eq!(column(&search("").ok().json(), "reference").len(), 4);
    let shown = team.plugin(&["search", &registry.reference("acme/d")]).ok().prints("MIT").prints("Tickets");
    assert!(!shown.stdout.contains('\u{1b}'));
    team.plugin(&["search", &format!("http://{}/none", registry.host)]).ok().prints("lists no plugin");
    team.plugin(&["search", "acme"]).exits(2).says("is not a registry");

    registry.fail("acme/b/tags", 405, 99);
    search("/acme/").exits(1).says("acme/b cannot be listed").prints("acme/desk");
    for status in [404, 401] {
        registry.fail("_catalog", status, 99);
        search("/acme/").exits(1).says("does not list its repositories");
        assert_eq!(column(&search("/acme/a").ok().json(), "reference"), newest[..1]);
    }
}

#[test]
fn outdated_lists_later_releases_and_moved_tags() {
    let team = Team::new();
    let mut lock = "version = 1\n".to_owned();
    let mut listed = Vec::new();
    for (name, version, others) in [
        ("behind:1.9.0", "1.9.0", &["1.2.0", "1.10.0", "v2.0.0", "3.0.0-rc1", "20250101", "latest"][..]),
        ("current:2.0.0", "2.0.0", &["1.0.0", "2"]),
        ("moving:1", "1.4.0", &["1.3.0", "1.4.0", "1.5.0"]),
        ("short:1.9", "1.9", &["1.10"]),
    ] {
        let pinned = team.registry.push(name, name.as_bytes());
        let repository = name.split(':').next().unwrap();
        for tag in others {
            team.registry.push(&format!("{repository}:{tag}"), tag.as_bytes());
        }
        let reference = team.registry.reference(name);
        lock += &format!(
            "[[plugin]]\nreference = '{reference}'\nname = '{repository}'\nversion = '{version}'\n\
             digest = '{pinned}'\ncomponent = '{}'\nexports = ['tools']\n",
            digest(name.as_bytes())
        );
        listed.push(reference);
    }
    team.project.write("reigner.lock", lock);
    team.project.configure(&format!("tools: {{ custom: {} }}", json!(listed)));
    team.registry.push("moving:1", &plugin("errand", "1.5.0", ""));

    let report = team.unchanged_by(&["outdated", "--json"]).ok().json();
    assert_eq!(column(&report, "newer"), [json!(["1.10.0", "v2.0.0"]), json!(["1.5.0"]), json!(["1.10"])]);
    assert_eq!(column(&report, "tag_moved"), [false, true, false]);

    team.registry.fail("short/tags", 404, 99);
    let run = team.unchanged_by(&["outdated"]).exits(1).says("short cannot be listed");
    run.prints(&team.registry.reference("behind:v2.0.0"));
}
