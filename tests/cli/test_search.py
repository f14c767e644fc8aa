import json

import pytest
from support.github import Repo, fake_github


@pytest.fixture
def github(monkeypatch):
    with fake_github(monkeypatch) as github:
        yield github


def test_the_command_says_what_to_convert(github, cli):
    github.repos = [Repo("lab/tides", "Tidal harmonic analysis", stars=1200, files=("tides.py", "setup.py"))]
    done = cli("search", "tidal", "harmonic", "analysis")
    assert "lab/tides  (1,200 stars, relevance 1, no evidence, no license)" in done.stdout
    assert "toolrosella convert https://github.invalid/lab/tides" in done.stdout
    assert json.loads(cli("search", "tidal harmonic analysis", "--json").stdout)["repositories"][0]["stars"] == 1200
