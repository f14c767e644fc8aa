"""Running uv against the user's indexes, and no other setting of theirs."""

import os
import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote, urlsplit

import tomlkit

from toolrosella import sandbox
from toolrosella.locks import lockable
from toolrosella.packages import simple_index, web
from toolrosella.packages.failures import failure
from toolrosella.packages.indexes import SYSTEM_ROOTS, Indexes, configured, without_credentials
from toolrosella.packages.shared import seconds_left
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import FailureKind

_INHERITED = re.compile(
    r"(?i)PATH|HOME|TMPDIR|NETRC|XDG_\w+|SSL_\w+|\w+_PROXY"
    r"|UV_(HTTP_\w+|NATIVE_TLS|SYSTEM_CERTS|OFFLINE|KEYRING_PROVIDER|INDEX_STRATEGY|TORCH_BACKEND|CREDENTIALS_DIR)"
)
_UNREACHABLE = re.compile(
    r"Failed to fetch|error sending request|Request failed after|Failed to download distribution due to network"
    r"|lack of valid authentication|40[13] (?:Unauthorized|Forbidden)|[Nn]etwork (?:was|connectivity is) disabled"
)
_MORE_TRIES = 2


def executable() -> str:
    import uv

    return uv.find_uv_bin()


def run(context: Context, *arguments: str | Path) -> sandbox.Completed:
    settings = configured()
    forbidding = set(filter(simple_index.is_open_extra, settings.urls))
    done = _once(context, settings, forbidding, arguments)
    for _ in range(_MORE_TRIES + len(settings.urls)):
        more = _also_forbidding(settings, done.stderr) - forbidding if done.code else set()
        if not (more or (done.code and simple_index.has_waited(done.stderr, settings.urls))):
            break
        forbidding |= more
        done = _once(context, settings, forbidding, arguments)
    if done.code and re.search("No space left|quota exceeded", done.stderr):
        raise failure("resources", "The disk is full.", done.stderr)
    if done.code and _UNREACHABLE.search(done.stderr):
        raise failure("index_unreachable", "The package index could not be reached.", done.stderr)
    return done


@contextmanager
def asking_the_index() -> Iterator[None]:
    try:
        yield
    except web.Unavailable as reason:
        log = without_credentials(str(reason))
        raise failure("index_unreachable", "The package index could not be reached.", log) from None


def _also_forbidding(settings: Indexes, log: str) -> set[str]:
    named = {url.rstrip("/") for url in re.findall(r"index \((\S+)\) returned a 403", log)}
    return {
        url for url in settings.urls if without_credentials(url) in named and simple_index.forbids_missing_names(url)
    }


def _once(
    context: Context, settings: Indexes, forbidding: set[str], arguments: tuple[str | Path, ...]
) -> sandbox.Completed:
    # Unconfined, since it needs the user's credentials, but supervised, so that it ends when we do.
    limits = sandbox.Limits(seconds=seconds_left(context))
    terms = sandbox.Confinement(Path("/"), env=_environment(context, settings), limits=limits, sandbox=False)
    with tempfile.NamedTemporaryFile("w", suffix=".toml") as file:
        print(_index_list(settings, forbidding), file=file, flush=True)
        done = sandbox.run(
            [executable(), "--color=never", "--no-progress", "--config-file", file.name, *arguments], terms
        )
    if done.stopped:
        kind: FailureKind = "timeout" if done.stopped == "seconds" else "resources"
        raise failure(kind, f"Fetching packages was stopped at {limits.explain(done.stopped)}.")
    return replace(done, stderr=without_credentials(done.stderr))


def _index_list(settings: Indexes, forbidding: set[str]) -> str:
    """Only a file can tell uv what a 403 means. Logins stay out of it."""
    entries = [
        {"name": f"n{number}", "url": without_credentials(url), "default": number == len(settings.extra)}
        | ({"ignore-error-codes": [simple_index.FORBIDDEN]} if url in forbidding else {})
        for number, url in enumerate(settings.urls)
    ]
    return tomlkit.dumps({"index": entries})


def _environment(context: Context, settings: Indexes) -> dict[str, str]:
    # A company's root is in the system's store, where pip looks and uv does not.
    has_roots = sys.platform == "darwin" or any(Path(SYSTEM_ROOTS).glob("*"))
    variables = {
        # An extra index that has some version of a package must not hide the others, as it does not for pip.
        "UV_INDEX_STRATEGY": "unsafe-first-match",
        "UV_SYSTEM_CERTS": "1" if has_roots and "UV_NATIVE_TLS" not in os.environ else "",
        **{name: value for name, value in os.environ.items() if _INHERITED.fullmatch(name)},
        **settings.trust_variables(),
        "UV_FIND_LINKS": ",".join(settings.find_links),
        "UV_INSECURE_HOST": " ".join(settings.insecure_hosts),
        "UV_CACHE_DIR": str(lockable(context.cache / "uv")),
        "UV_CONCURRENT_INSTALLS": str(context.cores),
        "UV_NO_WRAP": "1",
        "UV_PYTHON_DOWNLOADS": "never",
    }
    for number, address in enumerate(map(urlsplit, settings.urls)):
        variables[f"UV_INDEX_N{number}_USERNAME"] = unquote(address.username or "")
        variables[f"UV_INDEX_N{number}_PASSWORD"] = unquote(address.password or "")
    return {name: value for name, value in variables.items() if value}
