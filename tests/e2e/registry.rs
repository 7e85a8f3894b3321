//! An OCI registry on loopback, with switches for the ways in which a real one lets its users down.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, MutexGuard};

use axum::body::{Body, Bytes};
use axum::extract::{Query, State};
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use base64::prelude::{BASE64_STANDARD, Engine};
use futures::StreamExt;
use reigner_core::files::sha256;
use serde_json::{Value, json};

use crate::model::serve;

const MANIFEST_TYPE: &str = "application/vnd.oci.image.manifest.v1+json";
const ISSUED_TOKEN: &str = "issued-by-the-token-service";

/// Like Debian's, it has no referrers API at first. Its lists come two items to a page. A `name` is `repository:tag` or `repository@digest`.
pub struct Registry {
    /// `127.0.0.1:PORT`.
    pub host: String,
    state: Arc<Mutex<Contents>>,
    server: Option<tokio::runtime::Runtime>,
}

#[derive(Clone, Debug)]
pub struct Request {
    /// As in `GET /v2/acme/tickets/manifests/1.0.0`.
    pub line: String,
    pub authorization: Option<String>,
}

#[derive(Default)]
struct Contents {
    blobs: HashMap<String, Vec<u8>>,
    /// By `name`.
    manifests: HashMap<String, Vec<u8>>,
    /// The `Authorization` header that opens it, and the challenge for any other.
    lock: Option<(String, String)>,
    /// The `Authorization` header that the token service takes.
    account: Option<String>,
    cuts_downloads: bool,
    is_down: bool,
    has_referrers_api: bool,
    has_immutable_tags: bool,
    /// A part of a path, the status that it gets, and how many more times.
    fault: Option<(String, u16, usize)>,
    requests: Vec<Request>,
}

pub fn digest(bytes: &[u8]) -> String {
    format!("sha256:{}", sha256(bytes))
}

pub fn basic(user: &str, password: &str) -> String {
    BASE64_STANDARD.encode(format!("{user}:{password}"))
}

impl Registry {
    pub fn start() -> Self {
        let state = Arc::<Mutex<Contents>>::default();
        let (origin, server) = serve(Router::new().fallback(answer).with_state(state.clone()));
        Self { host: origin.replace("http://", ""), state, server: Some(server) }
    }

    /// `oci://HOST/name`.
    pub fn reference(&self, name: &str) -> String {
        format!("oci://{}/{name}", self.host)
    }

    pub fn require_password(&self, user: &str, password: &str) {
        self.contents().lock =
            Some((format!("Basic {}", basic(user, password)), "Basic realm=\"test\"".into()));
    }

    /// Takes `token` as a bearer token. Its token service gives out none.
    pub fn require_token(&self, token: &str) {
        let challenge = format!("Bearer realm=\"http://{}/token\",service=\"test\"", self.host);
        self.contents().lock = Some((format!("Bearer {token}"), challenge));
    }

    /// As the hosted registries do: a token service trades the password for a bearer token.
    pub fn require_token_service(&self, user: &str, password: &str) {
        self.require_token(ISSUED_TOKEN);
        self.contents().account = Some(format!("Basic {}", basic(user, password)));
    }

    /// Drops the connection halfway through each blob.
    pub fn cut_downloads(&self, cuts: bool) {
        self.contents().cuts_downloads = cuts;
    }

    /// Answers everything with 503.
    pub fn set_down(&self, is_down: bool) {
        self.contents().is_down = is_down;
    }

    /// Answers the next `times` requests whose path has `part` with `status`.
    pub fn fail(&self, part: &str, status: u16, times: usize) {
        self.contents().fault = Some((part.to_owned(), status, times));
    }

    pub fn serve_referrers(&self) {
        self.contents().has_referrers_api = true;
    }

    /// Refuses to point an existing tag at anything else.
    pub fn freeze_tags(&self) {
        self.contents().has_immutable_tags = true;
    }

    /// Closes the port, for good.
    pub fn stop(&mut self) {
        self.server = None;
    }

    /// Stores `component` as `oras push NAME x.wasm:application/wasm` does, and returns the manifest's digest.
    pub fn push(&self, name: &str, component: &[u8]) -> String {
        let described = |kind, bytes: &[u8]| json!({ "mediaType": kind, "digest": self.put_blob(bytes), "size": bytes.len() });
        let manifest = json!({
            "schemaVersion": 2,
            "mediaType": MANIFEST_TYPE,
            "config": described("application/vnd.oci.empty.v1+json", b"{}"),
            "layers": [described("application/wasm", component)],
        });
        self.put_manifest(name, manifest.to_string().as_bytes())
    }

