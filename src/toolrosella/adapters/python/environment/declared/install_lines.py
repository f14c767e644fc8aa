"""The install lines and variables of Dockerfiles, CI configs and READMEs."""

import re
import shlex
from itertools import pairwise

from packaging.requirements import Requirement

from toolrosella.adapters.python.environment.declared.conda_files import add_spec
from toolrosella.adapters.python.environment.declared.model import Declared
from toolrosella.repository.packaging.files import Files, load_yaml
from toolrosella.repository.packaging.requirements import MAX_LINE, parse, table

_INSTALL = re.compile(r"\b(pip3?|conda|(?:micro)?mamba) +(?:install|create) +([^\n`&|#]+)")
_TAKES_VALUE = re.compile(
    r"-[cnpift]|--(channel|constraint|name|prefix|(extra-)?index-url|find-links|target|(no|only)-binary|file|group"
    r"|trusted-host|upgrade-strategy)"
)
_USUAL_CHANNELS = ("conda-forge", "defaults", "anaconda", "pytorch")
_CI = (".github/workflows/*.y*ml", ".travis.yml", ".gitlab-ci.yml", ".circleci/config.yml", "azure-pipelines.yml")
_EXPORT = re.compile(r"\bexport +([A-Z_][A-Z0-9_]*)=(\S+)")


def read(files: Files, declared: Declared) -> None:
    for name in files.matching("Dockerfile*", "[Dd]ocker/Dockerfile*"):
        _dockerfile(files, files.text(name).replace("\\\n", " "), declared)
    for name in files.matching(*_CI, "[Rr][Ee][Aa][Dd][Mm][Ee]*", "INSTALL*"):
        text = files.text(name).replace("\\\n", " ")
        _install_lines(files, text, declared, declared.mentioned)
        declared.other_variables |= {key: value.strip("\"'`") for key, value in _EXPORT.findall(text)}
        if name.endswith("ml") and re.search(r"(?m)^\s*(env|variables):", text):
            _ci_variables(table(load_yaml(text)), declared)


def _install_lines(files: Files, text: str, declared: Declared, into: list[Requirement]) -> None:
    for installer, rest in _INSTALL.findall(text)[:200]:
        words = _words(rest.partition("; ")[0])
        channels = {after for flag, after in pairwise(words) if flag in ("-c", "--channel")}
        if not installer.startswith("pip") and channels and channels.isdisjoint(_USUAL_CHANNELS):
            continue  # the same name on conda-forge may be another package
        for before, word in zip(["", *words], words, strict=False):
            if before in ("-r", "--requirement"):
                into += files.requirements(word)
            elif _TAKES_VALUE.fullmatch(before) or word.startswith("-"):
                continue
            elif not installer.startswith("pip"):
                add_spec(word, declared, into)
            elif requirement := parse(word):
                into.append(requirement)


def _dockerfile(files: Files, text: str, declared: Declared) -> None:
    text = re.sub(r"(?m)^[ \t]*#.*", "", text)
    _install_lines(files, text, declared, declared.listed)
    if image := re.search(r"(?im)^FROM +(?:\S+/)?python:(\S+)", text):
        declared.names_python(image[1])
    workdir = "".join(re.findall(r"(?im)^WORKDIR +(/\S+)", text)[-1:]).rstrip("/")
    for line in re.findall(r"(?im)^ENV +(.+)", text):
        words = _words(line)
        pairs = words if "=" in "".join(words[:1]) else ["=".join(words[:2])]
        for key, _, value in (pair.partition("=") for pair in pairs):
            inside = workdir and f"{value}/".startswith(workdir + "/")
            declared.variables[key] = "{toolkit}/source" + value[len(workdir) :] if inside else value


def _ci_variables(workflow: dict[str, object], declared: Declared) -> None:
    for scope in (workflow, *table(workflow, "jobs").values()):
        variables = table(scope, "env") | table(scope, "variables")
        declared.other_variables |= {key: value for key, value in variables.items() if isinstance(value, str)}


def _words(line: str) -> list[str]:
    try:
        return shlex.split(line[: 4 * MAX_LINE])
    except ValueError:
        return line.split()
