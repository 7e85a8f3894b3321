//! Runs the cases of `plugin.test.yaml` in the real sandbox. Only the model, the network and the library are scripted.

mod call;
mod expect;
mod file;
mod folders;
mod script;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use reigner::Error;
use reigner_core::config::{ConfigError, Grant, ModelGrant, Origin, PluginEntry};
use reigner_core::env::Env;
use reigner_core::manifest::Requests;
use reigner_core::{Object, yaml};
use reigner_sandbox::{Inspection, Services};
use serde::Serialize;

use self::call::Caller;
pub use self::expect::Mismatch;
use self::file::{Case, TestFile};
use self::folders::Folders;
use self::script::{ScriptedHttp, ScriptedModel};
use super::{COMPONENT_FILE, Scratch, build};

pub(super) const TEST_FILE: &str = "plugin.test.yaml";

/// A plugin and its cases. They share one scratch project, so stored state lasts from case to case.
pub struct Suite {
    dir: PathBuf,
    cases: Vec<Case>,
    plugin: Inspection,
    scratch: Scratch,
}

/// How one case went.
#[derive(Serialize)]
pub struct Verdict {
    pub name: String,
    pub passed: bool,
    pub mismatches: Vec<Mismatch>,
}

impl Suite {
    /// Reads the cases in `dir`, then builds the plugin if it has changed.
    pub async fn open(dir: &Path) -> Result<Self, Error> {
        let full = super::folder(dir)?;
        let cases = file::load(&dir.join(TEST_FILE))?;
        build::build_if_stale(dir).await?;
        let path = dir.join(COMPONENT_FILE);
        let scratch = Scratch::holding(&fs::read(&path).map_err(|error| Error::io(&path, error))?)?;
        Ok(Self { dir: full, cases, plugin: scratch.inspect(&path)?, scratch })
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
        if !self.plugin.exports.contains(&export) {
            return Err(Error::Usage(format!("plugin `{}` has no `{export}` export", self.plugin.name)));
        }
        let requests = self.plugin.manifest.as_ref().map(|manifest| manifest.requests.clone());
        let mut grant =
            case.grant.clone().unwrap_or_else(|| all_requested(&requests.unwrap_or_default(), case));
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
            sandbox: crate::sandbox(services)?,
            entry: PluginEntry {
                config: case.config.clone(),
                grant,
                limits: case.limits,
                ..self.scratch.entry()
            },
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
    let replying: std::collections::BTreeSet<_> =
        case.http.replies.iter().filter_map(|reply| Origin::of(&reply.url)).collect();
    let mut http = Vec::new();
    for request in &requests.http {
        let origins = request.origin.clone().map_or_else(|| replying.clone(), |origin| [origin].into());
        http.extend(origins.into_iter().map(|origin| request.grant(origin)));
    }
    let mut secrets = requests.secret_grants(&http);
    // Where the manifest leaves their places open, the first secret goes to every origin.
    if let Some(first) = requests.named_secrets().next().filter(|_| secrets.is_empty()) {
        let origins: std::collections::BTreeSet<_> = http.iter().map(|http| http.origin.clone()).collect();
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
