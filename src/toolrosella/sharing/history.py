"""A session from the journal, as a script or notebook that needs the library alone."""

import json
import os
import re
import textwrap
import time
from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from toolrosella.adapters import adapters
from toolrosella.errors import ToolRosellaError
from toolrosella.runtime.catalog import tools_by_name
from toolrosella.runtime.history import history
from toolrosella.runtime.journal import Entry, Input
from toolrosella.sharing.dependence import code_may_matter, codes_of, references
from toolrosella.sharing.script_files import ScriptFiles
from toolrosella.sharing.script_steps import steps_for
from toolrosella.text import clean
from toolrosella.toolkit.folder import Toolkit
from toolrosella.toolkit.model import Json, Manifest, Tool
from toolrosella.toolkit.store import Store

# A call that ended so never reached the library, or its process ended with it.
_NOT_THE_LIBRARYS = frozenset(
    {"InvalidArguments", "TableError", "NotAllowed", "NotTransferable", "ToolUnavailable", "LimitExceeded", "Declined"}
    | {"UnknownHandle", "UnknownPath", "UnknownSymbol", "UnknownTarget", "HandleLost", "StateLost", "AmbiguousName"}
)
# No script can fail at the same point; and what the sandbox stopped, a script must not try without one.
_UNREPEATABLE = re.compile(r"Interrupted|Cancelled|Timeout|Permission|OSError|Connection|URLError|gaierror|Memory")
_GOES_ON = re.compile(r"[\s})\]]|(?:else|elif|except|finally)\b")
_USE_A_PROJECT = "Name one toolkit, or write a script for each with `toolrosella history --project DIR`."


def history_as_code(
    name: str | None = None,
    *,
    session: str | None = None,
    notebook: bool = False,
    store: Store | None = None,
    process: int | None = None,
) -> str:
    """The calls of one session, by default the latest (that called the toolkit `name`).

    A script is one process. Where the session lost its own, `process` chooses among them, from 1; by default the last.
    """
    store = store or Store.default()
    latest = [entry for entry in history(name, session=session, limit=1000, store=store) if not entry.error]
    if not latest:
        raise ToolRosellaError("The journal has no successful call to write down.", "See `toolrosella history`.")
    whole = history(session=latest[-1].session, store=store)
    parts = by_process(whole, name)
    if process is not None and not 0 < process <= len(parts):
        raise ToolRosellaError(f"That session has no process {process}.", f"Choose one from 1 to {len(parts)}.")
    own = parts[(process or len(parts)) - 1]
    toolkits = [store.open(toolkit) for toolkit in dict.fromkeys(entry.toolkit for entry in own if not entry.error)]
    manifests = [toolkit.manifest for toolkit in toolkits]
    joined = replace(manifests[0], tools=[tool for manifest in manifests for tool in manifest.all_tools])
    language = language_of([entry for entry in own if not entry.error], manifests)
    entries = that_count(own, tools_by_name(joined), language)
    if len({entry.toolkit for entry in entries if codes_of(entry)}) > 1:
        raise ToolRosellaError("Code ran in several toolkits, each with its own variables.", _USE_A_PROJECT)
    steps = steps_for(entries, tools_by_name(joined), ScriptFiles(entries, tools_by_name(joined), store).placed)
    code = adapters()[language].render(joined, steps, toolkits[0].folder)
    preface = _preface(whole, entries, toolkits, language)
    if len(parts) > 1:
        preface.insert(1, f"This is process {process or len(parts)} of its {len(parts)}; --process gives the others.")
    return _notebook(preface, code, language) if notebook else _script(preface, code, language)


def by_process(session: list[Entry], name: str | None) -> list[list[Entry]]:
    """The calls that one script needs, for each time that a process began afresh."""
    lost: Counter[str] = Counter()
    ages = []
    for entry in session:
        lost[entry.toolkit] += entry.error == "StateLost"
        ages.append(lost[entry.toolkit])
    parts: list[list[Entry]] = []
    for age in range(max(ages, default=0) + 1):
        alive = [entry for entry, own in zip(session, ages, strict=True) if own == min(age, lost[entry.toolkit])]
        part = _needed(alive, name)
        if any(not entry.error for entry in part) and part not in parts:
            parts.append(part)
    return parts


def that_count(entries: list[Entry], tools: dict[str, Tool], language: str) -> list[Entry]:
    """Those that succeeded, and those that may have changed what a later one saw before they failed."""
    kept: list[Entry] = []
    for entry in reversed(entries):
        tool, later = tools.get(entry.step.tool), [each for each in kept if each.toolkit == entry.toolkit]
        if not entry.error:
            kept.append(entry)
        elif not later or not _may_have_changed_state(entry, tool):
            continue
        elif adapters()[language].kernel and not _UNREPEATABLE.search(entry.error):
            kept.append(entry)
        elif _has_shared(entry, entries, later):
            raise ToolRosellaError(
                f"A call of {entry.step.tool} ended in {entry.error} while it had an object that later calls use, so "
                "a script could give other numbers.",
                "Make the calls again without it, and write the script of that session.",
            )
    return kept[::-1]


def _has_shared(entry: Entry, entries: list[Entry], later: list[Entry]) -> bool:
    if set(references(entry.step)) & {handle for each in later for handle in references(each.step)}:
        return True
    earlier = [each for each in entries if each.time < entry.time and each.toolkit == entry.toolkit]
    return entry.step.tool == "run_code" and code_may_matter(entry, earlier, later[::-1])


