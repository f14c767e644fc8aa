"""GitHub's REST API, cached, and within the limits of a user with no token."""

import hashlib
import os
import re
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import httpx2
import msgspec

from toolrosella import __version__
from toolrosella.errors import ToolRosellaError
from toolrosella.packages.web import tls_context
from toolrosella.progress import Progress, quiet
from toolrosella.text import clean, decode_text

T = TypeVar("T")

FULL_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,38}/(?!\.+(?![\w.-]))[A-Za-z0-9._-]{1,100}")
PER_SEARCH = 50
FRESH_SECONDS = 24 * 3600
KEPT_SECONDS = 30 * FRESH_SECONDS
ATTEMPTS = 3
LONGEST_WAIT = 65  # the search limit resets each minute; the hourly one is not worth waiting for
MAX_BYTES = 16 << 20


class GitHubError(ToolRosellaError):
    """GitHub cannot answer now."""


class Forbidden(GitHubError):
    """GitHub refuses one repository, and would answer for others."""


class License(msgspec.Struct):
    spdx_id: str | None = None


class GitHubRepository(msgspec.Struct):
    full_name: str
    description: str | None = None
    stargazers_count: int = 0
    language: str | None = None
    license: License | None = None
    topics: list[str] | None = None
    archived: bool = False
    disabled: bool = False


class Results(msgspec.Struct):
    items: list[GitHubRepository]
    incomplete_results: bool = False


class TreeEntry(msgspec.Struct):
    path: str
    type: str = "blob"


class Tree(msgspec.Struct):
    tree: list[TreeEntry]
    truncated: bool = False


def clone_url(full_name: str) -> str:
    """Built here and never taken from a reply, so a search can only lead to GitHub."""
    return f"{(os.environ.get('TOOLROSELLA_GITHUB_URL') or 'https://github.com').rstrip('/')}/{full_name}"


class GitHub:
    """Lesser trouble is gathered in `notes`. After a failure only the cache answers: pressing on risks a ban."""

    def __init__(self, cache: Path, progress: Progress = quiet) -> None:
        self.notes: list[str] = []
        self.token = (os.environ.get("GITHUB_TOKEN") or os.environ.get("GH_TOKEN") or "").strip()
        self._api = (os.environ.get("TOOLROSELLA_GITHUB_API") or "https://api.github.com").rstrip("/")
        self._cache = cache
        self._progress = progress
        self._failures: dict[str, GitHubError] = {}
        headers = {"User-Agent": f"toolrosella/{__version__}", "X-GitHub-Api-Version": "2022-11-28"}
        self._http = httpx2.Client(
            verify=tls_context(), headers=headers, timeout=httpx2.Timeout(20, connect=5), follow_redirects=True
        )

    def close(self) -> None:
        self._http.close()
        for entry in self._cache.glob("*"):
            if _age(entry) > KEPT_SECONDS:
                entry.unlink(missing_ok=True)

    def search(self, topic: str, *, in_readme: bool) -> list[GitHubRepository]:
        """The most starred matches or, in READMEs, the closest: the most starred there are lists of links.

        Only lower-case words are sent, so a topic holds no qualifier or operator.
        """
        words = " ".join(re.findall(r"[^\W_]+(?:-[^\W_]+)*", topic.lower()))[:200]
        query = f"{words} in:name,description,topics{',readme' if in_readme else ''}"
        order = {} if in_readme else {"sort": "stars", "order": "desc"}
        path = f"/search/repositories?{httpx2.QueryParams(q=query, **order, per_page=PER_SEARCH)}"
        for _ in range(2):
            results = self._get(path, _reader(Results)) or Results([])
            if not results.incomplete_results:
                break
            self._entry(path).unlink(missing_ok=True)
        else:
            self.notes.append(f"GitHub ran out of time on {words!r}, so repositories may be missing.")
        return [item for item in results.items if FULL_NAME.fullmatch(item.full_name) and not item.disabled]

    def exists(self, full_name: str) -> bool:
        return self._get(f"/repos/{full_name}", _reader(GitHubRepository)) is not None

    def readme(self, full_name: str) -> str:
        return self._get(f"/repos/{full_name}/readme", decode_text, "application/vnd.github.raw+json") or ""

    def tree(self, full_name: str) -> Tree:
        return self._get(f"/repos/{full_name}/git/trees/HEAD?recursive=1", _reader(Tree)) or Tree([])

    def _entry(self, path: str) -> Path:
        return self._cache / hashlib.sha256(f"{self._api}{path} {self.token}".encode()).hexdigest()

    def _get(self, path: str, read: Callable[[bytes], T], accept: str = "application/vnd.github+json") -> T | None:
        """None if there is no such thing, which is cached as an empty file."""
        if _age(self._entry(path)) < FRESH_SECONDS:
            with suppress(OSError, GitHubError):
                return _read_entry(self._entry(path), read)
        bucket = path.split("/")[1]  # searches and other requests have separate limits
        if bucket not in self._failures:
            try:
                body = self._fetch(path, accept, self.token)
                value = read(body) if body else None
                _write_entry(self._entry(path), body)
                return value
            except Forbidden:
                raise
            except GitHubError as error:
                self._failures[bucket] = error
        with suppress(OSError):
            value = _read_entry(self._entry(path), read)
            self.notes.append(f"{self._failures[bucket].cause} Older answers from the cache stand in.")
            return value
        raise self._failures[bucket]

    def _fetch(self, path: str, accept: str, token: str) -> bytes:
        for attempt in range(1, ATTEMPTS + 1):
            status, headers, body = self._request(path, accept, token)
            if status == 200:
                return body
            if status in (404, 409, 451):  # absent or private, empty, blocked
                return b""
            if status == 401 and token:
                self.notes.append("GitHub refused the token in GITHUB_TOKEN or GH_TOKEN, so the search used none.")
                self.token = ""
                return self._fetch(path, accept, "")
            wait, failure = _refusal(status, headers, body, attempt)
            if status == 403 and wait is None and path.startswith("/repos/"):
                return self._without_token(path, accept, token, failure)
            if wait is None or wait > LONGEST_WAIT or attempt == ATTEMPTS:
                break
            self._progress("search", f"{failure.cause} Waiting {wait:.0f} s.")
            time.sleep(wait)
        raise failure

    def _without_token(self, path: str, accept: str, token: str, refusal: GitHubError) -> bytes:
        """An organisation may forbid the user's token, even for what is public."""
        with suppress(GitHubError):
            status, _, body = self._request(path, accept, "") if token else (403, None, b"")
            if status == 200:
                return body
            if status in (404, 409) and path.count("/") > 3 and self.exists("/".join(path.split("/")[2:4])):
                return b""
        raise Forbidden(refusal.cause)

    def _request(self, path: str, accept: str, token: str) -> tuple[int, httpx2.Headers, bytes]:
        if not (token.isascii() and token.isprintable()):
            return 401, httpx2.Headers(), b""
        headers = {"Accept": accept} | ({"Authorization": f"Bearer {token}"} if token else {})
        try:
            with self._http.stream("GET", self._api + path, headers=headers) as response:
                body = bytearray()
                for chunk in response.iter_bytes():
                    body += chunk
                    if len(body) > MAX_BYTES:
                        raise GitHubError(f"GitHub sent over {MAX_BYTES >> 20} MiB for {path}.")
                return response.status_code, response.headers, bytes(body)
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise GitHubError(
                f"Cannot reach GitHub at {self._api}: {error or type(error).__name__}.",
                "Check the network, or convert a folder or `pypi:NAME` that you know.",
            ) from None


