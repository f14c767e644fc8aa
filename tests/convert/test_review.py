"""Rounds of repair, on real environments."""

from dataclasses import replace

from toolrosella.adapters.python import adapter
from toolrosella.convert.conversion import convert
from toolrosella.convert.verification import verify
from toolrosella.toolkit.hints import Fix, Hints
from toolrosella.toolkit.store import Store

FUNCTIONS = "".join(
    f'def times{n}(x):\n    """\n    >>> times{n}(2)\n    {2 * n}\n    """\n    return x * {n} * factor()\n\n'
    for n in (3, 4, 5)
)


def project(folder, factor):
    (package := folder / "scales" / "scales").mkdir(parents=True)
    (package / "__init__.py").write_text(f"import importlib, os\nfactor = lambda: {factor}\n{FUNCTIONS}")
    return package.parent


def test_a_missing_package_is_added_and_stays_in_the_hints(tmp_path):
    source = project(tmp_path, 'importlib.import_module("ya" + "ml").safe_load("1")')
    store = Store(tmp_path / "home")
    first = convert(source, store=store)
    assert [(each.verified, each.converted) for each in first.rounds] == [(0, False), (3, True)]
    assert first.rounds[1].diagnoses[0].kind == "missing_module"
    assert [name.lower() for name in store.open("scales").hints().packages] == ["pyyaml"]
    assert convert(source, store=store).unchanged
    assert [each.verified for each in convert(source, store=store, force=True).rounds] == [3]


def test_a_round_that_loses_tools_is_undone(tmp_path, monkeypatch):
    bad_advice = Fix(reason="It seemed wise.", hints=Hints(env={"FACTOR": "none"}, python="3.11"))
    monkeypatch.setattr(adapter, "ADAPTER", replace(adapter.ADAPTER, diagnose=lambda *_: [bad_advice]))
    store = Store(tmp_path / "home")
    conversion = convert(project(tmp_path, 'int(os.environ.get("FACTOR", 1))'), store=store)
    assert [(each.verified, each.rolled_back) for each in conversion.rounds] == [(3, False), (0, True)]
    assert store.open("scales").hints() == Hints()

    assert verify("scales", store=store).drifted == []
