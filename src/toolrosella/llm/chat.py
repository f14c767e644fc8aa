"""A conversation in which the model may call tools. The caller runs the loop."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from toolrosella.llm.failures import explained
from toolrosella.llm.model import SETTINGS, Model, as_data, read_prompt
from toolrosella.llm.providers import connect
from toolrosella.toolkit.model import Json, JsonObject

if TYPE_CHECKING:
    from pydantic_ai.messages import ModelRequestPart, ToolCallPart


@dataclass(frozen=True)
class Offer:
    """A tool that the model may call."""

    name: str
    description: str
    schema: JsonObject


@dataclass(frozen=True)
class Call:
    id: str
    tool: str
    args: JsonObject | None  # none if what the model wrote is not a JSON object


@dataclass(frozen=True)
class Turn:
    text: str
    calls: list[Call]
    cut_off: bool = False  # by the provider's limit on the length of one reply


class Chat:
    """One growing list of messages. Use it as an async context manager."""

    def __init__(self, model: Model, prompt: str, offers: Sequence[Offer], history: Sequence[Json] = ()) -> None:
        self.model = model
        self._client = connect(model.name)
        from pydantic_ai.messages import ModelMessagesTypeAdapter

        self._instructions = read_prompt(prompt)
        self._offers = offers
        self._messages = ModelMessagesTypeAdapter.validate_json(json.dumps(list(history)))

    async def __aenter__(self) -> Self:
        await self._client.__aenter__()
        return self

    async def __aexit__(self, *error: object) -> None:
        await self._client.__aexit__(None, None, None)

    def history(self) -> list[Json]:
        """The messages as JSON, from which another Chat can go on."""
        from pydantic_ai.messages import ModelMessagesTypeAdapter

        return list(ModelMessagesTypeAdapter.dump_python(self._messages, mode="json"))

    def say(self, text: str, data: JsonObject | None = None) -> None:
        """Add the user's words. Calls that an interruption left open are closed first, as the APIs demand."""
        from pydantic_ai.messages import UserPromptPart

        for call in self._open_calls():
            self.report(call, {"error": {"type": "Interrupted", "message": "This call did not finish."}})
        self._add(UserPromptPart(f"{text}\n\nData: {as_data(data)}" if data else text))

    def report(self, call: Call, reply: JsonObject) -> None:
        from pydantic_ai.messages import ToolReturnPart

        self._add(ToolReturnPart(call.tool, as_data(reply), call.id))

    async def respond(self) -> Turn:
        from pydantic_ai.direct import model_request
        from pydantic_ai.messages import InstructionPart
        from pydantic_ai.models import ModelRequestParameters
        from pydantic_ai.tools import ToolDefinition

        self.model.allowance()
        parameters = ModelRequestParameters(
            instruction_parts=[InstructionPart(self._instructions)],
            function_tools=[
                ToolDefinition(name=o.name, description=o.description, parameters_json_schema=o.schema, strict=False)
                for o in self._offers
            ],
        )
        with explained(self.model.name):
            messages = self._client.prepare_messages(self._messages)
            response = await model_request(
                self._client, messages, model_settings=SETTINGS, model_request_parameters=parameters
            )
        self.model.charge(1, response.usage)
        if response.parts:
            self._messages.append(response)
        calls = [_call(part) for part in response.tool_calls]
        return Turn((response.text or "").strip(), calls, response.finish_reason == "length")

    def _add(self, part: "ModelRequestPart") -> None:
        from pydantic_ai.messages import ModelRequest

        unsent = self._messages.pop() if self._messages and self._messages[-1].kind == "request" else None
        self._messages.append(ModelRequest([*unsent.parts, part] if isinstance(unsent, ModelRequest) else [part]))

    def _open_calls(self) -> list[Call]:
        still_open: dict[str, Call] = {}
        for part in (part for message in self._messages[-2:] for part in message.parts):
            if part.part_kind == "tool-call":
                still_open[part.tool_call_id] = _call(part)
            elif part.part_kind == "tool-return":
                still_open.pop(part.tool_call_id, None)
        return list(still_open.values())


def _call(part: "ToolCallPart") -> Call:
    try:
        args = json.loads(part.args) if isinstance(part.args, str) and part.args else part.args or {}
    except (ValueError, RecursionError):
        args = None
    return Call(part.tool_call_id, part.tool_name, args if isinstance(args, dict) else None)
