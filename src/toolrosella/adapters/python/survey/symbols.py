"""From the guest's findings to symbols."""

import re
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from toolrosella.adapters.python.analysis.docstrings import Docstring, parse_docstring
from toolrosella.adapters.python.analysis.parameters import described
from toolrosella.adapters.python.survey import signatures
from toolrosella.adapters.python.survey.findings import FoundCallable, Inventory
from toolrosella.adapters.python.survey.manual import Manual
from toolrosella.adapters.python.survey.naming import PublicPaths
from toolrosella.toolkit.findings import CodeReport, Parameter, Symbol
from toolrosella.toolkit.model import Effects

MAX_DOCUMENTATION = 6000
DEPRECATED = "Its authors have deprecated it."
_MOST_HEIRS_NAMED = 5
_FEW = 3
_ANY_ARGUMENTS = [Parameter(name="args", kind="var_positional"), Parameter(name="kwargs", kind="var_keyword")]


class SymbolMaker:
    def __init__(self, source: Path, report: CodeReport, findings: Inventory) -> None:
        self._findings = findings
        self._names = PublicPaths(findings, report)
        self._stubs = signatures.Stubs(source)
        self._files = {module.name: module.file for module in report.modules}
        self._manual = Manual(source)
        things = ((paths[0], findings.things[identity]) for identity, paths in self._names.paths.items())
        self._members = {f"enum:{path}": thing.choices for path, thing in things if thing.choices}

    def symbols(self) -> list[Symbol]:
        return [*_without_copies(_told_apart(list(self._functions_and_classes()))), *self._methods()]

    def _functions_and_classes(self) -> Iterator[Symbol]:
        things = (self._findings.things[identity] for identity in self._names.paths)
        for thing in sorted(
            things, key=lambda thing: (-self._names.weight(thing), thing.identity.rpartition(".")[0] != thing.module)
        ):
            if thing.choices is None and not thing.abstract:
                yield self._symbol(thing, self._names.paths[thing.identity], "")

    def _methods(self) -> Iterator[Symbol]:
        for cls in self._findings.classes.values():
            for name, method in cls.methods.items():
                owners = [
                    path for owner in self._names.owners(cls.name, name) for path in self._names.paths[owner.identity]
                ]
                if owners:
                    paths = [f"{owner}.{each}" for each in (name, *method.synonyms) for owner in owners]
                    synonyms = [f"{cls.name}.{each}" for each in method.synonyms]
                    yield self._symbol(method, list(dict.fromkeys(paths + synonyms)), owners[0])

    def _symbol(self, thing: FoundCallable, paths: list[str], owner: str) -> Symbol:
        signature = self._signature(thing, paths[0], owner)
        if not parse_docstring(thing.doc[:400]).summary and (entry := self._manual.entry(paths[0], bool(owner))):
            thing = replace(thing, doc=f"{entry}\n\n{thing.doc}".strip())
        doc = _documentation(thing, {parameter.name for parameter in signature})
        name = paths[0].rpartition(".")[2]
        is_compiled_getter = not thing.line and bool(owner) and bool(re.match(r"(?i)[gs]et", name)) and not signature
        own_docs = (
            [thing.doc, *thing.more_docs[:1]] if not doc.parameters or thing.kind == "constructor" else [thing.doc]
        )
        return Symbol(
            target=paths[0],
            kind=thing.kind,
            worker="python",
            identity=thing.identity,
            aliases=paths[1:],
            owner=owner,
            needs_self=thing.needs_self,
            parameters=[self._with_members(p) for p in described(signature, doc.parameters, self._names.class_form)],
            summary=doc.summary or " ".join(thing.comments.split()) or self._manual.sentence(name),
            returns=doc.returns,
            documentation="\n\n".join(filter(None, own_docs))[:MAX_DOCUMENTATION],
            file=self._files.get(thing.module, ""),
            line=thing.line,
            binding={"parameters": [[parameter.name, parameter.kind] for parameter in signature]},
            does_work=thing.kind != "constructor" and not thing.trivial and not is_compiled_getter,
            effects=Effects(network=thing.network, processes=thing.processes),
            notes=([DEPRECATED] if doc.deprecated else []) + self._shared_with(thing, owner),
        )

    def _shared_with(self, method: FoundCallable, owner: str) -> list[str]:
        """A method that is offered under one subclass serves the others too."""
        definer, _, name = method.identity.rpartition(".")
        others = self._names.other_heirs(definer, name, owner) if method.kind == "method" else []
        some = ", ".join(others[:_MOST_HEIRS_NAMED]) + (" and others" if len(others) > _MOST_HEIRS_NAMED else "")
        return [f"`self` may also be the handle of one of: {some}."] if others else []

    def _with_members(self, parameter: Parameter) -> Parameter:
        """The members of an enumeration are its choices."""
        members = [name for form in parameter.takes for name in self._members.get(form, ())]
        return replace(parameter, schema={"examples": members} | parameter.schema) if members else parameter

    def _signature(self, thing: FoundCallable, path: str, owner: str) -> list[Parameter]:
        real = thing.parameters
        if real is not None and (thing.line or not real or any(not p.kind.startswith("var_") for p in real)):
            return _tentative(real) if thing.compiled else real
        name = path.rpartition(".")[2]
        stub = (name, "__init__") if thing.kind == "constructor" else (owner and thing.identity.split(".")[-2], name)
        written = signatures.from_docstring(name, thing.doc, thing.kind == "method")
        if written is None:
            written = self._stubs.parameters(*stub)
        return (real or _ANY_ARGUMENTS) if written is None else _tentative(written)


def _tentative(written: list[Parameter]) -> list[Parameter]:
    """What is written of compiled code may be out of date, so nothing is required and any key may be tried."""
    named = [replace(parameter, required=False) for parameter in written if parameter.kind != "var_keyword"]
    return [*named, _ANY_ARGUMENTS[1]] if written else []


def _documentation(thing: FoundCallable, names: set[str]) -> Docstring:
    doc = parse_docstring(thing.doc, names)
    for index, text in enumerate(thing.more_docs):
        more = parse_docstring(text, names)
        doc.summary = doc.summary or more.summary
        wanted = {name: each for name, each in more.parameters.items() if index == 0 or name in names}
        doc.parameters = wanted | doc.parameters
    return doc


def _told_apart(symbols: list[Symbol]) -> list[Symbol]:
    """Callable objects of one class all have its docstring, so only their names say what each does."""
    names: dict[str, set[str]] = {}
    for symbol in symbols:
        names.setdefault(symbol.documentation, set()).add(symbol.target.rpartition(".")[2])
    return [
        replace(each, summary=f"{_module_and_name(each)}. {each.summary}")
        if each.kind == "function" and each.summary and each.documentation and len(names[each.documentation]) > _FEW
        else each
        for each in symbols
    ]


def _module_and_name(symbol: Symbol) -> str:
    return " ".join(max((path.split(".") for path in (symbol.target, *symbol.aliases)), key=len)[-2:])


def _without_copies(symbols: list[Symbol]) -> Iterator[Symbol]:
    """Marks the functions that repeat a better-known one in another module, with units or for arrays, say."""
    originals: dict[tuple[str, str], Symbol] = {}
    for symbol in symbols:
        key = (symbol.target.rpartition(".")[2], symbol.summary)
        original = originals.setdefault(key, symbol) if symbol.documentation else symbol
        if original is symbol:
            yield symbol
        else:
            yield replace(symbol, does_work=False, notes=[*symbol.notes, f"A variant of {original.target}."])
