import json

import pytest
from support.clients import anyio_backend, error_of, reply_of, result_of  # noqa: F401
from support.manifests import publish_tools, tool

from toolrosella import api
from toolrosella.gateway import Gateway
from toolrosella.runtime import Policy, Runtime, Session
from toolrosella.toolkit.folder import write_json
from toolrosella.toolkit.store import Store

README = """# Tides

Harmonic analysis of sea level.

## High water

When does the flood peak?\u202e

```python
import tides
model = tides.Model()
model.run(2024)
```

## Storms

```python
tides.surge()
```

## Charts

```python
tides.chart()
tides.publish()
```
"""


@pytest.fixture
def shore(tmp_path):
    store = Store(tmp_path / "home")
    own = [
        tool("tides.Other.run", "Go.", kind="method", name="other_run"),
        tool("tides.Model.run", "Go.", kind="method"),
    ]
    publish_tools(store, "tides", own)
    publish_tools(store, "bare", [tool("bare.count", "Count things.")])
    toolkit = store.open("tides")
    (toolkit.source / "tests").mkdir(parents=True)
    (toolkit.source / "README.md").write_text(README)
    (toolkit.source / "tests" / "notes.md").write_text("# The flood of tests")
    (toolkit.source / "broken.ipynb").write_text("{")
    (tmp_path / "private.md").write_text("# The flood of secrets")
    (toolkit.source / "link.md").symlink_to(tmp_path / "private.md")
    fates = {10: "ran", 11: "ran", 12: "ran", 18: "failed", 24: "ran", 25: "skipped"}
    write_json(toolkit.statements_file, {"README.md": fates})
    return store


@pytest.fixture
def gateway(shore):
    with Session("gateway", Policy(), shore) as session, Gateway(session) as gateway:
        yield gateway


def outcomes(sections):
    return [part["outcome"] for section in sections for part in section["parts"] if "code" in part]


@pytest.mark.anyio
async def test_a_section_has_its_prose_its_code_and_the_tools_that_it_calls(gateway):
    code = "import tides\nmodel = tides.Model()\nmodel.run(2024)"
    assert await result_of(gateway, "guide", query="flood") == [
        {
            "guide": "tides:README.md#5",
            "title": "README > High water",
            "parts": [{"text": "When does the flood peak?"}, {"code": code, "outcome": "ran", "language": "python"}],
            "tools": ["tides:run"],
        }
    ]
    assert outcomes(await result_of(gateway, "guide", query="tides:README.md#15")) == ["failed", "ran in part"]


@pytest.mark.anyio
async def test_the_prose_of_a_guide_finds_the_tool_that_it_calls(gateway):
    reply = await reply_of(gateway, "find_tools", query="peak of the flood")
    assert [found["name"] for found in reply["result"]] == ["tides:run"]
    assert reply["guides"] == [{"guide": "tides:README.md#5", "title": "README > High water"}]
    assert "warnings" not in reply


@pytest.mark.anyio
async def test_a_reply_says_when_nothing_fits(gateway):
    for name in ("find_tools", "guide"):
        reply = await reply_of(gateway, name, query="flood damage to vineyards")
        assert reply["result"] == []
        assert "in the store fits this query. Nothing mentions: damage, vineyards." in reply["warnings"][0]
    assert "no README" in (await reply_of(gateway, "guide", toolkit="bare"))["warnings"][0]
    assert "a `toolkit`" in await error_of(gateway, "guide")
    assert "no toolkit named" in await error_of(gateway, "guide", query="flood", toolkit="absent")


@pytest.mark.anyio
async def test_one_toolkit_lists_its_guides_and_serves_them_though_none_ran(shore):
    shore.open("tides").statements_file.unlink()
    with Runtime(shore.open("tides")) as runtime:
        assert await result_of(runtime, "guide") == [{"guide": "README.md", "title": "README", "sections": 4}]
        assert outcomes(await result_of(runtime, "guide", query="README.md")) == ["not run"] * 3


@pytest.mark.parametrize("fixture", ["optics", "quadrat"])
def test_a_conversion_records_which_code_ran(converted, cli, fixture):
    converted(fixture)
    sections = json.loads(cli("guide", fixture, "README.md", "--json").stdout)["result"]
    assert "ran" in outcomes(sections)
    assert any(section.get("tools") for section in sections)
    assert "[ran]" in cli("guide", fixture, "README.md").stdout


def test_an_example_is_described_as_code_that_runs(converted):
    target = next(
        each.target for each in converted("optics").manifest.tools if each.verified and each.kind == "function"
    )
    described = api.call("optics", "describe_tool", {"tool": target})["result"]
    assert target in api.call("optics", "run_code", {"code": described["example_code"]})["used"][described["status"]]
