"""Several steps as one tool: the README's usual use (build, run, read the answer), and the chains in the hints."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from msgspec.structs import replace

from toolrosella.convert.generate.names import parameter_names
from toolrosella.convert.generate.wording import MAX_SUMMARY, class_name, one_line, sentence
from toolrosella.errors import UsageError
from toolrosella.evidence.model import Candidate, Sample
from toolrosella.runtime.values import containers
from toolrosella.toolkit.hints import Chain
from toolrosella.toolkit.model import Effects, Json, JsonObject, Origin, Step, Tool

MOST_CHAINS = 4
MOST_CALLS = 4
MOST_PARAMETERS = 24

_PREPARES = re.compile(r"(add|set|remove|append|update)(?![a-z])")
_DISPLAYS = re.compile(r"print|show|display")

Lookup = Callable[[str], Tool | None]


@dataclass
class _Joined:
    """A chain's steps and parameters, as they are gathered."""

    steps: list[Step]
    properties: JsonObject = field(default_factory=dict)
    required: list[str] = field(default_factory=list)
    example: JsonObject = field(default_factory=dict)

    def expose(self, name: str, at: int, own: str, tool: Tool | None, required: bool) -> None:
        step = self.steps[at]
        properties = _own_properties(tool) if tool else {}
        self.properties[name] = properties.get(own, {})
        if required:
            self.required.append(name)
        if own in step.args:
            self.example[name] = step.args[own]
        self.steps[at] = replace(step, args=step.args | {own: {"$arg": name}})

    def tool(self, name: str, target: str, description: str, parts: list[Tool]) -> Tool:
        names = parameter_names(list(self.properties))
        schema: JsonObject = {
            "type": "object",
            "properties": {names[own]: each for own, each in self.properties.items()},
        }
        if self.required:
            schema["required"] = [names[own] for own in self.required]
        return Tool(
            name=name,
            target=target,
            kind="chain",
            worker=parts[-1].worker if parts else "",
            description=description,
            input_schema=schema | {"additionalProperties": False},
            renamed={name: own for own, name in names.items() if name != own},
            steps=self.steps,
            score=max((part.score for part in parts), default=0) + 0.5,
            context=parts[-1].context if parts else "",
            effects=Effects(network=any(part.effects.network for part in parts)),
        )


def shows_usual_use(sample: Sample) -> bool:
    """Outside the README, only a use that goes on to read its answer is taken for a whole one."""
    kind = sample.origin.kind
    return 2 <= len(sample.steps) <= MOST_CALLS + 1 and (
        kind == "readme" or (kind, sample.target) == ("docs", "inspect")
    )


def usual_chains(shown: list[Sample], lookup: Lookup) -> list[Candidate]:
    """At most one for each tool that such a use ends in."""
    chains: dict[str, Candidate] = {}
    # A reading is the answer that the call before it was made for, and the first one shown is the main one.
    for sample in sorted(
        shown, key=lambda sample: (sample.target != "inspect", sample.origin.kind != "readme", sample.origin.line)
    ):
        calls = sample.steps[:-1] if sample.target == "inspect" else sample.steps
        if calls and calls[-1].tool not in chains and (chain := _usual_chain(sample, calls, lookup)):
            chains[calls[-1].tool] = chain
    best = sorted(chains.values(), key=lambda chain: -chain.tool.score)[:MOST_CHAINS]
    # They mostly share their first steps, so one says what the repository is for as well as all do.
    return best[:1] + [replace(chain, tool=replace(chain.tool, headline=False)) for chain in best[1:]]


