//! The project's record of what its plugins used and were denied: one JSON line for each capability of each call.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::{LazyLock, Once};

use chrono::{DateTime, Utc};
use reigner_core::config::ConfigError;
use reigner_core::document::PluginId;
use serde::{Deserialize, Serialize};

/// Below the project's folder.
const FILE: &str = ".reigner/plugin-use.jsonl";
const VERSION: u32 = 1;

static RUN: LazyLock<String> = LazyLock::new(|| uuid::Uuid::new_v4().simple().to_string());

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Line {
    pub version: u32,
    pub time: DateTime<Utc>,
    /// The same for all lines of one process.
    pub run: String,
    /// `None` outside a conversation.
    pub session: Option<String>,
    pub plugin: String,
    pub reference: String,
    pub digest: String,
    #[serde(flatten)]
    pub what: Use,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Use {
    /// A key of `grant`, or `files` for what no grant allows in a folder.
    pub capability: String,
    /// The origin, folder or variable.
    pub target: Option<String>,
    pub outcome: Outcome,
    pub count: u64,
}

reigner_core::keywords! {
    pub enum Outcome {
        Used = "used",
        Denied = "denied",
    }
}

/// The record of the project at `root`, oldest first. A line that a kill cut short is skipped, with a warning.
pub fn read(root: &Path) -> Result<Vec<Line>, ConfigError> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }

    let path = root.join(FILE);
    let file = match File::open(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        other => other.map_err(|error| ConfigError::in_file(&path, error))?,
    };
    let mut lines = Vec::new();
    for (number, text) in (1_u64..).zip(BufReader::new(file).split(b'\n')) {
        let text = text.map_err(|error| ConfigError::in_file(&path, error))?;
        if let Ok(Versioned { version }) = serde_json::from_slice(&text)
            && version != VERSION
        {
            let cause = format!(
                "line {number} is in format {version}, and this release reads {VERSION}. Upgrade reigner."
            );
            return Err(ConfigError::in_file(&path, cause));
        }
        match serde_json::from_slice(&text) {
            Ok(line) => lines.push(line),
            Err(_) if text.trim_ascii().is_empty() => {}
            Err(_) => tracing::warn!("{}: line {number} is damaged, and is skipped", path.display()),
        }
    }
    Ok(lines)
}

/// A project that cannot be written to still runs its plugins, with one warning.
pub(crate) fn append(root: &Path, id: &PluginId, session: Option<&str>, uses: Vec<Use>) {
    static WARNED: Once = Once::new();
    if uses.is_empty() {
        return;
    }
    let lines = uses.into_iter().map(|what| Line {
        version: VERSION,
        time: Utc::now(),
        run: RUN.clone(),
        session: session.map(str::to_owned),
        plugin: id.name.clone(),
        reference: id.reference.clone(),
        digest: id.digest.clone(),
        what,
    });
    let path = root.join(FILE);
    if let Err(error) = write(&path, lines) {
        WARNED.call_once(|| {
            tracing::warn!("{}: what plugins use is not being recorded: {error}", path.display())
        });
    }
}

fn write(path: &Path, lines: impl Iterator<Item = Line>) -> io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    let mut file = File::options().create(true).read(true).append(true).open(path)?;
    let mut last = [b'\n'];
    if file.seek(SeekFrom::End(-1)).is_ok() {
        file.read_exact(&mut last)?;
    }
    // A line that was cut short must not take the next one with it.
    let mut text = if last == [b'\n'] { Vec::new() } else { vec![b'\n'] };
    for line in lines {
        serde_json::to_writer(&mut text, &line)?;
        text.push(b'\n');
    }
    // In one write, so that the lines of two processes do not mix.
    file.write_all(&text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_past_a_torn_line_and_refuses_a_later_format() {
        let scratch = tempfile::tempdir().expect("a folder");
        let root = scratch.path();
        let id = PluginId {
            name: "notes".into(),
            reference: "./notes.wasm".into(),
            digest: "sha256:0".into(),
            config: reigner_core::Object::new(),
            bundled: false,
        };
        let used = |count| Use { capability: "state".into(), target: None, outcome: Outcome::Used, count };
        let add = |text: &str| {
            let file = File::options().append(true).open(root.join(FILE));
            file.and_then(|mut file| file.write_all(text.as_bytes())).expect("the record");
        };
        assert_eq!(read(root).expect("no record"), []);

        append(root, &id, Some("one"), vec![used(1)]);
        add("{\"version\":1,\"ti");
        append(root, &id, None, vec![used(2)]);
        let lines = read(root).expect("a record").into_iter().map(|line| (line.session, line.what));
        assert_eq!(lines.collect::<Vec<_>>(), [(Some("one".into()), used(1)), (None, used(2))]);

        add("{\"version\":2}\n");
        assert!(read(root).expect_err("a later format").to_string().contains("line 4 is in format 2"));
    }
}
