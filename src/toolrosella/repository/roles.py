"""What a file is for, as far as its path tells. The names are in rules/file_roles.toml."""

from functools import lru_cache

from toolrosella import rules

_ASIDE = frozenset({"benchmark", "foreign", "upkeep"})


def of_place(path: str) -> frozenset[str]:
    """The roles of the folders that a path leads through. A folder's own path ends in a slash."""
    return _of_folder(path.rpartition("/")[0])


def of_file(file: str) -> frozenset[str]:
    """Those of its place, and of its own name."""
    return of_place(file).union(rules.matching("file_roles", "files", file.rpartition("/")[2].lower()))


def is_test(file: str) -> bool:
    return "test" in of_file(file)


def is_example(file: str) -> bool:
    return "example" in of_file(file)


def is_foreign(path: str) -> bool:
    return "foreign" in of_place(path)


def is_aside(path: str) -> bool:
    """Whether it belongs to build products, benchmarks or other people's code."""
    return not _ASIDE.isdisjoint(of_place(path))


def is_library_place(path: str) -> bool:
    return of_place(path) <= {"history"}


def is_readme(file: str) -> bool:
    return "readme" in of_file(file) or is_front_page(file)


def is_front_page(file: str) -> bool:
    """The README at the top. A wheel has it in its metadata."""
    is_packed = file.count("/") == 1 and file.endswith(".dist-info/METADATA")
    return is_packed or ("/" not in file and "readme" in of_file(file))


@lru_cache(maxsize=1 << 14)
def _of_folder(folder: str) -> frozenset[str]:
    names = folder.lower().split("/")
    return frozenset(role for name in names for role in rules.matching("file_roles", "folders", name))
