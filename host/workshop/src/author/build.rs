//! From a plugin's sources to its `plugin.wasm`.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use reigner::Error;
use reigner_core::config::{ConfigError, PluginEntry};
use reigner_core::files::{folder_of, sha256};
use reigner_sandbox::{Inspection, Sandbox, Services, StartError};
use serde_json::json;

use super::build_table::BuildTable;
use super::inputs::{self, BuildRecord, Digests};
use super::scratch::Scratch;
use super::toolchain::{self, Built, Toolchain};
use super::{COMPONENT_FILE, Language, MANIFEST_FILE, TEST_FILE, build_cache, embed, sdk, testing};
use crate::template;

/// A build starts again if an input is saved while it runs.
const MAX_ATTEMPTS: usize = 3;

/// Whether the result of an earlier build of the same sources may be used again.
#[derive(Clone, Copy, PartialEq)]
pub enum Reuse {
    IfUnchanged,
    Never,
}

/// Builds the plugin in `dir`, and compiles it for projects. Its `plugin.wasm` is replaced only by a component that
/// starts in the sandbox.
pub async fn build(dir: &Path, reuse: Reuse) -> Result<Inspection, Error> {
    let folder = Folder::open(dir)?.ok_or_else(|| not_a_plugin(dir))?;
    // An SDK's toolchain is always run, since a new version of it or of a package may give another result.
    let component = match folder.toolchain {
        Toolchain::Shell(_) if reuse == Reuse::IfUnchanged => folder.update().await?,
        _ => folder.rebuild(reuse).await?,
    };
    let scratch = Scratch::holding(&component)?;
    let sandbox = crate::sandbox(Services { root: scratch.root().to_owned(), ..Services::default() })?;
    sandbox.compile(&scratch.entry().reference).await?;
    scratch.describe(&folder.out())
}

/// The component in `dir`, which is built first unless it is the build of today's sources, or there are none.
pub(super) async fn current(dir: &Path) -> Result<Vec<u8>, Error> {
    match Folder::open(dir)? {
        Some(folder) => folder.update().await,
        None => fs::read(dir.join(COMPONENT_FILE)).map_err(|_| not_a_plugin(dir)),
    }
}

/// Builds a plugin's folder if it has changed. A `plugin.wasm` that is named outright is refused if its inputs have.
pub async fn before_publish(path: &Path) -> Result<(), Error> {
    if path.is_dir() {
        return current(path).await.map(drop);
    }
    let dir = folder_of(path);
    if !path.ends_with(COMPONENT_FILE) || BuildRecord::read(dir).is_none() {
        return Ok(());
    }
    let Some(folder) = Folder::open(dir)? else { return Ok(()) };
    let Some((record, component)) = folder.last_build() else { return Ok(()) };
    let is_repacked = folder.with_manifest(&component)? != component;
    let changed =
        folder.changed_input(&record)?.or(is_repacked.then(|| format!("{MANIFEST_FILE} or the README")));
    changed.map_or(Ok(()), |changed| {
        Err(Error::Usage(format!(
            "{} is stale: {changed} has changed since it was built. Run `reigner plugin build`, or publish its folder.",
            path.display()
        )))
    })
}

/// Writes `component` to `out` with `manifest` in it. It is run only to list its tools.
pub async fn pack(component: &Path, manifest: &Path, out: &Path) -> Result<Inspection, Error> {
    let files = embed::read_manifest(manifest)?;
    let bytes = fs::read(component).map_err(|error| ConfigError::in_file(component, error))?;
    let packed =
        embed::with_manifest(&bytes, &files).map_err(|cause| ConfigError::in_file(component, cause))?;
    let config = testing::shared_config(manifest.parent().unwrap_or(Path::new("")));
    let packed = embed::with_tools(&packed, component, &config).await?;
    let inspection = Scratch::holding(&packed)?.describe(out)?;
    template::write(out, &packed)?;
    record_packed(out, &packed)?;
    Ok(inspection)
}

/// Records a `plugin.wasm` that was built by hand and packed, so that it stands until a file in its folder changes.
fn record_packed(out: &Path, component: &[u8]) -> Result<(), Error> {
    let dir = folder_of(out);
    match Folder::open(dir) {
        Ok(Some(folder)) if out.ends_with(COMPONENT_FILE) && folder.toolchain.language().is_some() => {
            folder.record(component, Digests::of(&folder.dir, folder.named_inputs()?))
        }
        _ => Ok(()),
    }
}

