//! Reading lines of JSON. Each is appended in one write, so a kill can tear only the last.

use serde::de::DeserializeOwned;

/// A line that is not blank.
pub(super) struct Line<'a, T> {
    pub number: usize,
    /// In bytes.
    pub start: usize,
    pub json: &'a [u8],
    pub value: serde_json::Result<T>,
    /// The last line, and only the beginning of one.
    pub torn: bool,
}

pub(super) fn parse<T: DeserializeOwned>(bytes: &[u8]) -> impl Iterator<Item = Line<'_, T>> {
    let mut rest = bytes;
    let mut number = 0;
    std::iter::from_fn(move || {
        loop {
            let start = bytes.len() - rest.len();
            let length = std::io::BufRead::skip_until(&mut rest, b'\n').ok().filter(|length| *length > 0)?;
            let line = &bytes[start..start + length];
            let json = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
            number += 1;
            if !json.is_empty() {
                let value = serde_json::from_slice(json);
                // After a power cut, some file systems leave zeros where the data did not arrive.
                let stops_short = value.as_ref().is_err_and(|cause| cause.is_eof() || json.ends_with(b"\0"));
                let torn = stops_short && rest.trim_ascii().is_empty();
                return Some(Line { number, start, json, value, torn });
            }
        }
    })
}

/// What is wrong with a line, less the parser's "at line 1", which is not the file's.
pub(super) fn cause(error: &serde_json::Error) -> String {
    error.to_string().replace(" at line 1 column ", " at column ")
}
