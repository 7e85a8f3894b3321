//! The agent as a user of a shared server has it.
//!
//! The project's [`Rules`] and a user's groups give a [`Clearance`], which is a scope of the library. The harness that
//! [`Rules::harness`] makes for them has that scope, and notes in each session which documents it drew on.
//! [`Visibility`] judges old sessions by those notes.
//!
//! Nothing here signs a user in, or keeps one from opening another's session. That is left to the caller.

mod aliases;
mod folders;
mod links;
mod tracer;
mod view;

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use reigner_core::config::ConfigError;
use reigner_core::files::sha256;
use reigner_core::model::Model;
use reigner_library::{ListingCache, Scope, SourceInfo};
use serde_json::json;
use unicode_normalization::UnicodeNormalization;

use self::aliases::Aliases;
use self::links::Links;
pub(crate) use self::tracer::Reach;
use self::tracer::Tracer;
pub(crate) use self::view::View;
pub use self::view::Visibility;
use crate::ingest::RAW_FOLDER;
use crate::wiring::{Wiring, usage};
use crate::{Error, Harness, Project};

/// The key under which a session's setup records its user's id.
pub(crate) const USER_KEY: &str = "user";
/// While an ingest is at work, the library has no revision to say when the links must be looked at again.
const FRESH_DURING_INGEST: Duration = Duration::from_secs(1);

/// Is told of what one user sees and spends.
pub trait Account: Send + Sync {
    /// Not stable, since `Model` is an internal trait. `model`, with its calls charged to the user. By default nothing
    /// is charged.
    fn meter(&self, model: Arc<dyn Model>) -> Arc<dyn Model> {
        model
    }

    /// Records that text of `documents` is about to reach the user or their model. If this fails, it does not.
    fn record_shown(&self, session_id: Option<&str>, documents: BTreeSet<String>) -> io::Result<()>;
}

/// A project's `access` rules.
pub struct Rules {
    /// Of the whole library.
    harness: Harness,
    listing: Arc<ListingCache>,
    resolved: Mutex<Option<Resolved>>,
}

/// What the rules come to at one revision of the library.
struct Resolved {
    revision: Option<String>,
    at: Instant,
    aliases: Aliases,
    /// By the globs of the rules that keep a user out.
    clearances: HashMap<Vec<String>, Clearance>,
}

/// What a user may read. All whom the same rules keep out have equal ones.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Clearance {
    scope: Scope,
    /// The folders and archives that those rules name something inside, [`folded`].
    holders: BTreeSet<String>,
    digest: String,
}

impl Clearance {
    /// Whether any rule keeps the user out.
    pub fn is_restricted(&self) -> bool {
        !self.scope.is_everything()
    }

    /// Of the rules that keep the user out. It is empty if none does.
    pub fn digest(&self) -> &str {
        &self.digest
    }
}

impl Rules {
    /// The rules of the project that `harness` is wired to. It fails if one is not valid.
    pub fn of(harness: Harness) -> Result<Self, Error> {
        let project = &harness.wiring.project;
        for rule in &project.config.access {
            let wrong = |error| ConfigError::in_file(&project.file, format!("`access`: {error}"));
            Scope::without(&globs_of(&rule.path), &[]).map_err(wrong)?;
        }
        Ok(Self { harness, listing: Arc::default(), resolved: Mutex::default() })
    }

    /// Fails if a plugin would get round the rules. Returns warnings of the rules that match nothing, and of the tools
    /// that some users will lack. It blocks.
    pub fn check(&self) -> Result<Vec<String>, Error> {
        let config = &self.project().config;
        if config.access.is_empty() {
            return Ok(Vec::new());
        }
        let sources = self.sources()?;
        let names = sources.iter().map(|source| source.name.as_str());
        let names: BTreeSet<&str> = names.filter(|name| !name.is_empty() && !name.starts_with('/')).collect();
        let mut warnings = self.check_hooks_and_skills()?;
        warnings.extend(config.access.iter().filter_map(|rule| warning_of(&rule.path, &names)));
        let sharing = self.tools_with_shared_folders()?.into_iter();
        let lacking = sharing.map(|entry| format!("the tools of `{}`", entry.reference));
        for tools in lacking.chain(config.tools.fs.as_ref().map(|_| "the fs_* tools".to_owned())) {
            warnings.push(format!(
                "{tools} use a folder that may hold any document's text, so only users whom every access rule \
                 admits have them"
            ));
        }
        Ok(warnings)
    }

    /// For a user who is in `groups`. It blocks, and is quick unless the library has changed.
    pub fn clearance(&self, groups: &BTreeSet<String>) -> Result<Clearance, Error> {
        let wiring = &self.harness.wiring;
        let rules = wiring.project.config.access.iter();
        let against = rules.filter(|rule| !rule.groups.iter().any(|group| groups.contains(group)));
        let globs = Vec::from_iter(BTreeSet::from_iter(against.flat_map(|rule| globs_of(&rule.path))));
        if globs.is_empty() {
            return Ok(Clearance::default());
        }
        let revision = wiring.library.revision()?;
        let is_fresh = |resolved: &Resolved| {
            resolved.revision == revision
                && (revision.is_some() || resolved.at.elapsed() < FRESH_DURING_INGEST)
        };
        let mut cached = self.resolved.lock().unwrap_or_else(PoisonError::into_inner);
        let resolved = match &mut *cached {
            Some(resolved) if is_fresh(resolved) => resolved,
            stale => {
                let mut aliases = Aliases::find(&wiring.project, &self.sources()?);
                // What was read through a link that has just been deleted stays in the library until the ingest ends.
                if let Some(earlier) = stale.take().filter(|_| revision.is_none()) {
                    aliases.inherit(earlier.aliases);
                }
                stale.insert(Resolved { revision, at: Instant::now(), aliases, clearances: HashMap::new() })
            }
        };
        if let Some(clearance) = resolved.clearances.get(&globs) {
            return Ok(clearance.clone());
        }
        let linked = Vec::from_iter(resolved.aliases.getting_round(&Scope::without(&globs, &[])?));
        let digest = format!("{:.16}", sha256(json!(globs).to_string().as_bytes()));
        let holders = globs.iter().flat_map(|glob| holders_of(glob)).collect();
        let clearance = Clearance { scope: Scope::without(&globs, &linked)?, holders, digest };
        resolved.clearances.insert(globs, clearance.clone());
        Ok(clearance)
    }

