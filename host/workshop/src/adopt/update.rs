//! `plugin update`: pins what a tag names now, or another tag.

use reigner::Error;
use reigner_packages::Reference;
use reigner_supply::remote;

use super::plan::UnrecordedTools;
use super::{Packages, Plan};

impl Packages {
    /// Asks the registries what tags name now. A word is a plugin of the project, or another version of one. With no
    /// words, it takes every registry plugin.
    pub async fn update(self, words: &[String]) -> Result<Plan, Error> {
        let mut moves: Vec<(Reference, Reference)> = Vec::new();
        for word in words {
            let (from, to) = self.resolve_move(word)?;
            match moves.iter().find(|(other, _)| *other == from) {
                Some((_, other)) if *other != to => {
                    return Err(Error::Usage(format!(
                        "{from} cannot become both {other} and {to}. Give one."
                    )));
                }
                Some(_) => {}
                None => moves.push((from, to)),
            }
        }
        if words.is_empty() {
            moves.extend(self.remotes().into_iter().map(|reference| (reference.clone(), reference)));
        }
        let lock = self.lock.clone();
        let mut plan = Plan::new(self, lock, UnrecordedTools::Leave)?;
        for (from, to) in moves {
            let fetched = plan.supply.latest(&to).await?;
            plan.take(&from, fetched).await?;
        }
        Ok(plan)
    }

    /// The listed reference that `word` means, and the one that it is to become.
    fn resolve_move(&self, word: &str) -> Result<(Reference, Reference), Error> {
        let unknown = match self.find(word) {
            Ok(plugin) => {
                return remote(&plugin.reference)?.map(|it| (it.clone(), it)).ok_or_else(|| {
                    Error::Usage(format!(
                        "{} is not from a registry, so it has no pin to update",
                        plugin.reference
                    ))
                });
            }
            Err(error) => error,
        };
        let Some(to) = self.typed(word).ok().map(|it| remote(&it)).transpose()?.flatten() else {
            return Err(unknown);
        };
        let mut versions = self.remotes();
        versions.retain(|listed| listed.name() == to.name());
        match versions.as_slice() {
            [from] => Ok((from.clone(), to)),
            [] => Err(Error::Usage(format!(
                "the project has no version of {}. Add it with `reigner plugin add {to}`.",
                to.name()
            ))),
            _ => Err(Error::Usage(format!(
                "the project has several versions of {}. Change one's entry, then run `reigner plugin sync`.",
                to.name()
            ))),
        }
    }
}
