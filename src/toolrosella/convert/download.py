"""The download stage: a private copy of the source, under a name that is its own."""

import os
import shutil

from toolrosella.errors import ToolRosellaError
from toolrosella.integrity import stamp_source
from toolrosella.packages import sources
from toolrosella.packages.sources import Source
from toolrosella.repository import roles
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import Problem, StageError
from toolrosella.toolkit.folder import Toolkit
from toolrosella.toolkit.model import SourceInfo
from toolrosella.toolkit.store import Store

_EVIDENCE = frozenset({"docs", "example", "test"})
_RELEASE = (
    "This toolkit is the release {release}, with that release's examples, since {given} is slow or impossible to "
    'build here. To build it all the same, hint project = "source".'
)


def download(context: Context, source: Source, given: Source) -> list[str]:
    """`source` is `given`, or a release in its place. Returns notes on that, and on what was left out."""
    context.progress("download", source.info.spec)
    context.toolkit.files.mkdir()
    notes, copy = source.place(context.toolkit.source), context.toolkit.source
    if source is not given:
        notes.insert(0, _RELEASE.format(release=source.info.spec, given=given.info.spec))
    if given.info.kind == "folder":
        if source is not given:
            given.place(copy := context.scratch / "checkout")
        stamp_source(context.toolkit, given.info.spec, copy)
    return notes


def borrow_evidence(context: Context, spec: str) -> list[str]:
    """Add the docs, examples and tests that a release leaves out, from its repository. Returns a note on that."""
    other = sources.identify(spec, context.scratch, context.progress, context.cache)
    other.place(copy := context.scratch / "evidence")
    own = context.toolkit.source
    folders = [each for each in sorted(copy.iterdir()) if each.is_dir() and not each.is_symlink()]
    lacking = [each for each in folders if roles.of_place(f"{each.name}/") & _EVIDENCE]
    lacking = [each for each in lacking if not os.path.lexists(own / each.name)]
    for folder in lacking:
        shutil.move(folder, own / folder.name)
    names = ", ".join(f"{folder.name}/" for folder in lacking)
    return [f"{names} came from {other.info.spec}." if names else f"{other.info.spec} has no evidence that it lacks."]


def earlier_toolkit(store: Store, name: str, source: SourceInfo) -> Toolkit | None:
    """The toolkit that this conversion replaces. A name that another source has is refused."""
    toolkit = store.find(name)
    try:
        owner = toolkit.manifest.asked_for if toolkit else source
    except ToolRosellaError:
        if toolkit and toolkit.is_newer():
            raise
        return None  # damaged, so converting again is the cure
    if owner.key != source.key:
        message = f"The name {name} is taken by a toolkit made from {owner.spec}."
        hint = f"Choose another with --name, or free it with `toolrosella remove {name}`."
        raise StageError(Problem(stage="download", kind="source", message=message, hint=hint))
    return toolkit
