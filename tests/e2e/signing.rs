//! Keys, signatures and `trust:`. Agreement with cosign itself is tested in `tests/interop`.

use serde_json::{Value, json};

use crate::guests::{component, with_manifest};
use crate::project::{Project, Run};
use crate::registry::Registry;

const NAME: &str = "acme/medley:1.0.0";

/// A project that trusts `acme.pub` for `acme/`, and also has the pair `other`.
struct Team {
    project: Project,
    registry: Registry,
}

impl Team {
    fn new() -> Self {
        let team = Self { project: with_password(Project::new()), registry: Registry::start() };
        for name in ["acme", "other"] {
            team.project.run(&["plugin", "keygen", name]).ok();
        }
        team.trust(&[("acme/", "acme.pub")]);
        team
    }

    fn trust(&self, rules: &[(&str, &str)]) {
        let rule = |(path, keys): &(&str, &str)| {
            format!("{{ prefix: '{}/{path}', keys: [{keys}] }}", self.registry.host)
        };
        self.project
            .configure(&format!("trust: [{}]", rules.iter().map(rule).collect::<Vec<_>>().join(", ")));
    }

    /// Publishes a component that is particular to `name`.
    fn publish(&self, name: &str, flags: &[&str]) -> Run {
        let manifest = format!("name = 'medley'\nversion = '1.0.0'\ndescription = '{name}'\n");
        self.project.write("medley.wasm", with_manifest(component("medley"), &manifest));
        self.project
            .run(&[&["plugin", "publish", "medley.wasm", &self.registry.reference(name)], flags].concat())
    }

    /// The manifest's digest.
    fn signed(&self, name: &str, key: &str) -> String {
        self.publish(name, &["--key", key, "--json"]).ok().json()["digest"].as_str().unwrap().to_owned()
    }

    fn add(&self, name: &str) -> Run {
        self.project.run(&["plugin", "add", &self.registry.reference(name), "--yes"])
    }

    #[track_caller]
    fn refuses(&self, name: &str, cause: &str) {
        let before = self.project.read("reigner.yaml");
        self.add(name).exits(1).says(cause);
        assert_eq!(self.project.read("reigner.yaml"), before);
        assert!(!self.project.path("reigner.lock").exists());
    }

    /// Copies a package and its signatures, as a mirror or a dishonest registry would.
    fn copy(&self, from: &str, to: &str, digest: &str) {
        self.registry.move_tag(to, from);
        self.registry.move_tag(&signatures(to, digest), &signatures(from, digest));
    }

    fn signature_manifest(&self, digest: &str) -> Value {
        serde_json::from_slice(&self.registry.manifest(&signatures(NAME, digest)).unwrap()).unwrap()
    }
}

fn with_password(project: Project) -> Project {
    project.with_env("COSIGN_PASSWORD", "pass word é")
}

fn signatures(name: &str, digest: &str) -> String {
    format!("{}:{}.sig", name.split(':').next().unwrap(), digest.replace(':', "-"))
}

