//! Downloads a URL within limits, and picks the loader for what it sends.

use std::error::Error;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use encoding_rs::Encoding;
use mime_guess::Mime;
use reigner_core::document::Source;
use reigner_core::net::is_public;
use reqwest::header::CONTENT_TYPE;
use reqwest::{Client, StatusCode, redirect};
use serde_json::json;
use url::{Host, Url};

use crate::pipeline::Pipeline;
use crate::raw::{FetchError, Raw, RawHashes};

const MAX_DOWNLOAD_MIB: u64 = 64;
const MAX_REDIRECTS: usize = 10;
const MAX_SILENCE: Duration = Duration::from_secs(30);
const MAX_DOWNLOAD_TIME: Duration = Duration::from_secs(120);

impl Pipeline {
    pub(crate) async fn download(&self, url: &Url, mut source: Source) -> Result<Raw, FetchError> {
        let mut response = client(url)?.get(url.clone()).send().await.map_err(explain)?;
        if !response.status().is_success() {
            let cause = format!("the server answered {}", response.status());
            let is_gone = matches!(response.status(), StatusCode::NOT_FOUND | StatusCode::GONE);
            return Err(if is_gone { FetchError::Unusable(cause) } else { cause.into() });
        }
        let header = response.headers().get(CONTENT_TYPE);
        let kind: Option<Mime> = header.and_then(|value| value.to_str().ok()?.parse().ok());
        let essence = kind.as_ref().map_or("application/octet-stream", Mime::essence_str);
        let last_part = |url: &Url| url.path().rsplit('/').next().unwrap_or_default().to_owned();
        let (extension, loader) = extensions(essence, &[last_part(response.url()), last_part(url)])
            .into_iter()
            .find_map(|extension| self.loader_for(&format!(".{extension}")).map(|loader| (extension, loader)))
            .ok_or_else(|| format!("no loader takes its content type, {essence}, or its extension"))?;

        let too_big = || {
            FetchError::Unusable(format!(
                "it is over the limit of {MAX_DOWNLOAD_MIB} MiB for a URL; ingest it as a file"
            ))
        };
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
            return Err("the server sent nothing".to_owned().into());
        }

        // Loaders tell one dialect from another by the name's extension.
        let suffix = format!(".{extension}");
        let named = |name: String| if name.to_lowercase().ends_with(&suffix) { name } else { name + &suffix };
        let filename =
            Some(last_part(url)).filter(|name| !name.is_empty()).unwrap_or_else(|| "index".to_owned());
        source.meta.extend([
            ("url".to_owned(), json!(source.name)),
            ("filename".to_owned(), json!(named(filename))),
            ("size_bytes".to_owned(), json!(bytes.len())),
            ("content_type".to_owned(), json!(essence)),
        ]);
        source.name = named(source.name);
        let bytes = kind.as_ref().and_then(|kind| as_marked_utf8(&bytes, kind)).unwrap_or(bytes);
        Ok(Raw { hashes: RawHashes::of(&bytes), bytes: Arc::new(bytes), loader, source })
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
            .redirect(redirect::Policy::custom(|attempt| match refusal(attempt.previous(), attempt.url()) {
                Some(cause) => attempt.error(cause),
                None => attempt.follow(),
            }))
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

/// Why a redirect from the last of `previous` to `next` is not followed.
fn refusal(previous: &[Url], next: &Url) -> Option<String> {
    let is_private =
        |url: &Url| url.socket_addrs(|| None).is_ok_and(|all| all.iter().any(|it| !is_public(it.ip())));
    let listed = previous.first()?;
    if previous.len() > MAX_REDIRECTS {
        return Some(format!("it redirects more than {MAX_REDIRECTS} times"));
    }
    // A site on the internet must not put a page of your own network into the library.
    (listed.host() != next.host() && is_private(next) && !is_private(listed))
        .then(|| format!("it redirects to {}, on a private network", next.origin().ascii_serialization()))
}

fn explain(error: reqwest::Error) -> String {
    if error.is_timeout() {
        let silence = MAX_SILENCE.as_secs();
        let total = MAX_DOWNLOAD_TIME.as_secs();
        return format!("timed out: a server may be silent for {silence} s, and take {total} s in all");
    }
    if let Some(cause) = error.source().filter(|_| error.is_redirect()) {
        return cause.to_string();
    }
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn Error), |&error| error.source());
    format!("cannot be fetched: {}", causes.last().unwrap_or(&error))
}

/// Addresses are only parsed. Nothing is looked up or connected to.
#[test]
fn only_a_private_site_may_redirect_to_a_private_one() {
    let url = |host: &str| Url::parse(&format!("http://{host}/")).expect("a URL");
    let is_refused = |from, to| refusal(&[url(from)], &url(to)).is_some();
    assert!(is_refused("1.2.3.4", "10.0.0.1") && is_refused("1.2.3.4", "[::1]"));
    assert!(!is_refused("10.0.0.2", "10.0.0.1") && !is_refused("10.0.0.2", "1.2.3.4"));
}
