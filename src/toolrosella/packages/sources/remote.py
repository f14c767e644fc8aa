"""A git repository, by its address. The user's own git settings apply, so private repositories work too."""

import os
import re
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from urllib.parse import unquote

from toolrosella.errors import UsageError
from toolrosella.packages.indexes import without_credentials
from toolrosella.packages.source import Fetching, Source, failure, left_out, toolkit_name
from toolrosella.packages.sources import git
from toolrosella.packages.sources.listing import list_folder
from toolrosella.toolkit.folder import write_json
from toolrosella.toolkit.model import SourceInfo

GITHUB = "https://github.com"
_ADDRESS = re.compile(
    r"(?:git\+)?(?P<server>(?:https?|ssh|git|file)://(?:[^/]*@)?(?P<host>[^/]*)/|\w[\w.-]*@(?P<ssh>\w[\w.-]*):)"
    r"(?P<path>[^@#?]+?)/?(?:@(?P<ref>[^#?]+))?(?:[#?].*)?"
)
_REF = re.compile(r"\w[\w./+-]*")
_COMMIT = re.compile(r"[0-9a-fA-F]{7,64}")
_FORGES = ("gitlab.com", "bitbucket.org", "codeberg.org")
_NETWORK_PROTOCOLS = "https:http:ssh:git"


@dataclass(frozen=True)
class Address:
    url: str  # as the user gave it
    ref: str
    key: str
    page: bool = False  # then a path inside the repository may follow the ref

    @property
    def reached_at(self) -> str:
        return re.sub(r"^https?://github\.com(?=/)", lambda _: _github(), self.url)

    def git(self, folder: Path, *arguments: str, seconds: float = git.MAX_SECONDS) -> str:
        # Only a repository on this disk may name others on it as submodules.
        protocols = _NETWORK_PROTOCOLS + (":file" if self.reached_at.startswith("file:") else "")
        mirror = f"url.{_github()}/.insteadOf={GITHUB}/"
        supervised = self.reached_at.startswith(("http", "git:"))  # ssh may need the terminal, for a passphrase
        return git.git(folder, "-c", mirror, *arguments, protocols=protocols, seconds=seconds, supervised=supervised)


def identify(spec: str, context: Fetching) -> Source:
    address = parse(spec)
    context.say(f"asking {address.url}")
    refs = _refs(address, context.scratch)
    address = _without_inner_path(address, refs)
    commit = _resolve(address, refs)
    clone = cache(lambda: _clone(address, commit, context))
    remembered = context.cache / f"{commit}.date"
    if remembered.is_file():
        date = remembered.read_text().strip('"')
    else:
        commit, date = git.head(clone())
        context.cache.mkdir(parents=True, exist_ok=True)
        write_json(context.cache / f"{commit}.date", date)

    def fill(folder: Path) -> list[str]:
        missing = _fetch_submodules(address, clone(), context)
        listing = list_folder(clone())
        if not listing.files:
            raise failure(f"{address.url} has no files at {commit[:12]}.", "Name another branch with @BRANCH.")
        return listing.copy_to(folder) + left_out("as these submodules cannot be fetched", missing)

    tags = [ref.removesuffix("^{}") for ref, at in refs.items() if at == commit and ref.startswith("refs/tags/")]
    shown = without_credentials(address.url) if address.url.startswith("http") else address.url
    info = SourceInfo(
        spec=f"{shown}@{address.ref}" if address.ref else shown,
        kind="git",
        key=address.key,
        name=toolkit_name(address.key.rpartition("/")[2]),
        content_id=commit,
        version=git.version_of(tags),
        commit=commit,
        date=date,
    )
    return Source(info, fill, lambda: "" if address.ref else address.key)


def parse(spec: str) -> Address:
    match = _ADDRESS.fullmatch(spec)
    if not match:
        raise UsageError(
            f"{without_credentials(spec)} is not the address of a git repository.",
            "Write it as https://HOST/OWNER/REPOSITORY, with @REF if you want one.",
        )
    host, path, ref = (match["host"] or match["ssh"] or "").lower(), match["path"], match["ref"] or ""
    page = re.fullmatch(r"([^/]+/.+?)(?:/-)?/(?:tree|blob|commit|releases/tag)/(.+)", path) if host else None
    if page:  # copied from a browser
        path, ref = page[1], unquote(page[2])
    if ref and not _REF.fullmatch(ref.partition("/")[0] if page else ref):
        raise UsageError(f"{ref!r} cannot be a branch, a tag or a commit.", "Check what follows the @.")
    plain = unquote(path).removesuffix(".git").rstrip("/")
    return Address(
        match["server"] + path, ref, f"git:{host}/{plain.lower() if host == 'github.com' else plain}", bool(page)
    )


