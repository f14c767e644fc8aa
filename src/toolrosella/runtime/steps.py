"""Lists of steps: reading them, resolving `$step`, running them."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from pathlib import Path

import msgspec

from toolrosella.errors import UsageError
from toolrosella.guests.protocol.values import rewrite
from toolrosella.runtime.calls import CallError, Reply
from toolrosella.runtime.values import containers
from toolrosella.text import read_users_file
from toolrosella.toolkit.model import Json, JsonObject, Step

MAX_STEPS_BYTES = 64 << 20
MAX_CHAIN_DEPTH = 8
MAX_MAPPED_STEPS = 100
Perform = Callable[[Step, JsonObject], Awaitable[Reply]]  # a step, and its arguments resolved
_FORM = 'A step looks like {"tool": "NAME", "args": {...}, "as": "LABEL"}.'


def resolve(args: JsonObject, replies_by_name: Mapping[str, JsonObject]) -> JsonObject:
    """Arguments with each `$step` replaced, given the structured content of the earlier replies."""

    def live(value: Json) -> Json:
        if not _is_reference(value):
            return value
        name = value["$step"]
        if name in own:
            return dict(value)
        if not isinstance(name, str) or name not in replies_by_name:
            earlier = ", ".join(replies_by_name) or "none"
            raise CallError("UnknownStep", f"No earlier step is named {name!r}. Named with `as` so far: {earlier}.")
        if extra := set(value) - {"$step", "path"}:
            raise CallError("InvalidArguments", f"`$step` takes only `path` beside it, not {min(extra)!r}.")
        reply = replies_by_name[name]
        whole = reply.get("handle") or reply.get("result")
        return {"$kind": "part", "value": whole, "path": value["path"]} if value.get("path") else whole

    if not any(_is_reference(outer) for outer in containers(args)):
        return args
    # Steps that are themselves an argument, as those of a map are, have names of their own.
    own = [outer["as"] for outer in containers(args) if isinstance(outer, dict) and {"tool", "as"} <= outer.keys()]
    return {name: rewrite(value, live) for name, value in args.items()}


async def run_steps(steps: Sequence[Step], perform: Perform) -> list[Reply]:
    """The replies in order, up to and including the first failure."""
    replies: list[Reply] = []
    named: dict[str, JsonObject] = {}
    for step in steps:
        try:
            replies.append(await perform(step, resolve(step.args, named)))
        except CallError as error:
            replies.append(error.reply())
        if replies[-1].failed:
            break
        if step.name is not None:
            named[step.name] = replies[-1].content
    return replies


def joined(replies: list[Reply]) -> Reply:
    """The last reply of a chain, with the files, figures and warnings of the earlier ones."""
    last = replies[-1]
    for key in ("files", "warnings", "tables"):
        items = [item for reply in replies for item in reply.content.get(key, ())]
        if items and len(str(items)) < 3000:
            last.content[key] = [item for position, item in enumerate(items) if item not in items[:position]]
    last.images = next((reply.images for reply in reversed(replies) if reply.images), [])
    return last


def with_arguments(steps: Sequence[Step], args: JsonObject) -> list[Step]:
    """A chain's steps with each `$arg` filled in. A key whose argument is absent is left out."""

    def absent(value: Json) -> bool:
        return isinstance(value, dict) and "$arg" in value and value["$arg"] not in args

    def filled(value: Json) -> Json:
        if isinstance(value, dict) and "$arg" in value:
            return args.get(value["$arg"])
        if isinstance(value, dict):
            return {key: filled(item) for key, item in value.items() if not absent(item)}
        return [filled(item) for item in value] if isinstance(value, list) else value

    return [msgspec.structs.replace(step, args=filled(step.args)) for step in steps]


def read_steps(path: Path) -> list[Step]:
    text = read_users_file(
        path,
        MAX_STEPS_BYTES,
        if_unreadable="Give a JSON file with a list of steps.",
        if_too_large="Pass large data as files.",
    )
    return as_steps(parse_json(text, str(path)))


def as_steps(value: Json) -> list[Step]:
    if not isinstance(value, (list, tuple)):
        raise UsageError("Steps must be a JSON list.", _FORM)
    steps = []
    for number, item in enumerate(value, 1):
        if isinstance(item, dict) and (extra := set(item) - {"tool", "args", "as"}):
            raise UsageError(f"Step {number} has an unknown key {min(extra)!r}.", _FORM)
        try:
            steps.append(item if isinstance(item, Step) else msgspec.convert(item, Step))
        except (msgspec.ValidationError, RecursionError) as error:
            raise UsageError(f"Step {number} is malformed: {error}.", _FORM) from None
    return steps


def steps_of(args: JsonObject) -> list[Step]:
    """Those that the arguments of a map ask for."""
    if ("tool" in args) == ("steps" in args) or ("steps" in args and "args" in args):
        raise CallError("InvalidArguments", "map takes either `tool` with `args`, or `steps`.")
    try:
        steps = as_steps(args["steps"]) if "steps" in args else [Step(tool=args["tool"], args=args.get("args", {}))]
    except UsageError as error:
        raise CallError("InvalidArguments", f"map: {error}") from None
    if not 0 < len(steps) <= MAX_MAPPED_STEPS:
        raise CallError("InvalidArguments", f"map takes from 1 to {MAX_MAPPED_STEPS} steps.")
    return steps


def parse_json(text: str, source: str) -> Json:
    """JSON as people write it: bare NaN and Infinity become their usual strings, and a repeated key is refused."""
    import json

    def unique(pairs: list[tuple[str, Json]]) -> JsonObject:
        if len(found := dict(pairs)) < len(pairs):
            keys = [key for key, _ in pairs]
            raise UsageError(f"{source} gives {max(found, key=keys.count)!r} twice in one object.", "Keep one.")
        return found

    try:
        return json.loads(text, parse_constant=str, parse_float=_finite, object_pairs_hook=unique)
    except ValueError as error:
        raise UsageError(f"{source} is not valid JSON: {error}.", "Mend it there.") from None
    except RecursionError:
        raise UsageError(f"{source} is nested too deeply.", "Flatten it.") from None


def _finite(text: str) -> float:
    if abs(number := float(text)) == float("inf"):
        raise ValueError(f"{text} is too large for a float")
    return number


def _is_reference(value: Json) -> bool:
    return isinstance(value, dict) and "$step" in value
