"""Looking into a toolkit in order to repair it. A conversion's model and the gateway's caller have the same tools."""

import os
import tempfile
from collections.abc import Iterable
from fnmatch import fnmatch
from pathlib import Path

import msgspec

from toolrosella import sandbox
from toolrosella.evidence.runner import copy_source
from toolrosella.guests.protocol.plans import ORIGINALS
from toolrosella.repository import about, notebooks
from toolrosella.runtime import CallError
from toolrosella.sandbox.environment import SYSTEM_PATH
from toolrosella.text import clean
from toolrosella.toolkit.findings import Problem
from toolrosella.toolkit.folder import Toolkit
from toolrosella.toolkit.hints import Hints
from toolrosella.toolkit.model import JsonObject, Manifest, Tool, WorkerSpec
from toolrosella.toolkit.store import remove_tree

MOST_CHARACTERS = 12_000  # of a file, a listing or a probe's output
MOST_SEARCHED = 64 << 20  # characters
MOST_SECONDS = 300
_PROBLEMS, _OTHER_TOOLS, _VERSIONS = 8, 12, 150


def read_source(toolkit: Toolkit, path: str = "", containing: str = "", line: int = 1) -> JsonObject:
    """A file from that line on, the files that a folder or a pattern names, or their lines that hold a text."""
    files, path = list(about.source_files(toolkit.source)), path.removeprefix("./").rstrip("/").removeprefix(".")
    if path in files and not containing:
        return _page(_text(toolkit, path).splitlines(), line)
    chosen = [file for file in files if not path or fnmatch(file, path) or file.startswith(f"{path}/")]
    if not chosen:
        raise CallError("InvalidArguments", f"No file is {clean(path, 200)!r}. Leave `path` out to list them all.")
    return _page(list(_matches(toolkit, chosen, containing)) if containing else chosen, line)


def probe(
    toolkit: Toolkit, workers: Iterable[WorkerSpec], command: str, seconds: float, scratch: Path, memory: int | None
) -> JsonObject:
    """Always in the sandbox, with no network, secret or lasting HOME, whatever the toolkit has been granted."""
    folder = Path(tempfile.mkdtemp(prefix="probe-", dir=scratch)).resolve()
    try:
        source = copy_source(toolkit.source, folder / "source")
        limits = sandbox.Limits(seconds=min(seconds, MOST_SECONDS), memory=memory, output=1 << 20)
        terms = sandbox.for_guest(toolkit, _joined(workers, source), source, limits=limits, home=None)
        end = sandbox.run(["/bin/sh", "-c", f"exec 2>&1\n{command}"], terms)
    finally:
        remove_tree(folder)
    said, half = end.stdout + end.stderr, MOST_CHARACTERS // 2
    said = said if len(said) <= MOST_CHARACTERS else f"{said[:half]}\n[...]\n{said[-half:]}"
    return {"status": end.code, "output": said} | ({"stopped_at": limits.explain(end.stopped)} if end.stopped else {})


def standing(manifest: Manifest, problems: list[Problem], notes: list[str], hints: Hints) -> JsonObject:
    """How a conversion has turned out. `problems` are the gravest first."""
    others = [tool for tool in manifest.tools if not tool.headline]
    others.sort(key=lambda tool: (tool.status != "ran", -tool.score))
    shown = msgspec.to_builtins(hints) | {
        "env": sorted(hints.env),  # the values may be a user's secrets
        "examples": [each.file_name for each in hints.examples],
        "descriptions": [each.target for each in hints.descriptions],
    }
    found = {
        "warning": manifest.warning,
        "tools": {status: count for status, count in manifest.counts().items() if count},
        "headline": list(map(_tool, manifest.headline)),
        "other_tools": list(map(_tool, others[:_OTHER_TOOLS])),
        "problems": list(map(_problem, problems[:_PROBLEMS])),
        "versions": " ".join(f"{name}=={at}" for name, at in list(manifest.versions.items())[:_VERSIONS]),
        "notes": [clean(note, 400) for note in notes[:15]],
        "hints": {key: value for key, value in shown.items() if value},
    }
    return {key: value for key, value in found.items() if value}


def _tool(tool: Tool) -> str:
    parameters = ", ".join(tool.input_schema.get("properties", {}))
    return clean(f"{tool.target}({clean(parameters, 200)}): {tool.status}. {tool.reason}", 600).strip()


def _problem(problem: Problem) -> JsonObject:
    said = {"stage": problem.stage, "where": problem.where, "message": problem.message, "log": problem.log[-1200:]}
    return {key: clean(text, 1200) for key, text in said.items() if text}


def _text(toolkit: Toolkit, file: str) -> str:
    """Python 2 as it was written, since that is what runs and what a patch must match. Of a notebook, its code."""
    if file.endswith(".ipynb"):
        text = about.read_text(toolkit.source, file, notebooks.MAX_BYTES)
        try:
            return "\n# %%\n".join(notebooks.read_notebook(text).code)
        except ValueError:
            return text
    text = about.read_text(toolkit.folder / ORIGINALS, file) or about.read_text(toolkit.source, file)
    return "It is not text." if "\0" in text else text


def _matches(toolkit: Toolkit, files: list[str], wanted: str) -> Iterable[str]:
    left = MOST_SEARCHED
    for file in files:
        text = _text(toolkit, file)
        if (left := left - len(text)) < 0:
            yield f"The search stopped at {file}. Give a narrower `path`."
            return
        lines = enumerate(text.splitlines(), 1) if wanted in text else ()
        yield from (f"{file}:{number}: {line.strip()[:200]}" for number, line in lines if wanted in line)


def _page(lines: list[str], first: int) -> JsonObject:
    kept, size = [], 0
    for line in lines[first - 1 :]:
        kept.append(line if len(line) <= 1000 else f"{line[:1000]}[...]")
        if (size := size + len(kept[-1]) + 1) > MOST_CHARACTERS:
            break
    following = first + len(kept)
    return {"text": "\n".join(kept)} | (
        {"next_line": following, "lines": len(lines)} if following <= len(lines) else {}
    )


def _joined(workers: Iterable[WorkerSpec], source: Path) -> WorkerSpec:
    """The variables and interpreters of all the toolkit's languages at once."""
    specs = list(workers)
    read = [place for spec in specs for place in spec.read]
    starts = [os.path.dirname(spec.command[0]) for spec in specs]
    paths = [*(spec.env.get("PATH", "") for spec in specs), *starts, *(f"{place}/bin" for place in read), SYSTEM_PATH]
    roots = [str(source / root) for spec in specs for root in spec.config.get("import_roots", ())]
    env = {name: value for spec in reversed(specs) for name, value in spec.env.items()}
    env |= {"PATH": ":".join(filter(None, paths))} | ({"PYTHONPATH": ":".join(roots)} if roots else {})
    return WorkerSpec(command=[], env=env, read=read)
