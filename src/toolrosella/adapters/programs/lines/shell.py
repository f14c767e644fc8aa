"""Shell text as plain commands. Nothing is run: what would need a shell stays in the words as a placeholder."""

import re
from dataclasses import dataclass, field

MAX_COMMANDS = 2_000
MAX_WORD = 10_000

_TOKEN = re.compile(
    r"(?P<blank>[ \t]+|\\[ \t]*\n|#[^\n]*)"
    r"|(?P<operator>\n|&&|\|\||<<<|<<-?|[12&]?>>?(?:&\d)?|<(?![\w][\w ./|:-]*[\w]>)|[|;&()])"
    r"|(?P<word>(?:'[^'\n]*'|\"(?:[^\"\\\n]|\\.)*\"|\$\([^()\n]*(?:\([^()\n]*\)[^()\n]*)*\)|`[^`\n]*`"
    r"|<\w[\w ./|:-]*\w>|\\[^\s]|\\ (?![ \t]*\n)|[^\s|;&()<>\\])+)"
    r"|(?P<stray>.)"
)
_PART = re.compile(r"'([^']*)'|\"((?:[^\"\\]|\\.)*)\"|\\(.)|((?:\$\([^)]*\)|[^'\"\\])+|.)")
_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)(?::?[-=]([^}]*))?\}|\((\w+)\))")
_OWN_FOLDER = re.compile(r"""(?:\$\(|`)(?:cd\s+"?\$\()?dirname\s+[^\n]*?(?:\$0|\$\{0\}|BASH_SOURCE)[^\n]*(?:\)|`)""")
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.S)
_PREFIXES = frozenset({"time", "sudo", "nohup", "env", "exec", "command", "export", "if", "then", "else", "do", "{"})
_RUNNERS = frozenset({"uv", "poetry", "pipenv", "pdm", "pixi", "hatch"})
_PLACEHOLDER = re.compile(r"\$[\w{(@*]|`|<\w.*>|\{[\w -]+\}|^\[.*|^\.\.\.$|/path/to|^path/to|^your[_-]", re.I)


@dataclass
class Command:
    words: list[str] = field(default_factory=list)
    line: int = 0
    source: str = ""  # the file on its standard input
    text: str | None = None  # or the text there
    sink: str = ""  # the file that takes its standard output
    appends: bool = False
    piped: bool = False  # it reads what the command before it printed


def is_placeholder(word: str) -> bool:
    return _PLACEHOLDER.search(word) is not None


def read_shell(text: str, variables: dict[str, str], first_line: int = 1) -> list[Command]:
    """`variables` is updated by assignments; "0" in it is the script's folder. A loop takes its first value."""
    return _ShellReader(_OWN_FOLDER.sub("${0}", text), variables, first_line).read()


@dataclass
class _ShellReader:
    text: str
    variables: dict[str, str]
    line: int
    position: int = 0
    commands: list[Command] = field(default_factory=list)
    current: Command = field(default_factory=Command)
    redirect: str = ""
    documents: list[tuple[Command, str]] = field(default_factory=list)  # here-documents that start on the next line

    def read(self) -> list[Command]:
        while len(self.commands) < MAX_COMMANDS and (token := _TOKEN.match(self.text, self.position)):
            self.position = token.end()
            if token["word"]:
                self._word(token["word"])
            elif token["operator"]:
                self._operator(token["operator"])
            self.line += token[0].count("\n")
        self._finish()
        return self.commands

    def _word(self, written: str) -> None:
        command, redirect, self.redirect = self.current, self.redirect, ""
        command.line = command.line or self.line
        word = self._expand(written)
        if redirect == "<":
            command.source = word
        elif redirect == "<<<":
            command.text = word + "\n"
        elif redirect.startswith("<<"):
            self.documents.append((command, word))
        elif redirect:
            if not redirect.startswith("2"):
                command.sink, command.appends = word, redirect.endswith(">>")
        elif not command.words and (assignment := _ASSIGNMENT.fullmatch(word)):
            self.variables[assignment[1]] = assignment[2]
        elif command.words or word not in _PREFIXES:
            command.words += word.split() if _VARIABLE.fullmatch(written) else [word]

    def _operator(self, operator: str) -> None:
        if "<" in operator or ">" in operator:
            self.redirect = "" if re.search(r"&\d", operator) else operator
        elif operator != "\n" or self.current.words or not self.current.piped:
            self._finish()
            self.current.piped = operator == "|"
        if operator == "\n":
            self._read_documents()

    def _finish(self) -> None:
        command, self.current, self.redirect = self.current, Command(), ""
        words = command.words
        if words[:1] == ["for"] and words[2:3] == ["in"] and words[3:]:
            self.variables[words[1]] = words[3]
        elif words:
            command.words = words[2:] if words[0] in _RUNNERS and words[1:2] == ["run"] and words[2:] else words
            self.commands.append(command)

    def _read_documents(self) -> None:
        for command, mark in self.documents:
            end = re.compile(rf"^\s*{re.escape(mark)}\s*?$", re.M).search(self.text, self.position)
            if end:
                command.text = self.text[self.position : end.start()]
                self.line += self.text.count("\n", self.position, end.end())
                self.position = end.end()
        self.documents.clear()

    def _expand(self, written: str) -> str:
        parts = []
        for single, double, escaped, bare in _PART.findall(written):
            text = re.sub(r'\\(["\\$`])', r"\1", double) or bare
            parts.append(single or escaped or _VARIABLE.sub(self._value, text))
        return "".join(parts)[:MAX_WORD]

    def _value(self, reference: re.Match[str]) -> str:
        name = reference[1] or reference[2] or reference[4]
        known = {"PWD": ".", "pwd": "."} | self.variables
        return known.get(name, reference[0] if reference[3] is None else reference[3])
