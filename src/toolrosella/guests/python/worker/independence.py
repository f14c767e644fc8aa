"""What the copies that `map` makes must not share with each other: random numbers, and the cores."""

import ctypes
import hashlib
import os
import random
import re
import struct
import sys
from contextlib import suppress
from typing import Any, Callable, Iterable, List, Tuple

from ..faults import attempt

_THREAD_POOLS = re.compile(r"/\S*(?:lib[gi]?omp|openblas|libmkl_rt)[^/\s]*")
_SETTERS = (
    "omp_set_num_threads",
    "MKL_Set_Num_Threads",
    *(start + "openblas_set_num_threads" + end for start in ("", "scipy_") for end in ("", "64_")),
)
_MEMBERS_SEARCHED = 200

Seeder = Callable[[List[int]], Any]


class RandomStreams:
    """Each item's seeds follow from the session's generators, so a seeded session gives the same table again."""

    def __init__(self, objects: Iterable[Any]) -> None:
        numpy, torch = sys.modules.get("numpy.random"), sys.modules.get("torch")
        self._generators: List[Tuple[int, Seeder]] = [(random.getrandbits(31), _seeder_of_python(random))]
        if numpy:
            self._generators.append((int(numpy.randint(2**31)), numpy.seed))
        if torch and hasattr(torch, "default_generator"):
            first = int(torch.randint(2**31, (1,)))
            self._generators.append((first, lambda seed: torch.default_generator.manual_seed(seed[0] << 32 | seed[1])))
        for each in {id(each): each for each in _with_members(objects)}.values():
            self._adopt(each, numpy)

    def begin(self, item: int) -> None:
        for place, (first, seed) in enumerate(self._generators):
            seed(list(struct.unpack("<2I", hashlib.sha256(struct.pack("<3q", first, place, item)).digest()[:8])))

    def _adopt(self, value: Any, numpy: Any) -> None:
        if type(value) is random.Random:
            self._generators.append((value.getrandbits(31), _seeder_of_python(value)))
        elif numpy and type(value) is numpy.RandomState:
            self._generators.append((int(value.randint(2**31)), value.seed))
        elif numpy and type(value) is getattr(numpy, "Generator", None):
            bits = value.bit_generator
            self._generators.append(
                (int(value.integers(2**31)), lambda seed: setattr(bits, "state", type(bits)(seed).state))
            )


def _seeder_of_python(generator: Any) -> Seeder:
    return lambda seed: generator.seed(seed[0] << 32 | seed[1])


def _with_members(objects: Iterable[Any]) -> List[Any]:
    """A model often holds its own generator."""
    found = list(objects)
    for value in found[:]:
        members = attempt(object.__getattribute__, value, "__dict__")
        if type(members) is dict and not isinstance(value, type(sys)):
            found += list(members.values())[:_MEMBERS_SEARCHED]
    return found


def thread_setters() -> List[Any]:
    """Of the loaded numeric libraries. OpenMP's threads do not survive a fork, and it would wait for them for ever."""
    setters = []
    with suppress(OSError), open("/proc/self/maps") as maps:
        for path in set(_THREAD_POOLS.findall(maps.read())):
            with suppress(OSError):
                library = ctypes.CDLL(path, os.RTLD_NOLOAD)
                setters += [getattr(library, name) for name in _SETTERS if hasattr(library, name)]
    return setters


def use_one_thread(setters: List[Any]) -> None:
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
    for setter in setters:
        setter(1)
