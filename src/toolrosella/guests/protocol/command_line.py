"""Typed arguments as a list of words. No value can become an option, or move another value out of its place."""

import os
import re
import sys
from decimal import Decimal
from typing import Any, Dict, FrozenSet, List, NamedTuple, Optional

from . import GUESTS
from .failure import invalid

Json = Dict[str, Any]

MAX_WORD_BYTES = 100_000  # Linux refuses words of 128 KiB
NOT_WORDS = ("placed", "stdin", "source", "sink")

_NOT_EMPTY = "{} cannot be empty: the program would use its default instead. Give at least one value."
_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")


def words_for(binding: Json, args: Json) -> List[str]:
    """All that follows the program's name. `binding` is a `commands.Program`."""
    arguments = [each for each in binding.get("arguments", ()) if each.get("role") not in NOT_WORDS]
    subcommand = binding.get("words", [])
    words: List[str] = []
    for level in range(len(subcommand) + 1):
        here = [each for each in arguments if each.get("level", 0) == level]
        words += _Level(binding, here, args).words(last=level == len(subcommand)) + subcommand[level : level + 1]
    return words


def text_of(name: str, value: Any) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    if not isinstance(value, (str, int, float)):
        raise invalid(f"{name} takes text or a number, not {type(value).__name__}.")
    text = str(value)
    if "\0" in text:
        raise invalid(f"{name} holds a zero byte, which no program can be given.")
    if len(text.encode("utf-8", "replace")) > MAX_WORD_BYTES:
        raise invalid(f"{name} is longer than the {MAX_WORD_BYTES:,} bytes that fit on a command line. Pass a file.")
    return text


class _Level:
    """The arguments between two words of a subcommand."""

    def __init__(self, binding: Json, arguments: List[Json], args: Json) -> None:
        self.arguments, self.args = arguments, args
        self.standard = binding.get("standard", False)
        self.file_prefixes = tuple(binding.get("file_prefixes", ""))
        self.has_digit_flags = any(flag[1:2].isdigit() for each in arguments for flag in each.get("flags", ()))

    def words(self, last: bool) -> List[str]:
        given = [each for each in self.arguments if each.get("flags") and self.args.get(each["name"]) is not None]
        _check_agreement(given, self.args)
        # An option with an open number of values would swallow what follows it.
        given.sort(key=lambda option: not self._is_open(option))
        options = [word for option in given for word in self._option(option, self.args[option["name"]])]
        swallows = bool(given) and self._is_open(given[-1])
        loose = self._positionals(shielded=self.standard and last)
        if self.standard and last and loose and (swallows or any(map(self._reads_as_option, loose))):
            return options + ["--"] + loose
        return loose + options if swallows else options + loose

    def _is_open(self, option: Json) -> bool:
        may_take_one = option.get("count") == "?" and (self.args[option["name"]] is True or not option.get("joined"))
        return may_take_one or option.get("count") in ("*", "+")

    def _option(self, option: Json, value: Any) -> List[str]:
        if option.get("count", 1) == 0:
            return _counted(option, value) if option.get("repeats") else _switched(option, value)
        each_time = _added(option, value if isinstance(value, list) else [value]) if option.get("repeats") else [value]
        return [word for item in each_time for word in self._once(option, item)]

    def _once(self, option: Json, value: Any) -> List[str]:
        flag, count = option["flags"][0], option.get("count", 1)
        if count == "?" and isinstance(value, bool):
            return [flag] if value else []
        texts = self._texts(option, value)
        must_join = option.get("joined") or (self.standard and len(texts) == 1 and self._reads_as_option(texts[0]))
        if must_join and len(texts) == 1 and (texts[0] or len(flag) > 2):
            return [flag + ("=" if len(flag) > 2 else "") + texts[0]]
        return [flag] + [self._checked(option, text) for text in texts] if texts or count == "*" else []

    def _positionals(self, shielded: bool) -> List[str]:
        words: List[str] = []
        skipped: List[Json] = []
        for slot in (each for each in self.arguments if not each.get("flags")):
            value = self.args.get(slot["name"])
            if value == [] and slot.get("default"):
                raise invalid(_NOT_EMPTY.format(slot["name"]))
            if value is None or value == []:
                if slot.get("required"):
                    raise invalid(f"{slot['name']} is required.")
                skipped.append(slot)
                continue
            if not slot.get("required"):
                words += [_default_of(earlier, slot) for earlier in skipped]
            skipped = []
            words += [self._checked(slot, text, shielded) for text in self._texts(slot, value)]
        return words

    def _texts(self, argument: Json, value: Any) -> List[str]:
        name, count = argument["name"], argument.get("count", 1)
        items = value if isinstance(value, list) and count not in (1, "?") else [value]
        if isinstance(count, int) and len(items) != count:
            raise invalid(f"{name} takes {count} values, and was given {len(items)}.")
        if argument.get("type") == "truth":
            return ["True" if item else "" for item in items]
        return [_fitting(argument, item) for item in items]

    def _reads_as_option(self, text: str) -> bool:
        if not text.startswith("-") or text == "-":
            return False
        # Standard parsers disagree on what a negative number is, and can all be told that it is a value.
        return bool(self.standard) or self.has_digit_flags or not _NUMBER.fullmatch(text)

    def _checked(self, argument: Json, text: str, shielded: bool = False) -> str:
        follows_its_flag = argument.get("count", 1) == 1 and "flags" in argument
        is_number = _NUMBER.fullmatch(text) and (follows_its_flag or not self.has_digit_flags)
        if text.startswith(self.file_prefixes) or (self._reads_as_option(text) and not shielded and not is_number):
            raise invalid(
                f"The program would read {text[:40]!r}, given for {argument['name']}, as an option. "
                f"Use the parameter for that option, or write a file's name as ./{text[:40]}"
            )
        return text


