"""Each value is the one that Jupyter gives."""

import json

import pytest
from support.scripts import notebook

from toolrosella.guests.protocol.plans import FAILING_CELLS, PLANS, plan_name

FILES = {"counts.txt": "1\n2\n3", "run2/counts.txt": "10\n20\n30", "steps.py": "factor = 5"}
TOTAL = "total = factor * sum(int(x) for x in open('counts.txt'))\nprint(total)"


@pytest.mark.parametrize(
    ("cells", "total"),
    [
        (["%matplotlib inline\n!pip install -q numpy\nfactor?"], 12),
        (["import sympy\nsympy.init_printing()"], 12),
        (["factor = 3\nfrom __future__ import division"], 18),
        (["%cd run2"], 120),
        (["cd run2"], 120),
        (["!cp run2/counts.txt counts.txt"], 120),
        (["name = 'run2'\n!cp {name}/counts.txt . && echo $factor >> note.txt"], 120),
        (["%%bash\necho 4 > counts.txt"], 8),
        (["%%writefile counts.txt\n100\n200\n300"], 1200),
        (["%%writefile twice.py\ndef double(x):\n    return 2 * x", "import twice\nfactor = twice.double(factor)"], 24),
        (["%env SCALE=1000", "import os\nfactor = factor * int(os.environ['SCALE'])"], 12000),
        (["lines = !cat run2/counts.txt\nfactor = factor * len(lines)"], 36),
        (["%run steps.py"], 30),
        (["for i in range(2):\n    %time factor = factor * 2"], 48),
        (["%%timeit\nfactor = 9"], 12),
        (["seen = []\n%timeit -n 2 -r 2 seen.append(1)\nfactor = len(seen)"], 24),
        (["import asyncio\nfactor = await asyncio.sleep(0, factor * 2)"], 24),
        (["factor * 7", "factor + 1;", "factor = _ + Out[2]"], 168),
        ([("skip-execution", "factor = 0")], 12),
    ],
)
def test_a_notebook_gives_what_jupyter_gives(study, cells, total):
    found = study(FILES | {"a.ipynb": notebook("factor = 2", *cells, TOTAL)})
    assert found.evaluate("call('a.ipynb')['total']") == total


@pytest.mark.parametrize(
    ("cell", "error"),
    [
        ("%store -r factor", "NotHonoured: %store -r factor cannot be run"),
        ("%%R\nx <- 1", "NotHonoured: %%R cannot be run"),
        ("!cp absent.txt counts.txt", "NotHonoured: The notebook's shell line"),
        ("print(never_defined)", "NameError"),
    ],
)
def test_a_cell_that_fails_or_cannot_be_honoured_fails_the_call(study, cell, error):
    found = study(FILES | {"a.ipynb": notebook("factor = 2", cell, TOTAL)})
    assert found.evaluate("call('a.ipynb')").startswith(error)


def test_an_argument_replaces_what_papermill_injected(study):
    cells = [("parameters", "rate = 0.1\nyears = 10"), ("injected-parameters", "rate = 0.5")]
    found = study({"a.ipynb": notebook(*cells, "final = 100 * (1 + rate) ** years\nprint(final)")})
    assert found.parameters("a.ipynb")["rate"].schema["default"] == 0.5
    assert found.evaluate("call('a.ipynb', rate=0.2, years=1)") == {"final": 120.0}


def test_a_lifted_function_never_misses_what_a_magic_did(study):
    cells = [
        "import os\n%env SCALE=10\n%cd run2",
        "scale = int(os.environ['SCALE'])\ndef scaled(x):\n    return x * scale",
        "def count():\n    return len(open('counts.txt').read())",
        "first = int(open('counts.txt').readline())\ndef shifted(x):\n    return x + first",
    ]
    found = study(FILES | {"a.ipynb": notebook(*cells)})
    assert found.evaluate("call('a.scaled', 2)") == 20
    assert "a.count" not in found.symbols
    assert found.parameters("a.shifted")["first"].required


def test_a_receipt_of_the_first_release_still_goes_past_its_failed_cell_but_a_call_does_not(study):
    found = study({"a.ipynb": notebook("n = 2", "print(never_defined)", "twice = abs(2 * n)")})
    plans = found.context.toolkit.folder / PLANS
    plan = json.loads((plans / plan_name("a.ipynb")).read_text())
    del plan["edition"]
    (plans / plan_name("a.ipynb")).write_text(json.dumps(plan))
    (plans / FAILING_CELLS).write_text('{"a.ipynb": [2]}')
    assert found.evaluate("scripts.serve(is_replay=True) or call('a.ipynb')") == {"twice": 4}
    assert found.evaluate("call('a.ipynb')").startswith("NameError")


def test_text_that_reaches_a_shell_line_is_marked(study):
    found = study({"a.ipynb": notebook("site, unit, n = 'a', 'm', 2", "!head -$n {site}.txt\nprint(site, unit, n)")})
    assert found.symbols["a.ipynb"].effects.shell == ["site"]


def test_a_call_that_only_sets_up_jupyter_s_display_is_left_out(study):
    cells = ["class plots: pass\nplots.enable_notebook()", "n = 2\nprint(total := n + 1)"]
    found = study({"sums.ipynb": notebook(*cells)})
    assert found.evaluate("call('sums.ipynb', n=4)") == {"printed": "5\n"}
