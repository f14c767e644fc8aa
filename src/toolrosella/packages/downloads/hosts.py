"""What a grant of a host covers. A host is a name or an address, with its port unless that is HTTP's or HTTPS's."""

import ipaddress
import re
from collections.abc import Collection, Iterable
from urllib.parse import urlsplit

from toolrosella.errors import UsageError

_HOST = re.compile(r"((?:[a-z0-9_-]{1,63}\.){0,10}[a-z0-9_-]{1,63}|\[[0-9a-f:.]{2,45}\])\.?(?::([0-9]{1,5}))?")
_USUAL_PORTS = (None, 80, 443)
_TRANSLATED = ipaddress.ip_network("64:ff9b::/96")  # its last 32 bits are an IPv4 address
_OWN_NAMES = ("localhost", ".local", ".localdomain", ".internal", ".arpa")


def spelled(text: str) -> str:
    """As grants and records have it, or nothing if it is no host."""
    match = _HOST.fullmatch(text.lower())
    port = int(match[2]) if match and match[2] else None
    if not match or (port is not None and not 0 < port < 1 << 16):
        return ""
    return match[1] if port in _USUAL_PORTS else f"{match[1]}:{port}"


def checked(hosts: Iterable[str]) -> tuple[str, ...]:
    given = [hosts] if isinstance(hosts, str) else list(hosts)
    if wrong := [text for text in given if not spelled(text)]:
        raise UsageError(f"{wrong[0][:200]!r} is not a host.", "Write it as data.example.org or data.example.org:8443.")
    return tuple(sorted(set(map(spelled, given))))


def host_of(url: str) -> str:
    try:
        parts = urlsplit(url)
    except ValueError:
        return ""
    return spelled(parts.netloc) if parts.scheme in ("http", "https") else ""


def may_reach(address: str, port: int, granted: Collection[str]) -> bool:
    """For the address of a granted name. Anyone can point a name at a private one, so that must be granted itself."""
    return _is_public(address) or spelled(f"[{address}]:{port}" if ":" in address else f"{address}:{port}") in granted


def is_worth_offering(host: str) -> bool:
    """A repository's own word is no reason to grant a place on the user's machine or network."""
    name = urlsplit(f"//{host}").hostname or ""
    try:
        return _is_public(name)
    except ValueError:
        return "." in name and not name.endswith(_OWN_NAMES)


def as_flags(hosts: Iterable[str]) -> str:
    return " ".join(f"--host {host}" for host in hosts)


def _is_public(text: str) -> bool:
    address = ipaddress.ip_address(text)
    if isinstance(address, ipaddress.IPv6Address):
        translated = ipaddress.IPv4Address(int(address) & 0xFFFFFFFF) if address in _TRANSLATED else None
        address = address.ipv4_mapped or address.sixtofour or translated or address
    return address.is_global and not address.is_multicast
