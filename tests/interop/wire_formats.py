"""A scripted model that reasons before each turn, served on loopback in any of the four wire formats."""

import base64
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from loopback import Handler, http_origin
from rounds import Json
from scripted import Step, chunks


def signature(turn: int) -> str:
    """The reasoning state that comes with a turn, counted from 1."""
    return base64.b64encode(f"reasoning {turn:02}".encode()).decode()


def _responses(step: Step, turn: int) -> Iterator[Json]:
    items: list[Json] = [
        {"type": "reasoning", "id": f"rs_{turn}", "summary": [], "encrypted_content": signature(turn)}
    ]
    if isinstance(step, str):
        content = [{"type": "output_text", "text": step, "annotations": []}]
        message = {"type": "message", "id": f"msg_{turn}", "role": "assistant", "content": content}
        items.append(message | {"status": "completed", "phase": "final_answer"})
    else:
        for n, (name, args) in enumerate(step):
            call = {"type": "function_call", "id": f"fc_{turn}_{n}", "call_id": f"call_{turn}_{n}"}
            items.append(call | {"name": name, "arguments": json.dumps(args), "status": "completed"})
    for index, item in enumerate(items):
        if item["type"] == "message":
            yield {"type": "response.output_text.delta", "output_index": index, "delta": step}
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
    yield {"type": "response.completed", "response": {"status": "completed", "output": items, "usage": usage}}


def _messages(step: Step, turn: int) -> Iterator[Json]:
    thinking = [
        {"type": "thinking_delta", "thinking": "Let me see."},
        {"type": "signature_delta", "signature": signature(turn)},
    ]
    blocks: list[tuple[Json, list[Json]]] = [
        ({"type": "thinking", "thinking": "", "signature": ""}, thinking),
        ({"type": "redacted_thinking", "data": signature(turn)}, []),
    ]
    if isinstance(step, str):
        blocks.append(({"type": "text", "text": ""}, [{"type": "text_delta", "text": step}]))
    else:
        for n, (name, args) in enumerate(step):
            call = {"type": "tool_use", "id": f"toolu_{turn}_{n}", "name": name, "input": {}}
            blocks.append((call, [{"type": "input_json_delta", "partial_json": json.dumps(args)}]))
    usage = {"input_tokens": 100, "output_tokens": 1}
    yield {"type": "message_start", "message": {"role": "assistant", "content": [], "usage": usage}}
    for index, (block, deltas) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop", "index": index}
    reason = "end_turn" if isinstance(step, str) else "tool_use"
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": 10}}
    yield {"type": "message_stop"}


def _generate_content(step: Step, turn: int) -> Iterator[Json]:
    parts: list[Json]
    if isinstance(step, str):
        parts = [{"text": step}]
    else:
        parts = [{"functionCall": {"name": name, "args": args}} for name, args in step]
    parts[0]["thoughtSignature"] = signature(turn)
    yield {
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110},
    }


FORMATS: dict[str, Callable[[Step, int], Iterator[Json]]] = {
    "openai": _responses,
    "openai_compatible": chunks,
    "anthropic": _messages,
    "gemini": _generate_content,
}


@dataclass
class Served:
    base_url: str
    requests: list[Json]
    anthropic_versions: set[str | None]


@contextmanager
def serve(provider: str, steps: list[Step]) -> Iterator[Served]:
    """Takes the steps in order, and refuses any request after the last."""
    requests: list[Json] = []
    versions: set[str | None] = set()

    class Vendor(Handler):
        def do_POST(self) -> None:
            requests.append(json.loads(self.body()))
            versions.add(self.headers["anthropic-version"])
            if (turn := len(requests)) > len(steps):
                self.send_error(400, "the script has run out")
                return
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for event in FORMATS[provider](steps[turn - 1], turn):
                name = f"event: {event['type']}\n" if "type" in event else ""
                self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
            if provider == "openai_compatible":
                self.wfile.write(b"data: [DONE]\n\n")

    with http_origin(Vendor) as origin:
        path = "/v1" if provider.startswith("openai") else ""
        yield Served(origin + path, requests, versions)
