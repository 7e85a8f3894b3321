//! The components that a project names, and the checked bytes of those that come from a registry.
//!
//! It is shared with the `reigner plugin` commands, so that they and a run cannot disagree on either.

mod supply;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use reigner_core::config::{ConfigError, OcrChoice, Pipeline, PluginEntry, PluginRef};
use reigner_core::yaml;
use reigner_packages::{Artifact, Lock, Reference};
use reigner_sandbox::{Export, Inspection, Pinned, Sandbox};

pub use self::supply::{Fetched, Supply, mismatch, registry_for};
use crate::skills::Located;
use crate::{Error, Project};

/// One plugin entry of the config or of a pipeline.
pub struct Listing {
    /// The file that has the entry.
    pub file: PathBuf,
    /// What the entry lists the plugin as.
    pub export: Export,
    /// The entry as it is written.
    pub entry: PluginEntry,
    /// `None` unless the plugin comes from a registry.
    pub remote: Option<Reference>,
}

/// The entries of the config, of the project's own pipeline, and of `other_pipelines`. A skill that is named
/// by itself, such as a Markdown file, is not among them.
pub fn listings(project: &Project, other_pipelines: &[String]) -> Result<Vec<Listing>, Error> {
    let mut skills = project.config.role.skills.clone();
    skills.retain(|entry| matches!(project.locate_skill(entry), Located::Component(_)));
    let mut files = vec![(project.file.clone(), project.components_with(skills))];
    for file in [Pipeline::FILE].into_iter().chain(other_pipelines.iter().map(String::as_str)) {
        files.push((project.path(file), project.pipeline_components(file)?));
    }
    let mut listings = Vec::new();
    for (file, entries) in files {
        for (export, entry) in entries {
            let remote = remote(&entry.reference).map_err(|error| ConfigError::in_file(&file, error))?;
            listings.push(Listing { file: file.clone(), export, entry, remote });
        }
    }
    Ok(listings)
}

/// The skills that the config names by the path of a Markdown file or a folder, and that are not there.
pub fn missing_skills(project: &Project) -> Vec<PathBuf> {
    let missing = |entry| match project.locate_skill(entry) {
        Located::Markdown(path) if !path.exists() => Some(path),
        _ => None,
    };
    project.config.role.skills.iter().filter_map(missing).collect()
}

/// Each component of the config and the pipeline, with what it asks for and what it gets. None of them is run.
pub async fn inspect(project: &Project) -> Result<Vec<Inspection>, Error> {
    let entries = [project.agent_components(), project.pipeline_components(Pipeline::FILE)?].concat();
    let sandbox = project.sandbox_for(&entries, project.services()?).await?;
    let mut plugins = Vec::new();
    for (export, entry) in &entries {
        let mut plugin = describe(&sandbox, entry, Some(*export))?;
        if let Some(reference) = remote(&entry.reference)?
            && let Some(pin) = Lock::load(&project.lock_file())?.get(&reference)
        {
            plugin.digest = Some(pin.digest.to_string());
        }
        plugins.push(plugin);
    }
    Ok(plugins)
}

/// [`Sandbox::inspect`], with the digest that publishing a file or a bundled plugin would give it. That reads the
/// whole component, so a run does without it. A registry plugin's digest is in its pin.
pub fn describe(
    sandbox: &Sandbox,
    entry: &PluginEntry,
    export: Option<Export>,
) -> Result<Inspection, ConfigError> {
    let mut plugin = sandbox.inspect(entry, export)?;
    if !matches!(entry.reference, PluginRef::Oci(_)) {
        let digest = Artifact::digest_of(sandbox.read(&entry.reference)?, plugin.manifest.as_ref());
        plugin.digest = digest.ok().map(|digest| digest.to_string());
    }
    Ok(plugin)
}

/// The registry reference that an entry has, or `None` if the plugin is bundled or a file.
pub fn remote(reference: &PluginRef) -> Result<Option<Reference>, Error> {
    match reference {
        PluginRef::Oci(text) => Ok(Some(text.parse()?)),
        _ => Ok(None),
    }
}

/// `reference` as an entry has it.
pub fn written(reference: &Reference) -> PluginRef {
    PluginRef::Oci(reference.to_string().trim_start_matches("oci://").to_owned())
}

/// The components of a pipeline, each with what it is listed as.
pub(crate) fn components_of(pipeline: &Pipeline) -> Vec<(Export, PluginEntry)> {
    let mut components: Vec<_> =
        pipeline.loaders.iter().map(|entry| (Export::Loader, entry.clone())).collect();
    if let OcrChoice::Plugin(entry) = &pipeline.ocr.engine {
        components.push((Export::Ocr, PluginEntry::clone(entry)));
    }
    components.push((Export::Extractor, pipeline.extractor.clone()));
    components
}

impl Project {
    /// The components that the agent runs, each with what it is listed as.
    pub(crate) fn agent_components(&self) -> Vec<(Export, PluginEntry)> {
        let mut skills = Vec::new();
        for entry in &self.config.role.skills {
            if let Located::Component(entry) | Located::Bundled(entry, _) = self.locate_skill(entry)
                && !skills.contains(&entry)
            {
                skills.push(entry);
            }
        }
        self.components_with(skills)
    }

    fn components_with(&self, skills: Vec<PluginEntry>) -> Vec<(Export, PluginEntry)> {
        let tools = self.config.tools.custom.iter().map(|entry| (Export::Tools, entry.clone()));
        let hooks = self.config.plugins.iter().map(|entry| (Export::Hooks, entry.clone()));
        tools.chain(skills.into_iter().map(|entry| (Export::Skills, entry))).chain(hooks).collect()
    }

    /// The components of a pipeline file, or none if there is no such file.
    pub(crate) fn pipeline_components(
        &self,
        file: impl AsRef<Path>,
    ) -> Result<Vec<(Export, PluginEntry)>, ConfigError> {
        let file = self.path(file);
        if !file.exists() {
            return Ok(Vec::new());
        }
        Ok(components_of(&yaml::load::<Option<Pipeline>>(&file)?.unwrap_or_default()))
    }

    /// The checked bytes of each registry plugin among `references`. Only one that is not on this machine is fetched.
    pub(crate) async fn pinned(&self, references: &[PluginRef]) -> Result<BTreeMap<String, Pinned>, Error> {
        let mut pinned = BTreeMap::new();
        if !references.iter().any(|reference| matches!(reference, PluginRef::Oci(_))) {
            return Ok(pinned);
        }
        let lock = Lock::load(&self.lock_file())?;
        let supply = Supply::new(self, &lock)?;
        for written in references {
            let Some(reference) = remote(written)? else { continue };
            if pinned.contains_key(&written.to_string()) {
                continue;
            }
            let pin = lock.get(&reference).ok_or_else(|| {
                Error::Usage(format!(
                    "{written} is not pinned in {}\n  Run `reigner plugin sync`, and commit that file. If the entry \
                     is in a pipeline other than {}, add --pipeline FILE.",
                    self.lock_file().display(),
                    Pipeline::FILE
                ))
            })?;
            pinned.insert(written.to_string(), supply.pinned(pin).await?.pinned);
        }
        Ok(pinned)
    }
}
