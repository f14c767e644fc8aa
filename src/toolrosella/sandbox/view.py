"""The part of the file system that a confined program sees."""

import glob
import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Literal

from toolrosella.sandbox.confinement import Confinement
from toolrosella.sandbox.environment import CERTIFICATE_VARIABLES
from toolrosella.toolkit.store import Store

Access = Literal["read", "write", "hidden"]

_SYSTEM = """
    /usr /bin /sbin /lib /lib32 /lib64 /nix/store /gnu/store /var/cache/fontconfig
    /etc/ld.so.cache /etc/ld.so.conf /etc/ld.so.conf.d /etc/alternatives /etc/localtime /etc/timezone /etc/os-release
    /etc/debian_version /etc/passwd /etc/group /etc/nsswitch.conf /etc/hosts /etc/fonts /etc/mime.types /etc/protocols
    /etc/services /etc/java* /etc/R /etc/python[23]* /etc/perl /etc/matplotlibrc /etc/ssl/certs /etc/ssl/openssl.cnf
    /etc/maven/m2.conf /etc/maven/logging /etc/crypto-policies
    /sys/devices/system/cpu /sys/devices/system/node /sys/kernel/mm/transparent_hugepage /sys/fs/cgroup
"""
_NETWORK = "/etc/resolv.conf /etc/host.conf /etc/gai.conf /etc/ssl/cert.pem /etc/pki/tls/certs /etc/pki/ca-trust"
_NETWORK += " /etc/pki/tls/cert.pem /etc/pki/tls/openssl.cnf"
_GPU = "/sys/bus/pci /sys/class /sys/devices /sys/module /etc/OpenCL /opt/rocm* /opt/cuda"
_GPU_DEVICES = "/dev/nvidia* /dev/dri /dev/kfd /dev/dxg"
_KEYS = ".ssh .gnupg .aws .azure .kube .docker .netrc .pypirc .git-credentials .config/gcloud .config/gh"
_MOST_LINKS = 40
_STORE_PARTS = ("toolkits", "cache", "trash", "work", "journal", "jobs", "grants", "users", "checks")


@dataclass(frozen=True)
class View:
    places: dict[str, Access]  # real paths, parents first; the deepest one above a file decides
    links: dict[str, str]  # the symbolic links on the way to them, outside all places
    devices: list[str]


def view_of(confinement: Confinement) -> View:
    read = [*_matching(_SYSTEM), *map(str, [confinement.cwd, *confinement.read])]
    if confinement.network or confinement.borrows_network:
        read += [*_matching(_NETWORK), *filter(None, map(os.environ.get, CERTIFICATE_VARIABLES))]
    if confinement.proxy:
        read.append(str(confinement.proxy.certificate))
    if confinement.gpu:
        read += _matching(_GPU)
    write = [str(path) for path in (*confinement.write, confinement.home) if path]
    links: dict[str, str] = {}
    wanted: dict[str, Access] = dict.fromkeys(hidden_places(map(str, confinement.hide)), "hidden")
    wanted |= dict.fromkeys(_resolved(read, links), "read")
    wanted |= dict.fromkeys(_resolved(write, links), "write")
    places: dict[str, Access] = {}
    for path in sorted(wanted):
        above = access_to(path, places)
        if wanted[path] != above and (wanted[path], above) != ("read", "write"):
            places[path] = wanted[path]
    outside = {link: target for link, target in links.items() if access_to(link, places) == "hidden"}
    return View(places, outside, list(_matching(_GPU_DEVICES)) if confinement.gpu else [])


def hidden_places(more: Iterable[str] = ()) -> list[str]:
    """What stays out of reach when a folder above it is granted."""
    store = Store.default()
    # The store's parts are named too, for a user who works in the store's own folder.
    paths = [str(store.root), str(store.cache), *(f"{store.root}/{part}" for part in _STORE_PARTS), *more]
    paths += [os.path.expanduser(f"~/{name}") for name in _KEYS.split()]
    return [os.path.realpath(path) for path in paths if os.path.exists(path)]


def access_to(path: str, places: dict[str, Access]) -> Access:
    while path not in places and path != "/":
        path = os.path.dirname(path)
    return places.get(path, "hidden")


def is_under(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def links_to(path: str) -> list[str]:
    """The symbolic links that are followed on the way to a path."""
    links: dict[str, str] = {}
    _resolve(os.path.abspath(path), links)
    return list(links)


@cache
def _matching(patterns: str) -> tuple[str, ...]:
    return tuple(path for pattern in patterns.split() for path in glob.glob(pattern))


def _resolved(paths: list[str], links: dict[str, str]) -> list[str]:
    return [_resolve(os.path.abspath(path), links) for path in paths if os.path.exists(path)]


def _resolve(path: str, links: dict[str, str], within: tuple[str, ...] = ()) -> str:
    """The real path, noting in `links` each link that was followed."""
    real = "/"
    for part in path.split("/"):
        step = os.path.normpath(os.path.join(real, part))
        if os.path.islink(step) and step not in within and len(within) < _MOST_LINKS:
            links[step] = os.readlink(step)
            step = _resolve(os.path.join(real, links[step]), links, (*within, step))
        real = step
    return real
