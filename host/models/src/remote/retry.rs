//! Whether to try a request again, and after how long.

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use chrono::{DateTime, Utc};
use reqwest::header::HeaderMap;

use super::error::{ApiError, Cause, RequestError};

const MAX_TRIES: u32 = 3;
const FIRST_WAIT: Duration = Duration::from_millis(500);
/// A server that asks for longer is reported instead of waited for.
const MAX_WAIT: Duration = Duration::from_secs(120);

/// The pause before the next try, or `None` to give up after `tries`.
pub fn wait(error: &RequestError, tries: u32) -> Option<Duration> {
    match error {
        _ if !error.is_transient() || tries >= MAX_TRIES => None,
        // Each of these tries takes a whole time limit.
        RequestError::Endless(_) => None,
        RequestError::Silent if tries > 1 => None,
        RequestError::Refused { error: ApiError { wait: Some(hint), .. }, .. } => {
            (*hint <= MAX_WAIT).then_some(*hint)
        }
        _ => {
            // The jitter keeps parallel extractions from coming back together.
            let jitter = (RandomState::new().hash_one(tries) % 256) as f64 / 1024.0;
            Some((FIRST_WAIT * (1 << (tries - 1))).mul_f64(1.0 - jitter))
        }
    }
}

/// Adds what the headers say about retrying to what the body said.
pub fn read_hints(headers: &HeaderMap, error: &mut ApiError) {
    let header = |name: &str| Some(headers.get(name)?.to_str().ok()?.trim());
    let number =
        |name: &str, unit: f64| Duration::try_from_secs_f64(header(name)?.parse::<f64>().ok()? * unit).ok();
    let date = || {
        let then = DateTime::parse_from_rfc2822(header("retry-after")?).ok()?;
        then.signed_duration_since(Utc::now()).to_std().ok()
    };
    error.wait = number("retry-after-ms", 1e-3).or(number("retry-after", 1.0)).or_else(date).or(error.wait);
    error.cause = match (header("x-should-retry"), error.cause) {
        (Some("true"), Cause::Rejected) => Cause::Busy,
        (Some("false"), Cause::Busy) => Cause::Rejected,
        (_, cause) => cause,
    };
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The whole seconds waited after a first refusal with these headers.
    #[track_caller]
    fn check(headers: &[(&str, &str)], expected: Option<u64>) {
        let headers =
            headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect();
        let mut error = ApiError { cause: Cause::Busy, message: String::new(), wait: None };
        read_hints(&headers, &mut error);
        assert_eq!(
            wait(&RequestError::Refused { status: None, error }, 1).map(|wait| wait.as_secs()),
            expected
        );
    }

    #[test]
    fn hints() {
        check(&[], Some(0));
        check(&[("retry-after", "7")], Some(7));
        check(&[("retry-after", "7"), ("retry-after-ms", "2500")], Some(2));
        check(&[("retry-after", "3600")], None);
        check(&[("retry-after", "Fri, 01 Jan 2100 00:00:00 GMT")], None);
        check(&[("retry-after", "Sat, 01 Jan 2000 00:00:00 GMT")], Some(0));
        check(&[("retry-after", "-1"), ("retry-after-ms", "NaN")], Some(0));
        check(&[("x-should-retry", "false")], None);
    }
}
