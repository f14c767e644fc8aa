import json
import subprocess

import numpy as np
import pandas as pd
import pytest
from support.scripts import notebook

from toolrosella.languages.python import loose
from toolrosella.languages.python.loose import mending, python2
from toolrosella.toolkit.hints import Hints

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


def test_a_module_that_python_2_imports_is_translated_too_and_says_so(study):
    found = study({"old.py": OLD, "helper.py": HELPER, "a.py": "print(1)", "b.py": "print(2)"})
    assert found.evaluate("call('old.middle', [1, 2, 3])") == 2
    assert found.printed == "looking at 3"
    assert found.symbols["helper.half"].notes == [mending.TRANSLATED]
    assert set(mending.changes(found.site.toolkit)) == {"old.py", "helper.py"}


def test_python_3_beside_one_old_script_keeps_its_division(study):
    found = study({"old.py": "print 'hi'", "new.py": "import helper\nprint(f'{helper.half(1)}')", "helper.py": HELPER})
    assert found.evaluate("call('helper.half', 1)") == 0.5


def test_the_patch_undoes_the_translation_which_is_done_once(study):
    found = study({"old.py": OLD, "helper.py": HELPER})
    toolkit = found.site.toolkit
    patch = (toolkit.folder / mending.PATCH).read_text()
    loose.prepare(found.site, Hints())
    assert (toolkit.folder / mending.PATCH).read_text() == patch
    assert "-    return n / 2\n+    return _py2_divide(n, 2)\n" in patch
    subprocess.run(["git", "apply", "--reverse", "../" + mending.PATCH], cwd=toolkit.source, check=True)
    assert (toolkit.source / "helper.py").read_text() == HELPER


def test_implicit_imports_within_a_package(study):
    files = {"pkg/__init__.py": "", "pkg/old.py": OLD, "pkg/helper.py": HELPER, "use.py": "import pkg.old\nprint 1"}
    assert study(files).evaluate("call('pkg.old.middle', 'abcde')") == "c"


def test_a_python_2_notebook_keeps_its_magics(study):
    found = study({"a.ipynb": notebook("%precision 3\nn = 7", "half = n / 2\nprint half", kernel="python2")})
    assert found.evaluate("call('a.ipynb', n=9)") == {"half": 4}
    assert "%precision 3\n" in json.loads((found.site.toolkit.source / "a.ipynb").read_text())["cells"][0]["source"]


SOURCE = "def unit(x):\n    if x:\n        return f'{x / 2} µm'\n    return ''\nprint(unit(1))\n"


@pytest.mark.parametrize(
    "raw",
    [
        SOURCE.encode("cp1252"),
        SOURCE.encode("utf-16"),
        SOURCE.encode("utf-8-sig"),
        SOURCE.replace("\n", "\r\n").encode(),
        SOURCE.replace("\n", "\r").encode(),
        f"# coding: mac-roman\n{SOURCE}".encode("mac-roman"),
        f"# coding: utf-8\n{SOURCE}".encode("cp1252"),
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
        ("bad.ipynb", '{"cells": [', "cannot be read"),
    ],
)
def test_a_bad_file_costs_only_itself(study, name, content, why):
    found = study({name: content, "good.py": SOURCE})
    assert [each.where for each in found.problems] == [name]
    assert why in found.problems[0].message
    assert "good.unit" in found.symbols


@pytest.mark.parametrize(
    "path", ["'/home/ana/paper/data/a.txt'", r"r'C:\Users\ana\a.txt'", "'/content/drive/My Drive/data/' + 'a.txt'"]
)
def test_a_path_on_the_authors_machine_leads_to_the_repositorys_file(study, path):
    found = study({"code/run.py": f"text = open({path}).read()\nprint(text)", "data/a.txt": "here"})
    assert found.evaluate("call('code/run.py')") == {"text": "here"}
    assert found.symbols["code/run.py"].notes == [mending.MOVED]


def test_a_path_that_could_be_either_of_two_files_is_left(study):
    found = study({"run.py": "print(open('/home/ana/a.txt').read())", "old/a.txt": "", "new/a.txt": ""})
    assert not mending.changes(found.site.toolkit)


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
