"""Requirements files, Pipfiles and lock files."""

import re

from packaging.utils import canonicalize_name

from toolrosella.adapters.python.environment.declared.model import Declared
from toolrosella.repository.packaging.files import Files
from toolrosella.repository.packaging.project import from_table
from toolrosella.repository.packaging.requirements import items, table

_MAIN = re.compile(r"(?i)(requirements?/)?(requirements?|base|default|core|main|prod\w*|runtime)\.(txt|in|pip)")
_PATTERNS = ("*[Rr]equirement*.*", "requirements/*", "*/*requirements*.txt", "*/requirements/*.txt")


def read(files: Files, declared: Declared) -> None:
    for name in files.matching(*_PATTERNS):
        if name.endswith((".txt", ".in", ".pip")):
            (declared.listed if _MAIN.fullmatch(name) else declared.mentioned).extend(files.requirements(name))
    _pipfile(files, declared)
    _locks(files, declared)
    for name in (".python-version", "runtime.txt"):
        declared.names_python(files.text(name))


def _pipfile(files: Files, declared: Declared) -> None:
    pipfile = files.toml("Pipfile")
    for section, into in (("packages", declared.listed), ("dev-packages", declared.mentioned)):
        into.extend(filter(None, (from_table(name, value) for name, value in table(pipfile, section).items())))
    declared.names_python(table(pipfile, "requires").get("python_version"))


def _locks(files: Files, declared: Declared) -> None:
    pipenv = table(files.json("Pipfile.lock"), "default")
    pairs = [(name, table(entry).get("version")) for name, entry in pipenv.items()]
    for name in files.matching("poetry.lock", "uv.lock", "pdm.lock", "pylock.toml"):
        lock = files.toml(name)
        entries = map(table, items(lock.get("package") or lock.get("packages")))
        pairs += [(entry.get("name", ""), entry.get("version")) for entry in entries]
    declared.locked |= {canonicalize_name(str(name)): str(version).lstrip("=") for name, version in pairs if version}
