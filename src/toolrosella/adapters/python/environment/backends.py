"""Optional back ends. A library prefers the best that it finds, so one that only an example needs would take over."""

from collections import defaultdict
from collections.abc import Collection

from toolrosella import rules
from toolrosella.toolkit.findings import CodeReport

_RULES = rules.group("python_environments", "back_ends")


def optional_back_ends(report: CodeReport, required: Collection[str]) -> set[str]:
    """The modules of those that a plain install does without. `required` are the modules that it brings."""
    places: dict[str, set[bool]] = defaultdict(set)
    for part in (part for part in report.modules if part.role != "script"):
        for module in part.imports:
            places[module].add(bool(_RULES["places"].search(part.file)))
    rivals = {module for module, inside in places.items() if inside == {True}} - set(_RULES["ordinary"].value.split())
    licensed = set(_RULES["licensed"].value.split()).intersection(places)
    has_its_own = not rivals.isdisjoint(required)
    return set() if report.is_loose else (licensed | rivals if has_its_own else licensed).difference(required)
