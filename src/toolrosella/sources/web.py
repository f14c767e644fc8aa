"""Reading an address: bounded, patient with a busy server, and on the user's terms for certificates and proxies."""

import hashlib
import io
import netrc
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import IO
from urllib.parse import urlsplit

from toolrosella.sources.source import MAX_BYTES, Context
from toolrosella.toolkit.indexes import configured

MAX_PAGE_BYTES = 128 << 20
_PAUSES = (0.3, 1.5)
_SILENCE_SECONDS = 60
_PROGRESS_EVERY = 8 << 20


class Unavailable(Exception):
    def __init__(self, reason: str, status: int = 0, passing: bool = False) -> None:
        super().__init__(reason)
        self.status = status
        self.passing = passing


def page(url: str, accept: str) -> tuple[bytes, str]:
    """The content, and the address that it came from after redirects."""
    buffer = io.BytesIO()
    final = _patiently(url, accept, buffer, MAX_PAGE_BYTES, lambda size: None)
    return buffer.getvalue(), final


def download(url: str, path: Path, context: Context) -> None:
    name = urlsplit(url).path.rpartition("/")[2]
    context.say(f"downloading {name}")
    with path.open("wb") as file:
        _patiently(url, "*/*", file, MAX_BYTES, lambda size: context.say(f"downloading {name}: {size >> 20} MiB"))


def digest_of(path: Path, algorithm: str = "sha256") -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()


def _patiently(url: str, accept: str, sink: IO[bytes], limit: int, progress: Callable[[int], None]) -> str:
    for pause in _PAUSES:
        try:
            return _transfer(url, accept, sink, limit, progress)
        except Unavailable as trouble:
            if not trouble.passing:
                raise
        sink.seek(0)
        sink.truncate()
        time.sleep(pause)
    return _transfer(url, accept, sink, limit, progress)


def _saved_login(url: str) -> tuple[str, str] | None:
    """pip and uv both look in .netrc when an address has no login of its own."""
    address = urlsplit(url)
    try:
        entry = netrc.netrc(os.environ.get("NETRC")).hosts.get(address.hostname or "")
    except (OSError, netrc.NetrcParseError):
        return None
    return (entry[0], entry[2] or "") if entry and not address.username else None


def _transfer(url: str, accept: str, sink: IO[bytes], limit: int, progress: Callable[[int], None]) -> str:
    import ssl

    import httpx2

    settings = configured()
    # An archive must arrive as the bytes that its hash covers.
    headers = {"Accept": accept} | ({"Accept-Encoding": "identity"} if accept == "*/*" else {})
    try:
        address = urlsplit(url)
        trusted = {address.hostname, f"{address.hostname}:{address.port}"} & set(settings.insecure_hosts)
        verify: bool | ssl.SSLContext = not trusted
        if verify and address.scheme == "https" and os.path.isfile(settings.certificates):
            verify = ssl.create_default_context(cafile=settings.certificates)
        with (
            httpx2.Client(
                verify=verify, follow_redirects=True, timeout=httpx2.Timeout(_SILENCE_SECONDS, connect=15)
            ) as client,
            client.stream("GET", url, headers=headers, auth=_saved_login(url)) as reply,
        ):
            if (status := reply.status_code) != 200:
                raise Unavailable(f"it answered {status} {reply.reason_phrase}", status, status == 429 or status >= 500)
            for chunk in reply.iter_bytes(1 << 20) if accept != "*/*" else reply.iter_raw(1 << 20):
                sink.write(chunk)
                if sink.tell() > limit:
                    raise Unavailable(f"it is larger than the limit of {limit >> 20:,} MiB")
                if sink.tell() % _PROGRESS_EVERY == 0:
                    progress(sink.tell())
            return str(reply.url)
    except (httpx2.HTTPError, httpx2.InvalidURL, ssl.SSLError, ValueError) as error:
        passing = isinstance(error, httpx2.NetworkError | httpx2.RemoteProtocolError)
        raise Unavailable(str(error).rstrip(".") or type(error).__name__, passing=passing) from None
