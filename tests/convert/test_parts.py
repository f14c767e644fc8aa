"""A repository of several parts, one of them broken, and what is said when nothing converts."""

import pytest
from support.index import Index, use_only
from support.programs import tools_of
from support.trees import write_tree

from toolrosella import api
from toolrosella.convert import account
from toolrosella.convert.conversion import convert
from toolrosella.evidence.model import Findings, Survey
from toolrosella.toolkit.findings import CodeReport, Problem, Round
from toolrosella.toolkit.hints import Hints
from toolrosella.toolkit.store import Store

SHAPES = """
class Ring:
    __slots__ = ("_size",)
    def get_size(self):
        return self._size

def ring(size):
    made = Ring()
    made._size = size
    return made

def spell(ring):
    return "C" * ring.get_size()
"""
MAIN = '#include <stdio.h>\nint step(void);\nint main(void) { return printf("%d\\n", step()) < 0; }\n'
FILES = {
    "README.md": "    python measure.py --times 3 2\n    python echo.py hello\n    python count.py 4\n",
    "core/pyproject.toml": '[project]\nname = "core"\nversion = "1"\ndependencies = ["extra"]\n'
    '[project.scripts]\ncount = "core.count:main"\n',
    "core/core/__init__.py": "import shapes\ndef cycle(n):\n    return shapes.ring(2 * n)\n",
    "core/core/count.py": "import argparse\ndef main():\n    pass\nif __name__ == '__main__':\n"
    "    parser = argparse.ArgumentParser()\n    parser.add_argument('n', type=int)\n"
    "    print(parser.parse_args().n + 1)\n",
    "extra/pyproject.toml": '[project]\nname = "extra"\nversion = "1"\ndependencies = ["shapes"]\n',
    "extra/extra/__init__.py": 'def third(x):\n    """\n    >>> third(6)\n    2.0\n    """\n    return x / 3\n',
    "options.py": "import argparse, sys\ndef read():\n    parser = argparse.ArgumentParser()\n"
    "    parser.add_argument('--times', type=int)\n    parser.add_argument('size', type=float)\n"
    "    return parser.parse_args()\ndef first():\n    return sys.argv[1]\ndef unit():\n    return 2\n",
    "measure.py": "import options\ngiven = options.read()\nprint(given.times * given.size)\n",
    "echo.py": "import options\nprint(options.first().upper())\n",
    "search.py": "import options\ndef goal(x):\n    return x * x\n"
    "best = min(range(9), key=goal) * options.unit()\nprint(best)\n",
    "ask.py": "print(2 * int(input('How many? ')))\n",
    "one/walk.c": MAIN,
    "one/step.c": "int step(void) { return 1; }\n",
    "two/walk.c": MAIN,
    "three/main.c": '#include <stdio.h>\nint main(void) { return printf("%d", N) < 0; }\n',
    "three/README": "$ gcc -DN=3 *.c -o trio\n",
    "three/wrapper.py": "import os, subprocess\nPROGRAM = os.path.dirname(__file__) + '/trio'\nos.stat(PROGRAM)\n"
    "def times(n):\n    return n * int(subprocess.check_output(PROGRAM))\n",
    "two/step.c": "int step(void) { return 2; }\n",
    "broken/walk.c": "int main(void) { return y; }\n",
    "java/Broken.java": "public class Broken { int x = ; }\n",
    **{f"matlab/f{number}.m": "" for number in range(60)},
}


@pytest.fixture(scope="module")
def own_store(tmp_path_factory):
    return Store(tmp_path_factory.mktemp("store"))


@pytest.fixture(scope="module")
def parts(tmp_path_factory, own_store):
    folder = tmp_path_factory.mktemp("parts")
    with pytest.MonkeyPatch.context() as patch:
        use_only(index := Index(folder / "index"), patch)
        index.wheel("shapes", "1.0", files={"shapes/__init__.py": SHAPES})
        return convert(write_tree(folder / "patchwork", FILES), store=own_store, rounds=0)


@pytest.fixture(scope="module")
def tools(parts, own_store):
    assert parts.failure is None
    return tools_of(own_store.open(parts.name))


def test_each_part_is_converted_and_a_broken_one_costs_only_itself(parts, tools):
    assert tools["extra.third"].status == "confirmed"
    assert {"one/walk", "two/walk"} < set(tools)
    assert [note for note in parts.notes if note.startswith("Its Java part is left out.") and "Broken.java" in note]


def test_programs_are_found_by_running_them(tools):
    assert (tools["measure.py"].status, tools["measure.py"].example_result) == ("reproduced", '"6.0\\n"')
    assert tools["measure.py"].input_schema["properties"]["times"]["type"] == "integer"
    assert (tools["echo.py"].kind, tools["search.py"].kind) == ("command", "script")
    assert "count" not in tools and "n" in tools["core/core/count.py"].input_schema["properties"]


def test_they_work_on_new_inputs_and_a_dependency_s_object_is_read(parts, own_store):
    steps = [
        {"tool": "core.cycle", "args": {"n": 2}, "as": "ring"},
        {"tool": "shapes.spell", "args": {"ring": {"$step": "ring"}}},
        {"tool": "shapes.Ring.get_size", "args": {"self": {"$step": "ring"}}},
        {"tool": "search.py", "args": {"goal": {"$kind": "function", "value": "lambda x: abs(x - 4)"}}},
        {"tool": "ask.py", "args": {"stdin": "21"}},
        {"tool": "wrapper.times", "args": {"n": 5}},
        {"tool": "one/walk", "args": {}},
        {"tool": "two/walk", "args": {}},
    ]
    ring, *others = (reply.get("result", reply) for reply in api.run(parts.name, steps, store=own_store))
    assert ring["methods"] == ["get_size"]
    assert others == ["CCCC", 4, {"best": 8}, "How many? 42\n", 15, "1\n", "2\n"]


@pytest.mark.parametrize("subfolder", ["nowhere", ".."])
def test_a_hinted_subfolder_must_be_one(tmp_path, store, subfolder):
    failure = convert(write_tree(tmp_path / "a", {"a.c": ""}), store=store, hints=Hints(subfolder=subfolder)).failure
    assert failure.message == f"The hinted subfolder {subfolder!r} is not a folder of the repository."


@pytest.mark.parametrize(("given", "shown"), [(Hints(), "No compiler."), (Hints(project="wheel"), "No wheel.")])
def test_a_failure_is_laid_on_a_hint_only_if_the_user_gave_it(given, shown):
    build = Problem(stage="environment", message="No compiler.", log="cc: not found", language="python")
    wheel = Problem(
        stage="environment", message="No wheel.", hint="Remove `project` from the hints.", language="python"
    )
    found = Findings(report=CodeReport(language="python"), survey=Survey(problems=[wheel]))
    assert account._why_unbuilt(found, given, [Round(), Round(diagnoses=[build])]).message == shown


def test_code_that_lacks_its_compiled_half_is_explained_by_the_build(tmp_path, store):
    files = {
        "setup.py": "from setuptools import *\nsetup(name='fast', packages=['fast'], "
        "ext_modules=[Extension('fast._c', ['c.c'])])",
        "c.c": "#include <absent.h>\n",
        "fast/__init__.py": "from fast._c import step\ndef walk(n):\n    return step(n)\n",
    }
    failure = convert(write_tree(tmp_path / "fast", files), store=store, rounds=0).failure
    assert failure.message.startswith("The project did not build from source. Its main code")
    assert "absent.h" in failure.log
