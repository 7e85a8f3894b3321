//! Reads a list of URLs.

use std::collections::HashSet;
use std::path::Path;

use reigner_core::config::ConfigError;
use reigner_core::files::read_text;
use url::Url;

const MAX_LIST_MIB: u64 = 16;
/// A query parameter is a credential if one of the words of its name ends in one of these.
const SECRETS: [&str; 11] =
    ["token", "key", "secret", "password", "passwd", "pwd", "sig", "signature", "credential", "auth", "jwt"];

/// The URLs in the file at `path`, each once, or `None` if it is not a URL list.
pub(crate) fn read_list(path: &Path) -> Result<Option<Vec<Url>>, ConfigError> {
    let is = |wanted| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted));
    if !path.is_file() || !(is("urls") || is("txt")) {
        return Ok(None);
    }
    let refuse = |cause: String| if is("urls") { Err(ConfigError::in_file(path, cause)) } else { Ok(None) };
    if path.metadata().is_ok_and(|file| file.len() > MAX_LIST_MIB << 20) {
        return refuse(format!("a URL list may be at most {MAX_LIST_MIB} MiB; split it"));
    }
    let text = match read_text(path) {
        Ok(text) => text,
        Err(error) => return refuse(error.to_string()),
    };
    let mut urls = Vec::new();
    let mut seen = HashSet::new();
    let mut stray = None;
    for (number, line) in (1..).zip(text.lines().map(str::trim)) {
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        match parse(line) {
            Some(url) => urls.extend(seen.insert(shown(&url)).then_some(url)),
            None => stray = stray.or(Some(number)),
        }
    }
    let Some(number): Option<u64> = stray else { return Ok(Some(urls)) };
    // The line is not quoted, since a mistyped URL may hold a password.
    let cause = format!("line {number} is not an http or https URL. Mend it, or start it with #.");
    if !is("urls") && urls.len() > 1 {
        tracing::warn!("{} is read as text and not as a URL list: {cause}", path.display());
    }
    refuse(cause)
}

fn parse(line: &str) -> Option<Url> {
    let is_web = |url: &Url| matches!(url.scheme(), "http" | "https");
    Url::parse(line).ok().filter(|url| is_web(url) && !line.contains(char::is_whitespace))
}

/// What the library calls the document at `text`, if that is a URL.
pub fn recorded_url(text: &str) -> Option<String> {
    parse(text).as_ref().map(shown)
}

/// A URL as it is stored and printed: with no credentials, and no fragment.
pub(crate) fn shown(url: &Url) -> String {
    let is_secret = |pair: &&str| {
        let name = pair.split('=').next().unwrap_or_default().to_lowercase();
        name.split(['-', '_', '.']).any(|word| SECRETS.iter().any(|secret| word.ends_with(secret)))
    };
    let kept: Vec<_> = url.query().unwrap_or_default().split('&').filter(|pair| !is_secret(pair)).collect();
    let query = kept.join("&");
    let mark = if query.is_empty() { "" } else { "?" };
    format!("{}{}{mark}{query}", url.origin().ascii_serialization(), url.path())
}
