//! Each capability, allowed and denied, and the caps on a tool. HTTP and the model have files of their own.

use std::fs;

use serde_json::{Value, json};

use crate::guests::{component, with_manifest};
use crate::model::{ScriptedModel, call, say};
use crate::project::{Project, Run};

const RECORD: &str = ".reigner/plugin-use.jsonl";
const FOLDERS: &str = "grant: { read: { /data: ./data }, write: { /out: ./out } }";

/// A project with the `errand` tools. With `requests`, they have a manifest. `settings` go in their entry.
fn project(requests: Option<&str>, settings: &str) -> Project {
    let project = Project::new();
    let manifest = |requests| format!("name = 'errand'\nversion = '1.0.0'\n[requests]\n{requests}");
    let bytes =
        requests.map(manifest).iter().fold(component("errand"), |bytes, text| with_manifest(bytes, text));
    project.write("plugins/errand.wasm", bytes);
    project.write("data/note.txt", "Alder");
    set(&project, settings);
    project
}

fn set(project: &Project, settings: &str) {
    project.configure(&format!(
        "tools:\n  artifacts: {{}}\n  search: {{}}\n  custom:\n    - use: ./plugins/errand.wasm\n      {settings}"
    ));
}

/// `order` is a verb, and up to two arguments.
fn arguments(order: &str) -> Value {
    let mut words = order.splitn(3, ' ').chain([""; 2]);
    json!({ "verb": words.next(), "a": words.next(), "b": words.next() })
}

fn act(project: &Project, order: &str) -> Run {
    project.tool("act", arguments(order))
}

#[track_caller]
fn result(run: Run) -> Value {
    run.ok().json()["result"].clone()
}

/// Asserts that the call failed with each of `expected`, and returns its error.
#[track_caller]
fn check_fails(run: Run, expected: &[&str]) -> String {
    let error = run.exits(1).json()["error"].as_str().unwrap().to_owned();
    assert!(expected.iter().all(|text| error.contains(text)), "{expected:?} is not in:\n{error}");
    error
}

#[test]
fn the_yaml_in_a_denial_grants_what_was_denied() {
    for (requests, order, action) in [
        ("read = ['/data']", "read /data/note.txt", "read /data"),
        ("write = ['/out']", "write /out/a.txt Birch", "write to /out"),
        ("env = ['SHELF']", "var SHELF", "read the variable SHELF"),
        ("library = true", "query list_documents {}", "read the library"),
        ("state = true", "set key value", "keep state"),
    ] {
        let project = project(Some(requests), "").with_env("SHELF", "7");
        let head = format!("plugin `errand` may not {action}\n  It asks for this in its manifest.");
        let error = check_fails(act(&project, order), &[&head, "reigner.yaml"]);
        assert_eq!(error.matches("may not").count(), 1, "{error}");
        set(&project, &error[error.find("grant:").unwrap()..]);
        act(&project, order).ok();
    }
}

#[test]
fn a_grant_that_the_manifest_does_not_ask_for_gives_nothing() {
    let grant =
        "grant: { read: { /data: data }, write: { /out: out }, env: [SHELF], library: true, state: true }";
    let project = project(Some(""), grant).with_env("SHELF", "7");
    for order in ["read /data/note.txt", "write /out/a.txt x", "var SHELF"] {
        act(&project, order).exits(1);
    }
    assert!(!project.path("out").exists());
    check_fails(act(&project, "get key"), &["manifest does not ask", "`state = true`"]);
    check_fails(act(&project, "query list_documents {}"), &["manifest does not ask", "`library = true`"]);
}

#[test]
fn a_folder_is_read_or_written_as_granted() {
    let project = project(None, FOLDERS);
    assert_eq!(result(act(&project, "read /data/note.txt")), "Alder");
    assert_eq!(result(act(&project, "list /data")), json!(["note.txt"]));
    for order in ["mkdir /out/a/b", "write /out/a/b/draft Birch", "rename /out/a/b/draft /out/final"] {
        act(&project, order).ok();
    }
    assert_eq!(project.read("out/final"), "Birch");
    act(&project, "delete /out/final").ok();
    assert!(!project.path("out/final").exists());

    for order in
        ["write /data/note.txt x", "delete /data/note.txt", "mkdir /data/a", "rename /data/note.txt /out/a"]
    {
        check_fails(act(&project, order), &["may not write to /data", "write: { /data: ./data }"]);
    }
    assert_eq!(project.read("data/note.txt"), "Alder");

    set(&project, "");
    check_fails(act(&project, "read /data/note.txt"), &["plugin `errand` has no folders", "read: {"]);
}

