"""What a search finds."""

from msgspec import Struct, field

from toolrosella.toolkit.model import JsonObject


class Need(Struct):
    """One capability that a request calls for, and the phrases to search it by."""

    task: str
    topics: list[str]


class Structure(Struct, kw_only=True):
    """What a repository's files show. None means unknown: GitHub listed only some of them."""

    code: bool | None
    dependencies: bool | None
    instructions: bool | None
    evidence: bool | None  # tests, examples or notebooks, from which tools are verified
    license: bool | None

    @property
    def completeness(self) -> float:
        marks = (self.code, self.dependencies, self.instructions, self.evidence, self.license)
        return sum(0.5 if mark is None else mark for mark in marks) / len(marks)

    @property
    def usable(self) -> bool:
        """It has code, and something that shows how to run it."""
        return self.code is not False and (self.dependencies, self.instructions, self.evidence) != (False,) * 3


class Assessment(Struct, kw_only=True):
    name: str  # owner/repo
    source: str  # for `convert`
    description: str = ""
    stars: int = 0
    language: str = ""
    license: str = ""
    archived: bool = False
    topics: list[str] = field(default_factory=list)
    structure: Structure | None = None  # only the best candidates are looked into
    relevance: float = 0.0
    covers: list[int] = field(default_factory=list)  # the needs that it meets, counted from 0
    reason: str = ""
    judged_by: str = "keywords"  # or "model"
    score: float = 0.0
    toolkit: str = ""  # its name in the store, if it is already converted


class Choice(Struct, kw_only=True):
    """What to convert for some of the needs, and what to try if that fails."""

    tasks: list[str]
    source: str
    alternatives: list[str] = field(default_factory=list)


class Search(Struct, kw_only=True):
    query: str
    tools: list[JsonObject] = field(default_factory=list)  # already in the store
    chosen: list[Choice] = field(default_factory=list)
    topics: list[str] = field(default_factory=list)  # empty if the query named its repository
    repositories: list[Assessment] = field(default_factory=list)  # best first
    notes: list[str] = field(default_factory=list)
    usage: dict[str, int] = field(default_factory=dict)
