"""Reading from a language's package repository, which may be a server or a `file:` folder."""

import shutil
from pathlib import Path
from urllib.parse import unquote, urlsplit

from toolrosella.packages import web
from toolrosella.packages.source import Fetching
from toolrosella.toolkit.context import Context

NOT_FOUND = 404


def local_path(url: str) -> Path | None:
    address = urlsplit(url)
    if address.scheme == "file":
        return Path(unquote(address.path))
    return None if address.scheme else Path(url)


def read(url: str) -> bytes:
    """Raises web.Unavailable, as `download` does."""
    return _existing(path).read_bytes() if (path := local_path(url)) else web.page(url, "*/*")[0]


def download(context: Context, url: str, target: Path) -> None:
    if path := local_path(url):
        shutil.copyfile(_existing(path), target)
    else:
        web.download(
            url, target, Fetching(context.scratch, context.cache, lambda _, text: context.progress("environment", text))
        )


def _existing(path: Path) -> Path:
    if not path.is_file():
        raise web.Unavailable("there is no such file", NOT_FOUND)
    return path
