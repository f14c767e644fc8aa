"""A release on the user's package index: its source archive, which has the tests and docs, or else a wheel."""

import hashlib
import os
import re
import secrets
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from toolrosella.errors import UsageError
from toolrosella.packages import web
from toolrosella.packages.indexes import configured
from toolrosella.packages.repositories import local_path
from toolrosella.packages.simple_index import File, files_at, places_of
from toolrosella.packages.source import Fetching, Source, failure, toolkit_name
from toolrosella.packages.sources import archive
from toolrosella.packages.sources.unpack import unpack
from toolrosella.toolkit.findings import StageError
from toolrosella.toolkit.model import SourceInfo

_ALGORITHMS = ("sha256", "sha512", "sha384", "sha1", "md5")


def identify(wanted: str, context: Fetching) -> Source:
    requirement = _requirement(wanted)
    name = canonicalize_name(requirement.name)
    context.say(f"looking up {name}")
    version, files = _find(requirement)
    file = min(files, key=_preference)
    algorithm, digest = _hash_of(file)
    info = SourceInfo(
        spec=f"pypi:{name}{requirement.specifier}",
        kind="pypi",
        key=f"pypi:{name}",
        name=toolkit_name(name),
        content_id=f"{algorithm}:{digest}" if digest else web.digest_of(obtain(file, context)),
        version=str(version),
        date=(file.upload_time or "")[:10],
        wheel_only=file.filename.endswith(".whl"),
    )
    return Source(
        info, lambda folder: unpack(obtain(file, context), folder, context.scratch, file.filename, forgive_links=True)
    )


def _requirement(wanted: str) -> Requirement:
    try:
        requirement = Requirement(wanted)
    except InvalidRequirement:
        requirement = None
    if requirement is None or requirement.url or requirement.marker:
        raise UsageError(f"{wanted!r} does not name a package.", "Write pypi:NAME or pypi:NAME==VERSION.")
    if requirement.extras:
        extras = sorted(requirement.extras)
        raise UsageError("Extras are not part of a source.", f"Put `extras = {extras}` in a file for --hints.")
    return requirement


def _find(requirement: Requirement) -> tuple[Version, list[File]]:
    """The first index that has a fitting release decides, so a public package cannot displace a private one."""
    name, indexes = canonicalize_name(requirement.name), configured()
    places = places_of(name)
    pinned = any(clause.operator in {"==", "==="} and "*" not in clause.version for clause in requirement.specifier)
    seen: set[Version] = set()
    for number, place in enumerate(places, 1):
        try:
            releases = _releases(name, [file for file in files_at(place) if pinned or not file.yanked])
        except web.Unavailable as reason:
            raise _unreachable(f"Cannot read the package index at {place}: {reason}.") from None
        if fitting := list(requirement.specifier.filter(releases)):
            return max(fitting), _completed(name, max(fitting), releases[max(fitting)], places[number:])
        seen.update(releases)
    if seen:
        newest = ", ".join(map(str, sorted(seen, reverse=True)[:8]))
        raise failure(f"{name} has no release {requirement.specifier}.", f"Its newest are: {newest}.")
    raise failure(
        f"There is no package named {name} at {indexes.default if indexes.urls else 'the folders given to pip'}.",
        "Check the spelling: a package's name may differ from the name that you import.",
    )


def _completed(name: str, version: Version, files: list[File], places: list[str]) -> list[File]:
    """A mirror may hold only wheels. A later index that has one of them, by its hash, has the same release."""
    hashes = {_hash_of(file) for file in files} - {("", "")}
    for place in places if all(file.filename.endswith(".whl") for file in files) else ():
        with suppress(web.Unavailable):
            others = _releases(name, files_at(place)).get(version, [])
            if any(_hash_of(file) in hashes for file in others):
                files = [*files, *(file for file in others if not file.filename.endswith(".whl"))]
    return files


def _releases(name: str, files: list[File]) -> dict[Version, list[File]]:
    pattern = re.compile(rf"{name.replace('-', '[-_.]+')}-(v?\d[^/]*)", re.IGNORECASE)
    releases = defaultdict(list)
    for file in files:
        if archive.is_archive(file.filename) and (match := pattern.fullmatch(archive.SUFFIX.sub("", file.filename))):
            try:
                version = Version(match[1].partition("-")[0] if file.filename.endswith(".whl") else match[1])
            except InvalidVersion:
                continue
            releases[version].append(file)
    return releases


def _preference(file: File) -> tuple[bool, ...]:
    """A wheel is only read for evidence here, so one for another machine would still do."""
    name, system = file.filename, os.uname()
    platform = "macosx" if system.sysname == "Darwin" else "manylinux"
    is_ours = platform in name and system.machine in name
    return bool(file.yanked), name.endswith(".whl"), not name.endswith("-any.whl"), not is_ours, name.endswith(".zip")


def _hash_of(file: File) -> tuple[str, str]:
    return next(((name, file.hashes[name].lower()) for name in _ALGORITHMS if name in file.hashes), ("", ""))


def obtain(file: File, context: Fetching) -> Path:
    """Only what the index gives a hash for is kept between conversions."""
    algorithm, digest = _hash_of(file)
    folder = context.cache if digest else context.scratch
    path = local_path(file.url) or folder / hashlib.sha256(f"{file.filename} {digest}".encode()).hexdigest()

    def is_sound(candidate: Path) -> bool:
        return candidate.is_file() and (not digest or web.digest_of(candidate, algorithm) == digest)

    if is_sound(path):
        return path
    mismatch = failure(
        f"{file.filename} does not match the hash that its index gives.", "Try again, or tell its keeper."
    )
    if local_path(file.url):
        raise mismatch
    folder.mkdir(parents=True, exist_ok=True)
    partial = folder / f"{secrets.token_hex(8)}.partial"
    try:
        web.download(file.url, partial, context)
        if not is_sound(partial):
            raise mismatch
        return partial.replace(path)
    except web.Unavailable as reason:
        raise _unreachable(f"Cannot download {file.filename}: {reason}.") from None
    finally:
        partial.unlink(missing_ok=True)


def _unreachable(message: str) -> StageError:
    return failure(message, "Check the network, and the index that uv or pip is set to.", "index_unreachable")
