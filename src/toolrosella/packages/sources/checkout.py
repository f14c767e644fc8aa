"""Whether a folder is just what its remote repository has."""

import hashlib
import os

from toolrosella.errors import UsageError
from toolrosella.packages.sources import git, remote
from toolrosella.packages.sources.listing import FolderContent


def mirrored_by(listing: FolderContent) -> str:
    """The key of the repository whose default branch this is, with nothing edited, added or committed. Else nothing."""
    root = listing.root
    is_on_a_branch = bool(git.ask(root, "symbolic-ref", "HEAD"))
    commits = git.ask(root, "rev-parse", "HEAD", "refs/remotes/origin/HEAD").split()
    if not (root / ".git").exists() or not is_on_a_branch or len(set(commits)) != 1 or _is_edited(listing):
        return ""
    try:
        return remote.parse(git.ask(root, "config", "remote.origin.url").strip()).key
    except UsageError:
        return ""


def _is_edited(listing: FolderContent) -> bool:
    """`git status` is avoided, as a setting can make it run a filter."""
    entries = (line.partition("\t") for line in git.ask(listing.root, "ls-tree", "-rz", "HEAD").split("\0") if line)
    committed = {name: about.split()[2] for about, _, name in entries}
    if not all(os.path.lexists(listing.root / name) for name in committed):
        return True
    return any(committed.get(name) != _blob_id(listing, name) for name in listing.files)


def _blob_id(listing: FolderContent, name: str) -> str:
    header = f"blob {listing.files[name].st_size}\0".encode()
    with (listing.root / name).open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.sha1(header, usedforsecurity=False)).hexdigest()
