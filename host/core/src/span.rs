//! Where the spans that plugins record go.

use std::time::Duration;

use crate::Object;

pub trait SpanSink: Send + Sync {
    /// Takes a span that has just ended. It must not block.
    fn record(&self, name: &str, duration: Duration, attributes: Object);
}
