//! Finds the files to ingest, and passes over those that are hidden, ignored or secret.

use std::collections::{HashMap, HashSet};
use std::fs::{self, DirEntry, File, Metadata};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use reigner_core::config::ConfigError;
use reigner_core::files::read_text;
use reigner_core::secrets;
use reigner_library::store::{Stamp, WITHDRAWN};
use unicode_normalization::UnicodeNormalization;

use crate::report::{DocumentFailure, PassedOver, PassedOverReason, Step};

pub(crate) const IGNORE_FILE: &str = ".reignerignore";

/// Where the raw files are. Every path is absolute.
#[derive(Clone)]
pub struct Sources {
    /// Files and folders. A file that is named here is read even if it is ignored or secret.
    pub paths: Vec<PathBuf>,
    /// A folder above them all. A file's name, and so its entity's, is its path below this.
    pub base: PathBuf,
    /// Files below this folder are recorded relative to it, so that the project can move.
    ///
    /// `None` for the loose files of `ask`, which nobody has put together to be read. There `.gitignore` applies, no
    /// link is followed out of `paths`, no URL is fetched, and the library keeps nothing of a file that is gone or fails.
    pub project: Option<PathBuf>,
    /// Folders that reigner writes, which are never read as documents.
    pub excluded: Vec<PathBuf>,
    pub deferral: Deferral,
    /// The text of the ignore files that a shared store has, by their paths. One on disk outranks them.
    pub shared_rules: HashMap<PathBuf, String>,
}

/// Says which files are left for a later ingest. They are not read, and what the library has of them stays as it is.
/// The default leaves none.
#[derive(Clone, Default)]
pub struct Deferral(Option<Arc<PathTest>>);

type PathTest = dyn Fn(&Path, Option<Stamp>) -> bool + Send + Sync;

impl Deferral {
    /// `must_wait` is asked when a file is listed, and again just before it is read. For a file that is read from a
    /// shared store it is asked only once, and is given that file's stamp.
    pub fn when(must_wait: impl Fn(&Path, Option<Stamp>) -> bool + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(must_wait)))
    }

    pub(crate) fn applies_to(&self, path: &Path) -> bool {
        self.0.as_ref().is_some_and(|must_wait| must_wait(path, None))
    }

    pub(crate) fn applies_to_stored(&self, path: &Path, stamp: Stamp) -> bool {
        self.0.as_ref().is_some_and(|must_wait| must_wait(path, Some(stamp)))
    }
}

pub(crate) struct RawFile {
    pub path: PathBuf,
    /// Its path below the base.
    pub name: String,
    /// Its path as the library records it.
    pub file: String,
    pub metadata: Metadata,
}

#[derive(Default)]
pub(crate) struct Listing {
    /// In order of name.
    pub files: Vec<RawFile>,
    /// The ignore files of the listed folders.
    pub ignore_files: Vec<RawFile>,
    /// Files and folders that could not be looked at.
    pub failures: Vec<DocumentFailure>,
    pub passed_over: Vec<PassedOver>,
    /// The files that [`Sources::deferral`] leaves, as the library records them.
    pub deferred: Vec<String>,
}

impl Listing {
    /// A test of whether a file, or a folder above it, could not be looked at or was deferred.
    pub fn unseen(&self) -> impl Fn(&str) -> bool {
        at_or_below(self.failures.iter().map(|failure| &failure.source).chain(&self.deferred))
    }

    /// A test of whether a file, or a folder above it, was passed over.
    pub fn skipped(&self) -> impl Fn(&str) -> bool {
        at_or_below(self.passed_over.iter().map(|it| &it.source))
    }
}

/// A test of whether a file is at or below any of `paths`. Its cost does not grow with their number.
pub(crate) fn at_or_below<'a>(paths: impl Iterator<Item = &'a String>) -> impl Fn(&str) -> bool {
    let paths: HashSet<&Path> = paths.map(Path::new).collect();
    move |file| Path::new(file).ancestors().any(|path| paths.contains(path))
}

#[derive(PartialEq)]
pub(crate) enum Absence {
    Deleted,
    /// It was behind a link that now leads nowhere or to an empty folder, as when a share is not mounted.
    Offline,
}

/// Why there is no file at `path`, or `None` if there may be one.
pub(crate) fn absence(path: &Path) -> Option<Absence> {
    let is_offline = |link: &Path| link.read_dir().map_or(true, |mut entries| entries.next().is_none());
    // A file that has taken the place of a folder on the way is an error to `try_exists`.
    let is_absent =
        path.try_exists().map_or_else(|error| error.kind() == io::ErrorKind::NotADirectory, |is| !is);
    let is_on_share = path.ancestors().any(|above| above.is_symlink() && is_offline(above));
    is_absent.then_some(if is_on_share { Absence::Offline } else { Absence::Deleted })
}

