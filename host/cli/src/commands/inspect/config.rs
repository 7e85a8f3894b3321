//! `reigner inspect config`.

use reigner::inspect::{Inspector, Setting};
use serde_json::{Value, json};

use crate::flags::Common;
use crate::layout;
use crate::output::{self, Exit};

const GUARDRAILS: &str = "settings.";

pub fn run(project: &Inspector, common: &Common) -> anyhow::Result<Exit> {
    let (config, settings) = (project.config(), project.settings()?);
    let file = project.file().display().to_string();
    if common.json {
        output::json(
            &json!({ "name": config.name, "version": config.version, "file": file, "settings": settings }),
        )?;
        return Ok(Exit::Done);
    }

    layout::paragraph(&format!("{} v{}", config.name, config.version))?;
    layout::paragraph(&format!("config: {file}"))?;
    output::line("")?;
    for (label, model) in [("model", Some(&config.model)), ("oracle", config.oracle.as_ref())] {
        let Some(model) = model else { continue };
        let effort = model.effort.map(|effort| format!(" (effort={effort})")).unwrap_or_default();
        layout::paragraph(&format!("{label}: {model}{effort}"))?;
    }
    layout::paragraph(&format!("role.file: {}", config.role.file.display()))?;
    layout::paragraph(&format!("sessions.store_path: {}", config.sessions.store_path.display()))?;

    let (guardrails, others): (Vec<_>, _) = settings.iter().partition(|it| it.key.starts_with(GUARDRAILS));
    for (title, settings) in [("settings", guardrails), ("everything else", others)] {
        output::line("")?;
        layout::table([title, "value", "source"], 1, &settings.into_iter().map(row).collect::<Vec<_>>())?;
    }
    Ok(Exit::Done)
}

fn row(setting: &Setting) -> [String; 3] {
    let key = setting.key.strip_prefix(GUARDRAILS).unwrap_or(&setting.key);
    [key.to_owned(), flow(&setting.value), setting.source.to_owned()]
}

/// `value` much as YAML has it on one line.
fn flow(value: &Value) -> String {
    match value {
        Value::Null => "(not set)".to_owned(),
        Value::String(text) => text.clone(),
        Value::Array(items) => format!("[{}]", items.iter().map(flow).collect::<Vec<_>>().join(", ")),
        Value::Object(entries) => {
            let entries: Vec<_> =
                entries.iter().map(|(key, value)| format!("{key}: {}", flow(value))).collect();
            format!("{{{}}}", entries.join(", "))
        }
        other => other.to_string(),
    }
}
