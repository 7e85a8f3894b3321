//! `reigner inspect config`.

use reigner::Project;
use reigner_core::yaml;
use serde::Serialize;
use serde_json::{Value, json};

use crate::flags::Common;
use crate::layout;
use crate::output::{self, Exit};

const SETTINGS_PREFIX: &str = "settings.";
const HIDDEN: &str = "(hidden)";
/// A text setting of a plugin is hidden if its name holds one of these.
const SECRET_WORDS: [&str; 6] = ["key", "token", "secret", "password", "auth", "credential"];

/// One value of the resolved config.
#[derive(Serialize)]
struct Setting {
    /// With dots, as in `settings.max_iterations`.
    key: String,
    value: Value,
    /// `file` or `default`.
    source: &'static str,
}

pub fn run(project: &Project, common: &Common) -> anyhow::Result<Exit> {
    let config = project.config();
    let settings = settings(project)?;
    let file = project.config_file().display().to_string();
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
    layout::paragraph(&match config.storage {
        Some(_) => format!("storage: {}", project.session_store().log()),
        None => format!("sessions.store_path: {}", config.sessions.store_path.display()),
    })?;

    let (limits, others): (Vec<_>, _) = settings.iter().partition(|it| it.key.starts_with(SETTINGS_PREFIX));
    for (title, settings) in [("settings", limits), ("everything else", others)] {
        output::line("")?;
        layout::table([title, "value", "source"], 1, &settings.into_iter().map(row).collect::<Vec<_>>())?;
    }
    Ok(Exit::Done)
}

fn row(setting: &Setting) -> [String; 3] {
    let key = setting.key.strip_prefix(SETTINGS_PREFIX).unwrap_or(&setting.key);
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

/// Every setting, in the order of the config's blocks, with whatever may be a secret hidden.
fn settings(project: &Project) -> anyhow::Result<Vec<Setting>> {
    let mut resolved = serde_json::to_value(project.config())?;
    // In the file, the oracle's name is under the key `model`.
    if let Value::Object(oracle) = &mut resolved["oracle"] {
        let rename = |(key, value)| (if key == "name" { "model".to_owned() } else { key }, value);
        *oracle = std::mem::take(oracle).into_iter().map(rename).collect();
    }
    let mut settings = Vec::new();
    flatten("", &resolved, Some(&yaml::load(project.config_file())?), &mut settings);
    for Setting { key, value, .. } in &mut settings {
        let Value::String(text) = value else { continue };
        // People paste the secret itself where its variable's name belongs.
        let is_pasted = key.ends_with("_env") && !is_variable(project, text);
        *text = if is_pasted { HIDDEN.to_owned() } else { without_login_or_query(text) };
    }
    Ok(settings)
}

fn is_variable(project: &Project, name: &str) -> bool {
    project.env().get(name).is_some()
        || name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_')
}

/// An address may carry a password, or a key in its query. Any other text is returned as it is.
fn without_login_or_query(text: &str) -> String {
    let Some((scheme, rest)) = text.split_once("://") else { return text.to_owned() };
    let rest = rest.split(['?', '#']).next().unwrap_or_default();
    let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    format!("{scheme}://{}{path}", authority.rsplit('@').next().unwrap_or_default())
}

/// Adds a setting for each value in `resolved`. `written` is the same place in the file, if the file has it.
fn flatten(key: &str, resolved: &Value, written: Option<&Value>, settings: &mut Vec<Setting>) {
    let value = match (resolved, written) {
        (Value::Object(block), _) if !block.is_empty() => {
            for (name, value) in block {
                let key = if key.is_empty() { name.clone() } else { format!("{key}.{name}") };
                flatten(&key, value, written.and_then(|written| written.get(name)), settings);
            }
            return;
        }
        // Resolved, a plugin's entry spells out every grant that it lacks.
        (Value::Array(_), Some(list @ Value::Array(_))) => without_secrets(list),
        _ => resolved.clone(),
    };
    let source = if written.is_some_and(|written| !written.is_null()) { "file" } else { "default" };
    settings.push(Setting { key: key.to_owned(), value, source });
}

fn without_secrets(value: &Value) -> Value {
    let entry = |(name, value): (&String, &Value)| {
        let lower = name.to_lowercase();
        let is_secret = value.is_string() && SECRET_WORDS.iter().any(|word| lower.contains(word));
        (name.clone(), if is_secret { json!(HIDDEN) } else { without_secrets(value) })
    };
    match value {
        Value::Array(items) => items.iter().map(without_secrets).collect(),
        Value::Object(entries) => Value::Object(entries.iter().map(entry).collect()),
        Value::String(text) if is_url_with_secret(text) => json!(HIDDEN),
        other => other.clone(),
    }
}

/// Whether `text` is an address with a login or a query, either of which may be a secret.
fn is_url_with_secret(text: &str) -> bool {
    let Some((_, rest)) = text.split_once("://") else { return false };
    rest.contains('?') || rest.split('/').next().is_some_and(|authority| authority.contains('@'))
}
