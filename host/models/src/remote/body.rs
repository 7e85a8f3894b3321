//! Reads a response's body under a cap, and tells a stream of events from one JSON value.

use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use reqwest::Response;
use serde_json::Value;

use super::error::RequestError;

/// A stream spends some hundreds of bytes on each token, so this is above the longest reply that a model gives.
pub const MAX_MEGABYTES: usize = 64;
const MAX_ERROR_BYTES: usize = 64 << 10;

/// A body in pieces that each end at the end of a line.
pub type Lines = BoxStream<'static, Result<Vec<u8>, RequestError>>;

pub enum Body {
    Events(Lines),
    Json(Value),
}

impl Body {
    /// Goes by the first line, because servers and proxies mislabel the content type.
    pub async fn open(response: Response) -> Result<Self, RequestError> {
        let mut lines = lines(response);
        let mut start = Vec::new();
        while start.is_empty() {
            let piece = lines.try_next().await?.ok_or(RequestError::CutOff)?;
            // The event parser panics on a byte-order mark.
            start = piece.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&piece).trim_ascii_start().to_vec();
        }
        if ["data:", "event:", "id:", "retry:", ":"].iter().any(|field| start.starts_with(field.as_bytes())) {
            // The blank line ends a last event that the server left open.
            let all = stream::iter([Ok(start)]).chain(lines).chain(stream::iter([Ok(b"\n\n".to_vec())]));
            return Ok(Self::Events(all.boxed()));
        }
        start.extend(lines.try_concat().await?);
        serde_json::from_slice(&start).map(Self::Json).map_err(|error| {
            let text = String::from_utf8_lossy(&start[..start.len().min(MAX_ERROR_BYTES)]);
            if error.is_eof() {
                RequestError::CutOff
            } else {
                RequestError::Malformed(format!("it is not JSON: {text}"))
            }
        })
    }
}

/// As much of an error's body as arrives, up to a cap.
pub async fn of_error(mut response: Response) -> Vec<u8> {
    let mut bytes = Vec::new();
    while bytes.len() < MAX_ERROR_BYTES
        && let Ok(Some(chunk)) = response.chunk().await
    {
        bytes.extend(chunk);
    }
    bytes
}

/// Holds back an unfinished line, which the event parser would otherwise scan again with every chunk.
pub fn lines(response: Response) -> Lines {
    let pieces =
        stream::try_unfold((response, 0, Vec::new()), |(mut response, mut size, mut held)| async move {
            while let Some(chunk) = response.chunk().await? {
                size += chunk.len();
                if size > MAX_MEGABYTES << 20 {
                    return Err(RequestError::TooLarge);
                }
                let end = chunk.iter().rposition(|byte| *byte == b'\n').map_or(0, |newline| newline + 1);
                if end > 0 {
                    held.extend(&chunk[..end]);
                    return Ok(Some((held, (response, size, chunk[end..].to_vec()))));
                }
                held.extend(&chunk[..]);
            }
            Ok((!held.is_empty()).then(|| (held, (response, size, Vec::new()))))
        });
    pieces.boxed()
}
