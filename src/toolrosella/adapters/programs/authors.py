"""The authors' command lines as trials: their files found, their pipes made into steps, their checks kept."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from toolrosella.adapters.programs.lines import CommandFile
from toolrosella.adapters.programs.lines.documents import prose_before, shown_file
from toolrosella.adapters.programs.lines.shell import Command, is_placeholder
from toolrosella.adapters.programs.matching import Mismatch, arguments_of, invoked, texts_in
from toolrosella.adapters.programs.roles import looks_like_file
from toolrosella.adapters.programs.trials import CommandLine, PreparedRun
from toolrosella.evidence.made_up.files import InputFiles
from toolrosella.evidence.made_up.specimens import same_format
from toolrosella.evidence.program import Program
from toolrosella.repository.names import looks_like_output
from toolrosella.toolkit.model import NOT_THE_AUTHORS, JsonObject, Origin

MAX_STEPS = 5
STAND_IN_ROUNDS = 3  # two of the repository's files, and a made-up one

_CHECKERS = frozenset({"grep", "diff", "cmp"})
_ABOUT_ITSELF = frozenset({"-h", "--help", "-help", "--version", "-version", "help"})
_PIPE_FILE = "piped.txt"


@dataclass(frozen=True)
class ShownLine:
    """One command line, and the ways to try it: as it is written, then with stand-ins for files that are missing."""

    program: Program
    origin: Origin
    trials: list[PreparedRun]
    reason: str = ""  # why there is none


@dataclass(frozen=True)
class _LineChain:
    lines: list[CommandLine]
    made_up: bool = False


def lines_shown(script: CommandFile, programs: list[Program], inputs: InputFiles) -> list[ShownLine]:
    """A script is read once for each way of filling in its missing files, so that its lines agree with each other."""
    readings = [list(_ScriptReader(script, programs, inputs, choice).read()) for choice in range(-1, STAND_IN_ROUNDS)]
    shown = []
    for ways in zip(*readings, strict=True):
        trials = [trial for way in ways for trial in way.trials]
        distinct = [trial for place, trial in enumerate(trials) if trial.lines not in [t.lines for t in trials[:place]]]
        shown.append(replace(ways[-1], trials=distinct))
    return shown


@dataclass
class _ScriptReader:
    script: CommandFile
    programs: list[Program]
    inputs: InputFiles
    choice: int  # which stand-in is taken for a missing file; -1 for none
    folder: str = ""  # where `cd` has led
    written: dict[str, str] = field(default_factory=dict)  # name -> kept file, for what `echo` and `cat` wrote
    makers: dict[str, _LineChain] = field(default_factory=dict)  # name -> the lines that write that file
    earlier: _LineChain | None = None  # the last line of any program
    # Of the line being read:
    needs: list[_LineChain] = field(default_factory=list)
    made_up: bool = False
    lacking: str = ""

    def read(self) -> Iterator[ShownLine]:
        commands = self.script.commands
        for place, command in enumerate(commands):
            found = invoked(command.words, self.programs)
            if not found:
                self._other(command)
            elif not _ABOUT_ITSELF.intersection(found[1]) and not self.script.only_mentions(command, found[0]):
                yield self._shown(*found, place)

    def _other(self, command: Command) -> None:
        if command.words[0] == "cd" and len(command.words) == 2:
            self.folder = self._locate(command.words[1]) or ""
        elif command.sink and (text := _text_from(command)) is not None and not command.appends:
            self.written[command.sink] = self.inputs.keep_text(command.sink, text)

    def _shown(self, program: Program, words: list[str], place: int) -> ShownLine:
        command = self.script.commands[place]
        origin = Origin(kind=self.script.kind, file=self.script.file, line=command.line)
        self.needs, self.made_up, self.lacking = [], False, ""
        previous, self.earlier = self.earlier, None
        try:
            line = self._line(program, words, place, previous)
        except Mismatch as mismatch:
            return ShownLine(program, origin, [], str(mismatch))
        if self.lacking:
            return ShownLine(program, origin, [], f"it needs {self.lacking}, which the repository lacks")
        self.earlier = chain = _joined(self.needs, line, self.made_up)
        for name in (text for value in line.args.values() for text in texts_in(value)):
            if looks_like_file(name) and self._is_new(name, line):
                self.makers[name] = chain
        chains = [chain]
        if previous and previous not in self.needs and _share_a_word(previous.lines[-1], line):
            chains.append(_joined([previous, *self.needs], line, self.made_up))  # such as an index made beforehand
        context = prose_before(self.script.document, command.line) if self.script.document else ""
        trials = [
            PreparedRun(each.lines, _credited(origin, each.made_up), self._checks(place), context)
            for each in chains
            if len(each.lines) <= MAX_STEPS
        ]
        return ShownLine(program, origin, trials, "" if trials else "it depends on too many other lines")

    def _line(self, program: Program, words: list[str], place: int, previous: _LineChain | None) -> CommandLine:
        command = self.script.commands[place]
        if unknown := next(filter(is_placeholder, words), None):
            if not all(looks_like_file(word.strip("<>{}")) for word in words if is_placeholder(word)):
                raise Mismatch(f"it has the placeholder {unknown}")
            words, self.made_up = [word.strip("<>{}") if is_placeholder(word) else word for word in words], True
        names = {
            text: self._file(text, program.argument(name).role, name, command)
            for name, value in arguments_of(program, words).items()
            for text in texts_in(value)
            if not program.argument(name).choices
        }
        words = [_renamed(word, names) for word in words]
        args = arguments_of(program, words) | self._streams(program, place, previous)
        if missing := [each.name for each in program.arguments if each.required and each.name not in args]:
            raise Mismatch(f"it does not give {missing[0]}")
        return CommandLine(program, words, args)

    def _streams(self, program: Program, place: int, previous: _LineChain | None) -> JsonObject:
        command, before = self.script.commands[place], self.script.commands[place - 1]
        text, source = command.text, command.source and self._file(command.source, "input", "stdin", command)
        if command.piped and previous and invoked(before.words, self.programs):
            source = f"{len(previous.lines)}-{_PIPE_FILE}"
            self.needs.append(_with_sink(previous, source))
        elif command.piped and before.words[0] == "cat" and len(before.words) == 2:
            source = self._file(before.words[1], "input", "stdin", command)
        elif command.piped and (text := _text_from(before)) is None:
            raise Mismatch(f"it reads the output of {before.words[0]}")
        if (text is not None or source) and not program.name_of("stdin"):
            raise Mismatch("it has standard input, which the program does not read")
        is_kept = looks_like_file(command.sink) and not is_placeholder(command.sink)
        sink = self._file(command.sink, "output", "stdout", command) if is_kept else ""
        given = {"stdin": text, "source": source or None, "sink": sink or None}
        return {each.name: given[each.role] for each in program.arguments if given.get(each.role) is not None}

    def _file(self, word: str, role: str, parameter: str, command: Command) -> str:
        """The name to use for a word, if it is that of a file."""
        if role == "output":
            return self._output(word)
        if word in self.makers:
            self.needs.append(self.makers[word])
            return word
        if found := self.written.get(word) or self._locate(word):
            return found if role or looks_like_file(word) or "/" in word else word
        if role != "input" and (looks_like_output(word) or not looks_like_file(word)):
            return self._output(word) if looks_like_file(word) else word
        if found := self.inputs.elsewhere(word):
            return found
        if shown := shown_file(self.script.document, word, command.line):
            return self.inputs.keep_text(word, shown)
        return self._stand_in(word, role, parameter)

    def _stand_in(self, word: str, role: str, parameter: str) -> str:
        made = [name for name in self.makers if same_format(word, name)][:1]
        if self.choice >= 0 and (stand_ins := [*self.inputs.stand_ins(word, parameter), *made]):
            chosen, self.made_up = stand_ins[min(self.choice, len(stand_ins) - 1)], True
            self.needs += [self.makers[chosen]] if chosen in made else []
            return chosen
        if is_placeholder(word) or (role == "input" and looks_like_file(word)):
            self.lacking = word
        return word

    def _output(self, word: str) -> str:
        is_outside = word.startswith(("/", "~", "..")) and not word.startswith("/dev/")
        return posixpath.basename(word.rstrip("/")) if is_outside else word

    def _is_new(self, name: str, line: CommandLine) -> bool:
        roles = {line.program.argument(key).role for key, value in line.args.items() if name in texts_in(value)}
        return bool(roles & {"output", "sink"}) or (looks_like_output(name) and not self._locate(name))

    def _locate(self, word: str) -> str:
        own = posixpath.dirname(self.script.file)
        # Lines are typed where their file is, at the top, or in a build folder just below it.
        return self.inputs.locate(word, [self.folder, own, "", "build"] if self.folder else [own, "", "build"])

    def _checks(self, place: int) -> list[JsonObject]:
        checks: list[JsonObject] = []
        for offset, command in enumerate(self.script.commands[place + 1 : place + 12]):
            if invoked(command.words, self.programs):
                break
            if command.words[0] in _CHECKERS and not (command.piped and offset):
                words = [word if word in self.makers else self._locate(word) or word for word in command.words[1:]]
                checks.append({"words": [command.words[0], *words], "piped": command.piped})
        # In a document, `grep` picks out what is of interest and asserts nothing.
        return [] if self.script.document else checks


def _joined(needs: list[_LineChain], line: CommandLine, made_up: bool) -> _LineChain:
    lines = [each for chain in needs for each in chain.lines]
    distinct = [each for place, each in enumerate(lines) if each not in lines[:place]]
    return _LineChain([*distinct, line], made_up or any(chain.made_up for chain in needs))


def _with_sink(chain: _LineChain, name: str) -> _LineChain:
    *before, last = chain.lines
    return replace(chain, lines=[*before, replace(last, args=last.args | {last.program.name_of("sink"): name})])


def _share_a_word(first: CommandLine, second: CommandLine) -> bool:
    names = {word for word in first.words if not word.startswith("-")}
    return first.program != second.program and bool(names.intersection(second.words))


def _credited(origin: Origin, made_up: bool) -> Origin:
    keeps_credit = not made_up or origin.kind in NOT_THE_AUTHORS
    return origin if keeps_credit else Origin(kind="rule", file=origin.file, line=origin.line)


def _renamed(word: str, names: dict[str, str]) -> str:
    flag, equals, value = word.partition("=")
    return flag + equals + names.get(value, value) if word.startswith("-") and equals else names.get(word, word)


def _text_from(command: Command) -> str | None:
    """What `echo`, `printf` or `cat` with a here-document prints."""
    name, *words = command.words
    if any(map(is_placeholder, words)):
        return None
    if name == "cat" and not words:
        return command.text
    if name == "echo":
        text = " ".join(word for word in words if word not in ("-e", "-n")) + "\n"
        return _unescaped(text) if "-e" in words else text
    return _unescaped(words[0]) if name == "printf" and len(words) == 1 else None


def _unescaped(text: str) -> str:
    return re.sub(r"\\([nt\\])", lambda escape: {"n": "\n", "t": "\t"}.get(escape[1], "\\"), text)
