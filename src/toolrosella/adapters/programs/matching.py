"""From the words of a command line to a tool and its arguments."""

import math
import re
from dataclasses import dataclass, field

from toolrosella.evidence.program import Argument, Program
from toolrosella.toolkit.model import Json, JsonObject

_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_CLASS_PATH = ("-cp", "-classpath", "--class-path")
_LAUNCHER_WORDS = 8


class Mismatch(Exception):
    """The line does not fit what is known of the program."""


@dataclass
class UnknownFlag(Mismatch):
    flag: str
    value: str | None  # what is joined to it
    following: list[str]

    def __str__(self) -> str:
        return f"it has the unknown option {self.flag}"


class ExtraWords(Mismatch):
    def __str__(self) -> str:
        return "it has more arguments than the usage text shows"


@dataclass
class WrongType(Mismatch):
    name: str

    def __str__(self) -> str:
        return f"its value for {self.name} is not of the documented type"


@dataclass
class ValueOfASwitch(Mismatch):
    name: str

    def __str__(self) -> str:
        return f"it gives a value to the switch {self.name}"


def invoked(words: list[str], programs: list[Program]) -> tuple[Program, list[str]] | None:
    """The program that a line runs, and the words after its name."""
    for place, word in enumerate(words[:_LAUNCHER_WORDS]):
        if place and (words[place - 1] in _CLASS_PATH or not _launches(words[:place])):
            continue
        rest = words[place + 1 :]
        named = [each for each in programs if each.is_spelled(word) and (not place or each.is_launcher(words[0]))]
        fitting = [each for each in named if _holds(rest, each.words)]
        if fitting:
            # Two scripts may have one name, in different folders.
            return max(fitting, key=lambda each: (len(each.words), word.endswith(each.name))), rest
    return None


def _launches(before: list[str]) -> bool:
    """Only the launcher's own options stand before the program. A word typed twice is a typo."""
    pairs = zip(before[1:], before, strict=False)
    return all(word.startswith("-") or previous in (*_CLASS_PATH, word) for word, previous in pairs)


def _holds(rest: list[str], subcommand: list[str]) -> bool:
    remaining = iter(rest)
    return all(word in remaining for word in subcommand)


def is_number(word: str) -> bool:
    return _NUMBER.fullmatch(word) is not None


def is_flag(word: str) -> bool:
    return len(word) > 1 and word[0] == "-" and not is_number(word) and " " not in word.partition("=")[0]


def arguments_of(program: Program, words: list[str]) -> JsonObject:
    """The arguments of the tool that mean what these words mean. Raises Mismatch."""
    return _Parser(program, list(words)).parse()


def texts_in(value: Json) -> list[str]:
    if isinstance(value, list):
        return [text for item in value for text in texts_in(item)]
    return [value] if isinstance(value, str) else []


@dataclass
class _Parser:
    program: Program
    rest: list[str]
    level: int = 0
    found: JsonObject = field(default_factory=dict)
    loose: list[str] = field(default_factory=list)

    def parse(self) -> JsonObject:
        while self.rest:
            word = self.rest.pop(0)
            if word == "--":
                self.loose, self.rest = self.loose + self.rest, []
            elif self._named(word) or is_flag(word):
                self._option(word)
            elif self.program.words[self.level : self.level + 1] == [word]:
                self._deal()
                self.level += 1
            else:
                self.loose.append(word)
        self._deal()
        return self.found

    def _named(self, flag: str) -> Argument | None:
        options = sorted(self.program.arguments, key=lambda argument: argument.level != self.level)
        exact = [option for option in options if flag in option.flags or (flag and flag == option.opposite)]
        if not exact and flag.startswith("--") and self.program.standard:
            exact = [option for option in options if any(whole.startswith(flag) for whole in option.flags)]
            return exact[0] if len(exact) == 1 else None
        return next(iter(exact), None)

    def _option(self, word: str) -> None:
        flag, equals, joined = word.partition("=")
        if option := self._named(flag):
            self._take(option, flag, joined if equals else None)
        elif not word.startswith("--") and (option := self._named(word[:2])):
            self._take(option, word[:2], word[2:] if option.count else None)
            if not option.count:
                self._option("-" + word[2:])
        else:
            raise UnknownFlag(flag, joined if equals else None, self.rest)

    def _take(self, option: Argument, flag: str, joined: str | None) -> None:
        if option.count == 0:
            if joined is not None:
                raise ValueOfASwitch(option.name)
            is_off = flag == option.opposite or option.opposite in option.flags
            count = int(self.found.get(option.name) or option.absent or 0) + 1
            self.found[option.name] = count if option.repeats else not is_off
            return
        words = [joined] if joined is not None else self._values(option)
        values = [_typed(option, word) for word in words]
        value = values if option.many else values[0] if values else True
        self.found[option.name] = [*self.found.get(option.name, option.kept), value] if option.repeats else value

    def _values(self, option: Argument) -> list[str]:
        if isinstance(option.count, int):
            if len(self.rest) < option.count:
                raise Mismatch(f"it gives no value for {option.flags[0]}")
            count = option.count
        else:
            count = next((place for place, word in enumerate(self.rest) if is_flag(word)), len(self.rest))
            count = min(count, 0 if option.joined else 1) if option.count == "?" else count
        values, self.rest = self.rest[:count], self.rest[count:]
        return values

    def _deal(self) -> None:
        """Share the loose words among the positional arguments, leaving enough for those that are required."""
        slots = [each for each in self.program.arguments if each.positional and each.level == self.level]
        for place, slot in enumerate(slots):
            spare = len(self.loose) - sum(map(_least, slots[place + 1 :]))
            most = slot.count if isinstance(slot.count, int) else 1 if slot.count == "?" else len(self.loose)
            count = min(most, len(self.loose), max(spare, _least(slot)))
            values, self.loose = [_typed(slot, word) for word in self.loose[:count]], self.loose[count:]
            if values:
                self.found[slot.name] = values if slot.many else values[0]
        if self.loose:
            raise ExtraWords


def _least(slot: Argument) -> int:
    return (slot.count if isinstance(slot.count, int) else 1) if slot.required else 0


def _typed(argument: Argument, word: str) -> Json:
    if argument.choices:
        return next((choice for choice in argument.choices if str(choice) == word), word)
    if argument.type == "truth":
        return bool(word)
    if argument.type == "string" or argument.role:
        return word
    if re.fullmatch(r"-?(?:0|[1-9]\d{0,14})", word) or (argument.type and re.fullmatch(r"[-+]?\d{1,18}", word)):
        return int(word)
    # Where the type is unknown, a number must be written back as it was given.
    if is_number(word) and math.isfinite(float(word)) and argument.type != "integer":
        exact = argument.type or (repr(float(word)) == word and not float(word).is_integer())
        return float(word) if exact else word
    if argument.type:
        raise WrongType(argument.name)
    return word
