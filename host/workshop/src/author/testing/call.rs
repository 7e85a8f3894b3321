//! Makes a case's one call as the agent or an ingest would, and gives what came back as JSON.

use std::ops::ControlFlow;
use std::path::Path;
use std::sync::{Arc, mpsc};

use reigner::Error;
use reigner_core::config::{ConfigError, PluginEntry};
use reigner_core::document::{Artifact, Child, Document, Job, Loader, Source};
use reigner_core::hook::Point;
use reigner_core::model::Model;
use reigner_core::picture::RenderOptions;
use reigner_core::schema::{Schema, Violation};
use reigner_core::tool::CallContext;
use reigner_core::{Failure, Object, suggest};
use reigner_sandbox::{Export, Sandbox};
use serde_json::{Value, json};

use super::expect::{FailureKind, Outcome};

pub(super) enum Call {
    Tool {
        name: String,
        args: Object,
    },
    Skill {
        name: String,
    },
    Hook {
        point: Point,
        payload: Object,
    },
    Load(Input),
    Unpack(Input),
    /// The first page of a file, as its loader draws it.
    Render(Input),
    Recognize(Input),
    Identify(Input),
    Extract(Input, Schema),
}

/// A document: `text` under `name`, or else the file `name` in the plugin's folder.
pub(super) struct Input {
    pub name: String,
    pub text: Option<String>,
}

pub(super) struct Caller<'a> {
    pub sandbox: Sandbox,
    pub entry: PluginEntry,
    /// Other plugins that take part.
    pub loaders: Vec<PluginEntry>,
    pub extractor: Option<PluginEntry>,
    pub exports: &'a [Export],
    pub dir: &'a Path,
    pub model: Arc<dyn Model>,
}

/// Why a call gave no result.
enum Stop {
    /// The plugin failed, which a case may expect.
    Failed(FailureKind, String),
    /// The case is wrong, so no expectation can make it pass.
    Mistake(String),
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Self {
        Self::Failed(FailureKind::of(&failure), failure.to_string())
    }
}

impl From<ConfigError> for Stop {
    fn from(error: ConfigError) -> Self {
        Self::Failed(FailureKind::Config, error.to_string())
    }
}

impl Call {
    /// The file that it reads from the plugin's folder.
    pub fn file(&self) -> Option<&str> {
        match self {
            Self::Tool { .. } | Self::Skill { .. } | Self::Hook { .. } => None,
            Self::Load(input)
            | Self::Unpack(input)
            | Self::Render(input)
            | Self::Recognize(input)
            | Self::Identify(input)
            | Self::Extract(input, _) => input.text.is_none().then_some(&input.name),
        }
    }

    pub fn export(&self) -> Export {
        match self {
            Self::Tool { .. } => Export::Tools,
            Self::Skill { .. } => Export::Skills,
            Self::Hook { .. } => Export::Hooks,
            Self::Load(_) => Export::Loader,
            Self::Unpack(_) => Export::Container,
            Self::Render(_) => Export::Renderer,
            Self::Recognize(_) => Export::Ocr,
            Self::Identify(_) | Self::Extract(..) => Export::Extractor,
        }
    }
}

