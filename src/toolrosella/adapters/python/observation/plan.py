"""What the tracer is told."""

import fnmatch
import os
import shutil
from pathlib import Path

import msgspec

from toolrosella.adapters.scripts.documents import MAX_NOTEBOOK_BYTES, code_of_notebook
from toolrosella.evidence.model import Environment
from toolrosella.repository import about
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import CodeReport, Symbol
from toolrosella.toolkit.hints import Hints
from toolrosella.toolkit.model import JsonObject

LINKED_BYTES = 8 << 20  # larger files are data that evidence only reads
_BEST_TOOLS = 30
_MANY_FILES = 10


def evidence_to_run(source: Path, report: CodeReport, hints: Hints) -> list[JsonObject]:
    taught = [
        {"kind": "model" if example.by == "model" else "hint", "file": example.file_name, "code": example.code}
        for example in hints.examples
        if example.language == "python"
    ]
    own = [each for each in report.evidence if not any(fnmatch.fnmatch(each.file, glob) for glob in hints.skip)]
    return [*taught, *(each | _cells(source, each["file"]) for each in msgspec.to_builtins(own))]


def _cells(source: Path, file: str) -> JsonObject:
    if not file.endswith(".ipynb"):
        return {}
    try:
        return {"cells": code_of_notebook(about.read_text(source, file, MAX_NOTEBOOK_BYTES))}
    except ValueError:  # the analysis has reported it
        return {}


def make_plan(context: Context, report: CodeReport, environment: Environment, symbols: list[Symbol]) -> JsonObject:
    spec = environment.workers["python"]
    installed = environment.installed
    return {
        "config": spec.config,
        "prefixes": spec.prefixes,
        "toolkit": str(context.toolkit.folder),
        "cores": context.cores,
        "installed": {
            os.path.realpath(context.toolkit.expand(path)): report.packages[name]
            for name, path in installed.items()
            if name in report.packages
        },
        "preload": [] if report.is_loose else spec.config.get("packages", []),
        "likely": [] if report.is_loose else _likely_imports(report, symbols),
        "symbols": [_outline(symbol) for symbol in symbols],
        "verbose": bool(os.environ.get("TOOLROSELLA_DEBUG")),
    }


def copy_source(source: Path, copy: Path) -> None:
    """Evidence writes beside itself, so it gets a copy. The dates stay, to tell which files it has changed."""

    def place(original: str, duplicate: str) -> None:
        if os.path.getsize(original) > LINKED_BYTES and not original.endswith(".ipynb"):
            os.symlink(original, duplicate)
        else:
            shutil.copy2(original, duplicate)

    shutil.copytree(source, copy, symlinks=True, copy_function=place)


def _likely_imports(report: CodeReport, symbols: list[Symbol]) -> list[str]:
    """The modules of the best tools, which most files of evidence would otherwise spend their turn importing."""
    names = {module.file: module.name for module in report.modules if module.role in ("package", "library")}
    plotting = sum("matplotlib" in each.imports for each in report.evidence) >= _MANY_FILES
    own = [names[symbol.file] for symbol in symbols[:_BEST_TOOLS] if symbol.file in names]
    return list(dict.fromkeys(own + ["matplotlib.pyplot"] * plotting)) if len(report.evidence) >= _MANY_FILES else []


def _outline(symbol: Symbol) -> JsonObject:
    return {
        "target": symbol.target,
        "kind": symbol.kind,
        "identity": symbol.identity,
        "aliases": symbol.aliases,
        "owner": symbol.owner,
        "file": symbol.file,
        "parameters": [[parameter.name, parameter.kind] for parameter in symbol.parameters],
    }
