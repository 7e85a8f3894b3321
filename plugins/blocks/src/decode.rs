//! Turns a file's bytes into text.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, ISO_2022_JP, UTF_8};
use reigner_sdk::{Failure, Result};
use serde::Deserialize;

/// The detector is slow, so it reads only this far past the first byte that is not UTF-8.
const SAMPLE_BYTES: usize = 1 << 20;
/// Text may have one stray NUL, and one more in each run of this many bytes. Compressed data has four times that.
const BYTES_PER_NUL: usize = 1024;

/// The `config` of a loader that reads text.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TextConfig {
    pub encoding: Option<String>,
}

impl TextConfig {
    /// The encoding to use instead of the detector's guess.
    pub fn encoding(&self) -> Result<Option<&'static Encoding>> {
        let parse = |label: &String| {
            Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
                Failure::InvalidInput(format!(
                    "the loader's `encoding`, `{label}`, is unknown. Use a name such as utf-8, windows-1252 or \
                     shift_jis."
                ))
            })
        };
        self.encoding.as_ref().map(parse).transpose()
    }
}

#[derive(Default)]
pub struct Decoded {
    pub text: String,
    /// Set if some bytes mean nothing in the encoding. A U+FFFD that the file itself has is no cause for one.
    pub warning: Option<String>,
}

/// Decodes `bytes`, and makes every line end `\n`. Only binary data is refused.
///
/// A byte-order mark decides, and valid UTF-8 is UTF-8. Anything else is in the encoding that the file or the user has
/// `stated`, or else in the one that is detected. Bytes that mean nothing in it become U+FFFD.
pub fn decode(bytes: Vec<u8>, stated: Option<&'static Encoding>) -> Result<Decoded> {
    let convert = |bytes: &[u8], encoding: &'static Encoding| {
        let (text, _, is_malformed) = encoding.decode(bytes);
        (text.into_owned(), is_malformed)
    };
    let (mut text, is_malformed) = match String::from_utf8(bytes) {
        // Text in UTF-16 or ISO-2022-JP can pass for UTF-8, but has NULs or escapes.
        Ok(text) if text.contains('\0') && stated.is_some_and(|stated| !stated.is_ascii_compatible()) => {
            convert(text.as_bytes(), stated.unwrap_or(UTF_8))
        }
        Ok(text) if stated == Some(ISO_2022_JP) && text.is_ascii() => convert(text.as_bytes(), ISO_2022_JP),
        Ok(text) => (text, false),
        Err(error) => {
            let bytes = error.as_bytes();
            convert(bytes, stated.unwrap_or_else(|| detect(bytes, error.utf8_error().valid_up_to())))
        }
    };
    if text.matches('\0').count() > 1 + text.len() / BYTES_PER_NUL {
        return Err(Failure::InvalidInput(
            "it holds NUL bytes, so it is binary data, or text in an encoding such as UTF-16 with no byte-order \
             mark. Save it as UTF-8 text, or give it the extension of its real format."
                .to_owned(),
        ));
    }
    if text.starts_with('\u{feff}') {
        text.remove(0);
    }
    if text.contains(['\r', '\0']) {
        text = String::from_utf8(with_line_feeds(text.into_bytes()))?;
    }
    Ok(Decoded { warning: is_malformed.then(|| warning(&text)).flatten(), text })
}

fn warning(text: &str) -> Option<String> {
    let line = text[..text.find(char::REPLACEMENT_CHARACTER)?].matches('\n').count() + 1;
    Some(format!("some characters could not be decoded, the first on line {line}. Save it again as UTF-8."))
}

