"""The programs that `.ci/install-clients` installs."""

import json
import os
import subprocess
from pathlib import Path

import pytest

CLIENTS = Path(__file__).parents[2] / ".ci" / "clients"
PATH = os.pathsep.join([str(CLIENTS / "node" / "bin"), str(CLIENTS / "node_modules" / ".bin"), os.environ["PATH"]])
_INSTALLED = CLIENTS / "node_modules" / ".installed"
needs_clients = pytest.mark.skipif(
    not (_INSTALLED.exists() and _INSTALLED.read_bytes() == (CLIENTS / "package-lock.json").read_bytes()),
    reason="run .ci/install-clients first",
)
HANDLE = "obj_" + "0f" * 16
COLUMN = {"$kind": "array", "value": "data.csv", "column": "x"}
# Each of these is one that a validator refuses or converts under some type.
SCALARS = [None, True, False, 0, 1, 2.5, "", "007", "21", "false", "NaN", HANDLE]
PROBES = [*SCALARS, SCALARS, [SCALARS], {"key": None}, COLUMN]


def with_probes(name, schema):
    """Calls that give each probe to each parameter."""
    required = dict.fromkeys(schema.get("required", ()), HANDLE)
    calls = [required | {key: value} for key in schema["properties"] for value in PROBES]
    return {"name": name, "schema": schema, "calls": calls}


def refused_or_changed(tools):
    """By Ajv, under the options of VS Code and of Gemini CLI."""
    command = ["node", CLIENTS / "validate.js"]
    done = subprocess.run(command, input=json.dumps(tools), env={"PATH": PATH}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)
