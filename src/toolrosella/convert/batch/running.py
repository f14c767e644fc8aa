"""A batch from start to end, recorded after each conversion so that it can resume."""

import hashlib
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

import msgspec
from filelock import Timeout
from msgspec.structs import replace

from toolrosella import locks
from toolrosella.convert.batch.executors import locally, on_dask
from toolrosella.convert.batch.job import BatchJob
from toolrosella.convert.batch.listing import read_list
from toolrosella.convert.budget import checked_time_limit
from toolrosella.convert.staleness import content_id_now
from toolrosella.cores import allotted_cores
from toolrosella.errors import ToolRosellaError, UsageError
from toolrosella.integrity import is_intact
from toolrosella.packages.indexes import without_credentials
from toolrosella.progress import Progress, quiet
from toolrosella.sandbox.confinement import MEMORY_SHARE, available_memory
from toolrosella.toolkit.batches import Batch, Row, RowResult, batch_file, read_batch
from toolrosella.toolkit.findings import Conversion
from toolrosella.toolkit.folder import Toolkit, write_json
from toolrosella.toolkit.hints import read_hints
from toolrosella.toolkit.store import Store

DEFAULT_DISK = 20 << 30
Done = Callable[[RowResult, int, int], None]  # an outcome, how many there are now, and how many there will be


def batch(
    list_file: Path | str,
    *,
    jobs: int | None = None,
    disk: int = DEFAULT_DISK,
    scheduler: str | None = None,
    store: Store | None = None,
    progress: Progress = quiet,
    done: Done | None = None,
    **terms: Any,
) -> Batch:
    """Convert each source of a list, on the `terms` of `convert`. `progress` gets the source in place of a stage."""
    path, store = Path(list_file), store or Store.default()
    rows, cores = read_list(path), allotted_cores()
    if jobs is not None and jobs < 1:
        raise UsageError("--jobs must be at least 1.")
    is_here = scheduler in (None, "local")
    parallel = min(len(rows), jobs or (max(min(cores, 2), cores // 2) if is_here else len(rows)))
    terms["time_limit"] = checked_time_limit(terms.get("time_limit"), terms.setdefault("budget", None))
    terms_id = hashlib.sha256(msgspec.json.encode(terms, order="sorted")).hexdigest()[:16]
    if is_here and not terms.get("memory"):
        terms["memory"] = int(available_memory() * MEMORY_SHARE / parallel)
    record = Batch(list_file=str(path.resolve()), terms_id=terms_id, total=len(rows))
    with _sole_run(store, path):
        outcomes = _resumed(store, path, terms_id, rows)
        share = max(1, cores // parallel) if is_here else None
        waiting = [BatchJob(row, store.root, terms, disk, share) for row in rows if _key(row) not in outcomes]
        coming = on_dask(waiting, parallel, scheduler) if scheduler else locally(waiting, parallel, progress)
        with closing(coming):
            for outcome in coming:
                outcomes[_key(outcome.row)] = _trimmed(outcome)
                write_json(batch_file(store, path), _with(record, rows, outcomes))
                if done:
                    done(outcome, len(outcomes), len(rows))
        write_json(batch_file(store, path), record := _with(record, rows, outcomes))
    return record


def _sole_run(store: Store, path: Path) -> Any:
    file = batch_file(store, path)
    store.root.mkdir(parents=True, exist_ok=True, mode=0o700)
    file.parent.mkdir(exist_ok=True)
    try:
        return locks.exclusive(file.with_suffix(".lock")).acquire(timeout=0)
    except Timeout:
        raise ToolRosellaError(f"Another batch is converting {path}.", "Wait for it to end.") from None


def _resumed(store: Store, path: Path, terms_id: str, rows: list[Row]) -> dict[tuple[str, str], RowResult]:
    """After a batch that finished, all is tried again: a source that has not changed takes a second."""
    last = read_batch(store, path)
    if last is None or last.finished or last.terms_id != terms_id:
        return {}
    wanted = {_key(row): row for row in rows}
    kept = (each for each in last.outcomes if (row := wanted.get(_key(each.row))) and each.row == _public(row))
    return {_key(each.row): each for each in kept if _still_stands(store, wanted[_key(each.row)], each.conversion)}


def _still_stands(store: Store, row: Row, conversion: Conversion) -> bool:
    if failure := conversion.failure:
        is_same = failure.kind != "index_unreachable" and not row.hints
    else:
        is_same = _is_as_made(store.find(conversion.name), row, conversion)
    return is_same and bool(conversion.content_id) and conversion.content_id == content_id_now(row.source, store)


def _is_as_made(toolkit: Toolkit | None, row: Row, conversion: Conversion) -> bool:
    try:
        if toolkit is None or toolkit.manifest.asked_for.content_id != conversion.content_id:
            return False
        hints = toolkit.hints()
        return is_intact(toolkit) and (not row.hints or hints.plus(read_hints(Path(row.hints))) == hints)
    except ToolRosellaError:
        return False


def _with(record: Batch, rows: list[Row], outcomes: dict[tuple[str, str], RowResult]) -> Batch:
    return replace(record, outcomes=[outcomes[_key(row)] for row in rows if _key(row) in outcomes])


def _trimmed(outcome: RowResult) -> RowResult:
    """The toolkit has the rest, and no record may hold a password."""
    conversion = replace(outcome.conversion, problems=outcome.conversion.problems[:5], evidence_ran=[])
    return RowResult(row=_public(outcome.row), conversion=conversion)


def _public(row: Row) -> Row:
    return replace(row, source=without_credentials(row.source))


def _key(row: Row) -> tuple[str, str]:
    return _public(row).source, row.name
