"""A section of a guide, as it is indexed and served."""

from typing import Literal

from msgspec import field

from toolrosella.toolkit.model import Record

Outcome = Literal["ran", "ran in part", "failed", "not run", "not recorded"]


class Code(Record, kw_only=True):
    code: str
    outcome: Outcome
    language: str = ""


class GuideSection(Record, kw_only=True):
    file: str
    line: int
    title: str  # of its file
    heading: str = ""
    parts: list[str | Code] = field(default_factory=list)  # prose and code, in their order
    tools: list[str] = field(default_factory=list)  # the names of those that its code calls

    @property
    def name(self) -> str:
        return f"{self.file}#{self.line}"

    @property
    def prose(self) -> str:
        return "\n".join(part for part in self.parts if isinstance(part, str))

    @property
    def blocks(self) -> list[Code]:
        return [part for part in self.parts if isinstance(part, Code)]
