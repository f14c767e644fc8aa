"""The hints that a repository carries, so that whoever converts it gets its authors' choice."""

import re
from pathlib import Path

from toolrosella.errors import UsageError
from toolrosella.repository.about import read_text
from toolrosella.sandbox import files
from toolrosella.toolkit.hints import MAX_HINTS_BYTES, REPOSITORY_FILE, Hints, hints_as_toml, parse_hints

_PYPROJECT = "pyproject.toml"
_MENTION = re.compile(r"""(?m)^[ \t\[]*tool\s*\.\s*["']?toolrosella\b""")
_REQUIREMENT = re.compile(r"[A-Za-z0-9][^:/\\@\0-\x1f]*")  # a name on the user's own index, and no address or channel
_INSIDE = re.compile(r"(?![/~])(?!(.*/)?\.\.(/|$)).*")
# A repository is a stranger's, so it has only the hints that act inside the sandbox. A new hint is refused until it
# is named here.
_ALLOWED: dict[str, re.Pattern[str] | None] = {
    "python": re.compile(r"[\d.]+"),
    **dict.fromkeys(["packages", "with", "pins", "relax", "drop", "extras", "build_packages", "conda"], _REQUIREMENT),
    **dict.fromkeys(["subfolder", "import_roots"], _INSIDE),
    **dict.fromkeys(["as_of", "as_written", "project", "env", "skip", "names", "promote", "hide", "only"]),
    **dict.fromkeys(["examples", "descriptions", "chains"]),
}


def authors_hints(source: Path) -> Hints:
    own, project = (read_text(source, file, MAX_HINTS_BYTES + 1) for file in (REPOSITORY_FILE, _PYPROJECT))
    is_in_project = _MENTION.search(project) is not None
    if own.strip() and is_in_project:
        raise UsageError(f"Both {REPOSITORY_FILE} and [tool.toolrosella] in {_PYPROJECT} hold hints.", "Keep one.")
    file, text, table = (_PYPROJECT, project, ("tool", "toolrosella")) if is_in_project else (REPOSITORY_FILE, own, ())
    if len(text.encode()) > MAX_HINTS_BYTES:
        raise UsageError(f"The repository's {file} is over {MAX_HINTS_BYTES >> 20} MiB.", "Keep data out of it.")
    if "\ufffd" in text and not is_in_project:
        raise UsageError(f"The repository's {file} has bytes that are not UTF-8.", "Save it with that encoding.")
    hints = parse_hints(text, file, table)
    _refuse_what_reaches_out(hints, file)
    return hints


def without_authors(hints: Hints, source: Path) -> Hints:
    """A toolkit's hints but for those that its source brought, so that what the authors take back is gone."""
    try:
        return hints.without(authors_hints(source))
    except UsageError:  # it was converted by a release that did not read them
        return hints


def hand_on(hints: Hints, release: Path) -> None:
    """To the release that is converted in place of their checkout."""
    if hints != Hints() and authors_hints(release) == Hints():
        with files.create_inside([release], REPOSITORY_FILE) as file:
            file.write(hints_as_toml(hints).encode())


def _refuse_what_reaches_out(hints: Hints, file: str) -> None:
    advice = "Whoever converts the repository can give it with --hints FILE."
    for name, key in zip(Hints.__struct_fields__, Hints.__struct_encode_fields__, strict=True):
        if not (value := getattr(hints, name)):
            continue
        if key not in _ALLOWED:
            raise UsageError(f"{file} has the hint `{key}`, which a repository may not set.", advice)
        if form := _ALLOWED[key]:
            for item in [value] if isinstance(value, str) else value:
                if not form.fullmatch(item):
                    cause = f"{file} has {item[:200]!r} in `{key}`. A repository's hints name no place outside it."
                    raise UsageError(cause, advice)
