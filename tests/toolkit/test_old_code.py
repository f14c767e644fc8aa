"""A toolkit of release 0.1.0 refuses what it would answer wrongly, and only that."""

import json

import pytest
from support.trees import write_tree

from toolrosella.api import Store, call, convert, verify

MODEL = "from utils import convert\ndef predict(x):\n    return convert(x) + 1\nprint(predict(2))\n"
FILES = {
    "README.md": "# Old\n\n    python show.py 2\n",
    "exp1/model1.py": MODEL,
    "exp1/utils.py": "def convert(x):\n    return x * 10\n",
    "exp2/model2.py": MODEL,
    "exp2/utils.py": "def convert(x):\n    return x * 10\n",
    "sums.py": "def last(values):\n    return values[-1]\n",
    "uses.py": "import sums\nn = 2\nfinal = sums.last([1, n])\nprint(final)\n",
    "show.py": "import sys\nfrom sums import last\nprint(last([int(sys.argv[1])]) + 1)\n",
}
TRANSLATED = "Translated from Python 2, with its integer division kept; the toolkit's source.patch has the changes."


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    """With what that release left: no list of same-named modules, and a translation in the place of sums.py."""
    base = tmp_path_factory.mktemp("old")
    write_tree(base / "old", FILES)
    store = Store(base / "store")
    assert convert(base / "old", store=store).failure is None
    toolkit = store.open("old")
    manifest = json.loads(toolkit.manifest_file.read_text())
    del manifest["workers"]["python"]["config"]["loose"]["twins"]
    toolkit.manifest_file.write_text(json.dumps(manifest))
    (toolkit.folder / "source-changes.json").write_text(json.dumps({"sums.py": [TRANSLATED]}))
    return store


@pytest.mark.parametrize(
    ("tool", "args"),
    [
        ("model2.predict", {"x": 2}),
        ("sums.last", {"values": [1]}),
        ("uses.py", {}),
        ("show.py", {"argument_1": 2}),
        ("operate", {"op": "call", "args": [{"$kind": "symbol", "value": "sums.last"}, [1]]}),
    ],
)
def test_it_advises_converting_again(store, tool, args):
    error = call("old", tool, args, store=store)["error"]
    assert error["type"] == "Outdated"
    assert "Convert its source again" in error["message"]


def test_the_rest_answers_and_receipts_replay(store):
    assert call("old", "model1.predict", {"x": 2}, store=store)["result"] == 21
    assert call("old", "exp2/model2.py", store=store)["result"] == {"printed": "21\n"}
    assert not verify("old", store=store).drifted
