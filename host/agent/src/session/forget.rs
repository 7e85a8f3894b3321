//! Finds the saved sessions that hold a document's words, and rewrites each with what [`Eraser`] leaves of it.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use serde_json::Value;

use super::erase::{Erased, Eraser, REMOVED, is_named, tidy};
use super::stored::{Stored, Writer};
use super::vocabulary::Shingles;
use super::{Part, SessionError, SessionMeta, SessionStore, lines};

/// How long to wait, in all, for runs to let go of their sessions.
const LOCK_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone, Debug, Default)]
pub struct ForgottenDocument {
    /// Each name that a session may know it by, or the folder of its artifacts.
    pub names: Vec<String>,
    /// Its text, or nothing if that is gone. It finds the words that came under no name, as from a plugin.
    pub text: String,
    /// The names that must go too, because they are a document's words. A mail in a mailbox is named by its subject.
    pub secret_names: Vec<String>,
}

#[derive(Debug, Default)]
pub struct ForgetReport {
    /// The ids of the sessions that were rewritten.
    pub changed: Vec<String>,
    /// The ids of those that hold the words still, because a run has them open.
    pub busy: Vec<String>,
    /// What users typed that had some of the words, and what it now reads.
    pub typed: HashMap<String, String>,
}

impl SessionStore {
    /// Removes the words of `documents` from every session. Call it once no tool can return them.
    ///
    /// `is_held` says whether a path is of a document that stays, whose passages are left alone even if they read alike.
    pub fn forget(
        &self,
        documents: &[ForgottenDocument],
        is_held: &dyn Fn(&str) -> bool,
    ) -> Result<ForgetReport, SessionError> {
        let names = documents.iter().flat_map(|document| &document.names).map(|name| tidy(name));
        let names: Vec<String> = names.filter(|name| !name.is_empty()).collect();
        let secret_names = documents.iter().flat_map(|document| &document.secret_names);
        let secret_names: Vec<String> = secret_names.map(|name| tidy(name)).collect();
        let folders = self.folders_of(&names, is_held)?;
        let shingles = Shingles::of(documents.iter().map(|document| document.text.as_str()));
        let deadline = Instant::now() + LOCK_TIMEOUT;
        let mut report = ForgetReport::default();
        let mut seen = HashSet::new();
        let mut pending = self.ids()?;
        while !pending.is_empty() {
            let changed_before = report.changed.len();
            for id in pending {
                let erase = |log: &[u8]| {
                    Eraser::new(names_in(log, &names, &folders), &secret_names, &shingles, is_held).erase(log)
                };
                match forget_in(&self.stored(&id), erase, deadline) {
                    Ok(None) | Err(SessionError::NotFound { .. }) => {}
                    Ok(Some(typed)) => {
                        report.changed.push(id.clone());
                        report.typed.extend(typed);
                    }
                    Err(SessionError::Busy { id }) => report.busy.push(id),
                    Err(error) => return Err(error),
                }
                seen.insert(id);
            }
            // A session may have been forked just before it was rewritten.
            pending = self.ids()?;
            pending.retain(|id| report.changed.len() > changed_before && !seen.contains(id));
        }
        Ok(report)
    }

    /// The folders that held the artifacts of the raw files `names`. After a prune, only the sessions know them.
    fn folders_of(
        &self,
        names: &[String],
        is_held: &dyn Fn(&str) -> bool,
    ) -> Result<HashSet<String>, SessionError> {
        let mut folders = HashSet::new();
        for id in self.ids()? {
            let log = match self.stored(&id).read_events() {
                Err(error) if error.outage().is_some() => return Err(error),
                // A session that cannot be read is reported when its turn comes to be rewritten.
                other => other.unwrap_or_default(),
            };
            for (path, file) in raw_files(&log) {
                if is_named(&file, names) && !is_held(&path) {
                    folders.insert(folder_of(&path, &file).to_owned());
                }
            }
        }
        Ok(folders)
    }
}

/// `names` and `folders`, less any folder that this log shows to be another file's. The sessions of `ask` come from
/// many libraries, which may have folders of one name.
fn names_in(log: &[u8], names: &[String], folders: &HashSet<String>) -> Vec<String> {
    let mut folders = folders.clone();
    let (named, others): (Vec<_>, Vec<_>) =
        raw_files(log).into_iter().partition(|(_, file)| is_named(file, names));
    for (path, file) in &others {
        if !named.iter().any(|(own, _)| own == path) {
            folders.remove(folder_of(path, file));
        }
    }
    names.iter().cloned().chain(folders).collect()
}

/// The path of each search hit and citation in `log`, and the raw file that it came from.
fn raw_files(log: &[u8]) -> HashSet<(String, String)> {
    let mut found: HashSet<(String, String)> = HashSet::new();
    let mut pending: Vec<Value> = lines::parse::<Value>(log).filter_map(|line| line.value.ok()).collect();
    while let Some(value) = pending.pop() {
        let hit = value["path"].as_str().zip(value["source"].as_str());
        let citation = value["source"].as_str().zip(value["origin"]["file"].as_str());
        found.extend(hit.or(citation).map(|(path, file)| (tidy(path), tidy(file))));
        match value {
            Value::Object(fields) => pending.extend(fields.into_values()),
            Value::Array(items) => pending.extend(items),
            _ => {}
        }
    }
    found.retain(|(path, _)| !path.is_empty());
    found
}

/// The folder of the artifact `path`. A live `file` has no artifacts and shares its folder, so it stands for itself.
fn folder_of<'a>(path: &'a str, file: &str) -> &'a str {
    match path.rsplit_once('/') {
        Some((folder, name)) if !folder.is_empty() && file.rsplit('/').next() != Some(name) => folder,
        _ => path,
    }
}

/// Rewrites one session if it has any of the words, and returns what changed in what its user typed.
fn forget_in(
    stored: &Stored,
    erase: impl Fn(&[u8]) -> Option<Erased>,
    deadline: Instant,
) -> Result<Option<Vec<(String, String)>>, SessionError> {
    if erase(&stored.read_events()?).is_none() {
        return Ok(None);
    }
    let lock = loop {
        match stored.lock_existing() {
            Err(SessionError::Busy { .. }) if Instant::now() < deadline => {
                std::thread::sleep(LOCK_TIMEOUT / 100)
            }
            other => break other?,
        }
    };
    let Some(erased) = erase(&stored.read_events()?) else { return Ok(None) };
    // A later grid would take what is left for the document's answer.
    if stored.id.starts_with(SessionStore::GRID_PREFIX) {
        lock.delete().map_err(stored.failure(Part::Events))?;
        return Ok(Some(erased.typed));
    }
    let mut identity = stored.identity()?;
    // With no title, the first question gives a new one.
    identity.title.take_if(|title| erased.secret.mask(title, REMOVED) != *title);
    let mut private = stored.private()?;
    private.retain(|line| erased.keeps(line));
    Writer::overwrite(
        stored,
        lock,
        SessionMeta::of(&stored.id, &identity, &erased.log),
        &erased.log,
        &private,
    )?;
    Ok(Some(erased.typed))
}
