//! `plugin update`.

use serde_json::json;

use super::{Team, plugin};

#[test]
fn a_version_that_asks_for_no_more_needs_no_approval_and_keeps_its_state() {
    let team = Team::with_errand("state = true\nenv = ['TZ']");
    team.act("set shelf alder").ok();
    team.unchanged_by(&["update"]).ok().prints("Nothing to update");

    let config = team.project.read("reigner.yaml");
    let reference = team.publish("errand", "1.1.0", "state = true");
    team.unchanged_by(&["update", &reference, "--dry-run"]).ok().prints("1 pin would change");
    team.plugin(&["update", &reference]).ok().prints("asks less  env: see the variable TZ");
    assert_eq!(team.project.read("reigner.yaml"), config.replace("errand:1.0.0", "errand:1.1.0"));
    assert!(!team.project.read("reigner.lock").contains("1.0.0"));
    team.act("get shelf").ok().prints("alder");
}

#[test]
fn asking_for_more_stops_for_approval_and_widens_no_grant() {
    let team = Team::with_errand("");
    team.registry.push("acme/errand:1.0.0", &plugin("errand", "1.0.1", "state = true"));
    team.unchanged_by(&["update"]).exits(2).prints("asks more  state").says("--yes");

    let config = team.project.read("reigner.yaml");
    team.plugin(&["update", "errand", "--yes"]).ok().prints("state: true");
    assert_eq!(team.project.read("reigner.yaml"), config);
    assert_eq!(team.wired()["manifest"]["version"], "1.0.1");
    team.act("set shelf alder").exits(1).prints("may not keep state");
}

#[test]
fn a_grant_that_the_old_version_left_unused_is_pointed_out() {
    let team = Team::with_errand("");
    let old = team.registry.reference("acme/errand:1.0.0");
    team.project.configure(&format!("tools: {{ custom: [{{ use: '{old}', grant: {{ library: true }} }}] }}"));
    let new = team.publish("errand", "2.0.0", "library = true");
    team.unchanged_by(&["update", &new]).exits(2).prints("(already in its grant)");

    team.project.edit("reigner.yaml", &old, &new);
    let changes = team.plugin(&["sync", "--json"]).ok().json()["changes"].clone();
    assert_eq!(changes.as_array().unwrap().len(), 1);
    assert_eq!(
        (&changes[0]["before"]["version"], &changes[0]["awakened"][0]["library"]),
        (&json!("1.0.0"), &json!(true))
    );
}

#[test]
fn one_failure_updates_nothing() {
    let team = Team::with_errand("");
    let errand = team.publish("errand", "1.1.0", "");
    team.unchanged_by(&["update", &team.publish("medley", "1.0.0", "")]).exits(2).says("plugin add");
    team.plugin(&["add", &team.registry.reference("acme/medley:1.0.0"), "--yes"]).ok();
    team.unchanged_by(&["update", &errand, &team.registry.reference("acme/medley:9")])
        .exits(1)
        .says("not found");
    team.registry.push("acme/medley:2", &plugin("errand", "2.0.0", ""));
    team.unchanged_by(&["update", &errand, &team.registry.reference("acme/medley:2")])
        .exits(1)
        .says("no `skills` export");
}
