//! Finds the cause of an error. Gateways mix the vendors' formats, so one reader knows them all.

use std::time::Duration;

use reqwest::StatusCode;
use serde_json::Value;

use super::error::{ApiError, Cause};
use crate::draft::{list, text};

/// Few of these have a status of their own, so an error is searched for phrases. The first match wins.
const CAUSES: &[(Cause, &[&str])] = &[
    (Cause::Quota, &["insufficient_quota", "credit_balance_exhausted", "spend_limit", "usage_limit"]),
    (Cause::Quota, &["billing_error", "billing_hard_limit", "credit balance is too low", "api usage limits"]),
    (Cause::Key, &["invalid_api_key", "authentication_error", "api_key_invalid", "api key not valid"]),
    // A prompt over the account's tokens per minute comes as a rate limit, but no wait lets it through.
    (Cause::Overflow, &["request too large", "request_too_large"]),
    (Cause::Busy, &["rate_limit", "rate limit", "resource_exhausted", "overloaded_error"]),
    (Cause::Overflow, &["context_length", "context length", "context window", "context limit"]),
    (Cause::Overflow, &["context size", "context_size", "maximum model length", "maximum prompt length"]),
    (Cause::Overflow, &["prompt is too long", "input is too long", "too large to process"]),
    (Cause::Overflow, &["input token count", "input tokens exceed"]),
    // A chat template's complaint when the server has dropped the question to make the prompt fit.
    (Cause::Overflow, &["no user query found"]),
    (Cause::Declined, &["policy_violation", "bio_policy", "cyber_policy", "usage polic", "invalid_prompt"]),
    (Cause::Declined, &["content_filter", "requires moderation", "moderation_blocked", "safety system"]),
    (Cause::Rejected, &["data_residency_mismatch"]),
];

impl ApiError {
    /// An error that came after HTTP 200 has no status; a body that is not JSON comes as a string.
    pub fn read(status: Option<StatusCode>, body: &Value) -> Self {
        let error = error_in(body);
        // OpenRouter passes the vendor's own error on here, usually as JSON inside a string.
        let raw = &error["metadata"]["raw"];
        let raw =
            raw.as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or_else(|| raw.clone());
        let upstream = error_in(&raw);
        let mut message = message_of(error);
        if !upstream.is_null() {
            message = format!("{message}: {}", message_of(upstream));
        }

        let details = if error["details"].is_null() { &upstream["details"] } else { &error["details"] };
        let labels = |error: &Value| format!("{} {} {}", error["code"], error["type"], error["status"]);
        let words = format!("{} {} {details} {message}", labels(error), labels(upstream)).to_lowercase();
        let by_words = CAUSES.iter().find(|(_, phrases)| phrases.iter().any(|phrase| words.contains(phrase)));
        let cause = match by_words {
            // Gemini asks for a short wait even when the day's quota is spent.
            _ if details.to_string().contains("PerDay") => Cause::Quota,
            Some((cause, _)) => *cause,
            None => cause_by_status(status, error),
        };
        let stated_wait = list(details).iter().find_map(|detail| duration(text(&detail["retryDelay"])));
        Self { cause, wait: stated_wait.or_else(|| wait_in(&message)), message }
    }
}

fn error_in(body: &Value) -> &Value {
    let body = body.get(0).unwrap_or(body);
    body.get("error").or(body.get("detail")).unwrap_or(body)
}

fn message_of(error: &Value) -> String {
    error["message"].as_str().or(error.as_str()).map_or_else(|| error.to_string(), str::to_owned)
}

fn cause_by_status(status: Option<StatusCode>, error: &Value) -> Cause {
    let stated = || StatusCode::from_u16(u16::try_from(error["code"].as_u64()?).ok()?).ok();
    match (status.or_else(stated), text(&error["type"])) {
        (Some(status), _) => Cause::of_status(status),
        (None, "invalid_request_error") => Cause::Rejected,
        (None, "permission_error") => Cause::Key,
        (None, "not_found_error") => Cause::NotFound,
        (None, _) => Cause::Busy,
    }
}

/// An error inside a stream has no headers, so its message is the only place for a wait.
fn wait_in(message: &str) -> Option<Duration> {
    let message = message.to_lowercase();
    let leads = ["try again in ", "retry in ", "retry after "];
    duration(leads.iter().find_map(|lead| Some(message.split_once(lead)?.1))?)
}

