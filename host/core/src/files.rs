//! Reading and writing the small files that people and reigner keep on disk.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use serde_json::value::RawValue;
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

/// Reads a file that a person wrote: UTF-8, or whatever its byte-order mark says. Lines end in `\n`.
pub fn read_text(path: &Path) -> io::Result<String> {
    let bytes = fs::read(path)?;
    let (text, encoding, malformed) = encoding_rs::UTF_8.decode(&bytes);
    if malformed {
        let message = format!("the encoding is not {}; save the file as UTF-8", encoding.name());
        return Err(io::Error::new(io::ErrorKind::InvalidData, message));
    }
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// Replaces `path` in one step. A reader, a kill or a power cut sees the old content or the new.
///
/// An existing file keeps its permissions. A new one gets the usual ones, so that colleagues can share a project.
pub fn write_atomically(path: &Path, content: &[u8]) -> io::Result<()> {
    let file = temporary_beside(path, 0o666)?;
    #[cfg(unix)]
    if let Ok(existing) = fs::metadata(path) {
        file.as_file().set_permissions(existing.permissions())?;
    }
    replace(path, file, content)
}

/// As [`write_atomically`], for a file that only its owner may read.
pub fn write_privately(path: &Path, content: &[u8]) -> io::Result<()> {
    replace(path, temporary_beside(path, 0o600)?, content)
}

fn temporary_beside(path: &Path, mode: u32) -> io::Result<NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(mode));
    #[cfg(not(unix))]
    let _ = (mode, &mut builder);
    builder.tempfile_in(folder_of(path))
}

fn replace(path: &Path, mut file: NamedTempFile, content: &[u8]) -> io::Result<()> {
    file.write_all(content)?;
    file.as_file().sync_all()?;
    // `persist` is not used, because on Windows it cannot replace a file that a reader has open.
    let temporary = file.into_temp_path().keep()?;
    rename(&temporary, path).inspect_err(|_| _ = fs::remove_file(&temporary))?;
    sync_folder(folder_of(path));
    Ok(())
}

/// The folder that holds `path`, which is `.` for a bare name.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The names in `path`, with either kind of slash, once `.` and `..` are resolved. The disk is not consulted.
pub fn path_steps(path: &str) -> Vec<&str> {
    let mut steps = Vec::new();
    for step in path.split(['/', '\\']) {
        match step {
            "" | "." => {}
            ".." => _ = steps.pop(),
            name => steps.push(name),
        }
    }
    steps
}

/// Makes the renames in `folder` survive a power cut. Windows and some network file systems cannot do this, and
/// the renames have happened anyway, so a failure is not reported.
pub fn sync_folder(folder: &Path) {
    _ = fs::File::open(folder).and_then(|folder| folder.sync_all());
}

/// Renames a file or folder. Windows refuses that while a virus scanner or a reader has a file open, so there it is
/// tried for up to two seconds.
pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    const SHARING_VIOLATION: i32 = 32;
    let is_in_use = |error: &io::Error| {
        error.kind() == io::ErrorKind::PermissionDenied || error.raw_os_error() == Some(SHARING_VIOLATION)
    };
    let mut retries = if cfg!(windows) { 100 } else { 0 };
    loop {
        match fs::rename(from, to) {
            Err(error) if retries > 0 && is_in_use(&error) => retries -= 1,
            done => return done,
        }
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// Refuses stored JSON whose `key` is above `newest`. Ask before parsing the rest, so that it is not taken for damage.
pub fn refuse_later(json: &[u8], key: &str, newest: u32) -> Result<(), String> {
    let fields = serde_json::from_slice::<BTreeMap<String, &RawValue>>(json).unwrap_or_default();
    match fields.get(key).and_then(|found| found.get().parse::<u32>().ok()) {
        Some(found) if found > newest => Err(format!(
            "a later release wrote it in format {found}, and this one reads {newest}. Upgrade reigner"
        )),
        _ => Ok(()),
    }
}

/// The SHA-256 of `bytes`, in lower-case hex.
pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn replacing_a_file_never_opens_it_to_more_readers() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("notes");
        write_privately(&path, b"old").unwrap();
        write_atomically(&path, b"new").unwrap();

        assert_eq!(fs::read(&path).unwrap(), b"new");
        assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o600);
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
