"""A conversation on disk, written after every step so that it can go on after any ending."""

from pathlib import Path

import msgspec
from msgspec import field

from toolrosella.agent.answer import ToolCall
from toolrosella.errors import ToolRosellaError
from toolrosella.toolkit.folder import write_json
from toolrosella.toolkit.model import FORMAT, Json, Record
from toolrosella.toolkit.store import Store

FILE_NAME = "conversation.json"


class Transcript(Record, kw_only=True, omit_defaults=False):
    id: str
    work: str  # the work folder
    questions: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)  # that the user gave
    previews: list[str] = field(default_factory=list)  # what the model was shown of them
    calls: list[ToolCall] = field(default_factory=list)
    messages: list[Json] = field(default_factory=list)
    format: int = FORMAT


def folder_of(store: Store, conversation: str) -> Path:
    return store.root / "conversations" / conversation


def save(store: Store, transcript: Transcript) -> None:
    write_json(folder_of(store, transcript.id) / FILE_NAME, transcript)


def locate(store: Store, wanted: str) -> str:
    """The id that holds `wanted`, or with no text that of the latest conversation."""
    files = [file for file in store.root.glob(f"conversations/*/{FILE_NAME}") if wanted in file.parent.name]
    if not files or (wanted and len(files) > 1):
        cause = f"{len(files) or 'No'} conversations match {wanted!r}." if wanted else "There is nothing to continue."
        raise ToolRosellaError(cause, "Each answer of `toolrosella ask` ends with the id of its conversation.")
    return max(files, key=lambda file: file.stat().st_mtime_ns).parent.name


def load(store: Store, conversation: str) -> Transcript:
    file = folder_of(store, conversation) / FILE_NAME
    try:
        transcript = msgspec.json.decode(file.read_bytes(), type=Transcript)
    except msgspec.MsgspecError as error:
        raise ToolRosellaError(f"Cannot read {file}: {error}.", "Ask again without --continue.") from None
    if transcript.format > FORMAT:
        raise ToolRosellaError(f"A later release wrote {file}.", "Upgrade toolrosella.")
    return transcript
