// pi's own MCP support, for the named servers only. Their tools are declared to the model, since no hook could
// trim a result inside a script. As TypeScript, this file is given pi's package to import.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createMcpExtension, getAgentDir } from "@earendil-works/pi-coding-agent";

function loadConfig() {
  const source = join(getAgentDir(), "mcp.json");
  const { mcpServers } = JSON.parse(readFileSync(source, "utf8"));
  const servers = JSON.parse(process.env.FORGE_MCP_SERVERS).map((name) => {
    const theirs = mcpServers[name];
    const direct = (exposure) => (exposure === "hidden" ? exposure : "direct");
    const tools = Object.entries(theirs.toolExposure ?? {}).map(([tool, exposure]) => [tool, direct(exposure)]);
    const ours = { enabled: true, exposure: direct(theirs.exposure), toolExposure: Object.fromEntries(tools) };
    return { name, source, scope: "global", config: { ...theirs, ...ours } };
  });
  return { servers, errors: [], autoEnableCodemode: false };
}

export default createMcpExtension({ loadConfig });
