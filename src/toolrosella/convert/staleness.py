"""Whether a toolkit is still what its source is."""

import os
import re
from pathlib import Path

from toolrosella import integrity
from toolrosella.errors import ToolRosellaError
from toolrosella.packages import sources
from toolrosella.packages.sources.listing import list_folder
from toolrosella.toolkit.folder import Toolkit
from toolrosella.toolkit.store import Store

_CODE = re.compile(r"(?i).*\.(py|pyx|ipynb|r|rmd|java|jar|c|cc|cpp|cxx|h|hpp|f|f\d\d)|toolrosella\.toml")


def content_id_now(spec: str, store: Store) -> str:
    """Nothing, if the source cannot be had."""
    try:
        with store.scratch() as scratch:
            return sources.identify(spec, scratch, cache=store.cache).info.content_id
    except (ToolRosellaError, OSError):
        return ""


def source_change(toolkit: Toolkit, store: Store) -> str:
    """What has changed in a source on this machine, and the next step. A remote one is not asked."""
    source = toolkit.manifest.asked_for
    is_here = source.spec.startswith("file:") or (os.path.isabs(source.spec) and os.path.exists(source.spec))
    if not is_here or content_id_now(source.spec, store) in ("", source.content_id):
        return ""
    stamped, names = integrity.stamped_source_files(toolkit), integrity.edited_source_files(toolkit)
    if stamped:
        # People keep their data and their results beside their code.
        names += filter(_CODE.fullmatch, sorted(list_folder(Path(source.spec)).files.keys() - stamped))
        if not names:
            return ""
    return (
        f"{source.spec} has changed since it was converted{f' ({integrity.some_of(names)})' if names else ''}, and the "
        f"toolkit still runs the earlier code. Run `toolrosella update {toolkit.manifest.name}`."
    )
