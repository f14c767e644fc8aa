"""A session from the journal, as a script or notebook that needs the library alone."""

import hashlib
import json
import os
import textwrap
import time
from collections.abc import Sequence

from msgspec.structs import replace

from toolrosella.errors import ToolRosellaError
from toolrosella.languages import adapters
from toolrosella.runtime.catalog import tools_by_name
from toolrosella.runtime.history import history
from toolrosella.runtime.journal import Entry, Input
from toolrosella.runtime.values import containers, rewrite, substitute
from toolrosella.toolkit.model import Json, Manifest, Step, Tool
from toolrosella.toolkit.store import Store
from toolrosella.toolkit.text import clean

KERNELS = {"python": "python3", "r": "ir"}
COMMENT_MARKS = {"java": "//"}


def history_as_code(
    name: str | None = None, *, session: str | None = None, notebook: bool = False, store: Store | None = None
) -> str:
    """The successful calls of one session, by default the latest (that called the toolkit `name`)."""
    store = store or Store.default()
    latest = [entry for entry in history(name, session=session, limit=1000, store=store) if not entry.error]
    if not latest:
        raise ToolRosellaError("The journal has no successful call to write down.", "See `toolrosella history`.")
    whole = history(session=latest[-1].session, store=store)
    entries = _needed([entry for entry in whole if not entry.error], name)
    manifests = [store.open(toolkit).manifest for toolkit in dict.fromkeys(entry.toolkit for entry in entries)]
    joined = replace(manifests[0], tools=[tool for manifest in manifests for tool in manifest.tools])
    language = _language(entries, manifests)
    code = adapters()[language].render(joined, _steps(entries, tools_by_name(joined)), store.open(joined.name).folder)
    preface = _preface(whole, entries, manifests)
    return _notebook(preface, code, language) if notebook else _script(preface, code, language)


def _needed(entries: list[Entry], name: str | None) -> list[Entry]:
    """The calls to one toolkit, and those to others that made or touched what they used."""
    needed: list[Entry] = []
    used: set[str] = set()
    for entry in reversed(entries):
        touched = {*_references(entry.step), entry.step.name, entry.built_self, *entry.files}
        if name is None or entry.toolkit.lower() == name.lower() or touched & used:
            needed.append(entry)
            used.update(_references(entry.step), (file.path for file in entry.inputs.values()))
    return needed[::-1]


def _references(step: Step) -> list[str]:
    return [value["$step"] for value in containers(step.args) if isinstance(value, dict) and "$step" in value]


def _language(entries: list[Entry], manifests: list[Manifest]) -> str:
    languages = set()
    for manifest in manifests:
        tools = tools_by_name(manifest)
        called = {entry.step.tool for entry in entries if entry.toolkit == manifest.name}
        workers = {tools[target].worker for target in called if target in tools} or list(manifest.workers)[:1]
        languages |= {manifest.workers[worker].language for worker in workers}
    known = sorted(languages & adapters().keys())
    if len(known) != 1:
        raise ToolRosellaError(
            f"No one language can express these calls (they use {', '.join(sorted(languages))}).",
            "Name one toolkit, or take the steps from `toolrosella history --json`.",
        )
    return known[0]


def _steps(entries: list[Entry], tools: dict[str, Tool]) -> list[Step]:
    """Named in order instead of by handle. A `self` that was built from arguments and used again gets its own step."""
    used = {handle for entry in entries for handle in _references(entry.step)}
    written = {os.path.basename(path) for entry in entries for path in entry.files}
    names: dict[str, str] = {}
    steps: list[Step] = []

    def renamed(value: Json) -> Json:
        if not (isinstance(value, dict) and "$step" in value):
            return value
        if value["$step"] not in names:
            raise ToolRosellaError("The call that made an object of this session is no longer in the journal.")
        return {"$step": names[value["$step"]]}

    def add(tool: str, args: Json, handle: str | None) -> None:
        name = f"step{len(steps) + 1}"
        steps.append(Step(tool=tool, args=args, name=name if handle in used else None))
        names[handle or ""] = name

    for entry in entries:
        # A relative name was looked for in several folders. One that the session itself wrote stays relative.
        places = {text: file.path for text, file in entry.inputs.items() if os.path.basename(text) not in written}
        args = rewrite(substitute(entry.step.args, places), renamed)
        if entry.built_self in used:
            owner = entry.step.tool.rpartition(".")[0]
            add(owner, _constructor_arguments(args["self"], tools.get(owner)), entry.built_self)
            args["self"] = {"$step": names[entry.built_self]}
        add(entry.step.tool, args, entry.step.name)
    return steps