#[test]
fn keygen_writes_a_pair_and_never_overwrites() {
    let project = with_password(Project::empty());
    let made = project.run(&["plugin", "keygen", "--json"]).ok();
    assert_eq!((&made.json()["private_key"], &*made.stderr), (&json!("cosign.key"), ""));
    let private = project.read("cosign.key");
    assert!(private.starts_with("-----BEGIN ENCRYPTED SIGSTORE PRIVATE KEY-----\n"));
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        assert_eq!(project.path("cosign.key").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
    project.run(&["plugin", "keygen"]).exits(2).says("cosign.key already exists");
    assert_eq!(project.read("cosign.key"), private);

    project.write("half.pub", "kept");
    project.run(&["plugin", "keygen", "half"]).exits(2).says("half.pub already exists");
    assert!(!project.path("half.key").exists());

    for (name, public) in
        [("keys/acme.v2", "keys/acme.v2.pub"), ("a.key", "a.pub"), ("new/", "new/cosign.pub")]
    {
        project.run(&["plugin", "keygen", name]).ok();
        assert_ne!(project.read(public), project.read("cosign.pub"));
    }
}

#[test]
fn with_no_terminal_and_no_password_a_key_has_none() {
    let team = Team::new();
    let bare = |args: &[&str]| Run::of(team.project.command(args).env_remove("COSIGN_PASSWORD"));
    bare(&["plugin", "keygen", "open"]).ok().says("open.key has no password");
    team.publish(NAME, &[]).ok();
    let publish =
        |key| bare(&["plugin", "publish", "medley.wasm", &team.registry.reference(NAME), "--key", key]);
    publish("acme.key").exits(2).says("acme.key: the key needs its password");
    publish("open.key").ok();
    team.trust(&[("acme/", "open.pub")]);
    team.add(NAME).ok();
}

#[test]
fn an_unusable_private_key_is_named_before_anything_is_published() {
    let team = Team::new();
    Run::of(team.project.command(&["plugin", "keygen", "locked"]).env("COSIGN_PASSWORD", "another")).ok();
    team.project.write("short.key", &team.project.read("acme.key")[..200]);
    team.project.write("empty.key", "");
    team.project.write("plain.key", team.project.read("acme.pub").replace("PUBLIC", "EC PRIVATE"));
    for (file, cause) in [
        ("locked.key", "the password is wrong"),
        ("acme.pub", "this is not a private key"),
        ("short.key", "the key is damaged or cut short"),
        ("empty.key", "this is not a key"),
        ("plain.key", "this private key is not in cosign's format"),
        ("absent.key", "cannot read the key"),
    ] {
        team.publish(NAME, &["--key", file]).exits(2).says(&format!("{file}: {cause}"));
    }
    assert_eq!(team.registry.requests().len(), 0);
}

#[test]
fn keys_work_as_people_save_and_paste_them() {
    let team = Team::new();
    let utf16 = |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let forms: [fn(&str) -> Vec<u8>; 4] = [
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        |text| format!("The release key:\n\n  {}", text.replace('\n', " \n  ")).into(),
        |text| text.trim().replace(' ', "\u{a0}").replace('\n', " ").into(),
        utf16,
    ];
    team.trust(&[("acme/", "saved.pub")]);
    for (number, form) in forms.iter().enumerate() {
        team.project.write("saved.key", form(&team.project.read("acme.key")));
        team.project.write("saved.pub", form(&team.project.read("acme.pub")));
        let name = format!("acme/medley:form{number}");
        team.signed(&name, "saved.key");
        team.add(&name).ok();
        team.project.run(&["plugin", "remove", &team.registry.reference(&name)]).ok();
    }
}

#[test]
fn a_signed_plugin_runs_and_its_signer_is_pinned() {
    let team = Team::new();
    let signer = team.project.run(&["plugin", "keygen", "next", "--json"]).ok().json()["signer"].clone();
    // One file may hold several keys.
    team.project.write("all.pub", team.project.read("acme.pub") + &team.project.read("next.pub"));
    team.trust(&[("acme/", "other.pub, all.pub")]);
    team.signed(NAME, "next.key");
    team.add(NAME).ok();
    assert!(team.project.read("reigner.lock").contains(&format!("signer = {signer}")));
    team.project.tool("echo", json!({ "text": "hi" })).ok().prints("140 cm deep");
}

#[test]
fn signatures_add_up_and_are_not_repeated() {
    let team = Team::new();
    team.publish(NAME, &[]).ok();
    team.refuses(NAME, "is not signed");
    let digest = team.signed(NAME, "other.key");
    team.refuses(NAME, "no valid signature from a trusted key");
    for _ in 0..2 {
        assert_eq!(team.signed(NAME, "acme.key"), digest);
    }
    assert_eq!(team.signature_manifest(&digest)["layers"].as_array().unwrap().len(), 2);
    team.add(NAME).ok();
}

#[test]
fn a_signature_covers_one_package_at_one_version() {
    let team = Team::new();
    let digest = team.signed(NAME, "acme.key");

    let forged = team.signed("acme/medley:forged", "other.key");
    team.registry.move_tag(&signatures(NAME, &forged), &signatures(NAME, &digest));
    team.refuses("acme/medley:forged", "made for other bytes");
    for (name, cause) in [
        ("acme/tickets:1.0.0", "made for another package"),
        ("acme/prod/medley:1.0.0", "made for another package"),
        ("acme/medley:2.0.0", "made for another version (1.0.0)"),
    ] {
        team.copy(NAME, name, &digest);
        team.refuses(name, cause);
    }

    team.trust(&[("", "acme.pub")]);
    team.copy(NAME, "mirror/acme/medley:stable", &digest);
    team.add("mirror/acme/medley:stable").ok();
}

#[test]
fn a_rewritten_payload_does_not_verify() {
    let team = Team::new();
    let digest = team.signed(NAME, "acme.key");
    let forged = team.signed("acme/medley:forged", "other.key");
    let mut manifest = team.signature_manifest(&digest);
    let payload = team.registry.blob(manifest["layers"][0]["digest"].as_str().unwrap()).unwrap();
    let payload = String::from_utf8(payload).unwrap().replace(&digest, &forged);
    manifest["layers"][0]["digest"] = team.registry.put_blob(payload.as_bytes()).into();
    team.registry.put_manifest(&signatures(NAME, &forged), manifest.to_string().as_bytes());
    team.refuses("acme/medley:forged", "no valid signature from a trusted key");
}

#[test]
fn unreadable_signatures_do_not_hide_a_good_one() {
    let team = Team::new();
    let digest = team.signed(NAME, "acme.key");
    let mut manifest = team.signature_manifest(&digest);
    let good = manifest["layers"][0].clone();
    let spoil = |(key, value): (&str, Value)| {
        let mut layer = good.clone();
        layer[key] = value;
        layer
    };
    let signature = |text| ("annotations", json!({ "dev.cosignproject.cosign/signature": text }));
    let absent = ("digest", json!(format!("sha256:{}", "0".repeat(64))));
    let spoilt =
        [signature("?"), signature("AAAA"), absent, ("digest", json!("../x")), ("size", json!(1_u64 << 40))];
    let mut layers = spoilt.map(spoil).to_vec();
    let mut store = |layers: &[Value]| {
        manifest["layers"] = layers.into();
        team.registry.put_manifest(&signatures(NAME, &digest), manifest.to_string().as_bytes());
    };
    store(&layers);
    team.refuses(NAME, "no valid signature");
    store(&vec![good.clone(); 101]);
    team.refuses(NAME, "at most 100 signatures");
    layers.push(good);
    store(&layers);
    team.add(NAME).ok();
}

#[test]
fn every_prefix_that_applies_must_be_met() {
    let team = Team::new();
    team.trust(&[("acme/medley", "acme.pub"), ("", "other.pub")]);
    team.signed(NAME, "acme.key");
    team.refuses(NAME, "signed by other.pub");
    team.signed(NAME, "other.key");
    team.add(NAME).ok();
}

#[test]
fn a_prefix_covers_every_spelling_and_no_neighbour() {
    let team = Team::new();
    team.publish(NAME, &[]).ok();
    let spelt = team.registry.reference(NAME).replace("127.0.0.1", "LocalHost");
    team.project.run(&["plugin", "add", &spelt, "--yes"]).exits(1).says("is not signed");
    team.publish("acme-labs/medley:1.0.0", &[]).ok();
    team.add("acme-labs/medley:1.0.0").ok();
}

#[test]
fn a_mistake_in_trust_stops_the_command() {
    let team = Team::new();
    team.signed(NAME, "acme.key");
    for (rule, cause) in [
        (("acme/*", "acme.pub"), "no tag, digest or wildcard"),
        (("acme/", ""), "`keys` is empty"),
        (("acme/", "acme.key"), "acme.key: this is a private key"),
        (("acme/", "acme.pub, absent.pub"), "absent.pub: cannot read the key"),
    ] {
        team.trust(&[rule]);
        team.add(NAME).exits(2).says(cause);
    }
}

#[test]
fn one_package_signed_under_two_names_verifies_offline_under_both() {
    let team = Team::new();
    let twin = team.registry.reference("acme/twin:1.0.0");
    team.signed(NAME, "acme.key");
    team.project.run(&["plugin", "publish", "medley.wasm", &twin, "--key", "acme.key"]).ok();
    team.project.configure(&format!("plugins: ['{}', '{twin}']", team.registry.reference(NAME)));
    team.project.run(&["plugin", "sync"]).ok();
    team.registry.set_down(true);
    let listed = team.project.run(&["inspect", "plugins", "--json"]).ok().json();
    let references = listed["plugins"].as_array().unwrap().iter().map(|plugin| &plugin["reference"]);
    assert_eq!(references.filter(|it| it.as_str().unwrap().starts_with("oci://")).count(), 2);
}

#[test]
fn a_registry_with_immutable_tags_takes_more_keys_and_tags() {
    let mut team = Team::new();
    let inspect = |team: &Team, name: &str| {
        let report = team.project.run(&["plugin", "inspect", &team.registry.reference(name), "--json"]);
        report.ok().json()["pin"]["signer"].is_string()
    };
    let next = "acme/medley:1.0.1";
    for has_referrers_api in [true, false] {
        team.registry = Registry::start();
        team.registry.freeze_tags();
        if has_referrers_api {
            team.registry.serve_referrers();
        }
        team.trust(&[("acme/", "acme.pub")]);
        // Each round's package differs, so that none finds another's signatures in the cache.
        let manifest = format!("name = 'medley'\nversion = '1'\ndescription = '{}'", team.registry.host);
        team.project.write("medley.wasm", with_manifest(component("medley"), &manifest));
        for (name, key) in [(NAME, "other.key"), (NAME, "acme.key"), (next, "acme.key"), (next, "acme.key")] {
            let reference = team.registry.reference(name);
            team.project.run(&["plugin", "publish", "medley.wasm", &reference, "--key", key]).ok();
        }
        assert!(inspect(&team, NAME) && inspect(&team, next));
        team.registry.move_tag("acme/medley:2.0.0", NAME);
        assert!(!inspect(&team, "acme/medley:2.0.0"));
    }
    team.publish(NAME, &["--force"]).exits(1).says("may be immutable");
}

#[test]
fn a_signature_that_cannot_be_fetched_is_not_called_missing() {
    let team = Team::new();
    team.registry.freeze_tags();
    let manifest = format!("name = 'medley'\nversion = '1'\ndescription = '{}'", team.registry.host);
    team.project.write("medley.wasm", with_manifest(component("medley"), &manifest));
    let reference = team.registry.reference(NAME);
    // The second goes in a bundle, under the tag that stands in for the referrers API.
    for key in ["other.key", "acme.key"] {
        team.project.run(&["plugin", "publish", "medley.wasm", &reference, "--key", key]).ok();
    }
    // With a cache of its own each time, so that the registry is asked.
    let inspect = || {
        let cache = tempfile::tempdir().unwrap();
        let mut command = team.project.command(&["plugin", "inspect", &reference, "--json"]);
        Run::of(command.env("XDG_CACHE_HOME", cache.path())).ok().json()
    };
    for (status, times) in [(400, 99), (404, 99), (406, 99), (200, 99), (429, 2)] {
        team.registry.fail("/referrers/", status, times);
        assert!(inspect()["pin"]["signer"].is_string(), "{status}");
    }
    for (part, status) in [("/referrers/", 429), ("/manifests/sha256-", 502)] {
        team.registry.fail(part, status, 99);
        let warning = inspect()["warnings"][0].as_str().unwrap().to_owned();
        assert!(
            warning.contains("could not be fetched") && warning.contains(&status.to_string()),
            "{warning}"
        );
    }
    team.trust(&[("acme/", "other.pub")]);
    team.registry.fail("/referrers/", 500, 99);
    assert!(inspect()["pin"]["signer"].is_string());
}
