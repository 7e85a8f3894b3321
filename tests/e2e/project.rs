//! A scratch project, and the binary run inside it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

use crate::model::ScriptedModel;

pub struct Project {
    scratch: TempDir,
    env: Vec<(String, String)>,
}

/// What one command did.
#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Project {
    /// An empty folder, with no project in it.
    pub fn empty() -> Self {
        let project = Self { scratch: TempDir::new().unwrap(), env: Vec::new() };
        fs::create_dir(project.path("")).unwrap();
        project
    }

    /// The `document_qa` recipe with the offline model, and no documents.
    pub fn new() -> Self {
        let project = Self::empty();
        project.run(&["init", ".", "--recipe", "document_qa", "--model", "offline"]).ok();
        project
    }

    /// As [`Self::new`], with these files written to `library/raw` and ingested.
    pub fn with_documents(documents: &[(&str, &str)]) -> Self {
        let project = Self::new();
        for (name, text) in documents {
            project.write(&format!("library/raw/{name}"), text);
        }
        project.run(&["ingest"]).ok();
        project
    }

    /// Sets a variable for every later command.
    pub fn with_env(mut self, name: &str, value: &str) -> Self {
        self.env.push((name.to_owned(), value.to_owned()));
        self
    }

    /// Gives it a cache that no other test uses, at `cache` in [`Self::home`].
    pub fn with_own_cache(self) -> Self {
        let cache = self.home().join("cache");
        self.with_env("XDG_CACHE_HOME", cache.to_str().unwrap())
    }

    pub fn path(&self, below: &str) -> PathBuf {
        self.scratch.path().join("project").join(below)
    }

    /// `$REIGNER_HOME`, which is outside the project.
    pub fn home(&self) -> PathBuf {
        self.scratch.path().join("home")
    }

    pub fn write(&self, below: &str, content: impl AsRef<[u8]>) {
        let path = self.path(below);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn read(&self, below: &str) -> String {
        fs::read_to_string(self.path(below)).unwrap_or_else(|error| panic!("{below}: {error}"))
    }

    /// Replaces the first `from` in a file, which must hold it.
    pub fn edit(&self, below: &str, from: &str, to: &str) {
        let text = self.read(below);
        assert!(text.contains(from), "{below} lacks {from:?}:\n{text}");
        self.write(below, text.replacen(from, to, 1));
    }

    /// Replaces the top-level block of `reigner.yaml` that `block` starts with, or adds it.
    pub fn configure(&self, block: &str) {
        let key = format!("{}:", block.split(':').next().unwrap());
        let mut inside = false;
        let text = self.read("reigner.yaml");
        let kept = text.lines().filter(|line| {
            inside = line.starts_with(&key) || (inside && !line.starts_with(char::is_alphabetic));
            !inside
        });
        self.write("reigner.yaml", format!("{}\n{block}\n", kept.collect::<Vec<_>>().join("\n")));
    }

    /// Makes `model` the project's model.
    pub fn use_model(&self, model: &ScriptedModel) {
        self.configure(&format!(
            "model: {{ provider: openai_compatible, name: scripted, base_url: '{}' }}",
            model.url
        ));
    }

    /// The binary, in the project's folder, with none of the developer's keys or settings.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_reigner"));
        let personal = ["OPENAI_", "ANTHROPIC_", "GOOGLE_", "GEMINI_", "REIGNER_", "OTEL_", "CLICOLOR"];
        for (name, _) in std::env::vars_os() {
            let upper = name.to_string_lossy().to_uppercase();
            if personal.iter().any(|prefix| upper.starts_with(prefix)) || upper.ends_with("_PROXY") {
                command.env_remove(name);
            }
        }
        // All tests share one cache, so that each component is compiled once.
        command.env("XDG_CACHE_HOME", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
        // No test may depend on whether Tesseract is installed.
        command.env("REIGNER_TESSERACT", self.home().join("no-tesseract"));
        command.env("DOCKER_CONFIG", self.home().join("docker"));
        command.env("REIGNER_HOME", self.home()).envs(self.env.iter().cloned());
        command.args(args).current_dir(self.path("")).stdin(Stdio::null());
        command
    }

    pub fn run(&self, args: &[&str]) -> Run {
        Run::of(&mut self.command(args))
    }

    /// Runs `tool call`.
    pub fn tool(&self, name: &str, args: Value) -> Run {
        self.run(&["tool", "call", name, &args.to_string()])
    }

    /// Runs `chat --print --json`.
    pub fn chat(&self, question: &str) -> Run {
        self.run(&["chat", "--print", question, "--json"])
    }

    /// The hits of `search --json`.
    pub fn search(&self, query: &str) -> Vec<Value> {
        self.run(&["search", "--json", "--", query]).ok().json()["hits"].as_array().unwrap().clone()
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that stdout holds `text`.
    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text),
            "stdout lacks {text:?}:\n{}\nstderr:\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    /// Asserts that stderr holds `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stderr.contains(text),
            "stderr lacks {text:?}:\n{}\nstdout:\n{}",
            self.stderr,
            self.stdout
        );
        self
    }

    /// Stdout as one JSON value.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }

    /// Stdout as one JSON value to a line.
    pub fn events(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// The events of one `type`.
    pub fn events_of(&self, kind: &str) -> Vec<Value> {
        self.events().into_iter().filter(|event| event["type"] == kind).collect()
    }
}
