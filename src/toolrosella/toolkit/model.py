"""What a toolkit stores. New fields need defaults; any other change needs a new FORMAT and a migration."""

from typing import Any, Literal

from msgspec import Struct, field

FORMAT = 2
EDITION = 2  # of witnesses

Json = Any
JsonObject = dict[str, Any]
Place = tuple[str | int, ...]  # in a witness

Status = Literal["confirmed", "reproduced", "ran", "untested", "failed"]
STATUSES: tuple[Status, ...] = ("confirmed", "reproduced", "ran", "untested", "failed")
VERIFIED: frozenset[Status] = frozenset({"confirmed", "reproduced"})

# "function" covers class and static methods too: whatever is called without a `self`.
TargetKind = Literal["function", "constructor", "method", "script", "command", "chain"]
EvidenceKind = Literal["readme", "docs", "doctest", "test", "notebook", "example", "script", "hint", "rule", "model"]
NOT_THE_AUTHORS: frozenset[EvidenceKind] = frozenset({"hint", "rule", "model"})

TOOLS_TO_CONVERT = 3
RTOL = 1e-7  # within which two numbers are equal. A witness that hashes numbers rounds them to match.
AUTHORS = "authors:"  # begins the name of a file of theirs, in a call


class Record(Struct, kw_only=True, omit_defaults=True):
    """Base of stored values. Treat them as immutable: change one with `msgspec.structs.replace`."""


class Step(Record, kw_only=True):
    """One call. `{"$step": NAME}` in `args` stands for the result of the step whose `name` that is."""

    tool: str
    args: JsonObject = field(default_factory=dict)
    name: str | None = field(default=None, name="as")


class Origin(Record, kw_only=True):
    """Where in the repository a call was made."""

    kind: EvidenceKind
    file: str
    line: int = 0


class Witness(Record, kw_only=True):
    """What one call did, as its guest describes it without using the codec that makes replies.

    The host only compares witnesses: as JSON, with a tolerance on floats. So a guest sorts what has no order, and
    takes out where files and objects lie. What else differs between runs, the host finds by running twice.
    """

    edition: int = 1  # a receipt is replayed with the edition that it holds
    value: Json = None
    changed: JsonObject = field(default_factory=dict)  # parameter name (or "figures") -> its state after the call
    files: JsonObject = field(default_factory=dict)  # name of a written file -> its content
    plain: list[Json] = field(default_factory=list)  # [what the reply's `result` must be], where that is plain JSON
    void: str = ""  # why this call proves nothing, if it does not
    partial: list[str] = field(default_factory=list)  # what the guest could not describe
    printed: str = ""  # its start, by which the host tells a failure; never stored


class Effects(Record, kw_only=True):
    """What a tool was seen to do besides answering. Risk and MCP annotations derive from it."""

    observed: bool = False
    writes: bool = False
    mutates: bool = False
    processes: bool = False
    network: bool = False
    gpu: bool = False
    shell: list[str] = field(default_factory=list)  # parameters that end up in a shell string
    evaluates: list[str] = field(default_factory=list)  # parameters that are run as code
    outputs: list[str] = field(default_factory=list)  # parameters that name a file to write
    seconds: float = 0.0
    memory: int = 0


class Receipt(Record, kw_only=True):
    """Steps that end in a call of `target`, and what the library gave when its authors made that call."""

    target: str
    steps: list[Step]
    expected: Witness
    origin: Origin
    checked: bool = False  # the authors' own doctest or test checked this result, and passed
    varies: bool = False  # the result differs between runs, so only its form can be checked
    rtol: float = RTOL
    masked: list[Place] = field(default_factory=list)  # where two runs differed, which is not compared


