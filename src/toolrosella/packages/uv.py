"""uv, held to what runs no foreign code.

These commands have the shared cache and the user's index credentials. So they take only wheels, ask only a base
interpreter about itself, and install only into an environment that they have just created: uv runs the `.pth` files
of any environment that it is pointed at.
"""

import os
import re
import sys
import sysconfig
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from functools import lru_cache
from pathlib import Path

import msgspec
from packaging.utils import canonicalize_name

from toolrosella import sandbox
from toolrosella.packages import indexes
from toolrosella.packages.failures import failure
from toolrosella.packages.shared import digest
from toolrosella.packages.simple_index import files_at, lacks_dates
from toolrosella.packages.uv_command import asking_the_index, executable, run
from toolrosella.packages.web import has_login
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.store import remove_tree

# For a version that an extra index has only for other Pythons. Otherwise a private index wins over the public one.
_ANY_INDEX = "--index-strategy=unsafe-best-match"
_SETTLED_AFTER = timedelta(days=2)
_PIN = re.compile(r"(?m)^([\w.-]+)==(\S+)((?: \\\n +--hash=\S+)*)(?:\s+# via (.*))?")
_NO_DATE = re.compile(r"`([^`\s]+?)-\d[^`\s]*` is missing an upload date")
_PLAIN_REQUIREMENT = re.compile(r"[A-Za-z0-9][\w.\[\],<>=!~*+ -]*", re.ASCII)


class Pin(msgspec.Struct, frozen=True, omit_defaults=True):
    name: str
    version: str
    hashes: tuple[str, ...] = ()
    via: tuple[str, ...] = ()  # the packages that need it
    undated: bool = False  # a date was asked for, but its index gives none

    def line(self) -> str:
        """As in a requirements file. A lock may come in a bundle, so nothing in it can become an option."""
        plain = re.fullmatch(r"[A-Za-z0-9][\w.-]*==[\w.+!]+( \w+:[0-9a-f]+)*", " ".join((str(self), *self.hashes)))
        if not plain:
            raise failure("source", f"The lock has a malformed entry for {self.name!r}.", hint="Convert again.")
        return " --hash=".join((str(self), *self.hashes))

    def __str__(self) -> str:
        return f"{self.name}=={self.version}"


@dataclass
class ResolveRequest:
    requirements: list[str]
    constraints: list[str] = field(default_factory=list)
    overrides: list[str] = field(default_factory=list)  # these replace what any package asks of the same name
    excluded: Iterable[str] = ()  # provided in another way, whoever asks for them
    preferred: Mapping[str, str] = field(default_factory=dict)  # versions to take where they fit
    as_of: str = ""
    later: Mapping[str, str] = field(default_factory=dict)  # name -> its own date, or "" for none
    links: Sequence[Path] = ()  # folders of wheels that were built here
    for_installing: bool = True  # otherwise the hashes may be incomplete


class Unresolvable(Exception):
    """No set of wheels meets the request. Its text is uv's explanation."""


def resolve(context: Context, python: str, request: ResolveRequest) -> list[Pin]:
    """`python` is a version, which need not be installed. The past does not change, so its answers are kept."""
    if not request.as_of or date.fromisoformat(request.as_of) > date.today() - _SETTLED_AFTER:
        return _resolve(context, python, request)
    settings = indexes.configured()
    places = [indexes.without_credentials(place) for place in (*settings.urls, *settings.find_links)]
    listings = [sorted(os.listdir(place)) for place in settings.find_links if os.path.isdir(place)]
    asked = replace(request, excluded=sorted(request.excluded), links=())
    key = digest(python, asked, executable(), list(map(str, request.links)), places, listings, sysconfig.get_platform())
    file = context.cache / "resolutions" / f"{key}.json"
    try:
        answer: list[Pin] | str = msgspec.json.decode(file.read_bytes(), type=list[Pin] | str)
    except (OSError, msgspec.MsgspecError):
        try:
            answer = _resolve(context, python, request)
        except Unresolvable as refusal:
            answer = str(refusal)
        if not any(_undated(context.scratch).values()):
            file.parent.mkdir(exist_ok=True)
            file.write_bytes(msgspec.json.encode(answer))
    if isinstance(answer, str):
        raise Unresolvable(answer)
    return answer


@lru_cache(maxsize=8)
def _check_logins(conversion: Path) -> None:
    """uv passes over a private index that refuses its login, and takes the public package of the same name."""
    with asking_the_index():
        for index in filter(has_login, indexes.configured().extra):
            files_at(f"{index}/wheel/")


def _resolve(context: Context, python: str, request: ResolveRequest) -> list[Pin]:
    _check_logins(context.scratch)
    pins = (_across_indexes if indexes.configured().extra else _compile)(context, python, request)
    if not pins or not request.as_of or not request.for_installing:
        return pins
    # A date hides the files that were added to a release later, and an install may choose one of those.
    undated = _compile(
        context, python, ResolveRequest(list(map(str, pins)), links=request.links), "--no-deps", _ANY_INDEX
    )
    hashes = {pin.name: pin.hashes for pin in undated}
    return [msgspec.structs.replace(pin, hashes=tuple(sorted({*pin.hashes, *hashes[pin.name]}))) for pin in pins]


def _across_indexes(context: Context, python: str, request: ResolveRequest) -> list[Pin]:
    """uv looks for a preferred version in the first index alone, and rules it out if that copy is of no use."""
    try:
        pins = _compile(context, python, request)
    except Unresolvable as refusal:
        named = request.preferred.keys() & set(re.findall(r"[\w.-]+", str(refusal)))
        is_hidden = "wheels with a matching" in str(refusal)
        if not named and not is_hidden:
            raise
        pins = _compile(context, python, _not_preferring(request, named), *([_ANY_INDEX] if is_hidden else []))
    missed = {pin.name for pin in pins if request.preferred.get(pin.name, pin.version) != pin.version}
    if missed and request.for_installing:
        insisted = [*request.constraints, *(f"{name}=={request.preferred[name]}" for name in sorted(missed))]
        with suppress(Unresolvable):
            pins = _compile(
                context, python, replace(_not_preferring(request, missed), constraints=insisted), _ANY_INDEX
            )
    return pins


