"""Changes to the private copy that let today's Python read it. Each is kept in a patch."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import msgspec

from toolrosella.adapters.python.analysis import layout
from toolrosella.adapters.scripts import documents
from toolrosella.adapters.scripts.author_paths import Mover, has_foreign_paths
from toolrosella.adapters.scripts.python2_files import CodeFile, age_of, mixes_tabs, python2_files, retabbed
from toolrosella.adapters.scripts.salvage import salvaged
from toolrosella.guests.protocol.plans import ORIGINALS
from toolrosella.repository import about, notebooks, patching, roles
from toolrosella.repository.magics import as_python
from toolrosella.repository.packaging.project import PACKAGING_FILES, read_packaging
from toolrosella.repository.patching import CHANGES
from toolrosella.repository.respelling import Respeller
from toolrosella.text import decode_text
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import Problem
from toolrosella.toolkit.folder import Toolkit, write_json
from toolrosella.toolkit.hints import Hints

TRANSLATED = "Translated from Python 2 to be read; the original is what runs."
MOVED = "Paths into its authors' copy of the repository now lead into this one; source.patch has the changes."
RESPELLED = "Paths are spelled as the repository's files are, with forward slashes."
RETABBED = "Tabs in its indentation were replaced with spaces."
SALVAGED = "A function that does not parse now raises its error when it is called."
RECODED = "Saved again as UTF-8."
SMALL_REPOSITORY = 50  # files of code, all of which are parsed
MAX_TRANSLATED_CHARACTERS = 6_000_000  # a few minutes' work


def prepare(context: Context, hints: Hints) -> list[Problem]:
    """Translate Python 2, even out tabs and encodings, and bring paths home. Does nothing the second time."""
    toolkit = context.toolkit
    if context.source.wheel_only or _is_done(toolkit):
        return []
    names = list(about.source_files(toolkit.source))
    code = [name for name in names if name.endswith((".py", ".ipynb"))]
    packaging = "".join(about.read_text(toolkit.source, file) for file in PACKAGING_FILES)
    is_new = "3 :: Only" in packaging or re.match(r" *[>~=]* *3", read_packaging(toolkit.source, "").requires_python)
    if is_new and len(code) > SMALL_REPOSITORY:
        return []
    files = [file for name in code if (file := _read(toolkit.source, name))]
    ages = Counter(file.age[:1] for file in files if file.name.endswith(".py"))
    if ages["3"] > max(10 * ages["2"], SMALL_REPOSITORY) and layout.project_folder(names) is not None:
        return []  # a living library, with a few forgotten scripts
    old = set() if is_new else python2_files(files, "Programming Language :: Python :: 3" in packaging)
    mender = _Mender(context, files, names)
    for file in files:
        mender.mend(file, is_python2=file.name in old)
    if mender.changes:
        write_json(toolkit.folder / CHANGES, mender.changes)
    return mender.problems


def changes(toolkit: Toolkit) -> dict[str, list[str]]:
    """What was done to each file that was changed."""
    path = toolkit.folder / CHANGES
    return msgspec.json.decode(path.read_bytes(), type=dict[str, list[str]]) if path.exists() else {}


def _is_done(toolkit: Toolkit) -> bool:
    return (toolkit.folder / CHANGES).exists() or (toolkit.folder / ORIGINALS).exists()


def _read(source: Path, name: str) -> CodeFile | None:
    """What is too large or unreadable is the analysis's to report."""
    try:
        if (source / name).stat().st_size > (notebooks.MAX_BYTES if name.endswith(".ipynb") else about.MAX_TEXT_BYTES):
            return None
        raw = (source / name).read_bytes()
        text = about.text_of(raw, name)
        return CodeFile(name, raw, text, age_of(name, text))
    except (OSError, ValueError):
        return None


