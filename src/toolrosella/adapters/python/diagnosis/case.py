"""What the rules know: the repository, the environment that was built, and how much each failure costs."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from packaging.requirements import Requirement
from packaging.version import InvalidVersion, Version

from toolrosella.adapters.python.environment import interpreters
from toolrosella.adapters.python.environment.job import BuildJob
from toolrosella.adapters.python.environment.lock import Lock, read_lock
from toolrosella.packages import conda
from toolrosella.toolkit.findings import Problem, StageError

WIDESPREAD_SHARE = 0.2  # of the evidence files, or of the modules
FILES_USUALLY_RUN = 50


@dataclass(frozen=True)
class Symptom:
    """Problems that have the same message."""

    problem: Problem
    is_fatal: bool  # the build failed, or a whole package does not load
    is_widespread: bool  # worth a change that could break something else

    @property
    def text(self) -> str:
        return f"{self.problem.log}\n{self.problem.message}"

    def search(self, pattern: str) -> re.Match[str] | None:
        """In the message if it is there, since a log may also show failures that were handled."""
        return re.search(pattern, self.problem.message) or re.search(pattern, self.problem.log)


@dataclass
class Case:
    job: BuildJob
    problems: list[Problem]

    def symptoms(self) -> list[Symptom]:
        """The costliest first."""
        report = self.job.report
        counts: Counter[str] = Counter()
        examples: dict[str, Problem] = {}
        for problem in sorted(self.problems, key=lambda problem: not self._is_fatal(problem)):
            counts[problem.message] += problem.count
            examples.setdefault(problem.message, problem)
        symptoms = []
        for message, count in counts.most_common():
            problem = examples[message]
            whole = len(report.modules) if problem.stage == "survey" else min(len(report.evidence), FILES_USUALLY_RUN)
            is_fatal = self._is_fatal(problem)
            symptoms.append(Symptom(problem, is_fatal, is_fatal or count >= WIDESPREAD_SHARE * whole))
        return sorted(symptoms, key=lambda symptom: not symptom.is_fatal)

    @cached_property
    def lock(self) -> Lock | None:
        try:
            return read_lock(self.job.context.toolkit)
        except StageError:
            return None

    @property
    def minor(self) -> int:
        return (self.lock and interpreters.minor_of(self.lock.python)) or interpreters.DEFAULT

    def version_of(self, name: str) -> Version | None:
        pins = self.lock.packages if self.lock else []
        try:
            return next((Version(pin.version) for pin in pins if pin.name == name), None)
        except InvalidVersion:
            return None

    def breaks(self, pin: str) -> bool:
        """Whether the installed version is one that this pin rules out."""
        requirement = Requirement(pin)
        version = self.version_of(requirement.name)
        return version is not None and not requirement.specifier.contains(version, prereleases=True)

    def conda_may_have(self, packages: list[str]) -> bool:
        """One hinted package that conda-forge lacks would fail the whole round."""
        try:
            conda.solve(self.job.context, packages)
        except StageError as error:
            return error.problem.kind != "unresolvable"
        return True

    def _is_fatal(self, problem: Problem) -> bool:
        report = self.job.report
        if report.is_loose:
            is_package = problem.where in report.packages and len(report.packages) < 4
        else:  # what a hinted root adds, such as a test's helper, is no part of the project
            added = tuple(f"{root}/" for root in self.job.hints.import_roots)
            own = [name for name, place in report.packages.items() if not place.startswith(added)]
            is_package = problem.where in (own or report.packages)
        return problem.stage == "environment" or (problem.stage == "survey" and is_package)