def _not_preferring(request: ResolveRequest, names: set[str]) -> ResolveRequest:
    return replace(request, preferred={name: to for name, to in request.preferred.items() if name not in names})


@lru_cache(maxsize=8)
def _undated(conversion: Path) -> dict[str, bool]:
    """What one conversion has learnt so far: whether each name lacks dates."""
    return {}


def _compile(context: Context, python: str, request: ResolveRequest, *options: str) -> list[Pin]:
    """uv rules out every file that has no upload time, and many mirrors give none. Such projects get no date."""
    known = _undated(context.scratch)
    while True:
        exempt = {name: "" for name, lacks in known.items() if lacks}
        done, listing = _compile_once(context, python, replace(request, later={**request.later, **exempt}), *options)
        new = set(map(canonicalize_name, _NO_DATE.findall(done.stderr))) - known.keys()
        with asking_the_index():
            known.update({name: lacks_dates(name) for name in new})
        if not any(known[name] for name in new):
            break
    if done.code:
        if "No solution found" not in done.stderr:
            _check(done, "resolve the dependencies")
        raise Unresolvable(done.stderr[max(done.stderr.find("error:"), 0) :])
    pins = [_pin(match) for match in _PIN.finditer(listing)]
    undated = {*exempt, *_from_folders(pins)} if request.as_of else set()
    return [msgspec.structs.replace(pin, undated=pin.name in undated) for pin in pins]


def _from_folders(pins: list[Pin]) -> list[str]:
    """uv applies no date to a folder of archives."""
    folders = filter(os.path.isdir, indexes.configured().find_links)
    stems = {canonicalize_name("-".join(file.filename.split("-")[:2])) for each in folders for file in files_at(each)}
    return [pin.name for pin in pins if canonicalize_name(f"{pin.name}-{pin.version}") in stems]


def _compile_once(
    context: Context, python: str, request: ResolveRequest, *options: str
) -> tuple[sandbox.Completed, str]:
    dates = [f"--exclude-newer-package={name}={day or 'false'}" for name, day in request.later.items()]
    with tempfile.TemporaryDirectory(dir=context.scratch) as temporary:
        folder = Path(temporary)
        output = _listed(folder / "out", (f"{name}=={version}" for name, version in request.preferred.items()))
        done = run(
            context,
            *("pip", "compile", _listed(folder / "in", request.requirements)),
            *("--python", os.path.realpath(sys.executable), "--python-version", python),
            *("--overrides", _listed(folder / "overrides", request.overrides)),
            *("--constraints", _listed(folder / "constraints", request.constraints), "--output-file", output),
            *("--excludes", _listed(folder / "excludes", request.excluded)),
            *("--generate-hashes", "--no-header", "--annotation-style=line", *options),
            *([f"--exclude-newer={request.as_of}", *dates] if request.as_of else []),
            *_wheels_only(request.links),
        )
        return done, output.read_text()


def create(context: Context, python: Path, folder: Path, pins: Sequence[Pin], wheels: Sequence[Path] = ()) -> None:
    """A new virtual environment with exactly these. Its files are hard links into the cache: never write them."""
    remove_tree(folder)
    _check(run(context, "venv", "--no-project", "--python", python, folder), "create the environment")
    _install(context, pins, wheels, "--python", folder / "bin" / "python")


def unpack(context: Context, python: Path, folder: Path, *pins: Pin) -> None:
    """The files of these wheels, in a folder that is no environment."""
    _install(context, pins, (), "--python", python, "--target", folder)


def _install(context: Context, pins: Sequence[Pin], wheels: Sequence[Path], *place: str | Path) -> None:
    if not pins and not wheels:
        return
    with tempfile.NamedTemporaryFile("w", dir=context.scratch, suffix=".txt") as lock:
        lock.write("".join(pin.line() + "\n" for pin in pins))
        lock.writelines(wheel.as_uri() + "\n" for wheel in wheels)
        lock.flush()
        done = run(context, "pip", "install", "--no-deps", _ANY_INDEX, "-r", lock.name, *place, *_wheels_only(()))
    _check(done, "install the locked packages")


def _wheels_only(links: Sequence[Path]) -> list[str]:
    configured = indexes.configured()
    places = [*configured.find_links, *map(str, links)]
    return ["--only-binary=:all:", *(f"--find-links={place}" for place in places if "@" not in place)] + (
        ["--no-index"] if configured.no_index else []
    )


def _listed(path: Path, lines: Iterable[str]) -> Path:
    """A requirements file of names and versions alone: a path or an address would make uv build something."""
    path = path.with_suffix(".txt")
    path.write_text("".join(f"{line}\n" for line in lines if _PLAIN_REQUIREMENT.fullmatch(line)))
    return path


def _pin(match: re.Match[str]) -> Pin:
    via = (name for name in (match[4] or "").split(", ") if name and not name.startswith("-"))
    return Pin(canonicalize_name(match[1]), match[2], tuple(re.findall(r"--hash=(\S+)", match[3])), tuple(via))


def _check(done: sandbox.Completed, job: str) -> None:
    if done.code:
        log = re.sub(r"(?m)^\s*sha256:.*\n", "", done.stderr)
        raise failure("unresolvable", f"uv could not {job}.", log, hint="Check your index settings, and convert again.")
