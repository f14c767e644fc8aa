import json

from toolrosella.guides.reading import MAX_SECTION, read_guide
from toolrosella.repository.documents import CodeBlock

GALLERY = '''# Licence: MIT
"""
Tides at a harbour
==================

We predict the next high water.
"""
import tides

# %%
# Fitting
# -------
# Give a year of readings.

model = tides.fit(readings)  # takes a second
'''


def outline(text, file):
    title, sections = read_guide(text, file)
    return title, [
        (each.heading, [(type(part) is CodeBlock, part.line, part.text) for part in each.parts]) for each in sections
    ]


def test_a_script_tells_its_story_in_its_docstring_and_cells():
    assert outline(GALLERY.replace("\n", "\r\n"), "examples/plot_tides.py") == (
        "Tides at a harbour",
        [
            ("Tides at a harbour", [(False, 6, "We predict the next high water."), (True, 8, "import tides")]),
            (
                "Fitting",
                [(False, 13, "Give a year of readings."), (True, 15, "model = tides.fit(readings)  # takes a second")],
            ),
        ],
    )


def test_a_vignette_has_its_title_in_its_header():
    markdown = '---\ntitle: "Counting"\noutput: html\n---\n\n## Quadrats {#q}\n\n```{r}\ncount(x)\n```\n'
    assert outline(markdown, "vignettes/a.Rmd") == ("Counting", [("Quadrats", [(True, 9, "count(x)")])])
    sweave = "\\title{Counting}\n\\section{Quadrats}\n<<one>>=\ncount(x)\n@\n"
    assert outline(sweave, "vignettes/a.Rnw")[1][-1] == ("Quadrats", [(True, 4, "count(x)")])


def test_a_notebook_is_read_without_its_outputs_and_pictures():
    cells = [
        {"cell_type": "markdown", "source": "# Tides\n![](data:image/png;base64,AAAA)High water."},
        {"cell_type": "code", "source": "fit()", "outputs": [{"text": "noise"}]},
    ]
    ((heading, parts),) = outline(json.dumps({"cells": cells}), "a.ipynb")[1]
    assert (heading, [text for *_, text in parts]) == ("Tides", ["High water.", "fit()"])


def test_a_long_section_is_continued_between_statements_and_loses_nothing():
    functions = [f"def f{number}():\n    x = {number}\n\n    return x" for number in range(400)]
    text = "\n\n".join(functions)
    parts = [part for section in read_guide(text, "examples/long.py")[1] for part in section.parts]
    assert len(parts) > 2
    assert all(len(part.text) <= MAX_SECTION and text.split("\n")[part.line - 1].startswith("def ") for part in parts)
    assert "\n\n".join(part.text for part in parts) == text
