"""From wishes to pins, giving up as little as it takes."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from pathlib import Path

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from toolrosella.adapters.python.environment import interpreters, names, nearness, releases
from toolrosella.adapters.python.environment.releases import Release, ReleaseIndex
from toolrosella.adapters.python.environment.wanted import Wanted
from toolrosella.packages import uv
from toolrosella.packages.failures import failure
from toolrosella.toolkit.context import Context

MAX_MENDS = 80
MAX_NEARER = 8  # releases that are tried in place of the one that uv took
_DELAYS = (timedelta(days=120), timedelta(days=730))  # past the date, for a package that was not ready by then
_NAME = r"[A-Za-z0-9][\w.-]*\w"
_TERM = rf"({_NAME})(?:\[[^\]]*\])?(?:\{{[^}}]*\}})?"

# Gives the wheel of a source-only release, or nothing. Its flag says whether compiling native code is worth the wait.
Builder = Callable[[Release, bool], Path | None]


@dataclass
class Constraints:
    """What holds for a resolution, whatever is wished."""

    minor: int
    as_of: str = ""
    pins: list[str] = field(default_factory=list)  # the hints', which nothing overrules
    overrides: dict[str, str] = field(default_factory=dict)  # name -> the specifier that replaces all others
    preferred: dict[str, str] = field(default_factory=dict)
    later: dict[str, str] = field(default_factory=dict)
    provided: set[str] = field(default_factory=set)  # in some other way than from the index


@dataclass
class Resolution:
    pins: list[uv.Pin] = field(default_factory=list)
    wishes: list[Wanted] = field(default_factory=list)  # those that were met
    notes: list[str] = field(default_factory=list)
    substitutes: list[str] = field(default_factory=list)  # notes on versions that are not the declared ones
    missing: dict[str, str] = field(default_factory=dict)  # a required name that was left out -> why
    off_date: list[str] = field(default_factory=list)  # names that were allowed a later date than the rest
    concessions: int = 0  # requirements that were relaxed or left out, and that another Python might meet


class _Complaint:
    """The names in uv's explanation of a failure."""

    def __init__(self, text: str) -> None:
        self.text = " ".join(text.split())
        self.wheelless = self._names(r"Wheels are required for `([^`]+)`") or self._names(rf"{_TERM}\S* has no wheels")
        self.unknown = self._names(rf"{_TERM} was not found in the (?:package registry|provided package locations)")
        self.too_new = self._names(r"`([^`]+)` was filtered by `exclude-newer")
        clauses = re.findall(r"you require (.*?)(?:, we can|\. |$)", self.text)
        self.asked = set(self._names(_TERM, " ".join(clauses)))
        self.depended_on = self._names(rf"depends? on {_TERM}[<>=!~]")

    def specifier_of(self, name: str) -> str:
        match = re.search(rf"depends? on {re.escape(name)}(?:\[[^\]]*\])?((?:[<>=!]=?[\w.*]*[\w*],?)+)", self.text)
        return match[1].rstrip(",") if match else ""

    def _names(self, pattern: str, text: str | None = None) -> list[str]:
        found = re.findall(pattern, self.text if text is None else text)
        return list(dict.fromkeys(map(canonicalize_name, found)))


