"""Writing a project, and trying it before it is handed over."""

import os
import shlex
import shutil
import time
from collections.abc import Collection
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from toolrosella import sandbox
from toolrosella.errors import ToolRosellaError, UsageError
from toolrosella.progress import Progress, quiet
from toolrosella.runtime.catalog import tools_by_name
from toolrosella.runtime.history import history
from toolrosella.runtime.journal import Entry, Input
from toolrosella.runtime.policy import Policy
from toolrosella.runtime.replies import SAVED_PRINT
from toolrosella.sharing.bundles.leaks import line_of_secret_in, secret_variables
from toolrosella.sharing.bundles.texts import filled
from toolrosella.sharing.dependence import codes_of, needed_for, shows_a_result
from toolrosella.sharing.history import citations
from toolrosella.sharing.project.comparing import Comparison, read
from toolrosella.sharing.project.environments import Place
from toolrosella.sharing.project.inputs import ProjectInputs
from toolrosella.sharing.project.parts import Cutter, Process, Tools, by_process, without_idle_failures
from toolrosella.sharing.project.scripts import Script, script_for
from toolrosella.text import clean
from toolrosella.toolkit.folder import Toolkit
from toolrosella.toolkit.model import Record
from toolrosella.toolkit.store import Store, remove_tree

_SLOWDOWN, _LEAST_SECONDS = 10, 300  # a project's maps use one core


class Project(Record, kw_only=True):
    """What was written, and how its trial compared with the session."""

    folder: str
    scripts: list[str]
    reproduces: bool  # it ran to its end, and nothing that was compared differs
    same: list[str]
    different: list[str]
    not_compared: list[str]


def history_as_project(
    folder: Path | str,
    name: str | None = None,
    *,
    session: str | None = None,
    last: int | None = None,
    not_secret: Collection[str] = (),
    policy: Policy | None = None,
    store: Store | None = None,
    progress: Progress = quiet,
) -> Project:
    """Write the results of a session, by default the latest, and the calls that they depend on.

    The results are those of the toolkit `name`, or of all; with `last`, only so many of the latest. Of `policy`, the
    trial takes the sandbox, the network and the memory limit.
    """
    folder, store = Path(folder).absolute(), store or Store.default()
    if os.path.lexists(folder) and not (folder.is_dir() and not any(folder.iterdir())):
        raise ToolRosellaError(f"{folder} exists.", "Name a new or empty folder.")
    if last is not None and last < 1:
        raise UsageError("`last` counts results, from 1.", "Leave it out for all.")
    writer = _Writer(_session(name, session, store), store, policy or Policy(), progress)
    results = writer.results(name)[-last if last else 0 :]
    with store.scratch() as scratch:
        scripts, comparison = writer.tried(scratch / "project", results, not_secret)
        shutil.copytree(scratch / "project", folder, dirs_exist_ok=True)
    names = [script.name for script in scripts]
    return Project(folder=str(folder), scripts=names, reproduces=not comparison.different, **vars(comparison))


def _session(name: str | None, session: str | None, store: Store) -> list[Entry]:
    latest = [entry for entry in history(name, session=session, limit=1000, store=store) if not entry.error]
    if not latest:
        raise ToolRosellaError("The journal has no successful call to write down.", "See `toolrosella history`.")
    return history(session=latest[-1].session, store=store)


@dataclass
class _Writer:
    entries: list[Entry]
    store: Store
    policy: Policy
    progress: Progress

    def __post_init__(self) -> None:
        self._numbers = {entry.time: number for number, entry in enumerate(self.entries, 1)}
        self._toolkits = {name: self.store.open(name) for name in {entry.toolkit for entry in self.entries}}
        self._tools: Tools = {name: tools_by_name(toolkit.manifest) for name, toolkit in self._toolkits.items()}

    def results(self, name: str | None) -> list[Entry]:
        own = [
            each for each in self.entries if not each.error and (name or each.toolkit).lower() == each.toolkit.lower()
        ]
        return [each for each in own if shows_a_result(each, self._tools[each.toolkit].get(each.step.tool))] or own

    def tried(self, folder: Path, results: list[Entry], harmless: Collection[str]) -> tuple[list[Script], Comparison]:
        """If the calls that seem needed give something else, all those before the last result are taken."""
        manifests = {name: toolkit.manifest for name, toolkit in self._toolkits.items()}
        placed = by_process([each for each in self.entries if each.time <= results[-1].time], manifests, self._tools)
        every = without_idle_failures(placed, self._tools)
        needed = set(map(id, needed_for(results, [entry for _, entry in every], self._tools)))
        few = [pair for pair in every if id(pair[1]) in needed]
        for calls in [few, every] if len(few) < len(every) else [few]:
            remove_tree(folder)
            inputs = ProjectInputs([entry for _, entry in calls], self.store)
            scripts = self._write(folder, calls, inputs)
            _refuse_leaks(folder, scripts, harmless)
            if not (comparison := self._trial(folder, scripts, inputs)).different:
                break
        self._describe(folder, scripts, comparison)
        return scripts, comparison

    def _write(self, folder: Path, calls: list[tuple[Process, Entry]], inputs: ProjectInputs) -> list[Script]:
        self.progress("project", f"writing {len(calls)} of {len(self.entries)} calls")
        places = {each[:2]: Place.of(self._toolkits[each.toolkit], each.language) for each in dict(calls)}
        (folder / "inputs").mkdir(parents=True)
        hashes = inputs.copy_into(folder / "inputs")
        parts = enumerate(Cutter(self._tools).parts(calls), 1)
        scripts = [script_for(part, at, places[part.process[:2]], inputs, self._numbers) for at, part in parts]
        texts = {name: text for script in scripts for name, text in script.files.items()}
        texts["run.sh"] = _run_script(scripts, bool(hashes), inputs.folders_written())
        if hashes:
            texts["inputs.sha256"] = "".join(f"{digest}  inputs/{name}\n" for name, digest in sorted(hashes.items()))
        for name, text in texts.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(text, "utf-8", "surrogateescape")
        (folder / "run.sh").chmod(0o755)
        for place in places.values():
            place.write_into(folder)
        return scripts

    def _trial(self, folder: Path, scripts: list[Script], inputs: ProjectInputs) -> Comparison:
        self.progress("project", "running it")
        remove_tree(copy := folder.with_name("trial"))
        shutil.copytree(folder, copy)
        lent = [script.place.lend(copy) for script in {each.place.folder: each for each in scripts}.values()]
        seconds = _LEAST_SECONDS + _SLOWDOWN * (self.entries[-1].time - self.entries[0].time + self.entries[-1].seconds)
        confinement = sandbox.Confinement(
            cwd=copy,
            read=[path for each in lent for path in each.read],
            write=[copy],
            home=lent[0].home,
            network=self.policy.allows("network"),
            limits=sandbox.Limits(seconds=max(seconds, self.policy.timeout), memory=self.policy.memory),
            sandbox=self.policy.sandbox,
        )
        done = sandbox.run(["/bin/sh", "run.sh"], confinement)
        if done.code or done.stopped:
            cause = confinement.limits.explain(done.stopped) if done.stopped else clean(done.stderr[-600:], 600)
            return Comparison(different=[f"run.sh stopped: {cause.replace(str(copy), '.').strip()}"])
        return _compared(scripts, inputs, copy / "results")

    def _describe(self, folder: Path, scripts: list[Script], comparison: Comparison) -> None:
        toolkits: list[Toolkit] = list({each.place.toolkit.folder: each.place.toolkit for each in scripts}.values())
        text = filled(
            "project.md",
            toolkits[0].manifest,
            began=time.strftime("%Y-%m-%d", time.localtime(self.entries[0].time)),
            scripts=[script.name for script in scripts],
            comparison=comparison,
            citations=citations(self.entries, toolkits, is_portable=True),
        )
        (folder / "README.md").write_text(text, "utf-8", "replace")


