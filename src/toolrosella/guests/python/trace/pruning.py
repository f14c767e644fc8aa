"""Cut a file of tests down to those worth a turn, since rewriting and collecting them costs more than running them."""

import ast
import re
from typing import Any, Dict, Iterator, List, NamedTuple, Set

from .file_run import FileRun
from .jobs import CHARACTERS_A_SECOND, UNNAMED_GAIN
from .quota import Meanings

_CALLED = re.compile(r"(\w+)\(")
_USED = re.compile(r"(?<!def )\btest\w*")
_USUAL_TEST = 2000  # characters


class _Test(NamedTuple):
    node: Any
    size: int
    meanings: Meanings


def prune(tree: Any, text: str, session: FileRun) -> bool:
    """Whether a test was left out that another turn could use."""
    holders = [tree] + [node for node in tree.body if isinstance(node, ast.ClassDef)]
    tests = list(_tests(holders, text, session))
    done = {key.partition("[")[0].rpartition("::")[2] for key in session.job.done}
    gain = session.recorder.quota.gain
    wanted = [test for test in tests if test.node.name not in done and (not test.meanings or gain(test.meanings))]
    chosen = _best(wanted, session)
    unwanted = {id(test.node) for test in tests} - chosen
    for holder in holders:
        holder.body = [node for node in holder.body if id(node) not in unwanted] or [ast.Pass()]
    return len(chosen) < len(wanted)


def _tests(holders: List[Any], text: str, session: FileRun) -> Iterator[_Test]:
    """But for those that other code names, and all of them before Python 3.8, whose nodes have no end."""
    lines, used = text.split("\n"), set(_USED.findall(text))
    for node in (node for holder in holders for node in holder.body if isinstance(node, ast.FunctionDef)):
        end = getattr(node, "end_lineno", None)
        is_fixture = any("fixture" in lines[each.lineno - 1] for each in node.decorator_list)
        if end and node.name.startswith("test") and node.name not in used and not is_fixture:
            source = "\n".join(lines[node.lineno : end])
            yield _Test(node, len(source), session.meanings(_CALLED.findall(source)))


def _best(tests: List[_Test], session: FileRun) -> Set[int]:
    """The ids of their nodes. A tool counts for less with each chosen test that names it."""
    quota, room = session.recorder.quota, CHARACTERS_A_SECOND * session.seconds
    if sum(test.size for test in tests) <= room:
        return {id(test.node) for test in tests}
    named: Dict[str, int] = {}

    def worth(test: _Test) -> float:
        fresh = [(identity, weight * 0.3 ** named.get(identity, 0)) for identity, weight in test.meanings]
        return (quota.gain(fresh) if fresh else UNNAMED_GAIN) / (1 + test.size / _USUAL_TEST)

    left, chosen = sorted(tests, key=worth, reverse=True)[:150], set()
    while left and room > 0:
        best = left.pop(max(range(len(left)), key=lambda at: worth(left[at])))
        chosen.add(id(best.node))
        room -= best.size
        named.update((identity, named.get(identity, 0) + 1) for identity, _ in best.meanings)
    return chosen
