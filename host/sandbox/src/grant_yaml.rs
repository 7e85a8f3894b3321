//! The items of a grant as a person would write them, for messages that show what to add.

use reigner_core::config::{Grant, HttpGrant, Origin, SecretGrant};
use reigner_core::manifest::SecretRequest;
use reigner_core::yaml::scalar;

/// An example, for where the reader must choose an origin.
pub fn example_origin() -> Origin {
    "https://api.example.com".parse().expect("this is an origin")
}

/// An item of `http`.
pub fn http(HttpGrant { origin, private, methods }: &HttpGrant) -> String {
    let origin = scalar(&origin.to_string());
    if !private && methods.is_empty() {
        return origin;
    }
    let private = if *private { ", private: true" } else { "" };
    let methods = if methods.is_empty() { String::new() } else { format!(", methods: {}", list(methods)) };
    format!("{{ origin: {origin}{private}{methods} }}")
}

/// An item of `secrets`. It goes to `fallback` unless the request names an origin.
pub fn secret(request: &SecretRequest, fallback: Option<&Origin>) -> String {
    let origin = request.origin.as_ref().or(fallback).cloned().unwrap_or_else(example_origin);
    let SecretGrant { env, origin, header, prefix } = request.grant(origin);
    let prefix =
        if prefix.is_empty() { prefix } else { format!(", prefix: {}", serde_json::Value::from(prefix)) };
    let origin = scalar(&origin.to_string());
    format!("{{ env: {}, origin: {origin}, header: {}{prefix} }}", scalar(&env), scalar(&header))
}

/// An item of `read` or `write`, which keeps the folder that `grant` gives for reading, or else suggests one.
pub fn folder(grant: &Grant, path: &str) -> String {
    let suggested = format!("./{}", path.rsplit('/').find(|part| !part.is_empty()).unwrap_or("data"));
    let folder = grant.read.get(path).map_or(suggested, |folder| folder.display().to_string());
    format!("{}: {}", scalar(path), scalar(&folder))
}

pub fn list(items: &[String]) -> String {
    format!("[{}]", items.iter().map(|item| scalar(item)).collect::<Vec<_>>().join(", "))
}
