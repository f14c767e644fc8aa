"""Read what a program says of itself: `--help`, usage text and man pages."""

import re
from dataclasses import dataclass, field

from msgspec.structs import replace

from toolrosella.adapters.programs.usage.options import read_options
from toolrosella.adapters.programs.usage.synopsis import HEADING, forms_in, read_synopsis
from toolrosella.evidence.program import Argument, Program, distinctly_named

MAX_HELP_CHARACTERS = 200_000
MAX_LINE = 1_000

_COMMANDS_HEADING = re.compile(r"\s*(?:\w+ )?(?:sub-?)?commands?(?: are| include)?\s*(?::|$)", re.I)
_COMMAND_ROW = re.compile(r"\s+([A-Za-z][\w.-]*)(?:, \w+)*(?:\s{2,}|\t|\s+-\s|:\s)\s*(\S.*)")
_COMMAND_WORD = re.compile(r"(?:sub_?)?(?:command|cmd)|tool|action|mode|module", re.I)
_NOT_A_SUMMARY = re.compile(
    r"version|copyright|contact|author|error|invalid|unrecogni|unknown|illegal|^\S+:|^see ", re.I
)
_NOT_WORK = frozenset({"help", "version", "completion", "license"})
_JOINING = frozenset({"and", "or", "of", "with", "the", "containing"})


@dataclass(frozen=True)
class HelpText:
    arguments: list[Argument] = field(default_factory=list)
    subcommands: dict[str, str] = field(default_factory=dict)  # word -> summary
    summary: str = ""
    has_synopsis: bool = False


def read_usage(text: str, program: Program) -> HelpText:
    plain = re.sub(r"\x1b\[[0-9;]*m|.\x08", "", text[:MAX_HELP_CHARACTERS])
    lines = [line[:MAX_LINE].rstrip() for line in plain.splitlines()]
    forms = forms_in(lines, program)
    options = read_options(lines)
    arguments = read_synopsis(forms.own, options) if forms.own is not None else options
    if is_sentence := _is_sentence(arguments):
        arguments = [argument for argument in arguments if not argument.positional]
    subcommands = dict.fromkeys(forms.subcommands, "") | _listed_commands(lines, arguments)
    level = len(program.words)
    return HelpText(
        arguments=distinctly_named([replace(argument, level=level) for argument in arguments]),
        subcommands={word: summary for word, summary in subcommands.items() if word not in _NOT_WORK},
        summary=_summary(lines),
        has_synopsis=forms.own is not None and not is_sentence,
    )


def _is_sentence(arguments: list[Argument]) -> bool:
    """As in `prog maps and folders of maps`, whose words describe the arguments and are not one each."""
    words = [argument.metavar for argument in arguments if argument.positional]
    return not _JOINING.isdisjoint(words[1:-1])


def _listed_commands(lines: list[str], arguments: list[Argument]) -> dict[str, str]:
    expected = any(argument.positional and _COMMAND_WORD.fullmatch(argument.name) for argument in arguments)
    found: dict[str, str] = {}
    inside = expected
    for line in lines:
        if heading := _COMMANDS_HEADING.match(line):
            inside, line = True, " " + line[heading.end() :]
        elif line[:1].strip() and not expected:
            inside = False
        row = _COMMAND_ROW.fullmatch(line)
        if inside and row and not HEADING.match(line):
            found.setdefault(row[1], row[2])
    return found


def _summary(lines: list[str]) -> str:
    """The first paragraph of prose."""
    paragraph: list[str] = []
    for line in lines:
        prose = line[:1].isalpha() and not HEADING.match(line) and not line.endswith(":")
        if (prose and (paragraph or (len(line.split()) > 3 and not _NOT_A_SUMMARY.search(line)))) or (
            paragraph and line[:1] == "("
        ):
            paragraph.append(line)
        elif paragraph:
            break
    return " ".join(paragraph)