    pub fn manifest(&self, name: &str) -> Option<Vec<u8>> {
        self.contents().manifests.get(name).cloned()
    }

    /// Under `name` whatever its content, and under its own digest, which is returned.
    pub fn put_manifest(&self, name: &str, manifest: &[u8]) -> String {
        self.contents().put_manifest(name, manifest)
    }

    pub fn remove_manifest(&self, name: &str) {
        self.contents().manifests.remove(name).unwrap();
    }

    /// Makes the tag `name` point to what `to` does.
    pub fn move_tag(&self, name: &str, to: &str) {
        self.put_manifest(name, &self.manifest(to).unwrap());
    }

    pub fn blob(&self, digest: &str) -> Option<Vec<u8>> {
        self.contents().blobs.get(digest).cloned()
    }

    pub fn put_blob(&self, bytes: &[u8]) -> String {
        self.contents().blobs.insert(digest(bytes), bytes.to_vec());
        digest(bytes)
    }

    /// Changes the last byte of the blob that was stored as `original`.
    pub fn alter_blob(&self, original: &[u8]) {
        *self.contents().blobs.get_mut(&digest(original)).unwrap().last_mut().unwrap() ^= 1;
    }

    /// Every request so far.
    pub fn requests(&self) -> Vec<Request> {
        self.contents().requests.clone()
    }

    fn contents(&self) -> MutexGuard<'_, Contents> {
        self.state.lock().unwrap()
    }
}

impl Contents {
    fn put_manifest(&mut self, name: &str, manifest: &[u8]) -> String {
        let repository = name.split([':', '@']).next().unwrap();
        self.manifests.insert(format!("{repository}@{}", digest(manifest)), manifest.to_vec());
        self.manifests.insert(name.to_owned(), manifest.to_vec());
        digest(manifest)
    }

    fn serve_manifest(&mut self, method: &Method, path: &str, name: &str, body: &[u8]) -> Response {
        if method == Method::PUT {
            let manifest: Value = serde_json::from_slice(body).unwrap();
            let mut parts = manifest["layers"].as_array().into_iter().flatten().chain(manifest.get("config"));
            if !parts.all(|part| self.blobs.contains_key(part["digest"].as_str().unwrap())) {
                return failure(StatusCode::BAD_REQUEST, "MANIFEST_BLOB_UNKNOWN");
            }
            if self.has_immutable_tags && self.manifests.get(name).is_some_and(|stored| stored != body) {
                return failure(StatusCode::BAD_REQUEST, "TAG_INVALID");
            }
            self.put_manifest(name, body);
            return (StatusCode::CREATED, [("location", path)]).into_response();
        }
        match self.manifests.get(name) {
            Some(manifest) => ([("content-type", MANIFEST_TYPE)], manifest.clone()).into_response(),
            None => failure(StatusCode::NOT_FOUND, "MANIFEST_UNKNOWN"),
        }
    }

    fn serve_referrers(&self, repository: &str, subject: &str) -> Response {
        let referrers = self.manifests.iter().filter_map(|(name, bytes)| {
            let digest = name.strip_prefix(repository)?.strip_prefix('@')?;
            let manifest: Value = serde_json::from_slice(bytes).ok()?;
            let kind = &manifest["artifactType"];
            (manifest["subject"]["digest"] == subject).then(|| {
                json!({ "mediaType": MANIFEST_TYPE, "digest": digest, "size": bytes.len(), "artifactType": kind })
            })
        });
        Json(json!({ "schemaVersion": 2, "manifests": referrers.collect::<Vec<_>>() })).into_response()
    }

    /// Each repository with one of its tags.
    fn tagged(&self) -> impl Iterator<Item = (&str, &str)> {
        self.manifests.keys().filter(|name| !name.contains('@')).filter_map(|name| name.split_once(':'))
    }

