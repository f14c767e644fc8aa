"""What the guest's survey wrote down."""

from dataclasses import dataclass, field
from typing import Literal

import msgspec

from toolrosella.toolkit.findings import Parameter


class _Line(msgspec.Struct, kw_only=True, tag_field="is", tag=str.lower):
    pass


class FoundCallable(_Line, kw_only=True, tag="thing"):
    identity: str
    kind: Literal["function", "constructor", "method"]
    doc: str = ""
    more_docs: list[str] = []  # of a class: its constructor's and its parents'
    comments: str = ""
    module: str = ""
    line: int = 0
    parameters: list[Parameter] | None = None
    returns: str = ""
    needs_self: bool = True
    compiled: bool = False
    trivial: bool = False
    network: bool = False
    processes: bool = False
    synonyms: list[str] = []
    bases: list[str] = []  # the library's own classes in its MRO, itself first
    abstract: bool = False
    choices: list[str] | None = None  # of an enumeration


class Path(_Line, kw_only=True):
    path: str
    identity: str
    export: Literal["", "listed", "unlisted", "used"]  # by its module's `__all__`, or by the repository's examples


class Class(_Line, kw_only=True):
    name: str
    defines: set[str]
    methods: dict[str, FoundCallable]


class Begun(_Line, kw_only=True):
    module: str
    spent: float


class Failed(_Line, kw_only=True):
    module: str
    message: str
    log: str = ""


class Left(_Line, kw_only=True):
    module: str


class End(_Line):
    pass


LINES = msgspec.json.Decoder(FoundCallable | Path | Class | Begun | Failed | Left | End)


@dataclass
class Inventory:
    things: dict[str, FoundCallable] = field(default_factory=dict)
    paths: dict[str, list[Path]] = field(default_factory=dict)  # by identity
    classes: dict[str, Class] = field(default_factory=dict)
    begun: list[Begun] = field(default_factory=list)
    failed: list[Failed] = field(default_factory=list)
    left: list[str] = field(default_factory=list)
    ended: bool = False

    def add(self, line: _Line) -> None:
        match line:
            case FoundCallable():
                self.things.setdefault(line.identity, line)
            case Path():
                self.paths.setdefault(line.identity, []).append(line)
            case Class():
                self.classes.setdefault(line.name, line)
            case Begun():
                self.begun.append(line)
            case Failed():
                self.failed.append(line)
            case Left():
                self.left.append(line.module)
            case End():
                self.ended = True
