"""A conversation in which the model may call tools. The caller runs the loop."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from toolrosella.llm.failures import explained
from toolrosella.llm.model import SETTINGS, Model, as_data, read_prompt
from toolrosella.llm.providers import connect
from toolrosella.llm.window import Excerpt, Figure, room_of, tokens_in, too_small
from toolrosella.toolkit.model import Json, JsonObject

if TYPE_CHECKING:
    from pydantic_ai.messages import ModelRequestPart, ModelResponse, ToolCallPart
    from pydantic_ai.settings import ModelSettings


@dataclass(frozen=True)
class Offer:
    """A tool that the model may call."""

    name: str
    description: str
    schema: JsonObject
    is_needed: bool = True  # if not, it gives way where the window is small


@dataclass(frozen=True)
class ModelCall:
    id: str
    tool: str
    args: JsonObject | None  # none if what the model wrote is not a JSON object


@dataclass(frozen=True)
class ModelTurn:
    text: str
    calls: list[ModelCall]
    cut_off: bool = False  # by the provider's limit on the length of one reply


class Chat:
    """One question, after a history of earlier ones. Use it as an async context manager."""

    def __init__(self, model: Model, prompt: str, offers: Sequence[Offer], history: Sequence[Json] = ()) -> None:
        self.model = model
        self._client = connect(model.name)
        from pydantic_ai.messages import ModelMessagesTypeAdapter

        self._instructions = read_prompt(prompt)
        self._offers = offers
        self._messages = ModelMessagesTypeAdapter.validate_json(json.dumps(list(history)))
        is_unsent = bool(self._messages) and self._messages[-1].kind == "request"
        self._excerpt = Excerpt(question=len(self._messages) - is_unsent)
        self._room, self._sees = 0.0, True

    async def __aenter__(self) -> Self:
        room = await room_of(self.model.name, self._client)
        if self._opening() > room / 2:
            self._offers = [offer for offer in self._offers if offer.is_needed]
        self._room = room - self._opening()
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

    def report(self, call: ModelCall, reply: JsonObject, figures: Sequence[Figure] = ()) -> None:
        """Figures are shown, and not kept in the history."""
        from pydantic_ai.messages import ToolReturnPart

        if figures and self._sees:
            self._excerpt.figures[call.id] = list(figures)
        self._add(ToolReturnPart(call.tool, as_data(reply), call.id))

    async def respond(self) -> ModelTurn:
        self.model.allowance()
        with explained(self.model.name):
            response = await self._within_its_means()
        self.model.charge(1, response.usage)
        if response.parts:
            self._messages.append(response)
        calls = [_call(part) for part in response.tool_calls]
        return ModelTurn((response.text or "").strip(), calls, response.finish_reason == "length")

    def _opening(self) -> int:
        """The tokens that every request begins with."""
        offered = json.dumps([(offer.name, offer.description, offer.schema) for offer in self._offers])
        return tokens_in(self._instructions + offered)

    async def _within_its_means(self) -> "ModelResponse":
        """Of many models, only a refusal tells how much they hold and whether they can see."""
        from pydantic_ai import exceptions as ai

        excerpt = self._excerpt
        while excerpt.fit(self._messages, self._room):
            try:
                return await self._request()
            except ai.ModelContextWindowExceededError:
                self._room = excerpt.size(self._messages) * 0.75
            except (ai.ModelRequestRejectedError, ai.ModelServerError):
                if not excerpt.figures:
                    raise
                excerpt.figures.clear()
                self._sees = False
        raise too_small(self.model.name)

    async def _request(self) -> "ModelResponse":
        from pydantic_ai.direct import model_request
        from pydantic_ai.messages import InstructionPart
        from pydantic_ai.models import ModelRequestParameters
        from pydantic_ai.tools import ToolDefinition

        parameters = ModelRequestParameters(
            instruction_parts=[InstructionPart(self._instructions)],
            function_tools=[
                ToolDefinition(name=o.name, description=o.description, parameters_json_schema=o.schema, strict=False)
                for o in self._offers
            ],
        )
        messages = self._client.prepare_messages(self._excerpt.of(self._messages))
        # Each turn repeats all that went before, which a provider's cache makes cheap.
        settings: ModelSettings = {**SETTINGS, "cache": True}
        return await model_request(self._client, messages, model_settings=settings, model_request_parameters=parameters)

    def _add(self, part: "ModelRequestPart") -> None:
        from pydantic_ai.messages import ModelRequest

        unsent = self._messages.pop() if self._messages and self._messages[-1].kind == "request" else None
        self._messages.append(ModelRequest([*unsent.parts, part] if isinstance(unsent, ModelRequest) else [part]))

    def _open_calls(self) -> list[ModelCall]:
        still_open: dict[str, ModelCall] = {}
        for part in (part for message in self._messages[-2:] for part in message.parts):
            if part.part_kind == "tool-call":
                still_open[part.tool_call_id] = _call(part)
            elif part.part_kind == "tool-return":
                still_open.pop(part.tool_call_id, None)
        return list(still_open.values())


def _call(part: "ToolCallPart") -> ModelCall:
    try:
        args = json.loads(part.args) if isinstance(part.args, str) and part.args else part.args or {}
    except (ValueError, RecursionError):
        args = None
    return ModelCall(part.tool_call_id, part.tool_name, args if isinstance(args, dict) else None)
