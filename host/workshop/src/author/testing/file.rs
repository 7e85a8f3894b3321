//! `plugin.test.yaml` as it is written, and the checked cases that it gives.

use std::collections::BTreeMap;
use std::path::Path;

use reigner_core::config::{ConfigError, Grant, Limits};
use reigner_core::hook::Point;
use reigner_core::schema::{Preset, Schema};
use reigner_core::{Object, yaml};
use serde::Deserialize;

use super::call::{Call, Input};
use super::companion::Companion;
use super::expect::Expect;
use super::script::{HttpReply, ModelReply, Script};

/// Text by name: variables, or files by their paths in the guest.
type Texts = BTreeMap<String, String>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct TestFile {
    pub config: Option<Object>,
    grant: Option<Grant>,
    limits: Option<Limits>,
    env: Option<Texts>,
    files: Option<Texts>,
    model: Option<Vec<ModelReply>>,
    http: Option<Vec<HttpReply>>,
    library: Option<Object>,
    schema: Option<Schema>,
    loaders: Option<Vec<Companion>>,
    extractor: Option<Companion>,
    cases: Vec<WrittenCase>,
}

/// The settings repeat those of [`TestFile`], because serde cannot both flatten a struct and refuse unknown keys.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct WrittenCase {
    name: Option<String>,

    tool: Option<String>,
    args: Option<Object>,
    skill: Option<String>,
    hook: Option<Point>,
    payload: Option<Object>,
    load: Option<String>,
    unpack: Option<String>,
    render: Option<String>,
    recognize: Option<String>,
    extract: Option<String>,
    identify: Option<String>,
    text: Option<String>,

    config: Option<Object>,
    grant: Option<Grant>,
    limits: Option<Limits>,
    env: Option<Texts>,
    files: Option<Texts>,
    model: Option<Vec<ModelReply>>,
    http: Option<Vec<HttpReply>>,
    library: Option<Object>,
    schema: Option<Schema>,
    loaders: Option<Vec<Companion>>,
    extractor: Option<Companion>,

    expect: Option<Expect>,
}

/// One call and at least one expectation, with the file's settings wherever it has none of its own.
pub(super) struct Case {
    pub name: String,
    pub call: Call,
    pub config: Object,
    /// `None` grants what the manifest requests.
    pub grant: Option<Grant>,
    pub limits: Limits,
    pub env: Texts,
    pub files: Texts,
    /// The files are the whole test file's, so a narrower grant may have no folder for some.
    pub files_are_shared: bool,
    pub model: Script<ModelReply>,
    pub http: Script<HttpReply>,
    /// What each of the library's tools returns.
    pub library: Object,
    /// Tried before the plugin's own loader and the bundled ones.
    pub loaders: Vec<Companion>,
    /// In place of the plugin's own.
    pub extractor: Option<Companion>,
    pub expect: Expect,
}

impl Case {
    pub fn companions(&self) -> impl Iterator<Item = &Companion> {
        self.loaders.iter().chain(&self.extractor)
    }
}

pub(super) fn load(path: &Path) -> Result<Vec<Case>, ConfigError> {
    const EXAMPLE: &str = "Write one like this:\n\n      cases:\n        - tool: NAME\n          args: {}\n          \
                           expect: { result: { KEY: VALUE } }";
    if !path.exists() {
        return Err(ConfigError::in_file(
            path,
            format!("there is no such file, so there are no cases. {EXAMPLE}"),
        ));
    }
    let mut file = yaml::load::<Option<TestFile>>(path)?.unwrap_or_default();
    if file.cases.is_empty() {
        return Err(ConfigError::in_file(path, format!("it has no cases. {EXAMPLE}")));
    }
    let cases = std::mem::take(&mut file.cases).into_iter().zip(1..).map(|(written, number)| {
        let named = written.name.as_ref().map(|name| format!(" ({name})")).unwrap_or_default();
        let case = written.resolve(number, &file);
        case.map_err(|cause| ConfigError::in_file(path, format!("case {number}{named} {cause}")))
    });
    cases.collect()
}

impl WrittenCase {
    /// The error continues "case 3 …".
    fn resolve(mut self, number: usize, file: &TestFile) -> Result<Case, String> {
        fn inherit<T: Clone + Default>(own: Option<T>, shared: Option<&T>) -> T {
            own.or_else(|| shared.cloned()).unwrap_or_default()
        }

        let call = self.call(file)?;
        let expect = self.expect.unwrap_or_default();
        expect.validate()?;
        let http = Script::new(self.http, file.http.as_deref());
        for reply in &http.replies {
            reply.response().map_err(|cause| format!("has a wrong reply for {}: {cause}", reply.url))?;
        }
        Ok(Case {
            name: self.name.unwrap_or_else(|| format!("case {number}")),
            call,
            config: inherit(self.config, file.config.as_ref()),
            grant: self.grant.or_else(|| file.grant.clone()),
            limits: inherit(self.limits, file.limits.as_ref()),
            env: inherit(self.env, file.env.as_ref()),
            files_are_shared: self.files.is_none(),
            files: inherit(self.files, file.files.as_ref()),
            model: Script::new(self.model, file.model.as_deref()),
            http,
            library: inherit(self.library, file.library.as_ref()),
            loaders: inherit(self.loaders, file.loaders.as_ref()),
            extractor: self.extractor.or_else(|| file.extractor.clone()),
            expect,
        })
    }

    /// Takes the keys of the call, so that any left over belong to another kind.
    fn call(&mut self, file: &TestFile) -> Result<Call, String> {
        let mut input = |name| Input { name, text: self.text.take() };
        let calls = [
            self.tool.take().map(|name| Call::Tool { name, args: self.args.take().unwrap_or_default() }),
            self.skill.take().map(|name| Call::Skill { name }),
            self.hook.map(|point| Call::Hook { point, payload: self.payload.take().unwrap_or_default() }),
            self.load.take().map(|name| Call::Load(input(name))),
            self.unpack.take().map(|name| Call::Unpack(input(name))),
            self.render.take().map(|name| Call::Render(input(name))),
            self.recognize.take().map(|name| Call::Recognize(input(name))),
            self.identify.take().map(|name| Call::Identify(input(name))),
            self.extract.take().map(|name| {
                let schema = self.schema.take().or_else(|| file.schema.clone());
                Call::Extract(input(name), schema.unwrap_or_else(|| Schema::preset(Preset::DocumentQa)))
            }),
        ];
        let mut calls = calls.into_iter().flatten();
        let (Some(call), None) = (calls.next(), calls.next()) else {
            return Err(
                "must have exactly one of `tool`, `skill`, `hook`, `load`, `unpack`, `render`, `recognize`, `extract` and `identify`".into()
            );
        };
        let strays = [
            (self.args.is_some(), "`args`, which goes with `tool`"),
            (self.payload.is_some(), "`payload`, which goes with `hook`"),
            (self.text.is_some(), "`text`, which goes with a call that takes a file"),
            (self.schema.is_some(), "`schema`, which goes with `extract`"),
        ];
        match strays.into_iter().find(|(stray, _)| *stray) {
            Some((_, key)) => Err(format!("has {key}")),
            None => Ok(call),
        }
    }
}
