"""Research code without packaging: scripts, notebooks, GUIs and Python 2."""

from toolrosella.toolkit.findings import CodeReport, Environment, Observation, Problem, Sample, Survey
from toolrosella.toolkit.hints import Hints
from toolrosella.toolkit.model import WorkerSpec
from toolrosella.toolkit.site import Site


def prepare(site: Site, hints: Hints) -> list[Problem]:
    return []


def workers(site: Site, report: CodeReport, environment: Environment) -> dict[str, WorkerSpec]:
    return {}


def survey(site: Site, report: CodeReport, environment: Environment) -> Survey:
    return Survey(symbols=[])


def annotate(site: Site, report: CodeReport, survey: Survey) -> Survey:
    return survey


def observe(
    site: Site, report: CodeReport, environment: Environment, survey: Survey, hints: Hints, seconds: float
) -> Observation:
    return Observation()


def guess(site: Site, report: CodeReport, survey: Survey, samples: list[Sample]) -> list[Sample]:
    return []