def _constructor_arguments(given: Json, constructor: Tool | None) -> Json:
    """A value that is not an object of arguments is the first argument."""
    if isinstance(given, dict) and not given.keys() & {"$kind", "$step"}:
        return given
    return {next(iter(constructor.input_schema.get("properties", ()) if constructor else ()), "args"): given}


def _preface(session: list[Entry], entries: list[Entry], manifests: Sequence[Manifest]) -> list[str]:
    began = time.strftime("%Y-%m-%d %H:%M %Z", time.localtime(entries[0].time))
    lines = [f"The calls of ToolRosella session {entries[0].session}, from {began}."]
    if failed := sum(bool(entry.error) for entry in session):
        lines.append(f"Calls that failed are left out: {failed}.")
    for manifest in manifests:
        versions = next((entry.versions for entry in session if entry.toolkit == manifest.name and entry.versions), {})
        environment = ", ".join(f"{name} {version}" for name, version in versions.get("environment", {}).items())
        library = f"{versions.get('source', manifest.source.spec)} (version {versions.get('version', 'unknown')})"
        lines += ["", f"Library: {library}"]
        lines += textwrap.wrap(f"Environment: {environment}", 110, break_on_hyphens=False) if environment else []
        lines += ["Please cite:", *(manifest.citation or f"{library}. No citation was found in it.").splitlines()]
    if inputs := {file.path: file for entry in entries for file in entry.inputs.values()}:
        lines += ["", "Inputs:", *map(_about, inputs.values())]
    # One line each, whatever a file's name holds, so that nothing leaves its comment.
    return [" ".join(clean(line, 20_000).split()) for line in lines]


def _about(file: Input) -> str:
    known = f"{file.path}: {file.size:,} bytes" + (f", SHA-256 {file.sha256}" if file.sha256 else "")
    if not os.path.isfile(file.path):
        return f"{known} (NO LONGER THERE)"
    changed = os.path.getsize(file.path) != file.size
    if file.sha256 and not changed:
        with open(file.path, "rb") as content:
            changed = hashlib.file_digest(content, "sha256").hexdigest() != file.sha256
    return f"{known} (CHANGED SINCE)" if changed else known


def _script(preface: list[str], code: str, language: str) -> str:
    mark = COMMENT_MARKS.get(language, "#")
    if language == "java":
        preface = [line.replace("\\u", "\\\\u") for line in preface]  # javac reads these escapes in comments too
    first, _, rest = code.partition("\n")
    shebang, body = ([first], rest) if first.startswith("#!") else ([], code)
    return "\n".join([*shebang, *(f"{mark} {line}".rstrip() for line in preface), "", body.strip(), ""])


def _notebook(preface: list[str], code: str, language: str) -> str:
    if language not in KERNELS:
        raise ToolRosellaError(f"Notebooks are for Python and R, and these calls are {language}.", "Use --script.")
    cells: list[Json] = [{"cell_type": "markdown", "source": "\n".join(f"    {line}" for line in preface)}]
    cells += ({"cell_type": "code", "source": part, "outputs": [], "execution_count": None} for part in _parts(code))
    kernel = {"name": KERNELS[language], "display_name": language.title(), "language": language}
    numbered = [{**cell, "id": f"cell-{number}", "metadata": {}} for number, cell in enumerate(cells)]
    document = {"cells": numbered, "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(document, indent=1, ensure_ascii=False) + "\n"


def _parts(code: str) -> list[str]:
    """Code cut at the blank lines between top-level statements."""
    parts: list[str] = []
    for paragraph in code.strip().split("\n\n"):
        if parts and paragraph.lstrip("\n").startswith((" ", "\t", "}")):
            parts[-1] += "\n\n" + paragraph
        else:
            parts.append(paragraph.strip("\n"))
    return parts
