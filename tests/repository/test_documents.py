import json

import pytest

from toolrosella.repository import roles
from toolrosella.repository.documents import CodeBlock, code_blocks, prose, sections
from toolrosella.repository.notebooks import read_notebook, with_code

CELLS = [
    {"cell_type": "markdown", "source": ["# Tides\n", "Call it:"]},
    {"cell_type": "code", "source": ["f(1)"], "outputs": [float("nan")]},
    {"cell_type": "code", "source": []},
]
NOTEBOOK = json.dumps({"cells": CELLS}, indent=1)


@pytest.mark.parametrize(
    ("file", "text", "language"),
    [
        ("a.md", "# Tides\nCall it:\n```py\nf(1)\n```", "python"),
        ("a.md", "Tides\n=====\nCall it:\n    ~~~{.java}\n    f(1)\n    ~~~", "java"),
        ("a.md", "# Tides\nCall it:\n> ```{code-cell} ipython3\n> :tags: [a]\n> f(1)\n> ```", "python"),
        ("a.md", "# Tides\nCall it:\n\n    f(1)", ""),
        ("a.Rmd", "# Tides\nCall it:\n```{r, eval=FALSE}\nf(1)\n```", "r"),
        ("a.Rnw", "# Tides\nCall it:\n<<fig=TRUE>>=\nf(1)\n@", "r"),
        ("a.rst", "~~~~~\nTides\n~~~~~\nCall it:\n\n.. code-block:: c\n   :linenos:\n\n   f(1)", "c"),
        ("a.ipynb", NOTEBOOK, ""),
    ],
)
def test_every_format_gives_a_heading_prose_and_code_with_their_lines(file, text, language):
    (section,) = sections(text, file)
    words, code = section.parts
    assert (section.heading, words.text, code.text, code.language) == ("Tides", "Call it:", "f(1)", language)
    assert code.lead == "Tides Call it:"
    lines = text.split("\n")
    assert "Tides" in lines[section.line - 1]
    assert "Call it:" in lines[words.line - 1]
    assert "f(1)" in lines[code.line - 1]


def test_a_comment_in_code_is_no_heading_and_a_longer_fence_holds_a_shorter():
    text = "Before.\n````md\n# not one\n```\n````\nAfter."
    assert [section.heading for section in sections(text, "a.md")] == [""]
    assert [block.text for block in code_blocks(text, "a.md")] == ["# not one\n```"]
    assert prose(text) == "Before.\n\nAfter."


def test_a_script_is_one_block():
    assert code_blocks("# a comment\nf(1)", "demo.R") == [CodeBlock("# a comment\nf(1)", 1, "r")]


def test_new_code_leaves_the_rest_of_a_notebook_alone():
    assert with_code(NOTEBOOK, ["g(2)"]) == NOTEBOOK.replace("f(1)", "g(2)") + "\n"


@pytest.mark.parametrize("text", ["", "[]", '{"cells": [1]}', '{"cells": [{"source": [1]}]}', "[" * 9999])
def test_what_is_no_notebook_says_so(text):
    with pytest.raises(ValueError, match="not a notebook"):
        read_notebook(text)


@pytest.mark.parametrize(
    ("file", "found"),
    [
        ("numpy/testing/utils.py", set()),
        ("Tests/data/README", {"test", "readme"}),
        ("third_party/zlib/example.c", {"foreign", "example"}),
        ("vignettes/intro.Rmd", {"docs"}),
    ],
)
def test_a_file_has_the_roles_of_its_folders_and_its_name(file, found):
    assert roles.of_file(file) == found
