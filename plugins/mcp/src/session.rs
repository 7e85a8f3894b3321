//! The protocol: opening a session, asking for tools, and closing it.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wasip2::http::types::Method;
use wasip2::random::random::get_random_u64;

use crate::headers;
use crate::http::{Endpoint, Headers, Pending, Response};
use crate::listener::Listener;
use crate::reply::{self, Error, HEADER_MISMATCH, METHOD_NOT_FOUND, UNSUPPORTED_VERSION};

/// The version that `initialize` offers. The next one lets a server cut a reply's stream and finish it on another,
/// which this client does not open.
const HANDSHAKE_VERSION: &str = "2025-06-18";
/// The version with no handshake and no sessions, for servers that speak no other.
const STATELESS_VERSION: &str = "2026-07-28";

#[derive(Deserialize, Serialize)]
pub struct Session {
    server: Endpoint,
    /// `None` until the server has chosen one.
    version: Option<String>,
    /// `None` if the server keeps no sessions.
    id: Option<String>,
}

impl Session {
    pub fn open(server: Endpoint) -> Result<Self, Error> {
        let mut session = Self { server, version: None, id: None };
        let Err(error) = session.initialize() else { return Ok(session) };
        if !error.is_refusal() && !matches!(error.code(), Some(METHOD_NOT_FOUND | UNSUPPORTED_VERSION)) {
            return Err(error);
        }
        session.version = Some(STATELESS_VERSION.to_owned());
        session.request("server/discover", json!({}), Vec::new()).map(|_| session).map_err(|_| error)
    }

    /// The tools of every page.
    pub fn list_tools(&self) -> Result<Vec<Value>, Error> {
        let mut tools = Vec::new();
        let mut cursors = HashSet::new();
        let mut params = json!({});
        loop {
            let mut page = self.request("tools/list", params, Vec::new())?;
            let Value::Array(listed) = page["tools"].take() else {
                return Err(Error::unusable(&self.server, "sent no list of tools"));
            };
            tools.extend(listed);
            let Some(cursor) = page["nextCursor"].as_str().filter(|cursor| !cursor.is_empty()) else {
                return Ok(tools);
            };
            if !cursors.insert(cursor.to_owned()) {
                return Err(Error::unusable(&self.server, "repeats a page of its list of tools"));
            }
            params = json!({ "cursor": cursor });
        }
    }

    pub fn call_tool(&self, name: &str, args: &Value) -> Result<Value, Error> {
        let call = |headers| self.request("tools/call", json!({ "name": name, "arguments": args }), headers);
        match call(Vec::new()) {
            // The tool wants some of its arguments as headers too, and only its schema says which.
            Err(error) if error.code() == Some(HEADER_MISMATCH) => {
                let tool = self.list_tools()?.into_iter().find(|tool| tool["name"] == name).ok_or(error)?;
                call(headers::of_arguments(&tool["inputSchema"], args))
            }
            outcome => outcome,
        }
    }

    /// A server may refuse this, and then forgets the session in its own time.
    pub fn close(self) {
        if self.id.is_some() {
            self.send(&Method::Delete, Vec::new(), "").and_then(|pending| self.wait(pending)).ok();
        }
    }

    /// Asks for the stream of the server's own messages. With no session, it could not tell whom to send them to.
    pub fn listen(&self) -> Option<Pending> {
        self.id.as_ref()?;
        self.send(&Method::Get, vec![("accept".into(), "text/event-stream".into())], "").ok()
    }

    /// Answers a ping. Any other request is for a capability that `initialize` did not offer, and is declined.
    pub fn answer(&self, method: &str, id: &Value) -> Result<(), Error> {
        let mut message = json!({ "jsonrpc": "2.0", "id": id });
        if method == "ping" {
            message["result"] = json!({});
        } else {
            let cause = format!("reigner does not support `{method}`");
            message["error"] = json!({ "code": METHOD_NOT_FOUND, "message": cause });
        }
        if self.wait(self.post(Vec::new(), &message)?)?.status >= 300 {
            return Err(Error::unusable(&self.server, "made a request of its own, and refused the answer"));
        }
        Ok(())
    }

    fn initialize(&mut self) -> Result<(), Error> {
        let params =
            json!({ "protocolVersion": HANDSHAKE_VERSION, "capabilities": {}, "clientInfo": client() });
        let (result, response) = self.exchange("initialize", params, Vec::new())?;
        self.version = Some(result["protocolVersion"].as_str().unwrap_or(HANDSHAKE_VERSION).to_owned());
        self.id = response.header("mcp-session-id");
        let initialized = json!({ "jsonrpc": "2.0", "method": "notifications/initialized" });
        self.wait(self.post(Vec::new(), &initialized)?).map(drop)
    }

    fn request(&self, method: &str, mut params: Value, mut headers: Headers) -> Result<Value, Error> {
        if self.version.as_deref() == Some(STATELESS_VERSION) {
            params["_meta"] = json!({
                "io.modelcontextprotocol/protocolVersion": STATELESS_VERSION,
                "io.modelcontextprotocol/clientCapabilities": {},
                "io.modelcontextprotocol/clientInfo": client(),
            });
            headers.push(headers::encoded("mcp-method", method));
            headers.extend(params["name"].as_str().map(|name| headers::encoded("mcp-name", name)));
        }
        self.exchange(method, params, headers).map(|(result, _)| result)
    }

    fn exchange(&self, method: &str, params: Value, headers: Headers) -> Result<(Value, Response), Error> {
        // Several instances may share a session, so ids cannot be counted. This many bits fit a JavaScript number.
        let id = get_random_u64() >> 16;
        let message = json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params });
        let mut listener = if method == "tools/call" { Listener::open(self) } else { Listener::new(self) };
        let pending = self.post(headers, &message)?;
        listener.serve_until(&pending.ready())?;
        let response = self.wait(pending)?;
        Ok((reply::result(&self.server, &response, id, &mut listener)?, response))
    }

    fn wait(&self, pending: Pending) -> Result<Response, Error> {
        pending.response().map_err(|cause| Error::unanswered(&self.server, cause))
    }

    fn post(&self, mut headers: Headers, message: &Value) -> Result<Pending, Error> {
        headers.push(("content-type".into(), "application/json".into()));
        headers.push(("accept".into(), "application/json, text/event-stream".into()));
        self.send(&Method::Post, headers, &message.to_string())
    }

    fn send(&self, method: &Method, mut headers: Headers, body: &str) -> Result<Pending, Error> {
        headers.extend(self.version.clone().map(|version| ("mcp-protocol-version".into(), version)));
        headers.extend(self.id.clone().map(|id| ("mcp-session-id".into(), id)));
        self.server.send(method, &headers, body).map_err(|cause| Error::unanswered(&self.server, cause))
    }
}

fn client() -> Value {
    json!({ "name": "reigner", "version": env!("CARGO_PKG_VERSION") })
}