def _compared(scripts: list[Script], inputs: ProjectInputs, results: Path) -> Comparison:
    def text_of(*names: str) -> str:
        return "\n".join(read(results, name).decode(errors="replace") for name in names)

    comparison, outputs = Comparison(), dict[str, tuple[Input, bool]]()
    calls = {step.values: (script, entry, step) for script in scripts for entry, step in script.calls if not step.fails}
    for script, entry, step in sorted(calls.values(), key=lambda call: call[1].time):
        made = {name: file for name, file in entry.outputs.items() if not SAVED_PRINT.fullmatch(Path(name).name)}
        own = {inputs.name_of(name): (file, step.tool == "map") for name, file in made.items()}
        of_items = map(str, sandbox.files.regular_files(results / step.folder)) if step.folder else ()
        written = "" if codes_of(entry) else text_of(*of_items, *(() if step.folder else own))
        values = None if step.name else text_of(step.values)
        comparison.of_call(f"call {Path(step.values).stem}", entry, values, text_of(f"{script.name}.out"), written)
        outputs |= own
    for name, (file, is_of_a_map) in outputs.items():
        comparison.of_file(name, file, is_of_a_map, results)
    return comparison


def _run_script(scripts: list[Script], has_inputs: bool, folders: list[str]) -> str:
    lines = ["#!/bin/sh", "# Repeats the analysis in a new folder, results/. README.md says more.", "set -eu"]
    lines.append('cd "$(dirname "$0")"')
    if has_inputs:
        lines.append('sum=sha256sum; command -v $sum >/dev/null || sum="shasum -a 256"')
        lines.append('$sum -c inputs.sha256 >/dev/null || echo "These are not the inputs of the session." >&2')
    lines.append('[ ! -e results ] || mv results "$(mktemp -d earlier-XXXXXX)"')
    lines.append(shlex.join(["mkdir", "-p", *(f"results/{name}" for name in ["values", *folders])]))
    sources = dict.fromkeys(each.place.folder for each in scripts if each.place.rebuilding.works_in_source)
    lines += (shlex.join(["cp", "-R", f"{folder}/source/.", "results"]) for folder in sources)
    lines += ["[ ! -d inputs ] || cp -R inputs/. results", "cd results", 'export RESULTS="$PWD"', ""]
    lines.append('run() { sh "../$1/start.sh" "../$2" >"$2.out" || { cat "$2.out"; exit 1; }; cat "$2.out"; }')
    lines += (shlex.join(["run", script.place.folder, script.name]) for script in scripts)
    return "\n".join(lines) + "\n"


def _refuse_leaks(folder: Path, scripts: list[Script], harmless: Collection[str]) -> None:
    """A package's files are published already."""
    places = [script.place for script in scripts]
    public = tuple(
        f"{each.folder}/source/" for each in places if each.toolkit.manifest.source.kind in ("pypi", "conda")
    )
    found = {name: "" for each in places for name in secret_variables(each.rebuilding.variables)}
    for path in sandbox.files.regular_files(folder):
        if not (name := str(path.relative_to(folder))).startswith(public) and (line := line_of_secret_in(path)):
            found[name] = f" (line {line})"
    leaks = [name + at for name, at in found.items() if not any(fnmatchcase(name, each) for each in harmless)]
    if leaks:
        raise ToolRosellaError(
            f"The project would give away what looks like a password or token: {clean(', '.join(leaks[:10]), 1000)}.",
            "Make the calls again without it. If it is no secret, use `history --project DIR --not-secret NAME`.",
        )
