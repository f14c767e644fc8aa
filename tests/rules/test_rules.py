import pytest
from packaging.utils import canonicalize_name

from toolrosella import rules

GROUPS = [
    (file.stem, name)
    for file in sorted(rules.FOLDER.glob("*.toml"))
    if file.stem != "distributions"  # a map of names, with no patterns
    for name in rules.data(file.stem)
]


@pytest.mark.parametrize(("file", "name"), GROUPS)
def test_each_rule_has_a_reason_and_is_the_first_to_find_its_example(file, name):
    for key, rule in rules.group(file, name).items():
        assert rule.reason, key
        if rule.pattern:
            assert rules.matching(file, name, rule.example)[:1] == [key]
            assert not rule.search(rule.counterexample), key
        else:
            assert rule.value is not None, key


def test_distributions_are_spelled_as_they_are_looked_up():
    known = rules.data("distributions")
    names = [*known["same_name"].split(), *known["imports"].values(), *known["misnamed"].values()]
    assert [name for name in names if name != canonicalize_name(name)] == []
