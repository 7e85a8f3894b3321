//! Fetches a model's files from Hugging Face into the user's cache, once.

use std::fs;
use std::path::Path;
use std::time::Duration;

use reigner_core::env::Env;
use reqwest::StatusCode;
use reqwest::blocking::Client;

use super::{apart, describe};

/// Each file, and whether a model must have it. The last says that the others are there.
pub const FILES: [(&str, bool); 5] = [
    ("config.json", true),
    ("tokenizer.json", true),
    ("sentence_bert_config.json", false),
    ("1_Pooling/config.json", false),
    ("model.safetensors", true),
];

/// `owner/model`, and so safe as part of an address and of a path.
pub fn is_name(name: &str) -> bool {
    let is_part = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    name.split_once('/').is_some_and(|(owner, model)| is_part(owner) && is_part(model))
}

pub fn fetch(name: &str, folder: &Path, env: &Env) -> Result<(), String> {
    if folder.join(FILES[FILES.len() - 1].0).is_file() {
        return Ok(());
    }
    // The cache is shared by every project, so no project's `.env` chooses what goes into it.
    let hub = std::env::var("HF_ENDPOINT").unwrap_or_else(|_| "https://huggingface.co".to_owned());
    tracing::info!("Downloading {name}, once, to {}", folder.display());
    let download = || {
        // For a blocking client, this limits each read and not the whole transfer.
        let client = Client::builder().timeout(Duration::from_secs(300)).build().map_err(describe)?;
        for (file, is_required) in FILES {
            let request = client.get(format!("{}/{name}/resolve/main/{file}", hub.trim_end_matches('/')));
            let response = env
                .get("HF_TOKEN")
                .into_iter()
                .fold(request, |request, token| request.bearer_auth(token))
                .send()
                .map_err(describe)?;
            if !is_required && matches!(response.status(), StatusCode::NOT_FOUND | StatusCode::FORBIDDEN) {
                continue;
            }
            let mut response =
                response.error_for_status().map_err(|error| format!("{file}: {}", describe(error)))?;
            let path = folder.join(file);
            let mut save = || {
                fs::create_dir_all(path.parent().unwrap_or(folder))?;
                let mut draft = tempfile::NamedTempFile::new_in(folder)?;
                std::io::copy(&mut response, &mut draft)?;
                std::io::Result::Ok(draft.persist(&path).map(drop)?)
            };
            save().map_err(|error| format!("{}: {error}", path.display()))?;
        }
        Ok(())
    };
    apart(download).map_err(|cause: String| {
        format!("cannot download {name}: {cause}. Check the name, or set tools.search.embeddings.model to a folder that holds it")
    })
}
