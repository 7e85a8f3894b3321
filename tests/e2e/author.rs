//! What a plugin's author does: `plugin new`, `build`, `test`, `pack` and `inspect`, and `inspect plugins`.

use std::fs;
use std::path::Path;

use serde_json::json;

use crate::guests;
use crate::project::{Project, Run};

const COMPONENT: &[u8] = b"\0asm\x0d\0\x01\0";

/// Tools that use each thing that a case can script.
const DESK: &str = r#"
use reigner_sdk::{Result, Value, http, json, library, model, state, tool};

/// Summarise a ticket.
#[tool(readonly)]
fn summarise(id: u32) -> Result<Value> {
    let ticket: Value = http::get(format!("https://tickets.invalid/{id}")).send()?.error_for_status()?.json()?;
    let reply = model::complete("Summarise.", ticket["title"].as_str().unwrap_or(""), &Default::default())?;
    Ok(json!({ "summary": reply.text }))
}

/// Copy a file in capitals, and count the calls.
#[tool]
fn shout() -> Result<Value> {
    std::fs::write("/out/loud.txt", std::fs::read_to_string("/in/quiet.txt")?.to_uppercase())?;
    let calls = state::get("calls")?.map_or(0, |bytes| bytes[0]) + 1;
    state::set("calls", [calls])?;
    Ok(json!({ "calls": calls, "tone": std::env::var("DESK_TONE").ok() }))
}

/// Search the library.
#[tool(readonly)]
fn find() -> Result<Value> {
    library::query("bm25_search", &json!({ "query": "paper" }))
}

/// Take a minute.
#[tool(readonly)]
fn nap() -> Result<Value> {
    std::thread::sleep(std::time::Duration::from_secs(60));
    Ok(json!({}))
}

reigner_sdk::export_tools!(summarise, shout, find, nap);
"#;

const DESK_REQUESTS: &str = r#"[requests]
http = ["https://tickets.invalid"]
secrets = ["DESK_TOKEN"]
env = ["DESK_TONE"]
read = ["/in"]
write = ["/out"]
library = true
state = true
model = true
"#;

const DESK_PASSES: &str = r#"
env: { DESK_TOKEN: abc123xyz, DESK_TONE: 'a "$loud" \ one' }
files: { /in/quiet.txt: hush }
cases:
  - tool: summarise
    args: { id: 7 }
    http: [{ url: "https://tickets.invalid/7", when: "authorization: Bearer abc123xyz", json: { title: No paper } }]
    model: [{ when: No paper, text: Buy paper. }]
    expect: { equals: { summary: Buy paper. } }
  - { tool: summarise, args: { id: 7 }, grant: {}, expect: { failure: denied, contains: tickets.invalid } }
  - { tool: summarise, args: { id: seven }, expect: { failure: invalid_input, contains: "invalid arguments for" } }
  - tool: shout
    expect: { result: { calls: 1, tone: 'a "$loud" \ one' }, files: { /out/loud.txt: HUSH } }
  - tool: shout
    grant: { read: { /in: ./fixtures }, write: { /out: ./fixtures }, state: true }
    expect: { result: { calls: 2, tone: null }, files: { /out/loud.txt: WHISPER } }
  - { tool: find, library: { bm25_search: { hits: [paper] } }, expect: { result: { hits: [paper] } } }
  - { tool: nap, limits: { timeout_seconds: 0.2 }, expect: { failure: failed, contains: 0.2 s } }
"#;

const DESK_FAILS: &str = r#"
cases:
  - { tool: summarise, args: { id: 8 }, expect: { lacks: zebra } }
  - { tool: find, library: { bm25_search: { n: 1 } }, model: [unused], expect: { result: { n: 1 } } }
  - { tool: summarize, expect: { failure: failed } }
  - { skill: house_style, expect: { failure: config } }
  - { tool: shout, files: { /in/quiet.txt: a }, expect: { files: { /out/loud.txt: a } } }
"#;

const CRASHES_AT_START: &str = r#"
/// Never reached.
#[reigner_sdk::tool]
fn idle() -> u32 { 1 }
reigner_sdk::export_tools!(idle);

