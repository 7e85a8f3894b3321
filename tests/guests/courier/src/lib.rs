//! Tools that send whatever request they are given, and report all that comes back.
//!
//! `look` and `send` use `wasi:http` directly, so that no SDK stands between a test and the host's rules.
#![cfg(target_arch = "wasm32")]

use std::fmt::Debug;
use std::io::Read;

use reigner_sdk::{Failure, Level, Result, Value, json, tool};
use wasip2::http::outgoing_handler;
use wasip2::http::types::{Fields, Method, OutgoingBody, OutgoingRequest, RequestOptions, Scheme};

/// Send a request from a read-only tool.
#[tool(readonly)]
fn look(request: Value) -> Result<Value> {
    repeat(&request)
}

/// Send a request.
#[tool]
fn send(request: Value) -> Result<Value> {
    repeat(&request)
}

/// Send a request with the SDK's client.
#[tool]
fn post(request: Value) -> Result<Value> {
    let response =
        reigner_sdk::http::post(request["url"].as_str().unwrap_or_default()).body("parcel").send()?;
    Ok(json!({ "body": response.text() }))
}

reigner_sdk::export_tools!(look, send, post);

/// `request` has `url`, and may have `method`, `headers`, `bytes` (the body's size), `timeout_ms` and `times`.
fn repeat(request: &Value) -> Result<Value> {
    let reply =
        (0..request["times"].as_u64().unwrap_or(1)).try_fold(Value::Null, |_, _| exchange(request))?;
    reigner_sdk::log(Level::Debug, reply.to_string());
    Ok(reply)
}

fn exchange(request: &Value) -> Result<Value> {
    let url = request["url"].as_str().unwrap_or_default();
    let (scheme, rest) = url.split_once("://").ok_or_else(|| failed(url))?;
    let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    let headers = Fields::new();
    for (name, value) in request["headers"].as_object().into_iter().flatten() {
        headers.append(name, value.as_str().unwrap_or_default().as_bytes()).map_err(failed)?;
    }
    let outgoing = OutgoingRequest::new(headers);
    outgoing
        .set_method(&Method::Other(request["method"].as_str().unwrap_or("GET").to_owned()))
        .map_err(failed)?;
    outgoing.set_scheme(Some(&Scheme::Other(scheme.to_owned()))).map_err(failed)?;
    outgoing.set_authority(Some(authority)).map_err(failed)?;
    outgoing.set_path_with_query(Some(if path.is_empty() { "/" } else { path })).map_err(failed)?;
    let options = RequestOptions::new();
    options
        .set_first_byte_timeout(request["timeout_ms"].as_u64().map(|ms| ms * 1_000_000))
        .map_err(failed)?;

    let body = outgoing.body().map_err(failed)?;
    let pending = outgoing_handler::handle(outgoing, Some(options)).map_err(failed)?;
    // A refusal closes the body. The response says why.
    let _ = upload(body, request["bytes"].as_u64().unwrap_or(0) as usize);
    pending.subscribe().block();
    let response = pending.get().expect("ready").expect("taken once").map_err(failed)?;

    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    let headers: Value =
        response.headers().entries().into_iter().map(|(name, value)| (name, text(&value))).collect();
    let mut bytes = Vec::new();
    let body = response.consume().map_err(failed)?;
    body.stream().map_err(failed)?.read_to_end(&mut bytes)?;
    let start = text(&bytes[..bytes.len().min(1000)]);
    Ok(json!({ "status": response.status(), "headers": headers, "body": start, "bytes": bytes.len() }))
}

fn upload(body: OutgoingBody, bytes: usize) -> Result<()> {
    let stream = body.write().map_err(failed)?;
    for chunk in vec![b'x'; bytes].chunks(4096) {
        stream.blocking_write_and_flush(chunk).map_err(failed)?;
    }
    drop(stream);
    OutgoingBody::finish(body, None).map_err(failed)
}

fn failed(error: impl Debug) -> Failure {
    Failure::Failed(format!("{error:?}"))
}
