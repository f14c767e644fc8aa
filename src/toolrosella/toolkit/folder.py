"""One version of a toolkit on disk."""

import hashlib
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import msgspec

from toolrosella.errors import ToolRosellaError
from toolrosella.toolkit.findings import CodeReport, Conversion, Statements
from toolrosella.toolkit.hints import Hints, read_hints
from toolrosella.toolkit.migration import with_authors_spelled, with_todays_guests
from toolrosella.toolkit.model import FORMAT, Manifest, Receipt

T = TypeVar("T")
PACKAGE = Path(__file__).resolve().parent.parent


class Versioned(msgspec.Struct):
    format: int


# All that is needed to build it again, with its records.
CARRIED_FOLDERS = ("source", "files", "figures", "loose")
CARRIED_FILES = ("*.lock.json", "*.requirements.txt", "source.patch", "source-changes.json")


@dataclass(frozen=True)
class Toolkit:
    """The paths of a toolkit, and its files read on demand. While it is being converted, some do not exist yet."""

    folder: Path
    home: Path  # the lasting HOME of its code, for the caches of Numba, Matplotlib and the like

    @property
    def source(self) -> Path:
        """The private copy of the repository."""
        return self.folder / "source"

    @property
    def files(self) -> Path:
        """The authors' inputs. Receipts name their inputs `examples/HASH/NAME`."""
        return self.folder / "files"

    @property
    def manifest_file(self) -> Path:
        return self.folder / "manifest.json"

    @property
    def hints_file(self) -> Path:
        return self.folder / "hints.toml"

    @property
    def receipts_file(self) -> Path:
        return self.folder / "receipts.json"

    @property
    def code_report_file(self) -> Path:
        return self.folder / "code-report.json"

    @property
    def conversion_file(self) -> Path:
        return self.folder / "conversion.json"

    @property
    def statements_file(self) -> Path:
        return self.folder / "statements.json"

    @property
    def findings_file(self) -> Path:
        return self.folder / "findings.json.gz"

    def figure_file(self, target: str) -> Path:
        """The picture that a tool's example drew, if it drew one."""
        return self.folder / "figures" / f"{hashlib.sha256(target.encode()).hexdigest()[:16]}.png"

    @cached_property
    def manifest(self) -> Manifest:
        version = self._read(self.manifest_file, Versioned).format
        if version > FORMAT:
            raise ToolRosellaError(
                f"The toolkit in {self.folder} has format {version}, and this release reads up to {FORMAT}.",
                "Upgrade toolrosella.",
            )
        if version == FORMAT:
            return self._read(self.manifest_file, Manifest)
        manifest = self._read(self.manifest_file, Manifest, with_todays_guests)
        return with_authors_spelled(manifest, (self.files, self.source))

    def is_newer(self) -> bool:
        """Whether a later release made it."""
        try:
            return self._read(self.manifest_file, Versioned).format > FORMAT
        except ToolRosellaError:
            return False

    def hints(self) -> Hints:
        return read_hints(self.hints_file) if self.hints_file.exists() else Hints()

    def receipts(self) -> list[Receipt]:
        return self._read(self.receipts_file, list[Receipt])

    def code_reports(self) -> list[CodeReport]:
        return self._read(self.code_report_file, list[CodeReport])

    def conversion(self) -> Conversion:
        return self._read(self.conversion_file, Conversion)

    def statements(self) -> Statements:
        """Format 1 did not record them."""
        return self._read(self.statements_file, Statements) if self.statements_file.exists() else {}

    def expand(self, text: str) -> str:
        """Fill the placeholders of a WorkerSpec."""
        text = text.replace("{toolkit}", str(self.folder)).replace("{package}", str(PACKAGE))
        return text.replace("{python}", sys.executable)

    def _read(self, path: Path, shape: type[T], migrated: Callable[[bytes], bytes] = bytes) -> T:
        try:
            return msgspec.json.decode(migrated(path.read_bytes()), type=shape)
        except (OSError, msgspec.MsgspecError) as error:
            raise ToolRosellaError(f"Cannot read {path}: {error}.", "Convert its source again.") from None


def write_json(path: Path, value: object) -> None:
    write_bytes(path, msgspec.json.encode(value))


def write_bytes(path: Path, data: bytes) -> None:
    """Replace a file whole, so that a reader or a full disk never meets half of it."""
    partial = path.with_name(path.name + ".partial")
    try:
        partial.write_bytes(data)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
