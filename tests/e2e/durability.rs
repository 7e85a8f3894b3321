//! Whatever happened on the way, an ingest ends in the library that a clean one makes.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use proptest::prelude::*;
use proptest::test_runner::{RngAlgorithm, TestRng, TestRunner};
use serde_json::{Value, json};

use crate::model::{ScriptedModel, say};
use crate::project::Project;

const ARTIFACTS: &str = "library/artifacts";
const NAMES: [&str; 4] = ["a.md", "b.md", "a.txt", "deep/a.md"];
const TEXTS: [&str; 3] = [
    "# Otters\n\nOtters fish the river.\n",
    "# Herons\n\nHerons wade in the river.\n",
    "The river, the river.\n",
];

/// Everything below a folder, by its path. A folder has no content.
type Tree = BTreeMap<String, Option<Vec<u8>>>;

fn tree(root: &Path) -> Tree {
    let mut found = Tree::new();
    for entry in fs::read_dir(root).into_iter().flatten().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        found
            .extend(tree(&entry.path()).into_iter().map(|(below, bytes)| (format!("{name}/{below}"), bytes)));
        found.insert(name, fs::read(entry.path()).ok());
    }
    found
}

/// The text of everything below `folder` of the library, without what differs from one run to the next.
fn files(project: &Project, folder: &str) -> BTreeMap<String, String> {
    let mut found = tree(&project.path(ARTIFACTS).join(folder));
    found.remove(".generation");
    let text = |bytes: Option<Vec<u8>>| {
        let text = String::from_utf8(bytes.unwrap_or_default()).unwrap();
        text.split_inclusive('\n').filter(|line| !line.contains("\"written_at\"")).collect()
    };
    found.into_iter().map(|(name, bytes)| (name, text(bytes))).collect()
}

fn outcome(project: &Project) -> (BTreeMap<String, String>, Vec<Value>) {
    (files(project, ""), project.search("river otters herons"))
}

fn put(project: &Project, name: &str, text: &str) {
    project.write(&format!("library/raw/{name}"), text);
}

fn ingested(documents: &[(&str, &str)]) -> Project {
    let project = Project::new();
    // One document at a time, so that the Nth step is always the same one.
    project.write("extractors/pipeline.yaml", "extractor: { use: outline }\nconcurrency: 1\n");
    documents.iter().for_each(|(name, text)| put(&project, name, text));
    project.run(&["ingest"]).ok();
    project
}

#[derive(Clone, Debug)]
enum Change {
    Write(&'static str, &'static str),
    Rename(&'static str, &'static str),
    Delete(&'static str),
    /// Brings back the file that was last deleted or renamed.
    Restore,
    Ingest(&'static [&'static str]),
}

