from textwrap import dedent

import numpy as np
import pandas as pd
import pytest

from toolrosella.adapters.scripts import mending, python2
from toolrosella.adapters.scripts import python2_files as ages
from toolrosella.adapters.scripts.author_paths import Mover

OLD = """
    import helper
    def middle(items):
        print "looking at", len(items)
        return items[helper.half(len(items))]
"""
HELPER = "def half(n):\n    return n / 2\n"


def run_as_python2(code, **names):
    text = python2.translated(code + "\n")
    exec(python2.with_helpers(text, text), names)
    return np.asarray(names["x"]).tolist()


@pytest.mark.parametrize(
    ("code", "value"),
    [
        ("x = 7 / 2", 3),
        ("x = -7 / 2", -4),
        ("x = 7 / 2.", 3.5),
        ("x = 3 * 7 / 2 * 1.0", 10.0),
        ("x = 1.0 * 7 / 2", 3.5),
        ("x = 100 / (7 / 2) / 2 % 9", 7),
        ("x = (9 /  # why not\n 2)", 4),
        ("x = 9 \\\n / 2", 4),
        ("x = 7\nx /= 2", 3),
        ("x = whole / 2", [0, 1]),
        ("x = real\nalias = x\nalias /= 2", [0.5, 1.5]),
        ("x = series / 2", [0.5, 1.5]),
        ("from __future__ import division\nx = 7 / 2", 3.5),
        ("x = [round(2.5), round(-0.5), round(0.125, 2), round(15, -1)]", [3.0, -1.0, 0.13, 20.0]),
        ("x = map(abs, xrange(-2, 0))[0] + 010 + 1L", 11),
        ("d = {1: 2}\nx = [d.has_key(1), d.keys()[0] <> 1]", [True, False]),
        ("try:\n    raise ValueError, 'a/b'\nexcept ValueError, e:\n    x = `str(e)`", "'a/b'"),
    ],
)
def test_translated_code_computes_what_python_2_did(code, value):
    assert run_as_python2(code, whole=np.array([1, 3]), real=np.array([1.0, 3.0]), series=pd.Series([1, 3])) == value


@pytest.mark.parametrize(
    ("files", "old"),
    [
        ({"a.py": OLD, "b.py": "print 1", "helper.py": HELPER}, {"a.py", "b.py"}),
        ({"a.py": OLD, "b.py": "import a\nprint(a.middle([1]))", "c.py": "import b"}, {"a.py", "b.py", "c.py"}),
        ({"stats.py": "print 1", "b.py": "from scipy import stats"}, {"stats.py"}),
        ({"a.py": "def f(n):\n    return sum(xrange(n))"}, {"a.py"}),
        ({"a.py": "def f(n):\n    return sum(xrange(n))\nprint(7 / 2)"}, set()),
        ({"a.py": "def f(n):\n    return sum(xrange(n))", "b.py": "import a\nprint(f'{a}')"}, set()),
        ({"a.py": "note = 'xrange(3) <> `x`'\nx = 7 / 2"}, set()),
    ],
)
def test_only_what_python_3_cannot_run_is_python_2(files, old):
    texts = {name: dedent(text) for name, text in files.items()}
    assert (
        ages.python2_files([ages.CodeFile(name, b"", text, ages.age_of(name, text)) for name, text in texts.items()])
        == old
    )


SOURCE = "def unit(x):\n    if x:\n        return f'{x / 2} µm'\n    return ''\nprint(unit(1))\n"


@pytest.mark.parametrize(
    "raw",
    [
        SOURCE.encode("utf-16"),
        SOURCE.encode("utf-8-sig"),
        SOURCE.replace("\n", "\r\n").encode(),
        SOURCE.replace("\n", "\r").encode(),
        f"# coding: mac-roman\n{SOURCE}".encode("mac-roman"),
        f"# coding: cp1252\n{SOURCE}".encode("cp1252"),
        SOURCE.replace("        return", "\treturn").encode(),
        SOURCE.replace("    return ''", "\treturn ''").encode(),
    ],
)
def test_a_script_as_it_was_saved_reads_like_a_clean_one(study, raw):
    assert study({"mes données/taille.py": raw}).evaluate("call('taille.unit', 3)") == "1.5 µm"


