//! Runs the cases of `plugin.test.yaml` in the real sandbox. Only the model, the network and the library are scripted.

mod call;
mod companion;
mod expect;
mod file;
mod folders;
mod script;
mod watch;

use std::collections::BTreeSet;
use std::collections::hash_map::{Entry, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use reigner::Error;
use reigner_core::config::{ConfigError, Grant, ModelGrant, Origin, PluginEntry};
use reigner_core::env::{Env, resolve_path};
use reigner_core::manifest::Requests;
use reigner_core::{Object, suggest, yaml};
use reigner_sandbox::{Export, Inspection, Sandbox, Services};
use serde::Serialize;

use self::call::Caller;
use self::companion::{Companion, Installed};
pub use self::expect::Mismatch;
use self::file::{Case, TestFile};
use self::folders::Folders;
use self::script::{ScriptedHttp, ScriptedModel};
pub use self::watch::Watch;
use super::scratch::Scratch;
use super::{COMPONENT_FILE, TEST_FILE, build};

/// A plugin and its cases. They share one scratch project, so stored state lasts from case to case.
pub struct Suite {
    dir: PathBuf,
    cases: Vec<Case>,
    plugin: Inspection,
    /// By their references in the test file.
    companions: HashMap<String, Installed>,
    scratch: Scratch,
    /// Holds the compiled code, which every case shares.
    sandbox: Sandbox,
}

/// How one case went.
#[derive(Serialize)]
pub struct Verdict {
    pub name: String,
    pub passed: bool,
    pub mismatches: Vec<Mismatch>,
}

impl Suite {
    /// Reads the cases in `dir` that `names` picks, or all if it is empty. Then builds each plugin that has changed.
    pub async fn open(dir: &Path, names: &[String]) -> Result<Self, Error> {
        let full = super::folder(dir)?;
        let cases = selected(file::load(&dir.join(TEST_FILE))?, names)?;
        let scratch = Scratch::holding(&build::current(dir).await?)?;
        let plugin = scratch.inspect(&dir.join(COMPONENT_FILE))?;
        let mut companions = HashMap::new();
        for companion in cases.iter().flat_map(Case::companions) {
            let file = format!("companion-{}.wasm", companions.len() + 1);
            if let Entry::Vacant(entry) = companions.entry(companion.0.reference.to_string()) {
                entry.insert(companion.install(dir, &scratch, &file).await?);
            }
        }
        let sandbox = scratch.sandbox()?;
        Ok(Self { dir: full, cases, plugin, companions, scratch, sandbox })
    }

    /// Runs the cases in order, and gives each verdict to `report` as it is reached.
    pub async fn run(&self, mut report: impl FnMut(Verdict)) {
        for case in &self.cases {
            let mismatches = self
                .judge(case)
                .await
                .unwrap_or_else(|error| vec![Mismatch::new("the case", "it can be run", error.to_string())]);
            report(Verdict { name: case.name.clone(), passed: mismatches.is_empty(), mismatches });
        }
    }

    async fn judge(&self, case: &Case) -> Result<Vec<Mismatch>, Error> {
        let export = case.call.export();
        let calls_companion = export == Export::Extractor && case.extractor.is_some();
        if !calls_companion && !self.plugin.exports.contains(&export) {
            return Err(Error::Usage(format!("plugin `{}` has no `{export}` export", self.plugin.name)));
        }
        let requests = self.plugin.requested.clone().unwrap_or_default();
        let mut grant = case.grant.clone().unwrap_or_else(|| all_requested(&requests, case));
        let folders = Folders::prepare(&mut grant, case, &self.dir, self.scratch.root())?;
        let model = Arc::new(ScriptedModel::new(&case.model));
        let http = Arc::new(ScriptedHttp::new(&case.http));
        let services = Services {
            root: self.scratch.root().to_owned(),
            env: variables(case, &grant),
            model: Some(model.clone()),
            http: Some(http.clone()),
            library: Some(script::library(&case.library)),
            ..Services::default()
        };
        let caller = Caller {
            sandbox: self.sandbox.with_services(|lent| *lent = services),
            entry: PluginEntry {
                config: case.config.clone(),
                grant,
                limits: case.limits,
                ..self.scratch.entry()
            },
            loaders: case.loaders.iter().map(|loader| self.entry_of(loader, case)).collect(),
            extractor: case.extractor.as_ref().map(|extractor| self.entry_of(extractor, case)),
            exports: &self.plugin.exports,
            dir: &self.dir,
            model: model.clone(),
        };
        let outcome = caller.make(&case.call).await?;

        let mut mismatches = case.expect.check(&outcome);
        mismatches.extend(folders.check(&case.expect.files));
        mismatches.extend(model.mismatches());
        mismatches.extend(http.mismatches());
        Ok(mismatches)
    }

    /// Unless the test file gives it a grant, a companion has the services that it requests.
    fn entry_of(&self, Companion(written): &Companion, case: &Case) -> PluginEntry {
        let Installed { reference, requests } = &self.companions[&written.reference.to_string()];
        let mut grant = written.grant.clone();
        if grant == Grant::default() {
            let services =
                Requests { read: Vec::new(), write: Vec::new(), secrets: Vec::new(), ..requests.clone() };
            grant = all_requested(&services, case);
        }
        grant.read.values_mut().for_each(|host| *host = resolve_path(&self.dir, host));
        // A test changes no real file.
        grant.write.clear();
        PluginEntry { reference: reference.clone(), grant, ..written.clone() }
    }
}

/// The cases whose names have any of `words` in them, in any letter case. A whole name picks only that case.
fn selected(cases: Vec<Case>, words: &[String]) -> Result<Vec<Case>, Error> {
    let names: Vec<_> = cases.iter().map(|case| case.name.as_str()).collect();
    let mut is_picked = vec![words.is_empty(); names.len()];
    for word in words {
        let is_whole = names.contains(&word.as_str());
        let fits = |name: &str| {
            if is_whole { name == word } else { name.to_lowercase().contains(&word.to_lowercase()) }
        };
        if !names.iter().any(|name| fits(name)) {
            return Err(Error::Usage(format!(
                "no case has `{word}` in its name. {}",
                suggest::advice(word, &names)
            )));
        }
        is_picked.iter_mut().zip(&names).for_each(|(picked, name)| *picked |= fits(name));
    }
    Ok(cases.into_iter().zip(is_picked).filter_map(|(case, picked)| picked.then_some(case)).collect())
}

/// The case's variables, and a stand-in for each secret that it leaves out.
fn variables(case: &Case, grant: &Grant) -> Env {
    let secrets = grant.secrets.iter().map(|secret| (secret.env.as_str(), "stand-in-secret"));
    secrets.chain(case.env.iter().map(|(name, value)| (name.as_str(), value.as_str()))).collect()
}

/// The `config` at the top of `dir`'s test file, which is the plugin's best-known working config.
pub(super) fn shared_config(dir: &Path) -> Object {
    let file: Result<TestFile, ConfigError> = yaml::load(&dir.join(TEST_FILE));
    file.ok().and_then(|file| file.config).unwrap_or_default()
}

/// A grant of everything that a manifest asks for. `"*"` stands for the origins that the case has replies from.
fn all_requested(requests: &Requests, case: &Case) -> Grant {
    let replying: BTreeSet<_> = case.http.replies.iter().filter_map(|reply| Origin::of(&reply.url)).collect();
    let mut http = Vec::new();
    for request in &requests.http {
        let origins = request.origin.clone().map_or_else(|| replying.clone(), |origin| [origin].into());
        http.extend(origins.into_iter().map(|origin| request.grant(origin)));
    }
    let mut secrets = requests.secret_grants(&http);
    // Where the manifest leaves their places open, the first secret goes to every origin.
    if let Some(first) = requests.named_secrets().next().filter(|_| secrets.is_empty()) {
        let origins: BTreeSet<_> = http.iter().map(|http| http.origin.clone()).collect();
        secrets.extend(origins.into_iter().map(|origin| first.grant(origin)));
    }
    let scratch = |path: &String| (path.clone(), PathBuf::new());
    Grant {
        http,
        secrets,
        read: requests.read.iter().filter(|path| !requests.write.contains(path)).map(scratch).collect(),
        write: requests.write.iter().map(scratch).collect(),
        env: requests.env.clone(),
        library: requests.library,
        state: requests.state,
        model: requests.model.then(ModelGrant::default),
    }
}
