"""Which files are Python 2."""

import posixpath
import re
from collections import Counter
from dataclasses import dataclass

from toolrosella.languages.python.analysis import scan
from toolrosella.languages.python.loose import documents

_OLD_SYNTAX = re.compile(
    r"""(?m)(?:^|:)[ \t]*(?:print(?:[ \t]+[^\s(=,.)]|["'])|exec +[\w"']|except [\w.(), ]+, *\w+ *:|raise [\w.]+ *,)"""
    r"""|<>|\bur["']|\b\d+L\b|[ (=]0\d+\b|`|(?:lambda |def \w+\((?:.*, *)?)\("""
)
_OLD_NAMES = re.compile(
    r"(?m)^[^#\n]*?(?:(?<![\w.])(?:xrange|raw_input|unichr|execfile)\(|\.(?:has_key|itervalues|iterkeys)\("
    r"|^\s*(?:import|from) (?:cPickle|Tkinter|urllib2|cStringIO|ConfigParser)\b)|\A#!.*python2"
)
_CARES_FOR_BOTH = re.compile(r"\bsix\b|version_info|\bxrange *=|raw_input *=|except (ImportError|NameError)|builtins")
_NEW_SIGNS = re.compile(
    r"""(?m)\A#!.*python3|\bprint\(.*\b(end|file|sep)=|[ (]f["']|\) *-> *\w|\bsuper\(\)|[\w)] @ \w|\bnonlocal """
)
MASK = "pass #magic#"


@dataclass
class CodeFile:
    name: str
    raw: bytes
    text: str
    age: str  # "2", "3", "3?" if it only prints as Python 3 does, or "" if the text does not show


def python2_files(files: list[CodeFile], readme: str) -> set[str]:
    """Those that show it, those that run with one that does, and in a repository that mostly does, the rest."""
    ages = Counter(file.age for file in files if file.name.endswith(".py"))
    is_old = ages["2"] > ages["3"] + ages["3?"] and not re.search(r"(?i)python ?3", readme)
    return _with_companions(files, {file.name for file in files if file.age == "2" or (is_old and file.age != "3")})


def age_of(name: str, text: str) -> str:
    return _notebook_age(text) if name.endswith(".ipynb") else _age(text)


def _age(text: str) -> str:
    code = scan.split_strings(text)[0]
    if _OLD_SYNTAX.search(re.sub(r"#.*", "", code)) and scan.parse_or_none(retabbed(text)) is None:
        return "2" if not re.search(r"""[ (]f["']|\) *-> *\w""", code) or re.search(r"print +['\"]", code) else "3"
    if _OLD_NAMES.search(code) and not _CARES_FOR_BOTH.search(code):
        return "2"
    if _NEW_SIGNS.search(code) and "print_function" not in code:
        return "3"
    return "3?" if re.search(r"(?m)^\s*print ?\(", code) else "2" if mixes_tabs(text) else ""


def _with_companions(files: list[CodeFile], old: set[str]) -> set[str]:
    """What a Python 2 script imports from beside it ran under Python 2, and so did what imports a Python 2 module."""
    scripts = {file.name: file for file in files if file.name.endswith(".py") and file.age != "3"} if old else {}
    links = []
    for name, file in scripts.items():
        beside = (posixpath.join(posixpath.dirname(name), f"{item.top}.py") for item in scan.imports(file.text))
        links += [(name, other) for other in beside if other in scripts]
    # A module that a Python 3 file imports is kept for both, whoever else imports it.
    shared = {f"{item.top}.py" for file in files if old and file.age == "3" for item in scan.imports(file.text)}
    found = set(old)
    while more := {
        name for link in links if found.intersection(link) for name in link if posixpath.basename(name) not in shared
    }.difference(found):
        found |= more
    return found


def _notebook_age(text: str) -> str:
    notebook, cells = documents.parsed_notebook(text)
    kernel = documents.kernel_of(notebook)
    if kernel:
        return "2" if kernel == "python2" else "3"
    ages = {_age(masked(documents.source_of(cell))) for cell in cells if cell.get("cell_type") == "code"}
    return "2" if "2" in ages else "3" if ages - {""} else ""


def mixes_tabs(text: str) -> bool:
    """In a way that Python 3 refuses."""
    has_both = re.search(r"(?m)^ *\t", text) and re.search(r"(?m)^\t* ", text)
    return bool(has_both) and retabbed(text) != text


def retabbed(text: str) -> str:
    """Python 2 read a tab as reaching the next multiple of 8; editors often show 4."""
    if "\t" not in text or scan.parse_or_none(text):
        return text
    for width in (8, 4):
        even = _expanded(text, width)
        if not re.search(r"indent|tabs", documents.syntax_error(even)):
            return even
    return text


def _expanded(text: str, width: int) -> str:
    pattern = r"""(?ms)(\"\"\"|''').*?\1|#[^\n]*|^[ \t]+"""
    return re.sub(pattern, lambda match: match[0].expandtabs(width) if match[0].isspace() else match[0], text)


def masked(source: str) -> str:
    """With IPython's lines hidden from the parser."""
    lines = ((documents.MAGIC.match(line), line) for line in source.split("\n"))
    return "\n".join(magic[1] + MASK + line.lstrip() if magic else line for magic, line in lines)
