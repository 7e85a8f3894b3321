//! Builds by a command in `plugin.toml`, what makes a build stale, and the options of `plugin test`.
#![cfg(unix)]

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::time::{Duration, UNIX_EPOCH};

use serde_json::Value;

use crate::frozen::thaw;
use crate::guests::component;
use crate::project::Project;
use crate::registry::Registry;

/// As with a toolchain that saves an interpreter's memory, no two builds are alike: each ends in a custom section with
/// the shell's process id.
const MANIFEST: &str = r#"name = "acts"
version = "1.0.0"

[build]
command = '''
[ -f ../shared/rules.txt ]
echo built >> ../builds.log
{ cat ../compiled.wasm; printf '\000\012\001x%08d' $$; } > out.wasm
'''
inputs = ["../shared/*.txt", "src"]
output = "out.wasm"

[requests]
state = true
"#;

const CASES: &str = "cases:
  - { name: says hello, load: a.act, text: say hello, expect: { contains: hello } }
  - { name: says hello again, load: b.act, expect: { contains: again } }
  - { name: Panics, load: a.act, text: panic no rows, expect: { failure: failed, contains: no rows } }
";

fn with_plugin(project: Project) -> Project {
    project.write("compiled.wasm", component("unruly"));
    project.write("shared/rules.txt", "one");
    project.write("acts/src/main.zig", "one");
    project.write("acts/plugin.toml", MANIFEST);
    project.write("acts/plugin.test.yaml", CASES);
    project.write("acts/b.act", "say again");
    project
}

fn builds(project: &Project) -> usize {
    project.read("builds.log").lines().count()
}

#[test]
fn a_command_builds_again_only_when_an_input_has_changed() {
    let project = with_plugin(Project::empty());
    let registry = Registry::start();
    let publish = |what, tag| project.run(&["plugin", "publish", what, &registry.reference(tag)]);
    project.run(&["plugin", "test", "acts"]).ok().prints("3 passed");
    let built = fs::read(project.path("acts/plugin.wasm")).unwrap();
    assert!(!String::from_utf8_lossy(&built).contains("builds.log"));

    // A retried release.
    publish("acts", "acts:1").ok();
    project.write("shared/rules.txt", "one");
    project.write("shared/notes.md", "not an input");
    project.run(&["plugin", "build", "acts"]).ok();
    publish("acts/plugin.wasm", "acts:1").ok().prints("Already published");
    assert_eq!(builds(&project), 1);

    project.write("acts/README.md", "Acts.");
    publish("acts/plugin.wasm", "acts:2").exits(2).says("the README has changed");
    project.write("shared/more.txt", "new");
    publish("acts/plugin.wasm", "acts:2").exits(2).says("../shared/more.txt has changed");
    publish("acts", "acts:2").ok();
    assert_eq!(builds(&project), 2);

    // A failed build publishes nothing, and keeps the last good component.
    let good = fs::read(project.path("acts/plugin.wasm")).unwrap();
    fs::remove_file(project.path("shared/rules.txt")).unwrap();
    publish("acts", "acts:3").exits(1).says("failed");
    assert!(registry.manifest("acts:3").is_none());
    assert_eq!(fs::read(project.path("acts/plugin.wasm")).unwrap(), good);
}

#[test]
fn a_release_is_retried_from_another_build_but_that_signs_nothing() {
    let project = with_plugin(Project::empty().with_env("COSIGN_PASSWORD", "secret"));
    let registry = Registry::start();
    let publish = |tag, flags: &[&str]| {
        project.run(&[&["plugin", "publish", "acts", &registry.reference(tag)], flags].concat())
    };
    project.run(&["plugin", "keygen", "ours"]).ok();
    let signed = ["--key", "ours.key"];
    publish("unsigned:1", &[]).ok();
    publish("signed:1", &signed).ok();
    let first = registry.manifest("signed:1");

    fs::remove_file(project.path("acts/plugin.wasm")).unwrap();
    publish("signed:1", &signed).ok().prints("Already published").says("another build of the same sources");
    assert_eq!(registry.manifest("signed:1"), first);
    publish("unsigned:1", &[]).ok().prints("Already published");
    publish("unsigned:1", &signed).exits(1).says("already exists");
    project.write("acts/src/target/main.zig", "new");
    publish("signed:1", &signed).exits(1).says("already exists");
}

