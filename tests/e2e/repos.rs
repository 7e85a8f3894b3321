//! The `fs_*` tools over a project's roots, and citations of what they serve.

use std::fs;

use serde_json::{Value, json};

use crate::guests::component;
use crate::model::{ScriptedModel, Step, call, say};
use crate::project::{Project, Run};

const AUTH: &str = "# Routes\nroute('/api/login')\nTRIES = 37\n";

/// A project with these `tools.fs` settings, and two small repositories.
fn project(settings: &str) -> Project {
    let project = Project::empty();
    project.write("reigner.yaml", "name: nav\nmodel: { provider: offline, name: offline }\n");
    project.configure(&format!("tools: {{ fs: {{ {settings} }} }}"));
    project.write("REIGNER.md", "Explain the code.");
    project.write("api/app/auth.py", AUTH);
    project.write("web/src/auth.ts", "post('/api/login');\n");
    project
}

fn two_roots() -> Project {
    project("roots: { front: web, back: api }, write_enabled: true")
}

fn ok(project: &Project, tool: &str, args: Value) -> Value {
    project.tool(tool, args).ok().json()
}

/// One field of each item of a list.
fn each(items: &Value, key: &str) -> Value {
    items.as_array().unwrap().iter().map(|item| item[key].clone()).collect()
}

fn grep(project: &Project, args: Value) -> Value {
    each(&ok(project, "fs_grep", args)["matches"], "path")
}

fn cite(source: &str, value: &str) -> Step {
    call("register_citation", json!({ "source": source, "value": value }))
}

fn write(path: &str, content: &str) -> Step {
    call("fs_write", json!({ "path": path, "content": content }))
}

/// Runs `chat` with these further arguments against a model that takes these steps.
fn chat(project: &Project, more: &[&str], steps: impl IntoIterator<Item = Step>) -> Run {
    let model = ScriptedModel::start(steps);
    project.use_model(&model);
    project.run(&[&["chat", "--print", "How many tries?", "--json"], more].concat())
}

#[cfg(unix)]
fn link(project: &Project, at: &str, target: impl AsRef<std::path::Path>) {
    std::os::unix::fs::symlink(target, project.path(at)).unwrap();
}

#[test]
fn several_roots_are_one_tree() {
    let project = two_roots();
    let dir = |name| json!({ "name": name, "type": "dir", "size": null });
    assert_eq!(
        ok(&project, "fs_ls", json!({ "path": "" })),
        json!({ "entries": [dir("back"), dir("front")], "truncated": false, "count": 2 })
    );
    assert_eq!(
        ok(&project, "fs_ls", json!({ "path": "back/app" }))["entries"],
        json!([{ "name": "auth.py", "type": "file", "size": AUTH.len() }])
    );
    let matches = json!([
        { "path": "front/src/auth.ts", "line_no": 1, "line": "post('/api/login');" },
        { "path": "back/app/auth.py", "line_no": 2, "line": "route('/api/login')" },
    ]);
    assert_eq!(
        ok(&project, "fs_grep", json!({ "query": "('/api/login", "path": null })),
        json!({ "matches": matches, "total_files_searched": 2, "truncated": false })
    );
    let narrowed = json!({ "query": "LOGIN", "case_insensitive": true, "extensions": ["py"] });
    assert_eq!(grep(&project, narrowed), json!(["back/app/auth.py"]));
    for (args, paths) in [
        (json!({ "pattern": "**/auth.*" }), json!(["front/src/auth.ts", "back/app/auth.py"])),
        (json!({ "pattern": "*" }), json!(["front/src", "back/app"])),
        (json!({ "pattern": "*.py", "base": "back/app" }), json!(["back/app/auth.py"])),
        (json!({ "pattern": "back/**/*.py" }), json!(["back/app/auth.py"])),
    ] {
        assert_eq!(ok(&project, "fs_glob", args)["paths"], paths);
    }
    project.tool("fs_read", json!({ "path": "app/auth.py" })).exits(1).prints("back, front");
    project.chat("Where is login?").ok().prints("tool call fs_grep");
}

#[test]
fn a_root_that_is_no_folder_stops_the_start() {
    let message = "tools.fs.roots['back'] does not exist or is not a directory: ";
    project("roots: { back: ../gone }").chat("Hello?").exits(2).says(message).says("gone (from '../gone')");
    project("root: REIGNER.md").chat("Hello?").exits(2).says("tools.fs.root does not exist or is not");
}

