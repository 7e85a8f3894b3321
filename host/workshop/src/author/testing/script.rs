//! Stand-ins for the model, the network and the library, which answer from a case's script.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use async_trait::async_trait;
use reigner_core::model::{
    Message, Model, ModelError, Reply, Request, StopReason, TextSink, Turn, Usage, estimate_tokens,
};
use reigner_core::tool::{CallContext, Tool, ToolSpec};
use reigner_core::{Failure, Object, yaml};
use reigner_sandbox::HttpStub;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};
use url::Url;

use super::expect::{Mismatch, present, texts};

/// Replies, each of which answers one request.
pub(super) struct Script<T> {
    pub replies: Vec<T>,
    /// A case must use all of its own replies, but not all of those that the file shares.
    own: bool,
}

impl<T: Clone> Script<T> {
    pub fn new(own: Option<Vec<T>>, shared: Option<&[T]>) -> Self {
        Self { own: own.is_some(), replies: own.or_else(|| shared.map(<[T]>::to_vec)).unwrap_or_default() }
    }
}

/// A script as it is used up.
struct Player<T> {
    key: &'static str,
    own: bool,
    progress: Mutex<Progress<T>>,
}

struct Progress<T> {
    /// Unused replies, with their numbers.
    left: Vec<(usize, T)>,
    /// Requests that no reply fitted.
    unanswered: Vec<String>,
}

impl<T: Clone> Player<T> {
    fn new(key: &'static str, script: &Script<T>) -> Self {
        let left = (1..).zip(script.replies.iter().cloned()).collect();
        Self { key, own: script.own, progress: Mutex::new(Progress { left, unanswered: Vec::new() }) }
    }

    /// The first reply left that `fits`. `request` is kept for the report if there is none.
    fn take(&self, request: String, fits: impl Fn(&T) -> bool) -> Result<T, String> {
        let Progress { left, unanswered } =
            &mut *self.progress.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(index) = left.iter().position(|(_, reply)| fits(reply)) else {
            unanswered.push(request);
            return Err(format!("the case has no reply for this request under `{}`", self.key));
        };
        Ok(left.remove(index).1)
    }

    fn mismatches(&self) -> Vec<Mismatch> {
        let Progress { left, unanswered } = &*self.progress.lock().unwrap_or_else(PoisonError::into_inner);
        let unanswered = unanswered.iter().map(|request| {
            Mismatch::new(
                self.key,
                "a request that a reply fits",
                request.chars().take(1000).collect::<String>(),
            )
        });
        let unused = left.iter().filter(|_| self.own);
        let unused = unused
            .map(|(number, _)| Mismatch::new(self.key, format!("a request for reply {number}"), "none"));
        unanswered.chain(unused).collect()
    }
}

#[derive(Clone)]
pub(super) struct ModelReply {
    /// Texts that the prompt or the input must have.
    when: Vec<String>,
    text: Result<String, String>,
}

impl<'de> Deserialize<'de> for ModelReply {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Default, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        struct Long {
            #[serde(deserialize_with = "texts")]
            when: Vec<String>,
            text: Option<String>,
            #[serde(deserialize_with = "present")]
            json: Option<Value>,
            error: Option<String>,
        }

        let short = |text: &str| Ok(Long { text: Some(text.to_owned()), ..Long::default() });
        let long =
            yaml::short_or_long(deserializer, "a text, or a mapping with `text`, `json` or `error`", short)?;
        let text = match (long.text, long.json, long.error) {
            (Some(text), None, None) => Ok(text),
            (None, Some(json), None) => Ok(json.to_string()),
            (None, None, Some(error)) => Err(error),
            _ => {
                return Err(D::Error::custom(
                    "a model's reply has exactly one of `text`, `json` and `error`",
                ));
            }
        };
        Ok(Self { when: long.when, text })
    }
}

pub(super) struct ScriptedModel(Player<ModelReply>);

impl ScriptedModel {
    pub fn new(script: &Script<ModelReply>) -> Self {
        Self(Player::new("model", script))
    }

    pub fn mismatches(&self) -> Vec<Mismatch> {
        self.0.mismatches()
    }
}

#[async_trait]
impl Model for ScriptedModel {
    fn id(&self) -> &str {
        "scripted"
    }

