//! The tools of an MCP server, over streamable HTTP.
//!
//! `session` speaks the protocol, over `http`. `reply` finds a response in JSON or among `events`, and `content`
//! turns a tool's result into the object that the agent is given. `listener` answers the server meanwhile.
#![cfg(target_arch = "wasm32")]

mod content;
mod events;
mod headers;
mod http;
mod listener;
mod reply;
mod session;

#[allow(unsafe_code, reason = "generated")]
mod bindings {
    use super::Mcp;

    wit_bindgen::generate!({ path: ["../../wit", "wit"], world: "reigner:mcp/mcp@1.0.0", generate_all });
    export!(Mcp);
}

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::bindings::exports::reigner::mcp::server::{Guest, Reply, Tool};
use crate::bindings::reigner::plugin::common::Failure;
use crate::bindings::reigner::plugin::host;
use crate::http::Endpoint;
use crate::reply::INVALID_PARAMS;
use crate::session::Session;

struct Mcp;

impl Guest for Mcp {
    fn list_tools() -> Result<Vec<Tool>, Failure> {
        let session = Session::open(endpoint()?)?;
        let listed = session.list_tools();
        session.close();
        Ok(listed?.iter().map(tool).collect())
    }

    fn open() -> Result<String, Failure> {
        Ok(json!(Session::open(endpoint()?)?).to_string())
    }

    fn call(session: String, name: String, args: String) -> Result<Reply, Failure> {
        match parse::<Session>(&session)?.call_tool(&name, &parse(&args)?) {
            Ok(result) => content::result(&result).map(Reply::Done),
            // First, as a server may send this with status 400, and the session is still good.
            Err(error) if error.code() == Some(INVALID_PARAMS) => {
                Err(Failure::InvalidInput(error.to_string()))
            }
            Err(error) if error.is_refusal() => Ok(Reply::Refused(error.to_string())),
            Err(error) => Err(error.into()),
        }
    }

    fn close(session: String) -> Result<(), Failure> {
        parse(&session).map(Session::close)
    }
}

fn endpoint() -> Result<Endpoint, Failure> {
    #[derive(serde::Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Config {
        url: String,
    }

    // By way of a value, so that an error gives no position in JSON that the user never wrote.
    let config = serde_json::from_value::<Config>(parse(&host::config())?).map_err(|error| error.to_string());
    config.and_then(|config| Endpoint::parse(&config.url)).map_err(|cause| {
        Failure::InvalidInput(format!(
            "the plugin's `config` is wrong: {cause}. Write it like `config: {{ url: https://mcp.example.com/mcp }}`."
        ))
    })
}

fn tool(listed: &Value) -> Tool {
    let description = listed["description"].as_str().or(listed["title"].as_str());
    Tool {
        name: listed["name"].as_str().unwrap_or_default().to_owned(),
        description: description.unwrap_or_default().to_owned(),
        input_schema: listed.get("inputSchema").map_or_else(|| "{}".to_owned(), Value::to_string),
    }
}

/// For JSON from the host.
fn parse<T: DeserializeOwned>(json: &str) -> Result<T, Failure> {
    serde_json::from_str(json).map_err(|error| Failure::InvalidInput(error.to_string()))
}
