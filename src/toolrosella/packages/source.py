"""What every kind of source gives, and the limits that they share."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from toolrosella.packages.indexes import without_credentials
from toolrosella.progress import Progress
from toolrosella.toolkit.findings import FailureKind, Problem, StageError
from toolrosella.toolkit.model import SourceInfo

STAGE = "download"
MAX_BYTES = 8 << 30
MAX_FILES = 200_000


@dataclass(frozen=True)
class Source:
    info: SourceInfo
    fill: Callable[[Path], list[str]]
    upstream: Callable[[], str] = str  # the key of the repository whose default branch this is, unedited

    def place(self, folder: Path) -> list[str]:
        """Put the code in a new or empty folder. Returns notes for the user on what was left out."""
        folder.mkdir(parents=True, exist_ok=True)
        return self.fill(folder)


@dataclass(frozen=True)
class Fetching:
    scratch: Path  # lasts until the source is placed
    cache: Path
    progress: Progress

    def say(self, message: str) -> None:
        self.progress(STAGE, without_credentials(message))


def failure(message: str, hint: str, kind: FailureKind = "source") -> StageError:
    return StageError(Problem(stage=STAGE, kind=kind, message=without_credentials(message), hint=hint))


def check_size(what: object, files: int, size: int) -> None:
    hint = "Give the folder that holds the code alone, or list its data in .gitignore."
    if files > MAX_FILES:
        raise failure(f"{what} has more than {MAX_FILES:,} files, which is the limit.", hint, "resources")
    if size > MAX_BYTES:
        raise failure(f"{what} holds more than {MAX_BYTES >> 30} GiB, which is the limit.", hint, "resources")


def toolkit_name(text: str) -> str:
    """The nearest name that the store accepts."""
    letters = "".join(letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter))
    return re.sub(r"[^A-Za-z0-9._-]+", "-", letters).strip("._-")[:100] or "toolkit"


def left_out(reason: str, names: list[str]) -> list[str]:
    more = f" and {len(names) - 5} more" if len(names) > 5 else ""
    return [f"Not copied, {reason}: {', '.join(names[:5])}{more}."] if names else []