    async fn complete(&self, request: Request<'_>, _: TextSink<'_>) -> Result<Reply, ModelError> {
        let said = request.messages.iter().filter_map(|message| match message {
            Message::User(text) | Message::Notice(text) => Some(text.as_str()),
            _ => None,
        });
        let asked = [request.system].into_iter().chain(said).collect::<Vec<_>>().join("\n");
        let reply = self.0.take(asked.clone(), |reply| reply.when.iter().all(|text| asked.contains(text)));
        let text = reply.and_then(|reply| reply.text).map_err(ModelError::Fatal)?;
        let usage = Usage::new(estimate_tokens(&asked) as u64, estimate_tokens(&text) as u64, 0, 0);
        Ok(Reply {
            prompt_was_cut: false,
            turn: Turn { text, ..Turn::default() },
            usage,
            stop_reason: StopReason::EndTurn,
        })
    }

    fn cost(&self, _: &Usage) -> Option<f64> {
        Some(0.0)
    }
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct HttpReply {
    /// With no query, it fits a request with any.
    pub url: Url,
    method: Option<String>,
    /// Texts that the request's line, headers or body must have.
    #[serde(default, deserialize_with = "texts")]
    when: Vec<String>,
    status: Option<u16>,
    #[serde(default)]
    headers: BTreeMap<String, String>,
    body: Option<String>,
    #[serde(default, deserialize_with = "present")]
    json: Option<Value>,
    /// The connection fails with this message.
    error: Option<String>,
}

impl HttpReply {
    fn fits(&self, request: &http::Request<Vec<u8>>, whole: &str) -> bool {
        let Ok(mut url) = Url::parse(&request.uri().to_string()) else { return false };
        if self.url.query().is_none() {
            url.set_query(None);
        }
        url == self.url
            && self
                .method
                .as_ref()
                .is_none_or(|method| method.eq_ignore_ascii_case(request.method().as_str()))
            && self.when.iter().all(|text| whole.contains(text))
    }

    /// The error is a mistake in the script. It is looked for when the file is read, so that it cannot pass for
    /// the failure that a case expects.
    pub fn response(&self) -> Result<http::Response<Vec<u8>>, String> {
        let mut response = http::Response::builder().status(self.status.unwrap_or(200));
        if self.json.is_some() && !self.headers.keys().any(|name| name.eq_ignore_ascii_case("content-type")) {
            response = response.header("content-type", "application/json");
        }
        for (name, value) in &self.headers {
            response = response.header(name, value);
        }
        let body = match (&self.body, &self.json, &self.error) {
            (body, None, None) | (body @ None, None, Some(_)) => body.clone().unwrap_or_default(),
            (None, Some(json), None) => json.to_string(),
            _ => return Err("give at most one of `body`, `json` and `error`".to_owned()),
        };
        response.body(body.into_bytes()).map_err(|error| error.to_string())
    }
}

pub(super) struct ScriptedHttp(Player<HttpReply>);

impl ScriptedHttp {
    pub fn new(script: &Script<HttpReply>) -> Self {
        Self(Player::new("http", script))
    }

    pub fn mismatches(&self) -> Vec<Mismatch> {
        self.0.mismatches()
    }
}

impl HttpStub for ScriptedHttp {
    fn reply(&self, request: &http::Request<Vec<u8>>) -> Result<http::Response<Vec<u8>>, String> {
        let line = format!("{} {}", request.method(), request.uri());
        let headers = request.headers().iter();
        let headers: String = headers
            .map(|(name, value)| format!("{name}: {}\n", String::from_utf8_lossy(value.as_bytes())))
            .collect();
        let body = String::from_utf8_lossy(request.body());
        let whole = format!("{line}\n{headers}\n{body}");
        // Headers are left out of the report, since a secret from the author's shell may be among them.
        let shown = format!("{line} {body}").trim_end().to_owned();
        let reply = self.0.take(shown, |reply| reply.fits(request, &whole))?;
        reply.error.clone().map_or_else(|| reply.response(), Err)
    }
}

/// The library's tools, each of which gives its one result to any arguments.
pub(super) fn library(results: &Object) -> Vec<Arc<dyn Tool>> {
    struct Fixed(ToolSpec, Value);

    #[async_trait]
    impl Tool for Fixed {
        fn spec(&self) -> &ToolSpec {
            &self.0
        }

        async fn call(&self, _: Value, _: &CallContext) -> Result<Value, Failure> {
            Ok(self.1.clone())
        }
    }

    let spec = |name| ToolSpec::read_only("library", name, "", json!({ "type": "object" }));
    results.iter().map(|(name, result)| Arc::new(Fixed(spec(name), result.clone())) as _).collect()
}
