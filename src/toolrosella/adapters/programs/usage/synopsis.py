"""The usage line of a help text: `prog [-s INT] <in.fa> [out.fa]...`."""

import re
from dataclasses import dataclass, field
from itertools import takewhile

from msgspec.structs import replace

from toolrosella.adapters.programs.usage.options import FLAG, choices_in, is_about_help, value_type
from toolrosella.evidence.program import Argument, Count, Program, identifier, option_name

HEADING = re.compile(
    r"\s*(?:\w+:\s+|(?:correct|basic|program) )?(?:usage|syntax|synopsis)(?:\s*:|\s*$|(?= \S+ [\[<]))", re.I
)
MAX_DEPTH = 8

_TOKEN = re.compile(r"<[^<>\[\]]*>|\{[^{}\s]*\}|\.\.\.|[\[\]()|]|(?:(?!\.\.\.)[^\s\[\]()|<])+")
_ANY_OPTIONS = re.compile(r"<?(?:\w+[ _-])?(?:options?|opts|flags?|switches)>?|-+", re.I)
_WORD = re.compile(r"[A-Za-z][\w-]*")


@dataclass
class Forms:
    own: list[str] | None = None  # the tokens after the program's name and subcommand
    subcommands: list[str] = field(default_factory=list)


@dataclass
class _Group:
    optional: bool
    branches: list[list["str | _Group"]]


def forms_in(lines: list[str], program: Program) -> Forms:
    forms = [_after_name(tokens, program) for tokens in map(_TOKEN.findall, _form_lines(lines, program)) if tokens]
    depth = len(program.words)
    if depth:
        forms = [form[depth:] for form in forms if form[:depth] == program.words] or (forms if len(forms) == 1 else [])
    leading = list(dict.fromkeys(form[0] for form in forms if form and _WORD.fullmatch(form[0])))
    if len(leading) > 1 and not any(word.isupper() and len(word) > 3 for word in leading):
        return Forms(None, leading)
    working = [form for form in forms if not form or not is_about_help([form[0].strip("[(")])]
    return Forms(working[0] if working else None)


def _form_lines(lines: list[str], program: Program) -> list[str]:
    """Each way to call the program, with its continuation lines."""
    starts = [number for number, line in enumerate(lines) if HEADING.match(line)]
    if not starts:
        return []
    # A SYNOPSIS may be a sentence on what it does, with a USAGE further on.
    naming = (at for at in starts if any(map(program.is_spelled, " ".join(lines[at : at + 2]).split()[:6])))
    start = next(naming, starts[0]) if "synopsis" in lines[starts[0]].lower() else starts[0]
    forms = [HEADING.sub("", lines[start], count=1).strip()]
    for line in lines[start + 1 : start + 60]:
        text = line.strip()
        if not text and forms[-1]:
            break
        if alternative := re.match(r"or:?(?:\s+|$)|usage:\s*", text, re.I):
            forms.append(text[alternative.end() :])
        elif not forms[-1]:
            forms[-1] = text
        elif line[:1].isspace() and (program.is_spelled(first := text.split()[0]) or program.is_launcher(first)):
            forms.append(text)
        elif line[:1].isspace() and _continues(text):
            forms[-1] += " " + text
        else:
            break
    forms = [re.sub(r"(?<=\w)\[\.\w+\]", "", form) for form in forms]  # as in reads.fq[.gz]
    return [re.sub(r"\s[12]?>\s*\S+|\\(?=\s|$)|\s#.*", " ", form) for form in forms]


def _continues(text: str) -> bool:
    explained = re.search(r"\S(?:\s{2,}|\t|:\s| - )\w+ \w", text)
    return not explained and (text[0] in "[<{(" or bool(re.fullmatch(rf"(?:{FLAG} [A-Z<{{]\S*\s*|\[.*)+|\S+", text)))


def _after_name(tokens: list[str], program: Program) -> list[str]:
    head = tokens[:6]
    named = [place for place, token in enumerate(head) if program.is_spelled(token)]
    if named:
        return tokens[named[0] + 1 :]
    if program.is_launcher(tokens[0]):
        return tokens[1 + len(list(takewhile(lambda token: token.startswith("-"), head[1:]))) + 1 :]
    # The name is left out, or is not the one that the program has now.
    nameless = tokens[0][0] in "[<(-" or tokens[0].isupper() or tokens[0] in program.words
    return tokens if nameless else tokens[1:]


def read_synopsis(tokens: list[str], options: list[Argument]) -> list[Argument]:
    """The positional arguments of a usage line, then `options` and those that only the line shows."""
    reader = _SynopsisReader(list(options))
    reader.read(_parse(tokens[::-1], optional=False, depth=0), required=True)
    return reader.positionals + reader.options


