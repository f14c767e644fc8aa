"""Reading an address: bounded, patient with a busy server, and on the user's terms for certificates and proxies."""

import hashlib
import io
import netrc
import os
import time
from collections.abc import Callable
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import IO, TYPE_CHECKING
from urllib.parse import urlsplit

from toolrosella.packages.indexes import configured
from toolrosella.packages.source import MAX_BYTES, Fetching

if TYPE_CHECKING:
    import ssl

LONGEST_WAIT = 120  # that a busy server may ask for
MAX_PAGE_BYTES = 128 << 20
_PAUSES = (0.3, 1.5)
_SILENCE_SECONDS = 60
_PROGRESS_EVERY = 8 << 20


class Unavailable(Exception):
    def __init__(self, reason: str, status: int = 0, passing: bool = False, wait: float = 0) -> None:
        super().__init__(reason)
        self.status = status
        self.passing = passing
        self.wait = wait


def page(url: str, accept: str) -> tuple[bytes, str]:
    """The content, and the address that it came from after redirects."""
    buffer = io.BytesIO()
    final = _patiently(url, accept, buffer, MAX_PAGE_BYTES, lambda size: None)
    return buffer.getvalue(), final


def download(url: str, path: Path, context: Fetching) -> None:
    name = urlsplit(url).path.rpartition("/")[2]
    context.say(f"downloading {name}")
    with path.open("wb") as file:
        _patiently(url, "*/*", file, MAX_BYTES, lambda size: context.say(f"downloading {name}: {size >> 20} MiB"))


def status_of(url: str) -> int:
    """Its answer once any pause that it asks for is over, or 0 for none. The content is not read."""
    try:
        _patiently(url, "*/*", io.BytesIO(), 0, lambda size: None)
    except Unavailable as trouble:
        return trouble.status
    return 200


def has_login(url: str) -> bool:
    return bool(urlsplit(url).username or _saved_login(url))


def tls_context() -> "ssl.SSLContext":
    """The system's roots, and those that the user gave to pip or conda."""
    import httpx2

    context = httpx2.create_ssl_context()
    if certificates := configured().certificates:
        context.load_verify_locations(certificates)
    return context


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
            time.sleep(max(pause, trouble.wait))
        sink.seek(0)
        sink.truncate()
    return _transfer(url, accept, sink, limit, progress)


def _refusal(status: int, phrase: str, retry_after: str) -> Unavailable:
    try:
        wait = (
            int(retry_after)
            if retry_after.isdecimal()
            else parsedate_to_datetime(retry_after).timestamp() - time.time()
        )
    except (ValueError, OverflowError):
        wait = 0
    if wait > LONGEST_WAIT:
        return Unavailable(f"it answered {status} {phrase}, and asks for a pause of {int(wait // 60)} min", status)
    return Unavailable(f"it answered {status} {phrase}", status, status == 429 or status >= 500, wait)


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

    # An archive must arrive as the bytes that its hash covers.
    headers = {"Accept": accept} | ({"Accept-Encoding": "identity"} if accept == "*/*" else {})
    try:
        address = urlsplit(url)
        trusted = {address.hostname, f"{address.hostname}:{address.port}"} & set(configured().insecure_hosts)
        verify = False if trusted else tls_context()
        with (
            httpx2.Client(
                verify=verify, follow_redirects=True, timeout=httpx2.Timeout(_SILENCE_SECONDS, connect=15)
            ) as client,
            client.stream("GET", url, headers=headers, auth=_saved_login(url)) as reply,
        ):
            if reply.status_code != 200:
                raise _refusal(reply.status_code, reply.reason_phrase, reply.headers.get("retry-after", ""))
            if not limit:
                return str(reply.url)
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
