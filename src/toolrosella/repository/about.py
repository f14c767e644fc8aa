"""What a repository says of itself, in any language: its files, summary, licence and citation."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from toolrosella import rules
from toolrosella.guests.protocol.text import decoded
from toolrosella.repository import documents
from toolrosella.text import clean, decode_text

MAX_FILES = 200_000
MAX_TEXT_BYTES = 4 << 20
CODING = re.compile(rb"(?:#.*\n)?#.*coding[:=] *([\w.-]+)")
_NOT_SOURCE = frozenset({"__pycache__", "node_modules", "site-packages"})

_BIBTEX = re.compile(r"^[ \t]*@(?:article|book|in\w+|misc|software|techreport|\w+thesis|manual)\s*\{", re.I | re.M)
_CITATION_HEADING = re.compile(r"^#*\s*(?:how to cite|citing|citations?|cite)\b.{0,40}\n(?:[-=~^]{3,}\n)?", re.I | re.M)
_MARKUP = (
    (re.compile(r"!\[[^\]\n]*\]\([^)\n]*\)|</?[A-Za-z][^<>\n:]*>"), ""),
    (re.compile(r"\[([^\]\n]*)\](?:\([^)\n]*\)|\[[^\]\n]*\])"), r"\1"),
    (re.compile(r"`([^`<]+?)\s*<[^>`]+>`_*"), r"\1"),
    (re.compile(r"\*{2,}|:\w+:(?=`)|`+_?"), ""),
    (re.compile(r"[-=~^#]{3,}|(?<!\S)#+ |\.\. [\w-]+::.*"), " "),
)


def source_files(source: Path) -> Iterator[str]:
    """Relative paths of the regular files, without hidden ones, links or virtual environments."""
    folders, count = [""], 0
    for folder in folders:
        try:
            entries = sorted(os.scandir(source / folder), key=lambda entry: entry.name)
        except OSError:
            continue
        if folder and any(entry.name in ("pyvenv.cfg", "conda-meta") for entry in entries):
            continue
        for entry in entries:
            if entry.name.startswith(".") or entry.name in _NOT_SOURCE or not entry.name.isprintable():
                continue
            if entry.is_dir(follow_symlinks=False):
                folders.append(f"{folder}{entry.name}/")
            elif entry.is_file(follow_symlinks=False):
                yield folder + entry.name
                if (count := count + 1) == MAX_FILES:
                    return


def read_text(source: Path, file: str, limit: int = MAX_TEXT_BYTES) -> str:
    """The start of a file, or nothing if it is absent, irregular or a link to outside the source."""
    path = source / file
    try:
        if not path.is_file() or not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(source)):
            return ""
        with path.open("rb") as stream:
            return text_of(stream.read(limit), file)
    except OSError:
        return ""


def text_of(raw: bytes, file: str) -> str:
    """Unicode, or the encoding that Python source declares. A byte that is neither appears as U+FFFD."""
    declared = CODING.match(raw) if file.endswith(".py") else None
    try:
        return decoded(raw, declared[1].decode()) if declared else decode_text(raw)
    except (LookupError, ValueError):
        return decode_text(raw)


def readme(source: Path) -> str:
    """A wheel keeps its README below the headers of its metadata."""
    packed = (read_text(source, str(path.relative_to(source))) for path in source.glob("*.dist-info/METADATA"))
    return _first_text(source, "readme") or next(packed, "").partition("\n\n")[2]


def summary(source: Path) -> str:
    """The README's first paragraph of prose."""
    text = documents.prose(re.sub(r"(?s)<!--.*?-->", "", readme(source)[:20_000]))
    for paragraph in re.split(r"\n\s*\n", text):
        lines = [
            line
            for line in paragraph.split("\n")
            if not re.match(r"\s*(#|\||>.*\bcite\b|\.\. |:\w|\[!|[-*+] )|    ", line)
        ]
        prose = without_markup("\n".join(lines))
        if len(prose.split()) >= 5 and "<" not in prose and not re.match(r"(?i)\.\.|note\b|warning\b", prose):
            return clean(prose, 400)
    return ""


def license_name(source: Path) -> str:
    """The licence's SPDX name if its text is a well-known one, else its first line."""
    text = _first_text(source, "license", "licence", "copying")[:20_000]
    flat = " ".join(text.split())
    known = next(iter(rules.matching("licences", "known", flat)), "")
    return known or clean(next((line for line in text.split("\n") if re.search(r"\w", line)), "").strip("# "), 100)


def citation(source: Path) -> str:
    """How the authors ask to be cited: CITATION.cff, another citation file, or a part of the README."""
    if cited := _from_cff(read_text(source, "CITATION.cff", 100_000)):
        return clean(cited, 1000)
    own_file = _first_text(source, "citation", skip=".cff") or read_text(source, "inst/CITATION")
    text = readme(source)
    if heading := _CITATION_HEADING.search(text):
        section = re.split(r"\n#|\n.+\n[-=~^]{3,}\n", text[heading.end() : heading.end() + 5000])[0]
    else:
        section = ""
    return clean(_bibtex(own_file) or own_file or _bibtex(section) or section or _bibtex(text), 1000)


def without_markup(text: str) -> str:
    """Markdown or reST as one line of plain words."""
    for pattern, replacement in _MARKUP:
        text = pattern.sub(replacement, text)
    return " ".join(text.split())


def _first_text(source: Path, *stems: str, skip: str = ".html") -> str:
    names = sorted((path.name for path in source.glob("*")), key=lambda name: (len(name), name))
    chosen = (name for name in names if name.lower().startswith(stems) and not name.endswith((skip, ".pdf")))
    return next(filter(None, (read_text(source, name) for name in chosen)), "")


def _bibtex(text: str) -> str:
    start = _BIBTEX.search(text)
    if not start:
        return ""
    entry, depth = text[start.start() : start.start() + 5000], 0
    for brace in re.finditer(r"[{}]", entry):
        depth += 1 if brace[0] == "{" else -1
        if depth == 0:
            return entry[: brace.end()]
    return ""


def _from_cff(text: str) -> str:
    if not text:
        return ""
    import yaml

    try:
        work = yaml.load(text, yaml.BaseLoader)  # makes nothing but text, lists and dictionaries
    except (yaml.YAMLError, RecursionError):
        return ""
    if not isinstance(work, dict):
        return ""
    work = preferred if isinstance(preferred := work.get("preferred-citation"), dict) else work
    people = work["authors"] if isinstance(work.get("authors"), list) else []
    names = [_field(person, "family-names") or _field(person, "name") for person in people]
    authors = ", ".join(filter(None, names[:3])) + (" et al" if len(names) > 3 else "")
    year = _field(work, "year") or _field(work, "date-released")[:4]
    doi = _field(work, "doi") and f"doi:{work['doi']}"
    return ". ".join(filter(None, (authors, year, _field(work, "title"), _field(work, "journal"), doi)))


def _field(record: object, key: str) -> str:
    value = record.get(key) if isinstance(record, dict) else None
    return value if isinstance(value, str) else ""
