"""Prefixes of conda packages: interpreters, compilers, and libraries that PyPI lacks.

A prefix is hard-linked from the shared cache, so foreign code may only ever read it. For that reason no link script
is run, and activation scripts run once, in the sandbox.
"""

import asyncio
import atexit
import json
import os
import platform
import re
import sys
import time
from collections.abc import Callable, Coroutine, Iterable
from datetime import date, datetime
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

from toolrosella import blocking, sandbox
from toolrosella.locks import lockable
from toolrosella.packages import channels, system
from toolrosella.packages.failures import failure
from toolrosella.packages.indexes import configured, without_credentials
from toolrosella.packages.shared import digest, holding, made_once, seconds_left
from toolrosella.packages.simple_index import has_waited
from toolrosella.sandbox.environment import SYSTEM_PATH
from toolrosella.toolkit.context import Context
from toolrosella.toolkit.findings import Problem, StageError
from toolrosella.toolkit.folder import write_json
from toolrosella.toolkit.store import remove_tree

if TYPE_CHECKING:
    from rattler import Client, Gateway, RepoDataRecord

T = TypeVar("T")
# A name, versions and a build. Addresses are refused, since a spec may come from a repository.
_SPEC = re.compile(r"[A-Za-z0-9_][\w.+-]*(?:[ =<>!~][\w.*+!=<>~,| ]*)?", re.ASCII)
_SHELL_OWN = re.compile(r"_|SHLVL|PWD|OLDPWD|HOME|CONDA_BACKUP_.*|_CONDA_.*")
_SETTLING_SECONDS = 0.5
_ACTIVATE = (
    'env -0; printf "\\0"; for script in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do . "$script" >&2; done; env -0'
)


class _Package(msgspec.Struct, omit_defaults=True):
    name: str
    version: str
    build: str
    build_number: int
    subdir: str
    fn: str
    sha256: str = ""
    noarch: str | None = None
    depends: list[str] = []
    python_site_packages_path: str | None = None
    channel: str = channels.MAIN  # its name, never its address


class _CondaLock(msgspec.Struct):
    specs: list[str]
    platform: str
    as_of: str
    packages: list[_Package]


class _Solution(msgspec.Struct):
    packages: list[_Package] = []
    refusal: Problem | None = None


class _Installed(msgspec.Struct):
    lock: str
    activation: dict[str, str]


def install(context: Context, prefix: Path, specs: Iterable[str], *, as_of: str = "") -> dict[str, str]:
    """Make `prefix` hold these packages, and give the version of each one in it.

    A lock for the same specs at `lock_file(prefix)` is followed exactly; otherwise one is written.
    `as_of` is an ISO date. Raises StageError, of kind `unresolvable` if conda-forge lacks something.
    """
    wanted = _CondaLock(sorted({_checked(spec) for spec in specs}), f"{sys.platform}-{platform.machine()}", as_of, [])
    lock = _read(lock_file(prefix), _CondaLock)
    if lock is None or msgspec.structs.replace(lock, packages=[]) != wanted:
        lock = msgspec.structs.replace(wanted, packages=_solved(context, wanted.specs, as_of))
    installed = _read(_marker(prefix), _Installed)
    if installed is None or installed.lock != digest(lock):
        context.progress("environment", f"installing {len(lock.packages)} packages from {channels.named()}")
        remove_tree(prefix)
        with holding(context.cache / "conda"):
            _wait(context, partial(_link, context, prefix, lock))
        write_json(lock_file(prefix), lock)
        write_json(_marker(prefix), _Installed(digest(lock), _activate(context, prefix)))
    return {package.name: package.version for package in lock.packages}


def shared(context: Context, specs: Iterable[str], *, as_of: str = "") -> Path:
    """A prefix in the cache, made once for all the toolkits that want exactly these specs."""
    wanted = sorted(specs)
    key = digest(wanted, str(context.cache) + as_of)  # a prefix holds its own path
    folder = context.cache / "conda" / "prefixes" / key
    return made_once(context, folder, lambda made: install(context, made / "prefix", wanted, as_of=as_of)) / "prefix"


def solve(context: Context, specs: Iterable[str], *, as_of: str = "") -> dict[str, str]:
    """The versions that `install` would choose, with nothing installed."""
    return {package.name: package.version for package in _solved(context, [_checked(spec) for spec in specs], as_of)}


def activation(prefix: Path) -> dict[str, str]:
    """The environment variables of an activated prefix, with absolute paths."""
    installed = _read(_marker(prefix), _Installed)
    return installed.activation if installed else _plain_activation(prefix)


