//! Gets the bytes of children, in the order of the plan.

use std::sync::Arc;

use reigner_core::files::sha256;

use super::spool::{CHANGED, Quota, Spool};
use super::{Container, Place, Slot};
use crate::pipeline::Pipeline;
use crate::raw::FetchError;

/// Keeps open the containers on the way to the last child that it read, so that its siblings cost no more unpacking.
#[derive(Default)]
pub(crate) struct Cursor {
    /// Outermost first.
    open: Vec<(Arc<Container>, Spool)>,
}

impl Cursor {
    pub async fn read(&mut self, pipeline: &Pipeline, slot: &Slot) -> Result<Vec<u8>, FetchError> {
        let mut way = vec![&slot.container];
        while let Place::Inside(above) = &way[0].place {
            way.insert(0, &above.container);
        }
        let shared = way.iter().zip(&self.open).take_while(|(a, (b, _))| Arc::ptr_eq(a, b)).count();
        self.open.truncate(shared);
        for container in way.split_off(shared) {
            let bytes = match &container.place {
                Place::Outermost(location) => location.read().await?,
                Place::Inside(slot) => self.read_open(slot)?,
            };
            let spool = pipeline.unpack(&*container.loader, &container.source, bytes, Quota::largest()).await;
            self.open.push((container.clone(), spool));
        }
        self.read_open(slot)
    }

    /// Reads from the innermost container that is open.
    fn read_open(&mut self, slot: &Slot) -> Result<Vec<u8>, FetchError> {
        let bytes = self.open.last_mut().map(|(_, spool)| spool.read(slot.index)).transpose()?;
        bytes.filter(|bytes| sha256(bytes) == slot.sha256).ok_or_else(|| CHANGED.to_owned().into())
    }
}