#[test]
fn walks_respect_gitignore_from_any_folder_with_no_checkout() {
    let project = project("root: api");
    project.write(".gitignore", "*\n");
    project.write("api/.gitignore", "\u{feff}*.log\r\n/app/built/\r\n");
    project.write("api/app/.gitignore", "!kept.log\n");
    for file in
        ["app/a.log", "app/kept.log", "app/built/x", "app/node_modules/x", "app/.ci/x", "app/in/b.log"]
    {
        project.write(&format!("api/{file}"), "heron");
    }
    for path in [".", "app"] {
        assert_eq!(grep(&project, json!({ "query": "heron", "path": path })), json!(["app/kept.log"]));
    }
    assert_eq!(grep(&project, json!({ "query": "heron", "path": "app/in" })), json!([]));
    let hidden = grep(&project, json!({ "query": "heron", "include_hidden": true }));
    assert_eq!(hidden, json!(["app/.ci/x", "app/kept.log"]));
    let listed = ok(&project, "fs_ls", json!({ "path": "app" }));
    assert_eq!(each(&listed["entries"], "name"), json!(["auth.py", "in", "kept.log"]));
    assert_eq!(ok(&project, "fs_glob", json!({ "pattern": "**/*.log" }))["paths"], json!(["app/kept.log"]));
    assert_eq!(ok(&project, "fs_read", json!({ "path": "app/a.log" }))["content"], "heron");
}

#[test]
fn any_text_file_reads_as_a_clean_one() {
    let project = project("root: api");
    let text = "all:\n\theron é\n";
    let wide = format!("\u{feff}{text}");
    let files: [(&str, Vec<u8>); 4] = [
        ("Makefile", text.into()),
        ("be.txt", wide.encode_utf16().flat_map(u16::to_be_bytes).collect()),
        ("bom.cs", wide.replace('\n', "\r\n").into()),
        ("le.ps1", wide.encode_utf16().flat_map(u16::to_le_bytes).collect()),
    ];
    for (name, bytes) in files {
        project.write(&format!("api/{name}"), bytes);
        assert_eq!(
            ok(&project, "fs_read", json!({ "path": name })),
            json!({ "content": text, "offset": 0, "limit": 8000, "has_more": false, "total_size": 14 })
        );
    }
    project.write("api/logo.png", "heron é\n\0\0");
    let found = ok(&project, "fs_grep", json!({ "query": "heron é" }));
    assert_eq!(each(&found["matches"], "line"), json!(vec!["\theron é"; 4]));
    project.tool("fs_read", json!({ "path": "logo.png" })).exits(1).prints("binary file");
    project.write("api/old.c", b"caf\xe9");
    project.tool("fs_read", json!({ "path": "old.c" })).ok().prints("caf").prints("not UTF-8");
}

#[test]
fn long_files_lines_and_lists_are_paged_and_capped() {
    let project = project("root: api");
    // Five bytes a line, so that a character and a line ending each straddle a piece somewhere.
    project.write("api/long.txt", "éa\r\n".repeat(100_000) + "end");
    let page = ok(&project, "fs_read", json!({ "path": "long.txt", "offset": 39_000, "limit": 99_999 }));
    assert_eq!(page["content"], "éa\n".repeat(2666) + "éa");
    assert_eq!((&page["has_more"], &page["total_size"]), (&json!(true), &json!(300_003)));
    let last = ok(&project, "fs_read", json!({ "path": "long.txt", "line": 100_000 }));
    assert_eq!((&last["content"], &last["offset"]), (&json!("éa\nend"), &json!(299_997)));

    project.write("api/min.js", format!("{0}heron{0}", "é".repeat(500_000)));
    let found = ok(&project, "fs_grep", json!({ "query": "heron" }));
    assert_eq!(found["matches"][0]["line"], format!("…{0}heron{0}…", "é".repeat(75)));

    let names: Vec<_> = (100..350).map(|number| format!("many/{number}")).collect();
    names.iter().for_each(|name| project.write(&format!("api/{name}"), "egret"));
    let found = ok(&project, "fs_grep", json!({ "query": "egret" }));
    assert_eq!((each(&found["matches"], "path"), &found["truncated"]), (json!(names[..20]), &json!(true)));
    assert_eq!(
        ok(&project, "fs_glob", json!({ "pattern": "many/*" })),
        json!({ "paths": names[..200], "truncated": true, "count": 200 })
    );
}

