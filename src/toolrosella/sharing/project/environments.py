"""A project's environments: the locks, the source, and the shell scripts that build and start each."""

import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path

from toolrosella import sandbox
from toolrosella.adapters import adapters
from toolrosella.adapters.base import Rebuilding
from toolrosella.errors import ToolRosellaError
from toolrosella.sharing.bundles.writing import carried_in
from toolrosella.toolkit.folder import Toolkit

_START = """#!/bin/sh
# Runs a script in this environment, which is built the first time.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
[ -f "$here/interpreter" ] || (cd "$here" && sh -eu setup.sh >&2)
interpreter=$(cat "$here/interpreter")
case $interpreter in /*) ;; *) interpreter=$here/$interpreter ;; esac
export PATH="$here/conda/bin:$PATH"
{variables}exec "$interpreter" "$@"
"""


@dataclass
class Place:
    toolkit: Toolkit
    language: str
    folder: str  # in the project
    rebuilding: Rebuilding

    @classmethod
    def of(cls, toolkit: Toolkit, language: str) -> "Place":
        name, adapter = toolkit.manifest.name, adapters()[language]
        if adapter.rebuilding is None:
            raise ToolRosellaError(
                f"A project cannot hold calls in {adapter.title}.", f"Use `history {name} --script`."
            )
        is_alone = len({spec.language for spec in toolkit.manifest.workers.values()}) == 1
        folder = f"environments/{name}" if is_alone else f"environments/{name}-{language}"
        return cls(toolkit, language, folder, adapter.rebuilding(toolkit))

    def write_into(self, project: Path) -> None:
        root, folder, how = self.toolkit.folder, project / self.folder, self.rebuilding
        folder.mkdir(parents=True)
        for path in (path for name in how.carried for path in carried_in(root, name) if path.is_file()):
            (copy := folder / path.relative_to(root)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(path, copy)
        locks = (path for pattern in ("*.lock.json", "*.requirements.txt") for path in root.glob(pattern))
        texts = {path.name: path.read_text().replace(str(root), ".") for path in locks} | how.files
        exports = (
            shlex.quote(f"{name}={value}").replace("{here}", "'\"$here\"'") for name, value in how.variables.items()
        )
        texts["start.sh"] = _START.format(variables="".join(f"export {each}\n" for each in exports))
        texts["setup.sh"] = "\n".join([*how.setup, 'echo "$interpreter" >interpreter', ""])
        for name, text in texts.items():
            (folder / name).write_text(text, "utf-8")

    def lend(self, project: Path) -> sandbox.Confinement:
        """Makes a copy of the project use the toolkit's own environment, and gives the terms that this needs."""
        spec = next(spec for spec in self.toolkit.manifest.workers.values() if spec.language == self.language)
        own = sandbox.for_guest(self.toolkit, spec, project)
        settings = [f"{name}={value}" for name, value in own.env.items()]
        start = shlex.join(["exec", "env", *settings, *self.rebuilding.interpreter])
        (project / self.folder / "start.sh").write_text(f'{start} "$@"\n', "utf-8")
        for name in self.rebuilding.lent:
            (project / self.folder / name).symlink_to(self.toolkit.folder / name)
        return own
