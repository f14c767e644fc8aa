"""Which releases are nearer than those of a resolution to what the authors ran."""

from collections.abc import Iterator
from itertools import takewhile

from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion, Version

from toolrosella.adapters.python.environment import names
from toolrosella.adapters.python.environment.releases import Release, ReleaseIndex, nearest_to
from toolrosella.adapters.python.environment.wanted import Wanted
from toolrosella.packages.uv import Pin


def to_declared(catalog: ReleaseIndex, minor: int, wish: Wanted, pins: list[Pin]) -> list[Release]:
    """For a requirement whose versions cannot be met. The nearest first."""
    if (bound := _broken_bound(wish, pins)) is None:
        return []
    taken = _version_of(wish.name, pins)
    fitting = (each for each in catalog.releases(wish.name) if each.fits(minor) or each.version == taken)
    return _before(taken, nearest_to(bound, fitting))


def substitution(wish: Wanted, pins: list[Pin]) -> list[str]:
    if (taken := _version_of(wish.name, pins)) is None:
        return [f"{wish} cannot be met, so its versions were ignored."]
    is_met = SpecifierSet(wish.specifier).contains(taken, prereleases=True)
    return [] if is_met else [f"{wish} cannot be met, so {taken} stands in, as the nearest release that fits."]


def to_families(catalog: ReleaseIndex, minor: int, pins: list[Pin]) -> Iterator[tuple[str, list[Release]]]:
    """Where one member of a family is held back, the releases that the others had while it was the newest."""
    for family in names.curated().families.values():
        taken = {name: version for name in family.split() if (version := _version_of(name, pins))}
        if len(taken) < 2:
            continue
        ends = (_superseded(catalog.releases(name), version) for name, version in taken.items())
        end = min(filter(None, ends), default="")
        for name, version in taken.items() if end else ():
            releases = [each for each in catalog.releases(name) if each.fits(minor) and each.version <= version]
            of_the_time = [each for each in releases if "" < each.date < end and not each.version.is_prerelease]
            if any(each.date for each in releases) and (choices := _before(version, of_the_time or releases[::-1])):
                yield name, choices


def _before(taken: Version | None, choices: list[Release]) -> list[Release]:
    return list(takewhile(lambda each: each.version != taken, choices))


def _superseded(releases: list[Release], version: Version) -> str:
    """The day on which a later release came out, if one has."""
    later = (each.date for each in releases if each.version > version and not each.version.is_prerelease)
    return min(filter(None, later), default="")


def _broken_bound(wish: Wanted, pins: list[Pin]) -> Version | None:
    taken = _version_of(wish.name, pins)
    broken = (each for each in SpecifierSet(wish.specifier) if taken and not each.contains(taken, prereleases=True))
    return next((_parsed(each.version.removesuffix(".*")) for each in broken), None)


def _version_of(name: str, pins: list[Pin]) -> Version | None:
    return next((_parsed(pin.version) for pin in pins if pin.name == name), None)


def _parsed(text: str) -> Version | None:
    try:
        return Version(text)
    except InvalidVersion:
        return None
