"""The calls of a session as files of code."""

from pathlib import Path

from toolrosella.adapters import adapters
from toolrosella.errors import ToolRosellaError
from toolrosella.runtime import Session
from toolrosella.runtime.history import history
from toolrosella.sharing.dependence import codes_of
from toolrosella.sharing.history import by_process, history_as_code


def write_scripts(session: Session, stem: Path, notes: list[str]) -> list[str]:
    """One script, or one for each language's toolkit and each process. What cannot be written is said in `notes`."""
    store, written = session.store, []
    try:
        entries = history(session=session.id, store=store)
        called = dict.fromkeys(entry.toolkit for entry in entries if not entry.error)
        languages = {name: next(iter(store.open(name).manifest.workers.values())).language for name in called}
        is_one = len(set(languages.values())) == 1 and len({each.toolkit for each in entries if codes_of(each)}) < 2
        parts = {"": languages.popitem()[1]} if is_one else languages
        for name, language in parts.items():
            count = len(by_process(entries, name or None))
            for process in range(1, count + 1):
                code = history_as_code(name or None, session=session.id, store=store, process=process)
                number = f"-{process}" if count > 1 else ""
                ending = (
                    f"{name and '-'}{name}{number}{adapters()[language].suffix if language in adapters() else '.txt'}"
                )
                (file := stem.with_name(stem.name + ending)).write_text(code, "utf-8", "surrogateescape")
                written.append(str(file))
    except ToolRosellaError as error:
        notes.append(f"The calls cannot all be written as a script. {error}")
    return written
