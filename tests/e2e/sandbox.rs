//! What a plugin cannot do to an ingest, and the cache of its compiled code.

use std::fs;
use std::io::ErrorKind;
use std::net::TcpListener;
use std::path::PathBuf;

use crate::guests::{component, with_manifest};
use crate::project::{Project, Run};

const PIPELINE: &str = "extractors/pipeline.yaml";
const COMPILING: &str = "Compiling plugin `unruly`";

/// A project whose `.act` files tell the `unruly` loader what to do. `settings` go in that loader's entry.
fn project(settings: &str, files: &[(&str, &str)]) -> Project {
    let project = Project::new();
    project.write("unruly.wasm", component("unruly"));
    // The pattern names each entity after its file.
    let naming = r"identifiers: { pattern: '(?<entity_id>\w+)\.' }";
    project.write(PIPELINE, format!("loaders: [{{ use: ./unruly.wasm, {settings} }}]\n{naming}\n"));
    for (name, text) in files {
        project.write(&format!("library/raw/{name}.act"), text);
    }
    project
}

/// What the loader reported for the file `name`.
fn loaded(project: &Project, name: &str) -> String {
    project.read(&format!("library/artifacts/{name}/v1/source.md"))
}

/// Asserts that `act` fails its own file, with a short message, and that the files around it are ingested.
#[track_caller]
fn check_contained(settings: &str, act: &str, expected: &[&str]) {
    let project = project(settings, &[("a", "say Alder."), ("bad", act), ("c", "say Cedar.")]);
    let run = project.run(&["ingest"]).exits(1).says("bad.act");
    let run = expected.iter().fold(run, |run, text| run.says(text));
    assert!(run.stderr.len() < 1500 && !run.stderr.to_lowercase().contains("backtrace"), "{}", run.stderr);
    assert!(loaded(&project, "a").contains("Alder.") && loaded(&project, "c").contains("Cedar."));
    assert!(!project.path("library/artifacts/bad").exists());
}

#[test]
fn a_crash_costs_only_its_file() {
    check_contained("", "trap", &["plugin `unruly` crashed"]);
    check_contained("", "panic no rows here", &["plugin `unruly` crashed: panicked at", "no rows here"]);
    check_contained("", "exit", &["plugin `unruly` exited with status 1"]);
    check_contained("", "recurse", &["plugin `unruly` overflowed its stack"]);
}

#[test]
fn a_failure_cannot_drive_the_terminal() {
    check_contained("", "fail wiped\u{1b}[2J", &["wiped\u{fffd}[2J"]);
}

#[test]
fn the_deadline_stops_a_loop_and_a_sleep() {
    let expected =
        ["plugin `unruly` ran out of time", "use: ./unruly.wasm", "limits: { timeout_seconds: 4 }"];
    for act in ["loop", "sleep"] {
        check_contained("limits: { timeout_seconds: 2 }", act, &expected);
    }
}

#[test]
fn memory_and_results_are_capped() {
    let limits = "limits: { memory_mb: 32 }";
    let fix = "limits: { memory_mb: 64 }";
    check_contained(limits, "allocate 40", &["plugin `unruly` ran out of memory", fix]);
    check_contained(limits, "huge 5", &["plugin `unruly` handed over too much data", fix]);
    check_contained("", "allocate 1500", &["its limit is 1024 MB"]);
}

#[test]
fn the_yaml_in_a_message_is_the_fix() {
    let project = project("limits: { memory_mb: 32 }", &[("big", "allocate 40")]);
    let run = project.run(&["ingest"]).exits(1);
    let yaml: Vec<_> = run.stderr.lines().skip_while(|line| line.trim() != "loaders:").take(3).collect();
    project.write(PIPELINE, yaml.join("\n"));
    project.run(&["ingest"]).ok();
    assert_eq!(project.search("held").len(), 1);
}

