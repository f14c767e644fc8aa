"""A HOME for examples and their replays, so that none sees what another, or a user's session, has left there."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from toolrosella.sandbox import files
from toolrosella.toolkit.folder import Toolkit
from toolrosella.toolkit.store import remove_tree

# Matplotlib's list of fonts and Numba's compiled code take long to make, and change no result.
_CACHES = (".cache/matplotlib", ".cache/numba")
_LARGEST_RESTORED = 16 << 20


@contextmanager
def own_home(toolkit: Toolkit) -> Iterator[Toolkit]:
    """The toolkit with a new HOME, which shares only those caches with its lasting one."""
    home = Path(tempfile.mkdtemp(prefix="home-")).resolve()
    try:
        _copy_caches(toolkit.home, home)
        yield Toolkit(toolkit.folder, home)
        _copy_caches(home, toolkit.home)
    finally:
        remove_tree(home)


def _copy_caches(home: Path, other: Path) -> None:
    for path in (path for cache in _CACHES for path in files.regular_files(home / cache)):
        name = path.relative_to(home)
        with suppress(OSError), files.open_inside([home], path) as original, files.create_inside([other], name) as copy:
            shutil.copyfileobj(original, copy)


class Snapshot:
    """The files of a HOME as loading the library left them. Folders stay, since a library makes them only once."""

    def __init__(self, home: Path) -> None:
        self._home = home
        self._stamps = dict(self._present())
        self._contents: dict[Path, bytes] = {}
        for path in self._stamps:
            with suppress(OSError):
                self._contents[path] = files.read_inside([home], path, _LARGEST_RESTORED)

    def restore(self) -> None:
        present = dict(self._present())
        for path in [path for path in present | self._stamps if present.get(path) != self._stamps.get(path)]:
            with suppress(OSError):
                files.resolve_inside([self._home], path).unlink(missing_ok=True)
                if path in self._contents:
                    with files.create_inside([self._home], path) as file:
                        file.write(self._contents[path])
        self._stamps = {path: stamp for path, stamp in self._present() if path in self._stamps}

    def _present(self) -> Iterator[tuple[Path, tuple[int, int]]]:
        for path in files.regular_files(self._home):
            if not path.relative_to(self._home).as_posix().startswith(_CACHES):
                with suppress(OSError):
                    status = path.lstat()
                    yield path, (status.st_size, status.st_mtime_ns)
