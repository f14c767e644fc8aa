import json

import pytest

from toolrosella.adapters.python import snippets


def code_in(text):
    return [(each.source.strip(), each.line) for each in snippets.in_text(text)]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("Use:\n```python\nf(1)\n```\n```sh\nls\n```\n```\ng(2)\n```", [("f(1)", 3), ("g(2)", 9)]),
        ("Title\n~~~~~\n\nThen::\n\n\tf(1)\n\nEnd", [("f(1)", 6)]),
        (".. code-block:: python\n   :linenos:\n\n   f(1)\n\n.. code-block:: c\n\n   g(2);", [("f(1)", 4)]),
        ("In [1]: for x in y:\n   ...:     f(x)\nOut[1]: 3", [("for x in y:\n    f(x)", 1)]),
        ("Like so:\n\n    import lab\n    lab.f(1)\n", [("import lab\nlab.f(1)", 3)]),
        ("```\n!pip install x\n!rm a\n%timeit -n 3 f(1)\n```", [("pass\nf(1)", 2)]),
        (">>> print f(1)", [("print(f(1))", 1)]),
    ],
)
def test_code_is_found_with_its_line(text, found):
    assert code_in(text) == found


def test_a_doctest_keeps_what_it_should_print():
    first, second = snippets.in_text("  >>> x = f(\n  ...   1)\n  >>> x\n  [1,\n   2]\n\nProse.")
    assert (first.source, first.want, second.want) == ("x = f(\n  1)", "", "[1,\n 2]\n")


@pytest.mark.parametrize("key", ["source", "input"])
def test_a_notebook_of_any_age_runs_as_ipython_transforms_it(key):
    cells = [{"cell_type": "code", key: lines} for lines in (["!pip install x\n", "%time f(1)"], ["%%bash\n", "ls"])]
    notebook = {"cells": cells} if key == "source" else {"worksheets": [{"cells": cells}]}
    text = json.dumps(notebook)
    found = [each.source.strip() for each in snippets.in_notebook(text)]
    assert found == ["f(1)", "get_ipython().run_cell_magic('bash', '', 'ls\\n')"]


def test_each_docstring_is_a_passage_even_in_syntax_that_the_host_cannot_parse(tmp_path):
    module = '"""\n>>> f(1)\n"""\nDATA = """\n>>> no()"""\ndef g[T=?]():\n    r"""\n\n    >>> g("\\n")\n    """'
    (tmp_path / "lab.py").write_text(module)
    found = snippets.passages(tmp_path, "doctest", "lab.py")
    assert [[each[:2] for each in passage] for passage in found] == [[("f(1)", 2)], [('g("\\n")', 9)]]


def test_a_script_is_read_in_the_encoding_that_it_declares(tmp_path):
    (tmp_path / "a.py").write_bytes("# coding: cp1251\nf('Ж')".encode("cp1251"))
    assert snippets.passages(tmp_path, "script", "a.py")[0][0].source.endswith("f('Ж')")