class Tool(Record, kw_only=True):
    """A binding from a JSON Schema to something that exists in the repository."""

    name: str
    target: str
    kind: TargetKind
    worker: str  # key in Manifest.workers
    description: str
    input_schema: JsonObject
    status: Status = "untested"
    reason: str = ""  # why it is not verified
    identity: str = ""  # the same for every path that reaches this code; see docs/guest-protocol.md
    aliases: list[str] = field(default_factory=list)
    binding: JsonObject = field(default_factory=dict)  # for the guest alone: how JSON becomes this call
    renamed: dict[str, str] = field(default_factory=dict)  # ASCII name in the schema -> the target's own name
    documentation: str = ""
    context: str = ""  # words around its examples, for search
    keywords: list[str] = field(default_factory=list)  # other names under which its authors index it
    example: list[Step] | None = None
    example_result: str = ""
    example_code: str = ""  # written when the tool is described, and never stored
    # A chain's steps, in which {"$arg": NAME} is one of its arguments. A key whose argument is absent is left out.
    steps: list[Step] = field(default_factory=list)
    score: float = 0.0
    headline: bool = False  # the authors put it forward as what the repository is for
    listed: bool = False
    pending: bool = False  # it is not verified, and has evidence that `prove` has yet to try
    does_work: bool = True  # false for bare constructors, plain getters and duplicates
    held: int = 0
    tried: int = 0
    effects: Effects = field(default_factory=Effects)
    notes: list[str] = field(default_factory=list)  # such as "Translated from Python 2."

    @property
    def verified(self) -> bool:
        return self.status in VERIFIED

    @property
    def key(self) -> str:
        return self.identity or self.target

    @property
    def spellings(self) -> tuple[str, ...]:
        return (self.name, self.target, *self.aliases)


class WorkerSpec(Record, kw_only=True):
    """How to start a guest.

    In `command`, `env` and `read`, `{toolkit}` is the toolkit's folder, `{package}` the folder of the installed
    toolrosella package and `{python}` its interpreter, since the last two move when toolrosella is upgraded.
    """

    command: list[str]
    env: dict[str, str] = field(default_factory=dict)
    read: list[str] = field(default_factory=list)  # outside the toolkit: a base interpreter, a toolchain
    config: JsonObject = field(default_factory=dict)  # for the guest alone, sent with `start`
    prefixes: list[str] = field(default_factory=list)  # paths that it can describe and call, such as "numpy."
    language: str = ""


class SourceInfo(Record, kw_only=True):
    """Which code a toolkit was made from."""

    spec: str  # as the user would type it again; a path is absolute, and credentials are removed
    kind: Literal["folder", "git", "archive", "pypi", "conda"]
    key: str  # the same for every version of one source; a name belongs to one key
    name: str  # the default toolkit name
    content_id: str  # changes whenever the code does
    version: str = ""
    commit: str = ""
    date: str = ""  # ISO date of the commit or release, where known
    wheel_only: bool = False  # the files are those of an unpacked wheel

    @property
    def label(self) -> str:
        """A folder may hold edits that its last commit lacks, so its files tell its versions apart."""
        named = self.version or self.commit[:10]
        if self.kind != "folder":
            return named
        return f"with the files {self.content_id[:8]}" + (f", after {named}" if named else "")


class Manifest(Record, kw_only=True):
    """A converted repository."""

    format: int
    name: str
    source: SourceInfo
    workers: dict[str, WorkerSpec]
    tools: list[Tool]  # best first
    summary: str = ""
    license: str = ""
    citation: str = ""
    versions: dict[str, str] = field(default_factory=dict)  # the interpreter's and each installed package's
    created: str = ""
    recipe_id: str = ""  # covers all that went into the conversion, so an equal one need not be redone
    given: SourceInfo | None = None  # the checkout that the user named, where `source` is a release in its place
    substitutes: list[str] = field(default_factory=list)  # a sentence for each dependency that is not the declared one
    warning: str = ""  # to be said before all else: its main code does not load, or its conversion has not ended
    withheld: list[Tool] = field(default_factory=list)  # by `hide` or `only`. Chains and receipts may still call them.
    closed: bool = False  # by `only`: a caller reaches nothing but `tools`

    @property
    def all_tools(self) -> list[Tool]:
        return [*self.tools, *self.withheld]

    @property
    def asked_for(self) -> SourceInfo:
        """The source that owns the toolkit's name, and that converting again starts from."""
        return self.given or self.source

    @property
    def headline(self) -> list[Tool]:
        return [tool for tool in self.tools if tool.headline and tool.kind != "chain"]

    def counts(self) -> dict[str, int]:
        return {status: sum(tool.status == status for tool in self.tools) for status in STATUSES}

    @property
    def converted(self) -> bool:
        return self._working(VERIFIED) >= TOOLS_TO_CONVERT

    @property
    def converted_by_paper_rule(self) -> bool:
        return self._working(VERIFIED | {"ran"}) >= TOOLS_TO_CONVERT

    def _working(self, statuses: frozenset[Status]) -> int:
        # A chain only repeats the work of its steps.
        return sum(tool.status in statuses and tool.does_work and tool.kind != "chain" for tool in self.tools)
