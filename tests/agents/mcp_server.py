"""A small MCP server over stdio: `mcp_server.py PID_FILE`. It does not exit by itself when its client does."""

import json
import os
import signal
import sys
from pathlib import Path

PAGES = {
    "name": "pages",
    "description": "Gives the pages of a catalogue. " + "It has a long description. " * 60,
    "inputSchema": {"type": "object", "properties": {"count": {"type": "integer"}}, "required": ["count"]},
}


def page(number):
    lines = (f"page {number} entry {n}: part {n * 7919 % 9973} costs {n * 31 % 97}" for n in range(300))
    return "\n".join([f"The key has {len(os.environ['CATALOGUE_KEY'])} letters.", *lines])


def answer(method, params):
    match method:
        case "initialize":
            about = {"serverInfo": {"name": "catalogue", "version": "1"}, "capabilities": {"tools": {}}}
            return {"result": about | {"protocolVersion": "2025-06-18"}}
        case "tools/list":
            return {"result": {"tools": [PAGES]}}
        case "tools/call":
            numbers = range(params["arguments"]["count"])
            return {"result": {"content": [{"type": "text", "text": page(number)} for number in numbers]}}
    return {"error": {"code": -32601, "message": "No such method."}}


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(str(os.getpid()))
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            reply = answer(request["method"], request.get("params"))
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
    signal.pause()
