//! The flags that several commands share.

use std::fmt::Display;
use std::path::PathBuf;
use std::str::FromStr;

use clap::Args;
use reigner::{ModelSpec, Project};
use reigner_core::config::CONFIG_FILE;
use reigner_knowledge::Knowledge;
use serde::Serialize;

use crate::output::{self, Exit};

#[derive(Args)]
#[command(next_help_heading = "Common options")]
pub struct Common {
    /// The project's config [default: the nearest reigner.yaml]
    #[arg(short, long, global = true, value_name = "PATH")]
    pub config: Option<PathBuf>,
    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,
}

impl Common {
    pub fn project(&self) -> Result<Project, reigner::Error> {
        self.config.as_ref().map_or_else(|| Project::find("."), Project::open)
    }

    /// `None` if no config was named, and the current folder is in no project.
    pub fn project_if_any(&self) -> Result<Option<Project>, reigner::Error> {
        let here = std::env::current_dir().unwrap_or_default();
        let is_inside = here.ancestors().any(|folder| folder.join(CONFIG_FILE).is_file());
        (is_inside || self.config.is_some()).then(|| self.project()).transpose()
    }

    /// Prints a command's result: `value` with `--json`, and otherwise `text`, which must be inert.
    pub fn report(&self, value: &impl Serialize, text: impl Display) -> anyhow::Result<Exit> {
        if self.json { output::json(value) } else { output::line(text) }?;
        Ok(Exit::Done)
    }

    /// Unlike [`Self::project`], this needs no `reigner.yaml`.
    pub fn knowledge(&self) -> Result<Knowledge, reigner::Error> {
        self.config
            .as_ref()
            .map_or_else(|| Project::knowledge_around(".".as_ref()), |file| Project::open(file)?.knowledge())
    }
}

#[derive(Args)]
pub struct ScopeFlag {
    /// Use only the documents whose path below the source folder matches; repeat it for more, or start with ! to leave some out
    #[arg(long = "in", value_name = "GLOB")]
    pub globs: Vec<String>,
}

#[derive(Args)]
pub struct ModelFlag {
    /// The model to use: PROVIDER:NAME, ollama:NAME, or offline
    #[arg(long, value_name = "MODEL")]
    model: Option<TypedModel>,
}

/// A model, with the text that named it.
#[derive(Clone)]
struct TypedModel {
    text: String,
    spec: ModelSpec,
}

impl FromStr for TypedModel {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Ok(Self { text: text.to_owned(), spec: text.parse()? })
    }
}

impl ModelFlag {
    pub fn spec(&self) -> Option<&ModelSpec> {
        self.model.as_ref().map(|model| &model.spec)
    }

    /// The flag's value as it was typed.
    pub fn text(&self) -> Option<&str> {
        self.model.as_ref().map(|model| model.text.as_str())
    }

    pub fn is_offline(&self) -> bool {
        self.spec().is_some_and(ModelSpec::is_offline)
    }

    pub fn apply(&self, project: Project) -> Project {
        match self.spec() {
            Some(model) => project.with_model(model.clone()),
            None => project,
        }
    }
}
