"""macOS: `sandbox-exec`, with a profile made from the same View. It is used only once a canary has shown it to hold."""

import os
import socket
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from toolrosella.sandbox import supervised
from toolrosella.sandbox.confinement import Confinement
from toolrosella.sandbox.launch import Child, Streams
from toolrosella.sandbox.view import view_of

NAME = "sandbox-exec"
DEPTH = 1
MEMORY_FOLDERS = ()
PROGRAM = "/usr/bin/sandbox-exec"
kill = supervised.kill

_BASE = """(version 1)
(deny default)
(allow process-fork process-exec file-read-metadata ipc-posix-sem ipc-posix-shm)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read)
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow sysctl-write (sysctl-name "kern.grade_cputype"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo") (global-name "com.apple.bsd.dirhelper"))
(allow file-read* file-map-executable (literal "/") (subpath "/System/Library") (subpath "/System/Cryptexes")
  (subpath "/System/Volumes/Preboot/Cryptexes") (subpath "/Library/Apple") (subpath "/Library/Developer")
  (subpath "/Library/Frameworks") (subpath "/Library/Fonts") (subpath "/Library/Java") (subpath "/opt/homebrew/Cellar")
  (subpath "/opt/homebrew/lib") (subpath "/opt/homebrew/opt") (subpath "/Applications/Xcode.app")
  (subpath "/private/var/db/timezone") (subpath "/private/var/select") (subpath "/Library/Preferences")
  (subpath "/opt/homebrew/bin"))
(allow file-read* file-write-data file-ioctl
  (literal "/dev/null") (literal "/dev/zero") (literal "/dev/random") (literal "/dev/urandom") (subpath "/dev/fd"))
"""
_NETWORK = """(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow system-socket)
(allow mach-lookup (global-name "com.apple.trustd.agent") (global-name "com.apple.SecurityServer")
  (global-name "com.apple.SystemConfiguration.configd") (global-name "com.apple.SystemConfiguration.DNSConfiguration"))
"""
# A rule that names an operation beats one with a wildcard, whatever their order, so all three name `file-read-data`.
_RULES = {
    "read": "(allow file-read* file-read-data file-map-executable {})",
    "write": "(allow file-read* file-read-data file-map-executable file-write* {})",
    "hidden": "(deny file-read-data file-write* {})",
}
# Apple's frameworks abort in a forked child that touches Objective-C, or that asks the system for its proxies.
_FOR_FORKS = {"OBJC_DISABLE_INITIALIZE_FORK_SAFETY": "YES"}
_CANARY = """echo ok > made && (cat "$1/shown/data") && ! cat "$1/secret" && ! (echo > "$1/planted") &&
! (echo > "/dev/tcp/127.0.0.1/$2")"""


def obstacle() -> str:
    if sys.platform != "darwin" or not os.path.exists(PROGRAM):
        return "it needs macOS"
    with tempfile.TemporaryDirectory() as name, socket.create_server(("127.0.0.1", 0)) as listener:
        granted, private = Path(name), Path(name, "private")
        (private / "shown").mkdir(parents=True)
        for file in ("secret", "shown/data"):
            (private / file).write_text("canary")
        command = ["/bin/bash", "-c", _CANARY, "canary", str(private), str(listener.getsockname()[1])]
        confinement = Confinement(granted, read=[private / "shown"], write=[granted], hide=[private])
        held = start(command, confinement, Streams()).wait() == 0
    return "" if held else "it failed its canary check"


def start(command: list[str], confinement: Confinement, streams: Streams) -> Child:
    temporary = supervised.temporary_folder()
    confined = [PROGRAM, *arguments(confinement, temporary), "--", *with_loader(command, confinement)]
    env = {**_FOR_FORKS, **({} if confinement.network else {"no_proxy": "*"}), **confinement.env}
    return supervised.start(confined, replace(confinement, env=env), streams, temporary)


def with_loader(command: list[str], confinement: Confinement) -> list[str]:
    """macOS has its own name for the library path, and hides that from system programs such as sandbox-exec."""
    libraries = confinement.env.get("LD_LIBRARY_PATH")
    return ["/usr/bin/env", f"DYLD_FALLBACK_LIBRARY_PATH={libraries}:/usr/lib", *command] if libraries else command


def arguments(confinement: Confinement, temporary: str) -> list[str]:
    """Paths are parameters, so no name can change the profile. Of equally specific rules, the last decides."""
    places = [*view_of(confinement).places.items(), (temporary, "write")]
    rules = [_RULES[access].format(f'(subpath (param "P{index}"))') for index, (_, access) in enumerate(places)]
    rules.append(f'(allow network-bind network-inbound network-outbound (subpath (param "P{len(places) - 1}")))')
    profile = _BASE + (_NETWORK if confinement.network else "") + "\n".join(rules)
    return [word for index, (path, _) in enumerate(places) for word in ("-D", f"P{index}={path}")] + ["-p", profile]
