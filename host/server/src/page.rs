//! The web page, embedded from `web/`. Its files hold nothing of a project, so they need no token.

use axum::Router;
use axum::http::header;
use axum::routing::get;

/// The page reaches only this server, runs only its own files, and cannot turn a string into markup.
/// A page's picture is shown from a blob, because an `<img>` cannot send the token.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'; trusted-types 'none'";

const SCRIPT: &str = "text/javascript; charset=utf-8";
const STYLE: &str = "text/css; charset=utf-8";

struct File {
    path: &'static str,
    content_type: &'static str,
    text: &'static str,
}

macro_rules! asset {
    ($name:literal, $content_type:expr) => {
        File {
            path: concat!("/assets/", $name),
            content_type: $content_type,
            text: include_str!(concat!("../web/assets/", $name)),
        }
    };
}

const FILES: &[File] = &[
    File { path: "/", content_type: "text/html; charset=utf-8", text: include_str!("../web/index.html") },
    asset!("account.js", SCRIPT),
    asset!("answer.js", SCRIPT),
    asset!("api.js", SCRIPT),
    asset!("app.js", SCRIPT),
    asset!("catalog.js", SCRIPT),
    asset!("chat.js", SCRIPT),
    asset!("citation.js", SCRIPT),
    asset!("claims.js", SCRIPT),
    asset!("conversation.js", SCRIPT),
    asset!("copy.js", SCRIPT),
    asset!("dom.js", SCRIPT),
    asset!("download.js", SCRIPT),
    asset!("drafts.js", SCRIPT),
    asset!("excerpt.js", SCRIPT),
    asset!("feedback.js", SCRIPT),
    asset!("grid.js", SCRIPT),
    asset!("icon.svg", "image/svg+xml"),
    asset!("inline.js", SCRIPT),
    asset!("layout.css", STYLE),
    asset!("library.css", STYLE),
    asset!("library.js", SCRIPT),
    asset!("markdown.js", SCRIPT),
    asset!("picture.js", SCRIPT),
    asset!("round.css", STYLE),
    asset!("round.js", SCRIPT),
    asset!("route.js", SCRIPT),
    asset!("scope.js", SCRIPT),
    asset!("sessions.js", SCRIPT),
    asset!("source.css", STYLE),
    asset!("source.js", SCRIPT),
    asset!("steps.js", SCRIPT),
    asset!("token.js", SCRIPT),
    asset!("uploads.js", SCRIPT),
];

/// `/` and `/assets/*`.
pub(crate) fn routes<S: Clone + Send + Sync + 'static>() -> Router<S> {
    FILES.iter().fold(Router::new(), |router, file| {
        let headers = [
            (header::CONTENT_TYPE, file.content_type),
            (header::CONTENT_SECURITY_POLICY, POLICY),
            (header::REFERRER_POLICY, "same-origin"),
            // The names stay the same from one release to the next.
            (header::CACHE_CONTROL, "no-cache"),
        ];
        router.route(file.path, get(move || async move { (headers, file.text) }))
    })
}
