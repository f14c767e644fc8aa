"""The Python worker of docs/guest-protocol.md."""

import gc
import importlib
import os
import sys
from typing import Any, Dict, List

from .. import interrupts
from ..faults import attempt
from ..preparation import prepare
from . import zygote
from .channel import Channel
from .failures import failure
from .requests import RequestHandler

__all__ = ["main", "prepare"]


def main(arguments: List[str]) -> None:
    channel = Channel(int(os.environ.pop("TOOLROSELLA_REQUESTS")), int(os.environ.pop("TOOLROSELLA_REPLIES")))
    start = channel.receive()
    try:
        session = _started(start, channel)
    except BaseException as error:  # noqa: BLE001 - a library may even exit while it is imported
        channel.send(failure(error))
        channel.end()
    if start.get("replay"):
        zygote.serve(channel, session.serve)
    interrupts.listen()
    uses_python2 = (start.get("config") or {}).get("loose", {}).get("python2")  # a process that no fork takes along
    channel.send({"ready": True, "interrupts": True, "copies": not uses_python2})
    session.serve()


def _started(start: Dict[str, Any], channel: Channel) -> RequestHandler:
    config = start.get("config") or {}
    sys.argv[1:] = []  # libraries read them at import
    prepare(config, start.get("toolkit", ""))
    session = RequestHandler(start, channel)
    # A module that fails to load is reported by the call that needs it, so that it costs the others nothing.
    names = [] if set(config.get("loose", ())) - {"wholes"} else config.get("packages", [])[:1]
    gc.disable()  # imports make many objects and little garbage
    for name in names + (config.get("preload", []) if start.get("replay") else []):
        attempt(_import, name)
    gc.enable()
    return session


def _import(name: str) -> None:
    try:
        importlib.import_module(name)
    except SystemExit:
        return
