"""Which kind of source the user means. What exists on disk comes first."""

import os
import re
import tempfile
from pathlib import Path

from toolrosella.errors import UsageError
from toolrosella.packages.source import Fetching, Source, failure, toolkit_name
from toolrosella.packages.sources import archive, folder, pypi, remote
from toolrosella.progress import Progress, quiet
from toolrosella.toolkit.model import SourceInfo
from toolrosella.toolkit.store import Store

FORMS = "SOURCE is a folder, a git URL, owner/repo, an archive, pypi:NAME or conda:NAME."
_OWNER_AND_REPOSITORY = re.compile(r"(?:github\.com/)?([A-Za-z0-9][A-Za-z0-9-]*/[\w.-]+?)/?(@.+)?", re.ASCII)
_URL = re.compile(r"[a-z][a-z+]*://.+|\w[\w.-]*@\w[\w.-]*:.+")
_CONDA = re.compile(r"(?:conda-forge::)?([a-z0-9_][a-z0-9_.-]*)(?:==?([\w.+!]+))?", re.ASCII)


def identify(spec: str, scratch: Path, progress: Progress = quiet, cache: Path | None = None) -> Source:
    """Learn which code `spec` names, with as little downloading as that takes."""
    if not spec.strip() or "\0" in spec:
        raise UsageError("No source was given.", FORMS)
    scratch.mkdir(parents=True, exist_ok=True)
    own_scratch = Path(tempfile.mkdtemp(prefix="source-", dir=scratch))
    context = Fetching(own_scratch, (cache or Store.default().cache) / "sources", progress)
    if os.path.exists(path := os.path.expanduser(spec)):
        return _local(Path(path).resolve(), context)
    spec = spec.strip()
    scheme, _, rest = spec.partition(":")
    if scheme.lower() == "pypi":
        return pypi.identify(rest, context)
    if scheme.lower() == "conda":
        return _conda(rest)
    if _URL.fullmatch(spec):
        return _url(spec, context)
    return _shorthand(spec, context)


def _local(path: Path, context: Fetching) -> Source:
    if path.is_dir():
        is_bare = all((path / part).exists() for part in ("HEAD", "objects", "refs"))
        return remote.identify(path.as_uri(), context) if is_bare else folder.identify(path, context)
    if path.is_file() and archive.is_archive(path.name):
        return archive.identify(path, context)
    raise failure(f"{path} is neither a folder nor a zip, wheel or tar archive.", "Give the folder that holds it.")


def _url(url: str, context: Fetching) -> Source:
    if url.startswith("file://"):
        from urllib.request import url2pathname

        path = Path(url2pathname(url.removeprefix("file://")))
        if path.exists() and not (path / ".git").exists():
            return _local(path.resolve(), context)
    if url.startswith(("http://", "https://")) and archive.is_archive(url.partition("?")[0]):
        return archive.identify_url(url, context)
    return remote.identify(url, context)


def _shorthand(spec: str, context: Fetching) -> Source:
    path, _, ref = os.path.expanduser(spec).rpartition("@")
    if path and any(os.path.exists(f"{path}/{part}") for part in (".git", "HEAD")):
        return remote.identify(f"{Path(path).resolve().as_uri()}@{ref}", context)
    match = _OWNER_AND_REPOSITORY.fullmatch(spec)
    # A mistyped path must not be sent to GitHub.
    if match and not os.path.isdir(spec.split("/")[0]) and not archive.is_archive(spec):
        return remote.identify(f"{remote.GITHUB}/{match[1]}{match[2] or ''}", context)
    hint = f"For the package of that name, give pypi:{spec}. " if re.fullmatch(r"\w[\w.=-]*", spec) else ""
    raise failure(f"{spec} does not exist.", hint + FORMS)


def _conda(wanted: str) -> Source:
    """The package is installed with the environment, so there is nothing to place."""
    if not (match := _CONDA.fullmatch(wanted.strip().lower())):
        raise UsageError(f"{wanted!r} does not name a conda package.", "Write conda:NAME or conda:NAME==VERSION.")
    name, version = match[1], match[2] or ""
    spec = f"conda:{name}=={version}" if version else f"conda:{name}"
    info = SourceInfo(
        spec=spec, kind="conda", key=f"conda:{name}", name=toolkit_name(name), content_id=spec, version=version
    )
    return Source(info, lambda folder: [])
