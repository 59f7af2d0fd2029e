// The pi extension. It only relays.
import { ask } from "./link.mjs";

export default function (pi) {
  // pi hands out a fresh copy of its messages for each call, so the guard's answers are applied every time.
  const results = new Map();
  const notes = new Map();

  function apply(message, at) {
    const shown = results.get(at);
    if (shown) {
      const media = message.content.filter((block) => shown.media && block.type !== "text");
      message.content = [{ type: "text", text: shown.text }, ...media];
    }
    return notes.has(at) ? [message, notes.get(at)] : [message];
  }

  // Releases from before MCP would refuse this flag as unknown.
  pi.registerFlag("no-mcp", { type: "boolean" });

  pi.on("session_before_compact", () => ({ cancel: true }));

  pi.on("tool_call", async ({ toolCallId, toolName, input }) => {
    const { refusal } = await ask("tool", { id: toolCallId, tool: toolName, arguments: input });
    return refusal ? { block: true, reason: refusal } : undefined;
  });

  pi.on("context", async ({ messages }, { model }) => {
    await ask("model", { id: model?.id, window: model?.contextWindow });
    const start = messages.findLastIndex((message) => message.role === "assistant");
    const answer = await ask("gate", { start, messages: start < 0 ? [] : messages.slice(start) });
    for (const [at, shown] of Object.entries(answer.results)) results.set(Number(at), shown);
    if (answer.note) {
      const content = [{ type: "text", text: answer.note }];
      notes.set(messages.length - 1, { role: "user", content, timestamp: Date.now() });
    }
    return { messages: messages.flatMap(apply) };
  });
}
