"""A folder of the user's, which is only ever read."""

import hashlib
import os
import stat
from functools import partial
from pathlib import Path

from toolrosella.packages.source import Fetching, Source, failure, toolkit_name
from toolrosella.packages.sources import git
from toolrosella.packages.sources.checkout import mirrored_by
from toolrosella.packages.sources.listing import FolderContent, list_folder
from toolrosella.toolkit.model import SourceInfo

_LARGEST_HASHED, _MOST_HASHED = 1 << 20, 64 << 20


def identify(root: Path, context: Fetching) -> Source:
    if Path(os.path.expanduser("~")).resolve().is_relative_to(root):
        raise failure(f"{root} is your home folder, or holds it.", "Give the folder of one repository.")
    context.say(f"reading {root}")
    listing = list_folder(root)
    if not listing.files:
        raise failure(f"{root} is empty, or holds only ignored files.", "Give the folder that holds the code.")
    is_top = (root / ".git").exists()
    commit, date = git.head(root) if is_top or git.ask(root, "ls-files") else ("", "")
    info = SourceInfo(
        spec=str(root),
        kind="folder",
        key=f"folder:{root}",
        name=toolkit_name(root.name),
        content_id=_content_id(listing),
        version=git.described_version(root) if is_top else "",
        commit=commit,
        date=date,
    )
    return Source(info, listing.copy_to, partial(mirrored_by, listing))


def _content_id(listing: FolderContent) -> str:
    """Code is known by its bytes. Bulk data is known by its size and times, which is far quicker."""
    digest, hashed = hashlib.sha256(repr(sorted(listing.links.items())).encode()), 0
    for name, status in sorted(listing.files.items()):
        digest.update(repr((name, status.st_size, status.st_mode & stat.S_IXUSR)).encode())
        path = f"{listing.root}/{name}"
        if status.st_size <= _LARGEST_HASHED and hashed < _MOST_HASHED and os.access(path, os.R_OK):
            with open(path, "rb", buffering=0) as file:
                digest.update(file.read())
            hashed += status.st_size
        else:
            digest.update(repr((status.st_mtime_ns, status.st_ctime_ns)).encode())
    return digest.hexdigest()
