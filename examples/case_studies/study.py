"""What the case studies share: converting their packages, counting the calls, and writing the page."""

import argparse
import json
import shlex
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import jinja2
import msgspec
from markupsafe import Markup

from toolrosella import api

HERE = Path(__file__).parent
BUDGET = 15  # seconds of examples for each package. More verifies more tools; the results are the same.


class Kit:
    """One toolkit, with the calls that were made of it."""

    def __init__(self, source: str, tools: api.Toolset) -> None:
        self.source, self._tools = source, tools
        self._calls: Counter[str] = Counter()

    def value(self, tool: str, /, **args: Any) -> Any:
        return self._call(tool, args)["result"]

    def handle(self, tool: str, /, **args: Any) -> str:
        return self._call(tool, args)["handle"]

    def part(self, handle: str, path: str) -> str:
        return self._tools.call("inspect", {"handle": handle, "path": path})["handle"]

    def read(self, handle: str, path: str = "") -> Any:
        """A result, or a part of it, however large."""
        (file,) = self._tools.call("inspect", {"handle": handle, "path": path or None, "save": "part.json"})["files"]
        content = json.loads(Path(file).read_text())
        Path(file).unlink()
        return content

    def used(self) -> list[tuple[str, str, str, int]]:
        about = {tool: self._tools.call("describe_tool", {"tool": tool})["result"] for tool in self._calls}
        return [(self.source, tool, about[tool].get("status", "built in"), n) for tool, n in self._calls.items()]

    def _call(self, tool: str, args: dict[str, Any]) -> dict[str, Any]:
        self._calls[tool] += 1
        return self._tools.call(tool, args)


class Study:
    """A page being written, section by section."""

    def __init__(self, folder: Path, stack: ExitStack) -> None:
        self.folder = folder
        self.sections: list[tuple[str, list[Any]]] = []
        self.kits: list[Kit] = []
        self._stack = stack

    def toolkit(self, source: str) -> Kit:
        """Converted, unless the store has it already. Its tools can read and write the study's folder alone."""
        print(f"Converting {source}", file=sys.stderr)
        conversion = api.convert(source, budget=BUDGET, rounds=1)
        if failure := conversion.failure:
            raise api.ToolRosellaError(f"{source}: {failure.message}", failure.hint)
        policy = api.Policy(work=self.folder, directory=self.folder, allow="overwrite")
        self.kits.append(Kit(source, self._stack.enter_context(api.open_tools(conversion.name, policy=policy))))
        return self.kits[-1]

    def section(self, title: str, *parts: Any) -> None:
        """A part is text, a `table`, or a figure from `charts`."""
        print(title, *(f"  {part}" for part in parts if type(part) is str), sep="\n", file=sys.stderr)
        self.sections.append((title, list(parts)))


def table(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> dict[str, Any]:
    return {"columns": columns, "rows": [[f"{x:.3f}" if isinstance(x, float) else x for x in row] for row in rows]}


def ask(questions: list[str], model: str, folder: Path, files: Sequence[str]) -> None:
    """The model gets the questions and the data, and nothing of what the fixed workflow found."""
    given = [folder / file for file in files]
    (empty := folder / "asked").mkdir(exist_ok=True)
    with api.conversation(model=model, files=given, policy=api.Policy(directory=empty)) as conversation:
        answers = [conversation.ask(question) for question in questions]
    for answer in answers:
        print(answer.question, f"  {answer.answer or answer.stopped}", sep="\n", file=sys.stderr)
    (folder / "answers.json").write_bytes(msgspec.json.format(msgspec.json.encode(answers)))


def main(name: str, about: str, work: Callable[[Study], dict[str, Any]], files: Sequence[str]) -> None:
    """Run `work`, and write its page and the findings that it returns. `about` is a title and paragraphs."""
    title, *paragraphs = about.split("\n\n")
    parser = argparse.ArgumentParser(description=title)
    parser.add_argument("folder", nargs="?", type=Path, default=Path(f"{name}-study"), help="for the data and the page")
    parser.add_argument("--ask", metavar="MODEL", help="also have this model answer the study's questions")
    options = parser.parse_args()
    folder = options.folder.resolve()
    first, *later = (HERE / f"{name}.questions.txt").read_text().splitlines()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with ExitStack() as stack:
            study = Study(folder, stack)
            findings = work(study)
            used = [row for kit in study.kits for row in kit.used()]
        if options.ask:
            ask([first, *later], options.ask, folder, files)
    except api.ToolRosellaError as error:
        sys.exit(f"error: {error}")
    commands = [[first, *(word for file in files for word in ("--file", file))], *(["--continue", x] for x in later)]
    templates = jinja2.Environment(loader=jinja2.FileSystemLoader(HERE), autoescape=True)
    page = templates.get_template("page.html").render(
        title=title.rstrip("."),
        paragraphs=paragraphs,
        sections=study.sections,
        used=table(["Package", "Tool", "Status", "Calls"], used),
        commands=[shlex.join(["toolrosella", "ask", *words]) for words in commands],
        is_figure=lambda part: isinstance(part, Markup),
    )
    (folder / "findings.json").write_text(json.dumps(findings, indent=2))
    (folder / "index.html").write_text(page, encoding="utf-8")
    print(folder / "index.html")