def _switched(option: Json, value: Any) -> List[str]:
    name, flag, opposite = option["name"], option["flags"][0], option.get("opposite")
    if not isinstance(value, bool):
        raise invalid(f"{name} is a switch: give true or false.")
    if value:
        return [] if option.get("absent") and opposite in (None, flag) else [flag]
    if option.get("absent") and not opposite:
        raise invalid(
            f"{name} cannot be false: it is on unless another option replaces it, and {flag} only turns it on. "
            "Leave it out, or change the default in the program and convert again."
        )
    return [opposite] if opposite else []


def _counted(option: Json, value: Any) -> List[str]:
    start = option.get("absent") or 0
    if not isinstance(value, int) or not start <= value <= start + 20:
        raise invalid(f"{option['name']} is a count: give a whole number from {start} to {start + 20}.")
    if value == 0 and option.get("default"):
        raise invalid(f"{option['name']} cannot be 0: the program would use its default instead.")
    return [option["flags"][0]] * (value - start)


def _added(option: Json, items: List[Any]) -> List[Any]:
    """Those that follow what the program keeps in its list."""
    name, kept = option["name"], option.get("absent") or []
    if items[: len(kept)] != kept:
        raise invalid(
            f"The program adds {name} to its default, {kept}, and cannot be run without that. "
            "Give a list that starts with those values, or change the default in the program and convert again."
        )
    if not items and option.get("default"):
        raise invalid(_NOT_EMPTY.format(name))
    return items[len(kept) :]


def _check_agreement(options: List[Json], args: Json) -> None:
    """Of two switches for one variable, the program would obey only the later."""
    switches = [each for each in options if each.get("count") == 0 and not each.get("repeats")]
    for one, other in ((one, other) for one in switches for other in switches if one is not other):
        first, second = args[one["name"]], args[other["name"]]
        shares_variable = "sets" in one and "sets" in other and one.get("variable") == other.get("variable")
        are_opposites = one.get("opposite") in other["flags"] and first is second
        if are_opposites or (shares_variable and one["sets"] != other["sets"] and first and second):
            raise invalid(f"{one['name']} and {other['name']} contradict each other. Give only one of them.")


