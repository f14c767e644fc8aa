"""The download stage: a private copy of the source, under a name that is its own."""

from toolrosella.errors import ToolRosellaError
from toolrosella.integrity import stamp_source
from toolrosella.packages.sources import Source
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import Problem, StageError
from toolrosella.toolkit.folder import Toolkit
from toolrosella.toolkit.model import SourceInfo
from toolrosella.toolkit.store import Store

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
