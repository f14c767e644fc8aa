"""An author's loop: hints in the repository, and `check` against its record."""

import json

import pytest
from support.repositories import KINETICS
from support.sources import write

from toolrosella.api import Store, UsageError, check

HINTS = """
hide = ["arrhenius"]
descriptions = [{ target = "kinetics.lifetime.rate", text = "Per second." }]
"""
TEST = "import kinetics\n\ndef test_half():\n    assert kinetics.half_life(0.1) < 7\n"


def test_a_repository_is_recorded_broken_and_caught(tmp_path, cli):
    files = {"kinetics/__init__.py": KINETICS, "toolrosella.toml": HINTS, "tests/test_it.py": TEST}
    folder, store = write(tmp_path / "kinetics", files), Store(tmp_path / "store")
    with pytest.raises(UsageError, match="--record"):
        check(folder, store=store)
    assert check(folder, record=True, store=store).recorded
    tools = json.loads((folder / "toolrosella.lock").read_text())["tools"]
    assert list(tools) == ["half_life", "lifetime", "remaining"]
    assert tools["lifetime"]["parameters"]["rate"]["description"] == "Per second."
    assert (check(folder, store=store).ok, store.names()) == (True, [])

    changed = KINETICS.replace("math.log(2) /", "60 * math.log(2) /").replace("lifetime(rate)", "lifetime(rate, n=1)")
    write(folder, {"kinetics/__init__.py": changed + "\n\ndef order():\n    return 1\n"})
    done = cli("check", folder, env={"TOOLROSELLA_HOME": str(store.root)})
    assert done.returncode == 1, done.stderr
    for line in (
        "tests/test_it.py: An assertion of test_half fails.",
        "shows '6.931', and gives '415.888'.",
        "order is new.",
        "lifetime: the parameter n is new",
        "kinetics.half_life (kinetics/__init__.py): result was 6.93147",
    ):
        assert line in done.stdout
    assert "resolving" not in done.stderr and "finish" not in done.stderr, "changed code takes the short way"
    whole = check(folder, record=True, store=store)
    assert not whole.recorded and all(line in done.stdout for line in [*whole.tools, *whole.results])

    write(folder, {"toolrosella.toml": HINTS.replace("arrhenius", "arhenius")})
    with pytest.raises(UsageError, match="The nearest is 'arrhenius'"):
        check(folder, store=store)