class Resolver:
    """Asks uv, and after each refusal makes the mildest change that answers it.

    With no builder it only predicts: a source-only release is then assumed to build.
    """

    def __init__(
        self, context: Context, catalog: ReleaseIndex, terms: Constraints, builder: Builder | None = None
    ) -> None:
        self._context, self._catalog, self._builder = context, catalog, builder
        self._terms = replace(
            terms, overrides=dict(terms.overrides), later=dict(terms.later), provided=set(terms.provided)
        )
        self._links: list[Path] = []
        self._tried: set[str] = set()
        self._result = Resolution()
        self._relaxed: list[Wanted] = []  # as they were declared

    def resolve(self, wishes: Iterable[Wanted], most_concessions: int | None = None) -> Resolution:
        """With `most_concessions` it is a trial, which stops on reaching them."""
        result = self._result
        result.wishes = list(wishes)
        for _ in range(MAX_MENDS):
            if not result.wishes or result.concessions == most_concessions:
                return result
            try:
                result.pins = self._ask(for_installing=most_concessions is None)
                if not self._shed_frameworks():
                    if most_concessions is None:
                        self._draw_near()
                    result.off_date = [pin.name for pin in result.pins if self._is_off_date(pin)]
                    return result
                continue
            except uv.Unresolvable as refusal:
                complaint = _Complaint(str(refusal))
            if not self._mend(complaint):
                break
        hint = "Loosen `pins` in the hints." if self._terms.pins else ""
        message = f"No versions of the dependencies fit together on Python 3.{self._terms.minor}."
        raise failure("unresolvable", message, complaint.text.replace(". ", ".\n"), hint=hint)

    def _ask(self, for_installing: bool) -> list[uv.Pin]:
        return uv.resolve(self._context, interpreters.full_version(self._terms.minor), self._request(for_installing))

    def _draw_near(self) -> None:
        """uv takes the newest that fits, however far it is from a pin that had to go, or from its family."""
        minor = self._terms.minor
        for wish in self._relaxed:
            self._move(wish.name, nearness.to_declared(self._catalog, minor, wish, self._result.pins))
            self._result.substitutes += nearness.substitution(wish, self._result.pins)
        for name, choices in nearness.to_families(self._catalog, minor, self._result.pins):
            if name not in self._terms.preferred and name not in self._terms.overrides:
                self._move(name, choices)

    def _move(self, name: str, choices: list[Release]) -> None:
        """To the first of these with which all still fits."""
        before = self._terms
        for release in choices[:MAX_NEARER]:
            is_late = bool(before.as_of) and release.date > before.as_of
            later = before.later | ({name: ""} if is_late else {})
            self._terms = replace(before, pins=[*before.pins, f"{name}=={release.version}"], later=later)
            with suppress(uv.Unresolvable):
                self._result.pins = self._ask(for_installing=True)
                return
        self._terms = before

    def _is_off_date(self, pin: uv.Pin) -> bool:
        if pin.undated or pin.name not in self._terms.later:
            return False
        looked_up = self._catalog.releases(pin.name) if pin.name in self._tried else []
        return not any(str(one.version) == pin.version and "" < one.date <= self._terms.as_of for one in looked_up)

    def _request(self, for_installing: bool) -> uv.ResolveRequest:
        terms = self._terms
        pinned = {wish.name for wish in self._result.wishes if wish.specifier.startswith("==") and "*" not in str(wish)}
        extras = {wish.name: wish for wish in self._result.wishes if wish.extras}
        overrides = (replace(extras.get(name, Wanted(name)), specifier=to) for name, to in terms.overrides.items())
        return uv.ResolveRequest(
            [str(wish) for wish in self._result.wishes],
            constraints=terms.pins,
            overrides=list(map(str, overrides)),
            excluded=terms.provided,
            preferred={name: version for name, version in terms.preferred.items() if name not in pinned},
            as_of=terms.as_of,
            later=terms.later,
            links=self._links,
            for_installing=for_installing,
        )

    def _shed_frameworks(self) -> bool:
        """Leave out optional packages that would bring a framework which nothing else needs."""
        result = self._result
        via = {pin.name: pin.via for pin in result.pins}
        for framework in sorted(via.keys() & names.curated().frameworks):
            needers = [framework]
            for name in needers:
                needers += [parent for parent in via.get(name, ()) if parent not in needers]
            roots = [wish for wish in result.wishes if wish.name in needers]
            if roots and not any(
                w.required or w.origin == "hint" or w.name in names.curated().frameworks for w in roots
            ):
                result.wishes, result.pins = [wish for wish in result.wishes if wish not in roots], []
                result.notes += [f"The optional {wish.name} needs {framework}, and was left out." for wish in roots]
                return True
        return False

    def _mend(self, complaint: _Complaint) -> bool:
        involved = [wish for wish in self._result.wishes if wish.name in complaint.asked]
        optional = [wish for wish in involved if not wish.required]
        if any(self._supply(name, complaint, involved) for name in complaint.wheelless):
            return True
        not_yet = [name for name in complaint.wheelless if self._gets_wheel_later(name, complaint)]
        if any(self._postpone(name) for name in (not_yet if complaint.wheelless else complaint.too_new)):
            return True
        if optional:
            return self._relax(optional) or self._forgo(optional[-1], complaint)
        lacking = complaint.wheelless + complaint.unknown
        return (
            self._relax([wish for wish in involved if wish.name in complaint.wheelless])
            or any(self._override(name, complaint) for name in complaint.wheelless if name in complaint.depended_on)
            or any(self._leave_out(name, name in complaint.unknown) for name in lacking)
            or self._relax(involved)
            or any(self._override(name, complaint) for name in complaint.depended_on)
        )

    def _supply(self, name: str, complaint: _Complaint, involved: list[Wanted]) -> bool:
        """Build a release that has no wheel for anyone. A guess never leads to running a stranger's build script."""
        if name in self._tried or all(wish.origin == "guess" or wish.is_rare for wish in involved):
            return False
        self._tried.add(name)
        release = next(iter(self._asked_for(name, complaint)), None)
        is_only_way = not self._has_wheel(name)
        prefers_wheel = bool(release and release.wheels) or all(wish.origin == "hint" for wish in involved)
        # The authors' own choice of a version is built before it is given up.
        is_pinned = any(wish.name == name and wish.required and wish.specifier for wish in involved)
        is_pinned = is_pinned and not self._gets_wheel_later(name, complaint)
        if not release or not release.has_source or (prefers_wheel and not is_only_way and not is_pinned):
            return False
        if self._builder is None:
            if release.wheels and any(one.fits_any() for one in self._catalog.releases(name)):
                return False  # another Python would spare the build
            self._terms.provided.add(name)
            return True
        is_needed = any(wish.required or wish.origin == "hint" for wish in involved)
        if wheel := self._builder(release, is_pinned or (is_needed and is_only_way)):
            self._links.append(wheel.parent)
            self._terms.later[name] = ""
            # Or uv would pass on to the newest release, to be rid of a dependency that has yet to be built.
            self._terms.overrides[name] = f"=={release.version}"
        return bool(wheel)

    def _asked_for(self, name: str, complaint: _Complaint) -> list[Release]:
        """The releases that would do, starting with the one that pip would have taken."""
        clauses = [wish.specifier for wish in self._result.wishes if wish.name == name]
        clauses += [pin.removeprefix(name) for pin in self._terms.pins if re.match(rf"{re.escape(name)}[<>=!~]", pin)]
        specifier = SpecifierSet(",".join([*clauses, complaint.specifier_of(name)]), prereleases=True)
        fitting = (release for release in self._catalog.releases(name) if release.version in specifier)
        return releases.as_of(fitting, self._terms.as_of)

    def _gets_wheel_later(self, name: str, complaint: _Complaint) -> bool:
        return any(release.fits(self._terms.minor) for release in self._asked_for(name, complaint))

    def _has_wheel(self, name: str) -> bool:
        return any(release.fits(self._terms.minor) for release in self._catalog.releases(name))

    def _postpone(self, name: str) -> bool:
        current = self._terms.later.get(name, self._terms.as_of)
        if not current:
            return False
        steps = (str(date.fromisoformat(self._terms.as_of) + delay) for delay in _DELAYS)
        self._terms.later[name] = next((step for step in steps if step > current), "")
        return True

    def _relax(self, wishes: list[Wanted]) -> bool:
        strict = [wish for wish in wishes if wish.specifier and wish.origin != "guess"]
        if not strict:
            return False
        wish = max(strict, key=lambda wish: (wish.origin != "hint", "==" in wish.specifier, "<" in wish.specifier))
        self._result.wishes = [replace(one, specifier="") if one == wish else one for one in self._result.wishes]
        if wish.required or wish.origin == "hint":
            self._relaxed.append(wish)
            self._result.concessions += 1
        return True

    def _override(self, name: str, complaint: _Complaint) -> bool:
        if name in self._terms.overrides or name == "python" or not self._has_wheel(name):
            return False
        self._terms.overrides[name] = ""
        self._result.substitutes.append(f"The versions of {name} that other packages ask for cannot be met.")
        self._result.concessions += 1
        self._relaxed += [Wanted(name, asked)] if (asked := complaint.specifier_of(name)) else []
        return True

    def _forgo(self, wish: Wanted, complaint: _Complaint) -> bool:
        self._result.wishes.remove(wish)
        reason = "has no wheel that fits" if complaint.wheelless else "does not fit with the other packages"
        reason = "is not on the package index" if wish.name in complaint.unknown else reason
        if wish.origin == "hint":
            self._result.missing[wish.name] = reason
        elif wish.origin != "ours":
            self._result.notes.append(f"The optional {wish.name} {reason}, and was left out.")
        return True

    def _leave_out(self, name: str, is_unknown: bool) -> bool:
        if name in self._terms.provided or any(re.match(rf"{re.escape(name)}[<>=!~]", pin) for pin in self._terms.pins):
            return False
        self._terms.provided.add(name)
        self._result.missing[name] = "is not on the package index" if is_unknown else "has no wheel that fits"
        self._result.concessions += not is_unknown
        return True
