"""One request to a granted host, and fetching a bundle's downloads again."""

import hashlib
import socket
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from urllib.parse import urljoin
from urllib.request import proxy_bypass

import httpx2

from toolrosella.errors import ToolRosellaError
from toolrosella.packages import web
from toolrosella.packages.downloads import kept
from toolrosella.packages.downloads.hosts import as_flags, host_of, may_reach
from toolrosella.packages.downloads.kept import Download
from toolrosella.progress import Progress
from toolrosella.text import clean
from toolrosella.toolkit.folder import Toolkit

MAX_BYTES = 16 << 30  # of one download
_MOST_REDIRECTS = 10
_TIMEOUT = httpx2.Timeout(60, connect=15)
_tls_context = cache(web.tls_context)


class Refused(Exception):
    """Its text says why, and follows the name of the host."""


@contextmanager
def request(
    method: str, url: str, headers: dict[str, str], body: bytes, granted: Collection[str]
) -> Iterator[httpx2.Response]:
    """The caller has checked the host. It connects to the address that it has checked, and follows no redirect."""
    try:
        named = httpx2.URL(url)
        address = _address_of(named.host, named.port or (443 if named.scheme == "https" else 80), granted)
        # What is kept must be the bytes that were published.
        headers = headers | {"host": named.netloc.decode(), "accept-encoding": "identity"}
        with (
            httpx2.Client(verify=_tls_context(), timeout=_TIMEOUT, trust_env=not proxy_bypass(named.host)) as client,
            client.stream(
                method,
                named.copy_with(host=address),
                headers=headers,
                content=body or None,
                extensions={"sni_hostname": named.host},
            ) as response,
        ):
            yield response
    except (httpx2.HTTPError, httpx2.InvalidURL, socket.gaierror, UnicodeError) as error:
        raise Refused(f"could not be reached ({clean(str(error), 200) or type(error).__name__})") from None


class Saved:
    """A download on its way into a toolkit."""

    def __init__(self, toolkit: Toolkit) -> None:
        (folder := toolkit.folder / kept.FOLDER).mkdir(exist_ok=True)
        self._file = tempfile.NamedTemporaryFile(dir=folder, suffix=".partial", delete=False)  # noqa: SIM115
        self._hash = hashlib.sha256()
        self.path, self.size = Path(self._file.name), 0

    def add(self, chunk: bytes) -> None:
        self.size += len(chunk)
        if self.size > MAX_BYTES:
            raise Refused(f"sent more than the limit of {MAX_BYTES >> 30} GiB")
        self._hash.update(chunk)
        self._file.write(chunk)

    def sha256(self) -> str:
        self._file.close()
        return self._hash.hexdigest()

    def discard(self) -> None:
        """Whatever has not been moved to its place."""
        self._file.close()
        self.path.unlink(missing_ok=True)


def fetch_again(toolkit: Toolkit, hosts: Collection[str], network: bool, progress: Progress) -> None:
    """The contents that a bundle's lock pins. With `network`, any public host may be asked."""
    record = kept.downloads_of(toolkit)
    wanted = {each.sha256: each for each in record.kept if each.sha256}
    if wanted and not network and not set(record.hosts) <= set(hosts):
        size = sum(each.size for each in wanted.values()) / 1e6
        raise ToolRosellaError(
            f"Its examples download {len(wanted)} files ({size:,.1f} MB), which a bundle does not carry.",
            f"If you trust these hosts, install it with {as_flags(record.hosts)}.",
        )
    # A redirect's target is often signed, and has expired since.
    led_from = {
        urljoin(e.asking.url, e.headers["location"]): e.asking.url for e in record.kept if "location" in e.headers
    }
    for download in wanted.values():
        url = download.asking.url
        for _ in range(_MOST_REDIRECTS):
            url = led_from.get(url, url)
        progress("download", clean(url, 200))
        saved = Saved(toolkit)
        try:
            _follow(url, download, saved, hosts, network)
            saved.path.replace(kept.content_of(toolkit, download))
        except Refused as why:
            raise ToolRosellaError(f"{clean(url, 300)} {why}.", "Try again, or convert its source here.") from None
        finally:
            saved.discard()


def _follow(url: str, download: Download, saved: Saved, hosts: Collection[str], network: bool) -> None:
    for _ in range(_MOST_REDIRECTS):
        if not host_of(url) or not (network or host_of(url) in hosts):
            raise Refused(f"now leads to another host, which needs {as_flags([host_of(url)])}")
        with request("GET", url, download.asking.headers(), b"", hosts) as response:
            if response.has_redirect_location:
                url = urljoin(url, response.headers["location"])
                continue
            if not response.is_success:
                raise Refused(f"answered {response.status_code}")
            for chunk in response.iter_raw():
                saved.add(chunk)
                if saved.size > download.size:
                    break
            if saved.sha256() != download.sha256:
                raise Refused("has changed since the bundle was made: its hash differs")
            return
    raise Refused("redirects without end")


def _address_of(name: str, port: int, granted: Collection[str]) -> str:
    """IPv4 first, since many machines resolve IPv6 and cannot route it."""
    found = [str(each[4][0]) for each in sorted(socket.getaddrinfo(name, port, type=socket.SOCK_STREAM))]
    if address := next((each for each in found if may_reach(each, port, granted)), ""):
        return address
    named = host_of(f"http://[{found[0]}]:{port}" if ":" in found[0] else f"http://{found[0]}:{port}")
    raise Refused(f"has a private address, which needs a grant of its own: {as_flags([named])}")
