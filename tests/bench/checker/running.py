"""Gets a verdict on each case: from the checker's functions, or from the real binary."""

import json
import os
import subprocess
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

from harness import ROOT, new_project, reigner

from .facts import Document
from .writing import Case

Verdict = dict[str, Any]


def by_functions(documents: list[Document], cases: list[Case]) -> list[Verdict]:
    """`$JUDGE_BIN`, or else a release build of `judge.rs`."""
    build = ["cargo", "run", "--quiet", "--release", "--package", "reigner-checker", "--example", "judge"]
    command = [os.environ["JUDGE_BIN"]] if "JUDGE_BIN" in os.environ else build
    lines = [{"name": it.name, "blocks": it.blocks} for it in documents] + [vars(case) for case in cases]
    given = "".join(json.dumps(line) + "\n" for line in lines)
    output = subprocess.run(
        command, cwd=ROOT, input=given, stdout=subprocess.PIPE, text=True, check=True
    ).stdout
    return [json.loads(line) for line in output.split("\n") if line]


def by_binary(documents: list[Document], cases: list[Case]) -> list[Verdict]:
    """The documents must have no pages. Asked to repair its answer, the model hands in the same again."""
    handed_in: dict[str, Any] = {}

    class Model(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            self.rfile.read(int(self.headers["Content-Length"]))
            function = {"name": "submit_answer", "arguments": json.dumps(handed_in)}
            delta = {"tool_calls": [{"index": 0, "id": os.urandom(8).hex(), "function": function}]}
            chunk = {"choices": [{"index": 0, "delta": delta, "finish_reason": "tool_calls"}]}
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            self.wfile.write(f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n".encode())

        def log_message(self, format: str, *args: object) -> None:
            pass

    verdicts = []
    with tempfile.TemporaryDirectory() as scratch, HTTPServer(("127.0.0.1", 0), Model) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        project = Path(scratch)
        raw = new_project(project)
        cited = {citation["source"] for case in cases for citation in case.citations}
        for document in (document for document in documents if document.name in cited):
            (raw / document.name).write_text("\n\n".join(block["text"] for block in document.blocks))
        reigner(project, "ingest")
        url = f"http://127.0.0.1:{server.server_port}"
        config = project / "reigner.yaml"
        model = {"provider": "openai_compatible", "name": "script", "base_url": url}
        rest = config.read_text().partition("\ntools:")[2]
        config.write_text(f"name: bench\nmodel: {json.dumps(model)}\ntools:{rest}")
        for case in cases:
            handed_in |= {
                "answer": case.answer,
                "citations": case.citations,
                "calculations": case.calculations,
            }
            output = reigner(project, "chat", "--print", case.question, "--json").stdout
            events = [json.loads(line) for line in output.splitlines()]
            refusals = [it["result"]["error"] for it in events if it.get("failure") == "refused_citation"]
            verdicts.append({"findings": events[-1]["metadata"]["findings"], "refusals": refusals})
        server.shutdown()
    return verdicts
