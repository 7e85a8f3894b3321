//! Shows what the other crates report through `tracing`: progress, warnings and `REIGNER_DEBUG` topics.

use std::fmt::Write;

use tracing::field::Field;
use tracing::{Event, Level, Metadata, Subscriber};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

use crate::output;

struct Diagnostics {
    /// The targets named in `REIGNER_DEBUG`.
    topics: Vec<String>,
}

pub fn install() {
    let topics = std::env::var("REIGNER_DEBUG").unwrap_or_default();
    let topics = topics.split(',').map(|topic| topic.trim().to_ascii_lowercase()).collect();
    // This fails only if a subscriber is set already.
    let _ =
        tracing::subscriber::set_global_default(tracing_subscriber::registry().with(Diagnostics { topics }));
}

impl<S: Subscriber> Layer<S> for Diagnostics {
    fn enabled(&self, metadata: &Metadata<'_>, _: Context<'_, S>) -> bool {
        let target = metadata.target();
        (target.starts_with("reigner") && *metadata.level() <= Level::INFO)
            || self.topics.iter().any(|t| t == target)
    }

    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let mut text = String::new();
        event.record(&mut |field: &Field, value: &dyn std::fmt::Debug| {
            let _ = match field.name() {
                "message" => write!(text, "{value:?}"),
                name => write!(text, " {name}={value:?}"),
            };
        });
        match *event.metadata().level() {
            Level::ERROR => output::error(&text),
            Level::WARN => output::warning(&text),
            Level::INFO => output::status(&text),
            _ => output::status(&format!("[{}] {text}", event.metadata().target())),
        }
    }
}
