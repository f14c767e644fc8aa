"""The environment stage: try each way of building, offline and in the sandbox, until one gives programs."""

import dataclasses
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib.resources import files
from pathlib import Path

import msgspec
from msgspec.structs import replace

from toolrosella import sandbox
from toolrosella.adapters.native import plain, toolchain, tree
from toolrosella.adapters.native.logs import build_problem
from toolrosella.adapters.native.sources import Sources
from toolrosella.adapters.native.systems import PLAIN, BuildPlan, parts, plans
from toolrosella.adapters.native.toolchain import Toolchain
from toolrosella.adapters.programs.environment import programs_worker
from toolrosella.evidence.model import Environment
from toolrosella.packages.shared import digest, seconds_left
from toolrosella.repository import patching
from toolrosella.sandbox.environment import SYSTEM_PATH
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import Problem, StageError
from toolrosella.toolkit.folder import write_json
from toolrosella.toolkit.hints import Hints
from toolrosella.toolkit.model import Record

WORKER = "native"
TREE = "native"
LOCK = "native.lock.json"
BUILD_SHARE = 0.75  # of the time left, so that the programs which a long build has finished can be proved

_SHELL_WATCH = "shell-watch.so"
_PRELOAD = "DYLD_INSERT_LIBRARIES" if sys.platform == "darwin" else "LD_PRELOAD"
_SHELL_SYMBOLS = (b"\0system\0", b"\0popen\0", b"_gfortran_system", b"_gfortran_execute_command_line")
_MOST_LOGS = 4
_MAX_SCANNED_BYTES = 64 << 20


class _Lock(Record, kw_only=True):
    inputs: str  # covers the hints that reach the build
    system: str
    commands: list[list[str]]
    environment: Environment


def build(context: Context, hints: Hints) -> Environment:
    inputs = digest(patching.content_id(context), str(context.toolkit.folder), hints.subfolder, hints.conda, hints.env)
    lock_file = context.toolkit.folder / LOCK
    with suppress(OSError, msgspec.MsgspecError):
        lock = msgspec.json.decode(lock_file.read_bytes(), type=_Lock)
        if lock.inputs == inputs and (context.toolkit.folder / TREE).is_dir():
            return lock.environment
    lock_file.unlink(missing_ok=True)
    now = time.monotonic()
    context = dataclasses.replace(context, deadline=now + (context.deadline - now) * BUILD_SHARE)
    sources, root = Sources(context.toolkit.source), context.toolkit.folder / TREE
    folders = parts(sources, hints.subfolder.strip("/"))
    tree.make_fresh(context.toolkit.source, root)
    failures: list[Problem] = []
    built = [each for folder in folders if (each := _build_part(context, sources, folder, folders, hints, failures))]
    if not built:
        raise StageError(_foremost(failures) if failures else _only_a_library())
    system = " and ".join(dict.fromkeys(builder.plan.system for builder in built))
    environment = built[-1].finish(tree.programs_in(root), system, failures)
    tree.lend_products(root, sources)
    commands = [command for builder in built for command in (*builder.plan.setup, builder.plan.make)]
    write_json(lock_file, _Lock(inputs=inputs, system=system, commands=commands, environment=environment))
    return environment


def _build_part(
    context: Context, sources: Sources, folder: str, folders: list[str], hints: Hints, failures: list[Problem]
) -> "_Builder | None":
    """By the first way that gives a program. What went wrong on the way is added to `failures`."""
    root = context.toolkit.folder / TREE
    earlier, is_first = tree.programs_in(root), folder == folders[0]
    for tries, plan in enumerate(plans(sources, folder, hints.env.get("CMAKE_ARGS", "").split())):
        if plan is PLAIN:
            # The only part may have its build file in one folder, and code in others.
            whole = folder if folders[1:] else hints.subfolder.strip("/")
            if not (steps := plain.stages(sources, whole, folders if folders[1:] else [])):
                break
        if tries:
            tree.make_fresh(sources.root, root, "" if is_first else folder)
        try:
            builder = _Builder(context, toolchain.provide(context, sources.dialects, plan.tools, hints), plan)
        except StageError as error:
            failures.append(error.problem)
            continue
        problem = builder.in_stages(steps) if plan is PLAIN else builder.build_in(folder)
        failures += filter(None, [problem])
        if tree.programs_in(root) != earlier:
            return builder
        if problem and problem.kind in ("timeout", "resources", "system_library"):
            break  # another way would meet the same
    return None


def _foremost(failures: list[Problem]) -> Problem:
    """Review may be able to mend a later way, and not the first."""
    return replace(failures[0], log="\n\n".join(dict.fromkeys(each.log for each in failures[:_MOST_LOGS])))