#[test]
fn a_read_only_tool_writes_nothing() {
    let project = project(None, "grant: { write: { /data: ./data }, state: true }");
    let look = |order| project.tool("look", arguments(order));
    act(&project, "set key Birch").ok();
    for order in ["write /data/note.txt x", "delete /data/note.txt", "set key x", "remove key", "count n 1"] {
        check_fails(look(order), &["plugin `errand` may not", "The tool is read-only"]);
    }
    assert_eq!(result(look("read /data/note.txt")), "Alder");
    assert_eq!(result(look("get key")), "Birch");
}

#[test]
fn nothing_outside_a_folder_is_reached() {
    let project = project(None, FOLDERS);
    project.write("private.txt", "private");
    project.write("data/other/.env", "KEY=private");
    project.write("out/a", "a");
    for (order, expected) in [
        ("read /data/../private.txt", "may not reach outside /data"),
        ("write /out/../private.txt x", "may not reach outside /out"),
        ("rename /out/a /out/../planted", "may not reach outside /out"),
        ("read /data/other/.env", "may not touch `.env` in /data"),
        ("mkdir /out/.git", "may not touch `.git` in /out"),
        ("rename /out/a /out/reigner.yaml", "may not touch `reigner.yaml` in /out"),
        ("link /out/a /out/b", "may not make or move a link"),
        ("symlink ../private.txt b", "may not make or move a link"),
    ] {
        check_fails(act(&project, order), &[expected]);
    }
    act(&project, &format!("read {}", project.path("private.txt").display())).exits(1);
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("../private.txt", project.path("out/link")).unwrap();
        check_fails(act(&project, "read /out/link"), &["may not reach outside /out"]);
        check_fails(act(&project, "write /out/link x"), &["may not reach outside /out"]);
        check_fails(act(&project, "rename /out/link /out/b"), &["may not make or move a link"]);
        act(&project, "delete /out/link").ok();

        assert!(
            std::process::Command::new("mkfifo").arg(project.path("data/pipe")).status().unwrap().success()
        );
        check_fails(act(&project, "read /data/pipe"), &["may not open a pipe or device"]);
    }
    assert_eq!(project.read("private.txt"), "private");
    assert_eq!(fs::read_dir(project.path("out")).unwrap().count(), 1);
}

/// A recursive delete opens each folder, and then gives names from there.
#[test]
fn what_is_below_a_protected_name_outlasts_a_recursive_delete() {
    let project = project(None, FOLDERS);
    project.write("out/clone/.git/refs/main", "Alder");
    project.write("out/drafts/old/a", "Birch");
    act(&project, "delete-all /out/drafts").ok();
    assert!(!project.path("out/drafts").exists());
    check_fails(act(&project, "delete-all /out/clone"), &["may not touch `.git` in /out"]);
    assert_eq!(result(act(&project, "read /out/clone/.git/refs/main")), "Alder");
}

#[test]
fn writing_is_stopped_at_the_cap() {
    let project = project(None, &format!("{FOLDERS}\n      limits: {{ memory_mb: 8 }}"));
    for order in ["fill /out/a", "append /out/b", "stretch /out/c 3", "hole /out/d 3"] {
        check_fails(act(&project, order), &["wrote too much", "its limit is 2 MB", "memory_mb: 16"]);
    }
    let size = |name| fs::metadata(project.path("out").join(name)).unwrap().len();
    assert_eq!(["a", "b", "c", "d"].map(size), [2 << 20, 2 << 20, 0, 0]);

    act(&project, "mkdir /out/many").ok();
    check_fails(act(&project, "litter /out/many"), &["made too many files", "its limit is 32"]);
    assert_eq!(fs::read_dir(project.path("out/many")).unwrap().count(), 32);

    check_fails(act(&project, "hoard /data/note.txt 65"), &["more than 64 files open"]);
    for order in ["hoard /data/note.txt 64", "reopen /out/a 100", "stretch /out/c 2"] {
        act(&project, order).ok();
    }
}

