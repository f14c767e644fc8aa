"""What the repository's own lines showed, kept so that a lesson or a review round need not run them again."""

import hashlib
from collections.abc import Callable

import msgspec

from toolrosella.evidence.model import Observation
from toolrosella.evidence.program import Program
from toolrosella.toolkit.folder import Toolkit, write_json
from toolrosella.toolkit.model import Record, WorkerSpec


class _Kept(Record, kw_only=True):
    key: str
    observation: Observation


def remembered(
    toolkit: Toolkit,
    worker: str,
    terms: tuple[list[Program], WorkerSpec, list[str]],
    observe: Callable[[], Observation],
) -> Observation:
    """It holds while the programs, their worker, the files to skip and every lock of the toolkit are the same."""
    locks = [path.read_text(errors="replace") for path in sorted(toolkit.folder.glob("*.lock.json"))]
    key = hashlib.sha256(msgspec.json.encode([terms, locks], order="deterministic")).hexdigest()
    file = toolkit.folder / f"{worker}.observed.json"
    try:
        kept = msgspec.json.decode(file.read_bytes(), type=_Kept)
    except (OSError, msgspec.MsgspecError):
        kept = None
    if kept is None or kept.key != key:
        kept = _Kept(key=key, observation=observe())
        write_json(file, kept)
    return kept.observation
