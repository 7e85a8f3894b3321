//! Changes to a project's files, of which all are written or none.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use reigner::Error;
use reigner_core::files::write_atomically;
use reigner_core::protected::real_path;

#[derive(Default)]
pub(super) struct Transaction {
    files: Vec<Revision>,
}

/// A file's content before and after the edit. `None` means that there is no file.
struct Revision {
    path: PathBuf,
    before: Option<Vec<u8>>,
    after: Option<Vec<u8>>,
}

impl Transaction {
    /// Reads `path` now. If it is different when the transaction is saved, nothing is written.
    pub fn watch(&mut self, path: &Path) -> Result<usize, Error> {
        if let Some(index) = self.files.iter().position(|file| file.path == path) {
            return Ok(index);
        }
        let before = read(path).map_err(|error| Error::io(path, error))?;
        self.files.push(Revision { path: path.to_owned(), after: before.clone(), before });
        Ok(self.files.len() - 1)
    }

    /// Changes a file's text, which is empty if there is no file. It stays in its encoding.
    pub fn edit(
        &mut self,
        path: &Path,
        change: impl FnOnce(&str) -> Result<String, Error>,
    ) -> Result<(), Error> {
        let index = self.watch(path)?;
        let bytes = self.files[index].after.as_deref().unwrap_or_default();
        let encoding = encoding_rs::Encoding::for_bom(bytes).map_or(encoding_rs::UTF_8, |(found, _)| found);
        let refused = |cause: &dyn std::fmt::Display| Error::Usage(format!("{}: {cause}", path.display()));
        let text = encoding
            .decode_without_bom_handling_and_without_replacement(bytes)
            .ok_or_else(|| refused(&"its encoding is not UTF-8; save the file as UTF-8"))?;
        let text = change(&text).map_err(|error| refused(&error))?;
        self.files[index].after = Some(match encoding.name() {
            "UTF-16LE" => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            "UTF-16BE" => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            _ => text.into_bytes(),
        });
        Ok(())
    }

    /// Writes the files that differ, in the order that they were first read. The file `lock` is locked meanwhile,
    /// so that two commands cannot both find them unchanged.
    pub fn save(&self, lock: &Path) -> Result<(), Error> {
        let changed: Vec<_> = self.files.iter().filter(|file| file.before != file.after).collect();
        if changed.is_empty() {
            return Ok(());
        }
        let _guard = wait_for(lock).map_err(|error| Error::io(lock, error))?;
        if let Some(file) =
            self.files.iter().find(|file| read(&file.path).ok().as_ref() != Some(&file.before))
        {
            return Err(Error::Failed(format!(
                "{} changed while this command ran, so nothing was written. Run it again.",
                file.path.display()
            )));
        }
        for (done, file) in changed.iter().enumerate() {
            let Err(error) = write(&file.path, file.after.as_deref()) else { continue };
            for earlier in &changed[..done] {
                if let Err(error) = write(&earlier.path, earlier.before.as_deref()) {
                    tracing::warn!("{} could not be put back as it was: {error}", earlier.path.display());
                }
            }
            return Err(Error::Failed(format!("{} cannot be written: {error}", file.path.display())));
        }
        Ok(())
    }
}

fn wait_for(lock: &Path) -> io::Result<File> {
    lock.parent().map_or(Ok(()), fs::create_dir_all)?;
    let file = File::create(lock)?;
    file.lock()?;
    Ok(file)
}

fn read(path: &Path) -> io::Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

/// A link stays a link, and a file keeps its permissions.
fn write(path: &Path, content: Option<&[u8]>) -> io::Result<()> {
    let path = real_path(path);
    let Some(content) = content else { return fs::remove_file(path) };
    if path.metadata().is_ok_and(|metadata| metadata.permissions().readonly()) {
        return Err(io::Error::other("it is read-only"));
    }
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    write_atomically(&path, content)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_made_meanwhile_is_not_overwritten() {
        let folder = tempfile::tempdir().expect("a folder");
        let first = folder.path().join("first");
        let second = folder.path().join("second");
        let mut transaction = Transaction::default();
        for path in [&first, &second] {
            transaction.edit(path, |_| Ok("ours".into())).expect("an edit");
        }
        fs::write(&second, "theirs").expect("a file");
        let error = transaction.save(&folder.path().join("turn")).expect_err("a refusal");
        assert!(error.to_string().contains("second changed while"), "{error}");
        assert!(!first.exists());
        assert_eq!(fs::read_to_string(second).expect("a file"), "theirs");
    }
}
