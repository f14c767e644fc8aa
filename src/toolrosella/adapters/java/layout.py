"""Which of a repository's Java files are its library, its tests and its examples."""

import re
from pathlib import PurePosixPath
from typing import Literal

from toolrosella.repository import roles

Role = Literal["main", "test", "example", "other"]
BUILD_FILES = ("pom.xml", "build.gradle", "build.gradle.kts", "build.xml")

# Where Maven, Gradle and Ant keep what is not the library's source.
_OTHER = re.compile(
    r"(?:^|/)(?:target|buildSrc|build-logic|archetype-resources|resources|site|android\w*|src/main/java\d+)/"
    r"|^(?:build|out|bin)/|(?:module|package)-info\.java$"
)
_IN_A_PACKAGE = re.compile(r"(?<![^/])(?:com|org|net|edu|gov)/.*")
_IMPORT = re.compile(r"(?m)^\s*import\s+(?:static\s+)?((?:[a-z_][\w]*\.)+)")


def role_of(file: str) -> Role:
    # Below a source root, folders are packages, and `com/example` is no example.
    place, root, package = file.partition("src/main/java/")
    place = place + root if root else re.sub(r"\b(com|org|net)/example/", "", file)
    found = roles.of_place(place)
    if "foreign" not in roles.of_place(_IN_A_PACKAGE.sub("", place)):
        found = found - {"foreign"}  # the code around such a package cannot be compiled without it
    if _OTHER.search(place) or package.endswith("-info.java") or found & {"docs", "benchmark", "foreign"}:
        return "other"
    return "test" if "test" in found or "src/it/" in place else "example" if "example" in found else "main"


def build_files(files: list[str], name: str) -> list[str]:
    """Those of this name that build the library, outermost first."""
    found = (file for file in files if PurePosixPath(file).name == name and role_of(file) == "main")
    return sorted(found, key=lambda file: file.count("/"))


def package_of(text: str) -> str:
    found = re.search(r"(?m)^\s*package\s+(\w+(?:\.\w+)*)\s*;", text)
    return found[1] if found else ""


def imported_packages(text: str) -> set[str]:
    return {package.rstrip(".") for package in _IMPORT.findall(text)}


def has_main(text: str) -> bool:
    return bool(re.search(r"\bvoid\s+main\s*\(", text))


def is_test(text: str) -> bool:
    return bool(re.search(r"@[\w.]*Test\b|\bextends\s+\w*Test(?:Case)?\b", text))