#[test]
fn a_grant_on_a_protected_path_is_refused_at_start_up() {
    let project = project(None, "");
    project.write("skills/tone.md", "---\nname: tone\ndescription: How to write.\n---\nBe brief.\n");
    project.write("roles/main.md", "Answer.");
    project.configure("role: { file: roles/main.md, skills: [skills/tone.md] }");
    project.configure("trust: [{ prefix: registry.example.com/, keys: [keys/team.pub] }]");
    project.configure("sessions: { store_path: talks }");
    project.write("extractors/pipeline.yaml", "loaders: [./loaders/later.wasm]");
    let home = project.home().join("below").display().to_string();
    let mut cases = vec![
        ("read", ".", "the project's keys"),
        ("read", "..", "the project's keys"),
        ("read", ".reigner/sessions", "plugin state"),
        ("read", &home, "$REIGNER_HOME"),
        ("write", "data/..", "the project's keys"),
        ("write", "library/artifacts/new", "the library"),
        ("write", "library/raw", "the library's documents"),
        ("write", "search-index", "the index"),
        ("write", "search-index/documents.index/new", "the index"),
        ("write", "extractors", "the pipeline"),
        ("write", "plugins", "a plugin"),
        ("write", "loaders", "a plugin"),
        ("write", "skills", "a skill"),
        ("write", "roles", "the role"),
        ("write", "keys", "a trusted key"),
        ("write", "talks", "the sessions"),
        ("write", ".git/hooks", "the git repository"),
        ("write", concat!(env!("CARGO_TARGET_TMPDIR"), "/cache"), "the cache"),
        ("read", "absent", "there is no such folder"),
        ("write", "data/note.txt", "it is a file"),
    ];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(".git/hooks", project.path("innocent")).unwrap();
        cases.push(("write", "innocent/new", "the git repository"));
    }
    for (key, folder, expected) in cases {
        set(&project, &format!("grant: {{ {key}: {{ /x: '{folder}' }} }}"));
        act(&project, "say hello").exits(2).says("plugin `errand`").says(expected);
    }
    set(&project, "grant: { read: { /x: ./roles } }");
    assert_eq!(result(act(&project, "read /x/main.md")), "Answer.");
}

#[test]
fn a_pipeline_given_by_path_is_protected_too() {
    let project = Project::new();
    project.write("unruly.wasm", component("unruly"));
    project
        .write("other/pipeline.yaml", "loaders: [{ use: ./unruly.wasm, grant: { write: { /x: other } } }]");
    let args = ["ingest", "--source", "library/raw", "--pipeline", "other/pipeline.yaml"];
    project.run(&args).exits(2).says("change the pipeline");
}

#[test]
fn only_granted_variables_are_seen() {
    let project = project(None, "grant: { env: [SHELF, FROM_FILE, NOT_SET] }");
    let project = project.with_env("SHELF", "7").with_env("OTHER", "8");
    project.write(".env", "FROM_FILE=9\nPRIVATE=10\n");
    assert_eq!(result(act(&project, "vars")), json!(["SHELF", "FROM_FILE"]));
    assert_eq!(result(act(&project, "var FROM_FILE")), "9");
}

#[test]
fn the_library_answers_checked_queries() {
    let project = project(None, "grant: { library: true }");
    project.write("library/raw/trees.md", "# Trees\n\nAlders grow beside rivers.\n");
    project.run(&["ingest"]).ok();
    let found = result(act(&project, r#"query bm25_search {"query": "alders", "top_k": null}"#));
    assert!(found[0]["hits"][0]["snippet"].as_str().unwrap().contains("beside rivers"), "{found}");
    for (order, expected) in [
        (r#"query bm25_search {"query": 7}"#, "invalid arguments for `bm25_search`: `query`"),
        ("query bm25_search []", "one JSON object"),
        ("query bm25_serch {}", "Did you mean `bm25_search`?"),
        ("query act {}", "no tool named `act`"),
    ] {
        check_fails(act(&project, order), &[expected]);
    }
}

#[test]
fn a_loader_gets_its_grant_but_not_the_library() {
    let project = Project::new();
    project.write("unruly.wasm", component("unruly"));
    project.write("data/note.txt", "Alders grow beside rivers.");
    let grant = "grant: { library: true, read: { /data: data } }";
    project.write("extractors/pipeline.yaml", format!("loaders: [{{ use: ./unruly.wasm, {grant} }}]"));
    project.write("library/raw/a.act", "library");
    project.write("library/raw/b.act", "read /data/note.txt");
    project.run(&["ingest"]).ok().says("may not read the library").says("closed during an ingest");
    assert!(!project.search("rivers").is_empty());
}

#[test]
fn state_belongs_to_one_reference_in_one_project() {
    let [project, other] = [(); 2].map(|()| project(Some("state = true"), "grant: { state: true }"));
    let other = other.with_env("REIGNER_HOME", project.home().to_str().unwrap());
    act(&project, "set ../key Birch").ok();
    assert_eq!(result(act(&project, "get ../key")), "Birch");
    assert_eq!(result(act(&other, "get ../key")), Value::Null);

    // The same name in its manifest, at another path.
    fs::copy(project.path("plugins/errand.wasm"), project.path("plugins/twin.wasm")).unwrap();
    project.edit("reigner.yaml", "errand.wasm", "twin.wasm");
    assert_eq!(result(act(&project, "get ../key")), Value::Null);

    project.edit("reigner.yaml", "./plugins/twin.wasm", "plugins/errand.wasm");
    check_fails(act(&project, "set-big ../key 4"), &["too much state", "4 MB"]);
    check_fails(act(&project, &format!("set {} x", "k".repeat(1025))), &["at most 1024 bytes"]);
    assert_eq!(result(act(&project, "get ../key")), "Birch");
    act(&project, "remove ../key").ok();
    assert_eq!(result(act(&project, "get ../key")), Value::Null);
}

#[test]
fn swap_is_atomic_across_processes() {
    let project = project(None, "grant: { state: true }");
    act(&project, "say compiled").ok();
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| act(&project, "count n 100").ok());
        }
    });
    assert_eq!(result(act(&project, "get n")), "400");
}

