"""The `metrics` plugin's spans, decoded with the official protobuf package."""

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from loopback import Handler, http_origin


@pytest.fixture
def collector():
    received = []

    class Collector(Handler):
        def do_POST(self):
            received.append((self.path, self.headers, ExportTraceServiceRequest.FromString(self.body())))
            self.reply(200)

    with http_origin(Collector) as origin:
        yield origin, received


@pytest.fixture
def measured(reigner, project):
    config = project / "reigner.yaml"
    config.write_text(config.read_text().replace("plugins: []", "plugins: [metrics]"))
    (project / "library/raw/pond.md").write_text("The pond pump is cleaned every 14 days.\n")
    reigner("ingest", cwd=project)
    return project


def attributes(pairs):
    return {pair.key: getattr(pair.value, pair.value.WhichOneof("value")) for pair in pairs}


def test_a_run_sends_one_span_for_each_real_tool_call(reigner, measured, collector):
    url, received = collector
    (measured / ".env").write_text("OTEL_EXPORTER_OTLP_HEADERS=x-team=pond%20life\n")
    env = {"OTEL_EXPORTER_OTLP_ENDPOINT": url, "OTEL_SERVICE_NAME": "garden"}
    events = reigner(
        "chat", "--print", "How often is the pond pump cleaned?", "--json", cwd=measured, env=env
    ).stdout

    [(path, headers, export)] = received
    assert (path, headers["Content-Type"], headers["x-team"]) == (
        "/v1/traces",
        "application/x-protobuf",
        "pond life",
    )
    [resource] = export.resource_spans
    assert attributes(resource.resource.attributes)["service.name"] == "garden"
    [span] = [span for scope in resource.scope_spans for span in scope.spans]
    found = attributes(span.attributes)
    assert "register_citation" in events
    assert (span.name, found["reigner.tool"]) == ("reigner.tool.bm25_search", "bm25_search")
    assert (found["reigner.truncated"], found["reigner.cached"]) == (False, False)
    assert f'"session_id":"{found["reigner.session_id"]}"' in events
    assert span.start_time_unix_nano <= span.end_time_unix_nano
    assert "pump" not in str(export)


@pytest.mark.parametrize("off", [{"OTEL_SDK_DISABLED": "true"}, {"OTEL_TRACES_EXPORTER": "none"}])
def test_the_standard_switches_turn_it_off(reigner, measured, collector, off):
    url, received = collector
    reigner("tool", "call", "list_documents", cwd=measured, env={"OTEL_EXPORTER_OTLP_ENDPOINT": url} | off)
    assert received == []