impl Sources {
    pub(crate) fn list(&self) -> Result<Listing, ConfigError> {
        let mut walk =
            Walk { sources: self, rules: Vec::new(), open: Vec::new(), listing: Listing::default() };
        for root in &self.paths {
            let missing = |error| ConfigError::in_file(Path::new(&self.shown(root)), error);
            let metadata = root.metadata().map_err(missing)?;
            if metadata.is_dir() {
                walk.rules = self.rules_above(root)?;
                walk.folder(root, root.canonicalize().map_err(missing)?)?;
            } else if metadata.is_file() {
                walk.file(root.clone(), metadata);
            }
        }
        let mut listing = walk.listing;
        listing.files.sort_by(|a, b| (&a.name, &a.path).cmp(&(&b.name, &b.path)));
        listing.files.dedup_by(|a, b| a.path == b.path);
        let deferred = listing.files.extract_if(.., |file| self.deferral.applies_to(&file.path));
        listing.deferred = deferred.map(|file| file.file).collect();
        listing.passed_over.retain(|it| !self.paths.contains(&self.locate(&it.source)));
        Ok(listing)
    }

    pub(crate) fn are_loose(&self) -> bool {
        self.project.is_none()
    }

    /// Whether a file that the library recorded is at or below one of the paths.
    pub(crate) fn covers(&self, file: &str) -> bool {
        let path = self.locate(file);
        self.paths.iter().any(|root| path.starts_with(root))
    }

    /// A path as the library records it.
    pub(crate) fn shown(&self, path: &Path) -> String {
        match self.project.as_ref().and_then(|project| path.strip_prefix(project).ok()) {
            Some(relative) => slashed(relative),
            None => path.display().to_string(),
        }
    }

    /// Where a file that the library recorded would be now.
    pub(crate) fn locate(&self, file: &str) -> PathBuf {
        self.project.as_ref().map_or_else(|| file.into(), |project| project.join(file))
    }

    /// A path below the base. macOS spells accents differently, and a name must not depend on the machine.
    pub(crate) fn name(&self, path: &Path) -> String {
        let name = slashed(path.strip_prefix(&self.base).unwrap_or(path));
        if name.is_ascii() { name } else { name.nfc().collect() }
    }

    fn raw_file(&self, path: PathBuf, metadata: Metadata) -> RawFile {
        RawFile { name: self.name(&path), file: self.shown(&path), metadata, path }
    }

    /// The rules of the folders above `root`, up to the base or, for loose files, to the top of their repository.
    pub(crate) fn rules_over(&self, root: &Path) -> Result<Vec<Gitignore>, ConfigError> {
        let repository = root.ancestors().find(|folder| self.are_loose() && folder.join(".git").exists());
        let top = repository.unwrap_or(&self.base);
        let mut rules = Vec::new();
        for folder in root.ancestors().skip(1).take_while(|folder| folder.starts_with(top)) {
            rules.insert(0, self.rules_in(folder)?);
        }
        Ok(rules)
    }

    /// As [`Self::rules_over`], without those that ignore `root`: whoever names an ignored folder wants it read.
    pub(crate) fn rules_above(&self, root: &Path) -> Result<Vec<Gitignore>, ConfigError> {
        let mut rules = self.rules_over(root)?;
        rules.retain(|rules| !rules.matched_path_or_any_parents(root, true).is_ignore());
        Ok(rules)
    }

    fn rules_in(&self, folder: &Path) -> Result<Gitignore, ConfigError> {
        let mut builder = GitignoreBuilder::new(folder);
        let gits_own = [".git/info/exclude", ".gitignore"].map(|name| folder.join(name));
        for file in gits_own.iter().filter(|file| self.are_loose() && file.is_file()) {
            let bytes = fs::read(file).map_err(|error| ConfigError::in_file(file, error))?;
            // As in git, a line that is no pattern matches nothing.
            encoding_rs::UTF_8.decode(&bytes).0.lines().for_each(|line| _ = builder.add_line(None, line));
        }
        let file = folder.join(IGNORE_FILE);
        let own =
            file.is_file().then(|| read_text(&file).map_err(|error| ConfigError::in_file(&file, error)));
        if let Some(text) = own.transpose()?.as_ref().or(self.shared_rules.get(&file)) {
            for (number, line) in (1..).zip(text.lines()) {
                let added = builder.add_line(None, line);
                added.map_err(|error| ConfigError::in_file(&file, format!("line {number}: {error}")))?;
            }
        }
        builder.build().map_err(|error| ConfigError::in_file(folder, error))
    }
}

struct Walk<'a> {
    sources: &'a Sources,
    /// Those of the open folders and of the folders above them, outermost first.
    rules: Vec<Gitignore>,
    /// The folders that are being listed, outermost first, with links resolved.
    open: Vec<PathBuf>,
    listing: Listing,
}

