"""A program and its arguments. A command tool's binding is a `Program` as JSON."""

import re
import unicodedata
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import Literal

import msgspec
from msgspec import field
from msgspec.structs import replace

from toolrosella.toolkit.model import Json, JsonObject, Record

Count = int | Literal["?", "*", "+"]
# "" where the program does not say; "truth" where it takes any text but the empty one for true, as `type=bool` does.
ValueType = Literal["", "string", "integer", "number", "truth"]
# "placed" is a file that the program opens by a fixed name; "stdin" is text, "source" and "sink" are redirections.
Role = Literal["", "input", "output", "placed", "stdin", "source", "sink"]
STREAMS: frozenset[Role] = frozenset({"stdin", "source", "sink"})


class Argument(Record, kw_only=True):
    """An option, or with no `flags` a positional argument."""

    name: str
    flags: list[str] = field(default_factory=list)  # the first is the one that is written
    count: Count = 1  # values after the flag; 0 for a switch
    repeats: bool = False  # the option may be given again, so its value is a list (for a switch, a number)
    joined: bool = False  # the value must touch the flag, as in --print=2
    opposite: str = ""  # the flag that turns a switch off; its own, if it is on until that is given
    sets: Json = None  # what a switch puts in its variable, where that is known
    # What holds without the flag, where that is known: a switch's state, a count's start, the items that a list keeps.
    absent: Json = None
    type: ValueType = ""
    choices: list[Json] = field(default_factory=list)
    required: bool = False
    default: Json = None
    help: str = ""
    metavar: str = ""  # how the usage text shows its value; for a placed file, its name
    role: Role = ""
    level: int = 0  # how many words of the subcommand stand before it
    variable: str = ""  # its name in the program's own code

    @property
    def positional(self) -> bool:
        return not self.flags and self.role not in STREAMS and self.role != "placed"

    @property
    def many(self) -> bool:
        return self.count not in (0, 1, "?")

    @property
    def kept(self) -> list[Json]:
        """The items that stay in a list, whatever is given."""
        return self.absent if isinstance(self.absent, list) else []


class Program(Record, kw_only=True):
    """One thing to run: a program, or one of its subcommands."""

    name: str
    # {toolkit}, {package} and {python} are as in a WorkerSpec; {source} is a private, writable copy of the repository.
    command: list[str]
    words: list[str] = field(default_factory=list)  # the subcommand
    arguments: list[Argument] = field(default_factory=list)
    described: bool = False  # `arguments` is known, so the program is not asked for its help
    help_is_known: bool = False  # `documentation` is its help, so it need not be asked for that either
    folder: str | None = None  # where in the private copy it runs; None for the work folder
    tree: str = "source"  # the folder of the toolkit that the private copy is made from
    spellings: list[str] = field(default_factory=list)  # globs for the base name by which command lines call it
    launchers: list[str] = field(default_factory=list)  # globs for words that may stand before it, such as "java"
    typed: list[str] = field(default_factory=list)  # how its users start it, if not by its name alone
    example: bool = False  # it is itself an example, so a run with no arguments is its authors' own
    standard: bool = False  # its parser understands `--` and `--flag=value`
    file_prefixes: str = ""  # characters that make its parser read more arguments from a file
    reads_stdin: bool = True
    summary: str = ""
    documentation: str = ""
    file: str = ""
    shell: list[str] = field(default_factory=list)  # arguments that reading the code shows to reach a shell
    evaluates: list[str] = field(default_factory=list)
    load_error: str = ""

    @property
    def target(self) -> str:
        return " ".join([self.name, *self.words])

    def is_spelled(self, word: str) -> bool:
        base = PurePosixPath(word).name.lower()
        return base == PurePosixPath(self.name).name.lower() or _matches(base, self.spellings)

    def is_launcher(self, word: str) -> bool:
        return _matches(PurePosixPath(word).name.lower(), self.launchers)

    def argument(self, name: str) -> Argument:
        return next(argument for argument in self.arguments if argument.name == name)

    def name_of(self, role: Role) -> str:
        """That of its first argument with this role, if it has one."""
        return next((argument.name for argument in self.arguments if argument.role == role), "")

    def as_binding(self) -> JsonObject:
        binding: JsonObject = msgspec.to_builtins(replace(self, documentation="", summary=""))
        for argument in binding.get("arguments", ()):
            argument.pop("help", None)
        return binding

    @classmethod
    def from_binding(cls, binding: JsonObject) -> "Program":
        return msgspec.convert(binding, cls)


def _matches(word: str, globs: list[str]) -> bool:
    return any(fnmatchcase(word, glob.lower()) for glob in globs)


def identifier(text: str) -> str:
    """A parameter's name for a flag or a placeholder: `--min-len` is min_len, `<in.fa>` is in_fa."""
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    name = re.sub(r"\W+", "_", plain).strip("_")[:60]
    if not name:
        return "argument"
    return f"option_{name}" if name[0].isdigit() else name


def option_name(flags: list[str]) -> str:
    return identifier(next((flag for flag in flags if flag.startswith("--")), max(flags, key=len)))


def distinctly_named(arguments: list[Argument]) -> list[Argument]:
    taken: set[str] = set()
    named = []
    for argument in arguments:
        name, number = argument.name, 1
        while name in taken:
            number += 1
            name = f"{argument.name}_{number}"
        taken.add(name)
        named.append(replace(argument, name=name))
    return named