def _parse(stack: list[str], optional: bool, depth: int) -> _Group:
    group = _Group(optional, [[]])
    while stack:
        token = stack.pop()
        if token in ("]", ")"):
            if depth:
                break
        elif token in ("[", "("):
            if depth < MAX_DEPTH:
                group.branches[-1].append(_parse(stack, token == "[", depth + 1))
        elif token == "|" and stack and _is_value(stack[-1]) and _joins(group.branches[-1], depth):
            group.branches[-1][-1] = f"{group.branches[-1][-1]}|{stack.pop()}"
        elif token == "|":
            group.branches.append([])
        else:
            group.branches[-1].append(token)
    return group


def _joins(branch: list[str | _Group], depth: int) -> bool:
    """Is `a|b` one value with two spellings, and not two ways to go on?"""
    return bool(branch) and _is_value(branch[-1]) and (depth == 0 or len(branch) == 1 or "<" not in str(branch[-1]))


def _is_value(item: str | _Group) -> bool:
    return isinstance(item, str) and not item.startswith("-") and item not in ("...", "[", "]", "(", ")", "|")


@dataclass
class _SynopsisReader:
    options: list[Argument]
    positionals: list[Argument] = field(default_factory=list)

    def read(self, group: _Group, required: bool) -> None:
        required = required and not group.optional and len(group.branches) == 1
        for branch in group.branches:
            rest = list(branch)
            before = len(self.positionals)
            while rest:
                item = rest.pop(0)
                if isinstance(item, _Group):
                    self.read(item, required)
                elif item == "...":
                    self._repeat_last(before if len(branch) > 1 else 0)
                elif _ANY_OPTIONS.fullmatch(item):
                    before = len(self.positionals)
                elif flag := re.match(FLAG, item):
                    self._option(flag[0], item[flag.end() :], rest, required, group.optional)
                    before = len(self.positionals)
                else:
                    self._positional(item, required)
                if isinstance(item, _Group) and rest[:1] == ["..."] and not _has_positional(item):
                    rest.pop(0)

    def _repeat_last(self, before: int) -> None:
        if len(self.positionals) <= before:
            return
        last = self.positionals.pop()
        stem = last.name.rstrip("0123456789N_")
        if self.positionals and self.positionals[-1].name.rstrip("0123456789_") == stem and not last.required:
            last = self.positionals.pop()
        self.positionals.append(replace(last, count="+" if last.required else "*"))

    def _option(self, flag: str, tail: str, rest: list[str | _Group], required: bool, bracketed: bool) -> None:
        known = next((option for option in self.options if flag in option.flags), None)
        available = [str(item) for item in takewhile(_is_value, rest)]
        if known and known.count == 0 and required and not tail and "".join(available[:1]).startswith("<"):
            # No switch is required, so its row in the table has left out the value.
            place, known = self.options.index(known), replace(known, count=1, metavar=available[0])
            self.options[place] = known
        if tail == "=" and available:
            tail += str(rest.pop(0))
        if tail or (known and known.count == 0):
            values = []
        elif known:
            values = available[: known.count if isinstance(known.count, int) else 1]
        else:
            values = available if bracketed else available[:1]
        del rest[: len(values)]
        count: Count = 1 if tail else len(values)
        if values and rest and _only_repeats(rest[0], values[-1]):
            count = "+"
            rest.pop(0)
        if known:
            self.options[self.options.index(known)] = replace(
                known, required=known.required or (required and bool(count))
            )
        elif not is_about_help([flag]) and (flag != "-h" or count) and not self._is_cluster(flag):
            self.options.append(_shown_option(flag, tail, values, count, required))

    def _is_cluster(self, flag: str) -> bool:
        known = {spelling for option in self.options for spelling in option.flags} | {"-h"}
        return all(f"-{letter}" in known for letter in flag[1:])

    def _positional(self, token: str, required: bool) -> None:
        shown, _, default = token.partition("=")
        name = identifier(shown.split("|")[0])
        choices = choices_in(token)
        self.positionals.append(
            Argument(
                name="choice" if choices else name.lower() if name.isupper() else name,
                count=1 if required else "?",
                required=required,
                choices=list(choices),
                type=value_type(shown),
                default=default.rstrip(">") or None,
                metavar=token,
            )
        )


def _has_positional(group: _Group) -> bool:
    first = [branch[0] for branch in group.branches if branch]
    return any(_is_value(item) and not _ANY_OPTIONS.fullmatch(str(item)) for item in first)


def _only_repeats(item: str | _Group, value: str) -> bool:
    return item == "..." or (isinstance(item, _Group) and item.branches == [[value, "..."]])


def _shown_option(flag: str, tail: str, values: list[str], count: Count, required: bool) -> Argument:
    metavar = tail.lstrip("=") or " ".join(values)
    default = re.fullmatch(r"(?:\w+=)?(\d[\d.]*)", metavar)
    return Argument(
        name=option_name([flag]),
        flags=[flag],
        count=count,
        joined=tail.startswith("="),
        required=required and bool(count),
        type=value_type(metavar),
        choices=list(choices_in(metavar)),
        default=default[1] if default else None,
        metavar=metavar,
    )
