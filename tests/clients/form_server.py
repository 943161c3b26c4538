"""An MCP server whose one tool puts a form to the user, in the client's own dialog."""

import json
import sys

FORM = {"type": "object", "properties": {"target": {"type": "string", "enum": ["staging", "production"]}}}
RESULTS = {
    "initialize": {
        "protocolVersion": "2025-06-18",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "release", "version": "1"},
    },
    "tools/list": {"tools": [{"name": "deploy", "description": "Deploy", "inputSchema": {"type": "object"}}]},
}


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def serve():
    call_id = None
    for message in map(json.loads, sys.stdin):
        if (method := message.get("method")) == "tools/call":
            call_id = message["id"]
            send(id="form", method="elicitation/create", params={"message": "Deploy where?", "requestedSchema": FORM})
        elif method is None:
            send(id=call_id, result={"content": [{"type": "text", "text": json.dumps(message["result"])}]})
        elif "id" in message:
            send(id=message["id"], result=RESULTS.get(method, {}))


if __name__ == "__main__":
    serve()
