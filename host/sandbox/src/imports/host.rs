//! What every plugin has: its config, and a log and spans of bounded length.

use std::time::Duration;

use reigner_core::Object;

use super::Host;
use crate::bindings::host::{self, Level};
use crate::call::Access;
use crate::text;

const MAX_SPANS: usize = 100;
const MAX_ATTRIBUTE_BYTES: usize = 16 << 10;
const MAX_SPAN: Duration = Duration::from_secs(86_400);

/// The lines that one call has left. Debug lines have their own count, so they cannot crowd out a warning.
pub struct Log {
    shown: usize,
    debug: usize,
    spans: usize,
}

impl Default for Log {
    fn default() -> Self {
        Self { shown: 50, debug: 1000, spans: MAX_SPANS }
    }
}

impl Host {
    fn write_log(&mut self, level: Level, message: &str) {
        let left = if level == Level::Debug { &mut self.log.debug } else { &mut self.log.shown };
        let line = match *left {
            0 => return,
            1 => "the rest of this call's log is dropped".to_owned(),
            _ => text::line(message),
        };
        *left -= 1;
        let name = &self.entry.id.name;
        match level {
            Level::Debug => tracing::debug!(target: "plugins", "{name}: {line}"),
            Level::Info => tracing::info!("plugin `{name}`: {line}"),
            Level::Warn | Level::Error => tracing::warn!("plugin `{name}`: {line}"),
        }
    }
}

impl host::Host for Host {
    async fn log(&mut self, severity: Level, message: String) {
        self.write_log(severity, &message);
    }

    async fn config(&mut self) -> String {
        serde_json::Value::from(self.entry.id.config.clone()).to_string()
    }

    async fn span(&mut self, name: String, duration_us: u64, attributes: String) {
        let line = format!("span {} took {duration_us} µs: {}", text::line(&name), text::line(&attributes));
        self.write_log(Level::Debug, &line);
        let Some(sink) = self.entry.services.spans.clone() else { return };
        if self.call.access == Access::Describe {
            return;
        }
        let Some(left) = self.log.spans.checked_sub(1) else {
            return self.write_log(Level::Debug, &format!("it is dropped: a call has {MAX_SPANS} spans"));
        };
        self.log.spans = left;
        let small = attributes.len() <= MAX_ATTRIBUTE_BYTES;
        let attributes =
            small.then(|| serde_json::from_str(&attributes).ok()).flatten().unwrap_or_else(|| {
                let cause = format!("they are not a JSON object of at most {MAX_ATTRIBUTE_BYTES} bytes");
                self.write_log(Level::Warn, &format!("a span's attributes are dropped: {cause}"));
                Object::new()
            });
        sink.record(&text::line(&name), Duration::from_micros(duration_us).min(MAX_SPAN), attributes);
    }
}
