"""A zip, wheel or tar archive, on disk or at an address."""

import re
from pathlib import Path
from urllib.parse import unquote

from toolrosella.packages import web
from toolrosella.packages.indexes import without_credentials
from toolrosella.packages.source import Fetching, Source, failure, toolkit_name
from toolrosella.packages.sources.unpack import unpack
from toolrosella.toolkit.model import SourceInfo

SUFFIX = re.compile(r"\.(zip|whl|tar|tgz|tbz2?|txz|tar\.(gz|bz2|xz))$", re.IGNORECASE)
_VERSIONED = re.compile(r"(?P<name>.+?)(?:[-_]v?(?P<version>\d+(?:\.\w+)+).*|-main|-master)?")
_FORGE = re.compile(r"/([^/]+)(?:/-)?/archive/")


def is_archive(name: str) -> bool:
    return bool(SUFFIX.search(name))


def identify(path: Path, context: Fetching) -> Source:
    return _source(path, str(path), context)


def identify_url(url: str, context: Fetching) -> Source:
    path = context.scratch / "archive"
    shown = without_credentials(url).partition("?")[0]  # a query is often a signed token
    try:
        web.download(url, path, context)
    except web.Unavailable as reason:
        raise failure(f"Cannot download {shown}: {reason}.", "Check the address and the network.") from None
    return _source(path, shown, context)


def _source(path: Path, spec: str, context: Fetching) -> Source:
    place, _, label = spec.rpartition("/")
    parts = _VERSIONED.fullmatch(SUFFIX.sub("", unquote(label)) or "archive")
    forge = _FORGE.search(spec) if "://" in spec else None
    name = toolkit_name(forge[1] if forge else parts["name"] if parts else label)
    info = SourceInfo(
        spec=spec,
        kind="archive",
        key=f"archive:{spec[: forge.start()] if forge else place}/{name}",
        name=name,
        content_id=web.digest_of(path),
        version=(parts and parts["version"]) or "",
        wheel_only=label.endswith(".whl"),
    )
    return Source(info, lambda folder: unpack(path, folder, context.scratch, label))
