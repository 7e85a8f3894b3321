//! Finds the cause of an error. Gateways mix the vendors' formats, so one reader knows them all.

use std::time::Duration;

use reqwest::StatusCode;
use serde_json::Value;

use super::fault::{Cause, Refusal};

/// Few of these have a status of their own, so an error is searched for phrases. The first match wins.
const CAUSES: &[(Cause, &[&str])] = &[
    (Cause::Quota, &["insufficient_quota", "credit_balance_exhausted", "spend_limit", "usage_limit"]),
    (Cause::Quota, &["billing_error", "billing_hard_limit", "credit balance is too low", "api usage limits"]),
    (Cause::Key, &["invalid_api_key", "authentication_error", "api_key_invalid", "api key not valid"]),
    (Cause::Busy, &["rate_limit", "resource_exhausted", "overloaded_error"]),
    (
        Cause::Overflow,
        &["context_length", "context length", "context window", "context size", "context_size"],
    ),
    (Cause::Overflow, &["prompt is too long", "maximum model length", "request_too_large"]),
    (Cause::Overflow, &["exceed context limit", "input token count"]),
    (Cause::Declined, &["content_policy_violation", "invalid_prompt"]),
];

impl Refusal {
    /// An error that came after HTTP 200 has no status; a body that is not JSON comes as a string.
    pub fn read(status: Option<StatusCode>, body: &Value) -> Self {
        let body = body.get(0).unwrap_or(body);
        let error = body.get("error").or(body.get("detail")).unwrap_or(body);
        let message =
            error["message"].as_str().or(error.as_str()).map_or_else(|| error.to_string(), str::to_owned);
        let stated = || StatusCode::from_u16(u16::try_from(error["code"].as_u64()?).ok()?).ok();
        let by_status = match (status.or_else(stated), error["type"].as_str()) {
            (Some(status), _) => Cause::of_status(status),
            (None, Some("invalid_request_error")) => Cause::Rejected,
            (None, Some("permission_error")) => Cause::Key,
            (None, Some("not_found_error")) => Cause::NotFound,
            (None, _) => Cause::Busy,
        };
        let [code, kind, state, details] = ["code", "type", "status", "details"].map(|key| &error[key]);
        let words = format!("{code} {kind} {state} {details} {message}").to_lowercase();
        let by_words = CAUSES.iter().find(|(_, phrases)| phrases.iter().any(|phrase| words.contains(phrase)));
        // Gemini asks for a short wait even when the day's quota is spent.
        let is_daily = details.to_string().contains("PerDay");
        let cause = if is_daily { Cause::Quota } else { by_words.map_or(by_status, |(cause, _)| *cause) };
        Self { cause, message, wait: details.as_array().into_iter().flatten().find_map(retry_delay) }
    }
}

fn retry_delay(detail: &Value) -> Option<Duration> {
    Duration::try_from_secs_f64(detail["retryDelay"].as_str()?.strip_suffix('s')?.parse().ok()?).ok()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[track_caller]
    fn check(status: Option<u16>, body: Value, expected: Cause) {
        let status = status.map(|code| StatusCode::from_u16(code).unwrap());
        assert_eq!(Refusal::read(status, &body).cause, expected);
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
        check(Some(502), json!("<html>Bad gateway</html>"), Cause::Busy);
        check(None, json!({"error": {"message": "worker died"}}), Cause::Busy);
        check(None, json!({"error": {"code": 401}}), Cause::Key);
        check(None, json!({"error": {"type": "invalid_request_error"}}), Cause::Rejected);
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
