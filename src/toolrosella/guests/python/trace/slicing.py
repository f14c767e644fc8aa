"""The statements of a tutorial that lead to a call, without its other analyses and its plots.

A slice that lacks something fails, or gives a sample that is still replayed before it counts.
"""

import ast
import re
from typing import Any, List, NamedTuple, Sequence, Set, Tuple

CALLS_A_TOOL = 2
_ALWAYS = (ast.Import, ast.ImportFrom)
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_SHOWS = re.compile(r"(?i)print|pprint|display|show|plot|draw|head$|describe$|summary$")
_SETS_UP = re.compile(
    r"(?i)(set|use|enable|disable|config|init|register|define|activate|load|add|insert|append|make)|seed$|chdir$|mkdir$"
)
_FILE_NAME = re.compile(r"""['"]([\w./ -]+\.\w{1,8})['"]""")


class _Facts(NamedTuple):
    names: Set[str]  # of variables and attributes
    reads: Set[str]  # variables, and the names of files
    replaces: Set[str]
    changes: Set[str]


def needed(statements: Sequence[Any], tools: Sequence[Tuple[Set[str], str]]) -> Set[int]:
    """The places of those to run. A tool is given by its names, and that of its class or module."""
    imports = {at for at, statement in enumerate(statements) if isinstance(statement, _ALWAYS)}
    modules = {(each.asname or each.name).partition(".")[0] for at in imports for each in statements[at].names}
    facts = [_facts(statement, modules) for statement in statements]
    kept: Set[int] = set()
    for names, holder in tools:
        calls = [at for at, each in enumerate(facts) if at not in imports and not names.isdisjoint(each.names)]
        if not calls or any(isinstance(statements[at], _DEFINITIONS) for at in calls):
            return set(range(len(statements)))  # there is no telling which statement gets to it
        slices = [_leading_to(at, facts) for at in calls]
        surer = [each for each in slices if any(holder in facts[at].names for at in each)]
        kept.update(*(surer or slices)[:CALLS_A_TOOL])
    return kept.union(at for at in imports if at < max(kept, default=0))


def _leading_to(last: int, facts: List[_Facts]) -> Set[int]:
    kept, wanted = {last}, facts[last].reads | {""}
    for at in range(last - 1, -1, -1):
        if not wanted.isdisjoint(facts[at].replaces | facts[at].changes):
            kept.add(at)
            wanted = (wanted - facts[at].replaces) | facts[at].reads
    return kept


def _facts(statement: Any, modules: Set[str]) -> _Facts:
    """The empty name stands for the state of the process, on which everything depends."""
    nodes = list(ast.walk(statement))
    variables = [node for node in nodes if isinstance(node, ast.Name)]
    files = set(_FILE_NAME.findall(ast.dump(statement)))
    reads = {node.id for node in variables if isinstance(node.ctx, ast.Load)} | files
    stores = {node.id for node in variables if not isinstance(node.ctx, ast.Load)}
    names = reads | {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    if isinstance(statement, _DEFINITIONS):
        return _Facts(names, reads, {statement.name}, set())
    calls = [node.func for node in nodes if isinstance(node, ast.Call)]
    verbs = [getattr(function, "attr", None) or getattr(function, "id", "") for function in calls]
    if isinstance(statement, ast.Expr) and (not verbs or _SHOWS.match(verbs[0])):
        return _Facts(names, reads, set(), set())
    if isinstance(statement, ast.Assign):
        parts = [node for node in nodes if isinstance(getattr(node, "ctx", None), ast.Store)]
        used = [
            function for function, verb in zip(calls, verbs) if hasattr(function, "attr") and not _SHOWS.match(verb)
        ]
        written = {_root(node) for node in parts if not isinstance(node, ast.Name)}
        settings = {""} if written & modules else set()
        return _Facts(names, reads, stores, (written.union(map(_root, used)) - modules - {"?"}) | settings | files)
    sets_up = any(_SETS_UP.match(verb) and _root(function) in modules for function, verb in zip(calls, verbs))
    return _Facts(names, reads | stores, set(), ((reads | stores) - modules) | ({""} if sets_up else set()))


def _root(node: Any) -> str:
    while isinstance(node, (ast.Attribute, ast.Subscript)):
        node = node.value
    return getattr(node, "id", "?")
