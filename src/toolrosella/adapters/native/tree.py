"""The copy of the repository in which it is built."""

import os
import re
import shutil
from pathlib import Path

from toolrosella.adapters.native.sources import is_check
from toolrosella.repository.roles import is_foreign
from toolrosella.sandbox.files import open_inside, regular_files
from toolrosella.toolkit.store import remove_tree

_MAGIC = (b"\x7fELF", b"\xcf\xfa\xed\xfe")
_LIBRARY = re.compile(r"\.(?:so(?:\.\d+)*|dylib)$")
_BY_PRODUCTS = (".o", ".obj", ".lo", ".mod", ".gch", ".a")
_NOT_A_PROGRAM = re.compile(r"(?:^|/)(?:conftest|meson-private/|\.libs/)")
_AUTOMAKE_PRODUCTS = ("aclocal.m4", "configure", "config.h.in", "Makefile.in")


def make_fresh(source: Path, tree: Path, folder: str = "") -> None:
    """Without the objects and programs that were committed, which `make` would take to be up to date."""
    if folder and (tree / folder).resolve() != tree.resolve() / folder:
        return  # a build has put a link on the way
    source, tree = source / folder, tree / folder
    remove_tree(tree)
    shutil.copytree(source, tree, symlinks=True, ignore=shutil.ignore_patterns(".git"))
    files = regular_files(tree)
    for path in files:
        if path.suffix in (".o", ".obj", ".gch") or (not _LIBRARY.search(path.name) and _is_machine_code(tree, path)):
            path.unlink()
        else:
            # An archive may have lost the permission that a build's own scripts need.
            path.chmod(path.stat().st_mode | (0o700 if path.suffix in ("", ".sh") else 0o600))
    for name in _AUTOMAKE_PRODUCTS:  # in this order, or `make` asks for the authors' version of Automake
        for path in (path for path in files if path.name == name and path.exists()):
            os.utime(path)


def programs_in(tree: Path) -> list[str]:
    """What a build has left that can be run, without its tests."""
    found = []
    for path in regular_files(tree):
        name = path.relative_to(tree).as_posix()
        is_aside = is_check(name) or is_foreign(name) or _NOT_A_PROGRAM.search(name) or not name.isprintable()
        is_other = _LIBRARY.search(name) or name.endswith(_BY_PRODUCTS)
        if not is_aside and not is_other and path.lstat().st_mode & 0o100 and _is_machine_code(tree, path):
            found.append(name)
    return sorted(found, key=lambda name: name.count("/"))


def library_folders(tree: Path) -> list[str]:
    names = (path.relative_to(tree) for path in regular_files(tree) if _LIBRARY.search(path.name))
    return sorted({name.parent.as_posix() for name in names if ":" not in str(name)})


def prune(tree: Path) -> None:
    for path in regular_files(tree):
        if path.name.endswith(_BY_PRODUCTS):
            path.unlink()


def _is_machine_code(tree: Path, path: Path) -> bool:
    try:
        with open_inside([tree], path) as file:
            return file.read(4) in _MAGIC
    except OSError:
        return False
