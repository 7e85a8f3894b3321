//! Turns a file's bytes into text. The encoding is never guessed.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};
use reigner_sdk::{Failure, Result};
use serde::Deserialize;

/// The `config` of a loader that reads text.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TextConfig {
    pub encoding: Option<String>,
}

impl TextConfig {
    /// The encoding of files that do not state their own.
    pub fn encoding(&self) -> Result<&'static Encoding> {
        let Some(label) = &self.encoding else { return Ok(UTF_8) };
        Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
            Failure::InvalidInput(format!(
                "the loader's `encoding`, `{label}`, is unknown. Use a name such as utf-8, windows-1252 or shift_jis."
            ))
        })
    }
}

/// Decodes `bytes` as their byte-order mark says, or else as `encoding`. Every line end becomes `\n`.
///
/// `loader` is the name under which a user would configure the caller. UTF-8 is not copied.
pub fn decode(mut bytes: Vec<u8>, encoding: &'static Encoding, loader: &str) -> Result<String> {
    let (encoding, mark) = Encoding::for_bom(&bytes).unwrap_or((encoding, 0));
    bytes.drain(..mark);
    let mut is_malformed = false;
    if encoding != UTF_8 {
        let (text, has_errors) = encoding.decode_without_bom_handling(&bytes);
        is_malformed = has_errors;
        if let Cow::Owned(text) = text {
            bytes = text.into_bytes();
        }
    }
    if bytes.contains(&0) {
        return Err(Failure::InvalidInput(
            "it holds NUL bytes, so it is binary data, or text in an encoding such as UTF-16 with no byte-order \
             mark. Save it as UTF-8 text, or give it the extension of its real format."
                .to_owned(),
        ));
    }
    normalize_line_ends(&mut bytes);
    bytes.shrink_to_fit();
    String::from_utf8(bytes).ok().filter(|_| !is_malformed).ok_or_else(|| {
        Failure::InvalidInput(format!(
            "its text is not in the {} encoding. Save it as UTF-8, or name its encoding in \
             extractors/pipeline.yaml, as in `loaders: [{{ use: {loader}, config: {{ encoding: windows-1252 }} }}]`.",
            encoding.name()
        ))
    })
}

/// Turns `\r\n` and `\r` into `\n`, in place.
fn normalize_line_ends(bytes: &mut Vec<u8>) {
    if !bytes.contains(&b'\r') {
        return;
    }
    let mut follows_return = false;
    bytes.retain_mut(|byte| {
        let is_kept = !(follows_return && *byte == b'\n');
        follows_return = *byte == b'\r';
        if follows_return {
            *byte = b'\n';
        }
        is_kept
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(label: &str, bytes: &[u8]) -> Result<String> {
        decode(bytes.to_vec(), TextConfig { encoding: Some(label.to_owned()) }.encoding()?, "text")
    }

    #[test]
    fn the_setting_applies_to_files_with_no_mark() {
        assert_eq!(read("Latin1", b"caf\xe9").unwrap(), "café");
        assert_eq!(read("Latin1", "\u{feff}café".as_bytes()).unwrap(), "café");
        assert!(read("runic", b"").unwrap_err().to_string().contains("`runic`"));
        assert!(read("shift_jis", b"\x81").unwrap_err().to_string().contains("Shift_JIS"));
    }

    #[test]
    fn every_line_end_becomes_a_line_feed() {
        assert_eq!(read("utf-8", b"a\r\nb\r\r\nc\n\nd\r").unwrap(), "a\nb\n\nc\n\nd\n");
    }

    #[test]
    fn utf8_is_not_copied() {
        let bytes = "café\n".as_bytes().to_vec();
        let address = bytes.as_ptr();
        let text = decode(bytes, UTF_8, "text").unwrap();
        assert_eq!(text.as_ptr(), address);
    }
}
