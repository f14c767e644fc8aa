"""Code that runs on both Pythons stays on Python 3."""

from toolrosella.adapters.scripts.python2_files import CodeFile, age_of, python2_files

BOTH = "try:\n    from io import BytesIO\nexcept:\n    from StringIO import StringIO as BytesIO\n"


def old_among(supports_both=False, **texts):
    files = [CodeFile(f"{name}.py", b"", text, age_of(f"{name}.py", text)) for name, text in texts.items()]
    return python2_files(files, supports_both)


def test_an_import_with_an_alternative_is_no_sign_of_python_2():
    assert old_among(compat=BOTH, user="import compat\n") == set()
    assert old_among(plain="from StringIO import StringIO\n", user="import plain\n") == {"plain.py", "user.py"}


def test_where_a_project_lists_python_3_only_syntax_tells():
    assert old_among(True, rare="def f():\n    return xrange(3)\n", script="print 'a'\n") == {"script.py"}
