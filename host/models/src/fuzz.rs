//! The way in for `tests/fuzz`: reads a reply with no request before it.

use reigner_core::config::{ModelSpec, Provider};
use reigner_core::env::Env;
use reigner_core::model::{Reply, Request};
use reqwest::Response;

use crate::catalog::Facts;
use crate::endpoint::Endpoint;
use crate::remote::{self, Fold, Wire};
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
    let endpoint = Endpoint::new(&spec, &Env::default()).map_err(|error| error.to_string())?;
    let mut fold = wire(&spec, &Facts::default()).fold(request);
    let outcome = remote::read::<W>(response, &mut fold, &mut |_| {}).await;
    let usage = fold.usage();
    match outcome.and_then(|()| fold.finish(&mut |_| {})) {
        Ok(reply) => Ok(Reply { usage, ..reply }),
        Err(error) => Err(error.explain("fuzz", &endpoint).to_string()),
    }
}
