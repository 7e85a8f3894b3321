//! `plugin search` and `plugin outdated`: what registries list. No component is fetched, and nothing is written.

use futures::{StreamExt, stream};
use reigner::{Error, Project};
use reigner_core::env::Env;
use reigner_packages::{self as packages, About, Digest, Lock, Pin, Prefix, Reference, Registry, versions};
use serde::Serialize;

use super::Packages;

/// How many repositories are asked about at once.
const CONCURRENCY: usize = 8;

/// What was found, and what could not be looked at.
#[derive(Serialize)]
pub struct Survey<T> {
    pub plugins: Vec<T>,
    /// A whole message for each.
    pub failures: Vec<String>,
}

/// A plugin in a registry, at its newest version.
#[derive(Serialize)]
pub struct Hit {
    pub reference: Reference,
    pub digest: Digest,
    #[serde(flatten)]
    pub about: About,
    pub tags: Vec<String>,
}

/// A pinned plugin that its registry has something newer for.
#[derive(Serialize)]
pub struct Outdated {
    pub name: String,
    pub reference: Reference,
    pub version: String,
    /// The tags of later releases, oldest first.
    pub newer: Vec<String>,
    /// The last of `newer`, as `plugin update` takes it.
    pub latest: Option<Reference>,
    /// Its tag now names another package than the pinned one.
    pub tag_moved: bool,
}

/// The plugins whose references start with `prefix`. `project` lends its logins.
pub async fn search(prefix: &str, project: Option<&Project>) -> Result<Survey<Hit>, Error> {
    let prefix: Prefix = prefix.parse()?;
    let registry = match project {
        Some(project) => project.registry(&Lock::load(&project.lock_file())?),
        None => Registry::new(&Env::without_project(".".as_ref())?),
    };
    let repositories = match registry.repositories(&prefix).await {
        // A whole name needs only the repository's tags, which registries list even when they have no catalog.
        Err(error @ packages::Error::NoCatalog { .. }) => {
            let Some(named) = prefix.as_repository() else { return Err(error.into()) };
            let Ok(Some(hit)) = newest(&registry, &named).await else { return Err(error.into()) };
            tracing::warn!(
                "{} does not list its repositories, so only this name was looked up",
                prefix.registry()
            );
            return Ok(Survey { plugins: vec![hit], failures: Vec::new() });
        }
        other => other?,
    };
    Ok(survey(repositories.iter().map(|repository| newest(&registry, repository))).await)
}

impl Packages {
    pub async fn outdated(&self) -> Survey<Outdated> {
        let registry = self.project.registry(&self.lock);
        let listed = self.remotes();
        let pins = listed.iter().filter_map(|reference| self.lock.get(reference));
        let mut survey = survey(pins.map(|pin| later(&registry, pin))).await;
        let unpinned = listed.iter().filter(|reference| self.lock.get(reference).is_none());
        survey
            .failures
            .extend(unpinned.map(|it| format!("{it} is not pinned\n  Run `reigner plugin sync`.")));
        survey
    }
}

async fn survey<T>(
    lookups: impl Iterator<Item = impl Future<Output = packages::Result<Option<T>>>>,
) -> Survey<T> {
    let mut survey = Survey { plugins: Vec::new(), failures: Vec::new() };
    let mut outcomes = std::pin::pin!(stream::iter(lookups).buffered(CONCURRENCY));
    while let Some(outcome) = outcomes.next().await {
        match outcome {
            Ok(found) => survey.plugins.extend(found),
            Err(error) => survey.failures.push(error.to_string()),
        }
    }
    survey
}

/// `None` if the repository is empty, or holds something other than a plugin.
async fn newest(registry: &Registry, repository: &Reference) -> packages::Result<Option<Hit>> {
    let tags = registry.tags(repository).await?.unwrap_or_default();
    let Some(tag) = versions::newest(&tags) else { return Ok(None) };
    let reference = repository.with_tag(tag)?;
    match registry.resolve(&reference).await {
        Ok(package) => Ok(Some(Hit { reference, about: package.about(), digest: package.digest, tags })),
        Err(packages::Error::Missing { .. } | packages::Error::Unusable { .. }) => Ok(None),
        Err(error) => Err(error),
    }
}

/// `None` if the pin is up to date.
async fn later(registry: &Registry, pin: &Pin) -> packages::Result<Option<Outdated>> {
    let reference = &pin.reference;
    let tags = registry.tags(reference).await?.ok_or_else(|| packages::Error::NoTags {
        name: reference.name(),
        cause: "the registry lists no tags, or no longer has the package".to_owned(),
    })?;
    let newer = versions::newer(&tags, reference.tag(), &pin.version);
    // A reference with a digest does not follow its tag.
    let tagged = if reference.digest().is_none() { registry.manifest(reference).await? } else { None };
    let tag_moved = tagged.is_some_and(|manifest| Digest::of(&manifest) != pin.digest);
    let latest = newer.last().map(|tag| reference.with_tag(tag)).transpose()?;
    Ok((tag_moved || latest.is_some()).then(|| Outdated {
        name: pin.name.clone(),
        reference: reference.clone(),
        version: pin.version.clone(),
        newer,
        latest,
        tag_moved,
    }))
}
