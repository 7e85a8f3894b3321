//! One exchange with a registry: its time limits, its retries, and the cap on what is read.

use std::time::Duration;

use reqwest::header::RETRY_AFTER;
use reqwest::{Client, Request, Response};
use tokio::time::{sleep, timeout};

use super::request_error::{RequestError, is_transient};

/// For an answer, and between the parts of a download.
const IDLE_TIMEOUT: Duration = Duration::from_secs(30);
/// For all of one blob, either way.
const TRANSFER_TIMEOUT: Duration = Duration::from_secs(15 * 60);
/// Before each further try, unless the registry asks for longer.
const WAITS: [Duration; 3] =
    [Duration::from_millis(100), Duration::from_millis(400), Duration::from_millis(1500)];
/// A registry that asks for a longer wait than this is reported instead.
const MAX_WAIT: Duration = Duration::from_secs(30);
const MAX_ERROR_BYTES: u64 = 64 << 10;

/// Tries again while the registry is busy or drops the connection. The last answer is returned, whatever its status.
pub async fn send(client: &Client, request: &Request) -> Result<Response, RequestError> {
    let limit = if request.body().is_some() { TRANSFER_TIMEOUT } else { IDLE_TIMEOUT };
    let mut waits = WAITS.into_iter();
    loop {
        let copy = request.try_clone().expect("no request has a stream for its body");
        let outcome = timeout(limit, client.execute(copy)).await?;
        let asked = match &outcome {
            Ok(response) if is_transient(response.status()) => {
                Some(retry_after(response).unwrap_or_default())
            }
            Err(error) if error.is_request() && !error.is_connect() => Some(Duration::ZERO),
            _ => None,
        };
        match asked.filter(|asked| *asked <= MAX_WAIT).zip(waits.next()) {
            Some((asked, wait)) => sleep(wait.max(asked)).await,
            None => return Ok(outcome?),
        }
    }
}

/// `response`, or the failure that it reports.
pub async fn successful(response: Response) -> Result<Response, RequestError> {
    let status = response.status();
    if status.is_success() {
        return Ok(response);
    }
    let body = read(response, MAX_ERROR_BYTES).await.unwrap_or_default();
    Err(RequestError::of(status, &body))
}

pub async fn read(mut response: Response, max_bytes: u64) -> Result<Vec<u8>, RequestError> {
    let all = async {
        let mut bytes = Vec::new();
        while let Some(part) = timeout(IDLE_TIMEOUT, response.chunk()).await?? {
            if (bytes.len() + part.len()) as u64 > max_bytes {
                return Err(RequestError::TooLarge(max_bytes));
            }
            bytes.extend_from_slice(&part);
        }
        Ok(bytes)
    };
    timeout(TRANSFER_TIMEOUT, all).await?
}

fn retry_after(response: &Response) -> Option<Duration> {
    response.headers().get(RETRY_AFTER)?.to_str().ok()?.trim().parse().ok().map(Duration::from_secs)
}
