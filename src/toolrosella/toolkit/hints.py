"""The editable file that steers a conversion, and the one door through which rules, models and people help."""

import hashlib
import json
import re
import tomllib
from collections.abc import Collection
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct, field

from toolrosella.errors import UsageError
from toolrosella.text import read_users_file
from toolrosella.toolkit.model import Step

Author = Literal["user", "rule", "model"]
MAX_HINTS_BYTES = 8 << 20
REPOSITORY_FILE = "toolrosella.toml"
WHOLE_TOOLKIT = "*"  # as the target of a description


class _Strict(Struct, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """A misspelt hint must be an error, not a hint that silently does nothing."""


class Example(_Strict, kw_only=True):
    """Code that is traced as evidence, and never served."""

    code: str
    language: str = "python"
    by: Author = "user"

    @property
    def file_name(self) -> str:
        """What its samples give as their origin."""
        return f"hint-{hashlib.sha256(self.code.encode()).hexdigest()[:8]}"


class Description(_Strict, kw_only=True):
    target: str
    text: str
    by: Author = "user"


class Chain(_Strict, kw_only=True):
    """Steps to offer as one tool. `parameters` maps each of its own to "STEP_NUMBER.ARGUMENT", counted from 1."""

    name: str
    description: str
    steps: list[Step]
    parameters: dict[str, str] = field(default_factory=dict)
    by: Author = "user"


class Function(_Strict, kw_only=True):
    """Code that defines the function `name`, which is served as a tool of its writer's."""

    name: str
    code: str
    language: Literal["python", "r"] = "python"
    description: str = ""
    parameters: dict[str, str] = field(default_factory=dict)  # the kind of value that each takes, or "" for any
    required: list[str] = field(default_factory=list)
    example: str = "{}"  # its arguments, as JSON
    by: Author = "user"


class Patch(_Strict, kw_only=True):
    """A change to a file of the private copy: `old`, which occurs there once, becomes `new`."""

    file: str
    old: str
    new: str
    by: Author = "user"


class Hints(_Strict, kw_only=True):
    python: str = ""
    as_of: str = ""  # resolve packages as of this ISO date; "today" overrides the commit's
    subfolder: str = ""
    project: Literal["", "source", "wheel", "conda", "path"] = ""  # where the project itself is installed from
    packages: list[str] = field(default_factory=list)
    together_with: list[str] = field(default_factory=list, name="with")  # more libraries, for code to import
    pins: list[str] = field(default_factory=list)
    relax: list[str] = field(default_factory=list)  # declared requirements whose versions are ignored
    drop: list[str] = field(default_factory=list)  # declared requirements that are left out
    extras: list[str] = field(default_factory=list)
    build_packages: list[str] = field(default_factory=list)
    conda: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    import_roots: list[str] = field(default_factory=list)
    as_written: bool = False  # no rule translates or mends the source
    patches: list[Patch] = field(default_factory=list)
    evidence: str = ""  # a source to take docs, examples and tests from, where this one has none
    skip: list[str] = field(default_factory=list)  # globs of evidence files not to run
    names: dict[str, str] = field(default_factory=dict)  # target -> tool name
    promote: list[str] = field(default_factory=list)  # targets to list first
    hide: list[str] = field(default_factory=list)  # targets not to serve
    only: list[str] = field(default_factory=list)  # the targets to serve, with no way to any other
    examples: list[Example] = field(default_factory=list)
    descriptions: list[Description] = field(default_factory=list)
    chains: list[Chain] = field(default_factory=list)
    functions: list[Function] = field(default_factory=list)

    def plus(self, more: "Hints") -> "Hints":
        """Lists and tables are joined; for a single value, and for `only`, `more` wins."""
        merged = {}
        for name in self.__struct_fields__:
            mine, theirs = getattr(self, name), getattr(more, name)
            if isinstance(mine, list) and name != "only":
                merged[name] = mine + [item for item in theirs if item not in mine]
            else:
                merged[name] = mine | theirs if isinstance(mine, dict) else theirs or mine
        return msgspec.structs.replace(self, **merged)

    def without(self, base: "Hints") -> "Hints":
        """What these add to `base`."""
        own: dict[str, Any] = {}
        for name in self.__struct_fields__:
            mine, theirs = getattr(self, name), getattr(base, name)
            if isinstance(mine, list) and name != "only":
                own[name] = [item for item in mine if item not in theirs]
            elif isinstance(mine, dict):
                own[name] = {key: value for key, value in mine.items() if theirs.get(key) != value}
            elif mine != theirs:
                own[name] = mine
        return Hints(**own)

    def reset(self, keys: Collection[str], to: "Hints") -> "Hints":
        """With these keys as they are in `to`."""
        fields = dict(zip(self.__struct_encode_fields__, self.__struct_fields__, strict=True))
        if unknown := [key for key in keys if key not in fields]:
            raise UsageError(f"{unknown[0]!r} is no hint.", f"The hints are: {', '.join(fields)}.")
        return msgspec.structs.replace(self, **{fields[key]: getattr(to, fields[key]) for key in keys})

    def for_environment(self) -> "Hints":
        """Only the hints that an environment depends on: while these are equal, it need not be rebuilt."""
        return msgspec.structs.replace(
            self, skip=[], names={}, promote=[], hide=[], only=[], examples=[], descriptions=[], chains=[], functions=[]
        )

    def for_text(self) -> "Hints":
        """Only those that change the files of the private copy."""
        return Hints(as_written=self.as_written, patches=self.patches)

    def for_source(self) -> "Hints":
        """Only those that a code report depends on."""
        return self.for_text().plus(Hints(subfolder=self.subfolder, import_roots=self.import_roots))

    def in_brief(self) -> str:
        return ", ".join(f"{key} = {json.dumps(value)}" for key, value in msgspec.to_builtins(self).items())


class Fix(Struct, kw_only=True):
    """A change to the hints, and the reason for it in one sentence."""

    reason: str
    hints: Hints


def read_hints(path: Path) -> Hints:
    text = read_users_file(
        path,
        MAX_HINTS_BYTES,
        called=f"the hints file {path}",
        if_unreadable="Check the path.",
        if_too_large="Keep data out of the hints file.",
    )
    return parse_hints(text, str(path))


def parse_hints(text: str, path: str, table: tuple[str, ...] = ()) -> Hints:
    """`table` leads to them, in a file that holds more."""
    try:
        data = tomllib.loads(text)
        for key in table:
            data = data.get(key, {}) if isinstance(data, dict) else {}
        return msgspec.convert(_steps_from_text(data) if isinstance(data, dict) else data, Hints)
    except (msgspec.ValidationError, msgspec.DecodeError) as error:
        known = ", ".join(Hints.__struct_encode_fields__)
        line = _line_of(str(error), text, max(text.find(".".join(table)), 0))
        raise UsageError(f"{path}, line {line}: {error}.", f"The hints are: {known}.") from None
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path} is not valid TOML: {error}.", "Mend that line and try again.") from None


