//! Opens a ZIP container, and counts every byte that is unpacked from it.

use std::collections::HashMap;
use std::fmt::Display;
use std::io::{Cursor, Read};

use reigner_sdk::{Failure, Result};
use zip::ZipArchive;

use crate::xml::{self, Element};

const MAX_ENTRIES: usize = 50_000;
/// Only the parts that are read count, so pictures and films do not.
const MAX_UNPACKED_MIB: usize = 128;
/// The first bytes of a compound file, the container of the older Office formats and of an encrypted newer one.
pub const OLE_SIGNATURE: &[u8] = b"\xd0\xcf\x11\xe0";

pub struct Package {
    archive: ZipArchive<Cursor<Vec<u8>>>,
    /// By name in lower case, since writers are careless about it.
    entries: HashMap<String, usize>,
    limit_mib: usize,
    unpacked: usize,
    /// What the file should be, as in "a Word document".
    kind: &'static str,
}

pub fn damaged(cause: impl Display) -> Failure {
    Failure::InvalidInput(format!("it is damaged ({cause}). Save it again, or get another copy."))
}

pub fn locked() -> Failure {
    Failure::InvalidInput("it is encrypted with a password or DRM. Save a copy without protection.".into())
}

fn misnamed(kind: &str, found: &str) -> Failure {
    Failure::InvalidInput(format!(
        "it is not {kind}, but {found}. Give it the extension of its real format, or save it in this one."
    ))
}

impl Package {
    pub fn open(bytes: Vec<u8>, kind: &'static str) -> Result<Self> {
        if bytes.is_empty() {
            return Err(Failure::InvalidInput("it is empty. Remove it, or get another copy.".into()));
        }
        if bytes.starts_with(OLE_SIGNATURE) {
            let stream: Vec<u8> = "EncryptedPackage".encode_utf16().flat_map(u16::to_le_bytes).collect();
            if bytes.windows(stream.len()).any(|window| window == stream) {
                return Err(locked());
            }
            return Err(misnamed(kind, "an old binary Office file, or one encrypted with a password"));
        }
        if !bytes.starts_with(b"PK") {
            return Err(misnamed(kind, "a damaged file or one of another format, with no ZIP header"));
        }
        let archive = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
        if archive.len() > MAX_ENTRIES {
            return Err(Failure::InvalidInput(format!("it has more than {MAX_ENTRIES} entries. Split it.")));
        }
        let names = archive.file_names_raw().map(|name| key(&String::from_utf8_lossy(name)));
        let entries = names.zip(0..).collect();
        Ok(Self { archive, entries, limit_mib: MAX_UNPACKED_MIB, unpacked: 0, kind })
    }

    /// Allows this much to be unpacked, for a reader that uses [`Self::stream`].
    #[must_use]
    pub fn with_limit(self, limit_mib: usize) -> Self {
        Self { limit_mib, ..self }
    }

    /// The names of its parts, in the archive's order.
    pub fn parts(&self) -> Vec<String> {
        self.archive.file_names_raw().map(|name| String::from_utf8_lossy(name).replace('\\', "/")).collect()
    }

    /// The failure for a sound archive that holds something else.
    pub fn misnamed(&self) -> Failure {
        let known = [
            ("word/document.xml", "a Word document"),
            ("ppt/presentation.xml", "a PowerPoint presentation"),
            ("xl/workbook.xml", "an Excel workbook"),
            ("META-INF/container.xml", "an EPUB book"),
            ("content.xml", "an OpenDocument file"),
        ];
        match known.iter().find(|(part, _)| self.has(part)) {
            Some((_, found)) if *found == self.kind => damaged("its main part is unreadable"),
            Some((_, found)) => misnamed(self.kind, found),
            None => misnamed(self.kind, "a ZIP archive of other files"),
        }
    }

    pub fn has(&self, part: &str) -> bool {
        self.entries.contains_key(&key(part))
    }

    pub fn bytes(&mut self, part: &str) -> Result<Vec<u8>> {
        self.read(part, |entry| {
            let mut bytes = Vec::new();
            entry.read_to_end(&mut bytes).map_err(|error| damaged(format!("{part}: {error}")))?;
            Ok(bytes)
        })
    }

    /// As [`Self::xml`], for a part too large to hold. Each element called `name` is given to `visit`, and not kept.
    pub fn stream(
        &mut self,
        part: &str,
        name: &str,
        mut visit: impl FnMut(&Element) -> Result<()>,
    ) -> Result<Element> {
        self.read(part, |entry| xml::stream(entry, part, name, &mut visit))
    }

    fn read<T>(&mut self, part: &str, read: impl FnOnce(&mut dyn Read) -> Result<T>) -> Result<T> {
        let index = *self.entries.get(&key(part)).ok_or_else(|| damaged(format!("{part} is missing")))?;
        if self.archive.by_index_raw(index).is_ok_and(|entry| entry.encrypted()) {
            return Err(locked());
        }
        let entry = self.archive.by_index(index).map_err(|error| damaged(format!("{part}: {error}")))?;
        let limit_mib = self.limit_mib;
        let too_large =
            || Failure::InvalidInput(format!("it unpacks to more than {limit_mib} MiB of text. Split it."));
        let left = (limit_mib << 20).saturating_sub(self.unpacked) as u64;
        if entry.size() > left {
            return Err(too_large());
        }
        // The size that it states may be false.
        let mut entry = entry.take(left + 1);
        let result = read(&mut entry);
        self.unpacked += (left + 1 - entry.limit()) as usize;
        if entry.limit() == 0 { Err(too_large()) } else { result }
    }

    /// As [`Self::xml`], for a part in VML, in which Office leaves `<br>` unclosed.
    pub fn vml(&mut self, part: &str) -> Result<Element> {
        xml::parse(&String::from_utf8_lossy(&self.bytes(part)?).replace("<br>", " "), part)
    }

    /// The root element of `part`.
    pub fn xml(&mut self, part: &str) -> Result<Element> {
        let bytes = self.bytes(part)?;
        let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
        if malformed {
            return Err(damaged(format!("{part} is not in UTF-8 or UTF-16")));
        }
        xml::parse(&text, part)
    }
}

fn key(name: &str) -> String {
    name.replace('\\', "/").trim_start_matches('/').to_lowercase()
}
