"""--no-sandbox: all the user's rights, but still a clean environment, the limits, and an end with ours."""

from toolrosella.sandbox import supervised
from toolrosella.sandbox.confinement import Confinement
from toolrosella.sandbox.launch import Child, Streams

NAME = "none"
DEPTH = 1
MEMORY_FOLDERS = ()
kill = supervised.kill


def obstacle() -> str:
    return ""


def start(command: list[str], confinement: Confinement, streams: Streams) -> Child:
    return supervised.start(command, confinement, streams, supervised.temporary_folder())
