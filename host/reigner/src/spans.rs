//! Sends the spans that plugins record wherever the standard `OTEL_*` variables say.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, SystemTime};

use opentelemetry::KeyValue;
use opentelemetry::trace::{Span, Tracer, TracerProvider};
use opentelemetry_otlp::{Protocol, SpanExporter, WithExportConfig, WithHttpConfig};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::trace::SdkTracerProvider;
use reigner_core::Object;
use reigner_core::env::Env;
use reigner_core::span::SpanSink;
use serde_json::{Value, json};

const DEFAULT_ENDPOINT: &str = "http://localhost:4318";

/// Nothing leaves the process unless a variable names an exporter or an endpoint.
pub(crate) fn sink(env: &Env) -> Option<Arc<dyn SpanSink>> {
    if env.get("OTEL_SDK_DISABLED").is_some_and(|disabled| disabled.eq_ignore_ascii_case("true")) {
        return None;
    }
    match env.get("OTEL_TRACES_EXPORTER").map(|name| name.trim().to_ascii_lowercase()).as_deref() {
        None if setting(env, "ENDPOINT").is_none() => None,
        None | Some("otlp") => Some(Arc::new(Otlp { env: env.clone(), provider: OnceLock::new() })),
        Some("console") => Some(Arc::new(Console)),
        Some("none") => None,
        Some(other) => {
            tracing::warn!(
                "OTEL_TRACES_EXPORTER is `{other}`, so no spans are sent. Use otlp, console or none."
            );
            None
        }
    }
}

/// An OTLP variable. Its form for traces outranks the general one.
fn setting(env: &Env, name: &str) -> Option<String> {
    env.get(&format!("OTEL_EXPORTER_OTLP_TRACES_{name}"))
        .or_else(|| env.get(&format!("OTEL_EXPORTER_OTLP_{name}")))
}

struct Console;

impl SpanSink for Console {
    fn record(&self, name: &str, duration: Duration, attributes: Object) {
        let span =
            json!({ "name": name, "duration_ms": duration.as_secs_f64() * 1000.0, "attributes": attributes });
        tracing::info!("{span}");
    }
}

/// The exporter starts with the first span, and sends what is left when it is dropped.
struct Otlp {
    env: Env,
    provider: OnceLock<Option<SdkTracerProvider>>,
}

impl SpanSink for Otlp {
    fn record(&self, name: &str, duration: Duration, attributes: Object) {
        let start = || self.start().inspect_err(|cause| tracing::warn!("spans are not sent: {cause}")).ok();
        let Some(provider) = self.provider.get_or_init(start) else { return };
        let tracer = provider.tracer("reigner");
        let end = SystemTime::now();
        let span =
            tracer.span_builder(name.to_owned()).with_start_time(end.checked_sub(duration).unwrap_or(end));
        span.with_attributes(attributes.into_iter().map(attribute)).start(&tracer).end_with_timestamp(end);
    }
}

impl Otlp {
    /// The exporter reads the process's variables itself. These are passed in because `.env` may set them too.
    fn start(&self) -> Result<SdkTracerProvider, String> {
        let env = &self.env;
        if setting(env, "PROTOCOL").is_some_and(|protocol| protocol == "grpc") {
            return Err(
                "gRPC is not supported. Use the collector's HTTP port, with the protocol http/protobuf."
                    .into(),
            );
        }
        let endpoint = env.get("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT").unwrap_or_else(|| {
            let base = setting(env, "ENDPOINT").unwrap_or_else(|| DEFAULT_ENDPOINT.to_owned());
            format!("{}/v1/traces", base.trim_end_matches('/'))
        });
        let exporter = SpanExporter::builder()
            .with_http()
            .with_protocol(Protocol::HttpBinary)
            .with_endpoint(endpoint)
            .with_headers(pairs(setting(env, "HEADERS")))
            .build();
        let mut about = pairs(env.get("OTEL_RESOURCE_ATTRIBUTES"));
        about.extend(env.get("OTEL_SERVICE_NAME").map(|name| ("service.name".to_owned(), name)));
        let about = about.into_iter().map(|(key, value)| KeyValue::new(key, value));
        let resource = Resource::builder().with_service_name("reigner").with_attributes(about).build();
        let exporter = exporter.map_err(|error| error.to_string())?;
        Ok(SdkTracerProvider::builder().with_resource(resource).with_batch_exporter(exporter).build())
    }
}

impl Drop for Otlp {
    fn drop(&mut self) {
        if let Some(Err(error)) =
            self.provider.get().and_then(Option::as_ref).map(SdkTracerProvider::force_flush)
        {
            tracing::warn!("spans could not be sent to the OTLP endpoint: {error}");
        }
    }
}

/// `a=1,b=2`, with percent-encoded values.
fn pairs(list: Option<String>) -> HashMap<String, String> {
    let decode =
        |text: &str| percent_encoding::percent_decode_str(text.trim()).decode_utf8_lossy().into_owned();
    let pairs = list.iter().flat_map(|list| list.split(',')).filter_map(|pair| pair.split_once('='));
    pairs.map(|(key, value)| (decode(key), decode(value))).collect()
}

fn attribute((key, value): (String, Value)) -> KeyValue {
    match (value.as_i64(), value.as_f64(), value) {
        (Some(whole), ..) => KeyValue::new(key, whole),
        (_, Some(number), _) => KeyValue::new(key, number),
        (.., Value::Bool(flag)) => KeyValue::new(key, flag),
        (.., Value::String(text)) => KeyValue::new(key, text),
        (.., other) => KeyValue::new(key, other.to_string()),
    }
}
