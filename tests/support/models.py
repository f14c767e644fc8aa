"""A scripted model behind the wire formats of OpenAI's Chat Completions and Anthropic's Messages."""

import json
from contextlib import contextmanager
from dataclasses import dataclass

from support.loopback import Response, serving

KEY = "sk-stand-in-0123456789"
MODELS = ["openai:stand-in", "anthropic:stand-in"]


@dataclass
class Use:
    """A tool call. `args` may be text, to send what is not JSON."""

    tool: str
    args: object


def output(**fields):
    """A typed answer."""
    return Use("final_result", fields)


@dataclass
class Seen:
    """One request, the same for both formats."""

    system: str
    said: list
    replies: list
    tools: list

    @property
    def last(self):
        return json.loads(self.replies[-1])


class ScriptedModel:
    """Each turn is text, a Use, a list of them, a raw Response, or a function of the request that gives one."""

    def __init__(self):
        self.turns = []
        self.seen = []
        self.bodies = []
        self.forever = None

    def __call__(self, request):
        if KEY not in (request.headers.get("authorization", "") + request.headers.get("x-api-key", "")):
            given = request.headers.get("x-api-key") or request.headers.get("authorization")
            error = {"type": "authentication_error", "code": "invalid_api_key", "message": f"Incorrect key: {given}"}
            return Response({"type": "error", "error": error}, 401)
        self.bodies.append(request.body)
        anthropic = request.path == "/v1/messages"
        self.seen.append(_read_anthropic(request.body) if anthropic else _read_openai(request.body))
        turn = self.turns.pop(0) if self.turns else self.forever
        turn = turn(self.seen[-1]) if callable(turn) else turn
        if turn is None:
            return Response({"error": {"type": "invalid_request_error", "message": "The script has ended."}}, 400)
        if isinstance(turn, Response):
            return turn
        parts = [
            (f"call_{len(self.seen)}_{n}", part) for n, part in enumerate(turn if isinstance(turn, list) else [turn])
        ]
        return _anthropic(request.body, parts) if anthropic else _openai(request.body, parts)


@contextmanager
def scripted_model(monkeypatch):
    model = ScriptedModel()
    with serving(model) as url:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{url}/v1")
        monkeypatch.setenv("ANTHROPIC_BASE_URL", url)
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
        yield model


def _text(content):
    return content if isinstance(content, str) else "".join(block.get("text", "") for block in content or ())


def _read_openai(body):
    def of(*roles):
        return [_text(message["content"]) for message in body["messages"] if message["role"] in roles]

    called = [call["id"] for message in body["messages"] for call in message.get("tool_calls", ())]
    assert called == [message["tool_call_id"] for message in body["messages"] if message["role"] == "tool"]
    tools = [tool["function"]["name"] for tool in body.get("tools", ())]
    return Seen("\n".join(of("system", "developer")), of("user"), of("tool"), tools)


def _read_anthropic(body):
    blocks = [block for message in body["messages"] if message["role"] == "user" for block in message["content"]]
    said = [block["text"] for block in blocks if block["type"] == "text"]
    replies = [_text(block["content"]) for block in blocks if block["type"] == "tool_result"]
    return Seen(_text(body.get("system")), said, replies, [tool["name"] for tool in body.get("tools", ())])


def _arguments(use):
    return use.args if isinstance(use.args, str) else json.dumps(use.args)


def _openai(body, parts):
    calls = [
        {"id": id, "type": "function", "function": {"name": part.tool, "arguments": _arguments(part)}}
        for id, part in parts
        if isinstance(part, Use)
    ]
    message = {"role": "assistant", "content": "".join(part for _, part in parts if isinstance(part, str)) or None}
    choice = {
        "index": 0,
        "message": message | {"tool_calls": calls},
        "finish_reason": "tool_calls" if calls else "stop",
    }
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
    envelope = {"id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": body["model"]}
    return Response(envelope | {"choices": [choice], "usage": usage})


def _anthropic(body, parts):
    blocks = [
        {"type": "tool_use", "id": id, "name": part.tool, "input": part.args}
        if isinstance(part, Use)
        else {"type": "text", "text": part}
        for id, part in parts
    ]
    stop = "tool_use" if any(isinstance(part, Use) for _, part in parts) else "end_turn"
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": body["model"], "content": blocks}
    message |= {"stop_reason": stop, "stop_sequence": None, "usage": {"input_tokens": 100, "output_tokens": 10}}
    if not body.get("stream"):
        return Response(message)
    stream = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in _events(message))
    return Response(stream, headers={"content-type": "text/event-stream"})


def _events(message):
    yield {"type": "message_start", "message": message | {"content": [], "stop_reason": None}}
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            empty, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            empty, delta = {"input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": {"stop_reason": message["stop_reason"]}, "usage": message["usage"]}
    yield {"type": "message_stop"}
