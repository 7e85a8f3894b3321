//! Sessions that leave a store, and ones that arrive. The private file does neither.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use reigner_core::files::{read_text, write_privately};

use super::meta::{Identity, VERSION};
use super::saved::relabel;
use super::store::{MAX_ID_LENGTH, is_id};
use super::stored::{Log, Writer};
use super::{SessionError, SessionMeta, SessionStore};
use crate::cut::clip;

/// Above this, JSON readers round a number, and the events that follow could not be counted.
const MAX_SEQ: u64 = 1 << 53;

impl SessionStore {
    /// Copies a log to `to`, byte for byte, and writes its meta file beside it. Returns the latter's path.
    pub fn export(&self, id_or_prefix: &str, to: &Path) -> Result<PathBuf, SessionError> {
        let stored = self.resolve(id_or_prefix)?;
        let identity = stored.identity()?;
        let log = stored.read_events()?;
        let sidecar = sidecar(to);
        let names_folder = to.to_string_lossy().ends_with(std::path::is_separator);
        for path in [to, &sidecar] {
            if names_folder || path.exists() && !path.is_file() {
                return Err(invalid(path, "this is not a file. Name one, such as session.jsonl"));
            }
        }
        let folder = Path::new(".").join(to.parent().unwrap_or(Path::new("")));
        fs::create_dir_all(&folder).map_err(at(&folder))?;
        let target = folder.canonicalize().map_err(at(&folder))?;
        if self.log.folder().is_some_and(|own| own.canonicalize().is_ok_and(|own| own == target)) {
            return Err(invalid(to, "this is inside the session store. Export to another folder"));
        }
        write_privately(to, &log).map_err(at(to))?;
        let meta = SessionMeta::of(&stored.id, &identity, &log);
        write_privately(&sidecar, meta.to_file().as_bytes()).map_err(at(&sidecar))?;
        Ok(sidecar)
    }

    /// Takes in an exported log under its own id. Nothing is written unless all of it is sound.
    pub fn import(&self, from: &Path) -> Result<SessionMeta, SessionError> {
        let text = read_text(from).map_err(|error| invalid(from, error))?;
        let log = Log::parse(&from.display().to_string(), text.as_bytes())
            .map_err(|error| SessionError::Invalid(error.to_string()))?;
        check_events(from, &log)?;
        let identity = Identity { imported_events: log.events.len(), ..read_sidecar(&sidecar(from))? };
        let first = log.events.first().map(|event| &event.session_id);
        let Some(id) = identity.session_id.as_ref().or(first) else {
            return Err(invalid(from, "it holds no events. Give a file that `reigner session export` wrote"));
        };
        let lines = log.lines.iter().map(|(_, json)| {
            if first == Some(id) { String::from_utf8_lossy(json).into_owned() } else { relabel(json, id) }
        });
        let copy: String = lines.map(|line| line + "\n").collect();
        let meta = SessionMeta::of(id, &identity, copy.as_bytes());
        Ok(Writer::install(&self.stored(id), meta, &copy, &[])?.meta().clone())
    }
}

/// `out.jsonl` has `out.meta.json`.
fn sidecar(log: &Path) -> PathBuf {
    log.with_extension("meta.json")
}

fn read_sidecar(path: &Path) -> Result<Identity, SessionError> {
    let identity: Identity = match read_text(path).and_then(|text| Ok(serde_json::from_str(&text)?)) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Identity::default()),
        Err(error) => {
            return Err(invalid(path, format!("{error}. Mend it, or remove it to import the log alone")));
        }
        Ok(identity) => identity,
    };
    if let Some(found) = identity.schema_version.filter(|found| *found != VERSION) {
        return Err(invalid(
            path,
            format!("the session is in format {found}, and only {VERSION} can be imported"),
        ));
    }
    match identity.session_id.iter().chain(&identity.parent_id).find(|id| !is_id(id)) {
        Some(id) => Err(invalid(path, not_an_id(id))),
        None => Ok(identity),
    }
}

fn check_events(path: &Path, log: &Log) -> Result<(), SessionError> {
    let mut least = 0;
    for (event, (number, _)) in log.events.iter().zip(&log.lines) {
        let problem = if !is_id(&event.session_id) {
            not_an_id(&event.session_id)
        } else if event.session_id != log.events[0].session_id {
            format!("this event is of another session, `{}`. Import one session at a time", event.session_id)
        } else if !(least..MAX_SEQ).contains(&event.seq) {
            format!("`seq` {} is out of order. Export the session again", event.seq)
        } else {
            least = event.seq + 1;
            continue;
        };
        return Err(SessionError::Invalid(format!("{}:{number}: {problem}", path.display())));
    }
    Ok(())
}

fn not_an_id(text: &str) -> String {
    format!(
        "`{}` is not a session id, which is 1 to {MAX_ID_LENGTH} letters, digits, `_` and `-`",
        clip(text, 60)
    )
}

fn at(path: &Path) -> impl Fn(io::Error) -> SessionError {
    move |cause| SessionError::Io { place: path.display().to_string(), cause }
}

fn invalid(path: &Path, cause: impl std::fmt::Display) -> SessionError {
    SessionError::Invalid(format!("{}: {cause}", path.display()))
}
