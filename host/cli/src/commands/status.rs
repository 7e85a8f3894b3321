//! `reigner status`.

use std::fmt;
use std::path::PathBuf;

use reigner_knowledge::{Filter, Folder, Knowledge};
use serde::Serialize;
use serde_json::json;

use crate::flags::Common;
use crate::output::{self, Exit, count, one_line};

#[derive(Serialize)]
struct Database {
    path: PathBuf,
    /// `None` if it cannot be read.
    runs: Option<usize>,
}

impl Database {
    fn read(knowledge: &Knowledge, path: PathBuf, global: bool) -> Self {
        let runs = knowledge.runs(&Filter { days: u32::MAX, agent: None, stage: None, global });
        let runs = runs.inspect_err(|error| output::warning(&error.to_string()));
        Self { path, runs: runs.ok().map(|runs| runs.len()) }
    }
}

impl fmt::Display for Database {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let runs = self.runs.map_or("unusable".to_owned(), |runs| count(runs, "run"));
        write!(f, "{} ({runs})", self.path.display())
    }
}

pub fn run(common: &Common) -> anyhow::Result<Exit> {
    let knowledge = common.knowledge()?;
    let Knowledge { root, config, .. } = &knowledge;
    let folder = knowledge.folder().ok();
    let exists = folder.as_ref().is_some_and(Folder::exists);
    let files = folder.as_ref().map(Folder::list).unwrap_or_default();
    let entries: usize = files.iter().filter_map(|file| file.entries).sum();
    let project = knowledge.project_database().map(|path| Database::read(&knowledge, path, false));
    let user = Database::read(&knowledge, knowledge.user_database(), true);
    let result = json!({
        "project_root": root,
        "knowledge": {
            "enabled": config.enabled, "auto_update": config.auto_update, "path": folder.as_ref().map(Folder::path),
            "exists": exists, "files": files.len(), "entries": entries,
        },
        "telemetry": { "project": project, "user": user },
    });

    let root = root.as_ref().map_or("none: this is not in a project".into(), |root| root.to_string_lossy());
    let contents = format!("{}, {}", count(files.len(), "file"), count(entries, "entry"));
    let contents = if exists { &contents } else { "not made yet" };
    let learning = match (config.enabled, config.auto_update) {
        (false, _) => "off, by REIGNER_KNOWLEDGE or knowledge.enabled",
        (true, false) => "on; lessons are written only by `analyze --update-knowledge`",
        (true, true) => "on",
    };
    let rows = [
        ("Project root:", Some(root.into_owned())),
        ("Knowledge:", folder.map(|folder| format!("{} ({contents})", folder.path().display()))),
        ("Learning:", Some(learning.to_owned())),
        ("Project telemetry:", project.map(|database| database.to_string())),
        ("User telemetry:", Some(user.to_string())),
    ];
    let lines = rows.into_iter().filter_map(|(name, value)| Some(format!("{name:19}{}", one_line(&value?))));
    common.report(&result, lines.collect::<Vec<_>>().join("\n"))
}