def _refusal(status: int, headers: httpx2.Headers, body: bytes, attempt: int) -> tuple[float | None, GitHubError]:
    """How long to wait before another attempt, or None if none can help; and what to say if we give up."""
    message = clean(body.decode(errors="replace"), 200)
    wait: float | None = None
    if status in (403, 429):
        if headers.get("retry-after", "").isdecimal():
            wait = int(headers["retry-after"])
        elif headers.get("x-ratelimit-remaining") == "0" and headers.get("x-ratelimit-reset", "").isdecimal():
            wait = max(int(headers["x-ratelimit-reset"]) - time.time(), 0) + 1
        elif status == 429 or "rate limit" in message.lower():
            wait = 60 * attempt
    if wait is not None:
        return wait, GitHubError(
            "GitHub's rate limit is reached.",
            f"Try again in {wait / 60 + 0.5:.0f} min, or set GITHUB_TOKEN for a higher limit.",
        )
    failure = GitHubError(f"GitHub answered {status}: {message}", "Try again later.")
    return (attempt / 2 if status >= 500 else None), failure


def _reader(shape: type[T]) -> Callable[[bytes], T]:
    def read(body: bytes) -> T:
        try:
            return msgspec.json.decode(body, type=shape)
        except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
            raise GitHubError(
                f"GitHub's answer cannot be read: {error}.", "Check for a proxy or a login page."
            ) from None

    return read


def _age(entry: Path) -> float:
    try:
        return time.time() - entry.stat().st_mtime
    except OSError:
        return float("inf")


def _read_entry(entry: Path, read: Callable[[bytes], T]) -> T | None:
    body = entry.read_bytes()
    return read(body) if body else None


def _write_entry(entry: Path, body: bytes) -> None:
    """A search works without its cache."""
    partial = entry.with_suffix(f".{secrets.token_hex(4)}")
    with suppress(OSError):
        entry.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        partial.write_bytes(body)
        partial.replace(entry)