def _without_inner_path(address: Address, refs: dict[str, str]) -> Address:
    """A branch's name may hold slashes, so only the list of refs tells where it ends."""
    if not address.page:
        return address
    parts = address.ref.split("/")
    starts = ("/".join(parts[:count]) for count in range(len(parts), 0, -1))
    known = (ref for ref in starts if _REF.fullmatch(ref) and refs.keys() & {f"refs/heads/{ref}", f"refs/tags/{ref}"})
    return replace(address, ref=next(known, parts[0]))


def _github() -> str:
    return os.environ.get("TOOLROSELLA_GITHUB_URL", GITHUB).rstrip("/")


def _refs(address: Address, scratch: Path) -> dict[str, str]:
    patterns = ["HEAD", "refs/heads/*", "refs/tags/*", *([address.ref] if address.ref and not address.page else [])]
    try:
        lines = address.git(scratch, "ls-remote", "--", address.reached_at, *patterns, seconds=120).splitlines()
    except git.GitFailed as reason:
        raise failure(
            f"Cannot read the git repository {address.url}: {reason}.",
            "Check the spelling and the network. A private repository needs credentials that git already has.",
        ) from None
    return {ref: commit for commit, _, ref in (line.partition("\t") for line in lines)}


def _resolve(address: Address, refs: dict[str, str]) -> str:
    ref = address.ref
    branches = [name.removeprefix("refs/heads/") for name in refs if name.startswith("refs/heads/")]
    wanted = [f"refs/tags/{ref}^{{}}", f"refs/tags/{ref}", f"refs/heads/{ref}", ref]
    if not ref:
        wanted = ["HEAD", "refs/heads/main", "refs/heads/master"]
    if commit := next((refs[name] for name in wanted if name in refs), ""):
        return commit
    if _COMMIT.fullmatch(ref):
        return ref.lower()
    if not refs:
        raise failure(f"The repository {address.url} is empty.", "Push a commit to it, or give a folder.")
    raise failure(
        f"{address.url} has no branch or tag {ref or 'HEAD'!r}.", f"Its branches include: {', '.join(branches[:10])}."
    )


def _clone(address: Address, commit: str, context: Fetching) -> Path:
    context.say(f"fetching {address.url} at {commit[:12]}")
    folder = context.scratch.resolve() / "clone"
    folder.mkdir()
    try:
        address.git(folder, "init", "--template=")
        address.git(folder, "remote", "add", "origin", "--", address.reached_at)
        try:
            address.git(folder, "fetch", "--depth=1", "--no-tags", "origin", commit)
        except git.GitFailed:  # an abbreviated commit, or a server that cannot send just one
            address.git(folder, "fetch", "--tags", "origin")
        address.git(folder, "checkout", "--detach", git.ask(folder, "rev-parse", commit).strip() or commit, "--")
    except git.GitFailed as reason:
        raise failure(
            f"Cannot fetch {address.url} at {address.ref or commit}: {reason}.", "Check the commit and the network."
        ) from None
    return folder


def _fetch_submodules(address: Address, folder: Path, context: Fetching) -> list[str]:
    """Returns those that could not be had. They are often only documentation or test data."""
    entries = git.ask(folder, "ls-files", "--stage", "-z").split("\0")
    missing = []
    for path in (entry.partition("\t")[2] for entry in entries if entry.startswith("160000")):
        context.say(f"fetching the submodule {path}")
        if not any(_has_updated(address, folder, path, settings) for settings in (_https_for_ssh(address), [])):
            missing.append(path)
    return missing


def _has_updated(address: Address, folder: Path, path: str, settings: list[str]) -> bool:
    update = ["submodule", "update", "--init", "--checkout", "--recursive", "--depth=1", "--", path]
    try:
        address.git(folder, *settings, *update)
    except git.GitFailed:
        return False
    return True


def _https_for_ssh(address: Address) -> list[str]:
    """Authors name public submodules by SSH, which needs a key that most users lack."""
    own = re.match(r"https://(?:[^/]*@)?([\w.-]+)/", address.url)
    servers = {host: f"https://{host}" for host in (*_FORGES, *(own.groups() if own else ()))} | {
        "github.com": _github()
    }
    rules = (
        f"url.{to}/.insteadOf={ssh}" for host, to in servers.items() for ssh in (f"git@{host}:", f"ssh://git@{host}/")
    )
    return [word for rule in rules for word in ("-c", rule)]
