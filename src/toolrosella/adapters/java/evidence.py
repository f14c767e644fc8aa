"""The Java that shows a library in use: tests, examples, and the snippets of its documents."""

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from toolrosella.adapters.java import layout
from toolrosella.repository import roles
from toolrosella.repository.about import read_text
from toolrosella.repository.documents import CodeBlock, code_blocks
from toolrosella.toolkit.findings import Evidence
from toolrosella.toolkit.model import EvidenceKind, JsonObject

MAX_SNIPPETS = 40  # of one document
_ORDER = ("readme", "docs", "example", "test")
_USUAL_IMPORTS = ("java.util", "java.io", "java.nio.file", "java.math", "java.time", "java.util.stream")
_IMPORT = re.compile(r"(?m)^[ \t]*(?:import|package)\s+[\w.* ]+;")
_CLASS = re.compile(r"(?m)^(?:public\s+|final\s+)*class\s+(\w+)")


def find_evidence(source: Path, files: list[str]) -> list[Evidence]:
    found = []
    for file in files:
        if file.lower().endswith((".md", ".markdown")) or (file.endswith(".java") and layout.role_of(file) != "other"):
            kind, code = _kind_and_code(file, read_text(source, file))
            if kind:
                found.append(Evidence(kind=kind, file=file, mentions=sorted(set(re.findall(r"(\w+)\(", code)))))
    return sorted(found, key=lambda each: _ORDER.index(each.kind))


def _kind_and_code(file: str, text: str) -> tuple[EvidenceKind | None, str]:
    if not file.endswith(".java"):
        code = "\n".join(code for _, code in snippets_in(text))
        return (None if not code else "readme" if roles.is_front_page(file) else "docs"), code
    if re.search(r"(?i)benchmark|performance", PurePosixPath(file).stem):
        return None, text
    if layout.is_test(text) and (layout.role_of(file) != "main" or "junit" in text):
        return "test", text
    return ("example" if layout.role_of(file) != "main" and layout.has_main(text) else None), text


def snippets_in(text: str) -> list[tuple[int, str]]:
    return [(block.line, block.text) for block in code_blocks(text, ".md") if _is_java(block)][:MAX_SNIPPETS]


def _is_java(block: CodeBlock) -> bool:
    return block.language == "java" if block.language else bool(re.search(r"(?m)= .*\);$", block.text))


def as_sources(file: str, snippets: list[tuple[int, str]], packages: list[str], number: int) -> Iterator[JsonObject]:
    """Classes whose lines are the document's. Snippets run apart, and also as one, since some continue others."""
    imports = {*(f"import {name}.*;" for name in (*packages, *_USUAL_IMPORTS) if name)}
    imports |= {line.strip() for _, code in snippets for line in _IMPORT.findall(code) if "import" in line}
    fragments = [snippet for snippet in snippets if not _CLASS.search(snippet[1])]
    groups = [[snippet] for snippet in snippets] + ([fragments] if len(fragments) > 1 else [])
    for place, group in enumerate(groups):
        own_class = _CLASS.search(group[0][1])
        name = own_class[1] if own_class else f"Snippet{number}_{place}"
        # Classes of the unnamed package can be seen only from there.
        code = "" if "" in packages else f"package snippet{number}_{place}; "
        code += " ".join(sorted(imports))
        code += "" if own_class else f" class {name} {{ public static void main(String[] arguments) throws Throwable {{"
        for line, snippet in group:
            code += "\n" * max(line - 1 - code.count("\n"), 0) + _IMPORT.sub("", snippet)
        yield {"file": file, "name": f"{name}.java", "code": code if own_class else code + "\n}}"}


def with_helpers(source: Path, chosen: list[str], others: list[str]) -> list[str]:
    """These files, and those of `others` whose classes they use."""
    by_class = {PurePosixPath(file).stem: file for file in others}
    files = list(chosen)
    for file in files:
        used = (by_class[word] for word in set(re.findall(r"\b[A-Z]\w+", read_text(source, file))) if word in by_class)
        files += [helper for helper in sorted(used) if helper not in files]
    return files
