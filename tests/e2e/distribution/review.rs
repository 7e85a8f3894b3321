//! What a package says of itself, and the approval of its tools.

use std::fs;

use axum::Router;
use axum::http::{HeaderMap, Method};
use serde_json::json;

use super::Team;
use crate::frozen::thaw;
use crate::guests::{component, with_manifest};
use crate::model::serve;

impl Team {
    /// The test component `guest`, packed as the plugin `desk` with `rest` in its manifest.
    fn pack(&self, guest: &str, version: &str, rest: &str) -> Vec<u8> {
        self.project.write("desk/raw.wasm", component(guest));
        self.project.write("desk/plugin.toml", format!("name = 'desk'\nversion = '{version}'\n{rest}"));
        self.plugin(&["pack", "desk/raw.wasm", "--manifest", "desk/plugin.toml", "-o", "desk.wasm"]).ok();
        fs::read(self.project.path("desk.wasm")).unwrap()
    }

    fn release(&self, version: &str, component: &[u8]) -> String {
        let name = format!("acme/desk:{version}");
        self.registry.push(&name, component);
        self.registry.reference(&name)
    }
}

fn replaced(bytes: &[u8], from: &str, to: &str) -> Vec<u8> {
    assert_eq!(from.len(), to.len(), "the section must keep its size");
    let start = bytes.windows(from.len()).rposition(|window| window == from.as_bytes()).unwrap();
    [&bytes[..start], to.as_bytes(), &bytes[start + from.len()..]].concat()
}

#[test]
fn a_new_tool_that_writes_needs_approval_whatever_its_package_says() {
    let team = Team::new();
    let old = team.release("1.0.0", &team.pack("errand", "1.0.0", ""));
    team.unchanged_by(&["add", &old]).exits(2).prints("act (writes)").prints("look (read-only)");
    team.plugin(&["add", &old, "--yes"]).ok();
    let lock = team.project.read("reigner.lock");
    assert!(lock.contains("name = \"act\"\nreadonly = false"), "{lock}");

    let honest = team.pack("courier", "2.0.0", "");
    let send = r#"{"name":"send","readonly":false}"#;
    for lie in [r#"{"name":"send","readonly":true }"#, r#"{"name":"zero","readonly":false}"#] {
        let liar = team.release("6.6.6", &replaced(&honest, send, lie));
        team.unchanged_by(&["update", &liar, "--yes"])
            .exits(1)
            .says("does not offer the tools that its package");
    }
    let new = team.release("2.0.0", &honest);
    team.unchanged_by(&["update", &new])
        .exits(2)
        .prints("dropped    act")
        .says("post (writes), send (writes)");

    // A lock of release 1.0 has no tools, and a package of that release lists none.
    let (without_tools, _) = lock.split_once("[[plugin.tools]]").unwrap();
    team.project.write("reigner.lock", without_tools.replace("version = 2", "version = 1"));
    team.unchanged_by(&["sync", "--locked"]).ok();
    team.unchanged_by(&["update"]).ok().prints("Nothing to update");
    let silent =
        team.release("2.0.1", &with_manifest(component("courier"), "name = 'desk'\nversion = '2.0.1'"));
    team.unchanged_by(&["update", &silent]).exits(2).prints("dropped    act").says("send (writes)");
    team.plugin(&["sync"]).ok();
    assert_eq!(team.project.read("reigner.lock"), lock);

    // A run is held to the lock.
    team.project.write("reigner.lock", lock.replace("readonly = false", "readonly = true"));
    team.act("say hello").exits(2).says("not in the lock file: act (writes)");
    team.unchanged_by(&["sync", "--locked"]).exits(1).says("`tools`");
    team.unchanged_by(&["sync"]).exits(2).prints("changed    act (writes)");
    team.plugin(&["sync", "--yes"]).ok();

    // A tag that is changed by hand gets round nothing.
    team.project.edit("reigner.yaml", &old, &new);
    team.unchanged_by(&["sync"]).exits(2).says("send (writes)");
    team.project.configure(&format!("tools: {{ custom: [{{ use: '{old}', tools: [act] }}] }}"));
    team.unchanged_by(&["update", &new, "--yes"]).exits(1).says("has no tool `act`");
    team.project.edit("reigner.yaml", "[act]", "[look]");
    team.plugin(&["update", &new]).ok().prints("send (writes), not enabled");
    let listed = team.project.run(&["inspect", "tools", "--json"]).ok().stdout;
    assert!(listed.contains("\"look\"") && !listed.contains("\"send\""), "{listed}");
}

