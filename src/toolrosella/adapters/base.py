"""What the stages ask of an adapter. Whatever it leaves out does nothing."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from toolrosella.errors import ToolRosellaError
from toolrosella.evidence.model import Environment, Observation, Sample, Survey
from toolrosella.evidence.schedule import Plan
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import CodeReport, FailureKind, Problem
from toolrosella.toolkit.folder import Toolkit
from toolrosella.toolkit.hints import Fix, Hints
from toolrosella.toolkit.model import Manifest, Step

FROM_CONDA = (
    "conda=$(command -v micromamba || command -v mamba || command -v conda || echo micromamba)\n"
    '"$conda" create -y -p "$PWD/conda" -c conda-forge --file conda.txt\n'
    'PATH="$PWD/conda/bin:$PATH"'
)


@dataclass(frozen=True, kw_only=True)
class Adapter:
    """Its part in each stage, in their order. One that cannot go on raises StageError; lesser trouble is returned."""

    name: str

    prepare: Callable[[Context, Hints], list[Problem]] = lambda context, hints: []
    """Mend the toolkit's copy of the source, before it is read."""

    complete: Callable[[Context, CodeReport, Environment], Environment] = lambda context, report, built: built
    """Add to an environment that was just built or restored. Its language has the last word."""

    survey: Callable[[Context, CodeReport, Environment], Survey] = lambda context, report, built: Survey()
    """What can be called in the environment, found inside the sandbox."""

    refine: Callable[[Context, CodeReport, Environment, Survey], Survey] = lambda context, report, built, found: found
    """Improve on what all the surveys have found."""

    observe: Callable[[Context, Plan], Observation] = lambda context, plan: Observation()
    """Run the plan's evidence directly. Input files are kept in `context.toolkit.files`."""

    guess: Callable[[Context, Plan, list[Sample]], list[Sample]] = lambda context, plan, samples: []
    """Calls with made-up inputs, for the tools that none of these samples shows."""


@dataclass(frozen=True, kw_only=True)
class Extension(Adapter):
    """A kind of tool that lives in the environment of a language."""

    extends: Callable[[str], bool]  # the language of this name


@dataclass(frozen=True, kw_only=True)
class Rebuilding:
    """One environment of a project. Shell lines run in its folder, which holds the toolkit's locks."""

    setup: list[str]  # they install it, and set `interpreter`
    variables: dict[str, str]  # that its scripts run with; {here} is that folder
    interpreter: list[str]  # the toolkit's own, for the trial
    carried: list[str]  # the toolkit's folders that it needs
    files: dict[str, str] = field(default_factory=dict)  # more to put there
    lent: list[str] = field(default_factory=list)  # more of its folders, which only the trial needs
    include: str = ""  # a statement that runs another file of the language
    works_in_source: bool = False  # its scripts must run among the repository's files


def _cannot_render(manifest: Manifest, steps: list[Step], folder: Path | None) -> str:
    raise ToolRosellaError(f"The calls of {manifest.name} cannot be written as code.", "Use `history --json`.")


@dataclass(frozen=True, kw_only=True)
class Language(Adapter):
    """An adapter with an environment of its own."""

    title: str  # as people write it
    suffix: str  # of its examples and of the code that it renders
    sources: tuple[str, ...] = ()  # the suffixes of its code in lower case, if there are others
    example_language: str = ""  # what hints call such code, if not `name`
    comment: str = "#"
    serves_scripts: bool = False  # what it builds is used by other languages' scripts, so it goes before them
    kernel: str = ""  # Jupyter's, if it has one

    applies: Callable[[Path], bool]
    """Is there something for me in this source? False for code that only backs another language's package."""

    analyze: Callable[[Context, Hints], CodeReport]
    """Read the repository, running none of it."""

    build: Callable[[Context, CodeReport, Hints], Environment]
    """Build in the toolkit's folder, and leave a lock. After a change of hints, redo only what they touch."""

    fetch: Callable[[Context], None] = lambda context: None
    """Put the files of a `conda:` source in place, if it is one of my packages."""

    restore: Callable[[Context], Environment | None] = lambda context: None
    """The environment that the toolkit's lock records. With None, it is built anew."""

    diagnose: Callable[[Context, CodeReport, Hints, list[Problem]], list[Fix]] = lambda *failures: []
    """What these failures mean, as hints that are not yet given."""

    alternatives: Callable[[Context, CodeReport, Hints, Problem], list[Fix]] = lambda *failure: []
    """Hints that might mend a failure which matters, the cheapest first. Review keeps one only after a probe."""

    advice: Callable[[FailureKind], str] = lambda kind: ""
    """What a user can try, where that depends on the language."""

    render: Callable[[Manifest, list[Step], Path | None], str] = _cannot_render
    """The steps as source code that needs the library alone. The path is the toolkit's folder."""

    rebuilding: Callable[[Toolkit], Rebuilding] | None = None
    """How a project gets this environment without us. With None, its calls cannot be part of one."""

    def own(self, problem: Problem) -> Problem:
        """As a problem of this language, with its advice for a failure that left a log."""
        hint = problem.hint or (self.advice(problem.kind) if problem.log else "")
        return replace(problem, language=self.name, hint=hint)
