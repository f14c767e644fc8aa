"""A library with more tools than a conversion proves: what is called meanwhile, what is said, and what comes later."""

import asyncio
import json

import pytest
from support.clients import anyio_backend  # noqa: F401
from support.trees import write_tree

from toolrosella import api
from toolrosella.convert.background import BackgroundProofs
from toolrosella.errors import UsageError
from toolrosella.runtime import Runtime, Session
from toolrosella.runtime.toolbox import dispatch
from toolrosella.toolkit.store import Store

BANDS = range(60)
LIBRARY = """
class Star:
    def __init__(self, flux):
        self.flux = flux

def distance(parallax):
    return 1000 / parallax

def age(catalogue):
    return len(open(catalogue).read()) * 1e6

def unnamed(star):
    return star["mass"]["solar"]
""" + "".join(f"\ndef band{n}(flux):\n    return flux * {n + 2}\n" for n in BANDS)
FILES = {
    "pyproject.toml": '[project]\nname = "stars"\nversion = "1"\ndescription = "Distances and ages of stars."\n',
    "stars/__init__.py": LIBRARY,
    "README.md": "```python\nimport stars\nstars.distance(4)\nstars.age('gaia.csv')\n```\n",
    **{f"tests/test_{n}.py": f"import stars\ndef test_it():\n    assert stars.band{n}(1) == {n + 2}\n" for n in BANDS},
}


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    base = tmp_path_factory.mktemp("stars")
    write_tree(base / "stars", FILES)
    store, early = Store(base / "home"), {}

    def progress(stage, message):
        if stage == "callable":
            early.update(reply=api.call("stars", "distance", {"parallax": 5}, store=store))
            early.update(failure=store.open("stars").conversion().failure)

    return store, api.convert(base / "stars", store=store, progress=progress), early


def tools(store):
    return {tool.name: tool for tool in store.open("stars").manifest.tools}


def pending(store):
    return [name for name, tool in tools(store).items() if tool.pending]


def test_it_can_be_called_before_its_proof_and_does_not_look_finished_then(made):
    store, conversion, early = made
    assert early["reply"]["result"] == 200 and "has not ended" in early["failure"].message
    assert 0 < conversion.callable_after < conversion.seconds
    assert (store.open("stars").conversion().failure, store.open("stars").manifest.warning) == (None, "")


def test_a_first_conversion_that_is_interrupted_leaves_no_toolkit(tmp_path):
    def progress(stage, message):
        if stage == "callable":
            raise KeyboardInterrupt

    write_tree(tmp_path / "stars", {"stars/__init__.py": LIBRARY})
    with pytest.raises(KeyboardInterrupt):
        api.convert(tmp_path / "stars", store=Store(tmp_path / "home"), progress=progress)
    assert list(tmp_path.glob("home/toolkits/*")) == []


def test_a_headline_tool_is_listed_and_explained_though_its_example_fails(made):
    store, conversion, _ = made
    assert conversion.headline == {"age": "untested", "distance": "reproduced"} and tools(store)["age"].listed
    said = "\n".join(api.purpose_lines(store.open("stars").manifest))
    for words in ("Distances and ages", "proved: distance", "README.md names it", "gaia.csv", "toolrosella teach"):
        assert words in said
    assert tools(store)["unnamed"].reason.startswith("No example, test or document names it")


def test_a_wrong_name_is_refused(made):
    with pytest.raises(UsageError, match="distance"):
        api.prove("stars", ["distanse"], store=made[0])


@pytest.mark.anyio
async def test_proof_goes_on_while_a_session_keeps_its_objects(made, cli):
    store = made[0]
    first, second, *rest = pending(store)
    assert "has not been run for it yet" in tools(store)[first].reason
    with (
        BackgroundProofs(store, sandbox=True) as proofs,
        Session("stars", api.Policy(), store) as session,
        Runtime(store.open("stars"), session=session) as runtime,
    ):
        session.start_proof = proofs.start
        star = (await dispatch(runtime, "stars.Star", {"flux": 3})).content["handle"]
        async with asyncio.timeout(200):
            while (await runtime.describe(first)).status == "untested":
                await asyncio.sleep(0.2)
        assert (await dispatch(runtime, "inspect", {"handle": star, "path": "flux"})).content["result"] == 3
    assert pending(store) == [second, *rest]

    done = cli("prove", "stars", "--all", "--json", env={"TOOLROSELLA_HOME": str(store.root)})
    assert json.loads(done.stdout)["tools"] == dict.fromkeys([second, *rest], "confirmed")
    assert pending(store) == [] and api.verify("stars", store=store).drifted == []
    assert api.convert(store.root.parent / "stars", store=store).unchanged


def test_main_code_that_does_not_load_is_said_first(tmp_path):
    files = {"lab/__init__.py": "", "lab/model.py": "raise OSError('no licence')\ndef fit(x):\n    return x"}
    files["lab/units.py"] = 'def mm(x):\n    """\n    >>> mm(2)\n    2000\n    """\n    return x * 1000'
    write_tree(tmp_path / "lab", files | {"README.md": "```python\nfrom lab.model import fit\nfit(1)\n```"})
    store = Store(tmp_path / "home")
    api.convert(tmp_path / "lab", store=store)
    first = api.purpose_lines(store.open("lab").manifest)[0]
    assert first == "Its main code, lab/model.py, does not load: OSError: no licence."


def test_a_source_without_documents_borrows_its_repositorys_but_none_of_its_code(tmp_path):
    write_tree(tmp_path / "lab", {"lab/__init__.py": "def mm(x):\n    return x * 1000"})
    guide = "```python\nimport lab\nlab.mm(2)\n```"
    write_tree(tmp_path / "upstream", {"lab/__init__.py": "raise ImportError", "docs/use.md": guide})
    store = Store(tmp_path / "home")
    conversion = api.convert(tmp_path / "lab", store=store, hints=api.Hints(evidence=str(tmp_path / "upstream")))
    assert conversion.headline == {"lab_mm": "reproduced"} and "docs/ came from" in conversion.notes[0]
