"""Compilers, build tools and libraries: the machine's where it has them, else conda-forge's."""

import shlex
import shutil
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from toolrosella.adapters.native.sources import Dialect
from toolrosella.packages import conda
from toolrosella.sandbox.environment import SYSTEM_PATH
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.hints import Hints
from toolrosella.toolkit.store import remove_tree

COMPILERS: dict[Dialect, str] = {"c": "gcc", "c++": "g++", "fortran": "gfortran"}
FLAG_HINTS: dict[Dialect, str] = {"c": "CFLAGS", "c++": "CXXFLAGS", "fortran": "FFLAGS"}

_CONDA_NAMES = {"g++": "gxx", "autoreconf": "autoconf", "libtoolize": "libtool", "ar": "binutils"}
# Makefiles name the compiler that their authors had.
_ALIASES: dict[Dialect, tuple[str, ...]] = {
    "c": ("cc", "clang"),
    "c++": ("c++", "clang++"),
    "fortran": ("f77", "g77", "f90", "f95", "g95"),
}


@dataclass(frozen=True)
class Toolchain:
    env: dict[str, str]  # for building
    run_env: dict[str, str]  # for running what was built
    versions: dict[str, str]  # of what came from conda-forge
    from_conda: list[str]


def prefix_of(context: Context) -> Path:
    return context.toolkit.folder / "native-conda"


def provide(context: Context, dialects: Iterable[Dialect], tools: Iterable[str], hints: Hints) -> Toolchain:
    # Build systems test the C compiler whatever the project's language.
    compilers = {COMPILERS["c"], *(COMPILERS[dialect] for dialect in dialects)}
    missing = {tool for tool in (*compilers, *tools) if not shutil.which(tool, path=SYSTEM_PATH)}
    if missing & compilers:
        missing |= compilers  # one compiler's objects need not link with another's libraries
    specs = sorted({*(_CONDA_NAMES.get(tool, tool) for tool in missing), *hints.conda})
    prefix = prefix_of(context)
    if specs:
        versions, run_env = conda.install(context, prefix, specs), conda.activation(prefix)
        env = run_env | _search_paths(prefix)
    else:
        remove_tree(prefix)
        conda.lock_file(prefix).unlink(missing_ok=True)
        versions, run_env, env = {}, {}, {"PATH": SYSTEM_PATH}
    wrappers = _write_wrappers(context.toolkit.folder / "native-compilers", env["PATH"], hints, prefix)
    given = {name: value for name, value in hints.env.items() if name not in FLAG_HINTS.values()}
    env = env | {"PATH": f"{wrappers}:{env['PATH']}"} | given
    kept = {name: value for name, value in run_env.items() if not name.endswith("FLAGS")}
    return Toolchain(env, kept | given, versions, specs)


def _search_paths(prefix: Path) -> dict[str, str]:
    """Compilers read these themselves, so they reach a Makefile that sets its own flags."""
    return {
        "CPATH": f"{prefix}/include:{prefix}/include/eigen3",
        "LIBRARY_PATH": f"{prefix}/lib",
        "LD_RUN_PATH": f"{prefix}/lib",
        "CMAKE_PREFIX_PATH": str(prefix),
        "ACLOCAL_PATH": f"{prefix}/share/aclocal:/usr/share/aclocal",  # the macros of the machine's pkg-config too
        "PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig:{prefix}/share/pkgconfig",
    }


def _on_macos(dialect: Dialect, prefix: Path) -> tuple[str | None, list[str]]:
    """There conda-forge's C compilers are clang, and the linker does not read LD_RUN_PATH."""
    if sys.platform != "darwin" or not prefix.is_dir():
        return None, []
    rpath = f"-Wl,-rpath,{prefix}/lib"
    if dialect == "fortran":
        return None, [rpath]
    return shutil.which(_ALIASES[dialect][1], path=prefix / "bin"), [rpath, "-Wno-unused-command-line-argument"]


def _write_wrappers(folder: Path, path: str, hints: Hints, prefix: Path) -> Path:
    """Each compiler under all its names, with the hinted flags last, where they prevail over a Makefile's."""
    remove_tree(folder)
    folder.mkdir()
    for dialect, compiler in COMPILERS.items():
        from_conda, linking = _on_macos(dialect, prefix)
        if real := from_conda or shutil.which(compiler, path=path):
            # gfortran does not look in CPATH for modules.
            modules = [f"-I{prefix}/include"] if dialect == "fortran" and (prefix / "include").is_dir() else []
            flags = shlex.join([*linking, *modules, *hints.env.get(FLAG_HINTS[dialect], "").split()])
            aliases = [name for name in _ALIASES[dialect] if "clang" not in name or not shutil.which(name, path=path)]
            for name in (compiler, *aliases):
                (folder / name).write_text(f'#!/bin/sh\nexec {shlex.quote(real)} "$@" {flags}\n')
                (folder / name).chmod(0o755)
    return folder