#[cfg(unix)]
#[test]
fn a_pipe_does_not_hang() {
    let project = project("root: api, write_enabled: true");
    project.write("api/odd/x", "x");
    let pipes = ["api/pipe", "api/odd/.gitignore"].map(|path| project.path(path));
    assert!(std::process::Command::new("mkfifo").args(pipes).status().unwrap().success());
    project.tool("fs_read", json!({ "path": "pipe" })).exits(1).prints("not a regular file");
    project.tool("fs_grep", json!({ "query": "x", "path": "pipe" })).exits(1).prints("not a regular file");
    project.tool("fs_write", json!({ "path": "pipe", "content": "" })).exits(1).prints("not a regular file");
    assert_eq!(grep(&project, json!({ "query": "TRIES" })), json!(["app/auth.py"]));
}

#[cfg(unix)]
#[test]
fn no_path_leaves_its_root() {
    let project = two_roots();
    project.write("private/note", "heron");
    link(&project, "api/up", "../private");
    link(&project, "api/note", project.path("private/note"));
    link(&project, "api/new", "../private/new");
    link(&project, "api/inside", project.path("api/app/auth.py"));
    let absolute = project.path("private/note").display().to_string();
    for path in
        ["back/../private/note", "../private/note", "back/up/note", "back/note", "back/new", &absolute]
    {
        project.tool("fs_read", json!({ "path": path })).exits(1).prints("outside its root");
        project.tool("fs_write", json!({ "path": path, "content": "" })).exits(1).prints("outside its root");
    }
    project.tool("fs_ls", json!({ "path": "back/up" })).exits(1).prints("outside its root");
    project.tool("fs_glob", json!({ "pattern": "../*" })).exits(1).prints("inside a root");
    assert_eq!(grep(&project, json!({ "query": "heron" })), json!([]));
    let paths = ok(&project, "fs_glob", json!({ "pattern": "**", "base": "back" }))["paths"].clone();
    assert_eq!(paths, json!(["back/app", "back/app/auth.py", "back/inside"]));
    assert_eq!(ok(&project, "fs_read", json!({ "path": "back/inside" }))["content"], AUTH);
    assert_eq!(fs::read_dir(project.path("private")).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn secrets_are_served_by_no_route() {
    let project = project("root: .");
    let secrets = [
        "api/.env",
        "web/.ENV.local",
        "api/tls.pem",
        "api/.git/config",
        "web/.Reigner/x",
        "vault",
        "api/deploy",
    ];
    secrets.iter().for_each(|path| project.write(path, "A=heron\n"));
    project.write("api/deploy", "-----BEGIN EC PRIVATE KEY-----\nheron\n");
    project.write("api/.env.example", "A=heron\n");
    link(&project, ".env", "vault");
    link(&project, "api/plain", ".env");
    link(&project, "api/store", ".git");
    for path in secrets.into_iter().chain([".env", "api/plain", "api/store/config", "api/app/../.env"]) {
        project.tool("fs_read", json!({ "path": path })).exits(1).prints("is protected");
        project.tool("fs_grep", json!({ "query": "heron", "path": path })).exits(1).prints("is protected");
    }
    assert_eq!(
        grep(&project, json!({ "query": "heron", "include_hidden": true })),
        json!(["api/.env.example"])
    );
    let paths = ok(&project, "fs_glob", json!({ "pattern": "{api/*,v*}", "include_hidden": true }));
    assert_eq!(paths["paths"], json!(["api/.env.example", "api/app", "api/deploy"]));
    let run =
        chat(&project, &[], [cite("api/plain", "A=egret"), say("Unknown.")]).ok().prints("is protected");
    assert!(!run.stdout.contains("heron"), "{run:#?}");
}

#[test]
fn writing_is_opt_in_and_spares_protected_paths() {
    let args = |path| json!({ "path": path, "content": "é\n" });
    project("root: .").tool("fs_write", args("a.txt")).exits(1).prints("unknown tool");
    let project = project("root: ., write_enabled: true");
    assert_eq!(
        ok(&project, "fs_write", args("./new/in/a")),
        json!({ "path": "new/in/a", "bytes_written": 3, "created": true })
    );
    project.write("new/in/a", "old\r\n");
    assert_eq!(ok(&project, "fs_write", args("new/in/a"))["created"], false);
    assert_eq!(project.read("new/in/a"), "é\r\n");
    assert_eq!(fs::read_dir(project.path("new/in")).unwrap().count(), 1);
    for path in
        ["reigner.yaml", "api/Reigner.YAML", "REIGNER.md", "api/.git/hooks/x", "library/artifacts/a", ".env"]
    {
        project.tool("fs_write", args(path)).exits(1).prints("is protected");
    }
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        link(&project, "role", "REIGNER.md");
        project.tool("fs_write", args("role")).exits(1).prints("the role");
        fs::set_permissions(project.path("new/in/a"), fs::Permissions::from_mode(0o750)).unwrap();
        ok(&project, "fs_write", args("new/in/a"));
        assert_eq!(fs::metadata(project.path("new/in/a")).unwrap().permissions().mode() & 0o777, 0o750);
    }
    assert_eq!(project.read("REIGNER.md"), "Explain the code.");
}

#[test]
fn a_file_is_cited_with_its_line_and_digest_even_after_a_refused_write() {
    let project = two_roots();
    let refused = call("fs_write", json!({ "path": "back/app/auth.py" }));
    let steps = [
        refused,
        cite("app/auth.py", "37"),
        cite("back/./app/auth.py", "TRIES = 37"),
        say("It allows 37 [1]."),
    ];
    let run = chat(&project, &[], steps).ok().prints("did you mean `back/app/auth.py`");
    let citation = &run.events_of("citation")[0];
    assert_eq!(citation["grounding"], "source");
    let digest = "2d0e9953b68009352e0a7916048698f0748a83bbc8117e9673b7f8b36d00b2d2";
    assert_eq!(
        citation["origin"],
        json!({ "file": "back/app/auth.py", "page": null, "line": 3, "sha256": digest })
    );
    assert_eq!(run.events_of("final_answer")[0]["metadata"]["unsupported"], json!([]));

    let verify = ["session", "verify", citation["session_id"].as_str().unwrap()];
    project.run(&verify).ok();
    project.edit("api/app/auth.py", "37", "38");
    project.run(&verify).exits(1);
}

#[cfg(unix)]
#[test]
fn a_file_that_the_session_wrote_is_cited_by_no_name() {
    let project = project("roots: { back: api, all: . }, write_enabled: true");
    link(&project, "api/alias", "app/auth.py");
    let names = ["back/app/auth.py", "back/alias", "all/api/app/../alias", "all/api/app/auth.py"];
    let steps = [write("all/api/alias", "TRIES = 99")].into_iter().chain(names.map(|name| cite(name, "99")));
    let run = chat(&project, &[], steps.chain([say("Unknown.")])).ok();
    assert_eq!(run.stdout.matches("was written in this session").count(), names.len(), "{run:#?}");
}

#[cfg(unix)]
#[test]
fn a_write_whose_result_was_lost_still_counts() {
    let project = two_roots();
    link(&project, "api/alias", "app/auth.py");
    project.write("medley.wasm", component("medley"));
    project.configure("plugins: [{ use: medley.wasm, config: { tag: a, fail_at: after_tool_call } }]");
    let run = chat(&project, &[], [write("back/alias", "TRIES = 99")]).exits(1);
    assert_eq!(project.read("api/app/auth.py"), "TRIES = 99");
    project.configure("plugins: []");
    let id = run.events()[0]["session_id"].as_str().unwrap().to_owned();
    let log = format!(".reigner/sessions/{id}.jsonl");
    let whole = project.read(&log);
    // As a kill between the write and its result leaves it.
    let killed: String =
        whole.split_inclusive('\n').take_while(|line| !line.contains("\"tool_result\"")).collect();
    for events in [whole, killed] {
        project.write(&log, events);
        let steps = [cite("back/app/auth.py", "99"), say("Unknown.")];
        chat(&project, &["--session", &id], steps).ok().prints("was written in this session");
    }
}

#[test]
fn a_hook_that_changes_a_cited_value_does_not_change_what_is_backed() {
    let project = two_roots();
    // The file has this in capitals, so the hook changes only the model's value.
    project.configure(
        "plugins: [{ use: pii_redact, config: { patterns: ['tries = 37'], replacement: 'tries = 58' } }]",
    );
    let answer = "It allows 58 [1].";
    let run = chat(&project, &[], [cite("back/app/auth.py", "tries = 37"), say(answer), say(answer)]);
    assert_eq!(run.events_of("citation")[0]["value"], "tries = 58");
    assert_eq!(run.events_of("final_answer")[0]["metadata"]["unsupported"], json!(["58"]));
}
