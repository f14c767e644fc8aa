"""Filling the templates. Jinja escapes all that it is given, and each page forbids any script but its own."""

import base64
import hashlib
from importlib.resources import files
from pathlib import Path

import jinja2
import msgspec

from toolrosella.convert.conversion import failed
from toolrosella.convert.readme import example_command
from toolrosella.errors import ToolRosellaError, UsageError
from toolrosella.sharing.report import tallies
from toolrosella.text import clean
from toolrosella.toolkit.batches import Batch, Row, RowResult, read_batch
from toolrosella.toolkit.findings import Problem
from toolrosella.toolkit.folder import Toolkit, write_bytes
from toolrosella.toolkit.store import Store

_LONGEST_TEXT = 3000


def report(
    name: str | None = None,
    *,
    batch: Path | str | None = None,
    output: Path | str | None = None,
    store: Store | None = None,
) -> Path:
    """Write a page about the toolkit `name`, the last run of the list `batch`, or else the store. Returns its path."""
    store = store or Store.default()
    if name and batch:
        raise UsageError("A report is about a toolkit or a batch, not both.", "Leave one out.")
    if name and Path(name).is_file() and name not in store.names():
        name, batch = None, name
    if name:
        page, title = _toolkit_page(store.open(name)), name
    else:
        title = Path(batch).stem if batch else "toolrosella"
        page = _many_page(
            title if batch else "All toolkits", _batch_outcomes(store, Path(batch)) if batch else _store_outcomes(store)
        )
    path = Path(output or f"{title}-report.html").resolve()
    write_bytes(path, page.encode())
    return path


def _toolkit_page(toolkit: Toolkit) -> str:
    manifest = toolkit.manifest
    figures = {tool.target: toolkit.figure_file(tool.target) for tool in manifest.tools if tool.example}
    figures = {target: path for target, path in figures.items() if path.is_file()}
    return _render(
        "toolkit.html",
        title=manifest.name,
        manifest=manifest,
        conversion=toolkit.conversion(),
        featured=[tool for tool in manifest.tools if tool.listed or tool.target in figures],
        origins={receipt.target: receipt.origin for receipt in reversed(toolkit.receipts())},
        figures={target: base64.b64encode(path.read_bytes()).decode() for target, path in figures.items()},
        command=example_command,
    )


def _many_page(title: str, outcomes: list[RowResult]) -> str:
    conversions = [outcome.conversion for outcome in outcomes]
    return _render("many.html", title=title, outcomes=outcomes, conversions=conversions, tallies=tallies)


def _batch_outcomes(store: Store, list_file: Path) -> list[RowResult]:
    if (batch := read_batch(store, list_file)) is None:
        raise ToolRosellaError(f"No batch of {list_file} has run.", f"Run `toolrosella batch {list_file}` first.")
    return batch.outcomes


def _store_outcomes(store: Store) -> list[RowResult]:
    """A toolkit has the domain that a batch's list gave it."""
    rows: dict[str, Row] = {}
    for path in store.root.glob("batches/*.json"):
        batch = msgspec.json.decode(path.read_bytes(), type=Batch)
        rows |= {outcome.conversion.name: outcome.row for outcome in batch.outcomes}
    outcomes = []
    for name in store.names():
        try:
            conversion = store.open(name).conversion()
        except ToolRosellaError as error:
            conversion = failed("", name, Problem(stage="finish", message=error.cause, hint=error.next_step))
        outcomes.append(RowResult(row=rows.get(name, Row(source=conversion.source)), conversion=conversion))
    return outcomes


def _render(template: str, **values: object) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["plain"] = lambda text, limit=_LONGEST_TEXT: clean(str(text), limit)
    script = files(__package__).joinpath("search.js").read_text(encoding="utf-8")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return templates.get_template(template).render(values, script=script, script_digest=digest)
