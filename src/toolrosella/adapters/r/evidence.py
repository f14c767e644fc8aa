"""The files that show an R package in use, and their code."""

import re
from collections.abc import Iterator
from pathlib import Path

from toolrosella.adapters.r.description import BASE
from toolrosella.repository.about import read_text
from toolrosella.repository.documents import code_blocks
from toolrosella.toolkit.findings import Evidence
from toolrosella.toolkit.model import EvidenceKind

# R fixes these places, so no guess at a folder's role is needed.
# In the order in which they are run. An installed package has `doc`, and none of the `inst/` before its folders.
_PLACES: tuple[tuple[EvidenceKind, str], ...] = (
    ("readme", r"readme\.r?md"),
    ("doctest", r"man/[^/]+\.rd"),
    ("test", r"(inst/)?(tests?|tinytest)/(testthat/test)?[^/]+\.r"),
    ("docs", r"vignettes/.+\.(rmd|qmd|rnw)|doc/[^/]+\.r"),
    ("example", r"(inst/)?(demo|examples?)/[^/]+\.r"),
)
_NOT_RUN = re.compile(r"eval\s*=\s*F|#\|\s*eval:\s*false")
_INSTALLS = re.compile(r"(?m)^.*\b(?:install[._]\w+|BiocManager::install|pak::pak|biocLite)\(.*\)[^\n(]*$")
_LOADED = re.compile(
    r"""\b(?:library|require|requireNamespace)\(\s*["']?([A-Za-z][A-Za-z0-9.]*)["']?\s*(?:\)|,\s*[qw])"""
)
_QUALIFIED = re.compile(r"""\b([A-Za-z][A-Za-z0-9.]*):::?[A-Za-z.]|\bpackage\s*=\s*["']([A-Za-z][A-Za-z0-9.]*)["']""")
_CALLED = re.compile(r"(?<![\w.$@])([A-Za-z][\w.]*)\(")

Chunk = tuple[int, str]  # the first line, and the code


def find_evidence(source: Path, folder: str, files: list[str]) -> list[Evidence]:
    inside = [file.removeprefix(folder) for file in files if file.startswith(folder)]
    if "README.Rmd" in inside and "README.md" in inside:
        inside.remove("README.md")  # made from the other
    found = [
        _evidence(kind, folder + file, code)
        for kind, pattern in _PLACES
        for file in inside
        if re.fullmatch(pattern, file, re.IGNORECASE) and (code := _code(source, folder + file, kind)).strip()
    ]
    # An installed package keeps its pages in a database, of which this is the index.
    pages = re.findall(r"(?m)\t([\w.+-]+)$", read_text(source, f"{folder}help/AnIndex"))
    at = sum(each.kind == "readme" for each in found)
    found[at:at] = [Evidence(kind="doctest", file=f"{folder}man/{page}.Rd") for page in dict.fromkeys(pages)]
    return found


def chunks_of(source: Path, file: str) -> list[Chunk]:
    """A test's code begins with that of its suite's helpers."""
    text = read_text(source, file)
    if file.lower().endswith(".r"):
        place = (source / file).parent
        helpers = sorted([*place.glob("helper*.[rR]"), *place.glob("setup*.[rR]")]) if place.name == "testthat" else []
        return [*((1, read_text(source, str(path.relative_to(source)))) for path in helpers), (1, text)]
    return [(line, _INSTALLS.sub("", _without_prompts(code))) for line, code in _blocks(text, file)]


def packages_used(code: str) -> list[str]:
    code = re.sub(r"(?m)^\s*#.*", "", code)
    names = [*_LOADED.findall(code), *(prefix or named for prefix, named in _QUALIFIED.findall(code))]
    return sorted(set(names) - BASE)


def _evidence(kind: EvidenceKind, file: str, code: str) -> Evidence:
    return Evidence(kind=kind, file=file, imports=packages_used(code), mentions=sorted(set(_CALLED.findall(code))))


def _code(source: Path, file: str, kind: EvidenceKind) -> str:
    if kind == "doctest":
        return read_text(source, file).partition("\\examples")[2]
    return "\n".join(code for _, code in chunks_of(source, file))


def _blocks(text: str, file: str) -> Iterator[Chunk]:
    for block in code_blocks(text, file):
        is_r = block.language in ("r", "s", "splus") or (not block.language and "<-" in block.text)
        # A vignette's unevaluated chunks are the slow or impossible ones; a README's are only not worth knitting.
        if is_r and ("readme" in file.lower() or not _NOT_RUN.search(block.options + block.text)):
            yield block.line, block.text


def _without_prompts(code: str) -> str:
    """A pasted console session keeps only what was typed."""
    if not code.lstrip().startswith(("> ", "R> ")):
        return code
    return "\n".join(typed[1] if (typed := re.match(r"\s*(?:R?>|\+) (.*)", line)) else "" for line in code.split("\n"))
