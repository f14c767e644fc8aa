"""Which files of a toolkit are guides, and which tools each of their sections calls."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from toolrosella.guides.model import Code, GuideSection
from toolrosella.guides.outcomes import Outcomes
from toolrosella.guides.reading import MAX_SECTION, Part, read_guide
from toolrosella.repository import about, notebooks, roles
from toolrosella.repository.documents import CodeBlock
from toolrosella.text import clean
from toolrosella.toolkit.folder import Toolkit
from toolrosella.toolkit.model import Manifest, Tool

MAX_FILES = 600
MAX_SECTIONS = 3000
MAX_SECTIONS_OF_A_FILE = 150
MAX_TEXT_BYTES = 500_000
MAX_TOOLS_OF_A_SECTION = 12

_LITERATE = (".ipynb", ".rmd", ".qmd", ".rnw")
_PAGES = (".md", ".markdown", ".rst")
_SCRIPTS = (".py", ".r", ".java", ".sh")
_BUILD_FILES = ("conf.py", "setup.py", "__init__.py", "conftest.py")
_CALLED = re.compile(r"(?<![\w.])([\w.]+)\(")


def guides_of(toolkit: Toolkit, manifest: Manifest) -> list[GuideSection]:
    """The README first, then the tutorials and examples, then the other pages."""
    files = guide_files(list(about.source_files(toolkit.source)), manifest)
    if not files:
        return []
    outcomes, callees = Outcomes(toolkit), _Callees(manifest)
    found = (section for file in files[:MAX_FILES] for section in _sections(toolkit, file, outcomes, callees))
    return list(islice(found, MAX_SECTIONS))


def purpose_of(toolkit: Toolkit, manifest: Manifest) -> str:
    """A package's summary may name only itself, where its README opens with what it is for."""
    return " ".join(dict.fromkeys([manifest.summary, about.summary(toolkit.source)]))


def guide_files(files: list[str], manifest: Manifest) -> list[str]:
    scripts = {tool.target for tool in manifest.tools if tool.kind == "script"}
    knitted = {file.rpartition(".")[0] for file in files if file.lower().endswith(_LITERATE)}
    withheld = {tool.target for tool in manifest.withheld}
    found = [file for file in files if file in scripts or (_is_guide(file, knitted) and file not in withheld)]
    return sorted(found, key=lambda file: (not roles.is_front_page(file), not _is_tutorial(file)))


def _is_guide(file: str, knitted: set[str]) -> bool:
    name, place = file.lower().rpartition("/")[2], roles.of_file(file)
    if not name.endswith(_LITERATE) and file.rpartition(".")[0] in knitted:
        return False  # made from the other
    if roles.is_front_page(file):
        return not name.endswith((".html", ".pdf"))
    if name.endswith(".doctest"):  # prose and sessions, even where they are kept as tests
        return not roles.is_aside(file)
    if roles.is_aside(file) or place & {"test", "history"} or "/_" in f"/{file}".rpartition("/")[0]:
        return False
    if name.endswith((*_LITERATE, *_PAGES)) or name in ("readme", "readme.txt"):
        return True
    return name.endswith(_SCRIPTS) and name not in _BUILD_FILES and bool(place & {"example", "docs"})


def _is_tutorial(file: str) -> bool:
    return roles.is_example(file) or file.lower().endswith(_LITERATE)


def _sections(toolkit: Toolkit, file: str, outcomes: Outcomes, callees: "_Callees") -> Iterator[GuideSection]:
    text = about.read_text(toolkit.source, file, notebooks.MAX_BYTES if file.endswith(".ipynb") else MAX_TEXT_BYTES)
    try:
        title, sections = read_guide(text, file)
    except ValueError:  # the conversion has reported it
        return
    sections = sections[:MAX_SECTIONS_OF_A_FILE]
    codes = ["\n".join(part.text for part in each.parts if isinstance(part, CodeBlock)) for each in sections]
    words, line = set(re.findall(r"\w+", "\n".join(codes))), 0
    for section, code in zip(sections, codes, strict=True):
        line = max(section.line, line + 1)  # its name is its line
        yield GuideSection(
            file=file,
            line=line,
            title=title,
            heading=section.heading,
            parts=[_served(part, file, outcomes) for part in section.parts if not callees.calls_withheld(part, words)],
            tools=callees.in_code(file, code, words)[:MAX_TOOLS_OF_A_SECTION],
        )


def _served(part: Part, file: str, outcomes: Outcomes) -> str | Code:
    if not isinstance(part, CodeBlock):
        return clean(part.text, MAX_SECTION)
    indent = part.text[: len(part.text) - len(part.text.lstrip(" \t"))]
    code = indent + clean(part.text, MAX_SECTION)
    return Code(code=code, outcome=outcomes.of(file, part), language=clean(part.language, 20))


class _Callees:
    """By name alone, since the code is only read. Of namesakes, the best is taken whose owner the guide names too."""

    def __init__(self, manifest: Manifest) -> None:
        self._withheld = {tool.name for tool in manifest.withheld}
        self._by_name: dict[str, list[tuple[set[str], Tool]]] = defaultdict(list)
        self._commands: list[Tool] = []
        self._scripts: dict[str, Tool] = {}
        for tool in (tool for tool in manifest.all_tools if tool.status != "failed"):
            if tool.kind == "command":
                self._commands.append(tool)
            elif tool.kind == "script":
                self._scripts[tool.target] = tool
            elif tool.kind != "chain":
                paths = [path.split("::" if "::" in path else ".") for path in (tool.target, *tool.aliases)]
                self._by_name[paths[0][-1]].append(({path[-2] for path in paths if len(path) > 1}, tool))

    def in_code(self, file: str, code: str, words: set[str]) -> list[str]:
        return [name for name in self._named(file, code, words) if name not in self._withheld]

    def calls_withheld(self, part: Part, words: set[str]) -> bool:
        is_in_doubt = self._withheld and isinstance(part, CodeBlock)
        return bool(is_in_doubt and self._withheld.intersection(self._named("", part.text, words)))

    def _named(self, file: str, code: str, words: set[str]) -> list[str]:
        found = [self._called(path, words) for path in dict.fromkeys(_CALLED.findall(code))]
        found += [tool for tool in self._commands if f"{tool.target} " in code]
        return list(dict.fromkeys(tool.name for tool in [self._scripts.get(file), *found] if tool))

    def _called(self, path: str, words: set[str]) -> Tool | None:
        is_member = "." in path and path not in self._by_name  # R has dots in its names
        namesakes = self._by_name.get(path.rpartition(".")[2] if is_member else path, [])
        namesakes = [each for each in namesakes if is_member or each[1].kind != "method"]
        named = [tool for owners, tool in namesakes if not owners.isdisjoint(words)]
        is_distinct = len(namesakes) == 1 and len(path.rpartition(".")[2]) > 6
        return next(iter(named), namesakes[0][1] if namesakes and (is_distinct or not is_member) else None)