def hinted_chain(chain: Chain, lookup: Lookup) -> Candidate:
    joined = _Joined(list(chain.steps))
    for name, place in chain.parameters.items():
        number, _, own = place.partition(".")
        if not (number.isdecimal() and 1 <= int(number) <= len(chain.steps) and own):
            raise UsageError(
                f"The chain {chain.name} in the hints puts its parameter {name} at {place!r}.",
                f'Write "STEP.ARGUMENT", with a step from 1 to {len(chain.steps)}.',
            )
        at = int(number) - 1
        tool = lookup(chain.steps[at].tool)
        joined.expose(name, at, own, tool, tool is None or own in _own_required(tool))
    parts = [tool for step in chain.steps if (tool := lookup(step.tool))]
    tool = joined.tool(chain.name, chain.name, sentence(one_line(chain.description, MAX_SUMMARY)), parts)
    origin = Origin(kind="model" if chain.by == "model" else "hint", file="hints.toml")
    sample = Sample(target=tool.target, origin=origin, steps=[Step(tool=tool.target, args=joined.example)])
    notes = ["A model chose its steps and wrote its description."] if chain.by == "model" else []
    return Candidate(tool=replace(tool, score=tool.score + 2, notes=notes), samples=[sample], foremost=True)


def _usual_chain(sample: Sample, calls: list[Step], lookup: Lookup) -> Candidate | None:
    tools = [tool for step in calls if (tool := lookup(step.tool))]
    reading = sample.steps[len(calls) :]
    if not sample.expected or sample.expected.void or not _is_one_use(calls, tools):
        return None
    if len(tools) == 2 and tools[0].kind == "constructor" and tools[1].kind == "method" and not reading:
        return None  # the method does this already, given its constructor's arguments as `self`
    joined = _Joined(list(sample.steps))
    for at, own, is_required in _parameters(calls, tools):
        name = f"{class_name(tools[at].target).lower()}_{own}" if own in joined.properties else own
        joined.expose(name, at, own, tools[at], is_required)
    if not joined.example:
        return None
    target = " > ".join([*(step.tool for step in calls), *(str(step.args.get("path", "")) for step in reading)])
    start = next(iter(joined.required or joined.example))
    name = f"{_short(tools[-1])}_{'and_read' if reading and start in ('args', 'df', 'data') else f'from_{start}'}"
    tool = replace(joined.tool(name, target, _description(tools, reading), tools), headline=tools[-1].headline)
    call = Step(tool=target, args=joined.example)
    return Candidate(tool=tool, samples=[replace(sample, target=target, identity="", steps=[call])], foremost=True)


def _is_one_use(steps: list[Step], tools: list[Tool]) -> bool:
    """A few different calls of the library that start from the user's input and end in work."""
    if not 2 <= len(tools) == len(steps) <= MOST_CALLS or len({tool.target for tool in tools}) < len(tools):
        return False
    gives_example_data = any(tool.kind == "function" and not step.args for step, tool in zip(steps, tools, strict=True))
    names = [class_name(tool.target) for tool in tools]
    gives_answer = tools[-1].does_work and not _PREPARES.match(names[-1])
    return gives_answer and not gives_example_data and not any(map(_DISPLAYS.match, names))


def _parameters(steps: list[Step], tools: list[Tool]) -> Iterator[tuple[int, str, bool]]:
    """Each argument that the README gives as a value, then those that it leaves to their defaults."""
    pairs = list(enumerate(zip(steps, tools, strict=True)))
    given = [(at, own) for at, (step, _) in pairs for own, value in step.args.items() if not refers_to_steps(value)]
    left = [(at, own) for at, (step, tool) in reversed(pairs) for own in _own_properties(tool) if own not in step.args]
    for at, own in given + left[: max(0, MOST_PARAMETERS - len(given))]:
        yield at, own, own in _own_required(tools[at])


def _description(tools: list[Tool], reading: list[Step]) -> str:
    parts = [*map(_short, tools), *(f"reads `{step.args.get('path', '')}`" for step in reading)]
    summary = tools[-1].description.partition("\n")[0]
    return f"{summary} {one_line('In one call, it runs ' + ', then '.join(parts), MAX_SUMMARY)}."


def _short(tool: Tool) -> str:
    return ".".join(tool.target.split(".")[-2:]) if tool.kind == "method" else class_name(tool.target)


def _own_properties(tool: Tool) -> JsonObject:
    return {tool.renamed.get(name, name): schema for name, schema in tool.input_schema["properties"].items()}


def _own_required(tool: Tool) -> set[str]:
    return {tool.renamed.get(name, name) for name in tool.input_schema.get("required", ())}


def refers_to_steps(value: Json) -> bool:
    return any(isinstance(outer, dict) and "$step" in outer for outer in containers(value))
