"""The OpenAI chat-completions API."""

from collections.abc import Iterator
from typing import Any

from forge_supervisor.rehearsal.script import Refusal
from forge_supervisor.rehearsal.wire import Answer, Conversation, Json, compact


def _texts(message: Json) -> Iterator[str]:
    content: Any = message.get("content") or ()
    for part in [content] if isinstance(content, str) else content:
        yield part if isinstance(part, str) else part.get("text") or compact(part)
    if thinking := message.get("reasoning_content"):
        yield thinking
    for call in message.get("tool_calls") or ():
        made = call[call["type"]]
        yield made["name"] + (made.get("arguments") or made.get("input") or "")


class Chat:
    def serves(self, path: str) -> bool:
        return path.endswith("/chat/completions")

    def read(self, path: str, body: Json) -> Conversation:
        tools = body.get("tools") or []
        return Conversation(
            model=body.get("model", ""),
            preamble=compact(tools),
            tools=tuple(tool[tool["type"]]["name"] for tool in tools),
            parts=[(message["role"], text) for message in body["messages"] for text in _texts(message)],
            stream=bool(body.get("stream")),
            effort=compact(body.get("reasoning_effort")),
        )

    def whole(self, answer: Answer) -> Json:
        reply = answer.reply
        message: Json = {"role": "assistant", "content": reply.text or None}
        if reply.thinking:
            message["reasoning_content"] = reply.thinking
        if reply.calls:
            message["tool_calls"] = [
                {
                    "index": index,
                    "id": f"call_{answer.serial}_{index}",
                    "type": "function",
                    "function": {"name": call.tool, "arguments": compact(dict(call.arguments))},
                }
                for index, call in enumerate(reply.calls)
            ]
        reason = "length" if reply.cut_short else "tool_calls" if reply.calls else "stop"
        return {
            "id": f"chatcmpl-{answer.serial}",
            "object": "chat.completion",
            "created": 0,
            "model": answer.conversation.model,
            "choices": [{"index": 0, "message": message, "finish_reason": reason}],
            "usage": {
                "prompt_tokens": answer.input_tokens,
                "completion_tokens": answer.output_tokens,
                "total_tokens": answer.input_tokens + answer.output_tokens,
                "prompt_tokens_details": {"cached_tokens": answer.input_tokens // 2},
                "completion_tokens_details": {"reasoning_tokens": answer.thinking_tokens},
            },
        }

    def events(self, answer: Answer) -> Iterator[str]:
        whole: Json = self.whole(answer) | {"object": "chat.completion.chunk"}
        (choice,), usage = whole.pop("choices"), whole.pop("usage")
        for chunk in (
            {"choices": [{"index": 0, "delta": choice["message"], "finish_reason": None}]},
            {"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]},
            {"choices": [], "usage": usage},
        ):
            yield f"data: {compact(whole | chunk)}\n\n"
        yield "data: [DONE]\n\n"

    def broken(self, answer: Answer, refusal: Refusal) -> Iterator[str]:
        yield next(self.events(answer))
        yield f"data: {compact(self.error(refusal))}\n\n"

    def error(self, refusal: Refusal) -> Json:
        return {"error": {"type": refusal.kind, "code": refusal.kind, "message": refusal.message}}
