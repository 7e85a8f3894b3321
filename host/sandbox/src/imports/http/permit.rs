//! Checks a request against the grant. Only a request that passes can be sent, and only as it was checked.

use http::{HeaderMap, Method, Uri};
use reigner_core::config::{HttpGrant, Origin};
use reigner_core::manifest::Requests;
use url::Url;

use super::address::Reach;
use crate::call::Access;
use crate::grant::{is_safe, listed_methods};
use crate::need::Need;

/// A name's limit in DNS. With the limit on methods, it bounds what a guest can put in a denial.
const MAX_HOST_BYTES: usize = 254;
const MAX_METHOD_BYTES: usize = 32;

/// Headers that frame the message or name the server. The guest's are dropped.
const SET_BY_HOST: [&str; 8] =
    ["content-length", "expect", "forwarded", "host", "te", "trailer", "x-forwarded-host", "x-host"];
/// Many servers take these over the request's method.
const METHOD_OVERRIDES: [&str; 3] = ["x-http-method", "x-http-method-override", "x-method-override"];

pub struct Permit {
    pub method: Method,
    pub url: Url,
    pub origin: Origin,
    pub reach: Reach,
    /// Only some methods are allowed.
    restricted: bool,
}

pub enum Rejection {
    Uri,
    /// A method that no grant allows.
    Method,
    Ungranted(Need),
}

impl Permit {
    pub fn new(grants: &[HttpGrant], access: Access, method: &Method, uri: &Uri) -> Result<Self, Rejection> {
        let url = Url::parse(&uri.to_string()).map_err(|_| Rejection::Uri)?;
        let origin = Origin::of(&url).filter(|_| url.host_str().unwrap_or_default().len() <= MAX_HOST_BYTES);
        let origin = origin.ok_or(Rejection::Uri)?;
        let grants: Vec<_> = grants.iter().filter(|grant| grant.origin == origin).collect();
        if grants.is_empty() || access == Access::Describe {
            return Err(Rejection::Ungranted(Need::Http(origin)));
        }
        if !url.username().is_empty() || url.password().is_some() {
            return Err(Rejection::Uri);
        }
        let name = method.as_str().to_ascii_uppercase();
        // A tunnel would be a raw socket, and TRACE exists to send a request's headers back, secrets and all.
        if name == "CONNECT" || name == "TRACE" || name.len() > MAX_METHOD_BYTES {
            return Err(Rejection::Method);
        }
        let unlisted = grants.iter().any(|grant| grant.methods.is_empty());
        let by_default = access == Access::Full || is_safe(&name);
        if !(unlisted && by_default || grants.iter().any(|grant| grant.methods.contains(&name))) {
            return Err(Rejection::Ungranted(Need::HttpMethod(origin, name)));
        }
        let private = grants.iter().any(|grant| grant.private);
        Ok(Self {
            method: name.parse().map_err(|_| Rejection::Method)?,
            reach: if private { Reach::Anywhere } else { Reach::implied_by(&origin) },
            restricted: !unlisted || access != Access::Full,
            url,
            origin,
        })
    }

    /// A manifest that lists methods gets no others, whatever the grant.
    pub fn within(mut self, requests: Option<&Requests>) -> Result<Self, Rejection> {
        let Some(listed) = requests.and_then(|requests| listed_methods(requests, &self.origin)) else {
            return Ok(self);
        };
        if !listed.iter().any(|method| method == self.method.as_str()) {
            return Err(Rejection::Ungranted(Need::HttpMethod(self.origin, self.method.to_string())));
        }
        self.restricted = true;
        Ok(self)
    }

    /// Drops the guest's headers that would make the request other than what was checked.
    pub fn confine(&self, headers: &mut HeaderMap) {
        for name in SET_BY_HOST.iter().chain(METHOD_OVERRIDES.iter().filter(|_| self.restricted)) {
            headers.remove(*name);
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[track_caller]
    fn check(grants: &Value, access: Access, request: &str, expected: &str) {
        let grants: Vec<HttpGrant> = serde_json::from_value(grants.clone()).expect("grants");
        let (method, uri) = request.split_once(' ').expect("a method and a URL");
        let method = method.parse().expect("a method");
        let uri = uri.parse().expect("a URL");
        let outcome = match Permit::new(&grants, access, &method, &uri) {
            Ok(Permit { reach: Reach::Public, .. }) => "public",
            Ok(_) => "anywhere",
            Err(Rejection::Uri | Rejection::Method) => "invalid",
            Err(Rejection::Ungranted(Need::HttpMethod(..))) => "no method",
            Err(Rejection::Ungranted(_)) => "no origin",
        };
        assert_eq!(outcome, expected, "{request}");
    }

    #[test]
    fn an_origin_is_a_scheme_a_host_and_a_port() {
        let grants =
            json!(["https://api.example", "http://127.0.0.1", { "origin": "http://wiki", "private": true }]);
        for (url, expected) in [
            ("https://API.example:443/a?b", "public"),
            ("http://wiki/", "anywhere"),
            ("http://0x7f.1/", "anywhere"),
            ("http://api.example/", "no origin"),
            ("https://api.example:8443/", "no origin"),
            ("https://eu.api.example/", "no origin"),
            ("https://api.example.test/", "no origin"),
            ("https://api.example@other.example/", "no origin"),
            ("https://user:word@api.example/", "invalid"),
        ] {
            check(&grants, Access::Full, &format!("GET {url}"), expected);
        }
        check(&grants, Access::Describe, "GET https://api.example/", "no origin");
    }

    #[test]
    fn listed_methods_replace_the_default() {
        let plain = json!(["https://a.example"]);
        let listed = json!([{ "origin": "https://a.example", "methods": ["post", "CONNECT"] }]);
        let both = json!([plain[0], listed[0]]);
        for (grants, access, method, expected) in [
            (&plain, Access::ReadOnly, "HEAD", "public"),
            (&plain, Access::ReadOnly, "POST", "no method"),
            (&plain, Access::Full, "DELETE", "public"),
            (&plain, Access::Full, "trace", "invalid"),
            (&listed, Access::ReadOnly, "POST", "public"),
            (&listed, Access::Full, "GET", "no method"),
            (&listed, Access::Full, "connect", "invalid"),
            (&both, Access::ReadOnly, "GET", "public"),
            (&both, Access::ReadOnly, "PUT", "no method"),
        ] {
            check(grants, access, &format!("{method} https://a.example/"), expected);
        }
    }
}
