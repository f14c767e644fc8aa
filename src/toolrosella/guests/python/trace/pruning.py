"""Cut a file of tests down to those that are wanted, since rewriting and collecting them costs more than their run."""

import ast
import re
from typing import Any, Dict, Iterator, List, NamedTuple, Set, Tuple

from .file_run import FileRun
from .quota import EXAMPLES_A_TOOL, Meanings

MOST_UNNAMED = 10  # tests that name no tool, and may still reach some
_USED = re.compile(r"(?<!def )\btest\w*")
_SET_UP = ("setUp", "setUpClass", "setup", "setup_method", "setup_class")


class _Test(NamedTuple):
    node: Any
    size: int
    meanings: Meanings


def prune(tree: Any, text: str, session: FileRun) -> Dict[int, Meanings]:
    """Gives what each test that stays may call, by its first line."""
    holders = [tree] + [node for node in tree.body if isinstance(node, ast.ClassDef)]
    tests = list(_tests(holders, text, session))
    done = {key.partition("[")[0].rpartition("::")[2] for key in session.turn.done}
    chosen = _best([test for test in tests if test.node.name not in done], session)
    unwanted = {id(test.node) for test in tests} - {id(test.node) for test in chosen}
    for holder in holders:
        holder.body = [node for node in holder.body if id(node) not in unwanted] or [ast.Pass()]
    return {_first_line(test.node): test.meanings for test in chosen}


def _tests(holders: List[Any], text: str, session: FileRun) -> Iterator[_Test]:
    """But for those that other code names. A test also calls what its fixtures and helpers do."""
    sources, used = _sources(holders, text), set(_USED.findall(text))
    helpers = [{node.name: code for node, code in own if not node.name.startswith("test")} for own in sources]
    for own, own_helpers in zip(sources, helpers):
        known = dict(helpers[0], **own_helpers)
        for node, code in own:
            if node.name.startswith("test") and node.name not in used and "fixture" not in code.partition("def ")[0]:
                whole = code
                for _ in range(2):
                    words = set(re.findall(r"\w+", whole)).union(_SET_UP)
                    whole = "\n".join([code] + [known[name] for name in words.intersection(known)])
                yield _Test(node, len(whole), session.meanings(whole))


def _sources(holders: List[Any], text: str) -> List[List[Tuple[Any, str]]]:
    """The functions of each holder. Before Python 3.8 a node has no end, so each is taken to last until the next."""
    lines = text.split("\n")
    starts = sorted({_first_line(node) for holder in holders for node in holder.body})
    ends = dict(zip(starts, starts[1:] + [len(lines) + 1]))
    functions = ([node for node in holder.body if isinstance(node, ast.FunctionDef)] for holder in holders)
    return [
        [(node, "\n".join(lines[_first_line(node) - 1 : ends[_first_line(node)] - 1])) for node in own]
        for own in functions
    ]


def _first_line(node: Any) -> int:
    return int(min(each.lineno for each in [node, *getattr(node, "decorator_list", ())]))


def _best(tests: List[_Test], session: FileRun) -> List[_Test]:
    """For each tool, the few that most surely call it, and of those the shortest."""
    naming: Dict[str, List[Tuple[float, int, int]]] = {}
    for number, test in enumerate(tests):
        for identity, chance in test.meanings:
            if session.recorder.quota.need(identity):
                naming.setdefault(identity, []).append((-chance, test.size, number))
    chosen: Set[int] = {number for found in naming.values() for _, _, number in sorted(found)[:EXAMPLES_A_TOOL]}
    chosen.update([number for number, test in enumerate(tests) if not test.meanings][:MOST_UNNAMED])
    return [tests[number] for number in sorted(chosen)]
