"""Where a repository keeps the code that can be imported."""

import re
import sys
from dataclasses import dataclass
from pathlib import PurePosixPath

from toolrosella.repository import roles
from toolrosella.repository.packaging.project import PACKAGING_FILES, Packaging

TOP = "."  # the place of a package that is the repository itself
_BUILD_FILES = frozenset(
    {"setup", "conftest", "conf", "versioneer", "ez_setup", "noxfile", "fabfile", "pavement", "manage", "__main__"}
)
_USUAL_ROOTS = ("", "src", "lib", "python", "source", "src/python", "pysrc")


@dataclass(frozen=True)
class Layout:
    packages: dict[str, str]  # import name -> its folder or file
    loose: bool  # no packaging says which code is the library

    @property
    def import_roots(self) -> list[str]:
        return list(dict.fromkeys(str(PurePosixPath(place).parent) for place in self.packages.values()))

    def module_name(self, file: str) -> str:
        """The import path of a file, if it has one."""
        for name, place in self.packages.items():
            if file == place:
                return name
            is_inside = place == TOP and roles.is_library_place(file) and not is_build_file(file)
            if is_inside or file.startswith(place + "/"):
                parts = [name, *file.removeprefix(place + "/").removesuffix(".py").split("/")]
                if all(part.isidentifier() for part in parts):
                    return ".".join(parts).removesuffix(".__init__")
        return ""


def is_build_file(file: str) -> bool:
    return PurePosixPath(file).stem in _BUILD_FILES


def project_folder(files: list[str]) -> str | None:
    """The shallowest folder with packaging files, if there is one. `files` come shallowest first."""
    for file in files:
        *folders, name = file.split("/")
        if name == "METADATA" and len(folders) == 1 and folders[0].endswith(".dist-info"):
            return ""
        if name in PACKAGING_FILES and len(folders) <= 3 and roles.is_library_place(file):
            return "/".join(folders)
    return None


def main_project(files: list[str], named: list[str]) -> str:
    """The folder of the first project, unless that is a lesser part beside a package at the top."""
    first = next(iter(named), project_folder(files) or "")
    code = [file for file in files if file.endswith(".py")]
    tops = [file.removesuffix("__init__.py") for file in code if re.fullmatch(r"\w+/__init__\.py", file)]

    def size(folder: str) -> int:
        return sum(file.startswith(folder) for file in code)

    return "" if any(roles.is_library_place(top) and size(top) > size(f"{first}/") for top in tops) else first


def find_layout(files: list[str], project: str, metadata: Packaging, imported: set[str], roots: list[str]) -> Layout:
    """`imported` holds the paths that the repository's files import, and `roots` the import roots that are hinted."""
    code = [file for file in files if file.endswith((".py", ".pyx", ".so"))]
    packages = _declared(code, project, metadata, imported) if metadata.name else {}
    if any(file.endswith(".dist-info/WHEEL") and file.count("/") == 1 for file in files):
        packages |= _under(code, "", imported, set())  # all that a wheel holds is installed
    loose = not packages
    if loose:
        packages = _loose([file for file in code if file.endswith(".py")], imported)
    for root in reversed(roots):
        packages = packages | _under(code, _join(root), imported, set())
    return Layout(packages, loose)


def with_other_projects(main: Layout, files: list[str], others: dict[str, Packaging], imported: set[str]) -> Layout:
    """The packages of the repository's other projects, which are imported where they lie."""
    code, packages = [file for file in files if file.endswith(".py")], dict(main.packages)
    for folder, metadata in others.items():
        is_part_of_another = any(f"{folder}/".startswith(place + "/") for place in packages.values())
        for name, place in () if is_part_of_another else _declared(code, folder, metadata, imported).items():
            packages.setdefault(name, place)
    return Layout(packages, main.loose)


def with_scripts_outside(
    main: Layout, files: list[str], projects: list[str], readme: str, imported: set[str]
) -> Layout:
    """Where projects lie in folders, code at the top or in the README makes the whole a repository of scripts."""
    folders = tuple(f"{folder}/" for folder in (*projects, *main.packages.values()))
    outside = [file for file in files if file.endswith(".py") and not file.startswith(folders)]
    own = [
        file for file in outside if roles.is_library_place(file) and not (is_build_file(file) or roles.is_test(file))
    ]
    if not any("/" not in file or PurePosixPath(file).name in readme for file in own):
        return main
    return Layout(_loose(own, imported) | main.packages, loose=True)


