"""The account of a conversion: what it gave, or why it gave nothing."""

import time
from collections import Counter

from msgspec.structs import replace

from toolrosella.convert.passes import Pass
from toolrosella.convert.review import most_common
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import Conversion, Problem

MOST_PROBLEMS = 200
_NO_API = 'If its code is in a folder of its own, name that in a hints file: subfolder = "FOLDER".'
_TEACH = "Write a few lines that use it, and give them as `examples` in a hints file or to `toolrosella teach`."


def account(context: Context, best: Pass, notes: list[str]) -> Conversion:
    manifest = best.manifest
    built = [found.environment for found in best.findings if found.environment]
    problems = most_common(best.problems)
    return Conversion(
        name=manifest.name,
        source=context.source.spec,
        failure=None if best.working else _failure(context, best, problems),
        substituted=context.given is not None,
        content_id=(context.given or context.source).content_id,
        problems=problems[:MOST_PROBLEMS],
        notes=[*notes, *(note for environment in built for note in environment.notes)],
        evidence_ran=[file for found in best.findings for file in found.observation.ran],
    ).counting(manifest)


def _failure(context: Context, best: Pass, problems: list[Problem]) -> Problem:
    if unbuilt := [found for found in best.findings if found.environment is None]:
        return unbuilt[0].survey.problems[0]
    if time.monotonic() >= context.deadline:
        message = "The conversion reached its time limit before any tool was verified."
        return Problem(stage="run", kind="timeout", message=message, hint="Allow more time with --timeout.")
    loadable = [tool for tool in best.manifest.tools if tool.status != "failed"]
    telling = [each for each in problems if each.kind != "other" or each.stage == "survey"]
    if best.manifest.warning and telling:
        return replace(telling[0], message=best.manifest.warning)
    if telling:
        return replace(telling[0], message=f"No tool could be verified. {telling[0].message}")
    if not loadable:
        return Problem(stage="generate", kind="no_evidence", message="It has nothing public to call.", hint=_NO_API)
    reason = Counter(tool.reason for tool in loadable).most_common(1)[0][0]
    log = "\n".join(f"{each.where}: {each.message}" for each in problems[:5])
    message = f"None of its {len(loadable)} tools could be verified. Most often: {reason}"
    return Problem(stage="observe", kind="no_evidence", message=message, log=log, hint=_TEACH)
