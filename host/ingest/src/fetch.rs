//! A planned document, and how to get its bytes, from its file or its URL, and the loader that takes them.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use encoding_rs::Encoding;
use mime_guess::Mime;
use reigner_core::Object;
use reigner_core::document::{Loader, Source};
use reigner_core::net::is_public;
use reigner_core::schema::Identifiers;
use reigner_library::Library;
use reigner_library::store::Stamp;
use reqwest::header::CONTENT_TYPE;
use reqwest::{Client, StatusCode, redirect};
use serde_json::json;
use url::{Host, Url};

use crate::cache::Entry;
use crate::fingerprint::RawHashes;
use crate::pipeline::Pipeline;
use crate::run::blocking;
use crate::unpack::{Cursor, Slot};

/// A file is copied into a guest's 32-bit memory, with room left to work in.
const MAX_FILE_MIB: u64 = 256;
pub(crate) const MAX_FILE_BYTES: u64 = MAX_FILE_MIB << 20;
const MAX_DOWNLOAD_MIB: u64 = 64;
const MAX_REDIRECTS: usize = 10;
const MAX_SILENCE: Duration = Duration::from_secs(30);
const MAX_DOWNLOAD_TIME: Duration = Duration::from_secs(120);

/// One file or URL, and its entity.
pub struct Planned {
    /// The raw file, as the library records it.
    pub file: String,
    pub entity: String,
    pub(crate) origin: Origin,
    pub(crate) source: Source,
    pub(crate) identifiers: Identifiers,
    /// Whether `entity` is a name that it had before, and not the one that the pipeline would give it.
    pub(crate) keeps_name: bool,
    /// Of a file, in bytes.
    pub(crate) size: u64,
    /// Why the files inside it could not be unpacked, or not all of them.
    pub(crate) unpack_failure: Option<String>,
    /// For the cache.
    pub(crate) stamp: Option<Stamp>,
    /// Its entry in the cache, if that still holds. It then needs no work, and has no `identifiers` or `source.meta`.
    pub(crate) unchanged: Option<Entry>,
}

/// Where a document's bytes are. A `url` may hold credentials, so it is never stored or shown.
pub(crate) enum Origin {
    File {
        location: Location,
        loader: Arc<dyn Loader>,
    },
    /// `on_disk` is the outermost of its containers, as the library records it.
    Child {
        slot: Slot,
        loader: Arc<dyn Loader>,
        on_disk: String,
    },
    Url {
        url: Url,
        list: String,
    },
}

/// Where a raw file that is inside no other is read from.
#[derive(Clone)]
pub(crate) enum Location {
    Disk(PathBuf),
    /// The shared store of this library, under this name.
    Shared(Arc<Library>, String),
}

impl Location {
    pub async fn read(&self) -> Result<Vec<u8>, FetchError> {
        let (library, file) = match self {
            Self::Disk(path) => return read(path).await,
            Self::Shared(library, file) => (library.clone(), file.clone()),
        };
        let bytes = blocking(move || {
            let mut bytes = Vec::new();
            let is_there = library.shared().map_or(Ok(false), |store| store.read_raw(&file, &mut bytes));
            is_there.map(|is_there| is_there.then_some(bytes))
        });
        let bytes = bytes.await?.ok_or_else(|| "it has been removed from the shared library".to_owned())?;
        check_size(bytes.len() as u64)?;
        Ok(bytes)
    }
}

