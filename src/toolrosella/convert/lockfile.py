"""`toolrosella.lock`: a repository's tools, schemas and results, laid out for a reader of diffs."""

import json
import re
from pathlib import Path

import msgspec
from msgspec import field

from toolrosella.errors import UsageError
from toolrosella.text import read_users_file
from toolrosella.toolkit.folder import write_bytes
from toolrosella.toolkit.model import (
    RTOL,
    EvidenceKind,
    Json,
    JsonObject,
    Manifest,
    Origin,
    Place,
    Receipt,
    Record,
    Step,
    Witness,
)

FILE_NAME = "toolrosella.lock"
FORMAT = 1
MAX_BYTES = 64 << 20
_ABOUT = "Written by `toolrosella check --record`, and compared by `toolrosella check`."
_WIDTH = 120
_DEEPEST = 7  # below this level a value stays on one line, however long
_AGAIN = "Write it anew with `toolrosella check --record`."


class RecordedResult(Record, kw_only=True):
    """A receipt without its line, which edits above it would move."""

    kind: EvidenceKind
    file: str
    steps: list[Step]
    gives: Witness
    varies: bool = False
    rtol: float = RTOL
    masked: list[Place] = field(default_factory=list)

    def receipt(self, target: str) -> Receipt:
        origin = Origin(kind=self.kind, file=self.file)
        terms = {"varies": self.varies, "rtol": self.rtol, "masked": self.masked}
        return Receipt(target=target, steps=self.steps, expected=self.gives, origin=origin, **terms)  # type: ignore[arg-type]


class RecordedTool(Record, kw_only=True):
    target: str
    description: str
    parameters: dict[str, JsonObject] = field(default_factory=dict)
    required: list[str] = field(default_factory=list)
    results: list[RecordedResult] = field(default_factory=list)


class LockFile(Record, kw_only=True):
    about: str
    format: int
    tools: dict[str, RecordedTool]


def lock_of(manifest: Manifest, receipts: list[Receipt]) -> LockFile:
    results: dict[str, list[RecordedResult]] = {}
    for each in sorted(receipts, key=lambda each: (each.origin.file, each.origin.line)):
        result = RecordedResult(
            kind=each.origin.kind,
            file=each.origin.file,
            steps=each.steps,
            gives=Witness(edition=each.expected.edition) if each.varies else each.expected,
            varies=each.varies,
            rtol=each.rtol,
            masked=each.masked,
        )
        results.setdefault(each.target, []).append(result)
    tools = {
        tool.name: RecordedTool(
            target=tool.target,
            description=tool.description.partition("\n\n")[0],
            parameters=tool.input_schema.get("properties", {}),
            required=tool.input_schema.get("required", []),
            results=results.get(tool.target, []),
        )
        for tool in sorted(manifest.tools, key=lambda tool: tool.name)
        if tool.status != "failed"
    }
    return LockFile(about=_ABOUT, format=FORMAT, tools=tools)


def read_lock(path: Path) -> LockFile:
    first = "Write it with `toolrosella check --record`, and commit it."
    text = read_users_file(
        path, MAX_BYTES, if_unreadable=first, if_too_large="Serve fewer tools, with the hint `only`."
    )
    if (stated := re.search(r'"format":\s*(\d{1,9})', text[:1000])) and int(stated[1]) > FORMAT:
        raise UsageError(f"{path} was written by a later release.", "Upgrade toolrosella.")
    try:
        return msgspec.json.decode(text, type=LockFile)
    except (msgspec.MsgspecError, RecursionError) as error:
        raise UsageError(f"Cannot read {path}: {error}.", _AGAIN) from None


def write_lock(path: Path, lock: LockFile) -> None:
    write_bytes(path, (_laid_out(msgspec.to_builtins(lock), 0) + "\n").encode())


def _laid_out(value: Json, depth: int) -> str:
    line = json.dumps(value, ensure_ascii=False)
    is_short = depth > 2 and len(line) + 2 * depth <= _WIDTH
    is_flat = isinstance(value, list) and not any(isinstance(item, (list, dict)) for item in value)
    if is_short or is_flat or depth >= _DEEPEST or not isinstance(value, (list, dict, tuple)) or not value:
        return line
    if isinstance(value, dict):
        members = [
            f"{json.dumps(key, ensure_ascii=False)}: {_laid_out(item, depth + 1)}" for key, item in value.items()
        ]
    else:
        members = [_laid_out(item, depth + 1) for item in value]
    indent = "\n" + "  " * depth
    return line[0] + ",".join(f"{indent}  {member}" for member in members) + indent + line[-1]
