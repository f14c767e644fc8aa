"""What one call of `build` knows before anything is installed."""

import re
import time
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property

from packaging.version import InvalidVersion, Version

from toolrosella.adapters.python.environment import interpreters
from toolrosella.adapters.python.environment.declared import Declared, read_declared
from toolrosella.adapters.python.environment.lock import LOCK_FILE, read_lock
from toolrosella.adapters.python.environment.releases import ReleaseIndex
from toolrosella.adapters.python.environment.resolution import Constraints, Resolver
from toolrosella.adapters.python.environment.wanted import Requirements, hinted
from toolrosella.packages.failures import failure
from toolrosella.packages.shared import seconds_left
from toolrosella.repository.packaging.files import Files
from toolrosella.repository.packaging.requirements import name_of
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import CodeReport, StageError
from toolrosella.toolkit.hints import Hints

EARLIEST = "2017-07-01"  # before this, few packages had wheels for any Python that the guest runs on
_SHARE_FOR_CHOOSING = 0.1  # of the time left; with a slow index, each Python takes minutes to try
MOST_CONCESSIONS_COMPARED = 4
# What builds the project and runs its tests must be modern enough to be driven, however old the project.
_TOOLS_EARLIEST = "2021-06-01"
_TOOLS = "setuptools wheel pytest pluggy py iniconfig attrs toml packaging importlib-metadata zipp typing-extensions"


@dataclass
class BuildJob:
    context: Context
    report: CodeReport
    hints: Hints
    catalog: ReleaseIndex = field(default_factory=ReleaseIndex)
    unfetched: str = ""  # the Python that would have been taken, had conda-forge been reached

    def __post_init__(self) -> None:
        for name, value in self.hints.env.items():
            if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) or "\0" in value:
                raise failure("source", f"{name!r} cannot be an environment variable.", hint="Mend `env` in the hints.")

    @property
    def folder(self) -> str:
        """Where the packaging files are, relative to the source."""
        return self.report.project

    @property
    def files(self) -> Files:
        return Files(self.context.toolkit.source, self.folder)

    @cached_property
    def declared(self) -> Declared:
        return read_declared(self.context.toolkit.source, self.folder)

    @cached_property
    def upstream(self) -> str:
        return self.context.upstream()

    @cached_property
    def version(self) -> str:
        for text in (self.report.version, self.context.source.version):
            try:
                return str(Version(text))
            except InvalidVersion:
                continue
        return ""

    @cached_property
    def as_of(self) -> str:
        """The date whose packages are taken, or nothing for the newest."""
        text = self.hints.as_of or self.context.source.date
        if text in ("", "today"):
            return ""
        try:
            return max(str(date.fromisoformat(text[:10])), EARLIEST)
        except ValueError:
            raise failure("source", f"The hint as_of = {text!r} is not a date.", hint="Write YYYY-MM-DD.") from None

    def needs(self, minor: int, declared: Declared | None = None) -> Requirements:
        return Requirements(self.report, declared or self.declared, self.hints, interpreters.markers(minor))

    def terms(self, minor: int) -> Constraints:
        # A Python has no wheels from before its release.
        as_of = self.as_of and max(self.as_of, str(interpreters.released(minor) + interpreters.FIRST_WHEELS))
        pins = hinted(self.hints.pins)
        return Constraints(
            minor,
            as_of,
            pins=[f"{name_of(pin)}{pin.specifier}" for pin in pins],
            preferred=self.needs(minor).preferred() | self._proved,
            later=dict.fromkeys(_TOOLS.split(), _TOOLS_EARLIEST) if "" < as_of < _TOOLS_EARLIEST else {},
            provided=self.needs(minor).own() | {name_of(one) for one in hinted(self.hints.drop)},
        )

    @cached_property
    def _proved(self) -> dict[str, str]:
        """The versions of the toolkit to which libraries are being added."""
        has_lock = self.hints.together_with and (self.context.toolkit.folder / LOCK_FILE).exists()
        return {pin.name: pin.version for pin in read_lock(self.context.toolkit).packages} if has_lock else {}

    def numpy_specifier(self) -> str:
        found = (*hinted(self.hints.pins), *self.declared.required, *self.declared.listed)
        return next((str(one.specifier) for one in found if name_of(one) == "numpy"), "")

    @cached_property
    def minors(self) -> list[int]:
        """The Pythons to consider, starting with the one on which most of the requirements can be met."""
        if self.hints.python:
            return [self._hinted_minor()]
        as_of = date.fromisoformat(self.as_of) if self.as_of else date.today() if self.hints.as_of else None
        named = interpreters.minor_of(self.declared.python)
        candidates = interpreters.candidates(self.declared.requires_python, as_of, named)
        ranked = self._best_first(candidates)
        at_hand = [] if interpreters.installed(ranked[0]) else list(filter(interpreters.installed, candidates))
        if at_hand and not interpreters.can_fetch(self.context, ranked[0]):
            self.unfetched = f"3.{ranked[0]}"
            return self._best_first(at_hand)
        return ranked

    def _best_first(self, candidates: list[int]) -> list[int]:
        if len(candidates) == 1:
            return candidates
        best, fewest = candidates[0], MOST_CONCESSIONS_COMPARED
        enough = time.monotonic() + seconds_left(self.context) * _SHARE_FOR_CHOOSING
        for minor in candidates:
            if (concessions := self._concessions(minor, fewest)) < fewest:
                best, fewest = minor, concessions
            if not fewest or time.monotonic() > enough:
                break
        return sorted(candidates, key=lambda minor: minor != best)

    def _concessions(self, minor: int, most: int) -> int:
        try:
            wishes = self.needs(minor).binding()
            return Resolver(self.context, self.catalog, self.terms(minor)).resolve(wishes, most).concessions
        except StageError as error:
            if error.problem.kind != "unresolvable":
                raise
            return most

    def _hinted_minor(self) -> int:
        minor = interpreters.minor_of(self.hints.python)
        if minor is None or interpreters.released(minor) > date.today():
            advice = f'Name a release from 3.{interpreters.OLDEST} on: python = "3.10". Python 2 is translated.'
            raise failure("source", f"The hint python = {self.hints.python!r} is not a usable Python.", hint=advice)
        return minor
