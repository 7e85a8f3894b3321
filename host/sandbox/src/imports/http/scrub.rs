//! Takes secrets out of what a server sends back, in the spellings that servers use when they quote a request.

use std::borrow::Cow;
use std::cmp::Reverse;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use http::{HeaderMap, HeaderValue};
use regex::bytes::{NoExpand, Regex, RegexBuilder};

const MARK: &[u8] = b"[redacted]";
/// A shorter run of base64 would match ordinary text.
const MIN_BASE64_CHARS: usize = 6;

/// Has no `Debug`, since its pattern spells out the secrets.
pub struct Scrubber(Option<Regex>);

impl Scrubber {
    /// `None` if the values are too long to search for. The cause is withheld, since it would quote them.
    pub fn new<'a>(values: impl IntoIterator<Item = &'a str>) -> Option<Self> {
        let mut values: Vec<_> = values.into_iter().collect();
        if values.is_empty() {
            return Some(Self(None));
        }
        // The first alternative wins, and one secret may start with another.
        values.sort_by_key(|value| Reverse(value.len()));
        let plain = values.iter().map(|value| value.chars().map(spellings).collect());
        let patterns: Vec<String> = plain.chain(values.iter().flat_map(|value| in_base64(value))).collect();
        let mut builder = RegexBuilder::new(&patterns.join("|"));
        builder.unicode(false).case_insensitive(true).size_limit(256 << 20).dfa_size_limit(64 << 20);
        builder.build().ok().map(|regex| Self(Some(regex)))
    }

    pub fn bytes<'a>(&self, bytes: &'a [u8]) -> Cow<'a, [u8]> {
        self.0.as_ref().map_or(Cow::Borrowed(bytes), |regex| regex.replace_all(bytes, NoExpand(MARK)))
    }

    pub fn text(&self, text: &str) -> String {
        String::from_utf8_lossy(&self.bytes(text.as_bytes())).into_owned()
    }

    /// A header whose name holds a secret is left out, since a name cannot hold the mark.
    pub fn headers(&self, headers: &HeaderMap) -> HeaderMap {
        let clean =
            headers.iter().filter(|(name, _)| *self.bytes(name.as_ref()) == *name.as_str().as_bytes());
        clean
            .filter_map(|(name, value)| {
                Some((name.clone(), HeaderValue::from_bytes(&self.bytes(value.as_bytes())).ok()?))
            })
            .collect()
    }
}

/// A pattern for one character, since encoders differ in which ones they escape.
fn spellings(c: char) -> String {
    let utf8 = c.to_string().into_bytes();
    let code = u32::from(c);
    let plain: String = utf8.iter().map(|byte| format!(r"\x{byte:02x}")).collect();
    if c.is_ascii_alphanumeric() {
        return format!(r"(?:{plain}|%{code:02x}|\\u{code:04x})");
    }
    // A URL inside a URL, or JSON inside JSON, is escaped twice.
    let url: String = utf8.iter().map(|byte| format!("%(?:25)?{byte:02x}")).collect();
    let json: String =
        c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!(r"\\{{1,2}}u{unit:04x}")).collect();
    let named = match c {
        ' ' => r"\+|",
        '\t' => r"\\t|",
        '&' => "&amp;|",
        '<' => "&lt;|",
        '>' => "&gt;|",
        '"' => "&quot;|",
        _ => "",
    };
    format!(r"(?:{named}{url}|{json}|&#0*{code};|&#x0*{code:x};|\\{{0,3}}{plain})")
}

/// Patterns for `value` anywhere inside base64 text, where it may start at any of three bytes of a group.
fn in_base64(value: &str) -> impl Iterator<Item = String> {
    let either_alphabet = |c| match c {
        '+' => format!("(?:{}|-)", spellings(c)),
        '/' => format!("(?:{}|_)", spellings(c)),
        c => c.to_string(),
    };
    (0..3).filter_map(move |offset: usize| {
        let encoded = STANDARD_NO_PAD.encode([&[0; 2][..offset], value.as_bytes()].concat());
        // The characters at each end also hold bits of whatever is next to the value.
        let start = (offset * 8).div_ceil(6);
        let end = (offset + value.len()) * 8 / 6;
        let certain = encoded.get(start..end).filter(|certain| certain.len() >= MIN_BASE64_CHARS)?;
        let last = encoded[end..].chars().map(|c| format!("{}?", either_alphabet(c)));
        Some(certain.chars().map(either_alphabet).chain(last).collect())
    })
}

#[cfg(test)]
mod tests {
    use base64::engine::general_purpose::{STANDARD, URL_SAFE};

    use super::*;

    #[track_caller]
    fn check(secrets: &[&str], text: &str, expected: &str) {
        assert_eq!(Scrubber::new(secrets.iter().copied()).expect("short values").text(text), expected);
    }

    #[test]
    fn finds_each_spelling() {
        let spelled = [
            r#"k/7+ "é&z"#,
            r#"k\/7+ \"\u00e9\u0026z"#,
            r#"k\\\/7\\u002B \\\"é&z"#,
            "k%2F7%2B%20%22%C3%A9%26z",
            "k/7%2b+%22%c3%a9%26z",
            "k%252F7%252B%2520%2522%25C3%25A9%2526z",
            "k&#x2F;7&#43; &quot;é&amp;z",
        ];
        for text in spelled {
            check(&[spelled[0]], &format!("<{text}> <{text}>"), "<[redacted]> <[redacted]>");
        }
    }

    #[test]
    fn leaves_other_text_alone() {
        check(&[], "anything", "anything");
        check(&["a.c$1"], "abc$1 a.c$ a.c$1", "abc$1 a.c$ [redacted]");
        check(&["token", "token-two"], "token-two, token", "[redacted], [redacted]");
    }

    #[test]
    fn finds_base64_at_every_offset() {
        let secret = "s3cr3t???>>>~~~value";
        let scrubber = Scrubber::new([secret]).expect("a short value");
        for engine in [STANDARD, URL_SAFE] {
            check(&[secret], &engine.encode(secret), "[redacted]=");
            for before in ["", "u", "u:", "Bearer "] {
                let scrubbed = scrubber.text(&engine.encode(format!("{before}{secret}!")));
                let left = scrubbed.replace("[redacted]", "").replace('=', "").len();
                assert!(left <= before.len() * 4 / 3 + 4, "{scrubbed}");
            }
        }
    }

    #[test]
    fn a_token_may_be_long() {
        let token = "eyJ0-_.9".repeat(512);
        check(&[&token], &format!("got {token}."), "got [redacted].");
    }
}
