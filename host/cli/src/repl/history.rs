//! What was typed at the prompt, kept from one chat to the next.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde_json::Value;

/// How many entries are read back.
const RECALLED: usize = 1_000;

#[derive(Default)]
pub struct History {
    /// Oldest first.
    pub entries: Vec<String>,
    /// One JSON string a line. It is only appended to, so several chats can share it.
    file: Option<PathBuf>,
}

impl History {
    /// An unreadable file or a damaged line is not an error: there is just less to recall.
    pub fn open(file: PathBuf) -> Self {
        let saved = fs::read(&file).unwrap_or_default();
        let newest = saved.rsplit(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok());
        let mut entries: Vec<String> = newest.take(RECALLED).collect();
        entries.reverse();
        Self { entries, file: Some(file) }
    }

    pub fn add(&mut self, entry: &str) {
        if entry.trim().is_empty() || self.entries.last().is_some_and(|last| last == entry) {
            return;
        }
        self.entries.push(entry.to_owned());
        if let Some(file) = &self.file
            && let Err(error) = append(file, entry)
        {
            tracing::warn!("{}: cannot save the history, so it ends with this chat: {error}", file.display());
            self.file = None;
        }
    }
}

fn append(file: &Path, entry: &str) -> io::Result<()> {
    file.parent().map_or(Ok(()), fs::create_dir_all)?;
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.create(true).append(true).open(file)?.write_all(format!("{}\n", Value::from(entry)).as_bytes())
}
