"""The folder that a program takes for granted."""

import pytest
from support.programs import write

from toolrosella.repository.files import RepositoryFiles


@pytest.mark.parametrize(
    ("literal", "folder"),
    [("data/run.1", "fit"), ("data/run.{}", "fit"), ("data/run_%d.csv", "fit"), ("in/{name}", ""), ("out/{}", None)],
)
def test_a_name_or_its_template_shows_the_folder(tmp_path, literal, folder):
    write(tmp_path, {"fit/train.py": "", "fit/data/run.1": "", "in/a": ""})
    assert RepositoryFiles(tmp_path).folder_assumed("fit/train.py", [literal]) == folder
