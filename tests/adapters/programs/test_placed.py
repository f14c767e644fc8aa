"""Files that a program opens by fixed names."""

import pytest
from support.programs import write

from toolrosella.adapters.programs.placed import placed_files
from toolrosella.repository.files import RepositoryFiles


@pytest.mark.parametrize(
    ("code", "names"),
    [
        ('in = new FileInputStream(new File("rates.yml"));', ["rates.yml"]),
        ('out = new PrintStream(new File("rates.yml"));', []),
        ("control = 'run.inp'\nlog = 'run.txt'", ["run.inp"]),
    ],
)
def test_they_are_found_in_its_code(tmp_path, code, names):
    write(tmp_path, {"examples/one/run.inp": "1", "examples/one/run.txt": "2"})
    assert [each.metavar for each in placed_files(code, None, RepositoryFiles(tmp_path))] == names
