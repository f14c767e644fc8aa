"""What a conversion asks of a model."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import msgspec

from toolrosella.convert.advice import additions
from toolrosella.convert.advice.additions import Additions, Vetted, prose
from toolrosella.convert.advice.code_check import SymbolTable, signature
from toolrosella.convert.advice.repairing import RepairConversation, is_proved
from toolrosella.convert.passes import Pass
from toolrosella.convert.rounds import Rounds
from toolrosella.errors import ToolRosellaError
from toolrosella.llm import MalformedAnswer, Model
from toolrosella.text import clean
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import CodeReport, Symbol
from toolrosella.toolkit.hints import Description, Fix, Hints
from toolrosella.toolkit.model import JsonObject, Tool

T = TypeVar("T")

WHOLE_TOOLKIT = "*"  # the target of the description that summarises the repository
SHOWN = 30
IMPORTANT = 60  # how far down the ranking a tool is worth a model's time


@dataclass
class _Summary:
    summary: str


class Adviser:
    """No method raises for a model's or DeepWiki's failure: it advises nothing, and says why in `notes`."""

    def __init__(self, model: Model, *, deepwiki: bool = False) -> None:
        self.notes: list[str] = []
        self._model = model
        self._deepwiki = deepwiki
        self._given_up = False

    @property
    def model_name(self) -> str:
        return self._model.name

    @property
    def usage(self) -> dict[str, int]:
        return self._model.usage

    def summarise(self, context: Context, reports: Sequence[CodeReport], hints: Hints) -> list[Fix]:
        """A description of WHOLE_TOOLKIT, unless the hints have one."""
        if any(description.target == WHOLE_TOOLKIT for description in hints.descriptions):
            return []

        def vet(answer: _Summary) -> Vetted:
            vetted = Vetted()
            if vetted.accepts("summary", additions.prose_faults(answer.summary)):
                text = prose(answer.summary, 800)
                vetted.hints.descriptions.append(Description(target=WHOLE_TOOLKIT, text=text, by="model"))
            return vetted

        data = {"code_reports": [_outline(report) for report in reports]} | self._outside_view(context)
        return self._advise(context, "summarise", data, _Summary, vet, "it summarised the code report")

    def improve(
        self,
        context: Context,
        reports: Sequence[CodeReport],
        symbols: Sequence[Symbol],
        tools: list[Tool],
        hints: Hints,
    ) -> list[Fix]:
        """Descriptions, examples and chains for the best of `tools`, which have their statuses."""
        table = SymbolTable(reports, symbols)
        best = [(tool, table.symbols[tool.target]) for tool in tools[:IMPORTANT] if tool.target in table.symbols]
        described = {description.target for description in hints.descriptions}
        undescribed = [s for tool, s in best if not s.summary and tool.target not in described][:SHOWN]
        # A rule's made-up inputs show that a tool runs, but not how it is used.
        lacking = [(tool, s) for status in ("untested", "ran") for tool, s in best if tool.status == status]
        python = [s for tool, s in lacking if tool.worker == "python" and tool.does_work and not _hinted(s, hints)]
        working = [] if hints.chains else [tool for tool, _ in best if tool.example][:SHOWN]
        if not (undescribed or python or len(working) > 1):
            return []
        owners = [table.symbols[s.owner] for s in python[: additions.MAX_EXAMPLES] if s.owner in table.symbols]
        data = {
            "repository": [clean(report.summary, 500) for report in reports],
            "undescribed": [_shown(symbol) for symbol in undescribed],
            "without_evidence": [_shown(symbol) for symbol in python[: additions.MAX_EXAMPLES]],
            "their_classes": list(dict.fromkeys(clean(signature(owner), 500) for owner in owners)),
            "working": [_shown_working(tool, table.symbols[tool.target]) for tool in working],
        }
        wanted = {symbol.target for symbol in undescribed}

        def vet(answer: Additions) -> Vetted:
            return additions.vet_additions(answer, table, wanted, tools)

        return self._advise(context, "improve", data, Additions, vet, "it added descriptions, examples or chains")

    def repair(self, context: Context, rounds: Rounds, given: Hints, made: Pass) -> Pass:
        """The best pass that the model reaches from `made`. It leaves the `given` hints as they are."""
        if is_proved(made) or any(each.kind in ("index_unreachable", "source") for each in made.problems):
            return made
        if not context.sandbox:
            self.notes.append("The model was not asked to repair, since its code would run with no sandbox.")
            return made
        conversation = RepairConversation(context, rounds, given, made)
        context.progress("repair", f"asking {self._model.name}")
        try:
            conversation.hold(self._model)
        except ToolRosellaError as error:
            self._go_on_without(error)
        return conversation.outcome()

    def _go_on_without(self, error: ToolRosellaError) -> None:
        self._given_up = not isinstance(error, MalformedAnswer)
        self.notes.append(f"{error} The conversion went on without more of its advice.")

    def _advise(
        self,
        context: Context,
        prompt: str,
        data: Mapping[str, object],
        shape: type[T],
        vet: Callable[[T], Vetted],
        reason: str,
    ) -> list[Fix]:
        # Half of what is left, so that a slow model leaves the conversion time to finish.
        seconds = (context.deadline - time.monotonic()) / 2
        if self._given_up or seconds <= 0:
            return []
        context.progress("advice", f"asking {self._model.name} to {prompt}")
        try:
            answer = self._model.ask(prompt, data, shape, lambda answer: vet(answer).faults, seconds=seconds)
        except ToolRosellaError as error:
            self._go_on_without(error)
            return []
        vetted = vet(answer)
        self.notes += [f"Not taken from the model: {clean(fault, 300)}" for fault in vetted.faults[:10]]
        return [Fix(reason=f"By a model: {reason}", hints=vetted.hints)] if vetted.hints != Hints() else []

    def _outside_view(self, context: Context) -> JsonObject:
        if not self._deepwiki:
            return {}
        from toolrosella.convert.advice.deepwiki import deepwiki_view

        context.progress("advice", "asking DeepWiki")
        try:
            return {"deepwiki": deepwiki_view(context.source)}
        except ToolRosellaError as error:
            self.notes.append(str(error))
            return {}


def _hinted(symbol: Symbol, hints: Hints) -> bool:
    call = symbol.target.rpartition(".")[2] + "("
    return any(call in example.code for example in hints.examples)


def _outline(report: CodeReport) -> JsonObject:
    prominent = sorted(report.symbols, key=lambda symbol: -report.prominence.get(symbol.target, 0.0))
    return {
        "language": report.language,
        "summary": clean(report.summary, 1500),
        "modules": [
            {"name": module.name, "role": module.role, "summary": clean(module.summary, 150), "uses": module.calls[:6]}
            for module in report.modules[: 2 * SHOWN]
        ],
        "symbols": [clean(f"{symbol.target}: {symbol.summary}", 200) for symbol in prominent[: 2 * SHOWN]],
    }


def _shown(symbol: Symbol) -> JsonObject:
    documentation = clean(symbol.documentation or symbol.summary, 800)
    return {"target": symbol.target, "signature": clean(signature(symbol), 500), "documentation": documentation}


def _shown_working(tool: Tool, symbol: Symbol) -> JsonObject:
    example = clean(msgspec.json.encode(tool.example).decode(), 800)
    return _shown(symbol) | {"documentation": clean(symbol.summary, 200), "example": example}
