"""A scripted model behind a loopback Chat Completions server."""

import json
import queue
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import Self

from loopback import Handler, http_origin
from rounds import Json

PATIENCE = 60

#: What the model says, or the tools it calls with their arguments.
Step = str | list[tuple[str, Json]]


class ScriptedModel:
    """Answers each request with `reply(body)`, for 100 tokens of input and 10 of output.

    It listens inside a `with` block. `config` is then the project's `model:` block, and `requests` holds each
    body so far. An exception in `reply` becomes a 400 response, which the host does not retry.
    """

    def __init__(self, reply: Callable[[Json], Step]) -> None:
        self.requests: list[Json] = []
        self._reply = reply
        self._lock = threading.Lock()
        self._running = ExitStack()

    def __enter__(self) -> Self:
        stream = self._stream

        class Completions(Handler):
            def do_POST(self) -> None:
                try:
                    events = stream(json.loads(self.body()))
                except Exception:
                    error = json.dumps({"error": {"message": traceback.format_exc()}})
                    self.reply(400, error, {"Content-Type": "application/json"})
                else:
                    self.reply(200, events, {"Content-Type": "text/event-stream"})

        origin = self._running.enter_context(http_origin(Completions))
        self.config = {"provider": "openai_compatible", "name": "scripted", "base_url": f"{origin}/v1"}
        return self

    def __exit__(self, *_: object) -> None:
        self._running.close()

    def _stream(self, body: Json) -> str:
        with self._lock:
            self.requests.append(body)
            data = [json.dumps(chunk) for chunk in chunks(self._reply(body), len(self.requests))]
        return "".join(f"data: {line}\n\n" for line in [*data, "[DONE]"])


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
