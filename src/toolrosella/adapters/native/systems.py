"""The build systems that a repository offers, and the commands of each."""

import fnmatch
import posixpath
import re
from dataclasses import dataclass

from toolrosella.adapters.native.sources import BUILD_FILES, MAKEFILES, Sources, dialect_of, is_check
from toolrosella.adapters.programs.lines.documents import read_document
from toolrosella.repository import about
from toolrosella.repository.roles import is_example, is_foreign, of_place

BUILD_FOLDER = "_build"
MAX_PARTS = 12

_COMPILERS = ("gcc", "cc", "clang", "g++", "c++", "clang++", "gfortran")
_VARIABLE = re.compile(r"\w+=[\w.+-]+")
_NEEDS_MORE = re.compile(r"(?i)mpi(?!le)|ifort|intel|icc|cuda|gpu")
_CMAKE_OPTIONS = (
    "-DCMAKE_BUILD_TYPE=Release",
    "-DBUILD_TESTING=OFF",
    "-DCMAKE_POLICY_VERSION_MINIMUM=3.5",  # CMake 4 otherwise refuses older projects
    "--no-warn-unused-cli",
)


@dataclass(frozen=True)
class BuildPlan:
    system: str
    tools: tuple[str, ...]  # the programs that it needs besides compilers
    setup: list[list[str]]
    make: list[str]  # goes on after an error; "{jobs}" is their number


PLAIN = BuildPlan("the compiler alone", ("ar",), [], [])


def plans(sources: Sources, folder: str, cmake_options: list[str]) -> list[BuildPlan]:
    """For one part, the likeliest first. The last needs no build file."""
    make = ["make", "-k", "-j{jobs}"]
    # A static build leaves real programs where libtool would leave scripts.
    configure = ["sh", "./configure", "--disable-shared", "--disable-maintainer-mode", "--disable-dependency-tracking"]
    cmake = ["cmake", "-S", ".", "-B", BUILD_FOLDER, "-G", "Unix Makefiles", *_CMAKE_OPTIONS, *cmake_options]
    meson = ["meson", "setup", BUILD_FOLDER, "--buildtype=release", "--wrap-mode=nodownload", "-Dwerror=false"]
    ninja = ["ninja", "-C", BUILD_FOLDER, "-k", "0", "-j{jobs}"]
    autotools = ("autoreconf", "automake", "libtoolize", "pkg-config", "make")

    offered = {
        ("CMakeLists.txt",): BuildPlan("CMake", ("cmake", "make"), [cmake], [*make, "-C", BUILD_FOLDER]),
        ("meson.build",): BuildPlan("Meson", ("meson", "ninja", "pkg-config"), [meson], ninja),
        ("configure",): BuildPlan("configure", ("make",), [configure], make),
        MAKEFILES: BuildPlan("Make", ("make",), [], make),
        ("configure.ac", "configure.in"): BuildPlan("autotools", autotools, [["autoreconf", "-fi"], configure], make),
    }
    present = {posixpath.basename(file) for file in sources.files if posixpath.dirname(file) == folder}
    found = [plan for names, plan in offered.items() if present.intersection(names)]
    if present.intersection(MAKEFILES):
        found += [BuildPlan("Make", ("make",), [], [*make, *words]) for words in _make_variables(sources, folder)]
    *first, last = _compiler_lines(sources, folder) or [[]]
    return [*found, *([BuildPlan("its README's command", (), first, last)] if last else []), PLAIN]


def _make_variables(sources: Sources, folder: str) -> list[tuple[str, ...]]:
    """Of the README's lines such as `make compiler=gfortran`. Those for GNU's compilers alone come first."""
    commands = (command.words for command in read_document(about.readme(sources.root / folder)))
    lines = (tuple(filter(_VARIABLE.fullmatch, words)) for words in commands if words[0] == "make")
    return sorted(dict.fromkeys(filter(None, lines)), key=lambda words: bool(_NEEDS_MORE.search(" ".join(words))))[:2]


def _compiler_lines(sources: Sources, folder: str) -> list[list[str]]:
    """The README's first line for each program, where all its files are here. They give it its name and flags."""
    lines: dict[str, list[str]] = {}
    here = [file.removeprefix(posixpath.join(folder, "")) for file in sources.code if is_in(file, folder)]
    for words in (command.words for command in read_document(about.readme(sources.root / folder))):
        matches = {word: fnmatch.filter(here, posixpath.normpath(word)) for word in words if dialect_of(word)}
        if words[0] in _COMPILERS and "-o" in words[:-1] and "-c" not in words and matches and all(matches.values()):
            line = [each for word in words for each in matches.get(word, [word])]
            lines.setdefault(words[words.index("-o") + 1], line)
    # A toolkit may be used on another processor of the cluster.
    return [[word for word in line if word != "-march=native"] for line in lines.values()]


def parts(sources: Sources, subfolder: str) -> list[str]:
    """The folders that are built each by itself: the outermost with a build file, then those of other programs."""
    built = _with_build_files(sources, subfolder)
    mains = [file for file in sources.mains if is_in(file, subfolder) and not (is_check(file) or is_foreign(file))]
    mains = [file for file in mains if not is_example(file)] or ([] if built else mains)
    others = [posixpath.dirname(file) for file in mains if not any(is_in(file, folder) for folder in built)]
    names = [posixpath.basename(file) for file in sources.code if is_in(file, subfolder) and not is_check(file)]
    # Folders with files of one name are versions of a program, and must not be linked with each other.
    if not built and len(set(names)) == len(names):
        return [subfolder]
    return [*built, *dict.fromkeys(others)][:MAX_PARTS] or [subfolder]


def is_in(path: str, folder: str) -> bool:
    return path.startswith(posixpath.join(folder, ""))


def _with_build_files(sources: Sources, subfolder: str) -> list[str]:
    found = [posixpath.dirname(file) for file in sources.files if posixpath.basename(file) in BUILD_FILES]
    found = [each for each in dict.fromkeys(found) if is_in(f"{each}/", subfolder) and not is_foreign(f"{each}/")]
    central = [folder for folder in found if not is_check(f"{folder}/") and not is_example(f"{folder}/")]
    holding = [folder for folder in central if any(is_in(file, folder) for file in sources.code)]
    found = holding or [folder for folder in central or found if "docs" not in of_place(f"{folder}/")]
    return [folder for folder in found if not any(is_in(folder, other) for other in found if other != folder)]