def _fitting(argument: Json, value: Any) -> str:
    """The schema says the same, but a handle passes it unseen, and the program may evaluate a choice or a number."""
    name, text = argument["name"], text_of(argument["name"], value)
    choices = {text_of(name, choice): choice for choice in argument.get("choices", ())}
    if choices:
        text = next((spelled for spelled, choice in choices.items() if choice == value), text)
        if text not in choices:
            raise invalid(f"{name} cannot be {text[:40]!r}. It takes one of {', '.join(list(choices)[:40])}.")
    is_number = argument.get("type") in ("integer", "number")
    if is_number and not _NUMBER.fullmatch(text):
        raise invalid(f"{name} takes a number, not {text[:40]!r}.")
    if is_number and not choices and isinstance(value, float) and value.is_integer() and abs(value) < 1e19:
        return str(int(value))
    # argparse takes -1e-07 for an option, and -0.0000001 for a number.
    has_exponent = (is_number or isinstance(value, float)) and re.fullmatch(r"-[\d.]+[eE][-+]?\d{1,3}", text)
    return format(Decimal(text), "f") if has_exponent else text


def _default_of(skipped: Json, later: Json) -> str:
    if skipped.get("default") is None:
        raise invalid(f"{later['name']} stands after {skipped['name']} on the command line, so give that too.")
    return _fitting(dict(skipped, choices=()), skipped["default"])


class Order(NamedTuple):
    """One run. Its file names are relative to the work folder."""

    words: List[str]  # after the program's name
    promised: Dict[str, List[str]]  # parameter -> the outputs that it names
    placed: Dict[str, str]  # the fixed name by which the program opens a file -> the file to put there
    text: Optional[str] = None  # for standard input
    source: str = ""  # or the file there
    sink: str = ""
    may_wait: bool = True  # false where it could as well be a server
    named: Optional[FrozenSet[str]] = None  # what a user gave, which never means a file of the authors


def order_for(binding: Json, args: Json) -> Order:
    given = [(each, args[each["name"]]) for each in binding.get("arguments", ()) if args.get(each["name"]) is not None]
    streams = {each["role"]: (each["name"], value) for each, value in given if each.get("role")}
    if "stdin" in streams and "source" in streams:
        raise invalid(f"Give {streams['stdin'][0]} or {streams['source'][0]}, not both.")
    text = streams["stdin"][1] if "stdin" in streams else None
    return Order(
        words=words_for(binding, args),
        promised=promised_by(binding, args),
        placed={each["metavar"]: text_of(each["name"], value) for each, value in given if each.get("role") == "placed"},
        text=text if text is None or isinstance(text, str) else text_of(*streams["stdin"]),
        source=text_of(*streams["source"]) if "source" in streams else "",
        sink=text_of(*streams["sink"]) if "sink" in streams else "",
    )


def promised_by(binding: Json, args: Json) -> Dict[str, List[str]]:
    outputs = [each["name"] for each in binding.get("arguments", ()) if each.get("role") == "output"]
    return {name: texts_in(args.get(name)) for name in outputs}


def texts_in(value: Any) -> List[str]:
    if isinstance(value, list):
        return [text for item in value for text in texts_in(item)]
    return [value] if isinstance(value, str) and value else []


def needs_copy(binding: Json) -> bool:
    """Whether the program runs from, or in, a writable copy of the repository."""
    return binding.get("folder") is not None or any("{source}" in word for word in binding["command"])


def expand(word: str, toolkit: str, source: str) -> str:
    package = os.path.dirname(os.path.dirname(GUESTS))
    for name, value in (("toolkit", toolkit), ("source", source), ("package", package), ("python", sys.executable)):
        word = word.replace("{" + name + "}", value)
    return word
