"""What a tool's annotations tell a client, which decides from them whether to ask the user before a call.

They describe what a call can do outside its session. Its objects and its new work folder are the session's own.
"""

from toolrosella.runtime import Policy
from toolrosella.runtime.builtins import CALL_TOOL, OPERATE
from toolrosella.runtime.risk import standing_risks
from toolrosella.toolkit.model import Tool


def annotations_for(tool: Tool, policy: Policy) -> dict[str, bool]:
    """A tool that may run any code is given the worst that `policy` lets it do without the server's own question."""
    effects = tool.effects
    is_arbitrary = bool(not effects.observed or effects.shell or effects.evaluates or tool.name == OPERATE.name)
    is_loose = is_arbitrary and not policy.sandbox
    writes = is_arbitrary or bool(effects.writes or effects.outputs or effects.processes)
    writes_outside = writes and bool(policy.write or policy.work or not policy.sandbox)
    changes_store = not tool.worker and effects.processes  # the gateway's own tools
    grants = ("network", "search", "convert", "teach") if tool.name == CALL_TOOL.name else ("network",)
    open_world = effects.network or bool(policy.hosts) or is_loose or (is_arbitrary and any(map(policy.allows, grants)))
    read_only = not (writes_outside or changes_store or open_world or standing_risks(tool))
    return {
        "readOnlyHint": read_only,
        "destructiveHint": writes_outside and (policy.allows("overwrite") or not policy.sandbox),
        "idempotentHint": read_only and not (writes or effects.mutates),
        "openWorldHint": open_world,
    }
