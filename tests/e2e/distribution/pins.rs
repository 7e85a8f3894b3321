//! The lock at run time, `plugin sync`, and the vendor folder.

use std::fs;

use super::{Team, plugin, stored};
use crate::registry::digest;

#[test]
fn a_colleague_gets_the_pinned_bytes_wherever_the_tag_has_gone() {
    let team = Team::with_errand("");
    team.registry.push("acme/errand:1.0.0", &plugin("errand", "6.6.6", "library = true"));
    team.forget_downloads();
    team.act("say hello").ok().says("Fetching");
    assert_eq!(team.wired()["manifest"]["version"], "1.0.0");

    let requests = team.registry.requests().len();
    team.act("say hello").ok();
    team.unchanged_by(&["sync"]).ok();
    team.unchanged_by(&["sync", "--locked"]).ok();
    assert_eq!(team.registry.requests().len(), requests, "a warm start needs no registry");

    team.forget_downloads();
    team.registry.remove_manifest(&format!(
        "acme/errand@{}",
        team.plugin(&["list", "--json"]).json()["plugins"][0]["digest"].as_str().unwrap()
    ));
    team.act("say hello").exits(1).says("plugin update errand");
}

#[test]
fn sync_pins_what_is_listed_and_locked_only_checks() {
    let team = Team::new();
    let errand = team.publish("errand", "1.0.0", "");
    let medley = team.publish("medley", "1.0.0", "");
    team.project.configure(&format!("tools: {{ custom: ['{medley}', '{errand}'] }}"));
    team.act("say hello").exits(2).says("reigner plugin sync");
    team.unchanged_by(&["sync", "--locked"]).exits(1).says("is listed, and not pinned");
    team.plugin(&["sync"]).ok().prints("2 registry plugins");
    let lock = team.project.read("reigner.lock");
    assert!(lock.find(&errand).unwrap() < lock.find(&medley).unwrap(), "{lock}");

    team.project.configure(&format!("tools: {{ custom: ['{errand}'] }}"));
    team.unchanged_by(&["sync", "--locked"]).exits(1).says("is pinned, and not listed");
    team.plugin(&["sync"]).ok().prints("no longer listed");
    assert!(!team.project.read("reigner.lock").contains("medley"));

    team.project.configure(&format!("plugins: ['{errand}']"));
    team.unchanged_by(&["sync"]).exits(1).says("no `hooks` export");
}

#[test]
fn another_pipeline_keeps_its_pins() {
    let team = Team::new();
    team.project.write("other.yaml", format!("loaders: ['{}']", team.publish("medley", "1.0.0", "")));
    team.project.write("library/raw/note.backwards", "dnop");
    team.project
        .run(&["ingest", "--source", "library/raw", "--pipeline", "other.yaml"])
        .exits(2)
        .says("--pipeline FILE");
    team.plugin(&["sync", "--pipeline", "other.yaml"]).ok();
    team.unchanged_by(&["sync"]).ok();
    team.project.run(&["ingest", "--source", "library/raw", "--pipeline", "other.yaml"]).ok();
}

#[test]
fn a_lock_that_understates_a_plugin_does_not_run_it() {
    let team = Team::with_errand("state = true");
    let lock = team.project.read("reigner.lock");
    let component = digest(&plugin("errand", "1.0.0", "state = true"));
    for (from, to, field) in
        [("state = true", "", "`requests`"), (&component, &digest(b"other"), "`component`")]
    {
        team.project.edit("reigner.lock", from, to);
        team.act("say hello").exits(1).says(field);
        team.unchanged_by(&["sync", "--locked"]).exits(1).says(field);
        team.plugin(&["sync"]).ok();
        assert_eq!(team.project.read("reigner.lock"), lock);
    }
    team.project.write("reigner.lock", "version = ");
    team.unchanged_by(&["sync"]).exits(2).says("reigner.lock: line 1");
}

#[test]
fn a_damaged_download_is_fetched_again_or_refused() {
    let team = Team::with_errand("");
    let manifest = team.registry.manifest("acme/errand:1.0.0").unwrap();
    for original in [plugin("errand", "1.0.0", ""), manifest] {
        let file = stored(&team.downloads(), &original);
        fs::write(&file, plugin("errand", "6.6.6", "")).unwrap();
        team.registry.set_down(true);
        team.act("say hello").exits(1).says("is damaged");
        team.unchanged_by(&["sync"]).exits(1).says("is damaged");
        team.registry.set_down(false);
        team.act("say hello").ok();
        assert!(fs::read(file).unwrap() == original);
    }
}

#[test]
fn a_vendor_folder_stands_in_for_the_network_and_the_cache() {
    let mut team = Team::with_errand("write = ['/out']");
    for taken in [".", "library/raw/plugins", "reigner.yaml"] {
        team.unchanged_by(&["sync", "--vendor", taken]).exits(2).says("a folder of its own");
    }
    team.plugin(&["sync", "--vendor", "vendor"]).ok();
    let vendor = team.project.path("vendor");
    let [old, new] =
        ["1.0.0", "1.1.0"].map(|version| stored(&vendor, &plugin("errand", version, "write = ['/out']")));
    assert!(old.exists());
    let reference = team.publish("errand", "1.1.0", "write = ['/out']");
    team.plugin(&["update", &reference]).ok();
    assert!(new.exists() && !old.exists());

    team.registry.stop();
    team.forget_downloads();
    team.act("say hello").ok();
    team.unchanged_by(&["sync", "--locked"]).ok();
    fs::write(&new, plugin("errand", "6.6.6", "")).unwrap();
    team.act("say hello").exits(1).says("is damaged");

    team.project.write("errand.wasm", plugin("errand", "1.0.0", "write = ['/out']"));
    team.project.configure("tools: { custom: [{ use: errand.wasm, grant: { write: { /out: vendor } } }] }");
    team.act("say hello").exits(2).says("the vendored plugins");
}

#[test]
fn trust_is_checked_on_every_run_whatever_the_lock_says() {
    let team = Team::with_errand("");
    let reference = team.registry.reference("acme/errand:1.0.0");
    let trust = |key| {
        team.project
            .configure(&format!("trust: [{{ prefix: '{}/acme/', keys: [{key}] }}]", team.registry.host))
    };
    team.plugin(&["keygen", "ours"]).ok();
    team.plugin(&["keygen", "theirs"]).ok();
    trust("ours.pub");
    team.act("say hello").exits(1).says("is not signed");
    team.unchanged_by(&["sync"]).exits(1).says("is not signed");
    team.unchanged_by(&["inspect", &reference]).ok().prints("is not signed");

    team.project.write("errand.wasm", plugin("errand", "1.0.0", ""));
    team.plugin(&["publish", "errand.wasm", &reference, "--key", "ours.key"]).ok();
    team.unchanged_by(&["sync", "--locked"]).exits(1).says("`signer`");
    team.plugin(&["sync", "--vendor", "vendor"]).ok();
    team.registry.set_down(true);
    team.forget_downloads();
    team.act("say hello").ok();
    trust("theirs.pub");
    team.act("say hello").exits(1).says("no valid signature");
}
