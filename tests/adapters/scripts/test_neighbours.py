"""Folders that each have a module of one name."""

import pytest
from support.scripts import notebook

MODEL = "{}\ndef predict(x):\n    {}\n    return convert(x) + 1\nif __name__ == '__main__':\n    print(predict(2))\n"


def experiments(module, opening, inside="pass"):
    files = {}
    for number, factor in ((1, 10), (2, 1000)):
        files[f"exp{number}/model{number}.py"] = MODEL.format(opening, inside)
        files[f"exp{number}/{module}"] = f"def convert(x):\n    return x * {factor}\n"
    return files


@pytest.mark.parametrize(
    "files",
    [
        experiments("utils.py", "from utils import convert"),
        experiments("utils.py", "", "from utils import convert"),
        experiments("statistics.py", "from statistics import convert"),
        experiments("lib/__init__.py", "import lib; convert = lib.convert"),
        experiments("lib/core.py", "from lib.core import convert"),
    ],
)
def test_each_file_gets_its_own(study, files):
    calls = "[call('model2.predict', 2), call('model1.predict', 2), call('model2.predict', 2), call('exp2/model2.py')]"
    assert study(files).evaluate(calls) == [2001, 21, 2001, {"printed": "2001\n"}]


def test_a_package_comes_before_the_module_of_its_name_beside_it(study):
    files = {"laws.py": "G = 1", "laws/__init__.py": "", "laws/earth.py": "G = 9.81"}
    files["fall.py"] = "from laws.earth import G\ndef speed(t):\n    return G * t\n"
    assert study(files).evaluate("call('fall.speed', 2)") == 19.62


def test_a_notebook_gets_its_own_module_and_that_its_own_data(study):
    files = {}
    for name in "ab":
        files[f"{name}/{name}.ipynb"] = notebook("import helpers\ndef f():\n    return helpers.read()", "print(f())")
        files[f"{name}/helpers.py"] = "def read():\n    return open('note.txt').read()"
        files[f"{name}/note.txt"] = name
    assert study(files).evaluate("[call('b.f'), call('a.f')]") == ["b", "a"]


def test_a_file_with_none_beside_it_gets_the_one_that_it_asks_for_or_an_error(study):
    path = "import os, sys\nsys.path.append(os.path.join(os.path.dirname(__file__), '../exp2'))\n"
    files = experiments("utils.py", "from utils import convert")
    files["other/asks.py"] = MODEL.format(path + "from utils import convert", "pass")
    files["other/silent.py"] = MODEL.format("from utils import convert", "pass")
    found = study(files)
    answers = found.evaluate("[call('model1.predict', 2), call('asks.predict', 2), call('other/asks.py')]")
    assert answers == [21, 2001, {"printed": "2001\n"}]
    for code in ("call('silent.predict', 2)", "call('other/silent.py')"):
        assert "utils could be any of" in found.evaluate(code)