extern "C" fn crash() { std::process::abort() }
#[used]
#[unsafe(link_section = ".init_array")]
static START: extern "C" fn() = crash;
"#;

/// Builds in the folder and with the profile of the other guests, so that the SDK's macros are already built.
fn author(project: Project) -> Project {
    let target = Path::new(env!("CARGO_BIN_EXE_reigner")).with_file_name("guests");
    project
        .with_env("CARGO_TARGET_DIR", target.to_str().unwrap())
        .with_env("CARGO_BUILD_BUILD_DIR", target.to_str().unwrap())
        .with_env("CARGO_ENCODED_RUSTFLAGS", crate::guests::RUSTFLAGS)
        .with_env("CARGO_PROFILE_RELEASE_LTO", "off")
        .with_env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "s")
}

/// Cargo reaches its registry as the developer's own does, proxy included.
fn plugin(project: &Project, args: &[&str]) -> Run {
    let proxies = std::env::vars().filter(|(name, _)| name.to_uppercase().ends_with("_PROXY"));
    Run::of(project.command(&[&["plugin"], args].concat()).envs(proxies))
}

#[track_caller]
fn check_template(kind: &str, export: &str) {
    let project = author(Project::new());
    let dir = format!("my {kind}");
    let created = plugin(&project, &["new", &dir, "--kind", kind, "--json"]).ok().json();
    let built = plugin(&project, &["build", &dir, "--json"]).ok().json();
    assert_eq!((&built["name"], &built["exports"]), (&json!(format!("my-{kind}")), &json!([export])));
    plugin(&project, &["test", &dir]).ok().prints(" passed, 0 failed\n");

    // The YAML that `new` printed is all that the project needs.
    let file = created["config_file"].as_str().unwrap();
    let yaml = created["yaml"].as_str().unwrap();
    match file {
        "reigner.yaml" => project.configure(yaml),
        _ if kind == "loader" => project.write(file, format!("{yaml}extractor: outline\n")),
        _ => project.write(file, yaml),
    }
    let wired = project.run(&["inspect", "plugins", "--json"]).ok().json();
    assert!(
        wired["plugins"].as_array().unwrap().iter().any(|one| one["digest"] == built["digest"]),
        "{wired}"
    );
}

#[test]
fn each_rust_template_builds_passes_and_wires_in() {
    check_template("tool", "tools");
    check_template("skill", "skills");
    check_template("hook", "hooks");
    check_template("loader", "loader");
    check_template("extractor", "extractor");
}

#[test]
fn test_builds_only_what_changed_and_a_wrong_result_fails() {
    let project = author(Project::empty());
    plugin(&project, &["new", "days"]).ok().prints("reigner plugin test days").prints("custom:");
    plugin(&project, &["test", "days"]).ok().prints("3 passed, 0 failed");
    let modified = |path| project.path(path).metadata().unwrap().modified().unwrap();
    let component = modified("days/plugin.wasm");
    let wit = modified("days/.reigner-sdk/wit/worlds.wit");

    project.edit("days/plugin.test.yaml", "days: 5", "days: 4");
    let run = plugin(&project, &["test", "days"]).exits(1);
    run.prints("result.days\n      expected: 4\n      actual:   5").prints("2 passed, 1 failed");
    assert_eq!(modified("days/plugin.wasm"), component);

    project.edit("days/plugin.toml", "0.1.0", "0.2.0");
    plugin(&project, &["test", "days"]).exits(1);
    plugin(&project, &["inspect", "days"]).ok().prints("days 0.2.0");
    assert_eq!(modified("days/.reigner-sdk/wit/worlds.wit"), wit);

    // The compiler says what it read, wherever that is.
    project.write("shared.rs", "");
    let source = project.read("days/src/lib.rs");
    project.write("days/src/lib.rs", source + "\n#[path = \"../../shared.rs\"]\nmod shared;\n");
    plugin(&project, &["test", "days"]).exits(1).prints("2 passed");
    project.write("shared.rs", "not rust either");
    plugin(&project, &["test", "days"]).exits(1).says("not rust either");

    // Neither a compiler's error nor a component that cannot start replaces a good one.
    let good = fs::read(project.path("days/plugin.wasm")).unwrap();
    project.write("days/src/lib.rs", "not rust");
    assert_eq!(
        plugin(&project, &["test", "days"]).exits(1).says("not rust").says("`cargo` failed").stdout,
        ""
    );
    project.write("days/src/lib.rs", CRASHES_AT_START);
    plugin(&project, &["build", "days"]).exits(1).says("was not written: plugin `days`");
    assert_eq!(fs::read(project.path("days/plugin.wasm")).unwrap(), good);
}

