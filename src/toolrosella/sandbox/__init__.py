"""The one door for foreign code: what it may reach, and how it is started, watched and stopped."""

from toolrosella.sandbox import files
from toolrosella.sandbox.backends import backend_name
from toolrosella.sandbox.capture import Completed, run
from toolrosella.sandbox.confinement import Confinement, Limits, Overseer, Proxy
from toolrosella.sandbox.guests import command_of, for_conversion, for_guest, own_python
from toolrosella.sandbox.process import Process, running, start
from toolrosella.sandbox.trapped import can_trap

__all__ = [
    "Completed",
    "Confinement",
    "Limits",
    "Overseer",
    "Process",
    "Proxy",
    "backend_name",
    "can_trap",
    "command_of",
    "files",
    "for_conversion",
    "for_guest",
    "own_python",
    "run",
    "running",
    "start",
]
