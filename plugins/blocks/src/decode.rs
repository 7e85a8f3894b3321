//! Turns a file's bytes into text. The encoding is never guessed.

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
/// `loader` is the name under which a user would configure the caller.
pub fn decode(bytes: &[u8], encoding: &'static Encoding, loader: &str) -> Result<String> {
    let (text, used, malformed) = encoding.decode(bytes);
    if text.contains('\0') {
        return Err(Failure::InvalidInput(
            "it holds NUL bytes, so it is binary data, or text in an encoding such as UTF-16 with no byte-order \
             mark. Save it as UTF-8 text, or give it the extension of its real format."
                .to_owned(),
        ));
    }
    if malformed {
        return Err(Failure::InvalidInput(format!(
            "its text is not in the {} encoding. Save it as UTF-8, or name its encoding in \
             extractors/pipeline.yaml, as in `loaders: [{{ use: {loader}, config: {{ encoding: windows-1252 }} }}]`.",
            used.name()
        )));
    }
    Ok(if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.into_owned() })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(label: &str, bytes: &[u8]) -> Result<String> {
        decode(bytes, TextConfig { encoding: Some(label.to_owned()) }.encoding()?, "text")
    }

    #[test]
    fn the_setting_applies_to_files_with_no_mark() {
        assert_eq!(read("Latin1", b"caf\xe9").unwrap(), "café");
        assert_eq!(read("Latin1", "\u{feff}café".as_bytes()).unwrap(), "café");
        assert!(read("runic", b"").unwrap_err().to_string().contains("`runic`"));
    }
}
