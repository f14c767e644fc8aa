"""Changes to the private copy that let today's Python read it. Each is kept in a patch."""

import difflib
import json
import posixpath
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import msgspec

from toolrosella.languages import about
from toolrosella.languages.python.analysis import layout, scan
from toolrosella.languages.python.loose import documents
from toolrosella.toolkit.findings import Problem
from toolrosella.toolkit.folder import Toolkit, write_json
from toolrosella.toolkit.hints import Hints
from toolrosella.toolkit.site import Site
from toolrosella.toolkit.text import decode_text

PATCH, CHANGES = "source.patch", "source-changes.json"
TRANSLATED = "Translated from Python 2, with its integer division kept; the toolkit's source.patch has the changes."
RETABBED = "Tabs in its indentation were replaced with spaces."
RECODED = "Saved again as UTF-8."
MAX_TRANSLATED_CHARACTERS = 6_000_000  # a few minutes' work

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
_SAYS_PYTHON_3 = re.compile(r"""python_requires *= *["']? *>=? *3|requires-python *= *["'][>~^=]* *3|3 :: Only""")
_CODING = re.compile(rb"(?:#.*\n)?#.*coding[:=] *([\w.-]+)")
_MASK = "pass #magic#"


@dataclass
class _File:
    name: str
    raw: bytes
    text: str
    age: str  # "2", "3", "3?" if it only prints as Python 3 does, or "" if the text does not show


def prepare(site: Site, hints: Hints) -> list[Problem]:
    """Translate Python 2, and even out tabs and encodings. Does nothing the second time."""
    toolkit = site.toolkit
    if site.source.wheel_only or _declares_python_3(toolkit.source) or _is_done(toolkit):
        return []
    names = [name for name in about.source_files(toolkit.source) if name.endswith((".py", ".ipynb"))]
    files = [file for name in names if (file := _read(toolkit.source, name))]
    ages = Counter(file.age for file in files if file.name.endswith(".py"))
    if ages["3"] + ages["3?"] > max(10 * ages["2"], 50):
        return []  # a living library, with a few forgotten scripts
    is_old = ages["2"] > ages["3"] + ages["3?"] and not re.search(r"(?i)python ?3", about.readme(toolkit.source))
    old = _with_companions(files, {file.name for file in files if file.age == "2" or (is_old and file.age != "3")})
    mender = _Mender(site, files)
    for file in files:
        mender.mend(file, is_python2=file.name in old)
    if mender.changes:
        (toolkit.folder / PATCH).write_text("".join(mender.patch), encoding="utf-8", errors="replace")
        write_json(toolkit.folder / CHANGES, mender.changes)
    return mender.problems


def changes(toolkit: Toolkit) -> dict[str, str]:
    """What was done to each file that was changed."""
    path = toolkit.folder / CHANGES
    return msgspec.json.decode(path.read_bytes(), type=dict[str, str]) if path.exists() else {}


def _is_done(toolkit: Toolkit) -> bool:
    return (toolkit.folder / CHANGES).exists()


def _declares_python_3(source: Path) -> bool:
    files = ("pyproject.toml", "setup.cfg", "setup.py")
    return any(_SAYS_PYTHON_3.search(about.read_text(source, file)) for file in files)


def _read(source: Path, name: str) -> _File | None:
    """What is too large or unreadable is the analysis's to report."""
    try:
        if (source / name).stat().st_size > about.MAX_TEXT_BYTES * (25 if name.endswith(".ipynb") else 1):
            return None
        raw = (source / name).read_bytes()
        text = _decoded(raw)
        return _File(name, raw, text, _notebook_age(text) if name.endswith(".ipynb") else _age(text))
    except (OSError, ValueError):
        return None


def _decoded(raw: bytes) -> str:
    declared = _CODING.match(raw)
    try:
        return decode_text(raw.decode(declared[1].decode()).encode() if declared else raw)
    except (LookupError, UnicodeError):
        return decode_text(raw)


def _age(text: str) -> str:
    code = scan.split_strings(text)[0]
    if _OLD_SYNTAX.search(re.sub(r"#.*", "", code)) and scan.parse_or_none(_retabbed(text)) is None:
        return "2" if not re.search(r"""[ (]f["']|\) *-> *\w""", code) or re.search(r"print +['\"]", code) else "3"
    if _OLD_NAMES.search(code) and not _CARES_FOR_BOTH.search(code):
        return "2"
    if _NEW_SIGNS.search(code) and "print_function" not in code:
        return "3"
    return "3?" if re.search(r"(?m)^\s*print ?\(", code) else "2" if _mixes_tabs(text) else ""


def _with_companions(files: list[_File], old: set[str]) -> set[str]:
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
    ages = {_age(_masked(documents.source_of(cell))) for cell in cells if cell.get("cell_type") == "code"}
    return "2" if "2" in ages else "3" if ages - {""} else ""