#[test]
fn a_restored_backup_looks_new_to_a_tool_that_goes_by_time() {
    let project = with_plugin(Project::empty());
    let like_make = "[ src/main.zig -nt ../builds.log ] && echo remade >> ../builds.log; echo built";
    project.write("builds.log", "");
    project.edit("acts/plugin.toml", "echo built", like_make);
    project.run(&["plugin", "build", "acts"]).ok();

    project.write("builds.log", "");
    project.write("acts/src/main.zig", "restored");
    for (file, seconds) in [("acts/src/main.zig", 1), ("builds.log", 2)] {
        let file = fs::File::open(project.path(file)).unwrap();
        file.set_modified(UNIX_EPOCH + Duration::from_secs(seconds)).unwrap();
    }
    project.run(&["plugin", "build", "acts"]).ok();
    assert_eq!(project.read("builds.log"), "remade\nbuilt\n");
}

#[test]
fn an_old_output_does_not_pass_for_a_new_one() {
    let project = with_plugin(Project::empty());
    project.write("acts/out.wasm", component("unruly"));
    project.edit("acts/plugin.toml", "> out.wasm", "> other.wasm");
    project.run(&["plugin", "build", "acts"]).exits(1).says("check `output`");
    assert!(project.path("acts/out.wasm").exists());
}

#[test]
fn a_component_that_was_packed_by_hand_is_tested_as_it_is() {
    let project = with_plugin(Project::empty());
    project.write("acts/plugin.toml", "name = 'acts'\nversion = '1.0.0'");
    project.write("acts/package.json", "{}");
    let pack =
        ["plugin", "pack", "compiled.wasm", "--manifest", "acts/plugin.toml", "-o", "acts/plugin.wasm"];
    project.run(&pack).ok();
    project.run(&["plugin", "test", "acts"]).ok().prints("3 passed");
}

#[test]
fn a_mistake_in_the_build_table_is_named() {
    let project = with_plugin(Project::empty());
    for (from, to, code, message) in [
        ("\"src\"", "\"scr\"", 2, "`scr` in `inputs` matches no file"),
        ("output = \"out.wasm\"", "", 2, "needs all of `command`"),
        ("output = \"out.wasm\"", "output = \"./plugin.wasm\"", 2, "cannot be plugin.wasm"),
        ("inputs", "input", 2, "line 10: unknown field `input`"),
        ("state = true", "stat = true", 2, "line 14: unknown field `stat`"),
        ("> out.wasm", "> other.wasm", 1, "check `output`"),
        ("../builds.log", "src/main.zig; : > out.wasm", 1, "src/main.zig changed during each of 3 builds"),
    ] {
        project.write(
            "acts/plugin.toml",
            format!("\u{feff}{}", MANIFEST.replace(from, to).replace('\n', "\r\n")),
        );
        project.run(&["plugin", "build", "acts"]).exits(code).says(message);
        assert!(!project.path("acts/plugin.wasm").exists());
    }
}

#[test]
fn another_build_of_the_same_sources_extracts_nothing_again() {
    let project = with_plugin(Project::new());
    project.write("library/raw/hours.md", "The shop opens at nine.");
    project
        .write("schema.yaml", "entity_path: '{entity_id}/{version}'\nsections: [{ name: document_summary }]");
    project.write("extractors/pipeline.yaml", "extractor: ./acts/plugin.wasm");
    let build_and_ingest = || {
        let built = project.run(&["plugin", "build", "acts", "--force", "--json"]).ok().json();
        project.run(&["ingest"]).ok();
        let stored = project.read("library/artifacts/hours/v1/extraction_meta.json");
        (built["digest"].clone(), stored.parse::<Value>().unwrap()["extractor"].clone())
    };
    let (first_digest, first) = build_and_ingest();
    let (second_digest, second) = build_and_ingest();
    assert_ne!(first_digest, second_digest);
    assert_eq!(first, second);
    project.write("acts/src/main.zig", "two");
    assert_ne!(build_and_ingest().1, second);
}