    fn project(&self) -> &Project {
        &self.harness.wiring.project
    }

    /// Of the whole library.
    fn sources(&self) -> Result<Vec<Arc<SourceInfo>>, Error> {
        Ok(self.harness.wiring.library.all_sources(&self.listing)?)
    }

    /// The agent for one user. Its sessions are theirs.
    pub async fn harness(
        &self,
        user_id: &str,
        clearance: Clearance,
        account: Arc<dyn Account>,
    ) -> Result<Harness, Error> {
        let mut wiring = Wiring::clone(&self.harness.wiring);
        wiring.library = wiring.library.within(&clearance.scope);
        wiring.model = account.meter(wiring.model);
        wiring.oracle = wiring.oracle.map(|oracle| account.meter(oracle));
        wiring.reviewer = wiring.reviewer.map(|reviewer| account.meter(reviewer));
        wiring.sandbox = wiring.sandbox.with_services(|services| {
            services.model = Some(wiring.model.clone());
            services.state_partition = clearance.is_restricted().then(|| clearance.digest.clone());
        });
        let hooks_keep_state = wiring.project.config.plugins.iter().any(|hook| hook.grant.state);
        let hooks = if hooks_keep_state { Reach::Copies } else { Reach::Nothing };
        let tracer = Tracer::new(wiring.library.clone(), account, clearance.digest.clone(), hooks);
        let sharing = self.tools_with_shared_folders()?;
        wiring.view = Some(Arc::new(View::new(user_id, clearance, tracer, sharing, self.listing.clone())));
        self.harness.rewired(wiring).await
    }
}

impl Project {
    /// Fails if a link in the source folder would get round a rule once its file is in shared storage, where a server
    /// cannot see that it is a link.
    pub(crate) fn check_links_to_share(&self) -> Result<(), Error> {
        if self.config.storage.is_none() || self.config.access.is_empty() {
            return Ok(());
        }
        let links = Links::below(&self.path(RAW_FOLDER));
        for rule in &self.config.access {
            let open = Scope::without(&globs_of(&rule.path), &[]).map_err(usage)?;
            for name in links.names.iter().filter(|name| open.contains(name)) {
                if let Some(other) = links.other_names(name).find(|other| !open.contains(other)) {
                    return Err(Error::Usage(format!(
                        "`{name}` is `{other}` by way of a link, which would get round the access rule `{}`. Shared \
                         storage keeps no links, so remove it, or make the rule match both names",
                        rule.path
                    )));
                }
            }
        }
        Ok(())
    }
}

/// Whether a document's name is not its path below the project's own source folder.
fn is_from_elsewhere(source: &SourceInfo) -> bool {
    source.file.strip_prefix(RAW_FOLDER).and_then(|rest| rest.strip_prefix('/')) != Some(source.name.as_str())
}

/// What to say of a rule whose `path` matches fewer of `names` than its author probably meant.
fn warning_of(path: &str, names: &BTreeSet<&str>) -> Option<String> {
    let matches = |path: &str| -> Option<BTreeSet<&str>> {
        let scope = Scope::without(&globs_of(path), &[]).ok()?;
        Some(names.iter().copied().filter(|name| !scope.contains(name)).collect())
    };
    let matched = matches(path)?;
    // In a .gitignore, `*.pdf` matches at any depth.
    let looks_like_any_depth = path.contains('*') && !path.contains(['/', '\\']);
    if !matched.is_empty() && !looks_like_any_depth {
        return None;
    }
    let deeper = format!("**/{}", path.trim_start_matches('/'));
    let missed = matches(&deeper).unwrap_or_default().difference(&matched).next().copied();
    let nothing = "matches no document, so it hides nothing";
    let fault = match missed {
        Some(_) if matched.is_empty() => format!("{nothing}. Did you mean `{deeper}`?"),
        None if matched.is_empty() => format!("{nothing}. Paths start below the source folder"),
        Some(missed) => format!("does not match `{}`. Did you mean `{deeper}`?", missed.escape_debug()),
        None => return None,
    };
    Some(format!("the access rule `{path}` {fault}"))
}

/// `a` and `a/b.zip`, for `A/b.zip/c`.
fn holders_of(glob: &str) -> Vec<String> {
    let glob = folded(glob);
    glob.match_indices('/').map(|(at, _)| glob[..at].to_owned()).collect()
}

/// One spelling for all the ways to write `path`.
fn folded(path: &str) -> String {
    let parts = path.trim().split(['/', '\\']).filter(|part| !["", "."].contains(part));
    Vec::from_iter(parts).join("/").to_lowercase().nfc().collect()
}

/// A rule's `path`, and what follows the source folder if it was written from above that.
fn globs_of(path: &str) -> Vec<String> {
    let slashed = format!("/{}/", path.trim().replace('\\', "/"));
    let below = slashed.split_once(&format!("/{RAW_FOLDER}/")).map(|(_, below)| format!("./{below}"));
    [path.to_owned()].into_iter().chain(below).collect()
}
