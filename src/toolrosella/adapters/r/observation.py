"""Running an R package's evidence under its tracer."""

from toolrosella.adapters.r.environment import WORKER
from toolrosella.adapters.r.evidence import chunks_of
from toolrosella.evidence import recordings
from toolrosella.evidence.model import Observation
from toolrosella.evidence.runner import Guest, with_program
from toolrosella.evidence.schedule import Plan
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.model import JsonObject


def observe(context: Context, plan: Plan) -> Observation:
    if WORKER not in plan.environment.workers:
        return Observation()
    tracer = Guest(with_program(plan.environment.workers[WORKER], "trace"))
    return recordings.record(context, tracer, {}, _with_code(context, plan), plan.seconds)


def _with_code(context: Context, plan: Plan) -> list[JsonObject]:
    """The tracer reads Rd pages itself, and is given the code of everything else."""
    hinted = [(kind, name, [(1, code)]) for kind, name, code in plan.examples("r")]
    own = [
        (each.kind, each.file, [] if each.kind == "doctest" else chunks_of(context.toolkit.source, each.file))
        for each in plan.likeliest()
    ]
    return [
        {"kind": kind, "file": file, "chunks": [{"line": line, "code": code} for line, code in chunks]}
        for kind, file, chunks in hinted + own
    ]
