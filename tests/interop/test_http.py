"""`serve --http`, as an outside SSE client and an outside OpenAPI validator see it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import httpx
import pytest
from httpx_sse import connect_sse
from openapi_schema_validator import OAS31Validator
from openapi_spec_validator import OpenAPIV31SpecValidator

from served import served

TOKEN = "open-sesame"


@pytest.fixture
def client(reigner: Any, environment: dict[str, str], project: Path) -> Iterator[httpx.Client]:
    (project / "library/raw/fees.md").write_text("# Fees\n\nThe café's late fee is $2 a day.\n", "utf-8")
    reigner("ingest", cwd=project)
    headers = {"Authorization": f"Bearer {TOKEN}"}
    with (
        served(project, environment | {"REIGNER_SERVER_TOKEN": TOKEN}) as server,
        httpx.Client(base_url=server.url, headers=headers, trust_env=False, timeout=60) as client,
    ):
        yield client


def test_the_openapi_document_is_valid(client: httpx.Client) -> None:
    document = client.get("/openapi.json").json()
    assert list(OpenAPIV31SpecValidator(document).iter_errors()) == []
    del document["paths"]["/sessions/{id}/fork"]["post"]["parameters"]
    assert list(OpenAPIV31SpecValidator(document).iter_errors()), "the validator can fail"


def test_an_sse_client_reads_the_events_that_were_saved(client: httpx.Client) -> None:
    query = "What is the café's late fee?\r\n\r\ndata: \u2028"
    with connect_sse(client, "POST", "/run", json={"query": query}) as source:
        frames = list(source.iter_sse())
    events = [frame.json() for frame in frames]
    assert [frame.event for frame in frames] == [event["type"] for event in events]
    assert events[0]["query"] == query
    assert "$2 a day" in events[-1]["text"]

    session = f"/sessions/{events[0]['session_id']}"
    assert client.get(f"{session}/events").json()["events"] == events
    passage = client.get(f"{session}/citations/1").json()
    assert passage["match"] == "The café's late fee is $2 a day."
    components = client.get("/openapi.json").json()["components"]
    for name, value in [("Passage", passage), *(("Event", event) for event in events)]:
        OAS31Validator({"$ref": f"#/components/schemas/{name}", "components": components}).validate(value)
