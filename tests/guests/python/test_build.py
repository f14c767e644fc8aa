"""The guest that calls a project's build backend."""

import json
import subprocess
import sys

import pytest

from toolrosella.toolkit.folder import PACKAGE


def test_a_setup_script_may_set_a_flag_on_the_builtins(tmp_path):
    pytest.importorskip("setuptools")
    setup = "import setuptools\n__builtins__.__NUMPY_SETUP__ = False\nsetuptools.setup(setup_requires=['numpy'])\n"
    (tmp_path / "setup.py").write_text(setup)
    command = [f"{PACKAGE}/guests/python/boot.py", "build", "requires", ".", "setuptools.build_meta:__legacy__"]
    subprocess.run([sys.executable, *command], cwd=tmp_path, check=True)
    assert "numpy" in json.loads((tmp_path / "requires.json").read_text())
