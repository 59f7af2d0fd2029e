"""The Gemini API."""

from collections.abc import Iterator

from forge_supervisor.rehearsal.script import Refusal
from forge_supervisor.rehearsal.wire import Answer, Conversation, Json, compact

_STATUSES = {
    400: "INVALID_ARGUMENT",
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    429: "RESOURCE_EXHAUSTED",
    503: "UNAVAILABLE",
}


def _text(part: Json) -> str:
    if call := part.get("functionCall"):
        return f"{call['name']}{compact(call.get('args', {}))}"
    if result := part.get("functionResponse"):
        return "\n".join(v if isinstance(v, str) else compact(v) for v in result["response"].values())
    return str(part["text"]) if "text" in part else compact(part)


class Gemini:
    def serves(self, path: str) -> bool:
        return path.endswith((":generateContent", ":streamGenerateContent"))

    def read(self, path: str, body: Json) -> Conversation:
        model, _, method = path.rpartition("/")[2].rpartition(":")
        tools = [tool for group in body.get("tools") or () for tool in group.get("functionDeclarations", ())]
        system = body.get("systemInstruction", {}).get("parts", ())
        return Conversation(
            model=model,
            preamble="\n".join([*map(_text, system), compact(tools)]),
            tools=tuple(tool["name"] for tool in tools),
            parts=[
                ("assistant" if content.get("role") == "model" else "user", _text(part))
                for content in body["contents"]
                for part in content["parts"]
            ],
            stream=method == "streamGenerateContent",
            effort=compact(body.get("generationConfig", {}).get("thinkingConfig")),
        )

    def whole(self, answer: Answer) -> Json:
        reply = answer.reply
        parts: list[Json] = [{"text": reply.thinking, "thought": True}] if reply.thinking else []
        parts += [{"text": reply.text}] if reply.text else []
        parts += [{"functionCall": {"name": call.tool, "args": dict(call.arguments)}} for call in reply.calls]
        reason = "MAX_TOKENS" if reply.cut_short else "STOP"
        return {
            "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": reason}],
            "usageMetadata": {
                "promptTokenCount": answer.input_tokens,
                "cachedContentTokenCount": answer.input_tokens // 2,
                "candidatesTokenCount": answer.output_tokens - answer.thinking_tokens,
                "thoughtsTokenCount": answer.thinking_tokens,
                "totalTokenCount": answer.input_tokens + answer.output_tokens,
            },
            "modelVersion": answer.conversation.model,
            "responseId": f"response-{answer.serial}",
        }

    def events(self, answer: Answer) -> Iterator[str]:
        """One part a chunk. Only the last has the usage and the reason for finishing."""
        last = self.whole(answer)
        parts = last["candidates"][0]["content"]["parts"]
        while len(parts) > 1:
            content = {"role": "model", "parts": [parts.pop(0)]}
            yield f"data: {compact({'candidates': [{'content': content}]})}\n\n"
        yield f"data: {compact(last)}\n\n"

    def broken(self, answer: Answer, refusal: Refusal) -> Iterator[str]:
        content = {"role": "model", "parts": [{"text": answer.reply.text}]}
        yield f"data: {compact({'candidates': [{'content': content}]})}\n\n"
        yield compact(self.error(refusal))

    def error(self, refusal: Refusal) -> Json:
        status = _STATUSES.get(refusal.status, "INTERNAL")
        return {"error": {"code": refusal.status, "message": refusal.message, "status": status}}
