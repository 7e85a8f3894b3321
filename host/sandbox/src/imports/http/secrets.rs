//! The headers that the host adds for a plugin, whose values the plugin never sees.

use http::header::{CONTENT_LENGTH, HeaderName};
use http::{HeaderMap, HeaderValue};
use reigner_core::config::{Grant, Origin, SecretGrant};
use wasmtime_wasi_http::DEFAULT_FORBIDDEN_HEADERS;

use super::problem::Problem;
use super::scrub::Scrubber;
use crate::entry::Entry;
use crate::text;

/// Refuses a grant that would hand a secret to the plugin, or that no request could carry. It reads no value, so a
/// command that sends nothing works without them. The error continues "plugin `name` …".
pub fn check(grant: &Grant) -> Result<(), String> {
    for (index, secret) in grant.secrets.iter().enumerate() {
        let variable = text::line(&secret.env);
        let header = text::line(&secret.header);
        let same_header = |other: &SecretGrant| {
            other.origin == secret.origin && other.header.eq_ignore_ascii_case(&secret.header)
        };
        // Windows ignores the case of a variable's name.
        let cause = if grant.env.iter().any(|name| name.eq_ignore_ascii_case(&secret.env)) {
            format!(
                "{variable} under both `secrets` and `env`, and `env` would show it the value. Remove it from `env`."
            )
        } else if header_name(secret).is_none() {
            format!(
                "{variable} in the header `{header}`, which cannot carry a secret. \
                 Set `header` to a name such as Authorization or X-Api-Key."
            )
        } else if HeaderValue::from_str(&secret.prefix).is_err() {
            format!(
                "{variable} with a `prefix` that has a line break or control character. Remove that character."
            )
        } else if grant.secrets[..index].iter().any(same_header) {
            format!("two secrets in the header `{header}` for {}. Remove one.", secret.origin)
        } else {
            continue;
        };
        return Err(format!("is granted {cause}"));
    }
    Ok(())
}

/// One entry's secrets, read when it first sends a request.
pub struct Secrets {
    /// Each with its value, if the variable is set.
    granted: Vec<(SecretGrant, Option<String>)>,
    pub scrubber: Scrubber,
}

#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("one of its secrets is far too long for a header. Check their variables.")]
pub struct TooLong;

impl Secrets {
    pub fn read(entry: &Entry) -> Result<Self, TooLong> {
        // A value that was read from a file often keeps the line's end.
        let value = |variable: &str| entry.services.env.get(variable).map(|value| value.trim().to_owned());
        let granted: Vec<_> =
            entry.grant.secrets.iter().map(|secret| (secret.clone(), value(&secret.env))).collect();
        let scrubber = Scrubber::new(granted.iter().filter_map(|(_, value)| value.as_deref()));
        Ok(Self { scrubber: scrubber.ok_or(TooLong)?, granted })
    }

    /// Sets the headers for `origin`, in place of the guest's, and returns their variables.
    pub fn add(&self, origin: &Origin, headers: &mut HeaderMap) -> Result<Vec<String>, Problem> {
        let mut added = Vec::new();
        for (secret, value) in self.granted.iter().filter(|(secret, _)| secret.origin == *origin) {
            let unusable = |cause| Problem::Setup(format!("its secret {} {cause}", secret.env));
            let value = value
                .as_ref()
                .ok_or_else(|| unusable("is not set. Set it in the environment or in the project's .env."))?;
            let value = HeaderValue::from_str(&format!("{}{value}", secret.prefix)).ok();
            let (name, mut value) = header_name(secret)
                .zip(value)
                .ok_or_else(|| unusable("has a line break or control character. Set it to one line."))?;
            value.set_sensitive(true);
            headers.insert(name, value);
            added.push(secret.env.clone());
        }
        Ok(added)
    }
}

fn header_name(secret: &SecretGrant) -> Option<HeaderName> {
    let name = HeaderName::try_from(&secret.header).ok()?;
    (!DEFAULT_FORBIDDEN_HEADERS.contains(&name) && name != CONTENT_LENGTH).then_some(name)
}
