//! The components that a project names.

use std::path::Path;

use reigner_core::config::{ConfigError, Pipeline, PluginEntry};
use reigner_core::yaml;
use reigner_sandbox::{Export, Inspection};

use crate::skills::Located;
use crate::{Error, Project};

impl Project {
    /// Each component of the config and the pipeline, with what it asks for and what it gets. None of them is run.
    #[doc(hidden)]
    pub async fn plugins(&self) -> Result<Vec<Inspection>, Error> {
        let entries = [self.agent_components(), pipeline_components(&self.path(Pipeline::FILE))?].concat();
        let sandbox = self.sandbox_for(&entries, self.services()?).await?;
        let inspect = |(export, entry): &(Export, PluginEntry)| sandbox.inspect(entry, Some(*export));
        Ok(entries.iter().map(inspect).collect::<Result<_, _>>()?)
    }

    /// The components that the agent runs, each with what it is listed as.
    pub(crate) fn agent_components(&self) -> Vec<(Export, PluginEntry)> {
        let mut skills = Vec::new();
        for located in self.config.role.skills.iter().map(|entry| self.locate_skill(entry)) {
            match located {
                Located::Component(entry) | Located::Bundled(entry, _) if !skills.contains(&entry) => {
                    skills.push(entry)
                }
                _ => {}
            }
        }
        let lists = [
            (Export::Tools, &self.config.tools.custom),
            (Export::Skills, &skills),
            (Export::Hooks, &self.config.plugins),
        ];
        lists
            .into_iter()
            .flat_map(|(export, entries)| entries.iter().map(move |entry| (export, entry.clone())))
            .collect()
    }
}

/// The components of a pipeline file, if there is one.
pub(crate) fn pipeline_components(file: &Path) -> Result<Vec<(Export, PluginEntry)>, ConfigError> {
    if !file.exists() {
        return Ok(Vec::new());
    }
    let Pipeline { loaders, extractor, .. } = yaml::load::<Option<Pipeline>>(file)?.unwrap_or_default();
    Ok(loaders
        .into_iter()
        .map(|entry| (Export::Loader, entry))
        .chain([(Export::Extractor, extractor)])
        .collect())
}
