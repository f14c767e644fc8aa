"""Scripts that are run with Rscript, as command tools."""

import re
from pathlib import Path

from toolrosella.adapters.r.description import is_own_place
from toolrosella.adapters.r.functions import defined_in
from toolrosella.evidence.program import Argument, Program, distinctly_named, identifier, option_name
from toolrosella.repository import patching
from toolrosella.repository.about import MAX_TEXT_BYTES, read_text
from toolrosella.repository.files import RepositoryFiles
from toolrosella.repository.respelling import Respeller
from toolrosella.toolkit.folder import Toolkit

MAX_SCRIPTS = 100
_HAS_HELP = re.compile(r"\b(?:OptionParser|ArgumentParser|arg_parser|docopt|getopt)\(")
_READS_ARGUMENTS = re.compile(r"(?m)^[^#\n]*\bcommandArgs\(|\A#!.*\bRscript\b")
_ARGUMENT_LIST = re.compile(r"([\w.]+)\s*(?:<-|=)\s*commandArgs\(\s*(?:trailingOnly\s*=\s*)?T")


def r_files(files: list[str]) -> list[str]:
    return [file for file in files if file.lower().endswith((".r", ".rscript")) and is_own_place(file)]


def takes_arguments(text: str) -> bool:
    return bool(_HAS_HELP.search(text) or _READS_ARGUMENTS.search(text))


def find_scripts(source: Path, files: list[str], package: str | None) -> list[str]:
    """Those that read a command line and, outside a package, those that do more than define functions."""
    found = []
    for file in r_files(files):
        if package is not None and file.startswith(f"{package}R/"):
            continue
        text = read_text(source, file)
        if takes_arguments(text) or (package is None and _does_something(text) and not defined_in(text)):
            found.append(file)
    return found[:MAX_SCRIPTS]


def respell_paths(toolkit: Toolkit, files: list[str]) -> None:
    """In the private copy. On Linux, a folder that is spelled as on Windows would quietly list no files."""
    respeller = Respeller(files)
    for file in r_files(files):
        path = toolkit.source / file
        text = path.read_bytes().decode("latin-1") if path.stat().st_size <= MAX_TEXT_BYTES else ""
        if (mended := respeller.respelled(text)) != text:
            patching.rewrite(toolkit, file, text, mended, "latin-1", ["Paths are spelled as on Linux"])


def program(source: Path, file: str, rscript: str) -> Program:
    text = read_text(source, file)
    has_help = bool(_HAS_HELP.search(text))
    arguments = _switches(text) if has_help else _positional(text)
    assumed = RepositoryFiles(source).folder_assumed(file, re.findall(r"""["']([^"'\n]+)["']""", text))
    return Program(
        name=file,
        command=[rscript, "--no-init-file", f"{{source}}/{file}"],
        launchers=["Rscript"],
        typed=["Rscript", file],
        example=not has_help and not arguments,
        arguments=arguments,
        # A script with no parser would take --help for an input, and run.
        described=not has_help,
        # One that names no file of the repository and takes no arguments may still put paths together from its top.
        folder=assumed if assumed is not None or has_help or arguments else "",
        reads_stdin="stdin" in text,
        summary=_opening_comment(text),
        file=file,
    )


def _does_something(text: str) -> bool:
    statements = re.findall(r"(?m)^[A-Za-z].*", text)
    return any(not re.match(r"[\w.]+\s*(<-|=)\s*function\b|(library|require|source)\(", line) for line in statements)


def _switches(text: str) -> list[Argument]:
    """What each switch of optparse or argparse does to its variable, which its help does not say."""
    found = []
    for call in re.split(r"\b(?:make_option|add_option|add_argument)\(", re.sub(r"(?m)^\s*#.*", "", text))[1:]:
        flags = sorted(re.findall(r"""["'](--?[A-Za-z][\w.-]*)["']""", call), key=len, reverse=True)
        given = dict(re.findall(r"""\b(action|default|dest) *= *["']?([\w.]+)""", call)[::-1])
        if flags and given.get("action") in ("store_true", "store_false"):
            name, sets = option_name(flags), given["action"] == "store_true"
            initial = given["default"] in ("T", "TRUE") if "default" in given else not sets
            variable = identifier(given.get("dest", name))
            found.append(
                Argument(name=name, flags=flags, count=0, sets=sets, absent=initial == sets, variable=variable)
            )
    return found


def _positional(text: str) -> list[Argument]:
    """Named after the variables that `args[1]`, `args[2]` and so on are put in."""
    if "commandArgs(" not in text:
        return []
    listed = _ARGUMENT_LIST.search(text)
    item = rf"(?<![\w.]){re.escape(listed[1])}\[\[?\s*(\d\d?)\s*\]" if listed else r"(?!)"
    uses = [(int(use[1]), text[: use.start()].rpartition("\n")[2]) for use in re.finditer(item, text)]
    if not uses or (listed and re.search(rf"\b{re.escape(listed[1])}\[\[?\s*(-|[a-z]|\d+\s*:)|in {listed[1]}\b", text)):
        return [Argument(name="arguments", count="*", help="The script's arguments, one an item.")]
    arguments = []
    for position in range(1, max(place for place, _ in uses) + 1):
        before = [line for place, line in uses if place == position]
        variables = [found[1] for line in before if (found := re.match(r"\s*([\w.]+)\s*(?:<-|=)", line))]
        is_optional = not before or any(re.search(r"\bif(else)?\s*\(\s*length", line) for line in before)
        arguments.append(
            Argument(
                name=identifier(variables[0]) if variables else f"argument_{position}",
                type="number" if any(re.search(r"as\.(numeric|double|integer)\($", line) for line in before) else "",
                count="?" if is_optional else 1,
                required=not is_optional,
                role="input" if any(re.search(r"\b(read[\w.]*|fread)\($", line) for line in before) else "",
            )
        )
    return distinctly_named(arguments)


def _opening_comment(text: str) -> str:
    comment = re.match(r"(?:#!.*\n)?\s*((?:#.*\n)+)", text)
    lines = (line.strip("#' =*-\t") for line in comment[1].split("\n")) if comment else ()
    return " ".join(filter(None, lines))[:400]
