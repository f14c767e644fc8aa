"""What the authors' command lines add to a help text: options that it leaves out, and arguments that it never shows."""

import re

from msgspec.structs import replace

from toolrosella.adapters.programs.lines.shell import is_placeholder
from toolrosella.adapters.programs.matching import (
    ExtraWords,
    Mismatch,
    UnknownFlag,
    ValueOfASwitch,
    WrongType,
    arguments_of,
    is_flag,
    is_number,
)
from toolrosella.adapters.programs.roles import with_role
from toolrosella.adapters.programs.usage.options import FLAG, is_about_help
from toolrosella.evidence.program import Argument, Program, distinctly_named, option_name

MAX_LESSONS = 12


def any_words(level: int = 0) -> Argument:
    help_text = "The program's other arguments, one an item. None may be an option."
    return Argument(name="arguments", count="*", help=help_text, level=level)


def learn(program: Program, words: list[str]) -> Program:
    """The program, with what it needs to take this line; unchanged if the line cannot be made to fit."""
    if program.standard or any(word.startswith("[") for word in words):
        return program
    taught = program
    for _ in range(MAX_LESSONS):
        try:
            arguments_of(taught, words)
        except WrongType as wrong:
            if any(map(is_placeholder, words)):
                break
            taught = _amended(taught, wrong.name, type="")
        except ValueOfASwitch as switch:
            taught = _amended(taught, switch.name, count="?", joined=True)
        except UnknownFlag as unknown:
            if _asks_about_the_program(unknown.flag, words) or not re.fullmatch(FLAG, unknown.flag):
                break
            taught = _plus(taught, _option(taught, unknown))
        except ExtraWords:
            if all(re.fullmatch(r"[A-Za-z][a-z-]*[,.:]?", word) for word in words):
                break  # a sentence that begins with the program's name
            taught = _plus(taught, any_words(len(program.words)))
        except Mismatch:
            break
        else:
            return taught
    return program


def _asks_about_the_program(flag: str, words: list[str]) -> bool:
    return is_about_help([flag]) or flag == "-h" or words in (["-v"], ["-V"])


def _amended(program: Program, name: str, **changes: object) -> Program:
    arguments = [replace(each, **changes) if each.name == name else each for each in program.arguments]
    return replace(program, arguments=arguments)


def _plus(program: Program, argument: Argument) -> Program:
    return replace(program, arguments=distinctly_named([*program.arguments, argument]))


def _option(program: Program, unknown: UnknownFlag) -> Argument:
    flag, takes_value = unknown.flag, unknown.value is not None
    letters = {spelling for argument in program.arguments for spelling in argument.flags if len(spelling) == 2}
    if not takes_value and flag[1] != "-" and (f"-{flag[2:3]}" in letters or is_number(flag[2:])):
        flag, takes_value = flag[:2], is_number(flag[2:])
    elif not takes_value:
        takes_value = _next_word_is_its_value(program, unknown.following)
    option = Argument(
        name=option_name([flag]),
        flags=[flag],
        count=int(takes_value),
        joined=unknown.value is not None,
        help=f"The option {flag}, which the authors use and the program's help does not explain.",
        level=len(program.words),
    )
    return with_role(option)


def _next_word_is_its_value(program: Program, following: list[str]) -> bool:
    if not following or is_flag(following[0]):
        return False
    needed = sum(argument.required for argument in program.arguments if argument.positional)
    pairs = zip(following, ["", *following], strict=False)
    return sum(not is_flag(word) and not is_flag(previous) for word, previous in pairs) > needed
