//! `plugin remove`: takes a plugin out of the config, the pipeline and the lock.

use reigner::Error;
use reigner_sandbox::Export;
use reigner_supply::remote;

use super::{Listed, Packages};
use crate::edit;

impl Packages {
    /// Needs no network. A local plugin's file, and any plugin's state, are left alone.
    pub fn remove(mut self, word: &str) -> Result<Listed, Error> {
        let plugin = self.find(word)?;
        if plugin.listed_as == [Export::Extractor] && plugin.reference.to_string() == "outline" {
            return Err(Error::Usage(
                "a pipeline needs an extractor, and `outline` is the default. Add another to replace it."
                    .into(),
            ));
        }
        let mut transaction = std::mem::take(&mut self.transaction);
        for listing in self.listings.iter().filter(|it| self.is_entry_of(&it.entry, &plugin)) {
            let keys = listing.export.place().1;
            let reference = &listing.entry.reference;
            transaction.edit(&listing.file, |text| match &plugin.server {
                Some(url) => edit::remove_server(text, keys, reference, url),
                None => edit::remove(text, keys, reference),
            })?;
        }
        let mut lock = self.lock.clone();
        if let Some(remote) = remote(&plugin.reference)? {
            lock.remove(&remote);
        }
        self.save(transaction, &lock)?;
        Ok(plugin)
    }
}
