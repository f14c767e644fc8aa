"""Files that only define functions, outside any package. They are installed as one, unchanged."""

import re
from collections import Counter
from pathlib import Path

from toolrosella.repository.about import read_text

FOLDER = "r-functions"  # in the toolkit

_TEXT_OR_COMMENT = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|#[^\n]*""", re.S)
_DEFINITION = re.compile(r"([A-Za-z.][\w.]*)\s*(?:<-|=)\s*function\s*\(\)\s*(?:\{\}|[^\n;]+)")
_LOADS = re.compile(r"(?:library|require)\(\)")
_LOADED = re.compile(r"""(?m)^(?:library|require)\(\s*["']?([A-Za-z][\w.]*)""")


def defined_in(text: str) -> list[str]:
    """The names of its functions, if it does nothing else but load packages."""
    outline = _outline(text)
    rest = _LOADS.sub("", _DEFINITION.sub("", outline))
    return [] if rest.strip("; \t\r\n") else _DEFINITION.findall(outline)


def _outline(text: str) -> str:
    """Without comments, and with all texts and brackets emptied."""
    kept, depth = [], 0
    for letter in _TEXT_OR_COMMENT.sub(lambda found: "" if found[0][0] == "#" else '""', text):
        depth -= letter in ")}"
        kept.append(letter if depth <= 0 else "")
        depth += letter in "({"
    return "".join(kept)


def find_files(source: Path, files: list[str]) -> list[str]:
    """Not those that share a name with another, since a call could then mean either."""
    defined = {file: set(defined_in(read_text(source, file))) for file in files}
    counts = Counter(name for names in defined.values() for name in names)
    return [file for file, names in defined.items() if names and all(counts[name] == 1 for name in names)]


def package_name(repository: str) -> str:
    """With a suffix, so that it hides no real package."""
    return ".".join([*re.findall(r"[A-Za-z][A-Za-z0-9]*", repository), "functions"])


def write_package(source: Path, files: list[str], name: str, folder: Path) -> Path:
    (folder / "R").mkdir(parents=True)
    loaded: dict[str, None] = {}
    for number, file in enumerate(files):
        text = read_text(source, file)
        loaded |= dict.fromkeys(_LOADED.findall(text))
        (folder / "R" / f"part{number}.R").write_text(text + "\n", encoding="utf-8")
    fields = f"Package: {name}\nVersion: 0.0\nEncoding: UTF-8\nDepends: {', '.join(['R (>= 3.0)', *loaded])}\n"
    (folder / "DESCRIPTION").write_text(fields)
    (folder / "NAMESPACE").write_text('exportPattern("^[^.]")\n')
    return folder
