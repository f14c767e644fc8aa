"""One conversion as a program. It reads its terms from standard input, and ends when that closes."""

import json
import os
import signal
import sys
import threading
from pathlib import Path

import msgspec

from toolrosella.convert.conversion import convert, failed
from toolrosella.errors import ToolRosellaError
from toolrosella.interrupts import interrupt_when_terminated
from toolrosella.toolkit.findings import Problem
from toolrosella.toolkit.store import Store


def main() -> None:
    terms = json.loads(sys.stdin.readline())
    interrupt_when_terminated()
    threading.Thread(target=_end_with_parent, daemon=True).start()
    source, store = terms.pop("source"), Store(Path(terms.pop("store")))
    try:
        conversion = convert(source, store=store, progress=lambda *said: _send(said), **terms)
    except ToolRosellaError as error:
        conversion = failed(source, terms["name"], Problem(stage="download", message=error.cause, hint=error.next_step))
    _send(conversion)


def _send(message: object) -> None:
    print(msgspec.json.encode(message).decode(), flush=True)


def _end_with_parent() -> None:
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    main()