/// Every path whose change could make the build in `dir` stale. It leaves out what a mistake in `plugin.toml` hides.
pub(super) fn watched(dir: &Path) -> BTreeSet<PathBuf> {
    let table = BuildTable::read(dir).unwrap_or_default();
    let mut paths = table.files(dir).unwrap_or_default();
    paths.insert(dir.join(MANIFEST_FILE));
    paths.extend(BuildRecord::read(dir).iter().flat_map(|record| record.inputs.paths(dir)));
    match (table.command, Language::of(dir)) {
        (Some(_), _) => {}
        (None, Some(_)) => paths.extend(inputs::walk(dir)),
        (None, None) => paths.extend([dir.join(COMPONENT_FILE)]),
    }
    paths
}

/// A folder with the sources of a plugin.
struct Folder<'a> {
    /// As the user wrote it.
    shown: &'a Path,
    dir: PathBuf,
    table: BuildTable,
    toolchain: Toolchain,
}

impl<'a> Folder<'a> {
    /// `None` if there is nothing to build.
    fn open(shown: &'a Path) -> Result<Option<Self>, Error> {
        let dir = super::folder(shown)?;
        let table = BuildTable::read(shown)?;
        let toolchain =
            table.command.clone().map(Toolchain::Shell).or(Language::of(shown).map(Toolchain::Sdk));
        Ok(toolchain.map(|toolchain| Self { shown, dir, table, toolchain }))
    }

    fn out(&self) -> PathBuf {
        self.shown.join(COMPONENT_FILE)
    }

    /// Does as little as makes `plugin.wasm` current.
    async fn update(&self) -> Result<Vec<u8>, Error> {
        let Some((record, component)) = self.last_build() else {
            return self.rebuild(Reuse::IfUnchanged).await;
        };
        if self.changed_input(&record)?.is_some() || self.surroundings() != record.surroundings {
            return self.rebuild(Reuse::IfUnchanged).await;
        }
        let repacked = self.with_manifest(&component)?;
        if repacked == component { Ok(component) } else { self.install(&repacked, record.inputs).await }
    }

    /// The record of the last build, and `plugin.wasm`. `None` if that file is not the one that the build wrote.
    fn last_build(&self) -> Option<(BuildRecord, Vec<u8>)> {
        let record = BuildRecord::read(&self.dir)?;
        let component = fs::read(self.out()).ok()?;
        (sha256(&component) == record.component).then_some((record, component))
    }

    fn changed_input(&self, record: &BuildRecord) -> Result<Option<String>, Error> {
        if record.table != self.table_digest() {
            return Ok(Some(MANIFEST_FILE.to_owned()));
        }
        let now = Digests::of(&self.dir, record.inputs.paths(&self.dir).chain(self.named_inputs()?));
        Ok(now.first_difference(&record.inputs).map(str::to_owned))
    }

    /// The inputs that are known before a build: those of `[build]`, and those that need only be in the folder.
    fn named_inputs(&self) -> Result<BTreeSet<PathBuf>, Error> {
        let mut files = self.table.files(&self.dir)?;
        match self.toolchain.language() {
            Some(Language::C) => files.extend(toolchain::files_with_extension(&self.dir, "c")?),
            Some(Language::Go) => files.extend(toolchain::files_with_extension(&self.dir, "go")?),
            _ => {}
        }
        Ok(files)
    }

    fn table_digest(&self) -> String {
        sha256(json!(self.table).to_string().as_bytes())
    }

    /// A digest of the SDK and of every file in the folder. It is empty for a `[build]` command, which lists all that
    /// it reads, and may write anywhere else in the folder.
    fn surroundings(&self) -> String {
        let digest = |language| {
            let files = Digests::of(&self.dir, inputs::walk(&self.dir));
            sha256(json!([sdk::digest(language), files]).to_string().as_bytes())
        };
        self.toolchain.language().map(digest).unwrap_or_default()
    }

