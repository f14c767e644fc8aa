"""What a bundle's tools may claim on this machine."""

from msgspec.structs import replace

from toolrosella.convert.check import check
from toolrosella.convert.verification import Drift
from toolrosella.errors import ToolRosellaError
from toolrosella.evidence.model import Candidate
from toolrosella.text import clean
from toolrosella.toolkit.model import Manifest, Receipt, Tool


def with_standing(manifest: Manifest, receipts: list[Receipt], drifted: list[Drift]) -> tuple[Manifest, list[Receipt]]:
    """A tool keeps its status only if it has a worker here and receipts, and none of them has drifted."""
    faults = {drift.target: f"Its example does not hold on this machine: {drift.difference}" for drift in drifted}
    usable = {tool.target for tool in manifest.tools if tool.worker in manifest.workers}
    kept = [receipt for receipt in receipts if receipt.target in usable and receipt.target not in faults]
    proved = {receipt.target for receipt in kept if not receipt.varies}

    def standing(tool: Tool) -> Tool:
        if tool.status == "failed":
            return tool
        if tool.worker not in manifest.workers:
            return replace(tool, status="failed", reason="Its environment was not rebuilt here.", listed=False, held=0)
        if tool.target in faults or (tool.verified and tool.target not in proved):
            reason = clean(faults.get(tool.target, "The bundle has no receipt for it."), 500)
            description = tool.description.partition("\n\n")[0]  # the rest shows an example's result
            return replace(tool, status="untested", reason=reason, description=description, example_result="", held=0)
        return tool

    return replace(manifest, tools=[standing(tool) for tool in _fit_for_clients(manifest.tools)]), kept


def _fit_for_clients(tools: list[Tool]) -> list[Tool]:
    try:
        checked = check([Candidate(tool=tool) for tool in tools])
    except (KeyError, TypeError, AttributeError, RecursionError):
        raise ToolRosellaError("The bundle has a malformed tool schema.", "Ask for a new export.") from None
    return [
        each.tool if each.tool.status == "failed" else replace(each.tool, reason=tool.reason)
        for tool, each in zip(tools, checked, strict=True)
    ]
