"""What the user lets tools do."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from toolrosella.errors import UsageError
from toolrosella.packages.downloads.hosts import checked
from toolrosella.sandbox import Limits

RISKS = {
    "network": "use the network",
    "shell": "put arguments into a shell command",
    "eval": "run an argument as code",
    "code": "run the caller's own code with the network, a write grant or a secret",
    "overwrite": "replace a file of yours",
    "large": "take input files that are larger than the memory limit",
    "search": "send search words to GitHub through the gateway",
    "convert": "convert a repository through the gateway",
    "teach": "change a toolkit's hints through the gateway",
}
DEFAULT_TIMEOUT = 3600.0
_SIZE = re.compile(r"(\d+(?:\.\d+)?)\s*([kmgt]?)(?:i?b)?", re.IGNORECASE)


@dataclass(frozen=True)
class Policy:
    """The grants and limits of one command. The default grants nothing. Folders may be given as text."""

    read: tuple[Path, ...] = ()
    write: tuple[Path, ...] = ()
    network: bool = False
    allow: frozenset[str] = frozenset()
    secrets: tuple[str, ...] = ()  # names of environment variables that tools may see
    timeout: float = DEFAULT_TIMEOUT  # seconds for one call
    memory: int | None = None  # bytes for one worker and its children; None is the sandbox's default
    cpu: float | None = None  # seconds of processor time for one call, over all its threads and processes
    processes: int = Limits.processes
    file_size: int = Limits.file_size
    sandbox: bool = True
    directory: Path | None = None  # where relative paths are looked for; None is the working directory
    work: Path | None = None  # the work folder; None makes a new one in the store
    journal: bool = True
    scheduler: str = ""  # the Dask cluster on which `map` runs its items
    code: bool = True  # whether `run_code` is offered
    hosts: tuple[str, ...] = ()  # those that tools may reach without `network`

    def __post_init__(self) -> None:
        for name in ("read", "write", "allow", "secrets"):
            # One name where several are expected would be read letter by letter, and "/" is a folder.
            if isinstance(single := getattr(self, name), (str, Path)):
                object.__setattr__(self, name, (single,))
        object.__setattr__(self, "hosts", checked(self.hosts))
        if unknown := sorted(set(self.allow) - set(RISKS)):
            raise UsageError(f"There is no risk named {unknown[0]!r}.", f"Choose from: {', '.join(RISKS)}.")
        for name in ("timeout", "memory", "cpu", "processes", "file_size"):
            if (limit := getattr(self, name)) is not None and not limit > 0:
                raise UsageError(f"A `{name}` limit of {limit:g} lets nothing run.", "Give a positive number.")
        for name in ("read", "write"):
            places = (Path(place).expanduser().resolve() for place in getattr(self, name))
            object.__setattr__(self, name, tuple(dict.fromkeys(places)))
        for name in ("directory", "work"):
            if (place := getattr(self, name)) is not None:
                object.__setattr__(self, name, Path(place).expanduser().resolve())

    @property
    def limits(self) -> Limits:
        """Those that hold for a worker's whole life."""
        return Limits(memory=self.memory, processes=self.processes, file_size=self.file_size)

    def allows(self, risk: str) -> bool:
        return risk in self.allow or (risk == "network" and self.network)

    def reading_here(self) -> "Policy":
        """This policy with the working directory readable, unless that is the home folder or above."""
        here = (self.directory or Path.cwd()).resolve()
        if Path.home().resolve().is_relative_to(here):
            return self
        return replace(self, read=(*self.read, here))


def flag_for(risk: str) -> str:
    return "--network" if risk == "network" else f"--allow {risk}"


def parse_size(text: str) -> int:
    """Bytes from text such as `512M`, `2GB` or `1.5GiB`, in powers of 1024."""
    match = _SIZE.fullmatch(text.strip())
    size = int(float(match[1]) * 1024 ** " kmgt".index(match[2].lower() or " ")) if match else 0
    if size < 1 << 20:
        raise UsageError(f"{text!r} is not a size of 1M or more.", "Write it as 512M or 8G.")
    return size


def show_size(size: float) -> str:
    for unit in ("bytes", "KiB", "MiB", "GiB"):
        if size < 1024:
            return f"{size:.4g} {unit}"
        size /= 1024
    return f"{size:.4g} TiB"
