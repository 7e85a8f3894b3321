//! What every plugin has: its config, and a log of bounded length.

use super::Host;
use crate::bindings::host::{self, Level};
use crate::text;

/// The lines that one call has left. Debug lines have their own count, so they cannot crowd out a warning.
pub struct Log {
    shown: usize,
    debug: usize,
}

impl Default for Log {
    fn default() -> Self {
        Self { shown: 50, debug: 1000 }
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
    }
}
