// The opencode plugin. It only relays.
import { ask } from "./link.mjs";

export const ForgeSupervisor = async () => {
  // opencode rebuilds its messages for each call, so the guard's answers are applied to them every time.
  const results = new Map();
  const notes = new Map();
  // The first session is the task's. Any other is a subagent's, with a context of its own.
  let session;

  function apply(message) {
    for (const { id, state } of message.parts) {
      const shown = results.get(id);
      if (!shown) continue;
      state[state.status === "error" ? "error" : "output"] = shown.text;
      if (!shown.media) state.attachments = [];
    }
    return notes.has(message.info.id) ? [message, notes.get(message.info.id)] : [message];
  }

  return {
    config: async (config) => {
      Object.assign(config, await ask("config", {}));
      const kept = JSON.parse(process.env.FORGE_MCP_SERVERS ?? "[]");
      if (!kept.length) return;
      config.mcp = Object.fromEntries(kept.map((name) => [name, { ...config.mcp?.[name], enabled: true }]));
    },
    event: async ({ event: { type, properties } }) => {
      if (type === "session.status" && properties.status.type === "retry") await ask("retry", properties.status);
    },
    "chat.params": async ({ sessionID, model }) => {
      if (sessionID === session) await ask("model", { id: model.id, window: model.limit?.context });
    },
    "tool.execute.before": async ({ sessionID, callID, tool }, { args }) => {
      if (sessionID !== session) return;
      const { refusal } = await ask("tool", { id: callID, tool, arguments: args });
      if (refusal) throw new Error(refusal);
    },
    "experimental.chat.messages.transform": async (_, { messages }) => {
      const [{ info }, last] = [messages[0], messages.at(-1)];
      session ??= info.sessionID;
      if (info.sessionID !== session) return;
      const answer = await ask("gate", last.info.role === "assistant" ? last.parts : []);
      for (const [id, shown] of Object.entries(answer.results)) results.set(id, shown);
      if (answer.note) {
        const parts = [{ type: "text", text: answer.note }];
        notes.set(last.info.id, { info: { ...info, id: `${last.info.id}-note` }, parts });
      }
      messages.splice(0, messages.length, ...messages.flatMap(apply));
    },
  };
};
