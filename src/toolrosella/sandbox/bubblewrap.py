"""The first choice on Linux: new namespaces that hold only what the View shows."""

import os
import resource
import shutil
import signal
import socket
import stat
import subprocess
import sys
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

from toolrosella.sandbox import seccomp, supervised, tree
from toolrosella.sandbox.broker import Broker
from toolrosella.sandbox.confinement import Confinement
from toolrosella.sandbox.environment import environment
from toolrosella.sandbox.launch import Child, Streams, launch, resource_limits
from toolrosella.sandbox.trapped import can_trap
from toolrosella.sandbox.view import View, access_to, is_under, view_of
from toolrosella.toolkit.store import Store

NAME = "bubblewrap"
DEPTH = 2
MEMORY_FOLDERS = ("/tmp", "/dev/shm")


def own_prefix() -> Path:
    """Where conda-forge's is kept, for a machine that has none."""
    return Store.default().cache / "bubblewrap" / "prefix"


def program() -> str | None:
    return shutil.which("bwrap") or shutil.which("bwrap", path=own_prefix() / "bin")


def obstacle() -> str:
    if sys.platform != "linux":
        return "it needs Linux"
    if not program():
        return "bwrap is not installed"
    child = start(["true"], Confinement(Path("/usr")), Streams(stderr=subprocess.PIPE))
    complaint = child.communicate()[1].decode(errors="replace").strip()
    return "" if child.returncode == 0 else complaint or "bwrap failed"


def start(command: list[str], confinement: Confinement, streams: Streams) -> Child:
    options = ["--unshare-all", "--die-with-parent", "--cap-drop", "ALL"]
    options += ["--unsetenv", "LD_LIBRARY_PATH", "--unsetenv", "LC_CTYPE"]  # those of the supervisor, if it comes first
    options += ["--share-net"] if confinement.network else []
    options += [*_mounts(view := view_of(confinement)), "--chdir", os.path.realpath(confinement.cwd)]
    temporary = "/dev/shm" if access_to("/tmp", view.places) == "write" else "/tmp"  # whichever is private
    for name, value in environment(confinement, temporary).items():
        options += ["--setenv", name, value]
    if any("\0" in option for option in options):
        raise ValueError("embedded null byte")  # it would end one option and begin another

    def limit(pid: int) -> None:
        for kind, values in resource_limits(confinement.limits):
            resource.prlimit(pid, kind, values)

    with open(os.memfd_create("seccomp"), "w+b", buffering=0) as rules, ExitStack() as stack:
        if seccomp.supported():
            rules.write(seccomp.assemble(seccomp.common_rules((socket.AF_UNIX, *seccomp.internet_families()))))
            rules.seek(0)
            options += ["--seccomp", str(rules.fileno())]
            streams = replace(streams, pass_fds=(*streams.pass_fds, rules.fileno()))
        orders = b"".join(os.fsencode(option) + b"\0" for option in options)
        first, variables = [program() or "bwrap"], {}
        broker = Broker(confinement, view.places, temporary, True)
        # The supervisor also restores SIGINT, which Java cannot catch once it has inherited it as ignored.
        if (trapped := broker.rules()) or (signal.getsignal(signal.SIGINT) == signal.SIG_IGN and can_trap()):
            channel = stack.enter_context(broker.start()).fileno()
            calls = seccomp.assemble(trapped).hex(), str(seccomp.number_of("seccomp")), str(channel)
            first, variables = [*supervised.SUPERVISOR, "--trap", *calls, *first], supervised.loader()
            streams = replace(streams, pass_fds=(*streams.pass_fds, channel))
        return launch(lambda pipe: [*first, "--args", str(pipe), "--", *command], orders, streams, limit, variables)


def kill(child: Child) -> None:
    """The kernel empties a namespace when its first process dies, and bwrap ends only after that."""
    for first in tree.children(child.pid):
        with suppress(ProcessLookupError, subprocess.TimeoutExpired):
            os.kill(first, signal.SIGKILL)
            child.wait(5)
    if child.poll() is None:
        with suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)


def _mounts(view: View) -> list[str]:
    system = ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/dev/shm"]
    sealed = ["/dev"]
    # Under a granted root, the real /tmp is there to be seen, unless it would be read-only.
    if access_to("/tmp", view.places) != "write":
        system += ["--tmpfs", "/tmp"]
    # A write beside a granted folder must fail, not land in the private /tmp and vanish.
    for scaffold in sorted(_scaffolds(view)):
        system += ["--tmpfs", scaffold]
        sealed.append(scaffold)
    root, options = [], []
    for path, access in view.places.items():
        if path == "/":
            root = ["--bind" if access == "write" else "--ro-bind", "/", "/"]
        elif access != "hidden":
            options += ["--bind" if access == "write" else "--ro-bind", path, path]
        elif os.path.isdir(path):
            options += ["--tmpfs", path]
            sealed.append(path)
        else:
            options += ["--ro-bind", os.devnull, path]
    options += [word for link, target in view.links.items() for word in ("--symlink", target, link)]
    options += [word for device in view.devices for word in ("--dev-bind", device, device)]
    options += [word for path in _listening_sockets(view) for word in ("--ro-bind", os.devnull, path)]
    sealed += [] if root else ["/"]
    return root + system + options + [word for path in sealed for word in ("--remount-ro", path)]


def _scaffolds(view: View) -> set[str]:
    """The folders directly in /tmp that exist only to hold deeper mounts."""
    tops = {"/".join(path.split("/")[:3]) for path in view.places if is_under(path, "/tmp")}
    return {top for top in tops if access_to(top, view.places) == "hidden" and top not in view.places}


def _listening_sockets(view: View) -> set[str]:
    """A socket in a granted folder answers even through a read-only mount, so each is covered."""
    found = set()
    with suppress(OSError), open("/proc/net/unix", errors="surrogateescape") as table:
        for name in {line.rstrip("\n").split(None, 7)[-1] for line in table}:
            with suppress(OSError):
                if name.startswith("/") and stat.S_ISSOCK(os.stat(name).st_mode):
                    found.add(os.path.realpath(name))
    return {path for path in found if access_to(path, view.places) != "hidden"}
