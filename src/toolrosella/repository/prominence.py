"""How far the authors put forward what a file shows. The weights are in rules/ranking.toml."""

from toolrosella import rules
from toolrosella.repository import roles


def weight_of(kind: str, file: str) -> float:
    """Of one name that is called in a file of evidence."""
    weights: dict[str, float] = rules.values("ranking", "evidence")
    if kind == "readme" and roles.is_front_page(file):
        return weights["front_page"]
    weight, factors = weights.get(kind, 0.0), rules.group("ranking", "places")
    if factors["for_newcomers"].search(file):
        weight *= factors["for_newcomers"].value
    return weight * factors["among_tests"].value if "test" in roles.of_place(file) else weight
