"""Give a toolkit the bytecode of its modules from a shared store, compiling what the store lacks. None of it is run."""

import hashlib
import importlib.util
import json
import marshal
import os
import sys
import time
import warnings
from contextlib import suppress
from typing import Any, Dict, List

_CHECKED_BY_HASH = (3).to_bytes(4, "little")  # so the file is good for any copy of its source, and for no other


def main(argv: List[str]) -> None:
    with open(argv[0], encoding="utf-8") as file:
        job = json.load(file)
    warnings.simplefilter("ignore")
    end, cores = time.monotonic() + job["seconds"], job["cores"]
    share = next((number for number in range(1, cores) if os.fork() == 0), 0)
    for source in job["sources"][share::cores]:
        with suppress(OSError, SyntaxError, ValueError, RecursionError, MemoryError):
            _supply(source, job, may_compile=time.monotonic() < end)
    if share:
        os._exit(0)
    for _ in range(1, cores):
        os.wait()


def _supply(path: str, job: Dict[str, Any], may_compile: bool) -> None:
    with open(path, "rb") as file:
        source = file.read()
    stored = os.path.join(job["store"], hashlib.sha256(importlib.util.MAGIC_NUMBER + source).hexdigest()[:40])
    if may_compile and not os.path.exists(stored):
        # The importer replaces the file name with the real one.
        code = marshal.dumps(compile(source, "<module>", "exec", dont_inherit=True))
        _write(stored, importlib.util.MAGIC_NUMBER + _CHECKED_BY_HASH + importlib.util.source_hash(source) + code)
    with open(stored, "rb") as file:
        _write("{}{}.{}.pyc".format(job["prefix"], path[:-3], sys.implementation.cache_tag), file.read())


def _write(path: str, data: bytes) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    partial = "{}.{}".format(path, os.urandom(4).hex())
    with open(partial, "wb") as file:
        file.write(data)
    os.replace(partial, path)
