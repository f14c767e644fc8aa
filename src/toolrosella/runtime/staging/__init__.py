"""Making the files that a call names appear in the toolkit's working directory.

The host cannot always know which texts are names, so it changes none that it need not. It puts the file that a text
would name under that name, and the library decides.
"""

import os
from contextlib import suppress

from toolrosella.runtime.calls import CallError
from toolrosella.runtime.paths import Paths
from toolrosella.runtime.staging import absolute, authors, everything, relative
from toolrosella.runtime.staging.call_files import FEW, CallFiles, Named, Use
from toolrosella.runtime.workfolder import stamp_at
from toolrosella.toolkit.model import AUTHORS

__all__ = ["Named", "Use", "stage_files"]

MAX_NAMES = 50_000  # texts of one call that are tried as file names


def stage_files(
    paths: Paths,
    uses: dict[str, Use],
    defaults: list[str],
    *,
    may_write: bool,
    is_program: bool,
    replay: bool,
    shows_all: bool = False,
) -> Named:
    """With `replay`, names are those of a receipt, which lead to the authors' files."""
    _refresh(paths)
    stage = CallFiles(paths, may_write, len(uses) <= FEW, is_program, replay)
    if shows_all:
        everything.expose(stage)
    for text, use in list(uses.items())[:MAX_NAMES]:
        if not 0 < len(text) < 1024 or "\n" in text or "\0" in text:
            continue
        with suppress(UnicodeError):
            if text.strip("./*") or use not in ("unknown", "word"):
                _expose(stage, text, use)
            elif use == "unknown" and text in (".", "./", "*") and not replay:
                _expose_if_harmless(stage, text)
    for text in () if replay else defaults:
        stage.named.inputs |= _of_a_default(paths, text, may_write)
    return stage.named


def _of_a_default(paths: Paths, text: str, may_write: bool) -> dict[str, str]:
    """The user's file is shown as if it were named. The call did not name it, so it gains no right to replace it."""
    name = os.path.normpath(text)
    meanings = [] if name.startswith(("/", "..", "~")) else paths.meanings(name)
    if (
        not any(paths.may_read(path) and not paths.work.is_result(path) for path in meanings)
        or name in paths.work.latest
    ):
        return {}
    stage = CallFiles(paths, may_write, False, False, False)
    _expose(stage, text, "unknown")
    return stage.named.inputs


def _expose(stage: CallFiles, text: str, use: Use) -> None:
    name = os.path.normpath(text)
    try:
        if text.startswith(AUTHORS):
            authors.expose(stage, text, use)
        elif name.startswith(("/", "../", "~/")) or name == "..":
            absolute.expose(stage, text, use)
        elif stage.replay:
            authors.expose_for_receipt(stage, text, name, use)
        else:
            relative.expose(stage, text, name, use)
    except OSError as error:
        cause = f"{text} cannot be put where the tool looks for it: {error}."
        raise CallError("FileError", f"{cause} Give its absolute path.") from None


def _expose_if_harmless(stage: CallFiles, text: str) -> None:
    """A dot or a star is as likely a separator or an operator as a name."""
    with suppress(CallError):
        _expose(stage, text, "unknown")
    stage.named.rewritten.pop(text, None)


def _refresh(paths: Paths) -> None:
    """An object may open a file, or list a folder, long after it was given the name."""
    paths.run.refresh()
    for name, stamps in list(paths.run.mirrored.items()):
        if any(stamp_at(folder) != stamp for folder, stamp in stamps.items()):
            del paths.run.mirrored[name]
            with suppress(CallError):  # it is refused when a call names it
                _expose(CallFiles(paths, False, False, False, False), name, "unknown")
