"""A scripted model for whole conversations: each request gets the next planned step."""

import json
import threading
import uuid
from typing import NamedTuple

from tests.clients.model import GOODBYE, Refusal, ScriptedModel, anthropic_stream


class Call(NamedTuple):
    tool: str
    arguments: dict


class Stall(threading.Event):
    """A reply that does not come until this is set."""


class Conversation(ScriptedModel):
    """A step is text to say, a `Call`, a `Stall` or a `Refusal`. With none left, it says goodbye."""

    def __init__(self):
        super().__init__(None, None)
        self.steps = []
        self.aside = {}  # a subagent's steps, by words in its first prompt
        self.turns = []  # the messages of each request that offered tools; others ask for a title or the like

    def has_heard(self, words):
        return any(words in turn for turn in self.turns)

    def handle_error(self, *_):
        """A client that is interrupted hangs up."""

    def _next(self, messages, has_tools):
        if not has_tools:
            return GOODBYE
        steps = next((steps for words, steps in self.aside.items() if words in str(messages[0])), self.steps)
        step = steps.pop(0) if steps else GOODBYE
        self.turns.append(json.dumps(messages, ensure_ascii=False))
        if isinstance(step, Refusal):
            raise step
        if isinstance(step, Stall):
            step.wait(600)
            return GOODBYE
        return step

    def anthropic(self, request):
        step = self._next(request["messages"], request.get("tools"))
        call = (f"toolu_{uuid.uuid4().hex}", *step) if isinstance(step, Call) else None
        return anthropic_stream(request["model"], call, step)

    def _response_item(self, request):
        step = self._next(request["input"], "format" not in request.get("text", {}))  # a title has a format
        unscripted = ("request_user_input", "send_message_to_user", "collaboration.")  # no script can call these
        if isinstance(step, Call) and step.tool.startswith(unscripted):
            namespace, _, name = step.tool.rpartition(".")
            call = {"call_id": f"call_{uuid.uuid4().hex}", "name": name, "arguments": json.dumps(step.arguments)}
            return {"type": "function_call", **call} | ({"namespace": namespace} if namespace else {})
        if isinstance(step, Call):
            script = f"text(await tools.{step.tool}({json.dumps(step.arguments)}))"
            return {"type": "custom_tool_call", "call_id": f"call_{uuid.uuid4().hex}", "name": "exec", "input": script}
        return {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": step}]}

    def chat(self, request):
        step = self._next(request["messages"], request.get("tools"))
        delta, reason = {"content": step}, "stop"
        if isinstance(step, Call):
            function = {"name": step.tool, "arguments": json.dumps(step.arguments)}
            call = {"index": 0, "id": f"call_{uuid.uuid4().hex}", "type": "function", "function": function}
            delta, reason = {"tool_calls": [call]}, "tool_calls"
        for choice in ({"delta": {"role": "assistant", **delta}}, {"delta": {}, "finish_reason": reason}):
            yield {"id": "scripted", "choices": [{"index": 0, **choice}]}

    def gemini(self, request):
        step = self._next(request["contents"], request.get("tools"))
        part = (
            {"functionCall": {"name": step.tool, "args": step.arguments}} if isinstance(step, Call) else {"text": step}
        )
        yield {"candidates": [{"finishReason": "STOP", "content": {"role": "model", "parts": [part]}}]}
