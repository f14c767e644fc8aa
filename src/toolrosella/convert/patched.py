"""What the hints' patches mean for the tools. Code that is not the authors' says so, and is never called verified."""

import msgspec
from msgspec.structs import replace

from toolrosella.evidence.model import Findings, Sample
from toolrosella.text import clean
from toolrosella.toolkit.findings import CodeReport, Symbol
from toolrosella.toolkit.hints import Hints
from toolrosella.toolkit.model import NOT_THE_AUTHORS, EvidenceKind


def marked(findings: list[Findings], hints: Hints) -> tuple[list[Symbol], list[Sample]]:
    """All symbols and samples. A symbol that a patch touches has a note, and its samples are not the authors'."""
    files = {patch.file for patch in hints.patches}
    kind: EvidenceKind = "model" if any(patch.by == "model" for patch in hints.patches) else "hint"
    note = f"It may run code that {_whose(kind)} patched: {', '.join(sorted(files))}. source.patch has the changes."
    symbols, touched = [], set()
    for found in findings:
        apart = _untouched(found.report, files)
        for symbol in found.survey.symbols:
            if files and (symbol.file not in apart or symbol.kind in ("script", "command")):
                touched |= {symbol.key, symbol.target, *symbol.aliases}
                symbol = replace(symbol, notes=[note, *symbol.notes])
            symbols.append(symbol)

    def own(sample: Sample) -> Sample:
        named = {sample.identity, sample.target, *(step.tool for step in sample.steps)}
        is_theirs = touched.isdisjoint(named) and sample.origin.file not in files
        is_said = sample.origin.kind in NOT_THE_AUTHORS
        return sample if is_theirs or is_said else replace(sample, origin=replace(sample.origin, kind=kind))

    return symbols, [own(sample) for found in findings for sample in found.observation.samples]


def patch_notes(hints: Hints) -> list[str]:
    return [
        f"{each.file} was patched by {_whose(each.by)}: {_quoted(each.old)} became {_quoted(each.new)}."
        for each in hints.patches
    ]


def _untouched(report: CodeReport, patched: set[str]) -> set[str]:
    """The modules that import no patched one, even indirectly. Any may read a file that is not code."""
    known = {module.file for module in report.modules} | {each.file for each in report.evidence}
    if report.language != "python" or not patched <= known:
        return set()
    reached = {module.name for module in report.modules if module.file in patched}
    stems = {name.rpartition(".")[2] for name in reached}  # a module beside the importing one may go by its bare name
    reached |= {module.name for module in report.modules if not stems.isdisjoint(module.imports)}
    while more := {each.name for each in report.modules if not reached.isdisjoint(each.calls)} - reached:
        reached |= more
    return {module.file for module in report.modules if module.name not in reached}


def _whose(author: str) -> str:
    return "a model" if author == "model" else "a hint"


def _quoted(text: str) -> str:
    return msgspec.json.encode(clean(text, 150)).decode()
