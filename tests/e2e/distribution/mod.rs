//! A team's use of registry plugins: adding, pinning, fetching, vendoring and updating them.

mod add;
mod discover;
mod pins;
mod review;
mod update;

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::guests::{component, with_manifest};
use crate::project::{Project, Run};
use crate::registry::{Registry, digest};

const CONFIG: &str = "\
# The team's project.
name: team
model: { provider: offline, name: offline }

tools:
  artifacts: {}
  custom: []   # reviewed by Ops
";
const FILES: [&str; 3] = ["reigner.yaml", "reigner.lock", "extractors/pipeline.yaml"];

/// A registry, and a project with a cache of its own.
struct Team {
    registry: Registry,
    project: Project,
}

fn plugin(name: &str, version: &str, requests: &str) -> Vec<u8> {
    with_manifest(component(name), &format!("name = '{name}'\nversion = '{version}'\n[requests]\n{requests}"))
}

impl Team {
    fn new() -> Self {
        let project = Project::new();
        project.write("reigner.yaml", CONFIG);
        let cache = project.home().with_file_name("cache");
        Self {
            registry: Registry::start(),
            project: project.with_env("XDG_CACHE_HOME", cache.to_str().unwrap()),
        }
    }

    /// With `errand` 1.0.0 added.
    fn with_errand(requests: &str) -> Self {
        let team = Self::new();
        team.plugin(&["add", &team.publish("errand", "1.0.0", requests), "--yes"]).ok();
        team
    }

    /// Tags it with its version, and returns its reference.
    fn publish(&self, name: &str, version: &str, requests: &str) -> String {
        let tagged = format!("acme/{name}:{version}");
        self.registry.push(&tagged, &plugin(name, version, requests));
        self.registry.reference(&tagged)
    }

    fn plugin(&self, args: &[&str]) -> Run {
        self.project.run(&[&["plugin"], args].concat())
    }

    /// Runs `plugin`, and asserts that it leaves the project's files as they were.
    #[track_caller]
    fn unchanged_by(&self, args: &[&str]) -> Run {
        let files = || FILES.map(|file| fs::read(self.project.path(file)).ok());
        let before = files();
        let run = self.plugin(args);
        assert!(before == files(), "{args:?} changed the project: {run:#?}");
        run
    }

    /// Calls `errand` with a verb and up to two arguments.
    fn act(&self, order: &str) -> Run {
        let mut words = order.split(' ').chain([""; 2]);
        self.project.tool("act", json!({ "verb": words.next(), "a": words.next(), "b": words.next() }))
    }

    /// The first plugin of `inspect plugins`.
    fn wired(&self) -> Value {
        self.project.run(&["inspect", "plugins", "--json"]).ok().json()["plugins"][0].clone()
    }

    fn downloads(&self) -> PathBuf {
        self.project.home().with_file_name("cache").join("reigner/packages")
    }

    /// As a colleague's machine is.
    fn forget_downloads(&self) {
        fs::remove_dir_all(self.downloads()).unwrap();
    }
}

/// Where the cache or a vendor folder keeps `bytes`.
fn stored(store: &Path, bytes: &[u8]) -> PathBuf {
    store.join("v1").join(digest(bytes).replace(':', "/"))
}
