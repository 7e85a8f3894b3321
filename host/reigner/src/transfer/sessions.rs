//! Sessions, byte for byte, with their private parts.

use std::io::{self, ErrorKind};

use reigner_agent::{Part, SessionLog, SessionWriter};

use super::{Item, Kind, Note, Tally, Transfer, Version};
use crate::Error;

/// In the order of writing. The events come last, since they make a session exist.
const PARTS: [Part; 3] = [Part::Private, Part::Meta, Part::Events];

/// The bytes of each of [`PARTS`].
#[derive(PartialEq)]
struct Parts([Option<Vec<u8>>; 3]);

impl Parts {
    fn read(log: &dyn SessionLog, id: &str) -> Result<Self, Error> {
        let mut parts = Self(Default::default());
        for (part, bytes) in PARTS.into_iter().zip(&mut parts.0) {
            *bytes = match log.read(id, part) {
                Err(error) if error.kind() == ErrorKind::NotFound => None,
                // Taking a lock may leave an empty file.
                other => Some(other.map_err(naming(log, id, part))?)
                    .filter(|it| part == Part::Events || !it.is_empty()),
            };
        }
        Ok(parts)
    }

    /// `None` if there is no such session.
    fn version(&self) -> Option<Version> {
        let [.., events] = &self.0;
        events.is_some().then(|| Version::of(self.0.iter().map(|bytes| bytes.as_deref().unwrap_or_default())))
    }
}

impl Transfer {
    pub(super) fn sessions(&mut self) -> Result<Tally, Error> {
        let from = self.from.sessions();
        let to = self.to.sessions();
        let ids = from.ids()?;
        let mut tally = Tally::default();
        for id in &ids {
            self.session(&mut tally, id, from.log(), to.log())?;
        }
        self.finish(tally, Kind::Session, &ids, &to.ids()?)
    }

    fn session(
        &mut self,
        tally: &mut Tally,
        id: &str,
        from: &dyn SessionLog,
        to: &dyn SessionLog,
    ) -> Result<(), Error> {
        // Looking takes no lock, so that a transfer turns no run away from a session that it need not copy.
        let source = Parts::read(from, id)?;
        let destination = Parts::read(to, id)?;
        let Some(version) = source.version() else { return Ok(()) };
        let item =
            Item { kind: Kind::Session, name: id, source: version, destination: destination.version() };
        let copy = || {
            let _source_lock = lock(from, id)?;
            let mut writer = lock(to, id)?;
            if Parts::read(from, id)? != source || Parts::read(to, id)? != destination {
                return Err(Stopped::Busy);
            }
            for ((part, new), old) in PARTS.into_iter().zip(&source.0).zip(&destination.0) {
                if new != old {
                    writer.replace(part, new.as_deref().unwrap_or_default()).map_err(naming(to, id, part))?;
                }
            }
            Ok(())
        };
        match self.reconcile(tally, item, copy) {
            Ok(()) => {}
            Err(Stopped::Busy) => {
                tally.conflicts.push(Note::new(id, "a run has it open. Try again when that ends"))
            }
            Err(Stopped::Failed(error)) => return Err(error),
        }
        Ok(())
    }
}

#[derive(Debug, thiserror::Error)]
enum Stopped {
    #[error("the session is in use")]
    Busy,
    #[error(transparent)]
    Failed(#[from] Error),
}

fn lock(log: &dyn SessionLog, id: &str) -> Result<Box<dyn SessionWriter>, Stopped> {
    log.lock(id).map_err(|error| match error.kind() {
        ErrorKind::WouldBlock => Stopped::Busy,
        _ => naming(log, id, Part::Private)(error).into(),
    })
}

fn naming(log: &dyn SessionLog, id: &str, part: Part) -> impl Fn(io::Error) -> Error {
    move |error| Error::Failed(format!("{}: {error}", log.describe(id, part)))
}
