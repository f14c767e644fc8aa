"""What the stages of a conversion hand to each other. None of it is part of the stored format."""

from collections.abc import Collection, Iterable

from msgspec import field
from msgspec.structs import replace

from toolrosella.evidence.program import Program
from toolrosella.toolkit.findings import FATES, CodeReport, Problem, Statements, Symbol
from toolrosella.toolkit.model import Effects, Origin, Record, Step, Tool, Witness, WorkerSpec


class ReleaseInstead(Exception):
    """The source is an unedited checkout that is hard to build, so its release `spec` is converted in its place."""

    def __init__(self, spec: str) -> None:
        super().__init__(spec)
        self.spec = spec


class Environment(Record, kw_only=True):
    """A built place to run the repository."""

    workers: dict[str, WorkerSpec]
    versions: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # every guess and substitution, for the user
    substitutes: list[str] = field(default_factory=list)  # see Manifest
    problems: list[Problem] = field(default_factory=list)
    tool_notes: list[str] = field(default_factory=list)  # what the caller of any tool must be told
    installed: dict[str, str] = field(default_factory=dict)  # the repository's packages -> where they are loaded from
    programs: list[str] = field(default_factory=list)  # those that the build has made or named
    interpreter: str = ""  # what starts the repository's scripts
    test_libraries: list[str] = field(default_factory=list)


class Programs(Record, kw_only=True):
    """A language says how each is started. The adapter `programs` then finds what they take, and runs them."""

    worker: str  # its key among the environment's workers
    found: list[Program]
    help_seconds: float = 45.0  # for asking all that are not yet described


class Survey(Record, kw_only=True):
    """What really exists in an environment."""

    symbols: list[Symbol] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    programs: Programs | None = None

    def plus(self, more: "Survey") -> "Survey":
        """Of two symbols with one target the later stays, unless only the earlier can be loaded."""
        both = sorted([*self.symbols, *more.symbols], key=lambda symbol: not symbol.load_error)
        return Survey(
            symbols=list({symbol.target: symbol for symbol in both}.values()),
            problems=[*self.problems, *more.problems],
            programs=more.programs or self.programs,
        )


class Sample(Record, kw_only=True):
    """One call seen while evidence ran. With the target `inspect`, a part of an object that a tutorial read."""

    target: str  # any public path of it
    origin: Origin
    identity: str = ""
    steps: list[Step] = field(default_factory=list)  # the last is the call; empty if it cannot be replayed
    settings: list[Step] = field(default_factory=list)  # earlier global changes that it may depend on
    expected: Witness | None = None  # none for inputs that a rule made up and that never ran directly
    forms: dict[str, list[str]] = field(default_factory=dict)  # parameter -> the forms of the value that it got
    checked: bool = False
    reason: str = ""  # why it cannot be replayed
    context: str = ""  # nearby prose
    effects: Effects = field(default_factory=Effects)


class Observation(Record, kw_only=True):
    samples: list[Sample] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    ran: list[str] = field(default_factory=list)  # evidence files
    run_whole: list[str] = field(default_factory=list)  # those that a tracer ran for all tools
    sought: dict[str, list[str]] = field(default_factory=dict)  # a tool's key -> the other files that ran for it
    statements: Statements = field(default_factory=dict)

    def plus(self, more: "Observation") -> "Observation":
        return Observation(
            samples=[*self.samples, *more.samples],
            problems=[*self.problems, *more.problems],
            ran=list(dict.fromkeys([*self.ran, *more.ran])),
            run_whole=list(dict.fromkeys([*self.run_whole, *more.run_whole])),
            sought=self.sought | {key: [*self.sought.get(key, ()), *files] for key, files in more.sought.items()},
            statements=best_fates([self.statements, more.statements]),
        )

    def untried(self, symbol: Symbol, files: list[str]) -> list[str]:
        """Those that have not been run for this tool. A tracer's run of a script does not prove the script."""
        traced = () if symbol.kind in ("script", "command") else self.run_whole
        return [file for file in files if file not in traced and file not in self.sought.get(symbol.key, ())]

    def without(self, files: Collection[str]) -> "Observation":
        """As if these had not run, except that their samples stay."""
        return replace(
            self,
            problems=[problem for problem in self.problems if problem.where not in files],
            run_whole=[file for file in self.run_whole if file not in files],
            sought={key: [file for file in own if file not in files] for key, own in self.sought.items()},
        )


def best_fates(attempts: Iterable[Statements]) -> Statements:
    joined: Statements = {}
    for attempt in attempts:
        for file, fates in attempt.items():
            known = joined.setdefault(file, {})
            known |= {line: max(fate, known.get(line, fate), key=FATES.index) for line, fate in fates.items()}
    return joined


class Findings(Record, kw_only=True):
    """All that was learnt of one language's code. A toolkit keeps it, so that `teach` need not learn it again."""

    report: CodeReport
    environment: Environment | None = None  # none if it could not be built
    survey: Survey = field(default_factory=Survey)
    observation: Observation = field(default_factory=Observation)
    release: str = ""  # of ToolRosella, where it is cached


class Candidate(Record, kw_only=True):
    """A tool that is not yet verified, and the samples that could verify it, best first."""

    tool: Tool
    samples: list[Sample] = field(default_factory=list)
    foremost: bool = False  # it is replayed whatever it costs
