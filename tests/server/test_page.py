"""The web page in real Chromium, from `ui` and from a lab server."""

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect
from support.browser import HOSTILE
from support.clients import Workspace
from support.lab import Lab
from support.workbench import ANY, NUMBER, TOOLS, install, tool

from toolrosella.toolkit.folder import write_json
from toolrosella.toolkit.model import Origin, Receipt, Step, Witness

expect.set_options(timeout=60_000)
LIBRARY = """
def doubled(table, title=""):
    import matplotlib.pyplot as plt
    plt.plot([1, 2])
    print(title)
    return table * 2

def noted(out):
    open(out, "w").write("seen")
"""
STEPS = [
    Step(tool="workbench.Tally", args={"total": 2.0}, name="t"),
    Step(tool="workbench.Tally.add", args={"self": {"$step": "t"}, "amount": 2**60 + 1}),
]
OWN = [
    tool("doubled", {"table": ANY}, {"title": ANY}, takes={"table": ["table"]}, description=f"Doubles. {HOSTILE}"),
    tool("Tally.add", {"self": ANY, "amount": NUMBER}, kind="method", example=STEPS, held=1, tried=1),
    tool("noted", {"out": ANY}, effects={"outputs": ["out"]}, example=[Step(tool="noted", args={"out": "n.txt"})]),
]


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("page"))
    toolkit = install(workspace.store, preamble=LIBRARY, tools=OWN + [t for t in TOOLS if t.name != "tally_add"])
    (toolkit.source / "README.md").write_text(f"# Doubling\n```python\nworkbench.doubled(t)  # {HOSTILE}\n```\n")
    origin = Origin(kind="readme", file="README.md", line=3)
    write_json(toolkit.receipts_file, [Receipt(target=OWN[1].target, steps=STEPS, expected=Witness(), origin=origin)])
    write_json(toolkit.manifest_file, replace(toolkit.manifest, summary=HOSTILE))
    return workspace


@pytest.fixture
def tab(page):
    """It must ask nothing of another address, and meet no error or breach of its policy."""
    faults, tab = [], page.context.browser.new_page()
    tab.on("pageerror", faults.append)
    tab.on("request", lambda each: each.url.startswith(("http://127.0.0.1:", "data:")) or faults.append(each.url))
    tab.on("console", lambda each: "Content Security" in each.text and faults.append(each.text))
    yield tab
    assert (faults, "taken" in tab.title()) == ([], False)
    tab.close()


def run(tab):
    tab.get_by_role("button", name="Run").click()
    expect(tab.get_by_role("button", name="Run")).to_be_enabled()
    return tab.locator("#result")


def test_a_colleague_on_a_phone_signs_in_finds_a_tool_and_runs_it_on_a_file(shared, tab, tmp_path):
    (plate := tmp_path / "plate 1.csv").write_text(f"{','.join(f'well_{n}' for n in range(9))}\n{'1,' * 8}21\n")
    (lab := Lab(shared)).add("ana", upload="1M")
    tab.set_viewport_size({"width": 360, "height": 700})
    with lab.serving():
        assert "default-src 'none'" in tab.goto(lab.url).headers["content-security-policy"]
        for token, shown in (("wrong", "That token is not known"), (lab.tokens["ana"], HOSTILE)):
            tab.get_by_label("Your token").fill(token)
            tab.keyboard.press("Enter")
            expect(tab.locator("main")).to_contain_text(shown)
        tab.get_by_role("searchbox").fill("doubled")
        tab.keyboard.press("Enter")
        tab.get_by_role("link", name="README").click()
        expect(tab.locator("main pre")).to_contain_text(HOSTILE)
        tab.get_by_role("link", name="doubled").click()
        chooser = tab.locator("input[type=file]").first
        chooser.set_input_files({"name": "large.csv", "mimeType": "text/csv", "buffer": bytes(2 << 20)})
        expect(tab.locator("main form")).to_contain_text("over the limit of 1 MiB")
        chooser.set_input_files(plate)
        expect(tab.get_by_label("table", exact=True)).to_have_value("plate 1.csv")
        tab.get_by_label("title", exact=True).fill(HOSTILE)
        result = run(tab)
        expect(result.locator("table").first.locator("tbody td").last).to_have_text("42")
        expect(result).to_contain_text(HOSTILE)
        assert result.locator("figure img").evaluate("image => image.naturalWidth") > 100
        assert tab.evaluate("document.documentElement.scrollWidth") == 360
        with tab.expect_download() as saved:
            result.get_by_role("button", name="Download as CSV").click()
        assert saved.value.path().read_text().strip().endswith(",42")
        tab.get_by_role("link", name="Files").click()
        expect(tab.locator("#uploads")).to_contain_text("plate 1.csv")
        tab.get_by_role("button", name="Sign out ana").click()
        expect(tab.get_by_label("Your token")).to_be_visible()


def test_ui_runs_the_proved_example_shows_its_receipt_and_asks_for_consent(shared, tab):
    with shared.process("--no-browser", words=("ui", "workbench")) as server:
        url = server.stderr.readline().split()[-1].decode()
        tab.goto(url)
        tab.get_by_role("link", name="tally_add").click()
        expect(tab.locator("#receipt")).to_contain_text("README.md:3")
        tab.get_by_label("total", exact=True).fill("1")
        expect(run(tab)).to_contain_text(str(2**60 + 2))
        tab.goto(f"{url}#/tool/workbench/calculate")
        tab.get_by_label("formula", exact=True).fill("6*7")
        for answer, shown in (("No", "Declined"), ("Allow", "42")):
            tab.get_by_role("button", name="Run").click()
            tab.get_by_role("dialog").get_by_role("button", name=answer, exact=True).click()
            expect(tab.locator("#result")).to_contain_text(shown)
        tab.goto(f"{url}#/tool/workbench/noted")
        for name in ("n.txt", "n-2.txt"):
            expect(run(tab)).to_contain_text(name)
        toolkit = shared.store.open("workbench")
        newer = replace(toolkit.manifest.source, content_id="newer")
        write_json(toolkit.manifest_file, replace(toolkit.manifest, source=newer))
        expect(run(tab)).to_contain_text("Another version of workbench is served now")
