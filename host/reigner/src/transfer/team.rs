//! Users and the record.

use std::collections::HashMap;
use std::io;

use chrono::DateTime;
use reigner_core::files::sha256;
use reigner_core::team::{Credential, RecordEntry, User, Users};

use super::{Direction, Kind, Note, OnConflict, Tally, Transfer, Version, failed};
use crate::Error;

impl Transfer {
    pub(super) fn users(&mut self) -> Result<Tally, Error> {
        let tally = self.credentials(&*self.from.users(), &*self.to.users()).map_err(failed)?;
        self.ledger.save().map_err(failed)?;
        Ok(tally)
    }

    /// A credential never changes. One that was revoked on either side is revoked on both, and never comes back.
    fn credentials(&mut self, from: &dyn Users, to: &dyn Users) -> io::Result<Tally> {
        let mut tally = Tally::default();
        if !from.is_in_use()? {
            return Ok(tally);
        }
        // If the files have no trace of any user, they were cleared out, and that revoked nothing.
        if self.direction == Direction::Pull && !to.is_in_use()? {
            self.ledger.clear(Kind::Credential)?;
        }
        let there = self.destination();
        let mut present = Vec::new();
        for credential in to.list()? {
            if self.was_shared(&credential) && from.find(&credential.digest)?.is_none() {
                to.revoke(&credential.digest)?;
                let reason = format!("a token that had been revoked is now revoked {there} too");
                tally.notes.push(Note::new(&credential.user.id, reason));
            } else {
                present.push(credential);
            }
        }
        for credential in from.list()? {
            let name = &credential.user.id;
            let is_rival = |other: &&Credential| {
                other.user.id == *name && other.expires.or(credential.expires).is_none()
            };
            if to.find(&credential.digest)?.is_some() {
                tally.unchanged += 1;
            } else if self.was_shared(&credential) {
                tally.notes.push(Note::new(name, format!("their token was revoked {there}, and is left so")));
                continue;
            } else {
                if let Some(rival) = present.iter().find(is_rival) {
                    if self.on_conflict == OnConflict::Report {
                        let reason = format!("they have another token {there}. --force overrides that");
                        tally.conflicts.push(Note::new(name, reason));
                        continue;
                    }
                    to.revoke(&rival.digest)?;
                }
                to.add(&credential)?;
                tally.copied += 1;
            }
            self.ledger.set(Kind::Credential, &credential.digest, Version::of([&credential.digest]));
        }
        if !to.is_in_use()? {
            mark_in_use(to)?;
        }
        Ok(tally)
    }

    fn was_shared(&self, credential: &Credential) -> bool {
        self.ledger.get(Kind::Credential, &credential.digest).is_some()
    }

    /// Entries are only ever added, so the destination gets those that it lacks.
    pub(super) fn record(&self) -> Result<Tally, Error> {
        let from = self.from.record();
        let to = self.to.record();
        let digest = |entry: &RecordEntry| io::Result::Ok(sha256(&serde_json::to_vec(entry)?));
        // Counted, since two entries may be alike.
        let mut present: HashMap<String, usize> = HashMap::new();
        let mut count = |entry| {
            *present.entry(digest(&entry)?).or_default() += 1;
            Ok(())
        };
        to.read(&mut count).map_err(failed)?;
        let mut tally = Tally::default();
        let mut copy = |entry| {
            match present.get_mut(&digest(&entry)?).filter(|left| **left > 0) {
                Some(left) => {
                    *left -= 1;
                    tally.unchanged += 1;
                }
                None => {
                    to.append(&entry)?;
                    tally.copied += 1;
                }
            }
            Ok(())
        };
        from.read(&mut copy).map_err(failed)?;
        Ok(tally)
    }
}

/// Keeps a server closed whose users have all been removed, by adding a credential that has long expired.
fn mark_in_use(users: &dyn Users) -> io::Result<()> {
    let user = User { id: String::new(), name: String::new(), groups: Default::default() };
    let digest = Credential::digest_of("");
    let long_ago = DateTime::UNIX_EPOCH;
    users.add(&Credential { digest: digest.clone(), user, created: long_ago, expires: Some(long_ago) })?;
    users.revoke(&digest)
}
