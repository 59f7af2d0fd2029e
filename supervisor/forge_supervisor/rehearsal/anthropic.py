"""The Anthropic Messages API."""

import itertools
from collections.abc import Iterator
from typing import Any

from forge_supervisor.rehearsal.script import Refusal
from forge_supervisor.rehearsal.wire import Answer, Conversation, Json, compact, named_event

_SIGNATURE = "c2NyaXB0"
"""Hidden thinking travels after this, and so comes back into the context as it does with the real provider."""
_STREAMED_FIELD = {"text": "text_delta", "thinking": "thinking_delta"}


def _texts(content: Any) -> Iterator[str]:
    if isinstance(content, str):
        yield content
        return
    for block in content or ():
        kind = block.get("type")
        if kind in _STREAMED_FIELD:
            yield block[kind] + block.get("signature", "").removeprefix(_SIGNATURE)
        elif kind == "tool_result":
            yield "\n".join(_texts(block.get("content")))
        elif kind == "tool_use":
            yield block["name"] + compact(block["input"])
        else:
            # Images and documents count as their encoded bytes, which is dearer than any provider.
            yield compact(block)


class Anthropic:
    def serves(self, path: str) -> bool:
        return path.endswith("/messages")

    def read(self, path: str, body: Json) -> Conversation:
        tools = body.get("tools", [])
        return Conversation(
            model=body.get("model", ""),
            preamble="\n".join(_texts(body.get("system"))) + compact(tools),
            tools=tuple(tool["name"] for tool in tools),
            parts=[(m["role"], text) for m in body["messages"] for text in _texts(m["content"])],
            stream=bool(body.get("stream")),
            effort=compact([body.get("thinking"), body.get("output_config")]),
        )

    def whole(self, answer: Answer) -> Json:
        reply = answer.reply
        content: list[Json] = []
        if reply.thinking or reply.hidden_thinking:
            signature = _SIGNATURE + reply.hidden_thinking
            content.append({"type": "thinking", "thinking": reply.thinking, "signature": signature})
        if reply.text:
            content.append({"type": "text", "text": reply.text})
        for index, call in enumerate(reply.calls):
            name = "Bash" if call.tool == "shell" else call.tool
            call_id = f"toolu_{answer.serial:06}_{index}"
            content.append({"type": "tool_use", "id": call_id, "name": name, "input": dict(call.arguments)})
        # Most of a real call is served from the cache, and a meter that forgets that must fail here.
        cached, written = answer.input_tokens // 2, answer.input_tokens // 4
        return {
            "id": f"msg_{answer.serial:06}",
            "type": "message",
            "role": "assistant",
            "model": answer.conversation.model,
            "content": content,
            "stop_reason": "max_tokens" if reply.cut_short else "tool_use" if reply.calls else "end_turn",
            "usage": {
                "input_tokens": answer.input_tokens - cached - written,
                "cache_read_input_tokens": cached,
                "cache_creation_input_tokens": written,
                "output_tokens": answer.output_tokens,
            },
        }

    def events(self, answer: Answer) -> Iterator[str]:
        message = self.whole(answer)
        first, last = message["usage"] | {"output_tokens": 1}, {"output_tokens": answer.output_tokens}
        if answer.reply.late_usage:
            first, last = dict.fromkeys(first, 0), message["usage"]
        opening = {"content": [], "stop_reason": None, "usage": first}
        yield named_event("message_start", message=message | opening)
        for index, block in enumerate(message["content"]):
            kind = block["type"]
            if kind == "tool_use":
                empty = block | {"input": {}}
                deltas = [{"type": "input_json_delta", "partial_json": compact(block["input"])}]
            else:
                empty = {"type": kind, kind: ""}
                deltas = [{"type": _STREAMED_FIELD[kind], kind: block[kind]}]
            if "signature" in block:
                deltas.append({"type": "signature_delta", "signature": block["signature"]})
            yield named_event("content_block_start", index=index, content_block=empty)
            for delta in deltas:
                yield named_event("content_block_delta", index=index, delta=delta)
            yield named_event("content_block_stop", index=index)
        yield named_event(
            "message_delta",
            delta={"stop_reason": message["stop_reason"]},
            usage=last,
        )
        yield named_event("message_stop")

    def broken(self, answer: Answer, refusal: Refusal) -> Iterator[str]:
        # With no content yet, Claude Code would ask for another stream, and not for the whole message.
        yield from itertools.islice(self.events(answer), 3)
        yield named_event("error", error=self.error(refusal)["error"])

    def error(self, refusal: Refusal) -> Json:
        return {"type": "error", "error": {"type": refusal.kind, "message": refusal.message}}
