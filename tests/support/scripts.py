"""Research code, taken through the stages that need no environment, and run by the guest in this interpreter's."""

import json
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent

from support.trees import write_tree

from toolrosella.adapters.python import analysis
from toolrosella.adapters.scripts.adapter import ADAPTER
from toolrosella.evidence.model import Environment, Survey
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.folder import Toolkit
from toolrosella.toolkit.hints import Hints
from toolrosella.toolkit.model import SourceInfo, WorkerSpec

_DRIVER = """
import json, os, sys
from toolrosella.guests.python import paths, preparation, scripts
config, folder, code = json.loads(sys.argv[1])
os.environ["TOOLROSELLA_PLANS"] = folder + "/loose"
preparation.prepare(config, folder)
scripts.install(config.get("loose", {}), folder, config["import_roots"])
scripts.serve(is_replay=False)
def call(target, *args, **kwargs):
    function = scripts.script(target) if target.endswith((".py", ".ipynb")) else scripts.wrap(paths.resolve(target))
    return function(*args, **kwargs)
try:
    answer = eval(code)
except Exception as error:
    answer = f"{type(error).__name__}: {error}"
print("\\n" + json.dumps(answer, default=lambda value: value.tolist()))
"""


def notebook(*cells, kernel="python3", version=4):
    """A cell is code, or a pair of its type, or its tag, and its text."""
    made = []
    for cell in cells:
        kind, text = ("code", cell) if isinstance(cell, str) else cell
        tag, kind = ("", kind) if kind in ("code", "markdown", "heading") else (kind, "code")
        metadata = {"tags": [tag]} if tag else {}
        key = "input" if version == 3 and kind == "code" else "source"
        made.append({"cell_type": kind, key: dedent(text), "metadata": metadata})
    about = {"metadata": {"kernelspec": {"name": kernel}} if kernel else {}, "nbformat": version}
    return json.dumps(about | ({"worksheets": [{"cells": made}]} if version == 3 else {"cells": made}))


@dataclass
class Studied:
    context: Context

    def __post_init__(self):
        self.problems = ADAPTER.prepare(self.context, Hints())
        self.report = analysis.analyze(self.context, Hints())
        config = {"packages": list(self.report.packages), "import_roots": self.report.import_roots}
        spec = WorkerSpec(command=[], config=config)
        environment = Environment(workers={"python": spec})
        self.config = ADAPTER.complete(self.context, self.report, environment).workers["python"].config
        own = ADAPTER.survey(self.context, self.report, environment)
        self.survey = ADAPTER.refine(
            self.context, self.report, environment, Survey(symbols=self.report.symbols + own.symbols)
        )
        self.problems += self.report.problems + own.problems
        self.symbols = {symbol.target: symbol for symbol in self.survey.symbols}
        self.work = self.context.scratch

    def parameters(self, target):
        return {parameter.name: parameter for parameter in self.symbols[target].parameters}

    def evaluate(self, code):
        """An expression in which `call(target, ...)` calls a tool. An error comes back as text."""
        request = json.dumps([self.config, str(self.context.toolkit.folder), code])
        done = subprocess.run([sys.executable, "-c", _DRIVER, request], cwd=self.work, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        *printed, answer = done.stdout.splitlines()
        self.printed, self.warned = "\n".join(printed).strip(), done.stderr
        return json.loads(answer)


def studied(folder: Path, files: dict) -> Studied:
    toolkit = Toolkit(folder / "toolkit", folder / "home")
    write_tree(toolkit.source, files)
    (folder / "work").mkdir()
    source = SourceInfo(spec="", kind="folder", key="", name="paper", content_id="")
    return Studied(Context(toolkit, source, folder / "work", folder / "cache", time.monotonic() + 600))
