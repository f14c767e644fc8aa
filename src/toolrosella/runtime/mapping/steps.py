"""What is done for each item, checked once where it can be and for each item where it must."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from toolrosella.guests.protocol.values import rewrite
from toolrosella.runtime.builtins import BUILT_IN, IN_THE_PROCESS
from toolrosella.runtime.calls import CallError
from toolrosella.runtime.performing import message_for
from toolrosella.runtime.steps import MAX_CHAIN_DEPTH, resolve, with_arguments
from toolrosella.runtime.validation import Validator, suggestion
from toolrosella.runtime.values import containers
from toolrosella.toolkit.model import Json, JsonObject, Step, Tool

Lookup = Callable[[str, int], Awaitable[tuple[Tool, Validator]]]  # a name, and its depth in chains


@dataclass
class Template:
    tool: Tool
    validator: Validator
    args: JsonObject  # with `$item` in it, and the handles of earlier steps
    message: JsonObject


@dataclass
class Templates:
    """A chain stands here as its steps. Its own arguments are still checked."""

    calls: list[Template] = field(default_factory=list)
    chains: list[tuple[Validator, JsonObject]] = field(default_factory=list)

    @property
    def tools(self) -> list[Tool]:
        return [each.tool for each in self.calls]

    async def add(self, steps: list[Step], lookup: Lookup, depth: int = 0) -> None:
        named: dict[str, JsonObject] = {}
        for step in steps:
            if step.tool in BUILT_IN and step.tool not in IN_THE_PROCESS:
                raise CallError("InvalidArguments", f"map: {step.tool} cannot be one of its steps.")
            (tool, validator), args = await lookup(step.tool, depth), resolve(step.args, named)
            if tool.kind != "chain":
                self.calls.append(Template(tool, validator, args, message_for(tool)))
            elif depth < MAX_CHAIN_DEPTH and tool.steps:
                self.chains.append((validator, args))
                await self.add(with_arguments(tool.steps, args), lookup, depth + 1)
            else:
                raise CallError("ToolUnavailable", f"The chain {tool.name} has no steps, or calls itself.")
            if step.name is not None:
                self.calls[-1].message["keep"] = True
                named[step.name] = {"handle": self.calls[-1].message["handle"]}

    def checked_for(self, item: JsonObject) -> list[JsonObject]:
        for validator, args in self.chains:
            validator.check(filled(args, item))
        return [each.validator.check(filled(each.args, item)) for each in self.calls]


def refuse_unknown_fields(steps: list[Step], names: list[str]) -> None:
    for outer in containers([step.args for step in steps]):
        if isinstance(outer, dict) and "$item" in outer and (len(outer) > 1 or outer["$item"] not in names):
            cause = f"map: {str(outer)[:200]} names no field of the items.{suggestion(str(outer['$item']), names)}"
            raise CallError(
                "InvalidArguments", f'{cause} Write {{"$item": NAME}}, with one of: {", ".join(names[:50])}.'
            )


def filled(args: JsonObject, item: JsonObject) -> JsonObject:
    def value_of(value: Json) -> Json:
        return item[value["$item"]] if isinstance(value, dict) and "$item" in value else value

    return {name: rewrite(value, value_of) for name, value in args.items()}