#[test]
fn a_flood_of_output_is_cut_short() {
    let project = project("", &[("loud", "flood")]);
    let run = project.run(&["ingest"]).ok().says("the rest of this call's log is dropped");
    assert!(run.stderr.len() < 40_000 && !run.stdout.contains("noise"), "{} bytes", run.stderr.len());
    assert!(loaded(&project, "loud").contains("flooded"));

    let project = project.with_env("REIGNER_DEBUG", "plugins");
    let run =
        project.run(&["ingest", "--force"]).ok().says("unruly stdout: noise").says("unruly stderr: noise");
    assert!(run.stderr.len() < 80_000, "{} bytes", run.stderr.len());
}

#[test]
fn each_call_gets_a_fresh_instance_and_its_config() {
    let files = [("a", "count"), ("b", "count"), ("c", "count"), ("d", "config")];
    let project = project("config: { shelf: 7 }", &files);
    project.run(&["ingest"]).ok();
    for name in ["a", "b", "c"] {
        assert!(loaded(&project, name).contains("call 1"));
    }
    assert!(loaded(&project, "d").contains(r#"{"shelf":7}"#));
}

#[test]
fn a_plugin_has_no_capabilities() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let address = server.local_addr().unwrap();
    let project = project("", &[]);
    project.write("private.txt", "private");
    let cases = [
        ("relative", "read private.txt".to_owned(), "read: nothing"),
        ("absolute", format!("read {}", project.path("private.txt").display()), "read: nothing"),
        ("write", format!("write {}", project.path("planted.txt").display()), "wrote: false"),
        ("env", "env".to_owned(), "0 variables, 0 arguments"),
        ("tcp", format!("tcp {address}"), "PermissionDenied"),
        ("http", format!("http {address}"), "HttpRequestDenied"),
        ("model", "model".to_owned(), "Denied(\"plugin `unruly` may not call the model"),
        ("library", "library".to_owned(), "Denied(\"plugin `unruly` may not read the library"),
        ("state", "state".to_owned(), "Denied(\"plugin `unruly` may not keep state"),
    ];
    for (name, act, _) in &cases {
        project.write(&format!("library/raw/{name}.act"), act);
    }
    project.run(&["ingest"]).ok();
    for (name, _, expected) in cases {
        assert!(loaded(&project, name).contains(expected), "{name}: {}", loaded(&project, name));
    }
    assert_eq!(server.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    assert!(!project.path("planted.txt").exists());
}

#[test]
fn a_manifest_names_its_plugin() {
    let project = project("", &[("bad", "trap")]);
    project.write("unruly.wasm", with_manifest(component("unruly"), "name = 'tame'\nversion = '1.0.0'"));
    project.run(&["ingest"]).exits(1).says("plugin `tame` crashed");
}

#[test]
fn a_bad_reference_is_refused_before_any_work() {
    let project = project("", &[("a", "say Alder.")]);
    let manifest = "name = 'tame'\nversion = '1.0.0'\n";
    let empty = b"\0asm\x0d\0\x01\0".to_vec();
    project.write("notes.wasm", "not a component");
    project.write("module.wasm", b"\0asm\x01\0\0\0");
    project.write("cut.wasm", &component("unruly")[..5000]);
    project.write("twice.wasm", with_manifest(with_manifest(empty.clone(), manifest), manifest));
    project.write("typo.wasm", with_manifest(empty.clone(), &format!("{manifest}[request]")));
    project.write("empty.wasm", empty);
    for (pipeline, expected) in [
        ("loaders: [txet]", "Did you mean `text`?"),
        ("loaders: [./gone.wasm]", "./gone.wasm: there is no file"),
        ("loaders: [./notes.wasm]", "./notes.wasm: this is not a WebAssembly component"),
        ("loaders: [./module.wasm]", "./module.wasm: this is a core WebAssembly module"),
        ("loaders: [./cut.wasm]", "./cut.wasm: the component is damaged"),
        ("loaders: [./twice.wasm]", "two manifests"),
        ("loaders: [./typo.wasm]", "line 3: unknown field `request`"),
        ("loaders: [./empty.wasm]", "plugin `empty` has no `loader` export"),
        ("extractor: text", "`text` has no `extractor` export"),
    ] {
        project.write(PIPELINE, pipeline);
        project.run(&["ingest"]).exits(2).says(expected);
    }
}

/// A project with a cache of its own, where one component is both the loader and the extractor.
fn with_own_cache() -> Project {
    let project = project("", &[("a", "say Alder."), ("b", "say Birch."), ("c", "say Cedar.")]);
    project.edit(PIPELINE, "loaders:", "extractor: ./unruly.wasm\nloaders:");
    let cache = project.home().join("cache");
    project.with_env("XDG_CACHE_HOME", cache.to_str().unwrap())
}

fn cache_entries(project: &Project) -> Vec<PathBuf> {
    let folder = project.home().join("cache/reigner/components");
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

/// Ingests everything again, and counts the compilations.
#[track_caller]
fn compilations(project: &Project) -> usize {
    let run = project.run(&["ingest", "--force"]).ok();
    assert!(project.read("library/artifacts/a/v1/document_summary").contains("ALDER."));
    run.stderr.matches("Compiling plugin").count()
}

#[test]
fn compiled_code_is_reused_and_a_damaged_entry_is_mended() {
    let project = with_own_cache();
    assert_eq!(compilations(&project), 1);
    assert_eq!(compilations(&project), 0);

    let flip: fn(&mut Vec<u8>) = |bytes| {
        let middle = bytes.len() / 2;
        bytes[middle] ^= 1;
    };
    for damage in [flip, |bytes| bytes.truncate(bytes.len() - 1), Vec::clear] {
        for entry in cache_entries(&project) {
            let mut bytes = fs::read(&entry).unwrap();
            damage(&mut bytes);
            fs::write(entry, bytes).unwrap();
        }
        assert_eq!(compilations(&project), 1);
        assert_eq!(compilations(&project), 0);
    }

    project.write("unruly.wasm", with_manifest(component("unruly"), "name = 'unruly'\nversion = '2.0.0'"));
    assert_eq!(compilations(&project), 1, "an edited component ran from the old entry");
}

#[test]
fn a_warm_start_asks_a_loader_nothing() {
    let project = with_own_cache().with_env("REIGNER_DEBUG", "plugins");
    project.run(&["ingest"]).ok().says("`extensions` took");
    let run = project.run(&["ingest", "--force"]).ok().says("`load` took");
    assert!(
        !run.stderr.contains("`extensions` took") && !run.stderr.contains("`start` took"),
        "{}",
        run.stderr
    );
}

#[cfg(unix)]
#[test]
fn only_entries_that_are_the_users_alone_are_run() {
    use std::os::unix::fs::PermissionsExt;

    let project = with_own_cache();
    assert_eq!(compilations(&project), 1);
    for entry in cache_entries(&project) {
        for path in [entry.as_path(), entry.parent().unwrap()] {
            assert_eq!(fs::metadata(path).unwrap().permissions().mode() & 0o077, 0, "{}", path.display());
        }
        fs::set_permissions(entry, fs::Permissions::from_mode(0o666)).unwrap();
    }
    assert_eq!(compilations(&project), 1);
}

#[test]
fn an_unwritable_cache_costs_only_time() {
    let project = with_own_cache();
    fs::create_dir_all(project.home()).unwrap();
    fs::write(project.home().join("cache"), "a file, where the folder should be").unwrap();
    assert_eq!(compilations(&project), 1);
    assert_eq!(compilations(&project), 1);
}

#[test]
fn processes_can_fill_one_cache_together() {
    let first = with_own_cache();
    let second = with_own_cache();
    let second = second.with_env("XDG_CACHE_HOME", first.home().join("cache").to_str().unwrap());
    let runs: [Run; 2] = std::thread::scope(|scope| {
        let started = [&first, &second].map(|project| scope.spawn(move || project.run(&["ingest"]).ok()));
        started.map(|thread| thread.join().unwrap())
    });
    assert!(runs.iter().any(|run| run.stderr.contains(COMPILING)));
    assert_eq!(compilations(&second), 0);
}