/// The duration that `text` starts with, such as `11.054s`, `20ms`, `1m30s` or `6 seconds`.
fn duration(text: &str) -> Option<Duration> {
    let (number, rest) = text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.')?);
    let rest = rest.trim_start();
    let (unit, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(rest.len()));
    let seconds = match unit {
        "ms" | "millisecond" | "milliseconds" => 0.001,
        "s" | "second" | "seconds" => 1.0,
        "m" | "minute" | "minutes" => 60.0,
        "h" | "hour" | "hours" => 3600.0,
        _ => return None,
    };
    let first = Duration::try_from_secs_f64(number.parse::<f64>().ok()? * seconds).ok()?;
    // Only hours and minutes are followed by a smaller unit. The cut bounds the recursion.
    let smaller = (seconds > 1.0).then(|| duration(&rest[..rest.floor_char_boundary(16)])).flatten();
    Some(first.saturating_add(smaller.unwrap_or_default()))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[track_caller]
    fn check(status: Option<u16>, body: Value, expected: Cause) {
        let status = status.map(|code| StatusCode::from_u16(code).unwrap());
        assert_eq!(ApiError::read(status, &body).cause, expected);
    }

    #[test]
    fn errors() {
        check(Some(400), json!({"error": {"code": "context_length_exceeded"}}), Cause::Overflow);
        check(
            Some(400),
            json!({"error": {"code": 400, "type": "exceed_context_size_error"}}),
            Cause::Overflow,
        );
        check(
            Some(400),
            json!({"object": "error", "message": "Maximum context length is 8"}),
            Cause::Overflow,
        );
        check(Some(400), json!({"error": "no tools here"}), Cause::Rejected);
        check(Some(429), json!({"error": {"type": "insufficient_quota"}}), Cause::Quota);
        check(Some(429), json!([{"error": {"message": "slow down"}}]), Cause::Busy);
        check(Some(429), json!({"error": "Input tokens exceed the rate limit"}), Cause::Busy);
        check(None, json!({"error": {"message": "Rejected by our safety system."}}), Cause::Declined);
        check(Some(502), json!("<html>Bad gateway</html>"), Cause::Busy);
        check(None, json!({"error": {"message": "worker died"}}), Cause::Busy);
        check(None, json!({"error": {"code": 401}}), Cause::Key);
        check(None, json!({"error": {"type": "invalid_request_error"}}), Cause::Rejected);
    }

    #[test]
    fn overflows_in_other_words() {
        for (status, message) in [
            (400, "This exceeds the maximum context limit of the model"),
            (400, "Input tokens exceed the configured limit of 272000 tokens."),
            (400, "the input length exceeds the context length"),
            (500, "no user query found in messages"),
            (500, "input is too large to process. increase the physical batch size"),
        ] {
            check(Some(status), json!({"error": message}), Cause::Overflow);
        }
    }

    #[test]
    fn waits_in_messages() {
        for (message, millis) in [
            ("Please try again in 11.5s. Visit the site.", Some(11_500)),
            ("Try again in 250ms", Some(250)),
            ("try again in 1h2m3s.", Some(3_723_000)),
            ("Please retry after 6 seconds.", Some(6000)),
            ("Try again in a moment.", None),
            ("Try again in 5", None),
        ] {
            assert_eq!(wait_in(message).map(|wait| wait.as_millis()), millis, "{message}");
        }
    }

    #[test]
    fn vendors_errors() {
        let spent =
            json!({"type": "rate_limit_error", "details": {"error_code": "enforced_spend_limit_reached"}});
        check(Some(429), json!({"error": spent}), Cause::Quota);
        check(Some(400), json!({"error": {"message": "Your credit balance is too low"}}), Cause::Quota);
        check(Some(529), json!({"error": {"type": "overloaded_error"}}), Cause::Busy);
        check(Some(400), json!({"error": {"details": [{"reason": "API_KEY_INVALID"}]}}), Cause::Key);
        let quota = |id| json!({"error": {"status": "RESOURCE_EXHAUSTED", "details": [{"violations": [{"quotaId": id}]}]}});
        check(Some(429), quota("RequestsPerDayPerProject"), Cause::Quota);
        check(Some(429), quota("RequestsPerMinutePerProject"), Cause::Busy);
        check(None, json!({"type": "error", "code": "context_length_exceeded"}), Cause::Overflow);
    }
}