impl Walk<'_> {
    fn folder(&mut self, path: &Path, real: PathBuf) -> Result<(), ConfigError> {
        // A link back to a folder above leads only to files that are found anyway.
        if self.open.contains(&real) || self.sources.excluded.iter().any(|it| it == path || *it == real) {
            return Ok(());
        }
        // Loose files may include a project's library, whose withdrawn text nothing may quote.
        if self.sources.are_loose() && path.join(WITHDRAWN).exists() {
            return Ok(());
        }
        self.rules.push(self.sources.rules_in(path)?);
        self.open.push(real.clone());
        match fs::read_dir(path).and_then(Iterator::collect::<io::Result<Vec<_>>>) {
            Ok(entries) => {
                let ignore_file = entries.iter().find(|it| it.file_name() == IGNORE_FILE).map(DirEntry::path);
                if let Some(path) = ignore_file
                    && let Some(metadata) = path.metadata().ok().filter(Metadata::is_file)
                {
                    self.listing.ignore_files.push(self.sources.raw_file(path, metadata));
                }
                entries.iter().filter(|it| !is_hidden(it)).try_for_each(|it| self.entry(it, &real))?
            }
            Err(error) => self.fail(path, &error),
        }
        self.open.pop();
        self.rules.pop();
        Ok(())
    }

    fn entry(&mut self, entry: &DirEntry, real_parent: &Path) -> Result<(), ConfigError> {
        let path = entry.path();
        let is_link = entry.file_type().is_ok_and(|kind| kind.is_symlink());
        let metadata = if is_link { path.metadata() } else { entry.metadata() };
        let target = is_link.then(|| path.canonicalize().ok()).flatten();
        // A broken link may have led to a folder.
        let is_folder = metadata.as_ref().map_or(true, Metadata::is_dir);
        if let Some(reason) = self.reason_to_pass(&path, target.as_deref(), is_folder) {
            self.listing.passed_over.push(PassedOver { source: self.sources.shown(&path), reason });
            return Ok(());
        }
        match metadata {
            Ok(_) if is_folder => {
                self.folder(&path, target.unwrap_or_else(|| real_parent.join(entry.file_name())))?
            }
            Ok(metadata) if metadata.is_file() && !self.sources.excluded.contains(&path) => {
                self.file(path, metadata)
            }
            Ok(_) => {}
            Err(error) => self.fail(&path, &error),
        }
        Ok(())
    }

    /// `target` is where `path` leads, if it is a link.
    fn reason_to_pass(
        &self,
        path: &Path,
        target: Option<&Path>,
        is_folder: bool,
    ) -> Option<PassedOverReason> {
        // The folders that a target shares with the source folder were chosen by the user, whatever their names.
        let shared = |target: &Path| target.iter().zip(&self.open[0]).take_while(|(a, b)| a == b).count();
        let target_names = target.into_iter().flat_map(|target| target.iter().skip(shared(target)));
        let mut matches = self.rules.iter().rev().map(|rules| rules.matched(path, is_folder));
        let is_inside = |target: &Path| {
            self.sources
                .paths
                .iter()
                .any(|root| root.canonicalize().is_ok_and(|root| target.starts_with(root)))
        };
        if matches.find(|found| !found.is_none()).is_some_and(|found| found.is_ignore()) {
            Some(PassedOverReason::Ignored)
        } else if target_names.chain(path.file_name()).any(|name| secrets::is_named(&name.to_string_lossy()))
        {
            Some(PassedOverReason::Secret)
        } else if self.sources.are_loose() && target.is_some_and(|target| !is_inside(target)) {
            Some(PassedOverReason::LinkOutside)
        } else {
            None
        }
    }

    fn file(&mut self, path: PathBuf, metadata: Metadata) {
        self.listing.files.push(self.sources.raw_file(path, metadata));
    }

    fn fail(&mut self, path: &Path, error: &io::Error) {
        let message = format!("cannot be read: {error}");
        self.listing.failures.push(DocumentFailure::new(self.sources.shown(path), Step::Read, message));
    }
}

/// `~$` marks the lock file that Office keeps beside an open document.
fn is_hidden(entry: &DirEntry) -> bool {
    #[cfg(windows)]
    {
        use std::os::windows::fs::MetadataExt;
        const HIDDEN_ATTRIBUTE: u32 = 2;
        if entry.metadata().is_ok_and(|file| file.file_attributes() & HIDDEN_ATTRIBUTE != 0) {
            return true;
        }
    }
    matches!(entry.file_name().as_encoded_bytes(), [b'.', ..] | [b'~', b'$', ..])
}

/// Whether the file's start shows a private key. One that cannot be read fails later, with its cause.
pub(crate) fn holds_key(path: &Path) -> bool {
    let mut head = Vec::new();
    let _ = File::open(path).and_then(|file| file.take(secrets::HEAD_BYTES as u64).read_to_end(&mut head));
    is_key(&head)
}

/// Whether a file that starts with `bytes` holds a private key.
pub fn is_key(bytes: &[u8]) -> bool {
    secrets::is_key(&encoding_rs::UTF_8.decode(&bytes[..bytes.len().min(secrets::HEAD_BYTES)]).0)
}

/// Whether `rules`, which are those of the folders above it, ignore a file inside a container.
pub(crate) fn is_ignored(rules: &[Gitignore], child: &Path) -> bool {
    let mut matches = rules.iter().rev().map(|rules| rules.matched_path_or_any_parents(child, false));
    matches.find(|found| !found.is_none()).is_some_and(|found| found.is_ignore())
}

fn slashed(path: &Path) -> String {
    let parts = path.components().filter(|part| *part != Component::CurDir);
    parts.map(|part| part.as_os_str().to_string_lossy()).collect::<Vec<_>>().join("/")
}
