//! The way in for `tests/fuzz`: reads a reply with no request before it.

use std::time::Duration;

use reigner_core::config::{ModelSpec, Provider};
use reigner_core::env::Env;
use reigner_core::model::{Reply, Request};
use reqwest::Response;

use crate::catalog::Facts;
use crate::endpoint::Endpoint;
use crate::remote::{Remote, Wire};
use crate::{anthropic, chat, gemini, openai};

/// What `provider`'s adapter makes of `response`: a reply, or the message that a user would see.
pub async fn read_reply(
    provider: Provider,
    request: &Request<'_>,
    response: Response,
) -> Result<Reply, String> {
    match provider {
        Provider::OpenAi => read(openai::Responses::new, request, response).await,
        Provider::Anthropic => read(anthropic::Messages::new, request, response).await,
        Provider::Gemini => read(gemini::Gemini::new, request, response).await,
        Provider::OpenAiCompatible | Provider::Offline => read(chat::Chat::new, request, response).await,
    }
}

async fn read<W: Wire>(
    wire: fn(&ModelSpec, &Facts) -> W,
    request: &Request<'_>,
    response: Response,
) -> Result<Reply, String> {
    let spec: ModelSpec = "ollama:fuzz".parse()?;
    let endpoint = || Endpoint::new(&spec, &Env::default()).map_err(|error| error.to_string());
    let remote =
        Remote::new(spec.to_string(), wire(&spec, &Facts::default()), endpoint()?, None, Duration::ZERO);
    match remote.read(response, request, &mut |_| {}).await {
        Ok(reply) => Ok(reply),
        Err(fault) => Err(fault.explain("fuzz", &endpoint()?).to_string()),
    }
}
