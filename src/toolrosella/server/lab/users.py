"""The file of a lab server's users: each one's hashed token, grants and limits."""

import hashlib
import os
import re
import secrets
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct, field

from toolrosella import locks
from toolrosella.errors import UsageError
from toolrosella.runtime import Policy
from toolrosella.runtime.grants import Grants
from toolrosella.runtime.policy import parse_size
from toolrosella.text import read_users_file

NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,39}")
MAX_BYTES = 4 << 20
SIZES = ("memory", "file_size", "disk", "upload")
_Positive = Annotated[float, Meta(gt=0)]
_Count = Annotated[int, Meta(gt=0)]


class User(Struct, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """What is left out is as the server's own flags say."""

    # It names their folder, so that a newcomer who gets a leaver's name gets none of their files.
    id: Annotated[str, Meta(pattern=r"\A[0-9a-f]{8}\Z")]
    token_sha256: Annotated[str, Meta(pattern=r"\A[0-9a-f]{64}\Z")]
    read: list[str] = field(default_factory=list)
    write: list[str] = field(default_factory=list)
    allow: list[str] = field(default_factory=list)
    secrets: list[str] = field(default_factory=list)
    timeout: _Positive | None = None
    cpu: _Positive | None = None
    processes: _Count | None = None
    cores: _Count | None = None
    memory: str | None = None
    file_size: str | None = None
    disk: str | None = None
    upload: str | None = None

    def size(self, name: str) -> int | None:
        return None if (text := getattr(self, name)) is None else parse_size(text)

    def policy(self, shared: Policy) -> Policy:
        granted = Grants(read=self.read, write=self.write, allow=self.allow, secrets=self.secrets).added_to(shared)
        limits: dict[str, Any] = {name: getattr(self, name) for name in ("timeout", "cpu", "processes")}
        limits |= {name: self.size(name) for name in ("memory", "file_size")}
        return replace(granted, **{name: limit for name, limit in limits.items() if limit is not None})


def hashed(token: str) -> str:
    """A token has 256 random bits, so no slower hash or salt would add to its strength."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def users(file: Path | str) -> dict[str, User]:
    """Those of a lab server's file, by name."""
    path, entries = Path(file).expanduser(), {}
    try:
        for name, entry in tomllib.loads(_text(path)).items():
            entries[name] = _checked(name, entry, path)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UsageError(f"{path} is not valid TOML: {error}.", "Mend that line.") from None
    if len({user.token_sha256 for user in entries.values()}) < len(entries):
        raise UsageError(
            f"Two users in {path} have one token.", f"Renew one: `toolrosella users {path} add NAME --renew`."
        )
    return entries


def add_user(file: Path | str, name: str, *, renew: bool = False, **terms: Any) -> str:
    """Add a user, or give one these `terms`, the fields of `User`, in place of their earlier ones.

    Returns the token, which is stored nowhere. A user who exists keeps theirs, unless it is to be renewed.
    """
    path = Path(file).expanduser()
    with _editing(path) as document:
        known = document.unwrap().get(name, {})
        token = "" if "token_sha256" in known and not renew else f"trs_{secrets.token_urlsafe(32)}"
        entry = {"id": known.get("id") or secrets.token_hex(4)}
        entry["token_sha256"] = hashed(token) if token else known["token_sha256"]
        if renew and not any(terms.values()):
            terms = {key: value for key, value in known.items() if key not in entry}
        for key in ("read", "write"):
            terms[key] = [os.path.abspath(os.path.expanduser(place)) for place in terms.get(key, ())]
        document[name] = msgspec.to_builtins(_checked(name, entry | terms, path))
    return token


def remove_user(file: Path | str, name: str) -> User:
    """Their token ends at once, with their processes. Their files stay."""
    path = Path(file).expanduser()
    with _editing(path) as document:
        if name not in document:
            raise UsageError(f"{path} has no user {name!r}.", f"It has: {', '.join(document) or 'nobody'}.")
        return msgspec.convert(document.pop(name).unwrap(), User)


def _checked(name: str, entry: object, path: Path) -> User:
    if not NAME.fullmatch(name):
        advice = "Use up to 40 lower-case letters, digits, dots, hyphens and underscores."
        raise UsageError(f"{name!r} cannot name a user.", advice)
    try:
        user = msgspec.convert(entry, User)
        if relative := [place for place in (*user.read, *user.write) if not os.path.isabs(place)]:
            raise UsageError(f"{relative[0]!r} is not an absolute path.")
        refuse_writing_to(path, user.policy(Policy()))
        list(map(user.size, SIZES))
    except (msgspec.ValidationError, UsageError) as error:
        raise UsageError(f"The user {name} in {path}: {error}", "docs/lab-server.md lists the keys.") from None
    return user


def refuse_writing_to(path: Path, policy: Policy) -> None:
    if folder := next(filter(path.resolve().is_relative_to, policy.write), None):
        raise UsageError(f"Tools may write {folder}, which holds the file of users.", "Keep that file elsewhere.")


def _text(path: Path) -> str:
    first = f"Make it with `toolrosella users {path} add NAME`."
    return read_users_file(path, MAX_BYTES, if_unreadable=first, if_too_large="Give a file of users.")


@contextmanager
def _editing(path: Path) -> Iterator[Any]:
    """Comments stay. The file is replaced whole, so a running server never reads half of it."""
    import tomlkit

    path = path.resolve()
    with locks.exclusive(path.with_name(f".{path.name}.lock")):
        try:
            document = tomlkit.parse(_text(path) if path.exists() else "")
        except tomlkit.exceptions.TOMLKitError as error:
            raise UsageError(f"{path} is not valid TOML: {error}.", "Mend that line.") from None
        yield document
        partial = path.with_name(f".{path.name}.partial")
        partial.touch(0o600)
        partial.write_text(tomlkit.dumps(document), encoding="utf-8")
        if path.exists():  # root may be editing it for the server's account
            status = path.stat()
            os.chown(partial, status.st_uid, status.st_gid)
            partial.chmod(status.st_mode)
        partial.replace(path)
