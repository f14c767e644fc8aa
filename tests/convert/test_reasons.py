from toolrosella.convert.reasons import _why
from toolrosella.toolkit.findings import Problem, Symbol
from toolrosella.toolkit.hints import Hints


def test_a_framed_error_is_told_by_its_words():
    failed = Problem(stage="observe", message="LookupError: \n" + "*" * 300 + "\n  No word list.\n", where="a.py")
    symbol = Symbol(target="lab.split", kind="function", worker="python")
    assert _why(symbol, ["a.py"], [], {"a.py": failed}, Hints()).endswith("met this: LookupError: No word list.")
