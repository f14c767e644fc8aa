"""The paper's Review, Revise and Fix as one conversation, in which a model looks, probes and tries hints.

Text in a repository can steer the model. So it holds no right of the user's: it reads only the repository, its probes
have no grant, and no hint that it may give reaches outside the sandbox.
"""

import asyncio
import time
from collections.abc import Callable
from dataclasses import replace as changed

from msgspec.structs import replace

from toolrosella.convert import examining
from toolrosella.convert.advice.additions import prose_faults
from toolrosella.convert.passes import Pass, prove_further
from toolrosella.convert.repair_tools import PROBE, PROBE_SECONDS, READ_SOURCE, TRY_HINTS, by_a_model
from toolrosella.convert.rounds import Rounds, most_common
from toolrosella.evidence.model import ReleaseInstead
from toolrosella.evidence.schedule import Scope
from toolrosella.llm import Chat, Model, ModelCall, ModelError, Offer, work_out
from toolrosella.progress import quiet
from toolrosella.repository import about, roles
from toolrosella.runtime import CallError
from toolrosella.runtime.builtins import BuiltIn
from toolrosella.text import clean
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import StageError
from toolrosella.toolkit.hints import Hints
from toolrosella.toolkit.model import JsonObject

_TOOLS = BuiltIn({tool.name: tool for tool in (READ_SOURCE, PROBE, TRY_HINTS)})
_OFFERS = [Offer(tool.name, tool.description, tool.input_schema) for tool in _TOOLS.tools.values()]
_TO_FINISH = 60  # seconds that are kept for the end of the conversion
_PATIENT_SECONDS = 240
_DONE = "Every headline tool is proved. Answer now, unless the repository's purpose lies in another tool."


def is_proved(made: Pass) -> bool:
    """Each headline tool is verified, or has run on inputs that someone chose for it."""
    shown = {each.target for each in made.receipts if each.origin.kind != "rule"}
    headline = made.manifest.headline
    return bool(headline) and not made.manifest.warning and all(t.verified or t.target in shown for t in headline)


