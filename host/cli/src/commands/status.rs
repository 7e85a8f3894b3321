//! `reigner status`.

use std::path::Path;

use reigner_knowledge::{Filter, Folder};
use serde_json::json;

use crate::flags::Common;
use crate::output::{self, Exit, count, one_line};

pub fn run(common: &Common) -> anyhow::Result<Exit> {
    let knowledge = common.knowledge()?;
    let folder = knowledge.folder().ok();
    let files = folder.as_ref().map(Folder::list).unwrap_or_default();
    let entries: usize = files.iter().filter_map(|file| file.entries).sum();
    let database = |path: &Path, global| {
        let runs = knowledge.runs(&Filter { days: u32::MAX, agent: None, stage: None, global });
        let runs = runs.inspect_err(|error| output::warning(&error.to_string())).ok().map(|runs| runs.len());
        let words =
            format!("{} ({})", path.display(), runs.map_or("unusable".to_owned(), |runs| count(runs, "run")));
        (json!({ "path": path, "runs": runs }), words)
    };
    let (project, user) = (
        knowledge.project_database().map(|path| database(&path, false)),
        database(&knowledge.user_database(), true),
    );
    let (config, exists) = (&knowledge.config, folder.as_ref().is_some_and(Folder::exists));
    if common.json {
        output::json(&json!({
            "project_root": knowledge.root,
            "knowledge": {
                "enabled": config.enabled, "auto_update": config.auto_update, "path": folder.as_ref().map(Folder::path),
                "exists": exists, "files": files.len(), "entries": entries,
            },
            "telemetry": { "project": project.map(|(json, _)| json), "user": user.0 },
        }))?;
        return Ok(Exit::Done);
    }
    let held = if exists {
        format!("{}, {}", count(files.len(), "file"), count(entries, "entry"))
    } else {
        "not made yet".to_owned()
    };
    let learning = match (config.enabled, config.auto_update) {
        (false, _) => "off, by REIGNER_KNOWLEDGE or knowledge.enabled",
        (true, false) => "on; lessons are written only by `analyze --update-knowledge`",
        (true, true) => "on",
    };
    for (name, value) in [
        (
            "Project root",
            Some(
                knowledge
                    .root
                    .as_ref()
                    .map_or("none: this is not in a project".to_owned(), |root| root.display().to_string()),
            ),
        ),
        ("Knowledge", folder.map(|folder| format!("{} ({held})", folder.path().display()))),
        ("Learning", Some(learning.to_owned())),
        ("Project telemetry", project.map(|(_, words)| words)),
        ("User telemetry", Some(user.1)),
    ] {
        value
            .map(|value| output::line(format_args!("{:19}{}", format!("{name}:"), one_line(&value))))
            .transpose()?;
    }
    Ok(Exit::Done)
}