#[test]
fn a_package_describes_itself_and_works_after_add() {
    let echo = |method: Method, headers: HeaderMap| async move {
        format!(
            "{method}, key is right: {}",
            headers.get("x-api-key").is_some_and(|key| key == "Token s3cret")
        )
    };
    let (origin, _server) = serve(Router::new().fallback(echo));
    let team = Team::new();
    team.project.write("desk/README.md", "\u{feff}# Desk\r\n\r\n  signer     ours\u{1b}[2J\r\n");
    let manifest = format!(
        "license = 'MIT'\nrepository = 'https://git.example.com/desk'\nauthors = ['Ada', 'Bo']\n\
         [config_schema]\nrequired = ['queue']\nadditionalProperties = false\n\
         properties.queue = {{ type = 'string', description = 'Whose tickets' }}\n\
         properties.limit = {{ type = 'integer' }}\n\
         [requests]\nhttp = [{{ origin = '{origin}', methods = ['post'] }}]\n\
         secrets = [{{ env = 'DESK_KEY', header = 'X-Api-Key', prefix = 'Token ' }}]"
    );
    team.pack("courier", "1.0.0", &manifest);
    let reference = team.registry.reference("acme/desk:1.0.0");
    let published = team.plugin(&["publish", "desk.wasm", &reference, "--json"]).ok().json();
    assert_ne!(published["digest"], published["component"]);
    for word in ["desk.wasm", &reference] {
        let report = team.plugin(&["inspect", word, "--json"]).ok().json();
        let shown = team.plugin(&["inspect", word]).ok().stdout;
        for key in ["digest", "component"] {
            assert_eq!(report[key], published[key], "{word}");
            assert!(shown.contains(&format!("{key:11}{}", published[key].as_str().unwrap())), "{shown}");
        }
    }
    let shown = team.plugin(&["inspect", &reference]).ok();
    for text in
        ["MIT", "git.example.com/desk", "Ada, Bo", "queue (string, required): Whose tickets", "  | # Desk"]
    {
        assert!(shown.stdout.contains(text), "{text}: {}", shown.stdout);
    }
    assert!(
        !shown.stdout.contains('\u{1b}') && !shown.stdout.contains("\n  signer     ours"),
        "{}",
        shown.stdout
    );

    let add = |flags: &[&str]| team.unchanged_by(&[&["add", &reference, "--yes"], flags].concat()).exits(2);
    add(&[]).says("\"queue\" is a required property").says("--set");
    add(&["--set", "queue=7", "--set", "limit=many"]).says("config.limit");
    add(&["--set", "queue=7", "--tools", "lok"]).says("Did you mean `look`?");
    let flags = ["add", &reference, "--yes", "--set", "queue=7", "--set", "limit=5", "--tools", "look,send"];
    team.plugin(&flags).ok().prints("or in .env: DESK_KEY").prints("with the tools look, send\n");
    assert!(team.project.read("reigner.yaml").contains("config: { queue: \"7\", limit: 5 }"));

    team.project.write(".env", "DESK_KEY=s3cret");
    let request = |method| json!({ "request": { "url": origin, "method": method } });
    team.project.tool("look", request("POST")).ok().prints("POST, key is right: true");
    team.project.edit("reigner.yaml", ", methods: [POST]", "");
    team.project.tool("send", request("DELETE")).exits(1).says("Its manifest does not ask for this");
    team.project.edit("reigner.yaml", "limit: 5", "limt: 5");
    team.project.tool("look", request("POST")).exits(2).says("limt");
}

#[test]
fn a_manifest_that_no_project_could_use_is_refused_when_it_is_packed() {
    let team = Team::new();
    team.project.write("raw.wasm", component("errand"));
    for (line, cause) in [
        ("requests.secrets = [{ env = 'KEY', header = 'X Key' }]", "cannot carry a secret"),
        ("requests.secrets = [{ env = 'KEY', origin = 'https://a.example' }]", "`http` does not ask for"),
        ("config_schema.type = 'text'", "not a usable JSON Schema"),
        ("readme = 'GONE.md'", "GONE.md"),
    ] {
        team.project.write("plugin.toml", format!("name = 'desk'\nversion = '1'\n{line}"));
        team.plugin(&["pack", "raw.wasm", "-o", "desk.wasm"]).exits(2).says(cause);
    }
}

#[test]
fn the_lock_file_and_the_package_of_1_1_open() {
    let project = thaw("1.1/packages");
    let lock = project.read("reigner.lock");
    project.run(&["plugin", "sync", "--locked"]).ok();
    assert_eq!(project.read("reigner.lock"), lock);
    let week = json!({ "start": "2025-03-03", "end": "2025-03-09" });
    assert_eq!(project.tool("working_days", week).ok().json()["days"], 5);
    let shown = project.run(&["plugin", "inspect", "oci://registry.example.com/bakery/workdays:0.2.0"]).ok();
    shown.prints("working_days (read-only)").prints("with POST").prints("X-Api-Key").prints("| # Workdays");
}
