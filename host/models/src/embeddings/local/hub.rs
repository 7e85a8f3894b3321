//! Hugging Face: its client's own cache and variables, and downloads.
//!
//! What is downloaded serves every project, so only the process's variables count here, apart from the token.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use reigner_core::env::{Env, resolve_path};
use reqwest::StatusCode;
use reqwest::blocking::Client;

use crate::embeddings::{fetch, off_runtime};
use crate::remote::RequestError;

/// `owner/model`, and so safe as part of an address and of a path.
pub fn is_name(name: &str) -> bool {
    let is_part = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    name.split_once('/').is_some_and(|(owner, model)| is_part(owner) && is_part(model))
}

pub fn is_offline() -> bool {
    let value = variable("HF_HUB_OFFLINE").or_else(|| variable("TRANSFORMERS_OFFLINE")).unwrap_or_default();
    ["1", "on", "yes", "true"].contains(&value.to_lowercase().as_str())
}

/// The folder in which Hugging Face's own client keeps the model's main branch, if it has fetched that.
pub fn snapshot(name: &str) -> Option<PathBuf> {
    let cache = folder("HF_HUB_CACHE").unwrap_or_else(|| home().join("hub"));
    let model = cache.join(format!("models--{}", name.replace('/', "--")));
    let commit = fs::read_to_string(model.join("refs/main")).ok()?;
    Some(model.join("snapshots").join(commit.trim()))
}

/// `None` if the model has no such file. Some mirrors say so with 403.
pub fn download(name: &str, file: &str, env: &Env) -> Result<Option<Vec<u8>>, String> {
    if is_offline() {
        return Err("it is not on this machine, and HF_HUB_OFFLINE forbids a download".to_owned());
    }
    let hub = variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".to_owned());
    let url = format!("{}/{name}/resolve/main/{file}", hub.trim_end_matches('/'));
    let token = env.get("HF_TOKEN").or_else(|| fs::read_to_string(home().join("token")).ok());
    let get = || {
        let client = Client::builder().connect_timeout(Duration::from_secs(10));
        let client = client.timeout(Duration::from_secs(300)).build()?;
        fetch(|| match &token {
            Some(token) => client.get(&url).bearer_auth(token.trim()),
            None => client.get(&url),
        })
    };
    match off_runtime(get) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(RequestError::Refused {
            status: Some(StatusCode::NOT_FOUND | StatusCode::FORBIDDEN), ..
        }) => Ok(None),
        Err(RequestError::Refused { status: Some(status), .. }) => Err(format!("the hub answered {status}")),
        Err(RequestError::Unreachable(cause) | RequestError::Lost(cause)) => {
            Err(format!("it cannot be downloaded: {cause}"))
        }
        Err(_) => Err("its download timed out".to_owned()),
    }
}

fn home() -> PathBuf {
    let user_cache =
        || folder("XDG_CACHE_HOME").unwrap_or_else(|| resolve_path(Path::new(""), Path::new("~/.cache")));
    folder("HF_HOME").unwrap_or_else(|| user_cache().join("huggingface"))
}

fn folder(name: &str) -> Option<PathBuf> {
    Some(resolve_path(Path::new(""), Path::new(&variable(name)?)))
}

fn variable(name: &str) -> Option<String> {
    Env::default().get(name)
}