#[test]
fn any_history_ends_as_a_clean_ingest() {
    let name = || prop::sample::select(&NAMES[..]);
    let change = prop_oneof![
        (name(), prop::sample::select(&TEXTS[..])).prop_map(|(name, text)| Change::Write(name, text)),
        (name(), name()).prop_map(|(from, to)| Change::Rename(from, to)),
        name().prop_map(Change::Delete),
        Just(Change::Restore),
        Just(Change::Ingest(&["ingest"])),
        Just(Change::Ingest(&["ingest", "--prune"])),
    ];
    let config =
        ProptestConfig { cases: 8, max_shrink_iters: 20, failure_persistence: None, ..Default::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let result = runner.run(&prop::collection::vec(change, 8..16), |changes| {
        let start: Vec<_> = NAMES.into_iter().zip(TEXTS).chain([("kept.md", TEXTS[0])]).collect();
        let (project, mut now, mut gone) = (ingested(&start), BTreeMap::from_iter(start), Vec::new());
        for change in changes {
            match change {
                Change::Write(name, text) => now.extend([(name, text)]),
                Change::Rename(from, to) => {
                    let moved = now.remove_entry(from);
                    gone.extend(moved);
                    now.extend(moved.map(|(_, text)| (to, text)));
                }
                Change::Delete(name) => gone.extend(now.remove_entry(name)),
                Change::Restore => now.extend(gone.pop()),
                Change::Ingest(args) => drop(project.run(args).ok()),
            }
            fs::remove_dir_all(project.path("library/raw")).unwrap();
            now.iter().for_each(|(name, text)| put(&project, name, text));
        }
        project.run(&["ingest", "--prune"]).ok();
        prop_assert_eq!(outcome(&project), outcome(&ingested(&Vec::from_iter(now))));
        Ok(())
    });
    result.unwrap();
}

/// Fails each step in turn of an ingest that replaces one entity, adds one and removes one.
#[cfg(debug_assertions)]
fn check_every_step(failure: &str, check_run: impl Fn(crate::project::Run)) {
    let project = ingested(&[("changed.md", TEXTS[0]), ("gone.md", TEXTS[2]), ("kept.md", TEXTS[2])]);
    let clean = ingested(&[("changed.md", TEXTS[1]), ("new.md", TEXTS[0]), ("kept.md", TEXTS[2])]);
    put(&project, "changed.md", TEXTS[1]);
    put(&project, "new.md", TEXTS[0]);
    fs::remove_file(project.path("library/raw/gone.md")).unwrap();
    let ids = ["changed/v1", "gone/v1", "kept/v1", "new/v1"];
    let versions = ids.map(|id| [files(&project, id), files(&clean, id)]);
    let start = tree(&project.path(""));
    let expected = outcome(&clean);

    for step in 1.. {
        let mut command = project.command(&["ingest", "--prune"]);
        let run = crate::project::Run::of(command.env("REIGNER_FAILPOINT", format!("{failure}:{step}")));
        if run.code == 0 {
            assert!(step > 20, "only {step} steps");
            assert_eq!(outcome(&project), expected);
            return;
        }
        check_run(run);
        let wreck = tree(&project.path(""));

        let hits = project.search("river");
        for (id, versions) in ids.iter().zip(&versions) {
            let found = files(&project, id);
            assert!(versions.contains(&found), "step {step}: {id} is neither old nor new: {found:#?}");
            let hit = hits.iter().find(|hit| hit["path"] == format!("{id}/source.md"));
            let last_line = |text: &str| text.trim_end().lines().last().map(str::to_owned);
            assert_eq!(
                hit.and_then(|hit| last_line(hit["snippet"].as_str()?)),
                found.get("source.md").and_then(|text| last_line(text)),
                "step {step}: {id}"
            );
        }

        // The reader has mended some of it, and the next ingest must manage without that help.
        restore(&project, &wreck);
        project.run(&["ingest", "--prune"]).ok();
        assert_eq!(index_litter(&project), [""; 0], "step {step}");
        assert_eq!(outcome(&project), expected, "step {step}");
        restore(&project, &start);
    }
}

#[cfg(debug_assertions)]
fn restore(project: &Project, saved: &Tree) {
    fs::remove_dir_all(project.path("")).unwrap();
    for (name, content) in saved {
        match content {
            Some(bytes) => project.write(name, bytes),
            None => fs::create_dir_all(project.path(name)).unwrap(),
        }
    }
}

/// The index's temporary files, and those of segments that it does not list.
#[cfg(debug_assertions)]
fn index_litter(project: &Project) -> Vec<String> {
    let all = tree(&project.path(""));
    let folder = all.keys().find(|name| name.ends_with(".index")).unwrap();
    let listed = project.read(&format!("{folder}/meta.json")).replace('-', "");
    let is_litter = |name: &String| match name.split_once('.') {
        Some(("", rest)) => rest.starts_with("tmp"),
        parts => name != "meta.json" && !parts.is_some_and(|(segment, _)| listed.contains(segment)),
    };
    tree(&project.path(folder)).into_keys().filter(is_litter).collect()
}

#[cfg(debug_assertions)]
#[test]
fn a_kill_at_any_step_leaves_each_entity_old_or_new() {
    check_every_step("kill", |run| drop(run.exits(137)));
}

#[cfg(debug_assertions)]
#[test]
fn a_full_disk_at_any_step_is_named_and_loses_nothing() {
    check_every_step("full", |run| assert!(!run.says("No space left").stderr.contains("panicked")));
}

#[test]
fn a_file_torn_by_a_power_cut_is_written_again() {
    let project = ingested(&[("a.md", TEXTS[0])]);
    let expected = outcome(&project);
    for (name, kept) in [("source.md", 9), ("source.map.json", 0), ("document_summary", 0)] {
        let path = format!("{ARTIFACTS}/a/v1/{name}");
        project.write(&path, &project.read(&path)[..kept]);
        project.run(&["ingest"]).ok();
        assert_eq!(outcome(&project), expected, "{name}");
    }
    let summary = format!("{ARTIFACTS}/a/v1/document_summary");
    project.write(&summary, "Mine");
    project.run(&["ingest"]).ok();
    assert_eq!(project.read(&summary), "Mine", "an edit by hand is not damage");
}

#[test]
fn a_models_section_names_never_become_unchecked_paths() {
    let project = ingested(&[("a.md", TEXTS[0])]);
    project.write(
        "schema.yaml",
        "sections: [{ name: document_summary }, { name: '*' }, { name: 'sections/*' }]",
    );
    project.write("extractors/pipeline.yaml", "extractor: { use: llm }");
    let absolute = project.path("escaped").display().to_string();
    let climbing = ["../escaped", "sections/../../../../escaped", "..\\escaped", &absolute, "escaped\0"];
    for names in climbing.chunks(1).chain([&["source.md"][..], &["sections/a", "sections/a/b"]]) {
        let mut reply = json!({ "sections": { "document_summary": "Otters." } });
        names.iter().for_each(|name| reply["sections"][name] = json!("Planted."));
        let model = ScriptedModel::with(move |_| say(&reply.to_string()));
        project.use_model(&model);
        let run = project.run(&["ingest", "--force"]);
        assert!(!model.requests().is_empty() && [0, 1].contains(&run.code), "{run:?}");
        let all = tree(&project.path(""));
        let mut planted = all.iter().filter(|(_, bytes)| bytes.as_deref() == Some(b"Planted."));
        assert!(planted.all(|(name, _)| name.starts_with("library/artifacts/a/v1/")), "{names:?}");
        assert!(project.read("library/artifacts/a/v1/source.md").contains("Otters fish"), "{names:?}");
    }
}

#[cfg(unix)]
#[test]
fn nothing_is_written_through_a_link_in_the_library() {
    for (link, target) in [("a", ""), ("a/v1", "v1"), (".trash", ""), (".staging", ""), (".lock", "v1/notes")]
    {
        let project = ingested(&[("a.md", TEXTS[0])]);
        project.write("outside/v1/notes", "Mine.");
        project.write("outside/replaced/b/v1/notes", "Mine.");
        let before = tree(&project.path("outside"));
        let path = project.path(ARTIFACTS).join(link);
        let _ = fs::remove_dir_all(&path).or_else(|_| fs::remove_file(&path));
        std::os::unix::fs::symlink(project.path("outside").join(target), path).unwrap();
        put(&project, "a.md", TEXTS[1]);
        let run = project.run(&["ingest"]);
        assert_eq!(tree(&project.path("outside")), before, "{link}");
        // The staging folder is the writer's own to clear.
        drop(if link == ".staging" { run.ok() } else { run.says("it is a link") });
    }
}