def _declared(code: list[str], project: str, metadata: Packaging, imported: set[str]) -> dict[str, str]:
    """Of what lies under the likely roots, that which the distribution is named for or lists."""
    own = _own_names(metadata.name)
    inside = [file for file in code if not project or file.startswith(project + "/")]
    if "__init__.py" in code and (top := next((name for name, at in metadata.folders.items() if not _join(at)), "")):
        return {top: TOP}
    mapped = {name: _join(project, place) for name, place in metadata.folders.items()}
    found = {name: at for name, at in mapped.items() if _can_name(name) and f"{at}/__init__.py" in inside}
    inside = (
        [file for file in inside if not file.startswith(tuple(f"{at}/" for at in mapped.values()))] if found else inside
    )
    for root in (*_USUAL_ROOTS, *sorted(metadata.words)):
        found = _under(inside, _join(project, root), imported, own | metadata.words) | found
    tops = {path.partition(".")[0] for path in imported}
    # A folder such as `src` may have an __init__.py by mistake. It is a package only if there is no likelier one.
    roots = set(_USUAL_ROOTS) - (tops if own.isdisjoint(map(str.lower, found)) else set())
    found = {name: at for name, at in (_deeper_packages(inside) | found).items() if name not in roots}
    found = {name: place for name, place in found.items() if place.rpartition("/")[0] not in found.values()}
    named = {name: place for name, place in found.items() if name.lower() in own or name in metadata.words - {"src"}}
    folders = {name: place for name, place in found.items() if not place.endswith(".py")}
    return (
        named or {name: place for name, place in folders.items() if name in tops} or folders or _unfinished(inside, own)
    )


def _unfinished(code: list[str], own: set[str]) -> dict[str, str]:
    """A folder of the distribution's name, whose __init__.py the build has yet to write."""
    folders = (PurePosixPath(file).parent for file in code)
    return next(({folder.name: str(folder)} for folder in folders if folder.name in own and _can_name(folder.name)), {})


def _own_names(distribution: str) -> set[str]:
    name = re.sub(r"[-.]", "_", distribution.lower())
    return {name, name.replace("_", ""), name.partition("_")[0], re.sub(r"^(python_|py_?)|_?(python|py)$", "", name)}


def _under(code: list[str], root: str, imported: set[str], declared: set[str] | frozenset[str]) -> dict[str, str]:
    """The packages and modules that putting one folder on the import path would give."""
    prefix = root and root + "/"
    parents = {path.partition(".")[0] for path in imported if "." in path}
    modules, packages = {}, {}
    for file in code:
        if not file.startswith(prefix):
            continue
        name, _, rest = file[len(prefix) :].partition("/")
        if not rest:
            if not is_build_file(name) and not roles.is_test(name):
                modules[name.partition(".")[0]] = file
        elif name not in packages and (name.lower() in declared or roles.is_library_place(f"{name}/")):
            is_namespace = name in parents and (name.lower() in declared or _path_of(name, rest) in imported)
            if rest == "__init__.py" or is_namespace:
                packages[name] = prefix + name
    return {name: place for name, place in (modules | packages).items() if _can_name(name)}


def _deeper_packages(code: list[str]) -> dict[str, str]:
    folders = [file.removesuffix("/__init__.py") for file in code if file.endswith("/__init__.py")]
    found: dict[str, str] = {}
    for folder in folders:
        parts = folder.split("/")
        outermost = not any(folder.startswith(other + "/") for other in found.values())
        if (
            outermost
            and roles.is_library_place(f"{folder}/")
            and _can_name(parts[-1])
            and parts[-1] not in _USUAL_ROOTS
        ):
            found.setdefault(parts[-1], folder)
    return found


def _loose(code: list[str], imported: set[str]) -> dict[str, str]:
    """Each folder of code is an import root, as it is when a script there runs, unless it is imported as a package."""
    library = [file for file in code if roles.is_library_place(file)] or [f for f in code if not roles.is_test(f)]
    parents = (PurePosixPath(file).parents for file in library)
    roots = dict.fromkeys(_join(str(parent)) for chain in parents for parent in reversed(chain))
    found: dict[str, str] = {}
    for root in roots:
        if not any(f"{root}/".startswith(place + "/") for place in found.values()):
            found |= {name: at for name, at in _under(library, root, imported, set()).items() if name not in found}
    return found


def _path_of(package: str, rest: str) -> str:
    return f"{package}.{rest.partition('/')[0].partition('.')[0]}"


def _can_name(name: str) -> bool:
    return name.isidentifier() and not name.startswith("_") and name not in sys.stdlib_module_names


def _join(*parts: str) -> str:
    joined = str(PurePosixPath(*parts))
    return "" if joined == "." else joined
