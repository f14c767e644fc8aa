"""The files that a package index offers for a project, by the simple repository API in JSON or HTML."""

import re
from collections.abc import Iterable
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urldefrag, urljoin, urlsplit

import msgspec

from toolrosella.packages import web
from toolrosella.packages.indexes import configured, without_credentials
from toolrosella.packages.repositories import local_path

_ACCEPT = "application/vnd.pypi.simple.v1+json, text/html;q=0.1"
_ABSENT = (404, 410)
_REMOTE = ("https://", "http://")
FORBIDDEN = 403


class File(msgspec.Struct, rename="kebab"):
    filename: str
    url: str
    hashes: dict[str, str] = {}
    yanked: bool | str | None = False
    upload_time: str | None = None


class _Project(msgspec.Struct):
    files: list[File]


class _Links(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.files: list[File] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = dict(attrs)
        if tag == "a" and (link := given.get("href")):
            url, fragment = urldefrag(link)
            algorithm, _, digest = fragment.partition("=")
            name = unquote(urlsplit(url).path.rpartition("/")[2])
            hashes = {algorithm: digest} if digest else {}
            self.files.append(File(name, url, hashes, "data-yanked" in given, given.get("data-upload-time")))


def files_at(place: str) -> list[File]:
    """`place` is a project's page, or a page or folder of archives. Raises web.Unavailable unless it is just absent."""
    if path := local_path(place):
        return _local_files(path)
    try:
        content, base = web.page(place, _ACCEPT)
    except web.Unavailable as trouble:
        index = next((url for url in configured().urls if place.rstrip("/").rpartition("/")[0] == url), "")
        if trouble.status in _ABSENT or (trouble.status == FORBIDDEN and index and forbids_missing_names(index)):
            return []
        raise
    files = _parsed(content, base)
    if any(local_path(file.url) for file in files if not file.url.startswith(_REMOTE)):
        raise web.Unavailable("its page names files on this machine")
    if "@" not in place:  # a page may have thousands of files, whose addresses are slow to take apart
        return files
    return [msgspec.structs.replace(file, url=_with_login_of(place, file.url)) for file in files]


def places_of(name: str) -> list[str]:
    """Where the user's settings say to look for a project, in order."""
    indexes = configured()
    return [*(f"{url}/{name}/" for url in indexes.urls), *indexes.find_links]


def is_open_extra(index: str) -> bool:
    return index in configured().extra and not web.has_login(index)


def forbids_missing_names(index: str) -> bool:
    """Whether its 403 means "no such name", as from PyTorch's index and other cloud buckets.

    A refused login must not be taken for that, or a public namesake would displace a private package.
    """
    return is_open_extra(index) or web.status_of(f"{index}/") == 200


def has_waited(log: str, indexes: Iterable[str]) -> bool:
    """Whether a server that was too busy for uv or rattler has since become free. Both ignore Retry-After."""
    busy = re.search(r"\((?:429|503) [\w ]+\) for url \((\S+)\)", without_credentials(log))
    if not busy:
        return False
    url = max((_with_login_of(index, busy[1]) for index in indexes), key=len, default=busy[1])
    return web.status_of(url) in (200, FORBIDDEN, *_ABSENT)


def lacks_dates(name: str) -> bool:
    """Whether the first index that has this project gives no upload times, nor a later one for the same files."""
    own: set[str] = set()
    for files in map(files_at, places_of(name)):
        own = own or {file.filename for file in files}
        if any(file.upload_time for file in files if file.filename in own):
            return False
    return bool(own)


def _local_files(path: Path) -> list[File]:
    listing = path / "index.html" if path.is_dir() else path
    if listing.is_file():
        return _parsed(listing.read_bytes(), listing.as_uri())
    return [File(file.name, file.as_uri()) for file in sorted(path.glob("*"))]


def _parsed(content: bytes, base: str) -> list[File]:
    try:
        if content.lstrip().startswith(b"{"):
            files = msgspec.json.decode(content, type=_Project).files
        else:
            links = _Links()
            links.feed(content.decode(errors="replace"))
            files = links.files
        return [
            file if file.url.startswith(_REMOTE) else msgspec.structs.replace(file, url=urljoin(base, file.url))
            for file in files
        ]
    except (msgspec.MsgspecError, ValueError) as error:
        raise web.Unavailable(f"its answer is not a list of files ({error})") from None


def _with_login_of(index: str, url: str) -> str:
    """An index's credentials go to its own server and to no other."""
    source, target = urlsplit(index), urlsplit(url)
    same_server = (source.scheme, source.netloc.rpartition("@")[2]) == (target.scheme, target.netloc)
    return target._replace(netloc=source.netloc).geturl() if same_server else url
