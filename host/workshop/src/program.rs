//! Finds a program by its name, as a shell would.

use std::env;
use std::path::{Path, PathBuf};

/// What may follow a program's name. On Windows the bare name comes last, because npm and VS Code keep a script for
/// POSIX shells under it, beside the `.cmd` that Windows can run.
const SUFFIXES: &[&str] = if cfg!(windows) { &[".exe", ".cmd", ".bat", ""] } else { &[""] };

/// Looks in the folders `first`, then on `PATH`. The result is absolute, so it can be started in any folder.
pub fn find(name: &str, first: impl IntoIterator<Item = PathBuf>) -> Option<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let folders = first.into_iter().chain(env::split_paths(&path));
    let mut files =
        folders.flat_map(|folder| SUFFIXES.iter().map(move |suffix| folder.join(format!("{name}{suffix}"))));
    std::path::absolute(files.find(|file| is_program(file))?).ok()
}

pub(crate) fn is_program(file: &Path) -> bool {
    let Ok(metadata) = file.metadata() else { return false };
    #[cfg(unix)]
    if std::os::unix::fs::PermissionsExt::mode(&metadata.permissions()) & 0o111 == 0 {
        return false;
    }
    metadata.is_file()
}

#[cfg(all(test, windows))]
mod tests {
    #[test]
    fn a_launcher_is_found_beside_its_posix_script() {
        let folder = tempfile::tempdir().unwrap();
        for name in ["code", "code.cmd"] {
            std::fs::write(folder.path().join(name), "").unwrap();
        }
        for name in ["code", "code.cmd"] {
            assert_eq!(super::find(name, [folder.path().to_owned()]), Some(folder.path().join("code.cmd")));
        }
    }
}
