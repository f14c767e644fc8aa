"""Imports and calls, found in text.

Patterns are several times faster than a parser, and also read Python 2, syntax newer than the host's, and prose.
"""

import ast
import builtins
import keyword
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

# No group is possessive, since Python before 3.11.5 gets those wrong.
_LONG_STRING = re.compile(r'("""[^"]*+(?:"(?!"")[^"]*+)*"""|' r"'''[^']*+(?:'(?!'')[^']*+)*''')")
_IMPORT = re.compile(
    r"\n[ \t]*+(?:>>> |\.\.\. +|In \[\d*\]: )?"
    r"(?:from +(?P<module>[\w.]+) +import\b *(?P<names>\([^()]{0,5000}\)|(?:[\w, *]|\\\n)+)"
    r"|import +(?P<modules>[\w.]+(?: +as +\w+)?(?: *, *[\w.]+(?: +as +\w+)?)*) *(?=[\n#;]))"
)
_ITEM = re.compile(r"([\w.*]+)(?: +as +(\w+))?")
_CALL = re.compile(r"(?<![\w.])(?<!def )(?<!class )([\w.]++)\(")
_MAIN_GUARD = re.compile(r"""\nif[ (]+__name__ *== *['"]__main__['"]""")
_EVERYDAY = frozenset(dir(builtins)) | frozenset(keyword.kwlist)


@dataclass(frozen=True)
class Import:
    module: str  # with its leading dots, if it is relative
    name: str  # what is taken from the module, or nothing for the module itself
    alias: str

    @property
    def top(self) -> str:
        return self.module.partition(".")[0]

    @property
    def path(self) -> str:
        return f"{self.module}.{self.name}" if self.name else self.module


def split_strings(text: str) -> tuple[str, list[str]]:
    """The code with its triple-quoted strings emptied, and those strings."""
    parts = _LONG_STRING.split(text)
    return '""'.join(parts[::2]), [string[3:-3] for string in parts[1::2]]


def imports(code: str) -> list[Import]:
    found = []
    for match in _IMPORT.finditer(f"\n{code}\n"):
        items = _ITEM.findall(re.sub(r"#.*", "", match["names"] or match["modules"]))
        if match["module"]:
            found += [Import(match["module"], name, alias) for name, alias in items]
        else:
            found += [Import(module, "", alias) for module, alias in items]
    return found


def calls(code: str) -> Counter[str]:
    """How often each dotted name is called. One that starts with a dot follows an expression."""
    return Counter(name for name in _CALL.findall(code) if name not in _EVERYDAY)


def mentions(called: Counter[str], imported: list[Import], limit: int = 600) -> list[str]:
    """The last parts of the names called, the most frequent first. One that an import renames counts as both."""
    own = {each.alias: each.name for each in imported if each.alias}
    names = (name for path, _ in called.most_common() for name in (path.rpartition(".")[2], own.get(path, "")))
    return list(dict.fromkeys(name for name in names if name[:1].isalpha()))[:limit]


def main_block(code: str) -> str:
    """What follows `if __name__ == "__main__"`."""
    guard = _MAIN_GUARD.search(code)
    return code[guard.end() :] if guard else ""


def docstrings(text: str) -> Iterator[tuple[str, int]]:
    """The literal of each long string that opens a module or a block, and the line on which it starts."""
    parts, line = _LONG_STRING.split(text), 1
    for before, literal in zip(parts[::2], parts[1::2], strict=False):
        line += before.count("\n")
        above, _, prefix = before.rpartition("\n")
        code = re.sub(r"#.*", "", above).rstrip()
        if prefix.strip().lower() in ("", "r", "u") and (code.endswith(":") or (not code and before is parts[0])):
            yield prefix.strip() + literal, line
        line += literal.count("\n")


def parse_or_none(text: str) -> ast.Module | None:
    """The syntax tree, if this interpreter can read the text."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return ast.parse(text)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return None
