"""The table of options in a help text."""

import re
from dataclasses import dataclass

from toolrosella.evidence.program import Argument, Count, ValueType, option_name

FLAG = r"--?[A-Za-z0-9@?][\w-]*(?:\.\w[\w-]*)*"
_ROW = re.compile(rf"(\s*(?:[A-Za-z ]*[Oo]ptions?:\s+)?)(?={FLAG})")
_PIECE = re.compile(
    rf"(?P<flag>{FLAG})|(?P<gap>\s{{2,}}|\t|\s*:(?:\s|$)|\s-\s)|(?P<between>[\s,/|]|or\b|\[ (?=-)|\])"
    r"|(?P<value>\[=?[^\]]*\]|=?<[^>]*>\S*|=?\{[^}]*\}|=?[^\s,]+)"
)
_TYPE_WORDS: dict[str, ValueType] = {
    **dict.fromkeys(("int", "integer", "uint", "long"), "integer"),
    **dict.fromkeys(("float", "double", "real", "flt"), "number"),
    **dict.fromkeys(("str", "string", "char", "text", "file", "path", "dir", "filename"), "string"),
}
_DEFAULT = re.compile(r"[\[(]\s*default\s*(?:is|[:=])?\s*([^\s\])]+)\s*[\])]|\[([^\s\]]+)\]$|default:\s*(\S+)$", re.I)
_HELP_FLAGS = frozenset({"--help", "-help", "-?", "--version", "-version", "--usage"})
_ABOUT_HELP = re.compile(r"(?:print|show|display)?\s*(?:this|the)?\s*(?:help|usage|version|information)", re.I)


@dataclass
class _OptionRow:
    flags: list[str]
    values: list[str]  # as shown after the last flag that shows any
    joined: bool
    help: str
    column: int  # where the help begins, or 0 if it is on the next line
    indent: int


def read_options(lines: list[str]) -> list[Argument]:
    rows: list[_OptionRow] = []
    last: _OptionRow | None = None
    for line in (line.expandtabs() for line in lines):
        indent = len(line) - len(line.lstrip())
        start = _ROW.match(line)
        if start and not (last and indent >= (last.column or last.indent + 8)):
            rows.append(last := _row(line, start.end()))
        elif last and line.strip() and indent > last.indent:
            last.help = f"{last.help} {line.strip()}".strip()
        else:
            last = None
    _read_brackets_as_defaults(rows)
    options: list[Argument] = []
    for row in rows:
        known = {flag for option in options for flag in option.flags}
        if not known & set(row.flags) and not is_about_help(row.flags, row.help):
            options.append(_option(row))
    return options


def _read_brackets_as_defaults(rows: list[_OptionRow]) -> None:
    """`[3]` alone may count the values, but no table that has `[0]` or `[200]` means that."""
    numeric = [row for row in rows if re.fullmatch(r"\[[\d.,]+\]", " ".join(row.values))]
    if any(not re.fullmatch(r"\[[1-9]\]", row.values[0]) for row in numeric):
        for row in numeric:
            row.values, row.help = ["VALUE"], f"{row.help} (default: {row.values[0][1:-1]})"


def is_about_help(flags: list[str], help_text: str = "") -> bool:
    return bool(_HELP_FLAGS & set(flags)) or (flags[0] in ("-h", "-v", "-V") and bool(_ABOUT_HELP.match(help_text)))


def value_type(metavar: str) -> ValueType:
    return _TYPE_WORDS.get(metavar.strip("<>[]=").lower(), "")


def choices_in(metavar: str) -> list[str]:
    inner = metavar.strip("[]=")
    if re.fullmatch(r"\{[\w.+-]+(?:[,|] ?[\w.+-]+)+\}", inner):
        return re.split(r"[,|] ?", inner[1:-1])
    return []


def _row(line: str, start: int) -> _OptionRow:
    row = _OptionRow([], [], joined=False, help="", column=0, indent=start)
    has_gap = re.search(r"\S(?:\s{2,}| : )\S", line[start:]) is not None or len(line[start:].split()) <= 2
    fresh, position = True, start
    while piece := _PIECE.match(line, position):
        if piece["gap"] and not re.match(rf"{FLAG}|(?:[A-Z]+|<\S+>)\s\s", line[piece.end() :]):
            position = piece.end()
            break
        if piece["flag"]:
            row.flags.append(piece["flag"])
            fresh = True
        elif value := piece["value"]:
            if not _is_placeholder(value) and not (has_gap and fresh):
                break
            row.values = [value] if fresh else [*row.values, value]
            row.joined |= fresh and value.startswith(("=", "[")) and line[position - 1] != " "
            fresh = False
        position = piece.end()
    row.help = line[position:].lstrip(" :")
    row.column = len(line) - len(row.help) if row.help else 0
    return row


def _is_placeholder(word: str) -> bool:
    return word[0] in "<[{=" or word in ("arg", "...") or (word.isupper() and word not in ("A", "I"))


def _option(row: _OptionRow) -> Argument:
    # A joined value was shown on the long flag, and need not be understood on the short one.
    flags = sorted(row.flags, key=lambda flag: not flag.startswith("--"))
    metavar = " ".join(row.values).lstrip("=")
    count = _count(row.values)
    default = _DEFAULT.search(row.help) if count else None
    shown = next(filter(None, default.groups()), None) if default else None
    return Argument(
        name=option_name(flags),
        flags=flags,
        count=count,
        joined=row.joined,
        type=value_type(metavar),
        choices=list(choices_in(metavar)),
        required=bool(count) and bool(re.search(r"[(\[]required[)\]]", row.help, re.I)),
        default=None if shown in ("null", "none", "None", "required") else shown,
        help=row.help,
        metavar=metavar,
    )


def _count(values: list[str]) -> Count:
    if len(values) == 1 and (number := re.fullmatch(r"\[(\d)\]", values[0])):
        return int(number[1])
    if values == ["..."]:  # a range of switches: -0 ... -9
        return 0
    if any("..." in value for value in values):
        return "+"
    if values and values[0].startswith("[") and "|" not in values[0]:
        return "?"
    return len([value for value in values if not value.startswith("(=")])
