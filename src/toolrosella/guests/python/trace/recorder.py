"""Make a call on the evidence's behalf, keep its place in the history, and write it down if it is wanted."""

import io
import re
import sys
import time
import traceback
from contextlib import contextmanager, suppress
from typing import Any, Callable, Dict, Iterator, List, Optional, Set, Tuple

from ..values import NotEncodable, as_argument
from .api import Api, Callee
from .data import is_data
from .history import Event, History, Live, looks_changing
from .inputs import Inputs
from .instrument import CallSite
from .log import TraceLog
from .mocks import is_mocking
from .quota import SHOWCASES, Quota
from .sampling import Sampling
from .seeds import Seeds

SAMPLES_A_SITE = 2
_SETTING = re.compile(r"(?i)(set|use|enable|disable|config|init|register|define|activate|select|load|add|reset)")
_USED_UP = re.compile(r"Random|RandomState|Generator")
_READ = Callee("inspect", "function", "inspect", [])
_MOST_READS = 30
_PASSED_OVER = set(range(50)) - {0, 1, 2, 3, 6, 12, 24, 48}  # turns of a loop


class Recorder:
    def __init__(self, plan: Dict[str, Any], api: Api, quota: Quota, log: TraceLog, kind: str, file: str) -> None:
        self.api, self.quota, self.log, self.kind = api, quota, log, kind
        self.history, self.inputs, self.seeds = History(), Inputs(plan), Seeds()
        self.busy = False  # inside the library, or inside our own work
        self.context = ""
        self._source, self._file = plan["source"] + "/", file
        self._pending: List[Tuple[CallSite, Dict[str, Any]]] = []
        self._tallies: List[Tuple[Any, ...]] = []  # of the pending samples, which are lost if this process is stopped
        self._reads = 0
        self.reached: Set[str] = set()  # the tools that this file has given a good sample of
        self.overhead = 0.0  # seconds of our own work

    def call(
        self, site: CallSite, callee: Callee, function: Any, arguments: Dict[str, Any], run: Callable[[], Any]
    ) -> Any:
        """`arguments` are by name, `self` among them; `run` makes the real call."""
        sampling = event = before = begun = None
        with self._guarded():
            event = self._event(callee, arguments)
            before = self.history.fingerprint(arguments["self"]) if "self" in arguments else None
            if callee.identity and self._wants(site, callee, arguments):
                sampling = self._sampling(site, callee, event, arguments, function)
            begun = self.seeds.begin() if callee.identity else None
        start = time.process_time()
        # The functions of a script call each other, and are all its evidence.
        self.busy = getattr(function, "__module__", None) != "__main__"
        try:
            result = run()
        except BaseException:
            if sampling is not None:
                sampling.abandon()
                self._count(site, callee, arguments, False, sampling)
            raise
        finally:
            self.busy = False
        with self._guarded():
            if event is not None:
                event.seconds = time.process_time() - start
                event.seeds = self.seeds.end(begun) if begun else []
                changed = self._keep(site, callee, arguments, sampling, result) if sampling else []
                self._remember(callee, event, arguments, result, before, changed)
        return result

    def read(self, site: CallSite, parent: Any, path: str, value: Any) -> None:
        """What the README goes on to read from an object is the answer that a chain of its steps should give."""
        if self.kind in SHOWCASES and self._reads < _MOST_READS and not site.kept and not callable(value):
            with self._guarded():
                event = Event(_READ.target, {"handle": Live(parent), "path": path.lstrip(".")})
                sampling = self._sampling(site, _READ, event, {}, None)
                sample = sampling.finish(value)
                site.kept += 1
                self._reads += 1 + int(sampling.cost / 0.01)
                if sample["steps"]:
                    self._pending.append((site, sample))

    def flush(self, passed: Callable[[CallSite], bool]) -> None:
        """`passed` says whether the authors' check of a call held, which is known only now."""
        for site, sample in self._pending:
            self.log.sample(dict(sample, checked=site.checked and passed(site)))
        for tally in self._tallies:
            self.log.note("tally", *tally)
        del self._pending[:], self._tallies[:]

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        """A fault of ours costs a sample, and never reaches the evidence."""
        self.busy, start = True, time.process_time()
        try:
            yield
        except Exception:  # noqa: BLE001 - describing a value runs the library's own code
            traceback.print_exc(file=sys.__stderr__)  # shown with TOOLROSELLA_DEBUG
        finally:
            self.overhead += time.process_time() - start
            self.busy = False

    def _wants(self, site: CallSite, callee: Callee, arguments: Dict[str, Any]) -> bool:
        return (
            site.kept < SAMPLES_A_SITE
            and site.hits not in _PASSED_OVER
            and self.quota.wants(callee.identity, self.kind, site.checked, arguments)
        )

    def _event(self, callee: Callee, arguments: Dict[str, Any]) -> Event:
        event = Event(callee.target, {name: self.inputs.portable(name, value) for name, value in arguments.items()})
        for value in arguments.values():
            if not is_data(value):
                self._freeze(event, value)
        if "self" in arguments and id(arguments["self"]) not in event.frozen:
            event.arguments["self"] = Live(arguments["self"])
        return event

    def _freeze(self, event: Event, value: Any) -> None:
        """What a call uses up must be written down before it."""
        if isinstance(value, io.IOBase) or (_USED_UP.fullmatch(type(value).__name__) and not self.history.knows(value)):
            with suppress(NotEncodable):
                event.frozen[id(value)] = as_argument(value, _refuse, self.inputs.save)

    def _sampling(
        self, site: CallSite, callee: Callee, event: Event, arguments: Dict[str, Any], function: Any
    ) -> Sampling:
        file = site.file[len(self._source) :] if site.file.startswith(self._source) else self._file
        origin = {"kind": self.kind, "file": file, "line": site.line}
        about = {"target": callee.target, "identity": callee.identity, "origin": origin, "context": self.context}
        sampling = Sampling(about, event, callee, self.history, self.api, self.inputs)
        if is_mocking():
            sampling.refuse("it was recorded under a mock")
        else:
            sampling.begin(arguments, function, _globals_for(function))
        return sampling

    def _keep(
        self, site: CallSite, callee: Callee, arguments: Dict[str, Any], sampling: Sampling, result: Any
    ) -> List[str]:
        """Returns the names of the arguments that were seen to change."""
        sample = sampling.finish(result)
        expected = sample.get("expected", {})
        site.kept += not expected.get("void")  # a simulation starts from zeros, and says more later
        self._count(site, callee, arguments, bool(sample["steps"]) and not expected.get("void"), sampling)
        self._pending.append((site, sample))
        return list(expected.get("changed", ()))

    def _count(
        self, site: CallSite, callee: Callee, arguments: Dict[str, Any], is_good: bool, sampling: Sampling
    ) -> None:
        tally = (callee.identity, is_good, site.checked, list(arguments), sampling.cost, sampling.seconds)
        self.quota.count(*tally)
        if is_good:
            self.reached.add(callee.identity)
            self._tallies.append(tally)
        else:
            self.log.note("tally", *tally)

    def _remember(
        self,
        callee: Callee,
        event: Event,
        arguments: Dict[str, Any],
        result: Any,
        before: Optional[int],
        seen: List[str],
    ) -> None:
        objects = self.history.objects_among(arguments)
        for index, (name, value) in enumerate(objects):
            if name == "self" and before is not None:
                is_changed = self.history.fingerprint(value) != before
            else:
                is_changed = looks_changing(callee, value, index == 0, result)
            if is_changed or name in seen:
                self.history.changed(value, event)
        if result is None and not objects and _SETTING.match(callee.name) and not callee.name.endswith("seed"):
            self.history.settings.append(event)
        self.history.made(result, event)


def _refuse(value: Any) -> Any:
    raise NotEncodable(type(value).__name__)


def _globals_for(function: Any) -> Dict[str, Any]:
    """A function that is lifted out of a script takes the script's variables as further arguments."""
    scripts = sys.modules.get(__package__.rpartition(".")[0] + ".scripts")
    return dict(scripts.globals_for(function)) if scripts and function is not None else {}
