//! How a project resolves, for `reigner inspect`. Nothing here needs a key or calls a model.

use std::path::{Path, PathBuf};

use reigner_agent::Agent;
use reigner_core::config::{Config, ModelSpec};
use reigner_core::skill::SkillSpec;
use reigner_core::tool::ToolSpec;
use reigner_core::yaml;
use reigner_library::{Artifact, IndexHealth, Library, Manifest};
use reigner_sandbox::Export;
use serde::Serialize;
use serde_json::{Value, json};

use crate::{Error, Harness, Project};

const HIDDEN: &str = "(hidden)";
/// A text setting of a plugin is hidden if its name holds one of these.
const SECRET_WORDS: [&str; 6] = ["key", "token", "secret", "password", "auth", "credential"];

/// A read-only view of a project.
pub struct Inspector(pub Project);

/// One value of the resolved config.
#[derive(Debug, Serialize)]
pub struct Setting {
    /// With dots, as in `settings.max_iterations`.
    pub key: String,
    pub value: Value,
    /// `file` or `default`.
    pub source: &'static str,
}

#[derive(Debug, Serialize)]
pub struct RoleReport {
    pub file: PathBuf,
    pub role: String,
    pub skills: Vec<SkillSpec>,
}

#[derive(Debug, Serialize)]
pub struct ToolReport {
    #[serde(flatten)]
    pub spec: ToolSpec,
    /// The loop handles it itself.
    pub pseudo: bool,
}

#[derive(Debug, Serialize)]
pub struct EntityReport {
    pub id: String,
    pub manifest: Option<Manifest>,
    pub artifacts: Vec<Artifact>,
}

impl Inspector {
    pub fn file(&self) -> &Path {
        &self.0.file
    }

    pub fn config(&self) -> &Config {
        &self.0.config
    }

    /// Every setting, in the order of the config's blocks, with whatever may be a secret hidden.
    pub fn settings(&self) -> Result<Vec<Setting>, Error> {
        let config = &self.0.config;
        let mut resolved = serde_json::to_value(config)
            .map_err(|error| Error::Failed(format!("{}: {error}", self.file().display())))?;
        resolved["model"] = self.model_block(&config.model, "name");
        resolved["oracle"] = json!(config.oracle.as_ref().map(|oracle| self.model_block(oracle, "model")));
        let mut settings = Vec::new();
        flatten("", &resolved, Some(&yaml::load(self.file())?), &mut settings);
        Ok(settings)
    }

    fn model_block(&self, model: &ModelSpec, name_key: &str) -> Value {
        // An address may carry a password or a key in its query.
        let address = model
            .base_url
            .as_ref()
            .map(|url| format!("{}{}", url.origin().ascii_serialization(), url.path()));
        // People paste the key itself where its variable's name belongs.
        let is_name = |name: &str| {
            self.0.env.get(name).is_some()
                || name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_')
        };
        json!({
            "provider": model.provider,
            name_key: model.name,
            "effort": model.effort,
            "temperature": model.temperature,
            "base_url": address,
            "api_key_env": model.api_key_env.as_deref().map(|name| if is_name(name) { name } else { HIDDEN }),
        })
    }

    pub async fn role(&self) -> Result<RoleReport, Error> {
        let project = &self.0;
        let mut entries = project.agent_components();
        entries.retain(|(export, _)| *export == Export::Skills);
        let skills = project.skills(&project.sandbox_for(&entries, project.services()?).await?).await?;
        Ok(RoleReport {
            file: project.path(&project.config.role.file),
            role: project.role()?,
            skills: skills.iter().flat_map(|skills| skills.specs().cloned()).collect(),
        })
    }

    /// The tools that the agent is offered, in the order that it sees them.
    pub async fn tools(&self) -> Result<Vec<ToolReport>, Error> {
        let harness = Harness::for_tools(&self.0).await?;
        let report =
            |spec: &ToolSpec| ToolReport { pseudo: Agent::is_pseudo(&spec.name), spec: spec.clone() };
        Ok(harness.agent.tools().iter().map(report).collect())
    }

    pub fn artifacts_path(&self) -> PathBuf {
        self.0.artifacts_path()
    }

    /// Every entity's id, sorted.
    pub fn entities(&self) -> Result<Vec<String>, Error> {
        Ok(self.library()?.entities()?)
    }

    /// The entity `wanted`, or those below it if it is only the first folders of an id.
    pub fn entities_at(&self, wanted: &str) -> Result<Vec<EntityReport>, Error> {
        let library = self.library()?;
        let ids = library.entities()?;
        let named = |id: &&String| !wanted.is_empty() && Path::new(id).starts_with(wanted);
        let found = ids.iter().filter(named).map(|id| {
            Ok(EntityReport {
                id: id.clone(),
                manifest: library.manifest(id)?,
                artifacts: library.artifacts(id)?,
            })
        });
        let found = found.collect::<Result<Vec<_>, Error>>()?;
        if found.is_empty() {
            let advice = match reigner_core::suggest::nearest(wanted, ids.iter().map(String::as_str)) {
                Some(id) => format!("Did you mean `{id}`?"),
                None => "`reigner inspect artifacts` lists them.".to_owned(),
            };
            return Err(Error::Usage(format!("the library has no entity `{wanted}`. {advice}")));
        }
        Ok(found)
    }

    pub fn index(&self) -> Result<IndexHealth, Error> {
        Ok(self.library()?.index_health()?)
    }

    fn library(&self) -> Result<Library, Error> {
        Ok(self.0.library(self.0.schema()?))
    }
}

/// Adds a setting for each leaf of `resolved`. `written` is the same place in the file, if the file has it.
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
        other => other.clone(),
    }
}
