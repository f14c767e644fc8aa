"""For code, which can make up any name or list a folder: the working directory shows all that a name could mean."""

import os
from collections import deque

from toolrosella.runtime.calls import CallError
from toolrosella.runtime.staging.call_files import MAX_SHOWN, CallFiles, listed
from toolrosella.runtime.workfolder import PRIVATE

MAX_AT_THE_TOP = 50_000
_NOWHERE = "/dev/null/ambiguous"  # a name that leads here is listed, and cannot be opened


def expose(files: CallFiles) -> None:
    """The user's working directory if it may be read, or else the granted folders; and the session's results."""
    paths = files.paths
    granted = [folder for folder in paths.users if paths.may_read(folder)]
    bases = [*paths.work.earlier, *(granted[:1] if paths.directory in granted else granted)]
    files.run.remove_unfinished(lambda name: True)
    folders, room = deque([("", bases)]), MAX_SHOWN
    while folders:
        name, sources = folders.popleft()
        leaves = {leaf for source in sources for leaf in listed(source)} - {PRIVATE}
        is_slight = len(leaves) <= room and not os.path.basename(name).startswith(".")
        if name and not is_slight and len(sources) == 1 and name not in paths.work.folders:
            files.run.link_folder(name, sources[0])
            continue
        if len(leaves) > MAX_AT_THE_TOP:
            cause = f"{sources[0]} holds over {MAX_AT_THE_TOP:,} files, which is the limit for the folder of code."
            raise CallError("LimitExceeded", f"{cause} Work from the folder above it.")
        room -= len(leaves)
        if name:
            files.run.show_folder(name, sources[0])
        folders += _show_leaves(files, name, sources, sorted(leaves))
    for name in list(paths.work.latest):
        _show(files, name, paths.meanings(name))


def _show_leaves(files: CallFiles, name: str, sources: list[str], leaves: list[str]) -> list[tuple[str, list[str]]]:
    """Returns the folders among them."""
    inner = []
    for leaf in leaves:
        path = os.path.join(name, leaf)
        found = files.paths.meanings(path, [f"{source}/{leaf}" for source in sources])
        if found and all(os.path.isdir(each) and not os.path.islink(each) for each in found):
            inner.append((path, found))
        else:
            _show(files, path, found)
    return inner


def _show(files: CallFiles, name: str, meanings: list[str]) -> None:
    if len(meanings) > 1:
        files.run.show(name, _NOWHERE, -1)
        files.named.ambiguous[name] = meanings
    elif meanings:
        files.run.show(name, meanings[0], -1)