pub(crate) struct Raw {
    pub bytes: Arc<Vec<u8>>,
    pub hashes: RawHashes,
    pub loader: Arc<dyn Loader>,
    pub source: Source,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum FetchError {
    /// It may be just as it was.
    #[error("{0}")]
    Unreachable(String),
    /// It has become something that cannot be ingested.
    #[error("{0}")]
    Unusable(String),
    /// The shared store that has it has failed, which says nothing of the file.
    #[error(transparent)]
    Store(#[from] reigner_library::Error),
}

impl From<String> for FetchError {
    fn from(cause: String) -> Self {
        Self::Unreachable(cause)
    }
}

impl Planned {
    pub(crate) fn new(file: String, name: String, origin: Origin) -> Self {
        Self {
            file,
            entity: String::new(),
            origin,
            source: Source { name, meta: Object::new() },
            identifiers: Identifiers::new(),
            keeps_name: false,
            size: 0,
            unpack_failure: None,
            stamp: None,
            unchanged: None,
        }
    }

    pub(crate) fn name(&mut self, entity: String, identifiers: Identifiers) {
        self.source.meta.insert("identifiers".to_owned(), json!(identifiers));
        self.entity = entity;
        self.identifiers = identifiers;
    }

    /// The name of the loader that takes it. A URL's is not known until it is fetched.
    pub fn loader(&self) -> &str {
        match &self.origin {
            Origin::File { loader, .. } | Origin::Child { loader, .. } => &loader.id().name,
            Origin::Url { .. } => "url",
        }
    }

    pub(crate) fn url_list(&self) -> Option<&str> {
        match &self.origin {
            Origin::File { .. } | Origin::Child { .. } => None,
            Origin::Url { list, .. } => Some(list),
        }
    }

    /// The file on disk that it is inside, if it is inside one.
    pub(crate) fn container(&self) -> Option<&str> {
        match &self.origin {
            Origin::Child { on_disk, .. } => Some(on_disk),
            Origin::File { .. } | Origin::Url { .. } => None,
        }
    }

    /// Its own file, or the outermost of those that it is inside.
    pub(crate) fn on_disk(&self) -> &str {
        self.container().unwrap_or(&self.file)
    }

    pub(crate) fn unpack_warning(&self) -> Option<String> {
        self.unpack_failure.as_ref().map(|cause| format!("files inside it were not read: {cause}"))
    }

    pub(crate) fn is_picture(&self) -> bool {
        let (Origin::File { loader, .. } | Origin::Child { loader, .. }) = &self.origin else { return false };
        loader.manifest().and_then(|it| it.loader.as_ref()).is_some_and(|traits| traits.only_pictures)
    }
}

impl Pipeline {
    /// A child's bytes are quick to get only in the order of the plan, through one `cursor`.
    pub(crate) async fn fetch(&self, document: &Planned, cursor: &mut Cursor) -> Result<Raw, FetchError> {
        let source = document.source.clone();
        let (bytes, loader) = match &document.origin {
            Origin::File { location, loader } => (location.read().await?, loader),
            Origin::Child { slot, loader, .. } => (cursor.read(self, slot).await?, loader),
            Origin::Url { url, .. } => return self.download(url, source).await,
        };
        Ok(Raw { hashes: RawHashes::of(&bytes), bytes: Arc::new(bytes), loader: loader.clone(), source })
    }

    async fn download(&self, url: &Url, mut source: Source) -> Result<Raw, FetchError> {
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

async fn read(path: &Path) -> Result<Vec<u8>, FetchError> {
    let unreadable = |error| FetchError::Unreachable(format!("cannot be read: {error}"));
    check_size(tokio::fs::metadata(path).await.map_err(unreadable)?.len())?;
    tokio::fs::read(path).await.map_err(unreadable)
}

pub(crate) fn check_size(bytes: u64) -> Result<(), FetchError> {
    match bytes {
        0 => Err(FetchError::Unusable("the file is empty".to_owned())),
        size if size > MAX_FILE_BYTES => Err(FetchError::Unusable(format!(
            "it is {} MiB, over the limit of {MAX_FILE_MIB} MiB; split it",
            size.div_ceil(1 << 20)
        ))),
        _ => Ok(()),
    }
}

/// What plugins are told of a file.
pub(crate) fn describe(name: &str, bytes: u64) -> Object {
    Object::from_iter([
        ("filename".to_owned(), json!(name.rsplit('/').next())),
        ("size_bytes".to_owned(), json!(bytes)),
        ("content_type".to_owned(), json!(mime_guess::from_path(name).first_or_octet_stream().essence_str())),
    ])
}

/// Addresses are only parsed. Nothing is looked up or connected to.
#[test]
fn only_a_private_site_may_redirect_to_a_private_one() {
    let url = |host: &str| Url::parse(&format!("http://{host}/")).expect("a URL");
    let is_refused = |from, to| refusal(&[url(from)], &url(to)).is_some();
    assert!(is_refused("1.2.3.4", "10.0.0.1") && is_refused("1.2.3.4", "[::1]"));
    assert!(!is_refused("10.0.0.2", "10.0.0.1") && !is_refused("10.0.0.2", "1.2.3.4"));
}
