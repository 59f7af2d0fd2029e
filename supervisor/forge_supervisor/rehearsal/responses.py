"""The OpenAI Responses API."""

from collections.abc import Iterator
from typing import Any

from forge_supervisor.rehearsal.script import Call, Refusal
from forge_supervisor.rehearsal.wire import Answer, Conversation, Json, compact, named_event

FREE_FORM = "input"
"""A scripted call whose only argument has this name is for a tool that takes text, not JSON."""


def _texts(content: Any) -> list[str]:
    if isinstance(content, str):
        return [content]
    return [part["text"] if "text" in part else compact(part) for part in content or ()]


def _parts(item: Json) -> list[tuple[str, str]]:
    match item.get("type", "message"):
        case "message":
            return [(item["role"], text) for text in _texts(item["content"])]
        case "reasoning":
            texts = [*_texts(item.get("summary")), *_texts(item.get("encrypted_content"))]
            return [("assistant", text) for text in texts]
        case "function_call" | "custom_tool_call":
            return [("assistant", item["name"] + item.get("arguments", item.get("input", "")))]
        case "function_call_output" | "custom_tool_call_output":
            return [("tool", "\n".join(_texts(item["output"])))]
    return [("developer", compact(item))]


def _names(tools: list[Json]) -> Iterator[str]:
    for tool in tools:
        yield from _names(tool["tools"]) if "tools" in tool else [tool.get("name") or tool["type"]]


def _call_item(call: Call, serial: str) -> Json:
    """A script writes a server's tool as NAMESPACE.TOOL."""
    namespace, _, tool = call.tool.rpartition(".")
    item = {"id": f"fc_{serial}", "call_id": f"call_{serial}", "name": tool}
    if namespace:
        item["namespace"] = namespace
    if list(call.arguments) == [FREE_FORM]:
        return item | {"type": "custom_tool_call", "input": call.arguments[FREE_FORM]}
    return item | {"type": "function_call", "arguments": compact(dict(call.arguments))}


class Responses:
    def serves(self, path: str) -> bool:
        return path.endswith("/responses")

    def read(self, path: str, body: Json) -> Conversation:
        items, tools = body["input"], body.get("tools") or []
        if isinstance(items, str):
            items = [{"role": "user", "content": items}]
        # Some models are given their tools as an item of the input.
        offered = [*tools, *(tool for item in items for tool in item.get("tools") or ())]
        return Conversation(
            model=body.get("model", ""),
            preamble=(body.get("instructions") or "") + compact(tools),
            tools=tuple(_names(offered)),
            parts=[part for item in items for part in _parts(item)],
            stream=bool(body.get("stream")),
            effort=compact(body.get("reasoning")),
        )

    def whole(self, answer: Answer) -> Json:
        reply, serial = answer.reply, answer.serial
        output: list[Json] = []
        if reply.thinking or reply.hidden_thinking:
            summary = [{"type": "summary_text", "text": reply.thinking}]
            hidden = {"encrypted_content": reply.hidden_thinking or None}
            output.append({"type": "reasoning", "id": f"rs_{serial}", "summary": summary} | hidden)
        if reply.text:
            content = [{"type": "output_text", "text": reply.text, "annotations": []}]
            output.append({"type": "message", "id": f"msg_{serial}", "role": "assistant", "content": content})
        output += [_call_item(call, f"{serial}_{index}") for index, call in enumerate(reply.calls)]
        return {
            "id": f"resp_{serial}",
            "object": "response",
            "created_at": 0,
            "model": answer.conversation.model,
            "status": "incomplete" if reply.cut_short else "completed",
            "incomplete_details": {"reason": "max_output_tokens"} if reply.cut_short else None,
            "output": output,
            "usage": {
                "input_tokens": answer.input_tokens,
                "input_tokens_details": {"cached_tokens": answer.input_tokens // 2},
                "output_tokens": answer.output_tokens,
                "output_tokens_details": {"reasoning_tokens": answer.thinking_tokens},
                "total_tokens": answer.input_tokens + answer.output_tokens,
            },
        }

    def events(self, answer: Answer) -> Iterator[str]:
        whole = self.whole(answer)
        opening: Json = whole | {"status": "in_progress", "output": [], "usage": None}
        yield named_event("response.created", response=opening)
        for index, item in enumerate(whole["output"]):
            yield named_event("response.output_item.added", output_index=index, item=item)
            yield named_event("response.output_item.done", output_index=index, item=item)
        yield named_event(f"response.{whole['status']}", response=whole)

    def broken(self, answer: Answer, refusal: Refusal) -> Iterator[str]:
        yield next(self.events(answer))
        failed: Json = {"status": "failed", "output": [], "usage": None}
        yield named_event("response.failed", response=self.whole(answer) | failed | self.error(refusal))

    def error(self, refusal: Refusal) -> Json:
        return {"error": {"type": refusal.kind, "code": refusal.kind, "message": refusal.message}}
