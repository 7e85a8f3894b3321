//! A plugin's folders are outside the library, so no scope binds them. This finds those that could get round a rule.

use std::path::PathBuf;

use reigner_core::config::{ConfigError, PluginEntry};
use reigner_core::protected::{Protected, Use};

use super::{Links, Rules, is_from_elsewhere};
use crate::Error;
use crate::ingest::RAW_FOLDER;

impl Rules {
    /// The tools' entries that are granted a folder which holds documents, or which any plugin may write them to.
    pub(super) fn tools_with_shared_folders(&self) -> Result<Vec<PluginEntry>, Error> {
        let tools = &self.project().config.tools.custom;
        if tools.iter().all(|entry| folders_of(entry).next().is_none()) {
            return Ok(Vec::new());
        }
        let shared = [self.document_paths()?, self.written_folders()].concat();
        Ok(self.granted_any_of(shared, tools).cloned().collect())
    }

    /// A tool can be kept from a user, but hooks and skills run for everybody. So this fails if one of those is granted
    /// documents, and returns a warning for each that could keep copies. It blocks.
    pub(super) fn check_hooks_and_skills(&self) -> Result<Vec<String>, Error> {
        let project = self.project();
        let entries = [&project.config.plugins[..], &project.config.role.skills].concat();
        if entries.iter().all(|entry| folders_of(entry).next().is_none()) {
            return Ok(Vec::new());
        }
        if let Some(entry) = self.granted_any_of(self.document_paths()?, &entries).next() {
            let cause = format!(
                "`{}` runs for every user, and is granted a folder that holds documents, which would get round the \
                 `access` rules. Grant it `library: true` instead",
                entry.reference
            );
            return Err(ConfigError::in_file(&project.file, cause).into());
        }
        let warning = |entry: &PluginEntry| {
            let name = &entry.reference;
            format!(
                "`{name}` runs for every user, and can pass text between them through a folder that is written to"
            )
        };
        Ok(self.granted_any_of(self.written_folders(), &entries).map(warning).collect())
    }

    /// Those of `entries` with a folder that is in one of `paths`, or holds one.
    fn granted_any_of<'a>(
        &'a self,
        paths: Vec<PathBuf>,
        entries: &'a [PluginEntry],
    ) -> impl Iterator<Item = &'a PluginEntry> {
        let mut hidden = Protected::default();
        for path in paths {
            hidden.hide(path, "documents");
        }
        entries.iter().filter(move |entry| {
            folders_of(entry).any(|folder| hidden.conflict(&self.project().path(folder), Use::Read).is_some())
        })
    }

    /// Where the documents are, and the project's copies of their words.
    fn document_paths(&self) -> Result<Vec<PathBuf>, Error> {
        let project = self.project();
        let raw = project.path(RAW_FOLDER);
        let (_, pipeline) = project.written_pipeline(None)?;
        let mut paths = vec![
            project.artifacts_path(),
            project.index_path(),
            project.index_path().with_extension("index"),
            project.path(&project.config.sessions.store_path),
            project.path(&pipeline.dead_letter_path),
        ];
        paths.extend(Links::below(&raw).places_outside().cloned());
        paths.push(raw);
        let elsewhere = self.sources()?.into_iter().filter(|source| is_from_elsewhere(source));
        paths.extend(elsewhere.map(|source| project.path(&source.file)));
        Ok(paths)
    }

    fn written_folders(&self) -> Vec<PathBuf> {
        let project = self.project();
        let config = &project.config;
        let entries = config.tools.custom.iter().chain(&config.plugins).chain(&config.role.skills);
        entries.flat_map(|entry| entry.grant.write.values()).map(|folder| project.path(folder)).collect()
    }
}

fn folders_of(entry: &PluginEntry) -> impl Iterator<Item = &PathBuf> {
    entry.grant.read.values().chain(entry.grant.write.values())
}
