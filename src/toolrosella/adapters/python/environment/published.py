"""The project's own published builds, told apart from those of a namesake, and of the project that a fork came from."""

import re
import tempfile
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

from packaging.utils import canonicalize_name
from packaging.version import Version

from toolrosella import rules
from toolrosella.adapters.python.environment import interpreters, names, releases
from toolrosella.adapters.python.environment.job import BuildJob
from toolrosella.adapters.python.environment.releases import Release
from toolrosella.packages import uv
from toolrosella.repository.about import read_text
from toolrosella.toolkit.store import remove_tree

FILES_COMPARED = 40
SHARED_LINES: float = rules.values("python_environments", "choices")["shared_lines"]
STAND_IN_DAYS: int = rules.values("python_environments", "choices")["stand_in_days"]
FEWEST_LINES = 50
_HOMES = re.compile(r"(?im)^(?:Home-page|Project-URL|Download-URL):.*")
_ADDRESS = re.compile(r"(?<=://)[\w.-]+/[\w./~-]{3,}")
_TELLING_LINE = re.compile(r"(?m)^[ \t]*+(?!import |from |#)(\S.{29,}?)[ \t\r]*$")


@dataclass(frozen=True)
class Published:
    release: Release
    minor: int
    metadata: str


def possible_names(job: BuildJob) -> list[str]:
    """The repository's own word first, and then the curated owner of its import name."""
    found = [canonicalize_name(job.report.distribution), *(names.guess(name) for name in job.report.packages)]
    return list(dict.fromkeys(filter(None, found)))[:3]


def may_be_released(job: BuildJob) -> bool:
    """Whether the source is a release, or an unedited checkout whose hints would fit a release too."""
    is_laid_out_by_hand = job.hints.subfolder or job.hints.import_roots
    if job.hints.patches:
        return False
    return job.context.source.kind == "pypi" or (not is_laid_out_by_hand and bool(job.upstream))


def find(job: BuildJob) -> Published | None:
    """The wheel of a release or, for a checkout of the project's own repository, of the release nearest to it."""
    if job.context.source.kind == "pypi":
        return _verified(job, job.context.source.key.removeprefix("pypi:"))
    candidates = possible_names(job) if may_be_released(job) else []
    return next(filter(None, (_verified(job, name) for name in candidates)), None)


def is_release_of(job: BuildJob, name: str, site_packages: Path) -> bool:
    """A fork has the project's code and packaging files too, but no release names its address."""
    addresses = _ADDRESS.findall("\n".join(_HOMES.findall(_metadata(name, site_packages))))
    homes = [f"git:{address.lower().removeprefix('www.').removesuffix('.git')}/" for address in addresses]
    is_release, repository = job.context.source.kind == "pypi", f"{job.upstream.lower()}/"
    is_its_own = bool(_metadata(name, site_packages)) if is_release else any(h.startswith(repository) for h in homes)
    return is_its_own and _has_same_code(job, site_packages)


def _has_same_code(job: BuildJob, site_packages: Path) -> bool:
    """Anybody may name any address. With too little Python to compare, the address must do."""
    shared = total = 0
    for ours, theirs in _counterparts(job, site_packages):
        lines = set(_TELLING_LINE.findall(ours))
        shared += len(lines & set(_TELLING_LINE.findall(theirs)))
        total += len(lines)
    return shared >= SHARED_LINES * total or total < FEWEST_LINES


def _metadata(name: str, site_packages: Path) -> str:
    infos = (info for info in site_packages.glob("*.dist-info") if canonicalize_name(info.name.split("-")[0]) == name)
    return "".join(read_text(site_packages, f"{info.name}/METADATA") for info in infos)


def _counterparts(job: BuildJob, site_packages: Path) -> list[tuple[str, str]]:
    pairs = []
    for name, place in job.report.packages.items():
        files = [module.file for module in job.report.modules if module.name.partition(".")[0] == name]
        if any(site_packages.glob(name)) or any(site_packages.glob(f"{name}.*")):
            inside = name + (".py" if place.endswith(".py") else "")
            pairs += [(file, inside + file.removeprefix(place)) for file in files]
    sample = pairs[:: len(pairs) // FILES_COMPARED + 1]
    return [(read_text(job.context.toolkit.source, ours), read_text(site_packages, theirs)) for ours, theirs in sample]


def _verified(job: BuildJob, name: str) -> Published | None:
    context = job.context
    offers = ((release, minor) for release in _nearest(job, name) for minor in job.minors if release.fits(minor))
    release, minor = next(offers, (None, 0))
    if release is None:
        return None
    context.progress("environment", f"fetching the wheel of {name} {release.version}")
    folder = Path(tempfile.mkdtemp(prefix="published-", dir=context.scratch))
    try:
        uv.unpack(context, interpreters.obtain(context, minor).path, folder, release.pin())
        if context.source.kind != "pypi" and not is_release_of(job, name, folder):
            return None
        return Published(release, minor, _metadata(name, folder))
    finally:
        remove_tree(folder)


def _nearest(job: BuildJob, name: str) -> list[Release]:
    source, found = job.context.source, job.catalog.releases(name)
    if source.kind == "pypi":
        return [release for release in found if release.version == Version(source.version)]
    ours = Version(job.version or "0")
    same = [release for release in found if job.version and release.version == ours]
    # Work towards a release is nearer to it than to the last one, which may come from a maintenance branch.
    aimed_at = [one for one in found if ours.is_prerelease and one.version == Version(ours.base_version)]
    # With no date to go by, a higher version is not known to come before the commit.
    datable = (one for one in found if one.date or one.version <= ours)
    return same + [one for one in aimed_at + releases.as_of(datable, source.date[:10]) if _is_near(job, one)]


def may_stand_in(job: BuildJob, name: str, version: str) -> bool:
    """For a build from elsewhere, by what the index knows of its release."""
    known = [one for one in job.catalog.releases(name) if str(one.version) == version != job.version]
    return all(_is_near(job, one) for one in known)


def _is_near(job: BuildJob, release: Release) -> bool:
    """An earlier release is what the users of that time had. One of years later is another program."""
    written = job.context.source.date[:10]
    return not written or release.date <= str(date.fromisoformat(written) + timedelta(days=STAND_IN_DAYS))
