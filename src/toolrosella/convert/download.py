"""The download stage: a private copy of the source, under a name that is its own."""

from toolrosella.errors import ToolRosellaError
from toolrosella.sources import Source
from toolrosella.toolkit.findings import Problem, StageError
from toolrosella.toolkit.folder import Toolkit
from toolrosella.toolkit.model import SourceInfo
from toolrosella.toolkit.site import Site
from toolrosella.toolkit.store import Store


def download(site: Site, source: Source) -> list[str]:
    """Returns notes on what was left out."""
    site.progress("download", source.info.spec)
    site.toolkit.files.mkdir()
    return source.place(site.toolkit.source)


def earlier_toolkit(store: Store, name: str, source: SourceInfo) -> Toolkit | None:
    """The toolkit that this conversion replaces. A name that another source has is refused."""
    toolkit = store.find(name)
    try:
        owner = toolkit.manifest.source if toolkit else source
    except ToolRosellaError:
        if toolkit and toolkit.is_newer():
            raise
        return None  # damaged, so converting again is the cure
    if owner.key != source.key:
        message = f"The name {name} is taken by a toolkit made from {owner.spec}."
        hint = f"Choose another with --name, or free it with `toolrosella remove {name}`."
        raise StageError(Problem(stage="download", kind="source", message=message, hint=hint))
    return toolkit
