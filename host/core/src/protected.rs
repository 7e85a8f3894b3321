//! The one list of paths that neither a plugin nor the agent's file tools may change, or in some cases see.
//!
//! Paths are compared after resolving links, whether or not they exist yet.

use std::fmt;
use std::path::{Component, Path, PathBuf};

use crate::config::CONFIG_FILE;
use crate::secrets::is_dotenv_variant;

/// A chain of links that is longer than this is a loop, which no system call would follow.
const MAX_LINKS: usize = 40;

/// What is wanted of a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    Read,
    Write,
}

#[derive(Clone, Debug, Default)]
pub struct Protected {
    paths: Vec<ProtectedPath>,
}

/// A protected file or folder. It displays as its description and its path.
#[derive(Clone, Debug)]
pub struct ProtectedPath {
    path: PathBuf,
    what: &'static str,
    readable: bool,
}

impl Protected {
    /// Adds a file or folder that may be read and not written. `what` names it in a refusal.
    pub fn keep(&mut self, path: PathBuf, what: &'static str) {
        self.paths.push(ProtectedPath { path, what, readable: true });
    }

    /// Adds a file or folder that may be neither read nor written.
    pub fn hide(&mut self, path: PathBuf, what: &'static str) {
        self.paths.push(ProtectedPath { path, what, readable: false });
    }

    /// The first protected path that `path`, a file or a folder with all below it, is in or holds.
    pub fn conflict(&self, path: &Path, wanted: Use) -> Option<&ProtectedPath> {
        let path = comparable(&real_path(path));
        self.paths.iter().filter(|protected| wanted == Use::Write || !protected.readable).find(|protected| {
            let mut links = Vec::new();
            let real = comparable(&follow(&absolute(&protected.path), &mut links));
            // Whoever can replace a link on the way to a file can replace the file.
            let holds_link =
                wanted == Use::Write && links.iter().any(|link| comparable(link).starts_with(&path));
            path.starts_with(&real) || real.starts_with(&path) || holds_link
        })
    }
}

impl fmt::Display for ProtectedPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.what, self.path.display())
    }
}

/// The name in `path` that is protected at any depth, if there is one. Such a name may be another project's, or
/// would be obeyed by a command run in its folder.
pub fn reserved_name(path: &str, wanted: Use) -> Option<&'static str> {
    let names: &[&str] = match wanted {
        Use::Read => &[".env", ".reigner"],
        Use::Write => &[".env", ".reigner", ".git", CONFIG_FILE],
    };
    path.split(['/', '\\']).find_map(|part| {
        // Windows ignores a name's trailing dots and spaces, and a `:stream` after it.
        let part = part.split(':').next().unwrap_or(part).trim_end_matches(['.', ' ']);
        let variant = is_dotenv_variant(&part.to_ascii_lowercase()).then_some(".env");
        variant.or_else(|| names.iter().copied().find(|name| name.eq_ignore_ascii_case(part)))
    })
}

/// Where `path` leads, or would once it was made. Unlike `canonicalize`, it follows a link to a missing file.
pub fn real_path(path: &Path) -> PathBuf {
    follow(&absolute(path), &mut Vec::new())
}

fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.to_owned())
}

/// Adds the place of each link that it passes to `links`.
fn follow(path: &Path, links: &mut Vec<PathBuf>) -> PathBuf {
    let mut real = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(real.pop()),
            Component::Prefix(_) | Component::RootDir => real.push(component),
            Component::Normal(name) => {
                let next = real.join(name);
                real = match next.read_link() {
                    Ok(target) if links.len() < MAX_LINKS => {
                        links.push(next);
                        follow(&real.join(target), links)
                    }
                    // Windows has a second, short name for each file.
                    _ if cfg!(windows) => dunce::canonicalize(&next).unwrap_or(next),
                    _ => next,
                };
            }
        }
    }
    real
}

/// The usual file systems of macOS and Windows ignore case.
fn comparable(path: &Path) -> PathBuf {
    if cfg!(any(target_os = "macos", windows)) {
        path.to_string_lossy().to_lowercase().into()
    } else {
        path.to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(root: &Path, path: &str, wanted: Use, expected: Option<&str>) {
        let mut protected = Protected::default();
        protected.hide(root.join(".env"), "keys");
        protected.keep(root.join("library/artifacts"), "library");
        protected.keep(root.join("role.md"), "role");
        assert_eq!(protected.conflict(&root.join(path), wanted).map(|found| found.what), expected);
    }

    #[test]
    fn paths_that_do_not_exist_overlap_both_ways() {
        let scratch = tempfile::tempdir().expect("a folder");
        let root = scratch.path();
        check(root, "library", Use::Write, Some("library"));
        check(root, "library/artifacts/a/b", Use::Write, Some("library"));
        check(root, "out/../library/./artifacts", Use::Write, Some("library"));
        check(root, "library/artifacts-old", Use::Write, None);
        check(root, "library", Use::Read, None);
        check(root, ".", Use::Read, Some("keys"));
        check(root, "..", Use::Read, Some("keys"));
    }

    #[cfg(unix)]
    #[test]
    fn links_are_followed_on_both_sides() {
        let scratch = tempfile::tempdir().expect("a folder");
        let root = scratch.path();
        std::fs::create_dir(root.join("hop")).expect("a folder");
        for (link, target) in [
            ("dangling", "library/artifacts/new"),
            (".env", "vault/keys"),
            ("role.md", "hop/role.md"),
            ("hop/role.md", "../roles/main.md"),
            ("circle", "circle"),
        ] {
            std::os::unix::fs::symlink(target, root.join(link)).expect("a link");
        }
        check(root, "dangling", Use::Write, Some("library"));
        check(root, "dangling/../../other", Use::Write, None);
        check(root, "vault", Use::Read, Some("keys"));
        check(root, "roles", Use::Write, Some("role"));
        check(root, "hop", Use::Write, Some("role"));
        check(root, "circle", Use::Write, None);
    }

    #[test]
    fn some_names_are_reserved_at_any_depth() {
        for (path, wanted, expected) in [
            ("a/.ENV", Use::Read, Some(".env")),
            ("a/.env.production", Use::Read, Some(".env")),
            ("a\\.reigner. \\x", Use::Read, Some(".reigner")),
            (".git/HEAD", Use::Read, None),
            (".git/HEAD", Use::Write, Some(".git")),
            ("a/reigner.yaml", Use::Write, Some("reigner.yaml")),
            (".env.example", Use::Write, None),
        ] {
            assert_eq!(reserved_name(path, wanted), expected, "{path}");
        }
    }
}
