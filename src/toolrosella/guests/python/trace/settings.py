"""The options that pytest gets. It must not look above the repository, and no choice of ours may fail a test."""

import configparser
import os
import re
import shlex
import tempfile
from contextlib import suppress
from typing import Any, Iterator, List

_OURS = (
    "-q --assert=plain --tb=native -s --continue-on-collection-errors -p no:faulthandler -p no:randomly "
    "-p no:terminalprogress -o addopts= -o filterwarnings= -o required_plugins= -o minversion= -o timeout=0 "
    "-o strict=false -o strict_markers=false -o strict_config=false"
)
# In pytest's own order, each with the section that makes it pytest's.
_FILES = (
    ("pytest.toml", ""),
    ("pytest.ini", ""),
    (".pytest.ini", ""),
    ("pyproject.toml", "[tool.pytest"),
    ("tox.ini", "[pytest]"),
    ("setup.cfg", "[tool:pytest]"),
)
_NO_PLUGINS = "PYTEST_DISABLE_PLUGIN_AUTOLOAD"
_INTERNAL_ERROR = 3
_ADDED = re.compile(r"(?ms)^addopts\s*=\s*(\[.*?\]|\"\"\".*?\"\"\"|'''.*?'''|[^\n]*)")


def attempts(source: str, test: str) -> Iterator[List[str]]:
    """With the authors' settings, and then without, for when those need what is not installed."""
    scratch = tempfile.mkdtemp(prefix="pytest-")
    empty = os.path.join(scratch, "pytest.ini")
    open(empty, "w").close()
    ours = [*_OURS.split(), "-o", "cache_dir=" + scratch, "--rootdir", source, "--confcutdir", source]
    folders = _folders_above(test, source)
    files = (os.path.join(folder, name) for folder in folders for name, mark in _FILES if _has(folder, name, mark))
    theirs = next(files, empty)
    conftests = "".join(_text(os.path.join(folder, "conftest.py")) for folder in folders)
    needed = list(_needed(_added_options(theirs), conftests))
    if needed:
        yield [*ours, "-c", theirs, *needed, test]
    yield [*ours, "-c", theirs, test]
    yield [*ours, "-c", empty, "--noconftest", test]


def run_pytest(pytest: Any, options: List[str], ours: Any) -> None:
    """One installed plugin that does not fit this pytest stops it before any test, so it is run again without them."""
    if _NO_PLUGINS not in os.environ:
        with suppress(Exception):  # a fault that is not a plugin's is raised again below
            if pytest.main(options, plugins=[ours]) != _INTERNAL_ERROR or ours.collected:
                return
        os.environ[_NO_PLUGINS] = "1"
    pytest.main(options, plugins=[ours])


def without_deadlines(hypothesis: Any) -> None:
    """Tracing slows a test, which Hypothesis would take for its failure. A few examples show all that is wanted."""
    with suppress(Exception):  # its settings differ between releases
        checks = list(hypothesis.HealthCheck)
        hypothesis.settings.register_profile("traced", deadline=None, suppress_health_check=checks, max_examples=10)
        hypothesis.settings.load_profile("traced")


def _folders_above(file: str, source: str) -> List[str]:
    folder = os.path.dirname(file)
    return [folder, *(_folders_above(folder, source) if folder.startswith(source + "/") else ())]


def _has(folder: str, name: str, section: str) -> bool:
    return os.path.isfile(os.path.join(folder, name)) and section in _text(os.path.join(folder, name))


def _text(path: str) -> str:
    with suppress(OSError), open(path, errors="replace") as file:
        return file.read()
    return ""


def _added_options(file: str) -> List[str]:
    with suppress(ValueError, configparser.Error):
        if file.endswith(".toml"):  # the guest has no reader of TOML
            found = _ADDED.search(_text(file))
            return re.findall(r"[^\s\"',\[\]]+", found.group(1)) if found else []
        parser = configparser.ConfigParser(interpolation=None, strict=False)
        parser.read_string(_text(file))
        return shlex.split(" ".join(parser.get(name, "addopts", fallback="") for name in ("pytest", "tool:pytest")))
    return []


def _needed(words: List[str], conftests: str) -> Iterator[str]:
    """What tests can depend on: plugins, the way of importing, and the authors' own options. The rest steers a run."""
    is_kept = False
    for word in words:
        if word.startswith("-"):
            name = word.partition("=")[0]
            is_kept = name in ("-p", "--import-mode") or '"' + name + '"' in conftests.replace("'", '"')
        if is_kept:
            yield word
        is_kept = is_kept and word.startswith("-") and "=" not in word
