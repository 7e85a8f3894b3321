//! Reading and writing the small files that people and reigner keep on disk.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

use serde_json::value::RawValue;
use sha2::{Digest, Sha256};

/// Reads a file that a person wrote: UTF-8, or whatever its byte-order mark says. Lines end in `\n`.
pub fn read_text(path: &Path) -> io::Result<String> {
    let bytes = std::fs::read(path)?;
    let (text, encoding, malformed) = encoding_rs::UTF_8.decode(&bytes);
    if malformed {
        let message = format!("the encoding is not {}; save the file as UTF-8", encoding.name());
        return Err(io::Error::new(io::ErrorKind::InvalidData, message));
    }
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// Replaces `path` in one step: a reader, or a kill, sees the old content or the new.
pub fn write_atomically(path: &Path, content: &[u8]) -> io::Result<()> {
    let folder = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let mut builder = tempfile::Builder::new();
    // Temporary files default to owner-only, which would lock colleagues out of a shared project.
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    let mut file = builder.tempfile_in(folder)?;
    file.write_all(content)?;
    // Unlike `persist`, this can replace a file that a reader has open on Windows.
    let temporary = file.into_temp_path().keep()?;
    std::fs::rename(&temporary, path).inspect_err(|_| _ = std::fs::remove_file(&temporary))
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
