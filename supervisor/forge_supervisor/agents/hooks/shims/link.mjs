// The way from a JavaScript plugin to its session's guard.
import { writeSync } from "node:fs";
import { connect } from "node:net";

const address = process.env.FORGE_HOOK_SOCKET;
// An agent that this one starts from its shell must not report to this session.
delete process.env.FORGE_HOOK_SOCKET;

function exchange(request) {
  return new Promise((resolve, reject) => {
    const chunks = [];
    const link = connect({ path: address }, () => link.write(`${JSON.stringify(request)}\n`));
    link.on("data", (chunk) => chunks.push(chunk));
    link.on("error", reject);
    link.on("close", () => resolve(Buffer.concat(chunks).toString()));
  });
}

// Halts by exiting, since an agent may catch what a hook throws and make the call anyway.
export async function ask(hook, input) {
  try {
    const answer = JSON.parse(await exchange({ hook, input }));
    if (answer.error) throw new Error(answer.error);
    if (!answer.halt) return answer;
  } catch (error) {
    writeSync(2, `Stopped, since forge-supervisor cannot be reached: ${error.message}\n`);
  }
  process.exit(1);
}