def lock_file(prefix: Path) -> Path:
    return prefix.with_name(prefix.name + ".lock.json")


def files_of(prefix: Path, name: str) -> list[str]:
    """What one installed package put in the prefix, as relative paths."""
    records = (path for path in prefix.glob("conda-meta/*.json") if path.name.rsplit("-", 2)[0] == name.lower())
    return [file for record in records for file in json.loads(record.read_bytes()).get("files", [])]


def _checked(spec: str) -> str:
    plain = spec.strip().removeprefix(f"{channels.MAIN}::")
    channel, _, rest = plain.rpartition("::")
    if not _SPEC.fullmatch(rest) or "/" in channel:
        raise failure("unresolvable", f"{spec!r} is not a conda package.", hint='Write it as "NAME" or "NAME=VERSION".')
    return f"{channel}::{rest}" if channel and channels.address_of(channel) else rest


def _located(spec: str) -> str:
    channel, _, rest = spec.rpartition("::")
    return f"{channels.address_of(channel)}::{rest}" if channel else rest


def offered(context: Context, names: Iterable[str]) -> set[str]:
    """Which of these packages exist at all, which is far quicker to learn than by solving for each."""
    import rattler

    wanted = sorted(map(_checked, names))
    file = context.cache / "resolutions" / digest("conda", channels.addresses(), wanted, str(date.today()))
    if (known := _read(file, set[str])) is None:
        gateway = _gateway(context.cache, os.getpid(), date.today())
        places = list(channels.addresses().values())
        asking = partial(
            gateway.query,
            places,
            [rattler.Subdir.current(), "noarch"],
            wanted,
            recursive=False,
            channel_relations="disabled",
        )
        found = _wait(context, asking)
        known = {record.name.normalized for records in found for record in records}
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(msgspec.json.encode(known))
    return known


@lru_cache(maxsize=1)
def _gateway(cache: Path, process: int, day: date) -> "Gateway":
    """Reading the channel's index takes a second, so it is kept, but not across a fork or for more than a day."""
    import rattler

    return rattler.Gateway(cache_dir=lockable(cache / "conda") / "repodata", client=_client())


def _client() -> "Client":
    """rattler learns of certificates only from the environment, when a client is made."""
    import rattler
    from rattler.networking.middleware import RetryMiddleware

    trust = configured().trust_variables()
    before = {name: os.environ[name] for name in trust if name in os.environ}
    os.environ.update(trust)
    try:
        return rattler.Client([RetryMiddleware()])
    finally:
        for name in trust:
            del os.environ[name]
        os.environ.update(before)


def _solved(context: Context, specs: list[str], as_of: str) -> list[_Package]:
    """Once in a conversion: solving can take minutes, and each round and probe of a repair asks again."""
    file = context.scratch / "solved" / digest(channels.addresses(), sorted(specs), as_of)
    if (known := _read(file, _Solution)) is None:
        try:
            known = _Solution(_solve(context, specs, as_of))
        except StageError as error:
            if error.problem.kind != "unresolvable":
                raise
            known = _Solution(refusal=error.problem)
        file.parent.mkdir(parents=True, exist_ok=True)
        write_json(file, known)
    if known.refusal:
        raise StageError(known.refusal)
    return known.packages


def _solve(context: Context, specs: list[str], as_of: str) -> list[_Package]:
    import rattler

    context.progress("environment", f"asking {channels.named()} for {', '.join(specs[:6])}")
    solving = partial(
        rattler.solve,
        list(channels.addresses().values()),
        list(map(_located, system.for_this_system(specs))),
        gateway=_gateway(context.cache, os.getpid(), date.today()),
        virtual_packages=rattler.VirtualPackage.detect(),
        exclude_newer=datetime.fromisoformat(f"{as_of[:10]}T23:59:59+00:00") if as_of else None,
        timestamp_policy="allow-missing",
        channel_relations="disabled",  # or a channel could add others
    )
    packages = (msgspec.json.decode(record.to_json(), type=_Package) for record in _wait(context, solving))
    named = (msgspec.structs.replace(package, channel=channels.name_of(package.channel)) for package in packages)
    return sorted(named, key=lambda package: package.name)


async def _link(context: Context, prefix: Path, lock: _CondaLock) -> None:
    import rattler

    await rattler.install(
        [_record(package) for package in lock.packages],
        target_prefix=prefix,
        cache_dir=lockable(context.cache / "conda") / "packages",
        execute_link_scripts=False,
        show_progress=False,
        client=_client(),
    )


