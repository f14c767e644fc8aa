"""What the stages of a conversion hand to each other, in terms that fit every language."""

from typing import Literal

from msgspec import field

from toolrosella.errors import ToolRosellaError
from toolrosella.toolkit.model import (
    Effects,
    EvidenceKind,
    JsonObject,
    Origin,
    Record,
    Status,
    Step,
    TargetKind,
    Tool,
    Witness,
    WorkerSpec,
)

FailureKind = Literal[
    "missing_module",
    "changed_api",
    "unresolvable",
    "build_error",
    "system_library",
    "syntax",
    "missing_data",
    "needs_network",
    "needs_gpu",
    "needs_device",
    "timeout",
    "resources",
    "index_unreachable",
    "source",
    "unsupported",
    "no_evidence",
    "other",
]


class Problem(Record, kw_only=True, omit_defaults=False):
    """Something that went wrong. Review reads these, and the report shows them."""

    stage: str
    message: str
    kind: FailureKind = "other"
    where: str = ""  # a file, module or target
    log: str = ""  # the few lines that matter
    hint: str = ""  # what the user could try
    language: str = ""
    count: int = 1


class StageError(ToolRosellaError):
    """A stage cannot go on. Review may still mend it."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem.message, problem.hint)
        self.problem = problem

    def __reduce__(self) -> tuple[type["StageError"], tuple[Problem]]:
        return type(self), (self.problem,)


class ReleaseInstead(Exception):
    """The source is an unedited checkout that is hard to build, so its release `spec` is converted in its place."""

    def __init__(self, spec: str) -> None:
        super().__init__(spec)
        self.spec = spec


class Parameter(Record, kw_only=True):
    name: str
    kind: Literal["normal", "positional", "keyword", "var_positional", "var_keyword"] = "normal"
    required: bool = False
    default: str = ""  # as source text
    annotation: str = ""
    documented_type: str = ""
    description: str = ""
    takes: list[str] = field(default_factory=list)  # forms that are declared for it; see docs/guest-protocol.md
    schema: JsonObject = field(default_factory=dict)  # what the adapter knows outright: type, enum, default


class Symbol(Record, kw_only=True):
    """A public thing that can be called."""

    target: str
    kind: TargetKind
    worker: str
    identity: str = ""
    aliases: list[str] = field(default_factory=list)
    owner: str = ""  # the class of a method or class method
    parameters: list[Parameter] = field(default_factory=list)
    summary: str = ""
    returns: str = ""
    documentation: str = ""
    file: str = ""
    line: int = 0
    binding: JsonObject = field(default_factory=dict)
    does_work: bool = True
    effects: Effects = field(default_factory=Effects)  # what reading the code shows
    notes: list[str] = field(default_factory=list)
    load_error: str = ""


class Evidence(Record, kw_only=True):
    """A file that shows the repository in use."""

    kind: EvidenceKind
    file: str  # relative to the source
    imports: list[str] = field(default_factory=list)  # top-level modules from outside the repository
    mentions: list[str] = field(default_factory=list)  # the names that it calls, to spread the budget over the API
    module: str = ""  # its import path, if it lies inside a package
    argv: list[str] = field(default_factory=list)  # a program's arguments; its file names are relative to the source


class Module(Record, kw_only=True):
    name: str
    file: str
    role: str = ""
    summary: str = ""
    calls: list[str] = field(default_factory=list)  # the repository's other modules that it uses
    imports: list[str] = field(default_factory=list)  # top-level modules from outside the repository


class CodeReport(Record, kw_only=True):
    """What reading a repository shows, before any of it has run."""

    language: str
    distribution: str = ""  # from the repository's own metadata
    version: str = ""
    summary: str = ""
    license: str = ""
    citation: str = ""
    packages: dict[str, str] = field(default_factory=dict)  # import name -> its folder or file in the source
    modules: list[Module] = field(default_factory=list)
    symbols: list[Symbol] = field(default_factory=list)
    entry_points: dict[str, str] = field(default_factory=dict)
    dependencies: list[str] = field(default_factory=list)
    evidence: list[Evidence] = field(default_factory=list)
    prominence: dict[str, float] = field(default_factory=dict)  # name or path -> weight in the README and tutorials
    problems: list[Problem] = field(default_factory=list)
    details: JsonObject = field(default_factory=dict)  # for the adapter alone


class Environment(Record, kw_only=True):
    """A built place to run the repository."""

    workers: dict[str, WorkerSpec]
    versions: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # every guess and substitution, for the user
    substitutes: list[str] = field(default_factory=list)  # see Manifest
    problems: list[Problem] = field(default_factory=list)
    details: JsonObject = field(default_factory=dict)  # for the adapter alone


class Survey(Record, kw_only=True):
    """What really exists in an environment."""

    symbols: list[Symbol]
    problems: list[Problem] = field(default_factory=list)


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
    not_reached: list[str] = field(default_factory=list)  # left when the budget ended

    def plus(self, more: "Observation") -> "Observation":
        ran = dict.fromkeys([*self.ran, *more.ran])
        return Observation(
            samples=[*self.samples, *more.samples],
            problems=[*self.problems, *more.problems],
            ran=list(ran),
            not_reached=[file for file in dict.fromkeys([*self.not_reached, *more.not_reached]) if file not in ran],
        )


class Candidate(Record, kw_only=True):
    """A tool that is not yet verified, and the samples that could verify it, best first."""

    tool: Tool
    samples: list[Sample] = field(default_factory=list)


class Round(Record, kw_only=True, omit_defaults=False):
    """One pass through the stages. The first has no fixes."""

    diagnoses: list[Problem] = field(default_factory=list)
    fixes: list[str] = field(default_factory=list)
    verified: int = 0
    converted: bool = False
    converted_by_paper_rule: bool = False
    rolled_back: bool = False
    seconds: float = 0.0


class Conversion(Record, kw_only=True, omit_defaults=False):
    """How a conversion went."""

    name: str
    source: str
    converted: bool = False
    converted_by_paper_rule: bool = False
    tools: dict[str, int] = field(default_factory=dict)
    seconds: float = 0.0
    failure: Problem | None = None
    unchanged: bool = False
    substituted: bool = False  # a release was converted in place of the checkout given
    content_id: str = ""  # of the source given
    stage_seconds: dict[str, float] = field(default_factory=dict)
    rounds: list[Round] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    evidence_ran: list[str] = field(default_factory=list)
    usage: dict[str, int] = field(default_factory=dict)  # a model's requests and tokens


class Findings(Record, kw_only=True):
    """All that was learnt of one language's code. A toolkit keeps it, so that `teach` need not learn it again."""

    report: CodeReport
    environment: Environment | None = None  # none if it could not be built
    survey: Survey = field(default_factory=lambda: Survey(symbols=[]))
    observation: Observation = field(default_factory=Observation)


class Drift(Record, kw_only=True):
    """A receipt that no longer holds."""

    target: str
    origin: Origin
    difference: str


class Verification(Record, kw_only=True):
    name: str
    held: int
    drifted: list[Drift]
    skipped: int  # receipts that need the network, which was not granted
    outdated: str = ""  # how the toolkit is no longer what its source is


class Lesson(Record, kw_only=True):
    """What one taught example did."""

    name: str
    tools: dict[str, Status]  # those that it calls
    improved: list[str]  # those that are new, or have a better status
    problems: list[Problem]