#[test]
fn cases_are_picked_by_name_and_may_use_other_plugins() {
    let project = with_plugin(Project::empty());
    let test = |flags: &[&str]| project.run(&[&["plugin", "test", "acts"], flags].concat());
    test(&["--case", "hello"]).ok().prints("2 passed");
    test(&["--case", "says hello", "--case", "panics"]).ok().prints("✓ says hello\n✓ Panics\n\n2 passed");
    test(&["--case", "panicks"]).exits(2).says("Did you mean `Panics`");

    project.write("other/plugin.wasm", component("medley"));
    project.write(
        "other/plugin.test.yaml",
        "schema: { entity_path: '{entity_id}', sections: [{ name: document_summary }] }
loaders: [../acts]
cases:
  - { extractor: ../compiled.wasm, extract: a.act, text: say rye, expect: { contains: RYE } }
  - { extractor: outline, extract: a.act, text: say rye bread, expect: { contains: rye bread, lacks: say } }",
    );
    project.write("shared/rules.txt", "two");
    project.run(&["plugin", "test", "other"]).ok().prints("2 passed");
    assert_eq!(builds(&project), 2);
    project.edit("other/plugin.test.yaml", "../acts", "../absent");
    project.run(&["plugin", "test", "other"]).exits(2).says("absent");
}

/// If the digest of the same sources changed with a release, every library would be extracted again.
#[test]
fn a_build_of_1_1_is_current_and_its_sources_keep_their_digest() {
    let project = thaw("1.1/author");
    let source = || {
        let component = fs::read(project.path("words/plugin.wasm")).unwrap();
        let text = String::from_utf8_lossy(&component).into_owned();
        text.rsplit_once(r#""source":""#).unwrap().1[..64].to_owned()
    };
    let frozen = source();
    // Its command cannot work yet, so this passes only with no build.
    project.run(&["plugin", "test", "words"]).ok().prints("1 passed");
    fs::rename(project.path("words/plugin.wasm"), project.path("compiled.wasm")).unwrap();
    project.run(&["plugin", "build", "words"]).ok().says("Running cp");
    assert_eq!(source(), frozen);
}

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

#[test]
fn watch_runs_again_after_each_edit_and_outlasts_mistakes() {
    let project = with_plugin(Project::empty());
    let (output, writer) = std::io::pipe().unwrap();
    let mut command = project.command(&["plugin", "test", "acts", "--watch"]);
    let _watch =
        Running(command.stdout(writer.try_clone().unwrap()).stderr(Stdio::from(writer)).spawn().unwrap());
    drop(command);
    let mut lines = BufReader::new(output).lines().map(Result::unwrap);
    let mut expect = |text: &str| {
        let run: Vec<_> = lines.by_ref().take_while(|line| !line.starts_with("Waiting")).collect();
        assert!(run.iter().any(|line| line.contains(text)), "{run:#?}");
    };
    expect("3 passed");
    project.write("acts/b.act", "say something else");
    expect("2 passed, 1 failed");
    project.write("acts/plugin.test.yaml", "cases: []");
    expect("it has no cases");
    project.write("acts/plugin.test.yaml", CASES.replace("contains: again", "contains: else"));
    expect("3 passed");
    assert_eq!(builds(&project), 1);
    project.write("shared/rules.txt", "three");
    expect("Building");
    assert_eq!(builds(&project), 2);
}

#[test]
fn wit_writes_the_interface_and_replaces_nothing_else() {
    let project = Project::empty();
    for _ in 0..2 {
        project.run(&["plugin", "wit", "deps/reigner"]).ok().prints("worlds.wit");
    }
    assert_eq!(project.read("deps/reigner/exports.wit"), include_str!("../../wit/exports.wit"));
    project.write("mine/common.wit", "mine");
    project.run(&["plugin", "wit", "mine"]).exits(2).says("common.wit exists");
    assert_eq!(project.path("mine").read_dir().unwrap().count(), 1);
}
