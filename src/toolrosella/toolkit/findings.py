"""What a toolkit keeps of its conversion: the code reports, and how it went."""

from typing import Literal

from msgspec import field
from msgspec.structs import replace

from toolrosella.errors import ToolRosellaError
from toolrosella.toolkit.model import Effects, EvidenceKind, JsonObject, Manifest, Record, TargetKind

AUTHORS_SLIP = "does not parse as its authors left it"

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

# What became of a statement of a document, notebook or script. Of two attempts, the later in this order counts.
Fate = Literal["skipped", "failed", "ran"]
FATES: tuple[Fate, ...] = ("skipped", "failed", "ran")
Statements = dict[str, dict[int, Fate]]  # by file, and by first line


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
    needs_self: bool = True  # false for a method that can also be called on its class
    parameters: list[Parameter] = field(default_factory=list)
    summary: str = ""
    returns: str = ""
    documentation: str = ""
    keywords: list[str] = field(default_factory=list)
    file: str = ""
    line: int = 0
    binding: JsonObject = field(default_factory=dict)
    does_work: bool = True
    is_lifted: bool = False  # taken out of a script or notebook that cannot be imported
    effects: Effects = field(default_factory=Effects)  # what reading the code shows
    notes: list[str] = field(default_factory=list)
    load_error: str = ""
    shown: float = 0.0  # weight that only its adapter sees, such as links in a manual; see CodeReport.prominence
    score: float = 0.0  # this and the next two are set in convert/purpose.py
    headline: bool = False
    foremost: bool = False  # it may be listed, so a conversion seeks its proof

    @property
    def key(self) -> str:
        return self.identity or self.target


class Evidence(Record, kw_only=True):
    """A file that shows the repository in use."""

    kind: EvidenceKind
    file: str  # relative to the source
    imports: list[str] = field(default_factory=list)  # top-level modules from outside the repository
    mentions: list[str] = field(default_factory=list)  # the names that it calls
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
    is_lesser: bool = False  # most of the repository is in another language
    project: str = ""  # the folder that holds its packaging
    is_loose: bool = False  # files that were never meant to be installed
    import_roots: list[str] = field(default_factory=list)
    uses: dict[str, int] = field(default_factory=dict)  # public path -> how often the evidence writes it
    library_files: list[str] = field(default_factory=list)  # those to compile
    helper_files: list[str] = field(default_factory=list)  # other code that evidence may need
    optional_dependencies: list[str] = field(default_factory=list)


class Round(Record, kw_only=True, omit_defaults=False):
    """One pass through the stages. The first has no fixes."""

    diagnoses: list[Problem] = field(default_factory=list)
    fixes: list[str] = field(default_factory=list)
    verified: int = 0
    converted: bool = False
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
    headline: dict[str, str] = field(default_factory=dict)  # the name of each headline tool -> its status
    callable_after: float = 0.0  # seconds, if it could be called before its proof ended
    substituted: bool = False  # a release was converted in place of the checkout given
    content_id: str = ""  # of the source given
    stage_seconds: dict[str, float] = field(default_factory=dict)
    rounds: list[Round] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    evidence_ran: list[str] = field(default_factory=list)
    hosts_asked: list[str] = field(default_factory=list)  # by its examples, and not granted
    usage: dict[str, int] = field(default_factory=dict)  # a model's requests and tokens

    def counting(self, manifest: Manifest) -> "Conversion":
        """With all that follows from a manifest's tools. A batch's record outlives the manifest, so it is stored."""
        return replace(
            self,
            tools=manifest.counts(),
            headline={tool.name: tool.status for tool in manifest.headline},
            converted=manifest.converted,
            converted_by_paper_rule=manifest.converted_by_paper_rule,
        )