def _record(package: _Package) -> "RepoDataRecord":
    import rattler

    # A lock may come in a bundle, and these fields become parts of paths in the shared cache.
    parts = (package.name, package.version, package.build, package.subdir, package.fn)
    stem = f"{package.name}-{package.version}-{package.build}"
    if not all(re.fullmatch(r"\w[\w.+!-]*", part) for part in parts) or not package.fn.startswith(stem + "."):
        raise failure("source", f"The conda lock has a malformed entry for {package.name!r}.", hint="Convert again.")
    record = rattler.PackageRecord(
        package.name,
        package.version,
        rattler.BuildString(package.build),
        package.build_number,
        package.subdir,
        noarch=rattler.NoArchType(package.noarch),  # type: ignore[arg-type]
        depends=package.depends,
        sha256=bytes.fromhex(package.sha256) or None,
        python_site_packages_path=package.python_site_packages_path,
    )
    channel = channels.address_of(package.channel)
    return rattler.RepoDataRecord(record, package.fn, f"{channel}/{package.subdir}/{package.fn}", channel)


def _wait(context: Context, work: Callable[[], Coroutine[Any, Any, T]]) -> T:
    try:
        return _once(context, work)
    except StageError as error:
        if not has_waited(error.problem.log, channels.addresses().values()):
            raise
    return _once(context, work)


def _once(context: Context, work: Callable[[], Coroutine[Any, Any, T]]) -> T:
    from rattler import exceptions

    seconds = seconds_left(context)
    try:
        return blocking.wait_for(asyncio.wait_for(work(), seconds))
    except TimeoutError:
        raise failure("timeout", f"The time ran out while packages were coming from {channels.named()}.") from None
    except (exceptions.SolverError, exceptions.InvalidMatchSpecError) as error:
        said = without_credentials(str(error))
        raise failure("unresolvable", f"{channels.named()}: {said.splitlines()[0]}", said[:1500]) from None
    except (exceptions.GatewayError, exceptions.FetchRepoDataError, exceptions.InstallerError, OSError) as error:
        if "No space left" in str(error):
            raise failure("resources", "The disk is full.", str(error)) from None
        log = without_credentials(str(error))
        raise failure("index_unreachable", f"Packages could not be fetched from {channels.named()}.", log) from None
    finally:
        atexit.unregister(_let_threads_settle)
        atexit.register(_let_threads_settle, time.monotonic() + _SETTLING_SECONDS)


def _let_threads_settle(until: float) -> None:
    """The thread that delivers rattler's answer is still in Python when the answer arrives, and cannot be joined.

    The process crashes if Python shuts down under it (issue 40 of pyo3-async-runtimes).
    """
    time.sleep(max(0, until - time.monotonic()))


def _plain_activation(prefix: Path) -> dict[str, str]:
    return {"PATH": f"{prefix}/bin:{SYSTEM_PATH}", "CONDA_PREFIX": str(prefix)}


def _activate(context: Context, prefix: Path) -> dict[str, str]:
    """What the packages' activation scripts set, such as CC, JAVA_HOME and PROJ_DATA."""
    variables = _plain_activation(prefix)
    for file in sorted(prefix.glob("etc/conda/env_vars.d/*.json")):
        variables |= _read(file, dict[str, str]) or {}
    if not any(prefix.glob("etc/conda/activate.d/*.sh")):
        return variables
    cwd = context.scratch / "conda-activation"
    cwd.mkdir(parents=True, exist_ok=True)
    limits = sandbox.Limits(seconds=min(60, seconds_left(context)))
    confinement = sandbox.Confinement(
        cwd, read=(prefix,), write=(cwd,), env=variables, limits=limits, sandbox=context.sandbox
    )
    before, _, after = sandbox.run(["bash", "-c", _ACTIVATE], confinement).stdout.partition("\0\0")
    changed = (entry.partition("=") for entry in set(after.split("\0")) - set(before.split("\0")))
    return variables | {name: value for name, _, value in sorted(changed) if name and not _SHELL_OWN.fullmatch(name)}


def _marker(prefix: Path) -> Path:
    return prefix / "conda-meta" / "toolrosella"


def _read(path: Path, shape: type[T]) -> T | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=shape)
    except (OSError, msgspec.MsgspecError):
        return None


def exact_specs(prefix: Path) -> str:
    """The locked packages of a prefix, as a file for `conda create --file`. Empty if it has none."""
    lock = _read(lock_file(prefix), _CondaLock)
    return "".join(f"{each.name}={each.version}={each.build}\n" for each in lock.packages) if lock else ""
