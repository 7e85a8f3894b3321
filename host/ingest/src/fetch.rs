//! Gets a document's bytes, from its file or its URL, and the loader that takes them.

use std::error::Error;
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use encoding_rs::Encoding;
use mime_guess::Mime;
use reigner_core::document::{Loader, Source};
use reqwest::header::CONTENT_TYPE;
use reqwest::{Client, redirect};
use serde_json::json;
use url::{Host, Url};

use crate::plan::Origin;
use crate::{Pipeline, Planned};

/// A file is copied into a guest's 32-bit memory, with room left to work in.
const MAX_FILE_MIB: u64 = 256;
const MAX_DOWNLOAD_MIB: u64 = 64;
const MAX_REDIRECTS: usize = 10;
const MAX_SILENCE: Duration = Duration::from_secs(30);
const MAX_DOWNLOAD_TIME: Duration = Duration::from_secs(120);

pub(crate) struct Raw {
    pub bytes: Vec<u8>,
    pub loader: Arc<dyn Loader>,
    pub source: Source,
}

impl Pipeline {
    pub(crate) async fn fetch(&self, file: &Planned) -> Result<Raw, String> {
        match &file.origin {
            Origin::File { path, loader } => {
                Ok(Raw { bytes: read(path).await?, loader: loader.clone(), source: file.source.clone() })
            }
            Origin::Url { url, .. } => self.download(url, file.source.clone()).await,
        }
    }

    async fn download(&self, url: &Url, mut source: Source) -> Result<Raw, String> {
        let mut response = client(url)?.get(url.clone()).send().await.map_err(explain)?;
        if !response.status().is_success() {
            return Err(format!("the server answered {}", response.status()));
        }
        let header = response.headers().get(CONTENT_TYPE);
        let kind: Option<Mime> = header.and_then(|value| value.to_str().ok()?.parse().ok());
        let essence = kind.as_ref().map_or("application/octet-stream", Mime::essence_str);
        let leaf = |url: &Url| url.path().rsplit('/').next().unwrap_or_default().to_owned();
        let (extension, loader) = extensions(essence, &[leaf(response.url()), leaf(url)])
            .into_iter()
            .find_map(|extension| self.loader_for(&format!(".{extension}")).map(|loader| (extension, loader)))
            .ok_or_else(|| format!("no loader takes its content type, {essence}, or its extension"))?;

        let too_big =
            || format!("it is over the limit of {MAX_DOWNLOAD_MIB} MiB for a URL; ingest it as a file");
        if response.content_length().is_some_and(|length| length > MAX_DOWNLOAD_MIB << 20) {
            return Err(too_big());
        }
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(explain)? {
            if (bytes.len() + chunk.len()) as u64 > MAX_DOWNLOAD_MIB << 20 {
                return Err(too_big());
            }
            bytes.extend_from_slice(&chunk);
        }
        if bytes.is_empty() {
            return Err("the server sent nothing".to_owned());
        }

        // Loaders tell one dialect from another by the name's extension.
        let suffix = format!(".{extension}");
        let named = |name: String| if name.to_lowercase().ends_with(&suffix) { name } else { name + &suffix };
        let filename = Some(leaf(url)).filter(|leaf| !leaf.is_empty()).unwrap_or_else(|| "index".to_owned());
        source.meta.extend([
            ("url".to_owned(), json!(source.name)),
            ("filename".to_owned(), json!(named(filename))),
            ("size_bytes".to_owned(), json!(bytes.len())),
            ("content_type".to_owned(), json!(essence)),
        ]);
        source.name = named(source.name);
        let bytes = kind.as_ref().and_then(|kind| as_marked_utf8(&bytes, kind)).unwrap_or(bytes);
        Ok(Raw { bytes, loader, source })
    }
}

/// The extensions that may stand for a download, best first.
fn extensions(essence: &str, names: &[String]) -> Vec<String> {
    let named = names.iter().filter_map(|name| Some(name.rsplit_once('.')?.1.to_lowercase()));
    let typed = match essence {
        // Servers say these of whatever they do not know.
        "text/plain" => return named.chain(["txt".to_owned()]).collect(),
        "application/octet-stream" | "application/zip" => &[],
        "text/html" | "application/xhtml+xml" => &["html"][..],
        "text/markdown" => &["md"],
        "application/x-ndjson" | "application/jsonl" => &["jsonl"],
        other => mime_guess::get_mime_extensions_str(other).unwrap_or_default(),
    };
    let (agreed, others): (Vec<_>, Vec<_>) = named.partition(|extension| typed.contains(&extension.as_str()));
    agreed.into_iter().chain(typed.iter().map(|extension| (*extension).to_owned())).chain(others).collect()
}

/// Text in the header's charset, behind the byte-order mark that outranks any other declaration.
fn as_marked_utf8(bytes: &[u8], kind: &Mime) -> Option<Vec<u8>> {
    let essence = kind.essence_str();
    let is_text = essence.starts_with("text/") || essence.ends_with("json") || essence.ends_with("xml");
    let encoding = Encoding::for_label(kind.get_param("charset")?.as_str().as_bytes())?;
    if !is_text || Encoding::for_bom(bytes).is_some() || (bytes.is_ascii() && encoding.is_ascii_compatible())
    {
        return None;
    }
    let text = encoding.decode_without_bom_handling_and_without_replacement(bytes)?;
    Some(format!("\u{feff}{text}").into_bytes())
}

/// Built at the first use, because loading the system's certificates is slow.
fn client(url: &Url) -> Result<&'static Client, String> {
    static CLIENTS: [OnceLock<Result<Client, String>>; 2] = [OnceLock::new(), OnceLock::new()];
    let is_local = match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    };
    let client = CLIENTS[usize::from(is_local)].get_or_init(|| {
        let builder = Client::builder()
            .redirect(redirect::Policy::limited(MAX_REDIRECTS))
            // It would hand a token in the query to the next server.
            .referer(false)
            .connect_timeout(MAX_SILENCE)
            .read_timeout(MAX_SILENCE)
            .timeout(MAX_DOWNLOAD_TIME)
            .user_agent(concat!("reigner/", env!("CARGO_PKG_VERSION")));
        if is_local { builder.no_proxy() } else { builder }.build().map_err(explain)
    });
    client.as_ref().map_err(String::clone)
}

fn explain(error: reqwest::Error) -> String {
    if error.is_timeout() {
        let (silence, total) = (MAX_SILENCE.as_secs(), MAX_DOWNLOAD_TIME.as_secs());
        return format!("timed out: a server may be silent for {silence} s, and take {total} s in all");
    }
    if error.is_redirect() {
        return format!("it redirects more than {MAX_REDIRECTS} times");
    }
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn Error), |&error| error.source());
    format!("cannot be fetched: {}", causes.last().unwrap_or(&error))
}

pub(crate) async fn read(path: &Path) -> Result<Vec<u8>, String> {
    let unreadable = |error| format!("cannot be read: {error}");
    match tokio::fs::metadata(path).await.map_err(unreadable)?.len() {
        0 => Err("the file is empty".to_owned()),
        size if size > MAX_FILE_MIB << 20 => Err(format!(
            "it is {} MiB, over the limit of {MAX_FILE_MIB} MiB; split it",
            size.div_ceil(1 << 20)
        )),
        _ => tokio::fs::read(path).await.map_err(unreadable),
    }
}
