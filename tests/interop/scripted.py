"""A scripted model behind a loopback Chat Completions server."""

import json
import queue
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

PATIENCE = 60

Json = dict[str, Any]
#: What the model says, or the tools it calls with their arguments.
Step = str | list[tuple[str, Json]]


class ScriptedModel:
    """Answers each request with `reply(body)`, for 100 tokens of input and 10 of output.

    `url` is the `base_url` of an `openai_compatible` model, and `requests` holds each body so far.
    An exception in `reply` becomes a 400 response, which the host does not retry.
    """

    def __init__(self, reply: Callable[[Json], Step]) -> None:
        self.requests: list[Json] = []
        requests, lock = self.requests, threading.Lock()

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                try:
                    with lock:
                        requests.append(body)
                        data = [json.dumps(chunk) for chunk in chunks(reply(body), len(requests))]
                except Exception:
                    self.send(
                        400, "application/json", json.dumps({"error": {"message": traceback.format_exc()}})
                    )
                else:
                    self.send(200, "text/event-stream", "".join(f"data: {c}\n\n" for c in [*data, "[DONE]"]))

            def send(self, status: int, content_type: str, text: str) -> None:
                self.send_response(status)
                self.send_header("Content-Type", content_type)
                self.send_header("Content-Length", str(len(text.encode())))
                self.end_headers()
                self.wfile.write(text.encode())

            def log_message(self, format: str, *args: object) -> None:
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()


class HeldModel(ScriptedModel):
    """Holds each request until `say` supplies its reply."""

    def __init__(self) -> None:
        self.steps: queue.Queue[Step | Exception] = queue.Queue()
        super().__init__(self.next_step)

    def next_step(self, _: Json) -> Step:
        step = self.steps.get(timeout=PATIENCE)
        if isinstance(step, Exception):
            raise step
        return step

    def say(self, *steps: Step | Exception) -> None:
        for step in steps:
            self.steps.put(step)

    def asked(self, number: int) -> str:
        """Waits for that request, counted from 1, and returns its last user message."""
        until(lambda: len(self.requests) >= number, lambda: self.requests)
        messages = self.requests[number - 1]["messages"]
        return str([message for message in messages if message["role"] == "user"][-1]["content"])


def until(done: Callable[[], object], describe: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not done():
        assert time.monotonic() < deadline, describe()
        time.sleep(0.02)


def chunks(step: Step, turn: int) -> Iterator[Json]:
    """One turn, as the chunks of a stream."""
    if isinstance(step, str):
        yield {"choices": [{"index": 0, "delta": {"content": step}, "finish_reason": "stop"}]}
    else:
        calls = [
            {
                "index": index,
                "id": f"call_{turn}_{index}",
                "type": "function",
                "function": {"name": name, "arguments": json.dumps(args)},
            }
            for index, (name, args) in enumerate(step)
        ]
        yield {"choices": [{"index": 0, "delta": {"tool_calls": calls}, "finish_reason": "tool_calls"}]}
    yield {"choices": [], "usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}}
