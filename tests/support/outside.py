"""The frameworks and validators that `.ci/install-agents` installs."""

import subprocess
from pathlib import Path

import pytest

AGENTS = Path(__file__).parents[2] / ".ci" / "agents"
needs_agents = pytest.mark.skipif(
    not all((AGENTS / part / ".installed").exists() for part in (".venv", "node_modules")),
    reason="run .ci/install-agents first",
)


def outside(program, *arguments, **more):
    folder = AGENTS / ("node_modules/.bin" if program == "mcpb" else ".venv/bin")
    done = subprocess.run([folder / program, *arguments], capture_output=True, text=True, timeout=240, **more)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
