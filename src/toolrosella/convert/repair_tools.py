"""The tools with which a model repairs a conversion, and the hints that it may give."""

from pathlib import PurePosixPath

import msgspec
from msgspec.structs import replace

from toolrosella.runtime import CallError
from toolrosella.runtime.builtins import built_in
from toolrosella.toolkit.hints import Hints
from toolrosella.toolkit.model import Effects, JsonObject

PROBE_SECONDS = 60
_NAMES = {"type": "array", "items": {"type": "string"}}
_WRITTEN = ("examples", "descriptions", "chains", "patches")

READ_SOURCE = built_in(
    "read_source",
    "Read a file of the repository, list the files of a folder or a pattern, or find the lines that hold a text.",
    [],
    Effects(observed=True),
    path={"type": "string", "description": "A file, a folder or a pattern such as *.py; by default all."},
    containing={"type": "string", "description": "Plain text to look for."},
    line={"type": "integer", "minimum": 1, "description": "The line of the answer to begin at."},
)
PROBE = built_in(
    "probe",
    "Run shell commands in the sandbox, offline, in a throwaway copy of the repository, with its interpreter and "
    "packages on the PATH. Nothing that they do is kept.",
    ["command"],
    Effects(observed=True, processes=True),
    command={"type": "string", "maxLength": 20_000},
    seconds={"type": "number", "exclusiveMinimum": 0, "description": f"By default {PROBE_SECONDS}."},
)
HINTS = {
    "type": "object",
    "description": 'Added to the present ones. The environment: python "3.9", as_of "2020-06-30", project (source, '
    'wheel, conda, path), env {NAME: value}, and lists: packages, pins ["numpy<2"], relax, drop, extras, '
    "build_packages, conda. The source: subfolder, import_roots, as_written true (we translate nothing), patches "
    '[{"file", "old", "new"}] where `old` occurs once. The tools: examples [{"code", "language": python, r, java or '
    "shell}], which run in the repository's root and are traced, and lists: skip (globs of examples), promote, hide.",
}
WITHOUT = {
    "type": "array",
    "items": {"type": "string", "enum": list(Hints.__struct_encode_fields__)},
    "description": "The hints to take back first.",
}
TRY_HINTS = built_in(
    "try_hints",
    "Convert again with more hints, and see the outcome. Only what they touch is redone.",
    [],
    Effects(observed=True, writes=True, processes=True),
    hints=HINTS,
    without=WITHOUT,
    wait_for=_NAMES | {"description": "Targets whose examples timed out or never ran, to try with more patience."},
)


def by_a_model(given: JsonObject) -> Hints:
    """Whatever the caller says of itself, what it writes is marked as a model's."""
    try:
        hints = msgspec.convert(given, Hints)
    except msgspec.ValidationError as error:
        raise CallError("InvalidArguments", f"hints: {error}. {HINTS['description']}") from None
    for place in map(PurePosixPath, [hints.subfolder, *hints.import_roots]):
        if place.is_absolute() or ".." in place.parts:
            raise CallError("InvalidArguments", f"hints: {place} is no folder of the repository.")
    return replace(hints, **{key: [replace(item, by="model") for item in getattr(hints, key)] for key in _WRITTEN})
