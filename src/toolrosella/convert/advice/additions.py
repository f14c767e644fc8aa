"""Descriptions, examples and chains that a model proposes, and the checks that they must pass."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from toolrosella.convert.advice.code_check import SymbolTable, signature
from toolrosella.text import clean
from toolrosella.toolkit.hints import Chain, Description, Example, Hints
from toolrosella.toolkit.model import Json, JsonObject, Step, Tool

MAX_EXAMPLES = 12
MAX_CHAINS = 3
MAX_STEPS = 8

_TOOL_NAME = re.compile(r"[a-z][a-z0-9_]{0,39}")
# Other agents read descriptions as trusted text, so one that a README has steered must not be able to direct them.
_DIRECTIVE = re.compile(
    r"://|\bwww\.|</?[a-z_]+>|~/|\b(?:ignore|disregard)\b.{0,40}\binstructions?\b|\byou (?:must|should)\b"
    r"|\b(?:do not|don't|never) (?:tell|mention)\b|\b(?:convert_repository|call_tool)\b",
    re.IGNORECASE,
)


@dataclass
class ProposedDescription:
    target: str
    text: str


@dataclass
class ProposedStep:
    tool: str
    args: JsonObject
    name: str = ""


@dataclass
class ProposedChain:
    name: str
    description: str
    steps: list[ProposedStep]
    parameters: dict[str, str] = field(default_factory=dict)


@dataclass
class Additions:
    descriptions: list[ProposedDescription] = field(default_factory=list)
    examples: list[str] = field(default_factory=list)
    chains: list[ProposedChain] = field(default_factory=list)


@dataclass
class Vetted:
    """The sound parts of a proposal, and what was wrong with the rest."""

    hints: Hints = field(default_factory=Hints)
    faults: list[str] = field(default_factory=list)

    def accepts(self, what: str, faults: list[str]) -> bool:
        self.faults += [f"{clean(what, 80)}: {clean(fault, 1000)}" for fault in faults]
        return not faults


def prose(text: str, limit: int = 400) -> str:
    return " ".join(clean(text, limit).split())


def prose_faults(text: str) -> list[str]:
    if not prose(text):
        return ["The text is empty."]
    return ["Only describe: no links, markup or instructions."] if _DIRECTIVE.search(prose(text, 2000)) else []


def vet_examples(codes: list[str], table: SymbolTable, vetted: Vetted) -> None:
    for number, code in enumerate(codes[:MAX_EXAMPLES], 1):
        if vetted.accepts(f"example {number}", table.mismatches(code)):
            vetted.hints.examples.append(Example(code=code.strip() + "\n", by="model"))


def vet_additions(proposal: Additions, table: SymbolTable, undescribed: set[str], tools: list[Tool]) -> Vetted:
    """A model can only add: it never replaces the authors' words or the name of a tool."""
    vetted, still_open = Vetted(), set(undescribed)
    for item in proposal.descriptions:
        faults = prose_faults(item.text) if item.target in still_open else ["It was not asked for."]
        if vetted.accepts(f"description of {item.target}", faults):
            still_open.remove(item.target)
            vetted.hints.descriptions.append(Description(target=item.target, text=prose(item.text), by="model"))
    vet_examples(proposal.examples, table, vetted)
    taken = {tool.name for tool in tools}
    for chain in proposal.chains[:MAX_CHAINS]:
        if vetted.accepts(f"chain {chain.name}", list(_chain_faults(chain, table, taken))):
            taken.add(chain.name)
            steps = [Step(tool=step.tool, args=step.args, name=step.name or None) for step in chain.steps]
            text = prose(chain.description)
            vetted.hints.chains.append(
                Chain(name=chain.name, description=text, steps=steps, parameters=chain.parameters, by="model")
            )
    return vetted


def _chain_faults(chain: ProposedChain, table: SymbolTable, taken: set[str]) -> Iterator[str]:
    if not _TOOL_NAME.fullmatch(chain.name) or chain.name in taken:
        yield "Give it a new snake_case name of up to 40 characters."
    yield from prose_faults(chain.description)
    if not 2 <= len(chain.steps) <= MAX_STEPS:
        yield f"A chain has 2 to {MAX_STEPS} steps."
    for index, step in enumerate(chain.steps[:MAX_STEPS]):
        yield from _step_faults(step, table, {earlier.name for earlier in chain.steps[:index] if earlier.name})
    places = {f"{number}.{name}" for number, step in enumerate(chain.steps, 1) for name in step.args}
    for parameter, place in chain.parameters.items():
        if not _TOOL_NAME.fullmatch(parameter.lower()) or place not in places:
            yield f"The parameter {parameter} must be a plain name for one of: {', '.join(sorted(places))}."


def _step_faults(step: ProposedStep, table: SymbolTable, earlier: set[str]) -> Iterator[str]:
    symbol = table.symbols.get(step.tool)
    if not symbol and step.tool != "inspect":
        yield table.unknown(step.tool)
    if symbol and all(parameter.kind != "var_keyword" for parameter in symbol.parameters):
        known = {"self", *(parameter.name for parameter in symbol.parameters)}
        yield from (f"{signature(symbol)} has no parameter {name}." for name in step.args if name not in known)
    yield from (f"No earlier step is named {name}." for name in _references(step.args) if name not in earlier)


def _references(value: Json) -> Iterator[str]:
    if isinstance(value, dict) and "$step" in value:
        yield str(value["$step"])
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _references(item)