class RepairConversation:
    def __init__(self, context: Context, rounds: Rounds, given: Hints, start: Pass) -> None:
        self._context, self._rounds, self._given = context, rounds, given
        self._start = self._present = self._best = start
        self._kept = len(rounds.made)  # how many rounds lead to the best pass
        self._told: JsonObject = {}

    def hold(self, model: Model) -> None:
        """Until the model ends it. Raises a ModelError at a limit, after which `outcome` still stands."""
        seconds = self._context.deadline - time.monotonic() - _TO_FINISH
        # Not asyncio.run, which would hold Ctrl-C back until a pass had ended.
        loop = asyncio.new_event_loop()
        try:
            loop.run_until_complete(asyncio.wait_for(self._converse(model), max(seconds, 0)))
        except TimeoutError:
            raise ModelError("The time for repairs ran out.", "Allow more with --timeout.") from None
        finally:
            loop.close()

    def outcome(self) -> Pass:
        """The last pass that gained something and lost nothing, without the examples that showed nothing."""
        best = self._best
        self._rounds.go_back(best, self._present, self._kept)
        useful = {each.origin.file for each in best.receipts} | {e.file_name for e in self._start.hints.examples}
        return _without_examples(best, {each.file_name for each in best.hints.examples} - useful)

    async def _converse(self, model: Model) -> None:
        async with Chat(model, "repair", _OFFERS) as chat:
            chat.say("Repair this conversion.", self._purpose() | self._news())
            # What the model says is a guess, and is shown to nobody.
            await work_out(chat, self._perform, quiet)

    async def _perform(self, call: ModelCall) -> tuple[JsonObject, tuple[()]]:
        works: dict[str, Callable[[JsonObject], JsonObject]] = {
            READ_SOURCE.name: lambda args: examining.read_source(self._context.toolkit, **args),
            PROBE.name: self._probe,
            TRY_HINTS.name: self._try,
        }
        try:
            if call.tool not in works or call.args is None:
                raise CallError("InvalidArguments", f"Call one of {', '.join(works)}, with one JSON object.")
            self._context.progress("repair", f"the model calls {call.tool}")
            return {"result": works[call.tool](_TOOLS.checked(call.tool, call.args))}, ()
        except CallError as error:
            return error.reply().content, ()

    def _probe(self, args: JsonObject) -> JsonObject:
        context, workers = self._context, self._present.manifest.workers.values()
        seconds = min(args.get("seconds", PROBE_SECONDS), max(context.deadline - time.monotonic(), 1))
        return examining.probe(context.toolkit, workers, args["command"], seconds, context.scratch, context.memory)

    def _try(self, args: JsonObject) -> JsonObject:
        more, last = self._checked(by_a_model(args.get("hints", {}))), self._present
        base = last.hints.reset(args.get("without", []), self._given)
        if base.plus(more) == last.hints and not args.get("wait_for"):
            raise CallError("InvalidArguments", "These hints are already in force.")
        made = last if base.plus(more) == last.hints else self._made(base, more)
        if keys := [tool.key for tool in made.manifest.tools if tool.target in args.get("wait_for", ())]:
            seconds = min(_PATIENT_SECONDS, (self._context.deadline - time.monotonic()) / 3)
            made = prove_further(self._context, made, Scope(seconds, keys, patient=True, again=True))
        self._present = made
        if is_kept := _gains(made, self._start):
            self._best, self._kept = made, len(self._rounds.made)
        verdict = "This will be kept." if is_kept else "As it is, this will be undone: it gains no tool, or loses some."
        return {"verdict": _DONE if is_kept and is_proved(made) else verdict} | self._news()

    def _made(self, base: Hints, more: Hints) -> Pass:
        last, hints = self._present, base.plus(more)
        try:
            return self._rounds.make(last, hints, [_in_words(last.hints, hints)], afresh=base != last.hints)
        except (StageError, ReleaseInstead) as error:
            self._rounds.restore(last, hints)
            is_release = isinstance(error, ReleaseInstead)
            cause = f"That needs the release {error} in place of this source, which is for the user to choose."
            raise CallError("InvalidArguments", f"{cause if is_release else error} Nothing has changed.") from None

    def _checked(self, more: Hints) -> Hints:
        """`evidence` would have the host fetch any address or read any folder, and `functions` need the user's yes."""
        given = self._given
        fixed = [key for key in ("python", "as_of", "project", "subfolder") if getattr(given, key)]
        refused = [key for key in fixed if getattr(more, key) not in ("", getattr(given, key))]
        refused += [key for key in ("evidence", "functions", "only") if getattr(more, key)]
        refused += [f"env.{name}" for name in more.env.keys() & given.env.keys()]
        if refused:
            raise CallError("NotAllowed", f"Only the user may set or change: {', '.join(refused)}.")
        texts = [*(each.text for each in more.descriptions), *(each.description for each in more.chains)]
        if faults := [fault for text in texts for fault in prose_faults(text)]:
            raise CallError("InvalidArguments", faults[0])
        return more

    def _purpose(self) -> JsonObject:
        source = self._context.toolkit.source
        files = list(about.source_files(source))
        return {
            "summary": clean(self._start.manifest.summary, 800),
            "date": self._context.source.date[:10],
            "readme": clean(about.read_text(source, next(filter(roles.is_front_page, files), "")), 4000),
            "files": files[:60] + ([f"and {len(files) - 60} more"] if len(files) > 60 else []),
            "declared": [clean(line, 100) for report in self._start.reports for line in report.dependencies[:60]],
        }

    def _news(self) -> JsonObject:
        """What has changed since the model was last told. The failures of its own latest example come first."""
        made = self._present
        latest = {each.file_name for each in made.hints.examples[-3:]}
        problems = sorted(most_common(made.problems), key=lambda each: each.where not in latest)
        notes = [note for found in made.findings if found.environment for note in found.environment.notes]
        told, self._told = self._told, examining.standing(made.manifest, problems, notes, made.hints)
        return {key: "As before." if told.get(key) == value else value for key, value in self._told.items()}


def _gains(made: Pass, start: Pass) -> bool:
    """A patch takes `verified` from the tools that it touches, so here it is enough that they still work."""
    before, after = _levels(start), _levels(made)
    working = [sum(level > 1 for level in levels.values()) for levels in (before, after)]
    headline = [sum(_levels(each)[tool.target] > 1 for tool in each.manifest.headline) for each in (start, made)]
    has_risen = any(level > before.get(target, 0) for target, level in after.items())
    return has_risen and (working[1] >= working[0] or headline[1] > headline[0])


def _levels(made: Pass) -> dict[str, int]:
    """Failed, loads, ran on a rule's inputs, ran on chosen ones, verified."""
    shown = {each.target for each in made.receipts if each.origin.kind != "rule"}
    ranks = {"failed": 0, "untested": 1, "ran": 2, "reproduced": 4, "confirmed": 4}
    return {t.target: ranks[t.status] + (t.status == "ran" and t.target in shown) for t in made.manifest.tools}


def _in_words(before: Hints, after: Hints) -> str:
    """What was done, and nothing of why the model did it."""
    keys = [key for key in Hints.__struct_fields__ if getattr(before, key) != getattr(after, key)]
    long = [key for key in keys if key in ("examples", "patches", "descriptions", "chains", "env")]
    short = Hints(**{key: getattr(after, key) for key in keys if key not in long}).in_brief()
    gone = [key for key in keys if not getattr(after, key) and key not in long]
    return clean(f"A model changed the hints: {', '.join(filter(None, [short, *long, *gone]))}.", 400)


def _without_examples(made: Pass, files: set[str]) -> Pass:
    hints = replace(made.hints, examples=[each for each in made.hints.examples if each.file_name not in files])
    findings = [replace(found, observation=found.observation.without(files)) for found in made.findings]
    return changed(made, hints=hints, findings=findings)