@pytest.mark.parametrize(
    ("name", "content", "why"),
    [
        ("bad.py", "for x in range(3):\n    print(x\n", "does not parse (line 2"),
        ("bad.py", "for x in y: " + "(" * 500 + ")" * 500, "does not parse"),
        ("bad.py", SOURCE.encode("cp1252"), "is not UTF-8"),
        ("bad.ipynb", '{"cells": [', "cannot be read"),
    ],
)
def test_a_bad_file_costs_only_itself(study, name, content, why):
    found = study({name: content, "good.py": SOURCE})
    assert [each.where for each in found.problems] == [name]
    assert why in found.problems[0].message
    assert "good.unit" in found.symbols


@pytest.mark.parametrize(
    "path",
    ["'/home/ana/paper/data/a.txt'", r"r'C:\Users\ana\Paper-main\data\a.txt'", "'/content/paper/data/' + 'a.txt'"],
)
def test_a_path_into_the_authors_copy_leads_into_this_one(study, path):
    found = study({"code/run.py": f"text = open({path}).read()\nprint(text)", "data/a.txt": "here"})
    assert found.evaluate("call('code/run.py')") == {"text": "here"}
    assert found.symbols["code/run.py"].notes == [mending.MOVED]


def test_a_file_that_only_shares_its_name_is_not_read_but_can_be_given(study):
    found = study({"run.py": "print(open('/home/ana/trial/a.txt').read())", "a.txt": "other"})
    (found.work / "mine.txt").write_text("mine")
    assert found.evaluate("call('run.py')").startswith("FileNotFoundError")
    assert found.evaluate("call('run.py', a_file='mine.txt')") == {"printed": "mine\n"}


@pytest.mark.parametrize(
    "names",
    [
        "['data/rain.txt']",
        r"['Data\\Rain.txt']",
        r"[r'.\data\rain.TXT']",
        "glob.glob('data/*.txt')",
        r"glob.glob('Data\\*.TXT')",
        "[os.path.join('data', 'rain.txt')]",
        r"['data\\' + name for name in os.listdir('data')]",
    ],
)
def test_paths_from_windows_and_macos(study, names):
    script = f"import glob, os\nkind = str('data')\ntotal = sum(int(open(f).read()) for f in {names})\nprint(total)"
    assert study({"a.py": script, "Data/Rain.txt": "15"}).evaluate("call('a.py')") == {"total": 15, "kind": "data"}


def test_a_slip_in_one_function_does_not_cost_its_package(study):
    module = (
        "def bad(x):\n    y = x\n      return y\n\n@staticmethod\ndef other(): pass\ndef good(x):\n    return 2 * x\n"
    )
    found = study({"pkg/__init__.py": "from .utils import *", "pkg/utils.py": module})
    assert found.evaluate("call('pkg.good', 2)") == 4
    assert found.evaluate("call('pkg.bad', 2)").startswith("SyntaxError: bad does not parse")
    assert [each.message for each in found.problems] == [
        "Skipped bad in pkg/utils.py: it does not parse (line 3: unexpected indent)."
    ]


def test_a_notebook_that_clones_its_own_repository_gets_the_private_copy():
    mover, other = Mover(["lib/oil.py"], "wells"), "!git clone https://example.org/lab/tools"
    code = f"!git clone https://example.org/lab/wells.git\n{other}\nsys.path.append('/content/wells/lib')"
    assert mover.moved("book/a.ipynb", code).split("\n") == [
        "# !git clone https://example.org/lab/wells.git",
        other,
        "sys.path.append('../lib')",
    ]
