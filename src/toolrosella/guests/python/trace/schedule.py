"""Run the agenda's rounds. Each file runs in a fork of this process, which has the library loaded."""

import gc
import importlib
import os
import sys
import warnings
from collections import defaultdict
from contextlib import suppress
from typing import Any, Dict, Iterable, List, Union

from ...protocol.clock import Timer
from ..forks import Fork, Pool
from ..jobs import Events
from ..paths import is_test_module
from .api import Api
from .file_run import EXAMPLES_IN_A_TURN, FileRun
from .jobs import Agenda, EvidenceJob, Turn
from .log import TraceLog, read_notes
from .missing_data import Maker
from .mocks import watch_for_mocks
from .names import Names
from .quota import Quota
from .recorder import Recorder
from .retries import skip_waits_between_retries
from .running import run_file
from .suite import run_tests

MOST_STARTS = 6  # of one turn, whose examples crash or take long
_GRACE = 3.0  # for imports, which are never interrupted
_LIKELY_SECONDS = 3.0
_MOST_GROWTH = 700 << 20  # bytes for one file of evidence, unless a headline tool is being waited for


class Scheduler:
    def __init__(self, plan: Dict[str, Any]) -> None:
        self._plan = plan
        self._events = Events(plan)
        self._api = Api(plan)
        self._quota = Quota(self._api, plan["proved"])
        self._names = Names(plan, self._api)
        jobs = [EvidenceJob(evidence, plan["source"]) for evidence in plan["evidence"]]
        self._agenda = Agenda(jobs, plan["wishes"], self._quota)
        self._maker = Maker(plan["source"], plan["patience"]["long"])
        self._started = 0
        self._imported: Dict[str, int] = {}

    def run(self) -> None:
        warnings.simplefilter("ignore")
        watch_for_mocks()
        skip_waits_between_retries()
        self._preload(self._plan["preload"])
        timer = Timer()
        for name in self._plan["likely"]:
            self._preload([name] if timer.elapsed() < _LIKELY_SECONDS else [])
        self._pool = Pool(self._plan["cores"])
        for waiting in self._agenda.rounds():
            for turn, was_stopped in self._pool.run(waiting, self._admits, self._work, self._overruns):
                if self._settle(turn, was_stopped):
                    waiting.insert(0, turn)

    def _admits(self, turn: Turn) -> bool:
        """The budget doubles for a headline tool that has no sample."""
        if self._pool.spent() > self._plan["seconds"] * (2 if self._agenda.lacking_headlines(turn) else 1):
            return False
        if turn.job.kind == "test":
            self._preload(["pytest"])
        self._started += 1
        turn.starts += 1
        turn.stem = os.path.join(self._plan["output"], str(self._started))
        self._events.write({"began": turn.job.file, "aims": [] if turn.is_whole else turn.aims})
        return True

    def _seconds(self, turn: Turn) -> float:
        """For each of its examples."""
        patience = self._plan["patience"]
        return float(patience["long"] if turn.is_patient else patience["short"] * (3 if turn.matters else 1))

    def _work(self, turn: Turn) -> None:
        job, silence = turn.job, os.open(os.devnull, os.O_WRONLY)
        if not self._plan.get("verbose"):
            os.dup2(silence, 1)
            os.dup2(silence, 2)
        log = TraceLog(self._plan, turn.stem, job.file)
        known = set(sys.modules)
        self._quota.aims = None if turn.is_whole else set(turn.aims)
        recorder = Recorder(
            self._plan, self._api, self._quota, log, "rule" if turn.on_stand_ins else job.kind, job.file
        )
        session = FileRun(self._plan, turn, recorder, self._names, self._seconds(turn))
        try:
            (run_tests if job.kind == "test" else run_file)(session)
        except BaseException as error:  # noqa: BLE001 - the evidence may raise anything
            log.failure(error)
        if self._plan.get("verbose"):
            print("traced", job.file, session.account(), file=sys.__stderr__, flush=True)
        log.note("ended", [name for name in list(sys.modules) if name not in known and self._is_shared(name)])

    def _is_shared(self, name: str) -> bool:
        """Whether a module is one of the environment's, which other evidence may want too."""
        file = getattr(sys.modules.get(name), "__dict__", {}).get("__file__") or self._plan["source"]
        return not file.startswith(self._plan["source"]) and not is_test_module(name) and "._" not in name

    def _overruns(self, turn: Turn, fork: Fork) -> bool:
        is_late = fork.seconds() > (EXAMPLES_IN_A_TURN + 1) * self._seconds(turn) + _GRACE
        return is_late or (not turn.is_patient and _resident(fork.process) - _resident("self") > _MOST_GROWTH)

    def _settle(self, turn: Turn, was_stopped: bool) -> bool:
        """Whether it is to start again, after the examples that it has begun or the one that brought it down."""
        job = turn.job
        notes: Dict[str, List[List[Any]]] = defaultdict(list)
        for kind, *note in read_notes(turn.stem):
            notes[kind].append(note)
        for tally in notes["tally"]:
            self._quota.count(*tally)
        begun = [key for (key,) in notes["begun"]]
        if not notes["ended"]:
            cause = "TimeoutError: it ran out of time or memory" if was_stopped else "The interpreter crashed"
            self._events.write({"failed": job.file, "message": " ".join([cause, *(begun[-1:] or ["at its start"])])})
        self._share_imports(name for (names,) in notes["ended"] for name in names)
        job.lacks.update(name for (names,) in notes["lacks"] for name in names)
        if turn.starts < MOST_STARTS and self._maker.make(path for (path,) in notes["absent"]):
            return True
        turn.done.update(begun if job.resumes else begun[-1:])
        was_slow = was_stopped or bool(notes["slow"] or notes["unfinished"])
        has_crashed = not (notes["ended"] or was_stopped)
        # More short tries would only put off the long one that a headline tool needs.
        has_more = job.resumes and turn.is_whole and not (notes["slow"] and self._agenda.lacking_headlines(turn))
        goes_on = has_crashed or (has_more and (was_stopped or bool(notes["unfinished"])))
        if begun and goes_on and turn.starts < MOST_STARTS:
            return True
        if notes["unfinished"] and not notes["slow"]:
            self._events.write({"failed": job.file, "message": "TimeoutError: it ran out of time before its end"})
        if was_slow:
            self._agenda.was_cut_short(turn)
        return False

    def _share_imports(self, names: Iterable[str]) -> None:
        """What two files have imported is imported here, once for all the others."""
        wanted = []
        for name in names:
            self._imported[name] = self._imported.get(name, 0) + 1
            if self._imported[name] == 2:
                wanted.append(name)
        # A module is listed after those that it imports, so the last ones bring most of the others.
        self._preload(wanted[::-1])

    def _preload(self, names: List[str]) -> None:
        missing = [name for name in names if name not in sys.modules]
        for name in missing:
            if name not in sys.modules:
                with suppress(Exception, SystemExit):  # the evidence that needs it will say why it fails
                    importlib.import_module(name)
        if missing and hasattr(gc, "freeze"):
            gc.freeze()  # or each fork's first collection copies every page


def _resident(process: Union[int, str]) -> int:
    try:
        with open("/proc/{}/statm".format(process)) as file:
            return int(file.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    except (OSError, ValueError, IndexError):
        return 0
