"""Signatures of compiled code, from the start of its docstring or from stub files."""

import ast
import re
from functools import cached_property
from pathlib import Path

from toolrosella.adapters.python.analysis.forms import split_outside_brackets
from toolrosella.adapters.python.analysis.static import parameters_of
from toolrosella.repository.about import read_text, source_files
from toolrosella.repository.scan import parse_or_none
from toolrosella.toolkit.findings import Parameter

_ENTRY = re.compile(
    r"(?P<stars>\*{0,2})(?:\((?P<boost>[\w.]+)\)|(?P<c_type>(?:[\w.]+[ *]+)+))?(?P<name>[^\W\d]\w*)"
    r"(?: *: *(?P<annotation>[^=]+?))?(?: *= *(?P<default>.+))?"
)


def from_docstring(name: str, doc: str, is_method: bool) -> list[Parameter] | None:
    """`name(a, b=1[, c])` as CPython, Cython, pybind11 and Boost write it. None unless there is just one."""
    pattern = rf"(?m)^(?:\d\. )?(?:[\w.]+\.)?{re.escape(name)}\( *((?:[^()]|\([^()]*\)){{0,3000}})\)"
    found = list(re.finditer(pattern, doc))
    if not found or found[0].start() > 0 or len({match[1] for match in found}) > 1:
        return None
    text = " ".join(found[0][1].split())
    # Brackets around a comma mark optional parameters, not a list.
    text = re.sub(r"\[ ?,|, ?\[(?=[^\W\d])|^\[", ", ", text)
    for _ in range(text.count("]") - text.count("[")):
        text = "".join(text.rsplit("]", 1))
    parameters = _parameters(split_outside_brackets(text, (",",)))
    has_self = parameters and (parameters[0].name in ("self", "cls") or (is_method and parameters[0].name == "arg1"))
    return parameters[1:] if parameters and has_self else parameters


def _parameters(entries: list[str]) -> list[Parameter] | None:
    parameters: list[Parameter] = []
    keywords_only = False
    for entry in entries:
        match = _ENTRY.fullmatch(entry.removeprefix("$"))
        if entry in ("*", "/", "..."):
            keywords_only |= entry == "*"
        elif not match:
            return None
        elif match["stars"]:
            keywords_only = True
            parameters.append(
                Parameter(name=match["name"], kind="var_keyword" if match["stars"] == "**" else "var_positional")
            )
        else:
            declared = match["annotation"] or match["boost"] or match["c_type"] or ""
            parameters.append(
                Parameter(
                    name=match["name"],
                    kind="keyword" if keywords_only else "normal",
                    default=match["default"] or "",
                    documented_type=declared.strip(" *"),
                )
            )
    return parameters if len({parameter.name for parameter in parameters}) == len(parameters) else None


class Stubs:
    """The repository's `.pyi` files, parsed when first needed."""

    def __init__(self, source: Path) -> None:
        self._source = source

    def parameters(self, owner: str, name: str) -> list[Parameter] | None:
        """`owner` is the name of a class, or nothing. None for an overloaded or ambiguous name."""
        found = self._functions.get((owner, name), [])
        return parameters_of(found[0], bool(owner)) if len(found) == 1 else None

    @cached_property
    def _functions(self) -> dict[tuple[str, str], list[ast.FunctionDef]]:
        functions: dict[tuple[str, str], list[ast.FunctionDef]] = {}
        for file in source_files(self._source):
            tree = parse_or_none(read_text(self._source, file)) if file.endswith(".pyi") else None
            for node in tree.body if tree else ():
                owner, members = (node.name, node.body) if isinstance(node, ast.ClassDef) else ("", [node])
                for member in members:
                    if isinstance(member, ast.FunctionDef):
                        functions.setdefault((owner, member.name), []).append(member)
        return functions
