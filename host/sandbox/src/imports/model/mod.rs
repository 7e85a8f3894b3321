//! The project's model, for a plugin with the `model` grant. The host holds the key, retries and counts the cost.

pub mod cache;
mod client;
mod map;
mod options;
mod reduce;
mod shape;
mod windows;

use std::path::PathBuf;

use reigner_core::Object;
use reigner_core::model::{ModelError, OFFLINE};
use serde_json::{Value, json};

pub use self::client::Spent;
use self::client::{Client, Error};
use self::reduce::Reducer;
use self::shape::{BadReply, Shape};
use super::Host;
use crate::bindings::common::Failure;
use crate::bindings::model::{self, Reply};
use crate::call::{Access, Call};
use crate::deadline::Clock;
use crate::entry::Entry;
use crate::export_kind::Export;
use crate::need::Need;
use crate::record::Record;
use crate::text;

/// Waiting on the model is outside a guest's deadline, so these are what end a guest that asks in a loop.
const MAX_REQUESTS: usize = 100;
const MAX_REQUESTS_FOR_A_DOCUMENT: usize = 1000;

impl model::Host for Host {
    async fn complete(&mut self, prompt: String, input: String, options: String) -> Result<Reply, Failure> {
        let service = Service::of(self);
        let client = service.client()?;
        complete(&client, &prompt, input, &options).await.map_err(|error| service.explain(&client, error))
    }

    async fn map_reduce(&mut self, pages: Vec<String>, options: String) -> Result<String, Failure> {
        let service = Service::of(self);
        let client = service.client()?;
        service.map_reduce(&client, &pages, &options).await.map_err(|error| service.explain(&client, error))
    }
}

async fn complete(client: &Client<'_>, prompt: &str, input: String, options: &str) -> Result<Reply, Error> {
    let options: options::Complete = options::parse(options).map_err(Error::Options)?;
    let shape = options.output_schema.map(Shape::new).transpose();
    let shape =
        shape.map_err(|cause| Error::Options(format!("`output_schema` is no JSON Schema: {cause}")))?;
    let mut conversation = client.ask(prompt, input, options.retry);
    conversation.max_output_tokens = options.max_output_tokens.map(u64::from);
    let text = match &shape {
        Some(shape) => conversation.json(shape).await?.to_string(),
        None => conversation.text().await?,
    };
    Ok(Reply {
        text,
        meta: json!({"usage": conversation.usage, "stop_reason": conversation.stop_reason}).to_string(),
    })
}

/// The parts of a [`Host`] that requests under way can share.
struct Service<'a> {
    entry: &'a Entry,
    call: &'a Call,
    record: &'a Record,
    clock: &'a Clock,
    spent: &'a Spent,
}

impl<'a> Service<'a> {
    fn of(host: &'a Host) -> Self {
        Self {
            entry: &host.entry,
            call: &host.call,
            record: &host.record,
            clock: &host.deadline,
            spent: &host.model,
        }
    }

    fn client(&self) -> Result<Client<'a>, Failure> {
        let Some(grant) = self.entry.grant.model.filter(|_| self.call.access != Access::Describe) else {
            return Err(self.record.denied(Need::Model));
        };
        let model = self.call.model.as_deref().or(self.entry.services.model.as_deref());
        let Some(model) = model.filter(|model| model.id() != OFFLINE) else {
            return Err(Failure::Failed(self.about(
                "needs a real model, and none is in use. Choose one with --model PROVIDER:NAME, or in reigner.yaml.",
            )));
        };
        self.record.used(Need::Model);
        // A guest that asks again has got over any earlier bad reply.
        self.record.bad_reply(Vec::new());
        let is_extractor = self.entry.export == Export::Extractor;
        Ok(Client {
            model,
            spent: self.spent,
            max_requests: if is_extractor { MAX_REQUESTS_FOR_A_DOCUMENT } else { MAX_REQUESTS },
            max_tokens: grant.max_tokens.map(u64::from),
            clock: self.clock,
        })
    }

    async fn map_reduce(
        &self,
        client: &Client<'_>,
        pages: &[String],
        options: &str,
    ) -> Result<String, Error> {
        let mut options: options::MapReduce = options::parse(options).map_err(Error::Options)?;
        if options.reduce && options.reduce_prompt.trim().is_empty() {
            return Err(Error::Options("`reduce_prompt` is missing".to_owned()));
        }
        // A glob has no one name to ask for.
        options.sections.retain(|section| !section.name.contains('*'));
        let pages = if options.sections.is_empty() { &[] } else { pages };
        let cache = self.cache_folder(&options)?;
        let mut mapped = map::map(client, pages, &options, cache.as_deref()).await?;

        let warn = |loss: String| {
            let document = self.call.document.as_ref().map(|name| format!("{name}: ")).unwrap_or_default();
            tracing::warn!("{}", text::line(&format!("{document}plugin `{}`: {loss}", self.entry.id.name)));
        };
        let mut sections = Object::new();
        for section in &options.sections {
            let fragments: Vec<_> =
                mapped.iter_mut().filter_map(|window| window.remove(&section.name)).collect();
            if fragments.is_empty() {
                continue;
            }
            let content = if options.reduce {
                json!(Reducer { client, options: &options, section, warn: &warn }.reduce(fragments).await?)
            } else {
                json!(fragments)
            };
            if content != "" {
                sections.insert(section.name.clone(), content);
            }
        }
        Ok(Value::from(sections).to_string())
    }

    /// The folder is the project's choice, never the guest's.
    fn cache_folder(&self, options: &options::MapReduce) -> Result<Option<PathBuf>, Error> {
        let config = &self.entry.id.config;
        let is_on =
            options.map_cache || config.get(cache::FOLDER_KEY).is_some_and(|folder| !folder.is_null());
        is_on.then(|| cache::folder(&self.entry.services.root, config).map_err(Error::Options)).transpose()
    }

    fn explain(&self, client: &Client<'_>, error: Error) -> Failure {
        let failed = |cause: &str| Failure::Failed(self.about(cause));
        match error {
            Error::Options(cause) => Failure::InvalidInput(
                self.about(&format!("gave the model service unusable options: {cause}")),
            ),
            Error::Budget => self.record.denied(Need::ModelBudget),
            Error::Requests => failed(&format!(
                "needs more than the {} requests to the model that one call may make. For a long document, raise \
                 `chunk_chars` or split the file.",
                client.max_requests
            )),
            Error::CutOff => failed(
                "got a reply that was cut off at the model's limit on output. Raise `max_output_tokens`, lower \
                 `chunk_chars`, or ask for less.",
            ),
            Error::BadReply(BadReply { problem, violations }) => {
                self.record.bad_reply(violations);
                failed(&format!(
                    "cannot use the model's reply, which {problem}, even after a request to repair it"
                ))
            }
            Error::NoShorter(section) => failed(&format!(
                "cannot use the model's reply, which is no shorter than its input, for the section `{section}`; raise \
                 `reduce_input_chars`"
            )),
            Error::Model(ModelError::ContextOverflow(cause)) => failed(&format!(
                "sent more than the model can read. Use map-reduce, or lower its `chunk_chars` and \
                 `reduce_input_chars`. {cause}"
            )),
            Error::Model(ModelError::Transient(cause)) => Failure::Transient(cause),
            Error::Model(ModelError::Fatal(cause)) => Failure::Failed(cause),
        }
    }

    /// `cause` continues "plugin `name` …".
    fn about(&self, cause: &str) -> String {
        format!("plugin `{}` {}", self.entry.id.name, text::paragraph(cause))
    }
}
