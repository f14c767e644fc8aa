"""The calls of a session as files of code."""

from pathlib import Path

from toolrosella.errors import ToolRosellaError
from toolrosella.export.history import history_as_code
from toolrosella.runtime import Session
from toolrosella.runtime.history import history

_SUFFIXES = {"python": ".py", "r": ".R", "java": ".java", "native": ".sh"}


def write_scripts(session: Session, stem: Path, notes: list[str]) -> list[str]:
    """One script, or one for each toolkit if they differ in language. What cannot be written is said in `notes`."""
    store, written = session.store, []
    try:
        called = dict.fromkeys(entry.toolkit for entry in history(session=session.id, store=store) if not entry.error)
        languages = {name: next(iter(store.open(name).manifest.workers.values())).language for name in called}
        parts = {"": languages.popitem()[1]} if len(set(languages.values())) == 1 else languages
        for name, language in parts.items():
            file = stem.with_name(f"{stem.name}{name and '-'}{name}{_SUFFIXES.get(language, '.txt')}")
            file.write_text(history_as_code(name or None, session=session.id, store=store), encoding="utf-8")
            written.append(str(file))
    except ToolRosellaError as error:
        notes.append(f"The calls cannot all be written as a script. {error}")
    return written
