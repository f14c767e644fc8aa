"""The pages, in a real browser."""

import json
import shutil

from msgspec.structs import replace
from support.browser import HOSTILE

from toolrosella.sharing.report import report
from toolrosella.toolkit.batches import Batch, Row, RowResult, batch_file
from toolrosella.toolkit.findings import Conversion, Problem, Round
from toolrosella.toolkit.folder import write_json
from toolrosella.toolkit.store import Store


def shown_rows(page):
    return page.locator("#searched tbody tr:visible td:first-child").all_inner_texts()


def test_a_toolkit_page_has_examples_figures_and_a_search(page, converted, store, tmp_path, cli):
    from PIL import Image

    toolkit = converted("optics")
    copy = Store(tmp_path / "store")
    with copy.draft("optics") as draft:
        for file in toolkit.folder.glob("*.json"):
            shutil.copy(file, draft.folder)
        write_json(draft.manifest_file, replace(toolkit.manifest, summary=HOSTILE))
        draft.figure_file("optics.image_distance").parent.mkdir()
        Image.new("RGB", (7, 5)).save(draft.figure_file("optics.image_distance"))
        copy.publish(draft)
    done = cli("report", "optics", "--json", cwd=tmp_path, env={"TOOLROSELLA_HOME": str(copy.root)})
    page.goto(f"file://{json.loads(done.stdout)['path']}")
    assert (page.title(), HOSTILE in page.inner_text("main")) == ("optics · ToolRosella", True)
    card = page.locator(".card", has=page.locator("img"))
    assert "From README.md, line 7" in card.inner_text()
    assert card.locator("img").evaluate("image => image.naturalWidth") == 7
    page.fill("#search", "CONFIRMED magnif")
    assert shown_rows(page) == ["optics.magnification"]


def test_a_batch_page_counts_rounds_and_failures(page, tmp_path):
    missing = Problem(stage="survey", kind="missing_module", message=HOSTILE, log=HOSTILE)
    mended = [Round(), Round(converted=True, rolled_back=True), Round(converted=True, diagnoses=[missing])]
    conversions = [
        Conversion(name="easy", source="a", converted=True, tools={"confirmed": 9}, rounds=[Round(converted=True)]),
        Conversion(name="mended", source="b", converted=True, tools={"reproduced": 4}, rounds=mended, seconds=50),
        Conversion(name="", source=HOSTILE, failure=missing, seconds=70),
    ]
    outcomes = [RowResult(row=Row(source=each.source, domain="earth"), conversion=each) for each in conversions]
    store, listed = Store(tmp_path), tmp_path / "list.txt"
    batch_file(store, listed).parent.mkdir()
    write_json(batch_file(store, listed), Batch(list_file=str(listed), terms_id="", total=3, outcomes=outcomes))
    page.goto(report(batch=listed, output=tmp_path / "page.html", store=store).as_uri())
    text = " ".join(page.inner_text("main").split())
    assert "first pass 1 of 3 (33%) after round 1 1 of 3 (33%) after round 2 2 of 3 (67%)" in text
    assert all(words in text for words in ("13 verified tools", "50 s median time", "missing module 2, 1 mended"))
    page.fill("#search", "failed")
    assert (shown_rows(page), page.title()) == ([HOSTILE], "list · ToolRosella")


def test_an_empty_store_has_a_page_too(page, tmp_path):
    page.goto(report(output=tmp_path / "page.html", store=Store(tmp_path / "none")).as_uri())
    assert "Nothing has been converted yet" in page.inner_text("main")