    async fn rebuild(&self, reuse: Reuse) -> Result<Vec<u8>, Error> {
        // A mistake in the manifest is reported before the wait.
        embed::read_manifest(&self.shown.join(MANIFEST_FILE))?;
        sdk::refresh(&self.dir, self.toolchain.language())?;
        tracing::info!("Building {}", self.out().display());
        if matches!(self.toolchain, Toolchain::Sdk(Language::Rust) | Toolchain::Shell(_))
            && let Some(record) = BuildRecord::read(&self.dir)
        {
            record.touch_backdated(&self.dir)?;
        }
        let mut edited = String::new();
        for _ in 0..MAX_ATTEMPTS {
            let before = Digests::of(&self.dir, watched(&self.dir));
            let declared = self.named_inputs()?;
            let built = self.toolchain.build(&self.dir, &declared).await?;
            // The SDK has a digest of its own. Where plugins share a target folder, cargo may name another's copy of it.
            let outside_sdk = built.inputs.iter().filter(|path| !path.iter().any(|part| part == sdk::FOLDER));
            let inputs = Digests::of(&self.dir, outside_sdk.chain(&declared).cloned());
            if let Some(path) = inputs.first_edit(&before) {
                tracing::info!("Building again, because {path} changed meanwhile");
                edited = path.to_owned();
                continue;
            }
            let source = self.source_digest(&built, &inputs, declared);
            let key = built
                .snapshot_of
                .as_ref()
                .map(|snapshot| build_cache::Key::new(&snapshot.toolchain, &source));
            let earlier = key.as_ref().filter(|_| reuse == Reuse::IfUnchanged).and_then(build_cache::get);
            let component = earlier.as_ref().unwrap_or(&built.component);

            let packed =
                embed::with_source(&self.with_manifest(component)?, &source).map_err(Error::Failed)?;
            let installed = self.install(&packed, inputs).await?;
            if let (Some(key), None) = (&key, &earlier) {
                build_cache::put(key, component);
            }
            return Ok(installed);
        }
        Err(Error::Failed(format!(
            "{} was not written: {edited} changed during each of {MAX_ATTEMPTS} builds. If the build itself writes it, \
             leave it out of `inputs`.",
            self.out().display()
        )))
    }

    /// Stands for all that `built` was made from, and is the same on any machine. Libraries keep it, to tell whether
    /// an extractor has changed.
    fn source_digest(&self, built: &Built, inputs: &Digests, declared: BTreeSet<PathBuf>) -> String {
        let read = match &built.snapshot_of {
            Some(snapshot) => json!([snapshot.program, Digests::of(&self.dir, declared).combined()]),
            None => json!(inputs.combined()),
        };
        let source = json!([self.toolchain.language().map(sdk::digest), self.table_digest(), read]);
        sha256(source.to_string().as_bytes())
    }

    fn with_manifest(&self, component: &[u8]) -> Result<Vec<u8>, Error> {
        let manifest = embed::read_manifest(&self.shown.join(MANIFEST_FILE))?;
        embed::with_manifest(component, &manifest)
            .map_err(|cause| Error::Failed(format!("{}: {cause}", self.out().display())))
    }

    /// Checks a component that has its manifest, lists its tools in it, and writes it with the record of its build.
    async fn install(&self, component: &[u8], inputs: Digests) -> Result<Vec<u8>, Error> {
        let out = self.out();
        let config = testing::shared_config(&self.dir);
        let scratch = Scratch::holding(component)?;
        let entry = PluginEntry { config: config.clone(), ..scratch.entry() };
        check_start(&scratch.sandbox()?, &entry, &scratch.inspect(&out)?).await?;
        let component = embed::with_tools(component, &out, &config).await?;
        if !fs::read(&out).is_ok_and(|old| old == component) {
            template::write(&out, &component)?;
        }
        self.record(&component, inputs)?;
        Ok(component)
    }

    fn record(&self, component: &[u8], inputs: Digests) -> Result<(), Error> {
        BuildRecord::new(component, self.table_digest(), inputs, self.surroundings()).write(&self.dir)
    }
}

fn not_a_plugin(dir: &Path) -> Error {
    Error::Usage(format!(
        "{} is not a plugin's folder: it has none of {}.\n  Make one with `reigner plugin new`. For another \
         toolchain, name its command under `[build]` in {MANIFEST_FILE}.",
        dir.display(),
        Language::MARKERS.map(|(file, _)| file).join(", ")
    ))
}

/// Starts each export as a project would.
async fn check_start(sandbox: &Sandbox, entry: &PluginEntry, plugin: &Inspection) -> Result<(), Error> {
    if plugin.exports.is_empty() {
        return Err(Error::Failed(format!(
            "plugin `{}` exports no tool, skill, hook, loader or extractor. Export one through the SDK.",
            plugin.name
        )));
    }
    for export in &plugin.exports {
        match sandbox.start(entry, &plugin.name, *export).await {
            Ok(()) => {}
            Err(StartError::Broken(cause)) => {
                return Err(Error::Failed(format!("{} was not written: {cause}", plugin.reference)));
            }
            Err(StartError::Refused(cause)) => tracing::warn!(
                "plugin `{}` runs, but refuses to list its {export}: {cause}\n  If it needs settings, put them under \
                 `config:` at the top of {TEST_FILE}.",
                plugin.name
            ),
        }
    }
    Ok(())
}