#[test]
fn cases_script_what_is_outside_the_sandbox() {
    let project = author(Project::empty());
    plugin(&project, &["new", "desk"]).ok();
    project.write("desk/src/lib.rs", DESK);
    project.edit("desk/plugin.toml", "[requests]\n", DESK_REQUESTS);
    project.write("desk/fixtures/quiet.txt", "whisper");
    project.write("desk/plugin.test.yaml", format!("\u{feff}{}", DESK_PASSES.replace('\n', "\r\n")));
    // Twice, since state must start empty each time.
    for _ in 0..2 {
        plugin(&project, &["test", "desk"]).ok().prints("7 passed, 0 failed");
    }
    for left in ["desk/fixtures/loud.txt", "desk/.reigner", ".reigner"] {
        assert!(!project.path(left).exists(), "{left}");
    }

    project.write("desk/plugin.test.yaml", DESK_FAILS);
    let run = plugin(&project, &["test", "desk", "--json"]).exits(1);
    assert_eq!((&run.json()["passed"], &run.json()["failed"]), (&json!(0), &json!(5)));
    run.prints("GET https://tickets.invalid/8")
        .prints("a request for reply 1")
        .prints("Did you mean `summarise`")
        .prints("no `skills` export")
        .prints("/out/loud.txt");
}

#[test]
fn a_test_file_that_checks_nothing_is_refused() {
    let project = Project::empty();
    plugin(&project, &["test"]).exits(2).says("there is no such file");
    let check = |yaml: &str, message: &str| {
        project.write("plugin.test.yaml", yaml);
        plugin(&project, &["test"]).exits(2).says("plugin.test.yaml").says(message);
    };
    check("# later", "no cases");
    check("cases: []", "no cases");
    check("cases: [{ name: idle, tool: a }]", "case 1 (idle) expects nothing");
    check("cases: [{ tool: a, expect: { result: {}, contains: [] } }]", "expects nothing");
    check("cases: [{ tool: a, expect: { contains: '' } }]", "not empty");
    check("cases: [{ tool: a, expect: { result: 1, failure: denied } }]", "both");
    check("cases:\n  - tool: a\n    expekt: { result: 1 }", ":3: unknown key `expekt`");
    check("cases: [{ tool: a, skill: b, expect: { result: 1 } }]", "exactly one");
    check("cases: [{ skill: a, args: {}, expect: { result: 1 } }]", "goes with `tool`");
    let wrong_reply = "http: [{ url: 'https://a.invalid', status: 7 }]";
    check(
        &format!("{wrong_reply}\ncases: [{{ tool: a, expect: {{ failure: transient }} }}]"),
        "invalid status",
    );
}

#[test]
fn new_keeps_to_an_empty_folder_and_ships_only_the_sdk() {
    let project = Project::empty();
    project.write("taken/notes.txt", "mine");
    plugin(&project, &["new", "taken"]).exits(2).says("not an empty folder");
    assert_eq!(project.path("taken").read_dir().unwrap().count(), 1);
    plugin(&project, &["new", "typed", "--lang", "ts"]).ok().prints("plugin.ts");
    plugin(&project, &["new", "x", "--lang", "cobol"]).exits(2).says("unknown value `cobol`");

    plugin(&project, &["new", "fresh"]).ok();
    assert!(project.read("fresh/.gitignore").contains(".reigner-sdk"));
    let sdk = project.path("fresh/.reigner-sdk/guest-sdk/rust");
    assert!(sdk.join("src/lib.rs").is_file());
    assert!(
        ["templates", "tests", "target", "../python"].iter().all(|left_out| !sdk.join(left_out).exists())
    );
}

