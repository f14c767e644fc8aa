from toolrosella.repository import scan


def test_a_call_under_an_imports_name_mentions_the_function_itself():
    code = "from lab import size as measure, mass as unused\nimport lab as l\nmeasure(1)\nl.fill(2)\n"
    assert scan.mentions(scan.calls(code), scan.imports(code)) == ["measure", "size", "fill"]
