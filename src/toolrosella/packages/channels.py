"""The conda channels: conda-forge, and then those that the user has added. Nothing else can add one."""

import os
from pathlib import Path
from urllib.parse import unquote

from toolrosella.errors import UsageError
from toolrosella.packages.failures import failure

MAIN = "conda-forge"
EXTRA = "TOOLROSELLA_EXTRA_CONDA_CHANNELS"


def addresses() -> dict[str, str]:
    """By name, in order of priority. An address may hold a login."""
    found = {MAIN: _located(os.environ.get("TOOLROSELLA_CONDA_CHANNEL") or MAIN)}
    for address in map(_located, os.environ.get(EXTRA, "").replace(",", " ").split()):
        if (name := _last_part(address)) == MAIN or found.get(name) == address:
            continue
        if name in found or name == _last_part(found[MAIN]):
            raise UsageError(f"Two conda channels end in {name!r}.", f"Take one of them out of {EXTRA}.")
        found[name] = address
    return found


def named() -> str:
    return " or ".join(addresses())


def name_of(address: str) -> str:
    return name if (name := _last_part(address)) in addresses() else MAIN


def address_of(name: str) -> str:
    """For a name in a hint or a lock, which may be a stranger's."""
    if address := addresses().get(name):
        return address
    raise failure(
        "unresolvable", f"{name!r} is not one of your conda channels.", hint=f"If you trust it, add it to {EXTRA}."
    )


def _located(channel: str) -> str:
    if "://" in channel:
        return channel.rstrip("/")
    if channel.startswith(("/", "~", ".")):
        return Path(os.path.abspath(os.path.expanduser(channel))).as_uri()
    alias = os.environ.get("CONDA_CHANNEL_ALIAS") or "https://conda.anaconda.org"
    return f"{alias.rstrip('/')}/{channel.rstrip('/')}"


def _last_part(address: str) -> str:
    return unquote(address.rstrip("/").rpartition("/")[2].rpartition("@")[2])
