"""The build systems that a repository offers, and the commands of each."""

import posixpath
from dataclasses import dataclass

from toolrosella.adapters.native.sources import BUILD_FILES, MAKEFILES, Sources, is_check
from toolrosella.repository.roles import is_example, is_foreign

BUILD_FOLDER = "_build"
MAX_FOLDERS = 6

_CMAKE_OPTIONS = (
    "-DCMAKE_BUILD_TYPE=Release",
    "-DBUILD_TESTING=OFF",
    "-DCMAKE_POLICY_VERSION_MINIMUM=3.5",  # CMake 4 otherwise refuses older projects
    "--no-warn-unused-cli",
)


@dataclass(frozen=True)
class BuildPlan:
    system: str
    folders: list[str]  # where the commands are run, in each in turn
    tools: tuple[str, ...]  # the programs that it needs besides compilers
    setup: list[list[str]]
    make: list[str]  # goes on after an error; "{jobs}" is their number


PLAIN = BuildPlan("the compiler alone", [""], ("ar",), [], [])


def plans(sources: Sources, subfolder: str, cmake_options: list[str]) -> list[BuildPlan]:
    """The likeliest first. The last needs no build file."""
    folders = _folders(sources, subfolder)
    make = ["make", "-k", "-j{jobs}"]
    # A static build leaves real programs where libtool would leave scripts.
    configure = ["sh", "./configure", "--disable-shared", "--disable-maintainer-mode", "--disable-dependency-tracking"]
    cmake = ["cmake", "-S", ".", "-B", BUILD_FOLDER, "-G", "Unix Makefiles", *_CMAKE_OPTIONS, *cmake_options]
    meson = ["meson", "setup", BUILD_FOLDER, "--buildtype=release", "--wrap-mode=nodownload", "-Dwerror=false"]
    ninja = ["ninja", "-C", BUILD_FOLDER, "-k", "0", "-j{jobs}"]
    autotools = ("autoreconf", "automake", "libtoolize", "pkg-config", "make")

    def having(*names: str) -> list[str]:
        return [folder for folder in folders if any(posixpath.join(folder, name) in sources.files for name in names)]

    offered = [
        BuildPlan("CMake", having("CMakeLists.txt"), ("cmake", "make"), [cmake], [*make, "-C", BUILD_FOLDER]),
        BuildPlan("Meson", having("meson.build"), ("meson", "ninja", "pkg-config"), [meson], ninja),
        BuildPlan("configure", having("configure"), ("make",), [configure], make),
        BuildPlan("Make", having(*MAKEFILES), ("make",), [], make),
        BuildPlan(
            "autotools", having("configure.ac", "configure.in"), autotools, [["autoreconf", "-fi"], configure], make
        ),
    ]
    return [*(plan for plan in offered if plan.folders), PLAIN]


def _folders(sources: Sources, subfolder: str) -> list[str]:
    """The shallowest that have a build file and a program's source below them."""
    prefix = posixpath.join(subfolder, "")
    found = [posixpath.dirname(file) for file in sources.files if posixpath.basename(file) in BUILD_FILES]
    found = [
        folder for folder in dict.fromkeys(found) if f"{folder}/".startswith(prefix) and not is_foreign(folder + "/")
    ]
    central = [folder for folder in found if not is_check(f"{folder}/") and not is_example(f"{folder}/")]
    holding = [
        folder for folder in central if any(file.startswith(posixpath.join(folder, "")) for file in sources.code)
    ]
    found = holding or central or found
    depth = min((_depth(folder) for folder in found), default=0)
    return [folder for folder in found if _depth(folder) == depth][:MAX_FOLDERS]


def _depth(folder: str) -> int:
    return folder.count("/") + bool(folder)
