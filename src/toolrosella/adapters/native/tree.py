"""The copy of the repository in which it is built."""

import os
import re
import shutil
from pathlib import Path

from toolrosella.adapters.native.sources import MAX_SCANNED, Sources, is_check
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
    for path in [] if folder else _links_into(tree, source):
        path.unlink()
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


def lend_products(tree: Path, sources: Sources) -> None:
    """Link into the source the programs and libraries that its scripts name, where a build in place leaves them."""
    scripts = [file for file in sources.files if file.endswith((".py", ".ipynb", ".R"))][:MAX_SCANNED]
    code = "\n".join(map(sources.text, scripts))
    libraries = [path.relative_to(tree).as_posix() for path in regular_files(tree) if _LIBRARY.search(path.name)]
    for name in programs_in(tree) + libraries:
        place = sources.root / name
        is_free = not os.path.lexists(place) and place.parent.resolve() == sources.root.resolve() / Path(name).parent
        if is_free and place.parent.is_dir() and place.name.partition(".")[0] in code:
            place.symlink_to(tree / name)


def _links_into(tree: Path, source: Path) -> list[Path]:
    paths = (Path(parent, name) for parent, _, names in os.walk(source) for name in names)
    return [path for path in paths if path.is_symlink() and path.readlink().is_relative_to(tree)]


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
