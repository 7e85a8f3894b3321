//! The components that a project names, and the checked bytes of those that come from a registry.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use reigner_core::config::{ConfigError, OcrChoice, Pipeline, PluginEntry, PluginRef};
use reigner_core::yaml;
use reigner_packages::Lock;
use reigner_sandbox::{Export, Pinned};
use reigner_supply::remote;

use crate::skills::Located;
use crate::{Error, Project};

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
    /// The skills that the config names by the path of a Markdown file or a folder, and that are not there.
    pub fn missing_skills(&self) -> Vec<PathBuf> {
        let missing = |entry| match self.locate_skill(entry) {
            Located::Markdown(path) if !path.exists() => Some(path),
            _ => None,
        };
        self.config.role.skills.iter().filter_map(missing).collect()
    }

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

    pub(crate) fn components_with(&self, skills: Vec<PluginEntry>) -> Vec<(Export, PluginEntry)> {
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
        let supply = self.supply(&lock)?;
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