def hints_as_toml(hints: Hints) -> str:
    import tomlkit

    data = msgspec.to_builtins(hints)
    for example in (*data.get("examples", ()), *data.get("functions", ())):
        example["code"] = tomlkit.string(example["code"], multiline=not example["code"].startswith("\n"))
    for chain in data.get("chains", ()):
        chain["steps"] = msgspec.json.encode(chain["steps"]).decode()
    return "# Edit, then convert again. docs/hints.md lists the keys.\n" + tomlkit.dumps(data)


def _steps_from_text(data: dict[str, object]) -> dict[str, object]:
    """A chain's steps may be JSON text, since TOML has no null."""
    chains = data.get("chains")
    for chain in chains if isinstance(chains, list) else ():
        if isinstance(chain, dict) and isinstance(chain.get("steps"), str):
            chain["steps"] = msgspec.json.decode(chain["steps"])
    return data


def _line_of(message: str, text: str, offset: int) -> int:
    """The line of the key that a validation message names, found by walking down its path."""
    location = message.partition(" - at `$")[2]
    parts = re.findall(r"\.(\w+)(?:\[(\d+)\])?", location)
    parts += [(key, "") for key in re.findall(r"unknown field `([^`]+)`", message)]
    for key, index in parts:
        found = list(
            re.compile(rf"""^[ \t\[]*(?:tool\.toolrosella\.)?["']?{re.escape(key)}\b""", re.MULTILINE).finditer(
                text, offset
            )
        )
        if found:
            offset = found[min(int(index or 0), len(found) - 1)].start()
    return text.count("\n", 0, offset) + 1
