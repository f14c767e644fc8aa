"""What the user's package index has of a distribution."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache

from packaging import tags, utils
from packaging.version import InvalidVersion, Version

from toolrosella.packages.simple_index import File, files_at, places_of
from toolrosella.packages.uv import Pin
from toolrosella.packages.uv_command import asking_the_index


@dataclass
class Release:
    name: str
    version: Version
    date: str = ""  # ISO; unknown on some private indexes
    has_source: bool = False
    wheels: list[tuple[frozenset[tags.Tag], File]] = field(default_factory=list)

    def fits(self, minor: int) -> bool:
        return any(not _supported(minor).isdisjoint(offered) for offered, _ in self.wheels)

    def fits_any(self) -> bool:
        """Whether it has a wheel for this machine, on whatever Python 3."""
        offered = (tag for found, _ in self.wheels for tag in found if not tag.interpreter.startswith(("cp2", "py2")))
        return any(tag.platform in _platforms() or tag.platform == "any" for tag in offered)

    def pin(self) -> Pin:
        hashes = [file.hashes.get("sha256", "") for _, file in self.wheels]
        return Pin(
            self.name, str(self.version), tuple(f"sha256:{one}" for one in sorted(set(hashes))) if all(hashes) else ()
        )


class ReleaseIndex:
    """Asks the index about each name once."""

    def __init__(self) -> None:
        self._known: dict[str, list[Release]] = {}

    def releases(self, name: str) -> list[Release]:
        """The newest first, without yanked files."""
        name = utils.canonicalize_name(name)
        if name not in self._known:
            self._known[name] = _grouped(name, _files(name))
        return self._known[name]


def as_of(releases: Iterable[Release], date: str) -> list[Release]:
    """Those out by that date, newest first, and then the later ones, oldest first. Pre-releases come last."""
    found = list(releases)
    early = [release for release in found if not date or release.date <= date]
    late = [release for release in reversed(found) if date and release.date > date]
    return sorted(early + late, key=lambda release: release.version.is_prerelease)


def series_of(version: Version) -> tuple[int, int]:
    """The releases of one series differ only by mended faults."""
    return version.major, version.minor


def nearest_to(version: Version, releases: Iterable[Release]) -> list[Release]:
    """The best of each series, the nearest series first. Of two that are as near, the later keeps more."""
    found = [release for release in releases if not release.version.is_prerelease]
    series = sorted({series_of(each) for each in (version, *(release.version for release in found))})
    found.sort(key=lambda release: release.version)
    outwards = [each for each in found if each.version >= version] + [e for e in found[::-1] if e.version < version]
    best = {series_of(release.version): release for release in reversed(outwards)}
    here = series.index(series_of(version))
    return [best[key] for key in sorted(best, key=lambda key: (abs(series.index(key) - here), key < series[here]))]


def _files(name: str) -> list[File]:
    with asking_the_index():
        return [file for place in places_of(name) for file in files_at(place)]


def _grouped(name: str, files: list[File]) -> list[Release]:
    releases: dict[Version, Release] = {}
    for file in files:
        found, version, offered = _parsed(file.filename)
        if found != name or version is None or file.yanked:
            continue
        release = releases.setdefault(version, Release(name, version))
        release.date = min(filter(None, (release.date, (file.upload_time or "")[:10])), default="")
        release.has_source |= not offered
        if offered:
            release.wheels.append((offered, file))
    return [releases[version] for version in sorted(releases, reverse=True)]


def _parsed(filename: str) -> tuple[str, Version | None, frozenset[tags.Tag]]:
    try:
        if filename.endswith(".whl"):
            name, version, _, offered = utils.parse_wheel_filename(filename)
            return name, version, offered
        return *utils.parse_sdist_filename(filename.replace(".tar.bz2", ".tar.gz")), frozenset()
    except (utils.InvalidWheelFilename, utils.InvalidSdistFilename, InvalidVersion):
        return "", None, frozenset()


@cache
def _platforms() -> list[str]:
    return list(tags.platform_tags())


@cache
def _supported(minor: int) -> frozenset[tags.Tag]:
    platforms = _platforms()
    abi = f"cp3{minor}{'m' if minor < 8 else ''}"
    native = tags.cpython_tags((3, minor), [abi], platforms)
    return frozenset((*native, *tags.compatible_tags((3, minor), f"cp3{minor}", platforms)))
