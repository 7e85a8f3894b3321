//! The `fs_*` tools: live folders that an agent may search, read and, if allowed, write. Internal.
//!
//! Every path from a model goes through [`Repos::place`], and every file is opened through its root's cap-std
//! handle. This crate knows no session, model or index. `docs/code.md` has the rules and their limits.

mod evidence;
mod place;
mod text;
mod tools;
mod walk;

use std::path::{Path, PathBuf};

use cap_std::ambient_authority;
use cap_std::fs::Dir;
use reigner_core::config::{ConfigError, Fs, FsRoots};
use reigner_core::env::resolve_path;
use reigner_core::protected::{Protected, real_path};

/// The folders of `tools.fs`, as one tree.
pub struct Repos {
    /// In the config's order.
    roots: Vec<Root>,
    write_enabled: bool,
    protected: Protected,
    /// The library's folder. An extractor wrote what is in it, so none of it is a source's own words.
    artifacts: PathBuf,
}

struct Root {
    /// Its top-level folder in the tree. `None` if it is the whole tree.
    name: Option<String>,
    /// Absolute, with links resolved.
    path: PathBuf,
    dir: Dir,
}

impl Repos {
    /// Opens each root, which is relative to the `project` folder.
    pub fn open(
        config: &Fs,
        project: &Path,
        protected: Protected,
        artifacts: &Path,
    ) -> Result<Self, ConfigError> {
        let roots = match &config.roots {
            FsRoots::One(path) => vec![Root::open(None, path, project)?],
            FsRoots::Named(roots) => roots
                .iter()
                .map(|(name, path)| Root::open(Some(name), path, project))
                .collect::<Result<_, _>>()?,
        };
        Ok(Self { roots, write_enabled: config.write_enabled, protected, artifacts: real_path(artifacts) })
    }
}

impl Root {
    fn open(name: Option<&str>, written: &Path, project: &Path) -> Result<Self, ConfigError> {
        let path = resolved(&resolve_path(project, written));
        let key = name.map_or_else(|| "tools.fs.root".to_owned(), |name| format!("tools.fs.roots['{name}']"));
        let refuse = |cause: &str| {
            ConfigError::new(format!(
                "{key} {cause}: {} (from '{}')\n  Point it at a folder of code in reigner.yaml.",
                path.display(),
                written.display()
            ))
        };
        if !path.is_dir() {
            return Err(refuse("does not exist or is not a directory"));
        }
        if path.iter().any(|part| part.eq_ignore_ascii_case(".git") || part.eq_ignore_ascii_case(".reigner"))
        {
            return Err(refuse("is in a `.git` or `.reigner` folder, which is never served"));
        }
        let dir = Dir::open_ambient_dir(&path, ambient_authority())
            .map_err(|error| refuse(&format!("cannot be opened ({error})")))?;
        Ok(Self { name: name.map(str::to_owned), path, dir })
    }
}

/// Where `path` leads. If it exists, it is spelled as the file system spells it.
fn resolved(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| real_path(path))
}
