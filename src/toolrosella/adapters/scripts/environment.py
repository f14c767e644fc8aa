"""Plans for the guest, which loads what cannot simply be imported."""

from msgspec.structs import replace

from toolrosella.adapters.scripts import originals
from toolrosella.adapters.scripts.study import study_of
from toolrosella.evidence.model import Environment
from toolrosella.guests.protocol.plans import PLANS, PLANS_VARIABLE, plan_name
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import CodeReport
from toolrosella.toolkit.folder import write_json


def complete(context: Context, report: CodeReport, environment: Environment) -> Environment:
    """With the Python worker told where they are."""
    study = study_of(context.toolkit.source, report)
    old = originals.prepared(context, study)
    config = study.config() | ({"python2": old} if old else {})
    if not config:
        return environment
    (context.toolkit.folder / PLANS).mkdir(exist_ok=True)
    for script in study.scripts:
        if script.module or script.whole:
            plan = script.plan()
            if script.document.file in old.get("files", ()):
                plan["python2"] = originals.plan_for(context.toolkit, script)
            write_json(context.toolkit.folder / PLANS / plan_name(script.document.file), plan)
    spec = environment.workers["python"]
    if "prefix" in old:
        spec = replace(spec, read=[*spec.read, old["prefix"], *filter(None, [old.get("packages")])])
    tops = [name.partition(".")[0] for name in config.get("lifted", ())]
    packages = list(dict.fromkeys([*spec.config.get("packages", ()), *tops]))
    prefixes = list(dict.fromkeys([*spec.prefixes, *(f"{top}." for top in tops)]))
    spec = replace(spec, config=spec.config | {"loose": config, "packages": packages}, prefixes=prefixes)
    spec = replace(spec, env=spec.env | {PLANS_VARIABLE: "{toolkit}/" + PLANS})
    return replace(environment, workers=environment.workers | {"python": spec})
