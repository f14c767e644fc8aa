"""The order in which a tool's samples are tried. The first that holds becomes its example."""

import msgspec

from toolrosella.evidence.model import Sample
from toolrosella.toolkit.model import NOT_THE_AUTHORS

MOST_OF_THE_AUTHORS = 8
MOST_OTHERS = 4
_READABLE_BYTES = 700
_TEST_HANDICAP = 2  # doublings of its length
_KINDS = ("readme", "doctest", "docs", "example", "notebook", "script", "test", "hint", "model", "rule")


def best_first(samples: list[Sample]) -> list[Sample]:
    """Without repeats, and only as many as are worth a replay."""
    distinct: dict[bytes, Sample] = {}
    for steps, sample in sorted(((msgspec.json.encode(each.steps), each) for each in samples), key=_order):
        distinct.setdefault(steps, sample)
    ranked = list(distinct.values())
    # A readable call makes the best example, but only a checked one can confirm the tool.
    checked = next((at for at, sample in enumerate(ranked) if sample.checked and _proves(sample)), 0)
    if checked > 1:
        ranked.insert(1, ranked.pop(checked))
    authors = [sample for sample in ranked if sample.origin.kind not in NOT_THE_AUTHORS][:MOST_OF_THE_AUTHORS]
    others = [sample for sample in ranked if sample.origin.kind in NOT_THE_AUTHORS][:MOST_OTHERS]
    kept = set(map(id, authors + others))
    return [sample for sample in ranked if id(sample) in kept]


def _proves(sample: Sample) -> bool:
    return bool(sample.steps) and not (sample.expected and sample.expected.void)


def _order(encoded: tuple[bytes, Sample]) -> tuple[int, ...]:
    steps, sample = encoded
    return (
        not sample.steps,
        not _proves(sample),
        sample.origin.kind in NOT_THE_AUTHORS,
        sample.expected is None,
        # Tests favour edge cases and long literals, which make poor examples.
        (len(steps) // _READABLE_BYTES).bit_length() + (_TEST_HANDICAP if sample.origin.kind == "test" else 0),
        sample.origin.kind == "test",
        not (sample.origin.kind == "readme" or sample.checked),
        len(sample.steps),
        _KINDS.index(sample.origin.kind),
    )
