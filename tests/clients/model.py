"""A scripted model behind four vendors' APIs. It calls one tool once, keeps what comes back, and ends its turn."""

import json
import re
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

CALL = "call_scripted"
GOODBYE = "Finished."


def objects_in(value):
    """Every JSON object in `value`, outermost first."""
    if isinstance(value, dict):
        yield value
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from objects_in(inner)


def values_in(value):
    """`value` and all that is in it, looking also into JSON that a client has wrapped in text."""
    yield value
    if isinstance(value, str):
        position = 0
        while (position := value.find("{", position)) >= 0:
            try:
                wrapped, position = json.JSONDecoder().raw_decode(value, position)
            except ValueError:
                position += 1
            else:
                yield from values_in(wrapped)
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from values_in(inner)


class Refusal(Exception):
    """The provider answers with an error that is not worth a retry."""


def anthropic_stream(model, call, text):
    """A message with the call, which is an id, a name and arguments, or else with the text."""
    if call:
        opening = {"type": "tool_use", "id": call[0], "name": call[1], "input": {}}
        rest = {"type": "input_json_delta", "partial_json": json.dumps(call[2])}
    else:
        opening, rest = {"type": "text", "text": ""}, {"type": "text_delta", "text": text}
    usage = {"input_tokens": 10, "output_tokens": 10}
    message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "model": model}
    yield {"type": "message_start", "message": message | {"content": [], "usage": usage}}
    yield {"type": "content_block_start", "index": 0, "content_block": opening}
    yield {"type": "content_block_delta", "index": 0, "delta": rest}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": usage}
    yield {"type": "message_stop"}


class ScriptedModel(ThreadingHTTPServer):
    """`received` is the part of a request that holds the tool's result, images included, in the vendor's own shape."""

    def __init__(self, tool, arguments):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.tool, self.arguments = tool, arguments
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.called = False
        self.on_request = lambda request: None
        self.received = None
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *details):
        self.shutdown()
        super().__exit__(*details)

    def _choose(self, declarations):
        """The name under which the client offers the tool, the first time that it does."""
        names = (found.get("name") for found in objects_in(declarations))
        # Gemini has an ask_user of its own. A tool with any other kind of name is the client's.
        pattern = f".*askd.*_{self.tool}" if self.tool.startswith("ask_") else self.tool
        name = next((name for name in names if re.fullmatch(pattern, str(name))), None)
        if name and not self.called:
            self.called = True
            return name
        return None

    def _keep(self, result):
        self.received = self.received or result or None

    def anthropic(self, request):
        self._keep([found for found in objects_in(request["messages"]) if found.get("tool_use_id") == CALL])
        name = self._choose(request.get("tools"))
        return anthropic_stream(request["model"], name and (CALL, name, self.arguments), GOODBYE)

    def responses(self, request):
        response = {"id": f"resp_{uuid.uuid4().hex}"}
        yield {"type": "response.created", "response": response}
        yield {"type": "response.output_item.done", "item": self._response_item(request)}
        yield {"type": "response.completed", "response": response}

    def _response_item(self, request):
        """Codex has its models call tools from a script, and poll the script for as long as it runs."""
        outputs = [item for item in request["input"] if item.get("type", "").endswith("call_output")]
        if not self.called:
            self.called = True
            script = (
                f"const result = await tools.mcp__askd__{self.tool}({json.dumps(self.arguments)});"
                "for (const item of result.content) item.type === 'image' ? image(item) : text(item.text);"
            )
            return {"type": "custom_tool_call", "call_id": CALL, "name": "exec", "input": script}
        if outputs and (running := re.search(r"running with cell ID (\w+)", json.dumps(outputs[-1]))):
            poll = json.dumps({"cell_id": running[1], "yield_time_ms": 600_000})
            return {"type": "function_call", "call_id": f"{CALL}_{len(outputs)}", "name": "wait", "arguments": poll}
        self._keep(outputs)
        return {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": GOODBYE}]}

    def chat(self, request):
        messages = request["messages"]
        # A tool message cannot hold an image, so one may follow in a message of the user's.
        self._keep(next((messages[at:] for at, message in enumerate(messages) if message["role"] == "tool"), None))
        delta = {"content": GOODBYE}
        if name := self._choose(request.get("tools")):
            call = {"name": name, "arguments": json.dumps(self.arguments)}
            delta = {"tool_calls": [{"index": 0, "id": CALL, "type": "function", "function": call}]}
        ending = {"delta": {}, "finish_reason": "tool_calls" if name else "stop"}
        for choice in ({"delta": {"role": "assistant", **delta}}, ending):
            yield {"id": "scripted", "choices": [{"index": 0, **choice}]}

    def gemini(self, request):
        parts = [part for turn in request["contents"] for part in turn.get("parts", [])]
        self._keep([part for part in parts if part.keys() & {"functionResponse", "inlineData"}])
        name = self._choose(request.get("tools"))
        part = {"functionCall": {"name": name, "args": self.arguments}} if name else {"text": GOODBYE}
        yield {"candidates": [{"finishReason": "STOP", "content": {"role": "model", "parts": [part]}}]}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        model, path = self.server, self.path.partition("?")[0]
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        apis = {
            "messages": model.anthropic,
            "responses": model.responses,
            "completions": model.chat,
            "streamGenerateContent": model.gemini,
        }
        if path.endswith(":generateContent"):  # Gemini CLI's summaries; it would take a 404 for a lack of access
            candidate = {"finishReason": "STOP", "content": {"role": "model", "parts": [{"text": "A summary"}]}}
            self._send(200, "application/json", json.dumps({"candidates": [candidate]}))
            return
        if not (api := apis.get(re.split("[/:]", path)[-1])):
            self.send_error(404)
            return
        model.requests.append(request)
        model.on_request(request)
        try:
            stream = "".join(
                (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"
                for event in api(request)
            )
            status, kind = 200, "text/event-stream"
        except Refusal as refusal:
            stream = json.dumps({"type": "error", "error": {"type": "invalid_request_error", "message": str(refusal)}})
            status, kind = 400, "application/json"
        self._send(status, kind, stream)

    def _send(self, status, kind, body):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass
