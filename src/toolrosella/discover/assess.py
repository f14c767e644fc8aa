"""The two criteria for a repository: is it complete enough to run, and does it do what is needed?"""

import math
import re
from dataclasses import dataclass

from toolrosella.discover.github import GitHubRepository, Tree, clone_url
from toolrosella.discover.results import Assessment, Choice, Need, Structure
from toolrosella.discover.topics import subject_terms
from toolrosella.llm import Model
from toolrosella.repository import roles
from toolrosella.search.words import terms
from toolrosella.text import clean

RELEVANT = 0.4
TRIES = 3
README_CHARACTERS = 20_000
README_FOR_MODEL = 2500

_CODE = re.compile(r"\.(?:py|pyx|ipynb|r|java|c|cc|cpp|cxx|f|f90|f95)$")
_DEPENDENCIES = re.compile(
    r"(?:^|/)(?:pyproject\.toml|setup\.(?:py|cfg)|requirements[^/]*\.txt|environment[^/]*\.ya?ml|pipfile|dockerfile"
    r"|description|pom\.xml|build\.gradle(?:\.kts)?|cmakelists\.txt|makefile|meson\.build)$"
)
_RUNNABLE_DOCUMENT = re.compile(r"\.(?:ipynb|rmd|rd)$")
_LICENSE = re.compile(r"^(?:licen[cs]e|copying)")
_INSTRUCTIONS = re.compile(r"\b(?:install\w*|usage|quick ?start|getting started)\b|>>> |```", re.IGNORECASE)
_READING_MATTER = re.compile(r"\bawesome\b|\b(?:curated|reading) list\b|\bcheat ?sheets?\b", re.IGNORECASE)


@dataclass
class _Verdict:
    name: str
    relevance: float
    covers: list[int]
    reason: str


@dataclass
class _Verdicts:
    repositories: list[_Verdict]


def describe(repository: GitHubRepository) -> Assessment:
    return Assessment(
        name=repository.full_name,
        source=clone_url(repository.full_name),
        description=clean(repository.description or "", 300).replace("\n", " "),
        stars=max(repository.stargazers_count, 0),
        language=clean(repository.language or "", 40),
        license=clean(repository.license.spdx_id or "", 40) if repository.license else "",
        archived=repository.archived,
        topics=[clean(topic, 50) for topic in (repository.topics or [])[:20]],
    )


def structure_of(candidate: Assessment, tree: Tree, readme: str) -> Structure:
    paths = [entry.path.lower() for entry in tree.tree if entry.type == "blob"]

    def has(pattern: re.Pattern[str]) -> bool | None:
        return any(map(pattern.search, paths)) or (None if tree.truncated else False)

    return Structure(
        code=has(_CODE),
        dependencies=has(_DEPENDENCIES),
        instructions=bool(_INSTRUCTIONS.search(readme)),
        evidence=">>> " in readme or any(map(_shows_use, paths)) or has(_RUNNABLE_DOCUMENT),
        license=bool(candidate.license) or has(_LICENSE),
    )


def _shows_use(path: str) -> bool:
    return roles.is_test(path) or roles.is_example(path)


def judge_by_keywords(candidate: Assessment, needs: list[Need], readme: str) -> None:
    """A need is met by holding one of its topics and much of its wording. A README's words count for less."""
    label = f"{candidate.name.partition('/')[2]} {candidate.description} {' '.join(candidate.topics)}"
    weights = dict.fromkeys(terms(readme[:README_CHARACTERS]), 0.6) | dict.fromkeys(terms(label), 1.0)

    def share(wanted: set[str], least: int = 1) -> float:
        return sum(weights.get(term, 0.0) for term in wanted) / max(len(wanted), least, 1)

    def fit(need: Need) -> float:
        wording = subject_terms(need.task)
        # One word of a long request proves less than a phrase of it.
        best_topic = max(share(subject_terms(topic), min(len(wording), 2)) for topic in need.topics)
        return (0.6 * best_topic + 0.4 * share(wording)) * (0.3 if _READING_MATTER.search(label) else 1)

    fits = [fit(need) for need in needs]
    candidate.relevance = round(max(fits), 2)
    candidate.covers = [index for index, value in enumerate(fits) if value >= RELEVANT]


def judge_by_model(model: Model, needs: list[Need], candidates: list[Assessment], readmes: dict[str, str]) -> None:
    """Only the candidates shown can be judged, so a README cannot bring in another repository."""
    shown = [
        {"name": c.name, "description": c.description, "readme": clean(readmes.get(c.name, ""), README_FOR_MODEL)}
        for c in candidates
    ]
    data = {"needs": {number: need.task for number, need in enumerate(needs, 1)}, "repositories": shown}
    by_name = {candidate.name.lower(): candidate for candidate in candidates}
    for verdict in model.ask("assess", data, _Verdicts).repositories:
        if (candidate := by_name.get(verdict.name.lower())) and math.isfinite(verdict.relevance):
            candidate.relevance = round(min(max(verdict.relevance, 0.0), 1.0), 2)
            covered = [index for index in range(len(needs)) if index + 1 in verdict.covers or len(needs) == 1]
            candidate.covers = covered if candidate.relevance >= RELEVANT else []
            candidate.reason, candidate.judged_by = clean(verdict.reason, 300), "model"


def is_suitable(candidate: Assessment) -> bool:
    return bool(candidate.covers) and (candidate.structure is None or candidate.structure.usable)


def ranked(candidates: list[Assessment]) -> list[Assessment]:
    """Suitable ones first: those in the store, then those that were looked into; by stars, relevance and structure."""
    for candidate in candidates:
        completeness = candidate.structure.completeness if candidate.structure else 0.5
        popularity = math.log10(candidate.stars + 10) * (0.8 if candidate.archived else 1)
        candidate.score = round(popularity * candidate.relevance * (0.5 + completeness / 2), 3)
    return sorted(candidates, key=lambda c: (not is_suitable(c), not c.toolkit, c.structure is None, -c.score))


def choose(needs: list[Need], best_first: list[Assessment]) -> list[Choice]:
    """The best repository, then the best for what that leaves undone, and so on."""
    suitable = [candidate for candidate in best_first if is_suitable(candidate)]
    unmet, chosen = set(range(len(needs))), []
    for candidate in suitable:
        if met := unmet & set(candidate.covers):
            unmet -= met
            others = [other.source for other in suitable if other is not candidate and met & set(other.covers)]
            tasks = [needs[index].task for index in sorted(met)]
            chosen.append(Choice(tasks=tasks, source=candidate.source, alternatives=others[: TRIES - 1]))
    return chosen
