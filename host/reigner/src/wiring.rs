//! Turns a project's config into the parts of an agent.

use std::io::ErrorKind;
use std::sync::Arc;

use reigner_agent::{Agent, Parts};
use reigner_core::Object;
use reigner_core::config::ConfigError;
use reigner_core::event::Event;
use reigner_core::evidence::Evidence;
use reigner_core::files::read_text;
use reigner_core::hook::Hook;
use reigner_core::model::Model;
use reigner_core::skill::SkillSpec;
use reigner_core::tool::Tool;
use reigner_library::{Library, Scope};
use reigner_repos::Repos;
use reigner_sandbox::{Sandbox, Services};
use reigner_sql::Tables;
use serde_json::{Value, json};

use crate::access::{Reach, USER_KEY, View};
use crate::{Error, Project};

/// Tools that read something, and that same thing as the checker reads it.
type Sources = (Vec<Arc<dyn Tool>>, Vec<Arc<dyn Evidence>>);

/// The key under which a session's setup records the globs of its scope.
const SCOPE_KEY: &str = "scope";

/// What the agents of one harness share. Each scope has an agent of its own, whose tools, plugins and evidence are
/// all given the same narrowed library.
#[derive(Clone)]
pub(crate) struct Wiring {
    pub project: Project,
    pub model: Arc<dyn Model>,
    pub oracle: Option<Arc<dyn Model>>,
    pub reviewer: Option<Arc<dyn Model>>,
    pub role: String,
    pub library: Library,
    pub sandbox: Sandbox,
    /// Set if it works for a user of a shared server.
    pub view: Option<Arc<View>>,
}

impl Wiring {
    pub async fn new(
        project: &Project,
        model: Arc<dyn Model>,
        oracle: Option<Arc<dyn Model>>,
    ) -> Result<Self, Error> {
        let library = project.library()?;
        let services = Services { model: Some(model.clone()), ..project.services()? };
        let sandbox = project.sandbox_for(&project.agent_components(), services).await?;
        let reviewer = project.reviewer().map(|spec| project.connect_lazily(&spec));
        Ok(Self {
            project: project.clone(),
            model,
            oracle,
            reviewer,
            role: project.role()?,
            library,
            sandbox,
            view: None,
        })
    }

    /// What an answer depends on, besides its question and its documents.
    pub fn fingerprint(&self) -> Result<Value, Error> {
        let project = &self.project;
        let configs: Vec<Object> =
            project.agent_components().into_iter().map(|(_, entry)| entry.config).collect();
        let plugins = project.provenance(&self.sandbox)?;
        let reviewer = self.reviewer.as_ref().map(|reviewer| reviewer.id());
        let agent = json!([
            self.model.id(),
            reviewer,
            self.role,
            plugins,
            configs,
            project.config.settings.citations
        ]);
        Ok(match &self.view {
            Some(view) => json!([agent, view.user_id, view.clearance.digest()]),
            None => agent,
        })
    }

    /// The agent for the documents that match the globs of `scope`, or for all of them if it has none.
    pub async fn agent(&self, scope: &[String]) -> Result<(Agent, Vec<SkillSpec>), Error> {
        let project = &self.project;
        let config = &project.config;
        let library = self.library.within(&Scope::new(scope).map_err(scope_error)?);
        // A live folder is no document of the library, and may hold copies of any of them.
        let (fs_tools, mut evidence) =
            if library.is_scoped() { Sources::default() } else { project.fs_parts()? };
        let library_tools = project.library_tools(&library);
        // The roots come first: they answer only to a file's path, and the library to looser names too.
        evidence.extend((!library_tools.is_empty()).then(|| Arc::new(library.clone()) as _));
        let tables = |hooks: &[Arc<dyn Hook>]| {
            config.tools.artifacts.as_ref().map(|_| Arc::new(Tables::new(library.clone(), hooks)))
        };
        // What a plugin asks of the library passes no hook.
        let lent = library_tools.iter().cloned().chain(tables(&[]).map(|tables| tables as _));
        let sandbox =
            self.sandbox.with_services(|services| services.library = Some(self.traced(Reach::Library, lent)));
        let mut hooks = Vec::new();
        for entry in &config.plugins {
            hooks.push(sandbox.hook(entry).await?);
        }
        let tables = tables(&hooks);
        evidence.extend(tables.clone().map(|tables| tables as _));

        let skills = project.skills(&sandbox).await?.map(Arc::new);
        // A skill is not told which session loads it, so what it reads cannot be traced to one.
        let skills_read = config.role.skills.iter().any(|skill| skill.grant.library || skill.grant.state);
        let reach = if skills_read { Reach::Copies } else { Reach::Nothing };
        let mut tools = self.traced(reach, skills.iter().map(|skills| skills.clone() as _));
        tools.extend(self.traced(Reach::Library, library_tools.into_iter().chain(tables.map(|it| it as _))));
        tools.extend(self.traced(Reach::Copies, fs_tools));
        for entry in &config.tools.custom {
            let shares_folder = self.view.as_ref().is_some_and(|view| view.sharing_folders.contains(entry));
            if shares_folder && self.view.as_ref().is_some_and(|view| view.clearance.is_restricted()) {
                continue;
            }
            let reach = if shares_folder || entry.grant.state { Reach::Copies } else { Reach::Nothing };
            tools.extend(self.traced(reach, sandbox.tools(entry).await?));
        }
        let mut role = self.role.clone();
        if let Some(skills) = &skills {
            role = format!("{}\n\n{}", role.trim_end(), skills.menu());
        }

        let mut provenance = project.provenance(&sandbox)?;
        provenance.extend((!scope.is_empty()).then(|| (SCOPE_KEY.to_owned(), scope.into())));
        provenance.extend(self.view.as_ref().map(|view| (USER_KEY.to_owned(), view.user_id.as_str().into())));
        // A repository has no revision, and its owner may edit it between two questions.
        let has_repos = config.tools.fs.is_some();
        // Results that were cached under one scope must not be served under the next.
        let scope = json!(scope);
        let is_scoped = library.is_scoped();
        let revision = move |round| {
            let round = if has_repos { round } else { 0 };
            library.revision().ok()?.map(|revision| format!("{revision} {round} {scope}"))
        };
        let agent = Agent::new(Parts {
            model: self.model.clone(),
            oracle: self.oracle.clone(),
            reviewer: self.reviewer.clone(),
            role,
            tools,
            hooks,
            evidence,
            settings: config.settings.clone(),
            revision: Box::new(revision),
            provenance,
        })?;
        // A skill may name a tool that a scope takes away.
        if !is_scoped {
            skills.iter().try_for_each(|skills| skills.check_tools(agent.tools()))?;
        }
        Ok((agent, skills.iter().flat_map(|skills| skills.specs()).cloned().collect()))
    }