def _only_a_library() -> Problem:
    return Problem(
        stage="environment",
        kind="unsupported",
        message="The C, C++ or Fortran code here makes no program, and a native library's functions cannot be tools.",
        hint="Convert its Python or R bindings, or add a small program that reads its arguments.",
        language="native",
    )


class _Builder:
    def __init__(self, context: Context, tools: Toolchain, plan: BuildPlan) -> None:
        self._context, self._tools, self.plan = context, tools, plan
        self.tree = context.toolkit.folder / TREE

    def in_stages(self, stages: list[list[list[str]]]) -> Problem | None:
        self._context.progress("environment", "compiling without a build file")
        with ThreadPoolExecutor(self._context.cores) as pool:
            problems = [problem for stage in stages for problem in list(pool.map(self._run, stage))]
        return next(filter(None, problems), None)

    def finish(self, programs: list[str], system: str, problems: list[Problem]) -> Environment:
        watch_env = self._watch_shells(programs)
        tree.prune(self.tree)
        folder = self._context.toolkit.folder
        libraries = [f"{self.tree}/{name}" for name in tree.library_folders(self.tree)]
        # A program may start its siblings by name.
        beside = dict.fromkeys(str((self.tree / name).parent) for name in programs if ":" not in name)
        path = self._tools.run_env.get("PATH") or SYSTEM_PATH
        env = self._tools.run_env | {"PATH": ":".join([path, *list(beside)[:20]])}
        env.setdefault("GFORTRAN_ERROR_BACKTRACE", "0")  # its addresses would bury the error's message
        if libraries:
            env["LD_LIBRARY_PATH"] = ":".join(map(os.path.normpath, libraries))
        env = {name: value.replace(str(folder), "{toolkit}") for name, value in env.items()}
        notes = [f"Built with {system}."]
        if self._tools.from_conda:
            notes.append(f"From conda-forge: {', '.join(self._tools.from_conda)}.")
        return Environment(
            workers={WORKER: programs_worker(env=env, language="native", watch_env=watch_env)},
            versions=self._tools.versions,
            notes=notes,
            problems=problems,
            programs=[f"{TREE}/{name}" for name in programs],
        )

    def build_in(self, folder: str) -> Problem | None:
        plan = self.plan
        self._context.progress("environment", f"building {folder or 'the project'} with {plan.system}")
        for command in plan.setup:
            if problem := self._run(command, folder):
                return problem
        problem = self._run([word.replace("{jobs}", str(self._context.cores)) for word in plan.make], folder)
        if (
            problem
            and problem.kind == "build_error"
            and self._context.cores > 1
            and plan.system in ("Make", "configure")
        ):
            # Makefiles often leave out what depends on what, and work only in the order in which they are written.
            return self._run([word.replace("{jobs}", "1") for word in plan.make], folder)
        return problem

    def _run(self, command: list[str], folder: str = "") -> Problem | None:
        context = self._context
        limits = sandbox.Limits(seconds=seconds_left(context), memory=context.memory, output=2 << 20)
        confinement = sandbox.Confinement(
            cwd=sandbox.files.resolve_inside([self.tree], folder),
            read=(context.toolkit.folder,),
            write=(self.tree,),
            env=self._tools.env | {"LC_ALL": "C", "PWD": str(self.tree / folder)},
            limits=limits,
            sandbox=context.sandbox,
        )
        outcome = sandbox.run(command, confinement)
        if outcome.code == 0 and not outcome.stopped:
            return None
        log = f"{outcome.stderr}\n{outcome.stdout}".replace(f"{self.tree}/", "")
        problem = build_problem(self.plan.system, log, limits.explain(outcome.stopped) if outcome.stopped else "")
        return replace(problem, where=folder)

    def _watch_shells(self, programs: list[str]) -> dict[str, str]:
        """If a program can start a shell, a library that reports what it hands over."""
        if not any(_may_start_a_shell(self.tree, name) for name in programs):
            return {}
        self._context = self._context.with_more_time(30)  # the build may have had all of its own
        with sandbox.files.create_inside([self.tree], "shell_watch.c") as file:
            file.write(files(__package__).joinpath("shell_watch.c").read_bytes())
        failed = self._run(["gcc", "-shared", "-fPIC", "shell_watch.c", "-o", _SHELL_WATCH, "-ldl"])
        return {} if failed else {_PRELOAD: f"{{toolkit}}/{TREE}/{_SHELL_WATCH}"}


def _may_start_a_shell(root: Path, name: str) -> bool:
    with sandbox.files.open_inside([root], name) as file:
        code = file.read(_MAX_SCANNED_BYTES)
    return any(symbol in code for symbol in _SHELL_SYMBOLS)
