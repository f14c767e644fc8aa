"""Calls made up by rule, for a program that no command line shows at work."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from toolrosella.adapters.programs.matching import texts_in
from toolrosella.adapters.programs.roles import looks_like_file
from toolrosella.adapters.programs.trials import CommandLine, PreparedRun
from toolrosella.evidence.made_up.files import InputFiles
from toolrosella.evidence.made_up.specimens import format_named_in, specimen
from toolrosella.evidence.made_up.values import is_not_tried, numbers
from toolrosella.evidence.program import STREAMS, Argument, Program
from toolrosella.guests.protocol.command_line import words_for
from toolrosella.guests.protocol.failure import Failure
from toolrosella.repository.names import plain_words
from toolrosella.toolkit.model import Json, JsonObject, Origin

ROUNDS = 4

_OUTPUT = "output.txt"


@dataclass(frozen=True)
class Proven:
    lines: list[CommandLine]
    written: list[str]  # by the last


def guesses(program: Program, inputs: InputFiles, proven: list[Proven]) -> Iterator[PreparedRun]:
    """`proven` are lines that have worked, of any program: their files are the likeliest to suit."""
    if is_not_tried("program", posixpath.basename(program.target)):
        return
    guesser, tried = _ArgumentGuesser(program, inputs, proven), []
    for attempt in range(ROUNDS):
        args = guesser.arguments(attempt)
        if args is not None and args not in tried:
            tried.append(args)
            try:
                line = CommandLine(program, words_for(program.as_binding(), args), args)
            except Failure:
                continue
            given = [text for value in args.values() for text in texts_in(value) if looks_like_file(text)]
            # What wrote one of its files, or an index beside one.
            makers = [each.lines for each in proven if any(name.startswith(tuple(given)) for name in each.written)]
            yield PreparedRun(
                [*(makers[0] if makers else []), line], Origin(kind="rule", file=program.file or program.name)
            )


def own_run(program: Program, inputs: InputFiles) -> PreparedRun | None:
    """An example program, started as it is beside its own files."""
    if not program.example or any(argument.required for argument in program.arguments):
        return None
    placed = [argument for argument in program.arguments if argument.role == "placed"]
    found = {each.name: inputs.locate(each.metavar, [program.folder or ""]) for each in placed}
    line = CommandLine(program, [], {name: file for name, file in found.items() if file})
    return PreparedRun([line], Origin(kind="example", file=program.file, line=1))


class _ArgumentGuesser:
    def __init__(self, program: Program, inputs: InputFiles, proven: list[Proven]) -> None:
        self._program, self._inputs = program, inputs
        self._proven = [each.lines[0] for each in proven]
        self._made = [name for each in proven if len(each.lines) == 1 for name in each.written[:8]]
        own = [argument for argument in program.arguments if argument.role not in STREAMS and argument.count != 0]
        # Research scripts seldom mark what they cannot do without.
        first_input = [each for each in own if each.role == "input" and each.default is None][:1]
        self._wanted = [each for each in own if each.required or each in first_input]
        self._outputs = [each for each in own if each.role == "output" and each.default is None and each.flags][:1]

    def arguments(self, attempt: int) -> JsonObject | None:
        args: JsonObject = {}
        for argument in [*self._wanted, *self._outputs]:
            values = self._values(argument)
            if not values:
                if argument.required:
                    return None
                continue
            unused = [value for value in values if not isinstance(value, str) or value not in args.values()] or values
            value = unused[min(attempt, len(unused) - 1)]
            if value == _OUTPUT:
                value = _output_like(args)
            if argument.many:
                value = [value] * (argument.count if isinstance(argument.count, int) else 1)
            args[argument.name] = [value] if argument.repeats else value
        return args

    def _values(self, argument: Argument) -> list[Json]:
        about = f"{argument.name} {argument.metavar} {argument.variable}"
        if argument.role == "output":
            return [_shown_name(argument) or ("results/" if re.search(r"(?i)dir|folder", about) else _OUTPUT)]
        if argument.default is not None and not isinstance(argument.default, list):
            return [argument.default]
        if argument.choices:
            return argument.choices
        documented = re.findall(r"(?:e\.g\.|for example|such as)[,:]? +['\"]?([^\s,;'\"()]+)", argument.help)
        seen, number = self._seen(argument), numbers(argument.name, argument.type != "number")[0]
        if argument.type in ("integer", "number"):
            return [*(word for word in documented if word.replace(".", "").isdecimal()), *seen, number]
        if argument.role:
            files = self._files(argument, about)
            return [*files[:1], *seen, *files[1:]] if _shown_name(argument) else [*seen, *files]
        if re.search(r"(?i)prefix|name|label|title", about):
            return [*documented, *seen, "result", *self._files(argument, about)]
        files = self._files(argument, about)
        is_data = re.search(r"(?i)\b(?:file|image|volume|table|data|index)\b|idx", f"{argument.help} {about}")
        return [*documented, *seen, *([*files, number] if is_data else [number, *files])]

    def _seen(self, argument: Argument) -> list[Json]:
        values = [line.args.get(argument.name) for line in self._proven]
        plain = [value for value in values if isinstance(value, str | int | float)]
        return list(dict.fromkeys(plain))[:2]

    def _files(self, argument: Argument, about: str) -> list[str]:
        suffix = format_named_in(plain_words(f"{about} {argument.help}"))
        name = _shown_name(argument) or (f"input.{suffix}" if suffix else "")
        alike = self._inputs.stand_ins(name, f"{about} {argument.help}") if name else []
        used = [text for line in self._proven for value in line.args.values() for text in texts_in(value)]
        uses = Counter(map(posixpath.basename, used))
        used = sorted(filter(self._inputs.exists, set(used)), key=lambda file: (-uses[posixpath.basename(file)], file))
        # One program of a set often writes the format that the others read.
        words = set(plain_words(about))
        made = [name for name in self._made if words.intersection(name.lower().split(".")[1:])]
        ranked = self._inputs.ranked(f"{about} {argument.help} {self._program.target}")
        # Files of one suffix would all fail alike.
        varied = {posixpath.splitext(file)[1] or file: file for file in reversed(ranked)}
        others = [file for file in ranked if file in varied.values()]
        if _shown_name(argument) and not name.endswith((".txt", ".dat")):
            used = others = []  # its format is known
        return list(dict.fromkeys([*alike[:2], *made[:1], *used[:2], *alike[2:], *others]))[:ROUNDS]


def _output_like(args: JsonObject) -> str:
    """Programs for images and the like choose their format by the suffix, and the input's is a likely one."""
    names = (posixpath.basename(text) for value in args.values() for text in texts_in(value) if looks_like_file(text))
    suffixes = next(names, "").partition(".")[2]
    return f"output.{suffixes}" if suffixes and specimen(f"x.{suffixes}") is None else _OUTPUT


def _shown_name(argument: Argument) -> str:
    return next(filter(looks_like_file, (part.strip("<>[]") for part in argument.metavar.split("|"))), "")
