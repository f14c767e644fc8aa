"""Stand-ins for the model APIs of Anthropic, OpenAI and Google, for their own command-line clients.

As a program, it is started in a new network namespace: it brings up loopback, serves a script there, runs the client
and prints what the model was sent. Its argument is JSON: `client`, `command`, `env` and `calls`.
"""

import fcntl
import json
import re
import socket
import struct
import subprocess
import sys

from support.loopback import Response, serving

URL, LAST_HANDLE = "<url>", "<handle>"
_SET_FLAGS, _UP = 0x8914, 1


def _events(*events, named=True):
    lines = (f"event: {event['type']}\n" if named else "" for event in events)
    text = "".join(f"{line}data: {json.dumps(event)}\n\n" for line, event in zip(lines, events, strict=True))
    return Response(text, headers={"content-type": "text/event-stream"})


class Anthropic:
    def tools(self, body):
        return {tool["name"]: tool.get("input_schema") for tool in body.get("tools", ())}

    def results(self, body):
        blocks = (block for message in body["messages"] for block in message["content"] if isinstance(block, dict))
        return [block["content"] for block in blocks if block.get("tool_use_id", "toolu_search") != "toolu_search"]

    def answer(self, number, name, args):
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}
        if name:
            block = {"type": "tool_use", "id": f"toolu_{number}", "name": name, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(args)}
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": "stand-in", "content": []}
        return _events(
            {"type": "message_start", "message": message | {"usage": usage}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": "tool_use" if name else "end_turn"}, "usage": usage},
            {"type": "message_stop"},
        )


class OpenAI:
    def tools(self, body):
        found = {}
        for tool in body.get("tools", ()):
            found |= {f"{tool['name']}/{each['name']}": each.get("parameters") for each in tool.get("tools", ())}
            found[tool.get("name", "")] = tool.get("parameters")
        return found

    def results(self, body):
        return [item["output"] for item in body["input"] if item.get("type") == "function_call_output"]

    def answer(self, number, name, args):
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}
        if name:
            namespace, _, name = name.rpartition("/")
            item = {"type": "function_call", "call_id": f"call_{number}", "name": name, "arguments": json.dumps(args)}
            item |= {"namespace": namespace} if namespace else {}
        response = {"id": f"resp_{number}"}
        return _events(
            {"type": "response.created", "response": response},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": response},
        )


class Google:
    def tools(self, body):
        declared = (each for tool in body.get("tools", ()) for each in tool.get("functionDeclarations", ()))
        return {each["name"]: each.get("parametersJsonSchema") for each in declared}

    def results(self, body):
        turns = (turn["parts"] for turn in body["contents"])
        return [parts for parts in turns if any("functionResponse" in part for part in parts)]

    def answer(self, number, name, args):
        # Gemini CLI tells its model to set this key on a call that depends on an earlier one.
        part = (
            {"functionCall": {"name": name, "args": args | {"wait_for_previous": True}}} if name else {"text": "Done."}
        )
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        return _events({"candidates": [candidate]}, named=False)


class Script:
    """Makes the calls in turn. A request with none of our tools is the client's own business, such as a title."""

    def __init__(self, vendor, calls):
        self._vendor, self._calls = vendor, calls
        self.tools, self.results, self._has_searched = {}, [], False

    def __call__(self, request):
        if request.method != "POST" or "count" in request.path.lower():
            return Response({}, 404)
        tools = self._vendor.tools(request.body)
        if not any(name.endswith("find_tools") for name in tools):
            if "ToolSearch" in tools and not self._has_searched:  # Claude Code sends only the tools that are asked for
                self._has_searched = True
                return self._vendor.answer("search", "ToolSearch", {"query": "+toolkit", "max_results": 40})
            return self._vendor.answer(0, "", {})
        self.tools, self.results = tools, self._vendor.results(request.body)
        if (number := len(self.results)) >= len(self._calls):
            return self._vendor.answer(number, "", {})
        tool, args = self._calls[number]
        handles = re.findall(r"obj_[0-9a-f]{32}", json.dumps(self.results)) or [""]
        name = min((name for name in tools if name.endswith(tool[-20:]) and name.startswith("mcp")), key=len)
        return self._vendor.answer(number, name, json.loads(json.dumps(args).replace(LAST_HANDLE, handles[-1])))


def main(client, command, env, calls):
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "the client must reach nothing else"
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, _SET_FLAGS, struct.pack("16sH22x", b"lo", _UP))
    script = Script({"claude-code": Anthropic, "codex": OpenAI, "gemini": Google}[client](), calls)
    with serving(script) as url:
        command, env = json.loads(json.dumps([command, env]).replace(URL, url))
        done = subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=240)
    print(json.dumps({"tools": script.tools, "results": script.results, "said": done.stdout + done.stderr}))


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