#[test]
fn uses_and_denials_are_recorded() {
    let project = project(None, FOLDERS);
    act(&project, "say hello").ok();
    assert!(!project.path(RECORD).exists());

    let orders = ["read /data/note.txt", "persist key 300"];
    let model = ScriptedModel::start(
        orders.map(|order| call("act", arguments(order))).into_iter().chain([say("Done.")]),
    );
    project.use_model(&model);
    let run = project.chat("Run the errands.").ok();
    assert_eq!(run.stderr.matches("may not keep state").count(), 1, "{}", run.stderr);

    let lines: Vec<Value> = project.read(RECORD).lines().map(|line| line.parse().unwrap()).collect();
    let facts =
        lines.iter().map(|line| json!([line["capability"], line["target"], line["outcome"], line["count"]]));
    assert_eq!(
        Value::from_iter(facts),
        json!([["read", "/data", "used", 1], ["state", null, "denied", 300]])
    );
    let digest = reigner_core::files::sha256(&component("errand"));
    for line in lines {
        assert_eq!((&line["version"], &line["plugin"]), (&json!(1), &json!("errand")));
        assert_eq!(line["digest"], format!("sha256:{digest}"));
        assert_eq!(line["session"].as_str().unwrap(), run.events()[0]["session_id"]);
    }
}

#[test]
fn a_runaway_tool_is_stopped_and_the_next_call_works() {
    let project = project(None, &format!("{FOLDERS}\n      limits: {{ memory_mb: 32, timeout_seconds: 3 }}"));
    for (order, expected) in [
        ("loop", "ran out of time"),
        ("sleep", "ran out of time"),
        ("allocate - 40", "ran out of memory"),
        ("recurse", "overflowed its stack"),
        ("huge - 5", "handed over too much data"),
        ("stretch /out/a 9", "wrote too much"),
    ] {
        // Both calls are in one process, which is what a runaway could harm.
        let model = ScriptedModel::start([
            call("act", arguments(order)),
            call("act", arguments("say alive")),
            say("Done."),
        ]);
        project.use_model(&model);
        let results = project.chat("Run the errands.").ok().events_of("tool_result");
        let error = results[0]["result"]["error"].as_str().unwrap();
        assert!(error.contains(&format!("plugin `errand` {expected}")), "{order}: {error}");
        assert_eq!(results[1]["result"]["result"], "alive");
    }
}

#[test]
fn a_flood_of_logs_and_spans_is_cut_short() {
    let project = project(None, "").with_env("OTEL_TRACES_EXPORTER", "console");
    let run = act(&project, "flood").ok().says("the rest of this call's log is dropped");
    assert_eq!(run.stderr.matches("noise").count(), 49);
    assert_eq!(run.stderr.matches("noisy_span").count(), 100);
    assert_eq!(result(run), Value::Null);
}

#[test]
fn debugging_shows_calls_and_output() {
    let project = project(None, FOLDERS).with_env("REIGNER_DEBUG", "plugins");
    act(&project, "read /data/note.txt").ok().says("errand: used read /data").says("errand: `act` took");
    act(&project, "flood").ok().says("errand stdout: noise");
}