def _mixes_tabs(text: str) -> bool:
    """In a way that Python 3 refuses."""
    has_both = re.search(r"(?m)^ *\t", text) and re.search(r"(?m)^\t* ", text)
    return bool(has_both) and _retabbed(text) != text


def _retabbed(text: str) -> str:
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


def _masked(source: str) -> str:
    """With IPython's lines hidden from the parser."""
    lines = ((documents.MAGIC.match(line), line) for line in source.split("\n"))
    return "\n".join(magic[1] + _MASK + line.lstrip() if magic else line for magic, line in lines)


class _Mender:
    def __init__(self, site: Site, files: list[_File]) -> None:
        self._site, self._names = site, {file.name for file in files}
        self._files = files
        self._packages: set[str] | None = None
        self._room = MAX_TRANSLATED_CHARACTERS
        self.patch: list[str] = []
        self.changes: dict[str, str] = {}
        self.problems: list[Problem] = []

    def mend(self, file: _File, is_python2: bool) -> None:
        if layout.is_aside(file.name):
            return
        if is_python2:
            self._site.progress("analyze", f"translating {file.name} from Python 2")
        if file.name.endswith(".ipynb"):
            text, change = self._notebook(file) if is_python2 else file.text, TRANSLATED
        elif is_python2:
            text, change = self._script(file), TRANSLATED
        else:
            text, change = _retabbed(file.text) if _mixes_tabs(file.text) else file.text, RETABBED
        if text != file.text:
            self._write(file, text, change)
        elif not _is_legible(file):
            self._write(file, text, RECODED)

    def _script(self, file: _File) -> str:
        from toolrosella.languages.python.loose import python2

        text = python2.translated(_retabbed(file.text)) if self._has_room_for(file) else None
        if text is None:
            return file.text
        text = python2.with_explicit_imports(text, self._siblings(file.name))
        return python2.with_helpers(text, text)

    def _notebook(self, file: _File) -> str:
        from toolrosella.languages.python.loose import python2

        notebook, cells = documents.parsed_notebook(file.text)
        code = [cell for cell in cells if cell.get("cell_type") == "code" and documents.source_of(cell).strip()]
        before = [documents.source_of(cell) for cell in code]
        after = [python2.translated(_retabbed(_masked(source)), "\n".join(before)) or source for source in before]
        after = [source.replace(_MASK, "") for source in after]
        if first := [at for at, source in enumerate(after) if not source.startswith("%%")][:1]:
            after[first[0]] = python2.with_helpers(after[first[0]], "\n".join(after))
        for cell, source in zip(code, after, strict=True):
            cell["input" if "input" in cell else "source"] = source.splitlines(keepends=True)
        return file.text if before == after else json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"

    def _has_room_for(self, file: _File) -> bool:
        name = file.name
        self._room -= len(file.text)
        if self._room < 0:
            message = f"{name} was left as Python 2: at most {MAX_TRANSLATED_CHARACTERS:,} characters are translated."
            self.problems.append(
                Problem(stage="analyze", kind="syntax", message=message, where=name, language="python")
            )
        return self._room >= 0

    def _siblings(self, name: str) -> set[str]:
        """The modules beside a file, if its folder is imported as a package."""
        folder = posixpath.dirname(name)
        if f"{folder}/__init__.py" not in self._names:
            return set()
        if self._packages is None:
            paths = (item.path for file in self._files for item in scan.imports(file.text))
            self._packages = {part for path in paths for part in path.split(".")}
        if posixpath.basename(folder) not in self._packages and "setup.py" not in self._names:
            return set()
        inside = (other.removeprefix(f"{folder}/") for other in self._names if other.startswith(f"{folder}/"))
        return {match[1] for other in inside if (match := re.fullmatch(r"(\w+)(\.py|/__init__\.py)", other))}

    def _write(self, file: _File, text: str, change: str) -> None:
        text = re.sub(r"\A((?:#.*\n)?#.*coding[:=] *)[\w.-]+", r"\1utf-8", text)
        path = self._site.toolkit.source / file.name
        mode = path.stat().st_mode
        path.unlink()  # it may be a hard link to the user's own file
        path.write_text(text, encoding="utf-8", errors="replace")
        path.chmod(mode)
        self.changes[file.name] = change
        self.patch.append(f"# {file.name}: {change.partition(';')[0].rstrip('.')}.\n")
        lines = difflib.unified_diff(_lines(file.text), _lines(text), f"a/{file.name}", f"b/{file.name}")
        self.patch += (line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)


def _lines(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _is_legible(file: _File) -> bool:
    """Whether Python, or a reader of JSON, decodes it as we did."""
    declared = _CODING.match(file.raw)
    usual = "utf-8-sig" if file.name.endswith(".py") else "utf-8"
    try:
        text = file.raw.decode(declared[1].decode() if declared else usual)
    except (LookupError, UnicodeError):
        return False
    return not text.startswith("\ufeff")