    fn serve_blob(&self, digest: &str) -> Response {
        match self.blobs.get(digest) {
            Some(blob) if self.cuts_downloads => {
                let parts = [Ok(blob[..blob.len() / 2].to_vec()), Err(std::io::Error::other("cut"))];
                // The pause lets the server send the first half before it meets the error.
                let parts = futures::stream::iter(parts).then(|part| async {
                    tokio::task::yield_now().await;
                    part
                });
                ([("content-length", blob.len())], Body::from_stream(parts)).into_response()
            }
            Some(blob) => blob.clone().into_response(),
            None => failure(StatusCode::NOT_FOUND, "BLOB_UNKNOWN"),
        }
    }
}

async fn answer(
    State(state): State<Arc<Mutex<Contents>>>,
    Query(query): Query<HashMap<String, String>>,
    (method, uri, headers): (Method, Uri, HeaderMap),
    body: Bytes,
) -> Response {
    let (mut contents, path) = (state.lock().unwrap(), uri.path());
    let authorization = headers.get("authorization").map(|value| value.to_str().unwrap().to_owned());
    contents
        .requests
        .push(Request { line: format!("{method} {path}"), authorization: authorization.clone() });
    if contents.is_down {
        return failure(StatusCode::SERVICE_UNAVAILABLE, "UNAVAILABLE");
    }
    if let Some((_, status, times)) = contents.fault.as_mut().filter(|it| path.contains(&it.0) && it.2 > 0) {
        *times -= 1;
        return failure(StatusCode::from_u16(*status).unwrap(), "UNSUPPORTED");
    }
    if path == "/token" {
        return match authorization {
            Some(_) if authorization == contents.account => {
                Json(json!({ "token": ISSUED_TOKEN })).into_response()
            }
            Some(_) => failure(StatusCode::UNAUTHORIZED, "UNAUTHORIZED"),
            None => Json(json!({ "token": "anonymous" })).into_response(),
        };
    }
    if let Some((key, challenge)) = &contents.lock
        && authorization.as_ref() != Some(key)
    {
        let refusal = failure(StatusCode::UNAUTHORIZED, "UNAUTHORIZED");
        return ([("www-authenticate", challenge.clone())], refusal).into_response();
    }
    let below = path.strip_prefix("/v2/").unwrap_or(path);
    if let Some((repository, version)) = below.rsplit_once("/manifests/") {
        let name = format!("{repository}{}{version}", if version.contains(':') { '@' } else { ':' });
        return contents.serve_manifest(&method, path, &name, &body);
    }
    if below == "_catalog" {
        return page(
            path,
            "repositories",
            contents.tagged().map(|(name, _)| name).collect(),
            query.get("last"),
        );
    }
    if let Some(repository) = below.strip_suffix("/tags/list") {
        let tags = contents.tagged().filter(|(name, _)| *name == repository).map(|(_, tag)| tag);
        return page(path, "tags", tags.collect(), query.get("last"));
    }
    if let Some((repository, subject)) =
        below.split_once("/referrers/").filter(|_| contents.has_referrers_api)
    {
        return contents.serve_referrers(repository, subject);
    }
    match (method, below.rsplit_once("/blobs/")) {
        (Method::POST, Some((_, "uploads/"))) => (StatusCode::ACCEPTED, [("location", path)]).into_response(),
        (Method::PUT, Some((_, "uploads/"))) if query["digest"] == digest(&body) => {
            contents.blobs.insert(digest(&body), body.to_vec());
            (StatusCode::CREATED, [("location", path)]).into_response()
        }
        (Method::GET | Method::HEAD, Some((_, digest))) => contents.serve_blob(digest),
        _ if below.is_empty() => Json(json!({})).into_response(),
        _ => (StatusCode::NOT_FOUND, "404 page not found").into_response(),
    }
}

fn page(path: &str, key: &str, all: BTreeSet<&str>, last: Option<&String>) -> Response {
    let rest: Vec<_> = all.into_iter().filter(|item| last.is_none_or(|last| *item > last.as_str())).collect();
    match rest[..] {
        [first, second, _, ..] => {
            let link = format!("<{path}?last={second}>; rel=\"next\"");
            ([("link", link)], Json(json!({ key: [first, second] }))).into_response()
        }
        _ => Json(json!({ key: rest })).into_response(),
    }
}

fn failure(status: StatusCode, code: &str) -> Response {
    let message = code.to_lowercase().replace('_', " ");
    (status, Json(json!({ "errors": [{ "code": code, "message": message }] }))).into_response()
}
