"""Command lines are read out of the Python tests that run them."""

import pytest

from toolrosella.adapters.programs.lines import find_scripts
from toolrosella.repository.files import RepositoryFiles

OPENING = """
import os, subprocess, sys, pytest
import depths.bin_depth as binning
from depths.cli import cli
HERE = os.path.dirname(__file__) + "/data/"
def test_it(tmp_path, runner, unknown):
"""


@pytest.mark.parametrize(
    ("body", "lines"),
    [
        (
            "binning.main('-i {0} -j {0} -n {n}'.format(HERE + 'a.bam', n=5).split())",
            ["bin-depth -i data/a.bam -j data/a.bam -n 5"],
        ),
        ("for a, b in [('x', 'y'), ('z', 'w')]: binning.main([a, b])", ["bin-depth x y"]),
        (
            "args = ['-o', str(tmp_path / 'out.txt')]; args += ['-v']; runner.invoke(cli, args)",
            ["depths -o out.txt -v"],
        ),
        ("subprocess.run([sys.executable, os.path.join(unknown, 'depths.py'), 'a'])", ["python depths.py a"]),
        ("os.system('depths %s --out=%s/b' % (f'{HERE}a', tmp_path))", ["depths data/a --out=b"]),
        ("binning.main(['-n', unknown])", []),
        ("with pytest.raises(SystemExit): binning.main(['--wrong'])", []),
    ],
)
def test_lines(tmp_path, body, lines):
    (tmp_path / "test_depths.py").write_text(f"{OPENING}    {body}\n")
    (script,) = find_scripts(RepositoryFiles(tmp_path), ["depths", "bin-depth"])
    assert (script.kind, [" ".join(command.words) for command in script.commands]) == ("test", lines)