def _may_have_changed_state(entry: Entry, tool: Tool | None) -> bool:
    only_reads = entry.step.tool in ("inspect", "map") or (tool is not None and tool.kind in ("command", "script"))
    has_run = entry.seconds > 0 or entry.error == "Interrupted"
    is_unparsed = entry.step.tool == "run_code" and entry.error == "SyntaxError"
    return has_run and not (only_reads or is_unparsed) and entry.error not in _NOT_THE_LIBRARYS


def _needed(entries: list[Entry], name: str | None) -> list[Entry]:
    """The calls to one toolkit, and those to others that made or touched what they used."""
    needed: list[Entry] = []
    used: set[str] = set()
    for entry in reversed(entries):
        touched = {*references(entry.step), entry.step.name, entry.built_self, *entry.files}
        if name is None or entry.toolkit.lower() == name.lower() or touched & used:
            needed.append(entry)
            used.update(references(entry.step), (file.path for file in entry.inputs.values()))
    return needed[::-1]


def language_of(entries: list[Entry], manifests: list[Manifest]) -> str:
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
            _USE_A_PROJECT,
        )
    return known[0]


def _preface(session: list[Entry], entries: list[Entry], toolkits: Sequence[Toolkit], language: str) -> list[str]:
    began = time.strftime("%Y-%m-%d %H:%M %Z", time.localtime(entries[0].time))
    lines = [f"The calls of ToolRosella session {entries[0].session}, from {began}."]
    if failed := sum(bool(entry.error) for entry in session) - sum(bool(entry.error) for entry in entries):
        lines.append(f"Calls that failed are left out: {failed}.")
    if len(toolkits) == 1 and language == "python":
        lines += [f"Run it with {place}" for place in [toolkits[0].folder / "python/bin/python"] if place.exists()]
    lines += citations(session, toolkits)
    if inputs := {file.path: file for entry in entries for file in entry.inputs.values()}:
        lines += ["", "Inputs:", *map(_about, inputs.values())]
    # One line each, whatever a file's name holds, so that nothing leaves its comment.
    return [" ".join(clean(line, 20_000).split()) for line in lines]


def citations(session: list[Entry], toolkits: Sequence[Toolkit], is_portable: bool = False) -> list[str]:
    """Each library with its environment. A portable text names no folder of this machine."""
    lines = []
    for manifest in (toolkit.manifest for toolkit in toolkits):
        versions = next((entry.versions for entry in session if entry.toolkit == manifest.name and entry.versions), {})
        environment = ", ".join(f"{name} {version}" for name, version in versions.get("environment", {}).items())
        source = versions.get("source", manifest.source.spec)
        source = manifest.name if is_portable and os.path.isabs(source) else source
        library = f"{source} (version {versions.get('version', 'unknown')})"
        lines += ["", f"Library: {library}"]
        lines += textwrap.wrap(f"Environment: {environment}", 110, break_on_hyphens=False) if environment else []
        lines += ["Please cite:", *(manifest.citation or f"{library}. No citation was found in it.").splitlines()]
    return lines


def _about(file: Input) -> str:
    known = f"{file.path}: {file.size:,} bytes" + (f", SHA-256 {file.sha256}" if file.sha256 else "")
    return known if os.path.isfile(file.path) else f"{known} (NO LONGER THERE)"


def _script(preface: list[str], code: str, language: str) -> str:
    mark = adapters()[language].comment
    if language == "java":
        preface = [line.replace("\\u", "\\\\u") for line in preface]  # javac reads these escapes in comments too
    first, _, rest = code.partition("\n")
    shebang, body = ([first], rest) if first.startswith("#!") else ([], code)
    return "\n".join([*shebang, *(f"{mark} {line}".rstrip() for line in preface), "", body.strip(), ""])


def _notebook(preface: list[str], code: str, language: str) -> str:
    if not adapters()[language].kernel:
        raise ToolRosellaError(f"Notebooks are for Python and R, and these calls are {language}.", "Use --script.")
    cells: list[Json] = [{"cell_type": "markdown", "source": "\n".join(f"    {line}" for line in preface)}]
    cells += ({"cell_type": "code", "source": part, "outputs": [], "execution_count": None} for part in _parts(code))
    kernel = {"name": adapters()[language].kernel, "display_name": adapters()[language].title, "language": language}
    numbered = [{**cell, "id": f"cell-{number}", "metadata": {}} for number, cell in enumerate(cells)]
    document = {"cells": numbered, "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(document, indent=1, ensure_ascii=False) + "\n"


def _parts(code: str) -> list[str]:
    """Code cut at the blank lines between top-level statements."""
    parts: list[str] = []
    for paragraph in code.strip().split("\n\n"):
        if parts and (_GOES_ON.match(paragraph.lstrip("\n")) or _is_open(parts[-1])):
            parts[-1] += "\n\n" + paragraph
        else:
            parts.append(paragraph.strip("\n"))
    return parts


def _is_open(code: str) -> bool:
    """Whether it ends inside brackets or a long text. A bracket in a text only makes a cell longer."""
    is_in_text = any(code.count(quotes) % 2 for quotes in ('"""', "'''"))
    return is_in_text or sum(map(code.count, "([{")) > sum(map(code.count, ")]}"))
