//! Turns a path from a model into a place inside a root, or says why it may not go there.

use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};

use cap_std::fs::Metadata;
use reigner_core::protected::Use;
use reigner_core::{Failure, Input, secrets};

use crate::{Repos, Root, resolved};

/// The most bytes in a path, which is also Linux's limit.
const MAX_PATH: usize = 4096;

/// A file or folder in a root. It need not exist.
pub(crate) struct Place<'a> {
    pub root: &'a Root,
    /// From the root, with no `..` in it. Empty for the root itself.
    pub below: PathBuf,
}

impl Repos {
    /// Where `path` leads once links are followed. Both the name and its target must be fit to serve.
    pub(crate) fn place(&self, path: &str) -> Result<Place<'_>, Failure> {
        if path.len() > MAX_PATH || path.contains('\0') {
            let message = format!("a path has at most {MAX_PATH} bytes, and no NUL character");
            return Err(Failure::InvalidInput(message));
        }
        if path.starts_with(['/', '\\']) {
            return Err(outside(path));
        }
        let mut steps = Path::new(path).components().filter(|step| *step != Component::CurDir);
        let root = match &self.roots[..] {
            [only] if only.name.is_none() => only,
            _ => match steps.next() {
                Some(Component::Normal(name)) => self.root_named(&name.to_string_lossy()),
                Some(_) => return Err(outside(path)),
                None => None,
            }
            .ok_or_else(|| self.unknown_root(path))?,
        };
        let below: PathBuf = steps.collect();
        let depth = below.components().try_fold(0_usize, |depth, step| match step {
            Component::Normal(_) => Some(depth + 1),
            Component::ParentDir => depth.checked_sub(1),
            _ => None,
        });
        depth.ok_or_else(|| outside(path))?;
        self.follow(&Place { root, below }, path)
    }

    /// What a `path` that may be left out stands for: one place, or else every root.
    pub(crate) fn places(&self, path: Option<&str>) -> Result<Vec<Place<'_>>, Failure> {
        match path.filter(|path| !is_top(path)) {
            Some(path) => Ok(vec![self.place(path)?]),
            None => Ok(self.roots.iter().map(|root| Place { root, below: PathBuf::new() }).collect()),
        }
    }

    /// The target of `place`, which a refusal calls `path`.
    pub(crate) fn follow<'a>(&self, place: &Place<'a>, path: &str) -> Result<Place<'a>, Failure> {
        let real = resolved(&place.full());
        let below = real.strip_prefix(&place.root.path).map_err(|_| outside(path))?.to_owned();
        let is_secret = |below: &Path| below.iter().any(|name| secrets::is_named(&name.to_string_lossy()));
        // A folder conflicts with what it holds too. A name in it conflicts only if the folder itself is hidden.
        let is_hidden = || self.protected.conflict(&real.join(".any-name"), Use::Read).is_some();
        if is_secret(&place.below) || is_secret(&below) || is_hidden() {
            return Err(refusal(path));
        }
        Ok(Place { root: place.root, below })
    }

    pub(crate) fn root_named(&self, name: &str) -> Option<&Root> {
        self.roots.iter().find(|root| root.name.as_deref() == Some(name))
    }

    /// Sorted. Empty if one root is the whole tree.
    pub(crate) fn root_names(&self) -> Vec<&str> {
        let mut names: Vec<_> = self.roots.iter().filter_map(|root| root.name.as_deref()).collect();
        names.sort_unstable();
        names
    }

    /// The one name of a file that overlapping roots give several: that of its innermost root.
    pub(crate) fn proper_name(&self, place: &Place<'_>) -> String {
        let full = place.full();
        let places = self
            .roots
            .iter()
            .filter_map(|root| Some(Place { root, below: full.strip_prefix(&root.path).ok()?.to_owned() }));
        places.min_by_key(|place| place.below.as_os_str().len()).as_ref().unwrap_or(place).name()
    }

    fn unknown_root(&self, path: &str) -> Failure {
        let names = self.root_names().join(", ");
        Failure::InvalidInput(format!(
            "`{path}` does not start with the name of a root. The roots are: {names}"
        ))
    }
}

impl Place<'_> {
    /// Its path in the tree that the agent sees.
    pub fn name(&self) -> String {
        let root = self.root.name.as_deref().map(Into::into);
        let steps: Vec<_> =
            root.into_iter().chain(self.below.iter().map(|step| step.to_string_lossy())).collect();
        if steps.is_empty() { ".".to_owned() } else { steps.join("/") }
    }

    pub fn full(&self) -> PathBuf {
        self.root.path.join(&self.below)
    }

    pub fn metadata(&self) -> io::Result<Metadata> {
        self.root.dir.metadata(Path::new(".").join(&self.below))
    }

    pub fn expect_folder(&self) -> Result<(), Failure> {
        if self.metadata().map_err(|error| self.failure(&error))?.is_dir() {
            return Ok(());
        }
        Err(Failure::InvalidInput(format!("`{}` is not a folder; read it with fs_read", self.name())))
    }

    pub fn failure(&self, error: &io::Error) -> Failure {
        let name = self.name();
        match error.kind() {
            ErrorKind::NotFound => Failure::Wrong(
                Input::Path,
                format!("`{name}` does not exist; look for it with fs_glob or fs_ls"),
            ),
            ErrorKind::NotADirectory => {
                Failure::InvalidInput(format!("a folder in the path `{name}` is a file; check it with fs_ls"))
            }
            ErrorKind::PermissionDenied => Failure::Denied(format!("`{name}`: {error}")),
            _ => Failure::Failed(format!("`{name}`: {error}")),
        }
    }
}

/// Whether `path` names the top of the tree.
pub(crate) fn is_top(path: &str) -> bool {
    Path::new(path).components().all(|step| step == Component::CurDir)
}

pub(crate) fn refusal(path: &str) -> Failure {
    Failure::Denied(format!(
        "`{path}` is protected: the file tools never serve .env files, keys, .git or reigner's own state. \
         Work from the code that uses it"
    ))
}

fn outside(path: &str) -> Failure {
    Failure::Denied(format!(
        "`{path}` is absolute or leads outside its root; give a relative path, as fs_ls and fs_grep show them"
    ))
}