impl Caller<'_> {
    pub async fn make(&self, call: &Call) -> Result<Outcome, Error> {
        let result = match call {
            Call::Tool { name, args } => self.tool(name, args).await,
            Call::Skill { name } => self.skill(name).await,
            Call::Hook { point, payload } => self.hook(*point, payload).await,
            Call::Load(input) => self.load(input).await,
            Call::Unpack(input) => self.unpack(input).await,
            Call::Render(input) => self.render(input).await,
            Call::Recognize(input) => self.recognize(input).await,
            Call::Identify(input) => self.identify(input).await,
            Call::Extract(input, schema) => self.extract(input, schema).await,
        };
        match result {
            Ok(value) => Ok(Outcome::Result(value)),
            Err(Stop::Failed(kind, message)) => Ok(Outcome::Failure(kind, message)),
            Err(Stop::Mistake(message)) => Err(Error::Usage(message)),
        }
    }

    async fn tool(&self, name: &str, args: &Object) -> Result<Value, Stop> {
        let tools = self.sandbox.tools(&self.entry).await?;
        let tool = named(&tools, "tool", name, |tool| &tool.spec().name)?;
        let args = reigner_agent::check_arguments(tool, &args.clone().into())?;
        Ok(tool.call(args, &context()).await?)
    }

    async fn skill(&self, name: &str) -> Result<Value, Stop> {
        let skills = self.sandbox.skills(&self.entry).await?;
        let skill = named(&skills, "skill", name, |skill| &skill.spec().name)?;
        let mut result = json!(skill.spec());
        result["instructions"] = skill.instructions().await?.into();
        Ok(result)
    }

    async fn hook(&self, point: Point, payload: &Object) -> Result<Value, Stop> {
        let hook = self.sandbox.hook(&self.entry).await?;
        if !hook.points().contains(&point) {
            return Err(Stop::Mistake(format!("the hook does not subscribe to `{point}`")));
        }
        Ok(hook.handle(point, &payload.clone().into(), &context()).await?.unwrap_or_default())
    }

    async fn load(&self, input: &Input) -> Result<Value, Stop> {
        let (source, bytes) = self.read(input)?;
        Ok(json!(self.own_loader(&source).await?.load(&source, &bytes).await?))
    }

    async fn unpack(&self, input: &Input) -> Result<Value, Stop> {
        let (source, bytes) = self.read(input)?;
        let (sender, children) = mpsc::channel();
        let sink = move |Child { name, content }| {
            _ = sender.send(match content {
                Ok(bytes) => {
                    json!({ "name": name, "size": bytes.len(), "text": str::from_utf8(&bytes).ok() })
                }
                Err(cause) => json!({ "name": name, "error": cause }),
            });
            ControlFlow::Continue(())
        };
        self.own_loader(&source).await?.unpack(&source, bytes, Box::new(sink)).await?;
        Ok(json!({ "children": children.try_iter().collect::<Value>() }))
    }

    async fn render(&self, input: &Input) -> Result<Value, Stop> {
        let (source, bytes) = self.read(input)?;
        let picture =
            self.own_loader(&source).await?.render(&source, bytes.into(), 1, RenderOptions::FOR_OCR).await?;
        Ok(json!({ "width": picture.width, "height": picture.height, "dpi": picture.dpi }))
    }

    async fn recognize(&self, input: &Input) -> Result<Value, Stop> {
        let (source, bytes) = self.read(input)?;
        let drawn =
            self.any_loader(&source).await?.render(&source, bytes.into(), 1, RenderOptions::FOR_OCR).await;
        let picture =
            drawn.map_err(|failure| Stop::Mistake(format!("{} cannot be drawn: {failure}", source.name)))?;
        let lines = self.sandbox.ocr(&self.entry, vec!["eng".to_owned()])?.recognize(&picture).await?;
        Ok(json!({ "lines": lines }))
    }

    async fn own_loader(&self, source: &Source) -> Result<Arc<dyn Loader>, Stop> {
        let loader = self.sandbox.loader(&self.entry).await?;
        if !reads(&*loader, source) {
            let extensions = loader.extensions().join(", ");
            return Err(Stop::Mistake(format!(
                "the loader would not be given {}: it reads {extensions}",
                source.name
            )));
        }
        Ok(loader)
    }

    fn extractor(&self) -> &PluginEntry {
        self.extractor.as_ref().unwrap_or(&self.entry)
    }

    async fn identify(&self, input: &Input) -> Result<Value, Stop> {
        let (source, _) = self.read(input)?;
        Ok(json!(self.sandbox.extractor(self.extractor()).await?.identify(&source).await?))
    }

    async fn extract(&self, input: &Input, schema: &Schema) -> Result<Value, Stop> {
        let (source, raw) = self.read(input)?;
        let extractor = self.sandbox.extractor(self.extractor()).await?;
        let document = self.document(&source, &raw).await?;
        let job =
            Job { source: &source, raw: &raw, document: &document, schema, model: Some(self.model.clone()) };
        let extraction = extractor.extract(job).await?;
        let violations = reigner_ingest::schema_violations(&extraction, schema);
        if !violations.is_empty() {
            return Err(Failure::Failed(format!(
                "the extraction breaks the schema: {}",
                Violation::list(&violations)
            ))
            .into());
        }
        let text = |Artifact { name, content }| (name, Value::from(content));
        let parsed = |Artifact { name, content }| (name, content.parse::<Value>().unwrap_or_default());
        Ok(json!({
            "sections": extraction.sections.into_iter().map(text).collect::<Object>(),
            "json_artifacts": extraction.json_artifacts.into_iter().map(parsed).collect::<Object>(),
            "meta": extraction.meta,
        }))
    }

    /// What an extractor is given.
    async fn document(&self, source: &Source, raw: &[u8]) -> Result<Document, Stop> {
        let loaded = self.any_loader(source).await?.load(source, raw).await;
        loaded.map_err(|failure| Stop::Mistake(format!("{} cannot be loaded: {failure}", source.name)))
    }

    /// The first that reads `source`, of the case's loaders, the plugin's own and the bundled ones.
    async fn any_loader(&self, source: &Source) -> Result<Arc<dyn Loader>, Stop> {
        let mut loaders = Vec::new();
        for entry in &self.loaders {
            loaders.push(self.sandbox.loader(entry).await.map_err(|error| Stop::Mistake(error.to_string()))?);
        }
        if self.exports.contains(&Export::Loader) {
            loaders.push(self.sandbox.loader(&self.entry).await?);
        }
        loaders.extend(self.sandbox.bundled_loaders()?);
        loaders.into_iter().find(|loader| reads(&**loader, source)).ok_or_else(|| {
            Stop::Mistake(format!(
                "no loader reads {}. Give it an extension such as .md or .txt, or name its loader under `loaders`.",
                source.name
            ))
        })
    }

    fn read(&self, Input { name, text }: &Input) -> Result<(Source, Vec<u8>), Stop> {
        let bytes = match text {
            Some(text) => text.clone().into_bytes(),
            None => std::fs::read(self.dir.join(name)).map_err(|error| {
                Stop::Mistake(format!(
                    "{name}: {error}. Name a file in the plugin's folder, or give its `text`."
                ))
            })?,
        };
        let meta = Object::from_iter([
            ("filename".to_owned(), json!(name.rsplit('/').next())),
            ("size_bytes".to_owned(), json!(bytes.len())),
            (
                "content_type".to_owned(),
                json!(mime_guess::from_path(name).first_or_octet_stream().essence_str()),
            ),
        ]);
        Ok((Source { name: name.clone(), meta }, bytes))
    }
}

fn named<'a, T>(all: &'a [T], noun: &str, name: &str, name_of: fn(&T) -> &String) -> Result<&'a T, Stop> {
    all.iter().find(|one| name_of(one) == name).ok_or_else(|| {
        let names: Vec<_> = all.iter().map(|one| name_of(one).as_str()).collect();
        Stop::Mistake(format!("the plugin has no {noun} named `{name}`. {}", suggest::advice(name, &names)))
    })
}

fn reads(loader: &dyn Loader, source: &Source) -> bool {
    let name = source.name.to_lowercase();
    loader.extensions().iter().any(|extension| name.ends_with(&format!(".{extension}")))
}

fn context() -> CallContext {
    CallContext { session_id: "test".to_owned(), round: 1, turn: 0 }
}
