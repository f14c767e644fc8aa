"""Share the budget between the files of evidence. Each runs in a fork of this process, which has the library loaded."""

import gc
import importlib
import os
import sys
import time
import warnings
from contextlib import suppress
from typing import Any, Dict, Iterable, List, NamedTuple, Optional, Union

from ...protocol.clock import Timer, fair
from ..forks import POLL_SECONDS, Fork
from ..jobs import Events
from .api import Api, is_test_module
from .file_run import LONGEST_TURN, FileRun
from .jobs import EvidenceJob, EvidenceQueue
from .log import TraceLog, read_notes
from .mocks import watch_for_mocks
from .names import Names
from .quota import Quota
from .recorder import Recorder
from .retries import skip_waits_between_retries
from .running import run_file
from .suite import run_tests

SHORTEST_TURN = 1.0
TURNS_IN_BUDGET = 14
FEW_TOOLS = 8  # with fewer when the budget ends, as much time again is worth spending
MOST_TURNS = 6
_GRACE = 3.0  # for imports, which are never interrupted
_LIKELY_SECONDS = 3.0
_MOST_GROWTH = 700 << 20  # bytes for one file of evidence, once others have shown that the library needs less


class _Turn(NamedTuple):
    job: EvidenceJob
    stem: str
    seconds: float


class Scheduler:
    def __init__(self, plan: Dict[str, Any]) -> None:
        self._plan = plan
        self._events = Events(plan)
        self._api = Api(plan)
        self._quota = Quota(self._api)
        self._names = Names(plan, self._api)
        self._queue = EvidenceQueue(
            [EvidenceJob(evidence, self._quota, plan["source"]) for evidence in plan["evidence"]], self._quota
        )
        self._hurried: Dict[EvidenceJob, float] = {}  # cut short, by a turn of so many seconds
        self._running: Dict[Fork, _Turn] = {}
        self._started = self._tools = 0
        self._imported: Dict[str, int] = {}
        self._start = 0.0
        self._waits: Dict[Fork, float] = {}  # for a core, of each process so far

    def run(self) -> None:
        warnings.simplefilter("ignore")
        watch_for_mocks()
        skip_waits_between_retries()
        self._preload(self._plan["preload"])
        timer = Timer()
        for name in self._plan["likely"]:
            self._preload([name] if timer.elapsed() < _LIKELY_SECONDS else [])
        self._start = time.monotonic()  # a library that is slow to import gets its whole budget too
        while self._fill() or self._running:
            time.sleep(POLL_SECONDS)
            for fork, turn in list(self._running.items()):
                self._poll(fork, turn)

    def _left(self) -> float:
        budget = self._plan["seconds"] * (2 if self._tools < FEW_TOOLS else 1)
        return float(budget - fair(time.monotonic() - self._start, sum(self._waits.values()) / self._plan["cores"]))

    def _fill(self) -> bool:
        while len(self._running) < self._plan["cores"] and self._left() > 0:
            job = self._queue.pop() or self._second_chance()
            if job is None:
                break
            if job.kind == "test":
                self._preload(["pytest"])
            self._begin(job)
        return bool(self._running)

    def _second_chance(self) -> Optional[EvidenceJob]:
        """When all has had a turn, what was cut short may have a much longer one."""
        gains = {job: self._quota.gain(job.meanings) for job, had in self._hurried.items() if self._turn() > 2 * had}
        job = max(gains, key=gains.__getitem__, default=None)
        if job is None or gains[job] < 1:
            return None
        del self._hurried[job]
        job.done.clear()
        return job

    def _turn(self) -> float:
        """Files share the time that is left. While they yield little, each gets more, as the library may be slow."""
        is_lean = self._tools < FEW_TOOLS and self._left() < 1.5 * self._plan["seconds"]
        turns = min(TURNS_IN_BUDGET / (3 if is_lean else 1), 1 + len(self._queue) / self._plan["cores"])
        return float(max(SHORTEST_TURN, min(self._plan["seconds"] / turns, self._left() / 2)))

    def _begin(self, job: EvidenceJob) -> None:
        seconds = max(self._turn(), self._plan["seconds"] / 6 if job.comes_first else 0)
        self._started += 1
        self._events.write({"began": job.file})
        stem = os.path.join(self._plan["output"], str(self._started))
        self._running[Fork(lambda: self._work(job, stem, seconds))] = _Turn(job, stem, seconds)

    def _work(self, job: EvidenceJob, stem: str, seconds: float) -> None:
        silence = os.open(os.devnull, os.O_WRONLY)
        if not self._plan.get("verbose"):
            os.dup2(silence, 1)
            os.dup2(silence, 2)
        log = TraceLog(self._plan, stem, job.file)
        known = set(sys.modules)
        recorder = Recorder(self._plan, self._api, self._quota, log, job.kind, job.file)
        session = FileRun(self._plan, job, recorder, self._names, seconds)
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

    def _poll(self, fork: Fork, turn: _Turn) -> None:
        seconds, has_ended = fork.seconds(), fork.has_ended()
        self._waits[fork] = fork.waiting
        is_late = seconds > LONGEST_TURN * turn.seconds + _GRACE
        is_greedy = self._tools >= FEW_TOOLS and _resident(fork.process) - _resident("self") > _MOST_GROWTH
        if not (has_ended or is_late or is_greedy):
            return
        fork.stop()
        del self._running[fork]
        self._queue.took(turn.job, seconds)
        self._settle(turn, was_killed=not has_ended)

    def _settle(self, turn: _Turn, was_killed: bool) -> None:
        job = turn.job
        notes: Dict[str, List[List[Any]]] = {"tally": [], "begun": [], "ended": [], "unfinished": [], "slow": []}
        for kind, *note in read_notes(turn.stem):
            notes[kind].append(note)
        self._tools += sum(self._quota.count(*tally) for tally in notes["tally"])
        begun = [key for (key,) in notes["begun"]]
        if not notes["ended"]:
            cause = "TimeoutError: it ran out of time or memory" if was_killed else "The interpreter crashed"
            self._events.write(
                {"failed": job.file, "message": "{} {}".format(cause, begun[-1] if begun else "at its start")}
            )
        job.turns += 1
        job.wear += bool(notes["ended"])
        job.done.update(begun if job.resumes else begun[-1:])
        has_more = (notes["unfinished"] or not notes["ended"]) if job.resumes else not (notes["ended"] or was_killed)
        if begun and has_more and job.turns < MOST_TURNS:
            self._queue.push(job)
        elif was_killed or notes["slow"] or notes["unfinished"]:
            self._hurried[job] = turn.seconds
        else:
            self._quota.miss(job.meanings)
        self._share_imports(name for (names,) in notes["ended"] for name in names)

    def _share_imports(self, names: Iterable[str]) -> None:
        """What two files have imported is imported here, once for all the others."""
        wanted = []
        for name in names:
            self._imported[name] = self._imported.get(name, 0) + 1
            if self._imported[name] == 2:
                wanted.append(name)
        # A module is listed after those that it imports, so the last ones bring most of the others.
        self._preload(wanted[::-1] if self._left() > 0 else [])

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
