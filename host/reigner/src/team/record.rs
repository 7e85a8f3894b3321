//! [`Record`] as JSON lines, with a file for each day. A budget needs only today's, and old ones can be moved away.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use chrono::NaiveDate;
use reigner_core::files::{refuse_later, sync_folder};
use reigner_core::team::{RECORD_VERSION, Record, RecordEntry, Spent};

use super::{files_in, lock_folder, naming, open_to_append, unless_missing};

const EXTENSION: &str = "jsonl";

/// The record of a project on one machine.
pub struct FileRecord {
    folder: PathBuf,
    tally: Mutex<Tally>,
}

/// The sums of the first `bytes` of one day's file, so that each line is read only once.
#[derive(Default)]
struct Tally {
    day: NaiveDate,
    bytes: u64,
    by_user: HashMap<String, Spent>,
}

impl FileRecord {
    /// The one in `record/` below `folder`. Nothing is read or made yet.
    pub fn new(folder: impl AsRef<Path>) -> Self {
        Self { folder: folder.as_ref().join("record"), tally: Mutex::default() }
    }

    fn path(&self, day: NaiveDate) -> PathBuf {
        self.folder.join(format!("{day}.{EXTENSION}"))
    }

    /// Gives up `lock` before it waits for the disk, so that writers wait for that together.
    fn write(&self, entry: &RecordEntry, lock: File) -> io::Result<()> {
        let path = self.path(entry.ts.date_naive());
        let write = || {
            let mut file = open_to_append(&path)?;
            let mut line = serde_json::to_string(entry)? + "\n";
            if file.metadata()?.len() == 0 {
                sync_folder(&self.folder);
            } else if is_torn(&mut file)? {
                line.insert(0, '\n');
            }
            file.write_all(line.as_bytes())?;
            drop(lock);
            file.sync_data()
        };
        write().map_err(naming(&path))
    }
}

impl Record for FileRecord {
    fn append(&self, entry: &RecordEntry) -> io::Result<()> {
        self.write(entry, lock_folder(&self.folder)?)
    }

    fn append_if(&self, entry: &RecordEntry, admits: &dyn Fn(Spent) -> bool) -> io::Result<bool> {
        let lock = lock_folder(&self.folder)?;
        let is_admitted = admits(self.spent(&entry.user, entry.ts.date_naive())?);
        if is_admitted {
            self.write(entry, lock)?;
        }
        Ok(is_admitted)
    }

    fn spent(&self, user_id: &str, day: NaiveDate) -> io::Result<Spent> {
        let path = self.path(day);
        let mut kept = crate::lock(&self.tally);
        // After an error it starts again from nothing, and so counts no line twice.
        let mut tally = std::mem::take(&mut *kept);
        let length = unless_missing(path.metadata()).map_err(naming(&path))?.map_or(0, |found| found.len());
        if tally.day != day || length < tally.bytes {
            tally = Tally { day, ..Tally::default() };
        }
        tally.bytes = read_from(&path, tally.bytes, &mut |entry| {
            let spent = tally.by_user.entry(entry.user).or_default();
            spent.runs = spent.runs.saturating_add(entry.runs);
            spent.cost_usd += entry.cost_usd;
            Ok(())
        })?;
        *kept = tally;
        Ok(kept.by_user.get(user_id).copied().unwrap_or_default())
    }

    fn read(&self, visit: &mut dyn FnMut(RecordEntry) -> io::Result<()>) -> io::Result<()> {
        files_in(&self.folder, EXTENSION)?.iter().try_for_each(|path| read_from(path, 0, visit).map(drop))
    }
}

/// Whether a crash or a full disk has left half a line at the end of a file that is not empty.
fn is_torn(file: &mut File) -> io::Result<bool> {
    let mut last = [0];
    file.seek(SeekFrom::End(-1))?;
    file.read_exact(&mut last)?;
    Ok(last != *b"\n")
}

/// Visits the whole lines from `offset` on, and returns where they end.
fn read_from(
    path: &Path,
    mut offset: u64,
    visit: &mut dyn FnMut(RecordEntry) -> io::Result<()>,
) -> io::Result<u64> {
    let Some(file) = unless_missing(File::open(path)).map_err(naming(path))? else { return Ok(offset) };
    let mut reader = BufReader::new(file);
    reader.seek(SeekFrom::Start(offset)).map_err(naming(path))?;
    loop {
        let mut line = Vec::new();
        reader.read_until(b'\n', &mut line).map_err(naming(path))?;
        if !line.ends_with(b"\n") {
            return Ok(offset);
        }
        refuse_later(&line, "version", RECORD_VERSION).map_err(io::Error::other).map_err(naming(path))?;
        match serde_json::from_slice(&line) {
            Ok(entry) => visit(entry)?,
            Err(_) => tracing::warn!("{}: passed over a damaged line at byte {offset}", path.display()),
        }
        offset += line.len() as u64;
    }
}
