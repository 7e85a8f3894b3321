//! Files of JSON lines. Lines are only ever appended, each in one write, so a kill can tear only the last.

use std::fs::{File, OpenOptions};
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

use super::{SessionError, at};

/// A line that is not blank.
pub(super) struct Line<'a, T> {
    pub number: usize,
    /// In bytes.
    pub start: usize,
    pub json: &'a [u8],
    pub value: serde_json::Result<T>,
    /// The last line, and only the beginning of one.
    pub torn: bool,
}

pub(super) fn parse<T: DeserializeOwned>(bytes: &[u8]) -> impl Iterator<Item = Line<'_, T>> {
    let (mut rest, mut number) = (bytes, 0);
    std::iter::from_fn(move || {
        loop {
            let start = bytes.len() - rest.len();
            let length = std::io::BufRead::skip_until(&mut rest, b'\n').ok().filter(|length| *length > 0)?;
            let line = &bytes[start..start + length];
            let json = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
            number += 1;
            if !json.is_empty() {
                let value = serde_json::from_slice(json);
                // After a power cut, some file systems leave zeros where the data did not arrive.
                let stops_short = value.as_ref().is_err_and(|cause| cause.is_eof() || json.ends_with(b"\0"));
                let torn = stops_short && rest.trim_ascii().is_empty();
                return Some(Line { number, start, json, value, torn });
            }
        }
    })
}

/// What is wrong with a line, less the parser's "at line 1", which is not the file's.
pub(super) fn cause(error: &serde_json::Error) -> String {
    error.to_string().replace(" at line 1 column ", " at column ")
}

/// A file of JSON lines, open for appending.
#[derive(Debug)]
pub(super) struct Lines {
    pub path: PathBuf,
    pub file: File,
    /// The last line has no line break, so the next must start with one.
    unterminated: bool,
}

impl Lines {
    /// Not in append mode, in which Windows cannot truncate. The session's lock keeps other writers out.
    pub fn open(path: &Path, options: &mut OpenOptions) -> Result<Self, SessionError> {
        let file =
            options.read(true).write(true).create(true).truncate(false).open(path).map_err(at(path))?;
        Ok(Self { path: path.to_owned(), file, unterminated: false })
    }

    pub fn read(&mut self) -> Result<Vec<u8>, SessionError> {
        let mut bytes = Vec::new();
        self.file.read_to_end(&mut bytes).map_err(at(&self.path))?;
        self.unterminated = bytes.last().is_some_and(|last| *last != b'\n');
        Ok(bytes)
    }

    /// `length` must be the start of a line.
    pub fn truncate(&mut self, length: usize) -> Result<(), SessionError> {
        self.unterminated = false;
        self.file.set_len(length as u64).map_err(at(&self.path))
    }

    /// Returns the file's new length.
    pub fn append(&mut self, json: &str) -> Result<u64, SessionError> {
        let line = format!("{}{json}\n", if self.unterminated { "\n" } else { "" });
        let end = self.file.seek(SeekFrom::End(0)).map_err(at(&self.path))?;
        if let Err(cause) = self.file.write_all(line.as_bytes()) {
            // A full disk must not leave half a line for later ones to follow.
            self.file.set_len(end).ok();
            return Err(at(&self.path)(cause));
        }
        self.unterminated = false;
        Ok(end + line.len() as u64)
    }
}
