import pytest
from support.trees import write_tree

from toolrosella.repository import about

README = "# Tides\n\n[![](a)](b)\n\n> Please cite us if you can.\n\nPredicts **tides** at [Sète](x) from harmonics.\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_summary_is_the_first_prose_however_the_file_was_saved(tmp_path, encoding):
    write_tree(tmp_path, {"README.md": README.replace("\n", "\r\n").encode(encoding)})
    assert about.summary(tmp_path) == "Predicts tides at Sète from harmonics."


def test_a_wheels_readme_is_in_its_metadata(tmp_path):
    write_tree(tmp_path, {"tides-1.dist-info/METADATA": f"Name: tides\n\n{README}"})
    assert about.readme(tmp_path) == README


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Copyright 2020\n\nPermission is hereby granted, free of\ncharge, to any person", "MIT"),
        ("GNU LESSER GENERAL PUBLIC LICENSE\nVersion 3\nGNU GENERAL PUBLIC LICENSE Version 3", "LGPL-3.0"),
        ("Tides\nunder the terms of the GNU General Public License as published, either version 3", "GPL-3.0"),
        ("\n# Academic use only\nAsk us.", "Academic use only"),
    ],
)
def test_a_licence_is_known_by_its_words(tmp_path, text, name):
    assert about.license_name(write_tree(tmp_path, {"LICENCE.txt": text})) == name


@pytest.mark.parametrize(
    ("files", "citation"),
    [
        (
            {"CITATION.cff": "title: Tides\nyear: 2020\ndoi: 10.1/x\nauthors: [{name: Lab}]"},
            "Lab. 2020. Tides. doi:10.1/x",
        ),
        ({"CITATION.cff": "a: [", "README": "## Citing\n@misc{a, title={T}}\nThanks"}, "@misc{a, title={T}}"),
        ({"README.md": "# Citation\nLab (2020).\n# Licence\nMIT"}, "Lab (2020)."),
        ({"README.md": "Nothing."}, ""),
    ],
)
def test_the_citation_is_taken_from_the_best_place_that_can_be_read(tmp_path, files, citation):
    assert about.citation(write_tree(tmp_path, files)) == citation


def test_nothing_outside_the_source_or_in_an_environment_is_read(tmp_path):
    write_tree(tmp_path, {"secret": "key", "lab/a.py": "", "lab/env/pyvenv.cfg": "", "lab/env/b.py": "", "lab/.c": ""})
    (tmp_path / "lab/README").symlink_to(tmp_path / "secret")
    assert list(about.source_files(tmp_path / "lab")) == ["a.py"]
    assert about.readme(tmp_path / "lab") == ""
