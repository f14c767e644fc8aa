"""The figures that a page about many conversions shows."""

import statistics
from collections import Counter
from dataclasses import dataclass

from toolrosella.toolkit.batches import RowResult
from toolrosella.toolkit.findings import Conversion

_TIME_STEPS = (10, 20, 30, 45, 60, 120, 300)


@dataclass(frozen=True)
class Bar:
    label: str
    share: float  # of the full width
    text: str


def verified(conversion: Conversion) -> int:
    return conversion.tools.get("confirmed", 0) + conversion.tools.get("reproduced", 0)


def median_seconds(conversions: list[Conversion]) -> float:
    return statistics.median(map(seconds, conversions)) if conversions else 0.0


def seconds(conversion: Conversion) -> float:
    """For a source that had not changed, the time that converting it took."""
    return sum(each.seconds for each in conversion.rounds) if conversion.unchanged else conversion.seconds


def by_domain(outcomes: list[RowResult]) -> dict[str, list[Conversion]]:
    domains: dict[str, list[Conversion]] = {}
    for outcome in sorted(outcomes, key=lambda each: -verified(each.conversion)):
        domains.setdefault(outcome.row.domain or "no domain given", []).append(outcome.conversion)
    return dict(sorted(domains.items()))


def success_by_domain(outcomes: list[RowResult]) -> list[Bar]:
    return [_share(name, sum(c.converted for c in own), len(own)) for name, own in by_domain(outcomes).items()]


def success_by_round(conversions: list[Conversion]) -> list[Bar]:
    last = max([3, *(len(each.rounds) - 1 for each in conversions)])
    labels = ["first pass", *(f"after round {number}" for number in range(1, last + 1))]
    return [
        _share(label, sum(_is_converted_after(each, number) for each in conversions), len(conversions))
        for number, label in enumerate(labels)
    ]


def times(conversions: list[Conversion]) -> list[Bar]:
    labels = [*(f"up to {limit} s" for limit in _TIME_STEPS), "longer"]
    counts = Counter(labels[sum(seconds(each) > limit for limit in _TIME_STEPS)] for each in conversions)
    return [Bar(label, counts[label] / max(counts.values(), default=1), str(counts[label])) for label in labels]


def failure_kinds(conversions: list[Conversion]) -> list[Bar]:
    """Of the repositories that the first pass did not convert, by what stood in the way."""
    hindered = [each for each in conversions if not _is_converted_after(each, 0)]
    met = Counter(map(_first_obstacle, hindered))
    mended = Counter(_first_obstacle(each) for each in hindered if each.converted)
    most = max(met.values(), default=1)
    return [Bar(kind, count / most, f"{count}, {mended[kind]} mended") for kind, count in met.most_common()]


def _first_obstacle(conversion: Conversion) -> str:
    diagnosed = [problem for each in conversion.rounds for problem in each.diagnoses]
    problem = next(iter(diagnosed), conversion.failure)
    return problem.kind.replace("_", " ") if problem else "too few examples"


def _is_converted_after(conversion: Conversion, number: int) -> bool:
    kept = [each for each in conversion.rounds[: number + 1] if not each.rolled_back]
    return bool(kept) and kept[-1].converted


def _share(label: str, count: int, total: int) -> Bar:
    share = count / total if total else 0
    return Bar(label, share, f"{count} of {total} ({share:.0%})")