#[test]
fn a_missing_toolchain_gets_its_install_command() {
    let project = Project::empty().with_env("PATH", "");
    plugin(&project, &["build"]).exits(2).says("reigner plugin new");
    plugin(&project, &["new", "days"]).ok();
    plugin(&project, &["build", "days"]).exits(2).says("`cargo`").says("rustup target add wasm32-wasip2");
}

#[test]
fn pack_leaves_one_manifest_and_refuses_bad_input() {
    let project = Project::empty();
    project.write("plugin.toml", "name = 'second'\nversion = '2'");
    let pack = |bytes: &[u8]| {
        project.write("in.wasm", bytes);
        plugin(&project, &["pack", "in.wasm", "--manifest", "plugin.toml", "-o", "out.wasm"])
    };
    pack(b"\0asm\x01\0\0\0").exits(2).says("in.wasm: this is a core WebAssembly module");
    pack(b"text").exits(2).says("not a WebAssembly component");
    let bare = guests::component("unruly");
    pack(&bare[..bare.len() / 2]).exits(2).says("damaged");
    assert!(!project.path("out.wasm").exists());

    pack(&bare).ok();
    let once = fs::read(project.path("out.wasm")).unwrap();
    pack(&guests::with_manifest(bare.clone(), "name = 'first'\nversion = '1'"))
        .ok()
        .prints("Packed out.wasm");
    assert_eq!(fs::read(project.path("out.wasm")).unwrap(), once);
    plugin(&project, &["inspect", "out.wasm"]).ok().prints("second 2");

    project.write("plugin.toml", "name = 'second'\nversion = '2'\n[requests]\nnetwork = true");
    pack(&bare).exits(2).says("plugin.toml: line 4");
}

#[test]
fn inspect_compiles_nothing_and_keeps_a_manifest_inert() {
    let project = Project::empty();
    let cache = project.path("cache");
    let project = project.with_env("XDG_CACHE_HOME", cache.to_str().unwrap());
    let manifest = r#"name = "odd"
        version = "1\u001b[2J"
        description = "fine\n  requested  nothing"
        requests = { http = "*", read = ["/a\r\u009b"], library = true }"#;
    project.write("odd.wasm", guests::with_manifest(COMPONENT.to_vec(), manifest));
    let run = plugin(&project, &["inspect", "odd.wasm"])
        .ok()
        .prints("whichever origins")
        .prints("send your documents");
    assert!(!run.stdout.contains(|c: char| c.is_control() && c != '\n'), "{run:?}");
    assert_eq!(run.stdout.matches("\n  requested").count(), 1);

    let pdf = plugin(&project, &["inspect", "pdf", "--json"]).ok();
    assert_eq!(pdf.json()["exports"], json!(["loader", "container"]));
    assert!(!pdf.stderr.to_lowercase().contains("compiling") && pdf.json()["digest"].is_string());
    plugin(&project, &["inspect", "pfd"]).exits(2).says("pdf");
    plugin(&project, &["inspect", "absent.wasm"]).exits(2).says("there is no file");
}

#[test]
fn inspect_plugins_shows_the_overlap() {
    let project = Project::new();
    let manifest = "name = 'reader'\nversion = '1'\nrequests = { http = 'https://a.invalid', state = true }";
    project.write("reader.wasm", guests::with_manifest(guests::component("unruly"), manifest));
    let entry = "{ use: ./reader.wasm, grant: { http: ['https://a.invalid'], env: [TZ] } }";
    project.write("extractors/pipeline.yaml", format!("loaders: [{entry}]\nextractor: outline"));
    let rows = "  requested  http: reach https://a.invalid
             state: keep state between calls
  granted    http: reach https://a.invalid
             env: see the variable TZ
  effective  http: reach https://a.invalid
  warning    ";
    project.run(&["inspect", "plugins"]).ok().prints(rows).prints("send your documents").prints("outline");
}