class _Mender:
    def __init__(self, context: Context, files: list[CodeFile], names: list[str]) -> None:
        self._context, self._names = context, {file.name for file in files}
        self._files, self._mover = files, Mover(names, context.source.name)
        self._respeller, self._is_loose = Respeller(names), layout.project_folder(names) is None
        self._room = MAX_TRANSLATED_CHARACTERS
        self.changes: dict[str, list[str]] = {}
        self.problems: list[Problem] = []

    def mend(self, file: CodeFile, is_python2: bool) -> None:
        if roles.is_aside(file.name) or documents.has_lost_characters(file.text):
            return
        is_notebook = file.name.endswith(".ipynb")
        edits: dict[str, Callable[[str, list[str]], list[str]]] = {}
        if is_python2:
            self._keep_original(file)
        if is_python2 and self._has_room_for(file):
            self._context.progress("analyze", f"translating {file.name} from Python 2")
            edits[TRANSLATED] = self._translated
        elif not is_notebook and mixes_tabs(file.text):
            edits[RETABBED] = lambda name, cells: list(map(retabbed, cells))
        if has_foreign_paths(file.text):
            edits[MOVED] = lambda name, cells: [self._mover.moved(name, cell) for cell in cells]
        if self._is_loose:
            edits[RESPELLED] = lambda name, cells: list(map(self._respeller.respelled, cells))
        if not is_notebook and len(self._files) <= SMALL_REPOSITORY:
            edits[SALVAGED] = self._salvaged
        cells = _code_of(file) if edits else []
        done: list[str] = []
        for change, edit in edits.items():
            if (edited := edit(file.name, cells)) != cells:
                cells = edited
                done.append(change)
        if done or not _is_legible(file):
            self._write(file, _with_code(file, cells) if done else file.text, done or [RECODED])

    def _translated(self, name: str, cells: list[str]) -> list[str]:
        """What is not Python 2 either is left as it is."""
        from toolrosella.adapters.scripts import python2

        if name.endswith(".py"):
            text = python2.translated(retabbed(cells[0]))
            text = text and python2.with_helpers(python2.with_explicit_imports(text, self._siblings(name)), text)
            return [text or cells[0]]
        new = [python2.translated(retabbed(as_python(cell)), "\n".join(cells)) or as_python(cell) for cell in cells]
        new = [cell if cell.strip() else "#" for cell in new]  # an empty cell would lose its number
        return [python2.with_helpers(first, "\n".join(new)) for first in new[:1]] + new[1:]

    def _keep_original(self, file: CodeFile) -> None:
        """Only its paths are mended. A script keeps its bytes, which are what Python 2's strings hold."""
        is_notebook = file.name.endswith(".ipynb")
        cells = _code_of(file) if is_notebook else [file.raw.decode("latin-1")]
        cells = [self._mover.moved(file.name, cell) for cell in cells]
        cells = list(map(self._respeller.respelled, cells)) if self._is_loose else cells
        path = self._context.toolkit.folder / ORIGINALS / file.name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(_with_code(file, cells).encode("utf-8" if is_notebook else "latin-1", "replace"))
        path.chmod((self._context.toolkit.source / file.name).stat().st_mode)

    def _salvaged(self, name: str, cells: list[str]) -> list[str]:
        text, slips = salvaged(cells[0])
        for function, error in slips.items():
            message = f"Skipped {function} in {name}: it does not parse ({error})."
            self.problems.append(Problem(stage="analyze", message=message, where=name, language="python"))
        return [text]

    def _has_room_for(self, file: CodeFile) -> bool:
        name = file.name
        self._room -= len(file.text)
        if self._room < 0:
            message = f"{name} was left as Python 2: at most {MAX_TRANSLATED_CHARACTERS:,} characters are translated."
            self.problems.append(
                Problem(stage="analyze", kind="syntax", message=message, where=name, language="python")
            )
        return self._room >= 0

    def _siblings(self, name: str) -> set[str]:
        """The modules beside a file, if its folder is a package."""
        folder = posixpath.dirname(name)
        if f"{folder}/__init__.py" not in self._names:
            return set()
        inside = (other.removeprefix(f"{folder}/") for other in self._names if other.startswith(f"{folder}/"))
        return {match[1] for other in inside if (match := re.fullmatch(r"(\w+)(\.py|/__init__\.py)", other))}

    def _write(self, file: CodeFile, text: str, done: list[str]) -> None:
        text = re.sub(r"\A((?:#.*\n)?#.*coding[:=] *)[\w.-]+", r"\1utf-8", text)
        reasons = (change.partition(";")[0].rstrip(".") for change in done)
        patching.rewrite(self._context.toolkit, file.name, file.text, text, "utf-8", reasons)
        self.changes[file.name] = done


def _code_of(file: CodeFile) -> list[str]:
    return [file.text] if file.name.endswith(".py") else notebooks.read_notebook(file.text).code


def _with_code(file: CodeFile, sources: list[str]) -> str:
    return sources[0] if file.name.endswith(".py") else notebooks.with_code(file.text, sources)


def _is_legible(file: CodeFile) -> bool:
    """Whether Python, or a reader of JSON, and our own readers of UTF-8 all decode it alike."""
    declared = about.CODING.match(file.raw)
    usual = "utf-8-sig" if file.name.endswith(".py") else "utf-8"
    try:
        text = file.raw.decode(declared[1].decode() if declared else usual)
    except (LookupError, UnicodeError):
        return False
    return not text.startswith("\ufeff") and decode_text(file.raw) == decode_text(text.encode())