    /// `tools`, noting for a user which documents each call draws on.
    fn traced(&self, reach: Reach, tools: impl IntoIterator<Item = Arc<dyn Tool>>) -> Vec<Arc<dyn Tool>> {
        let trace = |tool| match &self.view {
            Some(view) => view.tracer.trace(tool, reach),
            None => tool,
        };
        tools.into_iter().map(trace).collect()
    }
}

/// The globs of the scope that the last round of `events` had. `None` if there is no round.
pub(crate) fn recorded_scope(events: &[Event]) -> Option<Vec<String>> {
    let setup = events.iter().rev().find_map(|event| event.details.setup.as_ref())?;
    let globs = setup.provenance.get(SCOPE_KEY).and_then(Value::as_array).into_iter().flatten();
    // What is not a glob becomes an empty one, which is refused.
    Some(globs.map(|glob| glob.as_str().unwrap_or_default().to_owned()).collect())
}

/// A scope that is not valid, or matches nothing, is a mistake in the request.
pub(crate) fn scope_error(error: reigner_library::Error) -> Error {
    match error {
        reigner_library::Error::Input(message) => Error::Usage(message),
        other => other.into(),
    }
}

impl Project {
    fn library_tools(&self, library: &Library) -> Vec<Arc<dyn Tool>> {
        let wired = &self.config.tools;
        let mut tools = Vec::new();
        if wired.artifacts.is_some() {
            tools.extend(library.artifact_tools());
        }
        if wired.search.is_some() {
            tools.extend(library.search_tools());
        }
        tools
    }

    /// Everything that a saved citation may name, in the order that an agent tries it.
    pub(crate) fn evidence(&self) -> Result<Vec<Arc<dyn Evidence>>, Error> {
        let (_, mut evidence) = self.fs_parts()?;
        let library = self.library()?;
        evidence.push(Arc::new(library.clone()));
        evidence.push(Arc::new(Tables::new(library, &[])));
        Ok(evidence)
    }

    fn fs_parts(&self) -> Result<Sources, ConfigError> {
        let Some(fs) = &self.config.tools.fs else { return Ok(Sources::default()) };
        let mut protected = self.protected()?;
        // Wherever they are kept, sessions hold a model's words, which must not come back as a source.
        protected.hide(self.path(&self.config.sessions.store_path), "the sessions");
        let repos = Arc::new(Repos::open(fs, &self.root, protected, &self.artifacts_path())?);
        Ok((repos.tools(), vec![repos]))
    }

    /// Which code a session ran under.
    fn provenance(&self, sandbox: &Sandbox) -> Result<Object, ConfigError> {
        let plugins = self.agent_components().into_iter().map(|(export, entry)| {
            let found = sandbox.inspect(&entry, Some(export))?;
            Ok(json!({ "name": found.name, "reference": found.reference, "component": found.component }))
        });
        Ok(Object::from_iter([("plugins".to_owned(), plugins.collect::<Result<Value, ConfigError>>()?)]))
    }

    pub(crate) fn role(&self) -> Result<String, ConfigError> {
        let path = self.path(&self.config.role.file);
        match read_text(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                tracing::warn!("{} does not exist, so the agent has no role", path.display());
                Ok(String::new())
            }
            other => other.map_err(|error| ConfigError::in_file(&path, error)),
        }
    }
}