fn detect(bytes: &[u8], valid_bytes: usize) -> &'static Encoding {
    let sample = &bytes[..bytes.len().min(valid_bytes + SAMPLE_BYTES)];
    // The detector rules UTF-8 out at its first stray byte. Legacy text seldom has twice as many valid sequences as not.
    let valid: usize =
        sample.utf8_chunks().map(|it| it.valid().chars().filter(|c| !c.is_ascii()).count()).sum();
    if valid >= 2 * sample.utf8_chunks().filter(|it| !it.invalid().is_empty()).count() {
        return UTF_8;
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(sample, sample.len() == bytes.len());
    let guess = detector.guess(None, Utf8Detection::Deny);
    // With few different letters to go on, it takes `£4` for the Polish `Ł4`, and `µg` for Chinese. A Western
    // domain is how it is told what to expect.
    let distinct = |first: u8| (first..=u8::MAX).filter(|byte| sample.contains(byte)).count();
    let is_doubtful = if guess.is_single_byte() { distinct(0xa1) < 7 } else { distinct(0x80) < 3 };
    if is_doubtful { detector.guess(Some(b"uk"), Utf8Detection::Deny) } else { guess }
}

/// Turns `\r\n` and `\r` into `\n`, and drops NULs, in place.
fn with_line_feeds(mut bytes: Vec<u8>) -> Vec<u8> {
    let mut follows_return = false;
    bytes.retain_mut(|byte| {
        let is_kept = *byte != 0 && !(follows_return && *byte == b'\n');
        follows_return = *byte == b'\r';
        if follows_return {
            *byte = b'\n';
        }
        is_kept
    });
    bytes
}

#[cfg(test)]
mod tests {
    use encoding_rs::{SHIFT_JIS, UTF_16LE, WINDOWS_1252};

    use super::*;

    #[test]
    fn legacy_encodings_need_no_setting() {
        for (encoding, text) in [
            (WINDOWS_1252, "item,price\nCrème brûlée,£4\n"),
            (WINDOWS_1252, "item,price\nTea,£4\nCake,£12\n"),
            (WINDOWS_1252, "The mill’s “new” wheel – 40 €"),
            (WINDOWS_1252, "25 µg"),
            (encoding_rs::WINDOWS_1250, "Zażółć gęślą jaźń, Łódź"),
            (SHIFT_JIS, "品名,数量\n水車の羽根,4\n"),
        ] {
            assert_eq!(decode(encoding.encode(text).0.into(), None).unwrap().text, text);
        }
    }

    #[test]
    fn a_stated_encoding_never_garbles_utf8() {
        for stated in [WINDOWS_1252, SHIFT_JIS, UTF_16LE, ISO_2022_JP] {
            assert_eq!(decode("café".into(), Some(stated)).unwrap().text, "café");
        }
        assert_eq!(decode(b"\xe4\xe0".into(), Some(encoding_rs::WINDOWS_1251)).unwrap().text, "да");
        assert_eq!(decode(b"o\0k\0".into(), Some(UTF_16LE)).unwrap().text, "ok");
        let unknown = TextConfig { encoding: Some("runic".to_owned()) }.encoding();
        assert!(unknown.unwrap_err().to_string().contains("`runic`"));
    }

    #[test]
    fn a_stray_byte_costs_only_itself() {
        let Decoded { text, warning } = decode(b"caf\xc3\xa9\0\n\xff".into(), Some(UTF_8)).unwrap();
        assert_eq!(text, "café\n\u{fffd}");
        assert!(warning.unwrap().contains("line 2"));
        assert_eq!(
            decode(b"cr\xc3\xa8me br\xc3\xbbl\xc3\xa9e\x92s".into(), None).unwrap().text,
            "crème brûlée\u{fffd}s"
        );
    }

    #[test]
    fn every_line_end_becomes_a_line_feed() {
        assert_eq!(decode(b"a\r\nb\r\r\nc\n\nd\r".into(), None).unwrap().text, "a\nb\n\nc\n\nd\n");
    }

    #[test]
    fn utf8_is_not_copied() {
        let bytes = "café\n".as_bytes().to_vec();
        let address = bytes.as_ptr();
        let text = decode(bytes, None).unwrap().text;
        assert_eq!(text.as_ptr(), address);
    }
}
