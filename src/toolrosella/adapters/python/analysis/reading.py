"""Each file of a repository, read once."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from toolrosella.repository import documents, notebooks, roles, scan
from toolrosella.repository.about import MAX_TEXT_BYTES, read_text
from toolrosella.text import clean
from toolrosella.toolkit.findings import Problem

_PROSE_SUFFIXES = (".md", ".markdown", ".rst", ".txt", ".doctest", ".qmd")


@dataclass(frozen=True)
class FileFacts:
    file: str
    text: str
    code: str  # without long strings; of a document, all of it
    examples: str = ""  # the docstrings that show code
    imports: list[scan.Import] = field(default_factory=list)

    def calls(self) -> Counter[str]:
        return scan.calls(self.code)


def read_files(source: Path, files: list[str]) -> tuple[list[FileFacts], list[Problem]]:
    readings, problems = [], []
    for file in files:
        try:
            if file.endswith(".py"):
                readings.append(_python(file, _whole_text(source, file, MAX_TEXT_BYTES)))
            elif file.endswith(".ipynb"):
                code = "\n".join(notebooks.read_notebook(_whole_text(source, file, notebooks.MAX_BYTES)).code)
                readings.append(FileFacts(file, "", code, imports=scan.imports(code)))
            elif _is_guide(file):
                text = read_text(source, file)
                readings.append(FileFacts(file, text, text, imports=scan.imports(text)))
        except (OSError, ValueError) as error:
            problems.append(skipped(file, str(error)))
    return readings, problems


def skipped(file: str, why: str) -> Problem:
    message = clean(f"Skipped {file}, which cannot be read: {why}.", 500)
    return Problem(stage="analyze", message=message, where=file, language="python")


def shows_code(text: str, file: str) -> bool:
    return ">>> " in text or any(block.language == "python" for block in documents.code_blocks(text, file))


def _whole_text(source: Path, file: str, limit: int) -> str:
    size = (source / file).stat().st_size
    if size > limit:
        raise ValueError(f"it is larger than {limit >> 20} MiB")
    return read_text(source, file, size + 1)


def _python(file: str, text: str) -> FileFacts:
    code, strings = scan.split_strings(text)
    shown = (s for s in strings if ">>> " in s or "```py" in s or ("::\n" in s and ("xample" in s or "python" in s)))
    return FileFacts(file, text, code, "\n".join(shown), scan.imports(code))


def _is_guide(file: str) -> bool:
    name = file.rpartition("/")[2].lower()
    if "." not in name:
        is_prose = roles.is_readme(file)
    elif name.endswith(".txt"):  # elsewhere, these are data
        is_prose = roles.is_readme(file) or "docs" in roles.of_place(file) or "doctest" in file
    else:
        is_prose = name.endswith(_PROSE_SUFFIXES)
    return is_prose and "history" not in roles.of_file(file)
