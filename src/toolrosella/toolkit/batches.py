"""The record of a batch: what `batch` resumes from, and what `report` shows."""

import hashlib
from pathlib import Path

import msgspec
from msgspec import field

from toolrosella.errors import ToolRosellaError
from toolrosella.toolkit.findings import Conversion
from toolrosella.toolkit.model import FORMAT, Record
from toolrosella.toolkit.store import Store


class Row(Record, kw_only=True):
    """One line of a list."""

    source: str
    name: str = ""
    hints: str = ""  # a file
    domain: str = ""
    subdiscipline: str = ""


class RowResult(Record, kw_only=True):
    row: Row
    conversion: Conversion


class Batch(Record, kw_only=True, omit_defaults=False):
    list_file: str
    terms_id: str  # covers the flags, so that a batch resumes only on the terms that it began with
    total: int
    outcomes: list[RowResult] = field(default_factory=list)  # in the list's order
    format: int = FORMAT

    @property
    def finished(self) -> bool:
        return len(self.outcomes) == self.total


def batch_file(store: Store, list_file: Path) -> Path:
    digest = hashlib.sha256(bytes(list_file.resolve())).hexdigest()[:16]
    return store.root / "batches" / f"{digest}.json"


def read_batch(store: Store, list_file: Path) -> Batch | None:
    """The last run of this list, finished or not."""
    path = batch_file(store, list_file)
    try:
        return msgspec.json.decode(path.read_bytes(), type=Batch)
    except FileNotFoundError:
        return None
    except msgspec.MsgspecError as error:
        raise ToolRosellaError(f"Cannot read {path}: {error}.", "Delete it, and run the batch again.") from None
