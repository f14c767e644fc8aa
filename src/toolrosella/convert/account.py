"""The account of a conversion: what it gave, or why it gave nothing."""

import re
import time
from collections import Counter

from msgspec.structs import replace

from toolrosella.adapters import adapters
from toolrosella.convert.passes import Pass
from toolrosella.convert.rounds import most_common
from toolrosella.evidence.model import Findings
from toolrosella.packages.failures import advice
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import Conversion, Problem, Round
from toolrosella.toolkit.hints import Hints

MOST_PROBLEMS = 200
_TEACH = "Write a few lines that use it, and give them as `examples` in a hints file or to `toolrosella teach`."
_NO_API = "Tools are made of public functions, classes, scripts and programs. Add one, and convert again."
# How every message that lays a failure on a hint names it.
_BLAMES = re.compile(r"(?:Mend|Remove) `(\w+)` (?:in|from) the hints|The hint (\w+) =")


def account(context: Context, best: Pass, notes: list[str], given: Hints, rounds: list[Round]) -> Conversion:
    """`given` are the hints from before any repair."""
    manifest = best.manifest
    built = [found.environment for found in best.findings if found.environment]
    problems = most_common(best.problems)
    unbuilt = [_why_unbuilt(found, given, rounds) for found in best.findings if found.environment is None]
    lost = [f"Its {adapters()[each.language].title} part is left out. {each.message} {each.hint}" for each in unbuilt]
    return Conversion(
        name=manifest.name,
        source=context.source.spec,
        failure=None if best.working else _failure(context, best, problems, unbuilt),
        substituted=context.given is not None,
        content_id=(context.given or context.source).content_id,
        rounds=rounds,
        problems=problems[:MOST_PROBLEMS],
        notes=[*notes, *(lost if built else ()), *(note for environment in built for note in environment.notes)],
        evidence_ran=[file for found in best.findings for file in found.observation.ran],
    ).counting(manifest)


def _why_unbuilt(found: Findings, given: Hints, rounds: list[Round]) -> Problem:
    """The latest cause that is the repository's or the user's. A repair of ours that failed is neither."""
    latest = found.survey.problems[0]
    earlier = (each for one in reversed(rounds) for each in one.diagnoses if each.stage in ("environment", "survey"))
    causes = (each for each in (latest, *earlier) if each.language == latest.language)
    return next((each for each in causes if not _blames_a_repair(each, given)), replace(latest, hint=""))


def _blames_a_repair(problem: Problem, given: Hints) -> bool:
    names = ("".join(groups) for groups in _BLAMES.findall(f"{problem.message} {problem.hint}"))
    return any(not getattr(given, name, True) for name in names)


def _failure(context: Context, best: Pass, problems: list[Problem], unbuilt: list[Problem]) -> Problem:
    main = next(found for found in best.findings if not found.report.is_lesser)
    loadable = [tool for tool in best.manifest.tools if tool.status != "failed"]
    if unbuilt and (main.environment is None or not best.manifest.tools):
        return min(unbuilt, key=lambda each: each.language != main.report.language)
    if time.monotonic() >= context.deadline:
        message = "The conversion reached its time limit before any tool was verified."
        return Problem(stage="run", kind="timeout", message=message, hint="Allow more time with --timeout.")
    # The failure of a dependency has its name in `where`, so this is the project's own build.
    unmade = [each for each in problems if each.stage == "environment" and each.log and not each.where]
    if best.manifest.warning and unmade:
        return replace(unmade[0], message=f"{unmade[0].message} {best.manifest.warning}")
    if cause := _likeliest_cause(best, problems, {each.language for each in unbuilt}):
        message = best.manifest.warning or ("No tool could be verified. " if loadable else "") + cause.message
        return replace(cause, message=message, hint=cause.hint or advice(cause.kind, cause.log) or _TEACH)
    if not loadable:
        return Problem(stage="generate", kind="no_evidence", message="It has nothing public to call.", hint=_NO_API)
    reason = Counter(tool.reason for tool in loadable).most_common(1)[0][0]
    log = "\n".join(f"{each.where}: {each.message}" for each in problems[:5])
    message = f"None of its {len(loadable)} tools could be verified. Most often: {reason}"
    return Problem(stage="observe", kind="no_evidence", message=message, log=log, hint=_TEACH)


def _likeliest_cause(best: Pass, problems: list[Problem], unbuilt: set[str]) -> Problem | None:
    """What stopped its foremost tool that met with anything, or else the commonest trouble."""
    telling = [each for each in problems if each.kind != "other" or each.stage == "survey"]
    telling = [each for each in telling if each.language not in unbuilt]
    main = max(best.symbols, key=lambda symbol: symbol.score, default=None)
    reasons = [main.load_error] if main and main.load_error else [tool.reason for tool in best.manifest.headline]
    met = (each for reason in reasons for each in telling if each.message[:80].rstrip(".") in reason)
    return next(met, telling[0] if telling else None)
