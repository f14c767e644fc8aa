"""Where a server listens, and its limits."""

import ipaddress
import os
from dataclasses import dataclass, field
from pathlib import Path

from toolrosella.errors import UsageError

JOB_SECONDS = 40.0
MAX_REQUEST_BYTES = 16 << 20
MAX_PENDING_CALLS = 256
DEFAULT_RATE = 1000.0
TOKEN_VARIABLE = "TOOLROSELLA_TOKEN"
TOO_LARGE = f"The request is over the limit of {MAX_REQUEST_BYTES >> 20} MiB. Pass large data as files or handles."


@dataclass(frozen=True)
class Http:
    """Streamable HTTP at `/mcp`. Other users, and other machines, need a token."""

    port: int  # 0 takes a free one
    host: str = "127.0.0.1"
    token: str = field(default_factory=lambda: os.environ.get(TOKEN_VARIABLE, "").strip(), repr=False)
    names: tuple[str, ...] = ()  # more host names under which clients reach it, as behind a proxy
    rate: float = DEFAULT_RATE  # requests a second, of each user
    users: Path | str | None = None  # the file of a lab server's users, whose tokens take the place of `token`
    certificate: Path | str | None = None  # for TLS, as PEM
    key: Path | str | None = None  # unless the certificate's file holds it
    access_log: Path | str | None = None  # a lab server's goes to stderr by default

    def __post_init__(self) -> None:
        if not 0 <= self.port < 1 << 16:
            raise UsageError(f"{self.port} is not a port.", "Give a number from 0 to 65535.")
        if not self.rate > 0:
            raise UsageError(f"A rate of {self.rate:g} lets no request through.", "Give a positive number.")
        if self.key and not self.certificate:
            raise UsageError("A key is of no use without its certificate.", "Add --tls-cert FILE.")
        if not (self.token or self.users or is_loopback(self.host)):
            raise UsageError(
                f"Other machines can reach {self.host}, so serving there needs a bearer token.",
                f"Put a long random text in {TOKEN_VARIABLE}, give --users FILE, or serve on 127.0.0.1.",
            )


def parse_address(text: str) -> tuple[str, int]:
    """The host and port of `[HOST:]PORT`."""
    host, _, port = text.rpartition(":")
    if not (port.isascii() and port.isdecimal() and len(port) <= 5) or "/" in host:
        raise UsageError(f"{text!r} is not an address.", "Write it as 8000, 127.0.0.1:8000 or [::1]:8000.")
    return host.strip("[]") or "127.0.0.1", int(port)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
