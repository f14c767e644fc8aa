"""The files that a package index offers for a project, by the simple repository API in JSON or HTML."""

import os
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urldefrag, urljoin, urlsplit

import msgspec

from toolrosella.sources import web

_ACCEPT = "application/vnd.pypi.simple.v1+json, text/html;q=0.1"
_ABSENT = (404, 410)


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
        if trouble.status in _ABSENT:
            return []
        raise
    files = _parsed(content, base)
    if any(local_path(file.url) for file in files):
        raise web.Unavailable("its page names files on this machine")
    return [msgspec.structs.replace(file, url=_with_login_of(place, file.url)) for file in files]


def local_path(place: str) -> Path | None:
    if place.startswith("file:"):
        return Path(unquote(urlsplit(place).path))
    return Path(place) if os.path.isabs(place) else None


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
        return [msgspec.structs.replace(file, url=urljoin(base, file.url)) for file in files]
    except (msgspec.MsgspecError, ValueError) as error:
        raise web.Unavailable(f"its answer is not a list of files ({error})") from None


def _with_login_of(index: str, url: str) -> str:
    """An index's credentials go to its own server and to no other."""
    source, target = urlsplit(index), urlsplit(url)
    same_server = (source.scheme, source.netloc.rpartition("@")[2]) == (target.scheme, target.netloc)
    return target._replace(netloc=source.netloc).geturl() if same_server else url
