"""DESCRIPTION files, and where a repository's R package lies."""

import re
from pathlib import Path

from toolrosella.repository import roles
from toolrosella.repository.about import read_text

PACKAGE_NAME = re.compile(r"[A-Za-z][A-Za-z0-9.]*[A-Za-z0-9]|[A-Za-z]", re.ASCII)
# They come with R itself.
BASE = frozenset(
    {"R", "base", "compiler", "datasets", "graphics", "grDevices", "grid", "methods", "parallel", "splines", "stats"}
    | {"stats4", "tcltk", "tools", "utils"}
)

Fields = dict[str, str]


def records(text: str) -> list[Fields]:
    """The paragraphs of a file in Debian's control format."""
    paragraphs = (re.sub(r"\n[ \t]+", " ", paragraph) for paragraph in re.split(r"\n[ \t]*\n", text))
    found = (re.findall(r"(?m)^([\w@/.-]+):(.*)$", paragraph) for paragraph in paragraphs)
    return [{name: " ".join(value.split()) for name, value in pairs} for pairs in found if pairs]


def description(source: Path, folder: str) -> Fields:
    """Empty unless `folder` holds a package."""
    fields = {k: v for record in records(read_text(source, f"{folder}DESCRIPTION")) for k, v in record.items()}
    return fields if PACKAGE_NAME.fullmatch(fields.get("Package", "")) else {}


def is_own_place(path: str) -> bool:
    """Whether a package or a script there may be what the repository offers."""
    return roles.of_place(path) <= {"example", "history"} and not re.search(r"(^|/)\.", path)


def package_folder(source: Path) -> str | None:
    """The package nearest the top, as "" or with a final slash. Of several, the best documented."""
    for pattern in ("DESCRIPTION", "*/DESCRIPTION", "*/*/DESCRIPTION"):
        folders = (path.relative_to(source).as_posix().removesuffix("DESCRIPTION") for path in source.glob(pattern))
        packages = [
            folder
            for folder in sorted(folders)
            if is_own_place(folder) and (source / folder / "R").is_dir() and description(source, folder)
        ]
        if packages:
            return max(packages, key=lambda folder: len(list((source / folder).glob("man/*.Rd"))))
    return None


def packages_in(fields: Fields, *keys: str) -> list[str]:
    """The packages that these fields name, without R's own."""
    names = (entry.partition("(")[0].strip() for key in keys for entry in fields.get(key, "").split(","))
    return list(dict.fromkeys(name for name in names if PACKAGE_NAME.fullmatch(name) and name not in BASE))


def requirements(fields: Fields) -> list[str]:
    return packages_in(fields, "Depends", "Imports", "LinkingTo")


def oldest_r(fields: Fields) -> tuple[int, ...]:
    """The version of R that a package asks for."""
    wanted = re.search(r"\bR\s*\(>=?\s*([\d.]+)", fields.get("Depends", ""))
    return numbers_of(wanted[1]) if wanted else ()


def numbers_of(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d{1,9}", version)))
