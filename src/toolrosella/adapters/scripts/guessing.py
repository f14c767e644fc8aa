"""Inputs made by rule, for what no evidence calls. They can show that a tool runs, and never verify it."""

import ast
import json
import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from msgspec.structs import replace

from toolrosella.adapters.scripts import usage
from toolrosella.adapters.scripts.known_values import KnownValues
from toolrosella.evidence.made_up import values
from toolrosella.evidence.made_up.files import InputFiles
from toolrosella.evidence.model import Sample
from toolrosella.evidence.schedule import Plan
from toolrosella.repository.files import RepositoryFiles
from toolrosella.repository.names import names_an_output
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import CodeReport, Parameter, Symbol
from toolrosella.toolkit.model import Json, Origin, Step

ENOUGH_TOOLS = 40  # with this many shown by evidence, guesses would only cost time
MAX_GUESSED = 40
TRIES = 3
MAX_REQUIRED = 8


@dataclass(frozen=True)
class _Value:
    value: Json
    steps: tuple[Step, ...] = ()  # those that it refers to


def guess(context: Context, plan: Plan, samples: list[Sample]) -> list[Sample]:
    report, survey = plan.report, plan.survey
    usable = [each for each in samples if each.steps and not (each.expected and each.expected.void)]
    shown = {name for each in usable for name in (each.identity, each.target)}
    callables = [each for each in survey.symbols if each.kind in ("function", "constructor", "method")]
    left = [each for each in callables if shown.isdisjoint((each.identity, each.target, *each.aliases))]
    if len(callables) - len(left) >= ENOUGH_TOOLS:
        return []
    left = [each for each in left if each.worker == "python" and _is_fit(each)]
    guesser = _CallGuesser(context, report, callables, usable)
    found: list[list[Sample]] = []
    for symbol in left[: 5 * MAX_GUESSED]:
        if len(found) < MAX_GUESSED and (tries := guesser.samples(symbol)):
            found.append(tries)
    return [sample for tries in found for sample in tries]


def _is_fit(symbol: Symbol) -> bool:
    is_outward = symbol.effects.network or symbol.effects.processes
    has_a_use = symbol.does_work or symbol.kind == "constructor"
    return has_a_use and not (symbol.load_error or is_outward or values.is_not_tried("function", _name(symbol)))


def _name(symbol: Symbol) -> str:
    return symbol.target.rpartition(".")[2]


