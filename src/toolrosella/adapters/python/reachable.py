"""The dependencies whose public API a step may call, so that their objects can be made, read and passed on."""

from msgspec.structs import replace

from toolrosella import rules
from toolrosella.toolkit.findings import CodeReport
from toolrosella.toolkit.folder import Toolkit
from toolrosella.toolkit.model import WorkerSpec

_SITES = "python*/lib/python3*/site-packages"  # of the environment, and of the conda prefix under it


def with_dependencies(toolkit: Toolkit, report: CodeReport, worker: WorkerSpec) -> WorkerSpec:
    """Those that the repository imports, as far as they are installed."""
    installed = {path.name.partition(".")[0] for site in toolkit.folder.glob(_SITES) for path in site.iterdir()}
    named = {name for each in report.modules for name in each.imports}
    named |= {name for each in report.evidence for name in each.imports}
    offered = (name for name in sorted(named & installed) if not rules.matching("reach", "withheld", name))
    return replace(worker, prefixes=list(dict.fromkeys([*worker.prefixes, *(f"{name}." for name in offered)])))