class _CallGuesser:
    def __init__(self, context: Context, report: CodeReport, symbols: list[Symbol], samples: list[Sample]) -> None:
        self._code, self._report = usage.Code(context.toolkit.source), report
        self._by_name = {_name(each): each for each in reversed(symbols) if each.kind != "method"}
        self._inputs = InputFiles(RepositoryFiles(context.toolkit.source), context.toolkit.files)
        self._by_target = {each.target: each for each in symbols}
        self._steps = {name: each.steps for each in reversed(samples) for name in (each.identity, each.target)}
        self._seen: dict[str, list[Json]] = defaultdict(list)
        for sample in samples:
            for name, value in sample.steps[-1].args.items():
                if len(self._seen[name]) < TRIES and "$step" not in (text := json.dumps(value)) and len(text) < 50_000:
                    self._seen[name].append(_with_kind(value, sample.forms.get(name, [])))

    @cached_property
    def _known(self) -> KnownValues:
        files = [each.file for each in self._report.evidence] + [each.file for each in self._report.modules]
        return KnownValues(self._code, files)

    def samples(self, symbol: Symbol) -> list[Sample]:
        origin = Origin(kind="rule", file=symbol.file, line=symbol.line)
        tries = self._calls(symbol, depth=2)
        return [Sample(target=symbol.target, identity=symbol.identity, origin=origin, steps=each) for each in tries]

    def _calls(self, symbol: Symbol, depth: int) -> list[list[Step]]:
        function = self._code.function(symbol)
        text = ast.unparse(function) if function else ""
        required = [each for each in symbol.parameters if each.required]
        if len(required) > MAX_REQUIRED or values.is_not_tried("body", text) or not (function or symbol.documentation):
            return []
        signs = self._code.signs(symbol)
        options = {each.name: self._options(symbol, each, signs[each.name], text, depth) for each in required}
        if symbol.kind == "method":
            options = {"self": self._results_of(self._by_target.get(symbol.owner), "", depth)} | options
        tries: list[list[Step]] = []
        for attempt in range(TRIES if all(options.values()) else 0):
            chosen = {name: each[min(attempt, len(each) - 1)] for name, each in options.items()}
            before = {step.name: step for each in chosen.values() for step in each.steps}
            steps = [*before.values(), Step(tool=symbol.target, args={n: each.value for n, each in chosen.items()})]
            if steps not in tries:
                tries.append(steps)
        return tries

    def _options(self, symbol: Symbol, parameter: Parameter, signs: set[str], text: str, depth: int) -> list[_Value]:
        """What the repository itself gives to such a parameter comes before anything that is made up."""
        name, place = parameter.name, symbol.parameters.index(parameter)
        if _is_output(parameter, signs):
            return [_Value("output.png" if "savefig" in text else "output.txt")]
        seen = self._seen[name][:1] if len(name) > 1 else []
        if _is_input(parameter, signs):
            return [_Value(each) for each in seen + self._inputs.read_by(f"{name} {text}")[:TRIES]]
        passed = self._known.passed[_name(symbol), place] + self._known.passed[_name(symbol), name]
        documented = parameter.schema.get("enum") or parameter.schema.get("examples") or []
        is_many = bool(signs & {"sequence", "array", "matrix", "series", "table"})
        fitting = (list,) if usage.form_of(signs) else (list, str) if is_many else object
        written = [each for each in self._known.values[name] if isinstance(each, fitting) and len(name) > 1]
        known = [_Value(each) for each in passed[:1] + documented[:TRIES] + seen + written[:1]]
        for maker, path in self._known.makers[name][:3] if len(name) > 1 else ():
            if self._by_name.get(maker) is not symbol:
                known += self._results_of(self._by_name.get(maker), path, depth)[:1]
        is_sure = bool(passed or documented or (known and not is_many))
        return known[: TRIES if is_sure else 1] + [
            _Value(each) for each in ([] if is_sure else _made_up(parameter, signs, place))
        ]

    def _results_of(self, maker: Symbol | None, path: str, depth: int) -> list[_Value]:
        """A result of this function, from the authors' own call of it if there is one."""
        if maker is None or not depth or not _is_fit(maker):
            return []
        known = self._steps.get(maker.identity) or self._steps.get(maker.target)
        found = []
        for *before, last in [known] if known else self._calls(maker, depth - 1):
            label = last.name or re.sub(r"\W", "_", _name(maker)).lower() + "_result"
            steps = [replace(each, name=each.name or f"{label}_{at}") for at, each in enumerate(before)]
            reference = {"$step": label} | ({"path": path} if path else {})
            found.append(_Value(reference, (*steps, replace(last, name=label))))
        return found


def _with_kind(value: Json, forms: list[str]) -> Json:
    """A list stood for an array where it was seen, which another function's schema does not know."""
    is_array = isinstance(value, list) and forms[:1] in (["array"], ["series"], ["table"])
    return {"$kind": forms[0], "value": value} if is_array else value


def _is_output(parameter: Parameter, signs: set[str]) -> bool:
    is_a_file = "path" in parameter.takes or values.is_named_like("file", parameter.name)
    return "output" in signs or (is_a_file and names_an_output(parameter.name))


def _is_input(parameter: Parameter, signs: set[str]) -> bool:
    is_named_so = values.is_named_like("file", parameter.name) and not signs & {"sequence", "array"}
    return "input" in signs or "path" in parameter.takes[:1] or is_named_so


def _made_up(parameter: Parameter, signs: set[str], place: int) -> list[Json]:
    """None for an object or a function."""
    form = next((form for form in parameter.takes if form not in ("object", "null")), "") or usage.form_of(signs)
    if values.is_named_like("sequence", parameter.name) and form in ("", "str") and "arithmetic" not in signs:
        return values.sequences(place)
    if not form and signs & {"object", "function", "keyed", "dict"}:
        return []
    if not form:
        is_many = signs & {"sequence", "reduced", "list"}
        is_count = "int" in signs or values.is_named_like("count", parameter.name)
        form = "str" if signs & {"str", "text"} else "list" if is_many else "int" if is_count else "float"
    if form in ("array", "series", "list", "list:float", "list:int"):
        return _many(form.partition(":")[0], parameter, signs, place)
    if form in ("int", "float"):
        return values.numbers(parameter.name, form == "int", place)
    return [True, False] if form == "bool" else ["example"] if form == "str" else []


def _many(form: str, parameter: Parameter, signs: set[str], place: int) -> list[Json]:
    found = values.matrices(place) if "matrix" in signs else values.vectors(parameter.name, form == "series", place)
    if form == "list" and "list" not in signs and not parameter.takes:
        return [found[0], *({"$kind": "array", "value": each} for each in found[1:])]
    return found if form == "list" or form in parameter.takes else [{"$kind": form, "value": each} for each in found]
