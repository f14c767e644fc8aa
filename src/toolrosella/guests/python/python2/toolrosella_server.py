"""Runs on Python 2.7, and makes the calls that scripts/python2.py asks for: `REQUESTS REPLIES` are two pipes."""

import collections
import fcntl
import importlib
import inspect
import json
import numbers
import os
import random
import sys
import traceback
import types

from toolrosella_scripts import Lifted, run_whole
from toolrosella_wire import TEXT, Wire

_DATA = (numbers.Number, bytes, TEXT, list, tuple, set, frozenset, dict)
_DATA_PACKAGES = ("numpy", "pandas", "datetime", "scipy", "networkx", "sympy", "__main__")


class Server(Wire):
    def __init__(self):
        self._objects, self._lifted, self._described = {}, {}, set()

    def encode_other(self, value):
        self._objects[id(value)] = value
        kind = getattr(value, "__class__", type(value))
        is_plain = all(base is object or base.__module__ != "__builtin__" for base in inspect.getmro(kind))
        file = getattr(sys.modules.get(kind.__module__), "__file__", "")
        if not (is_plain and file.startswith(self._root) and hasattr(value, "__dict__")):
            return "opaque", id(value), self.encode(repr(value)[:300]), isinstance(value, collections.Iterator)
        is_new = id(value) not in self._described
        self._described.add(id(value))
        state = {name: self.encode(each) for name, each in vars(value).items()} if is_new else None
        return "object", id(value), kind.__module__, kind.__name__, state

    def decode_other(self, tag, *parts):
        if tag == "symbol":
            return self._found(*self.decode(list(parts)))
        number, module, name, changes = parts
        if number is None:
            kind = self._found(*self.decode([module, name]))
            value = types.InstanceType(kind) if isinstance(kind, types.ClassType) else object.__new__(kind)
        else:
            value = self._objects[number]
        for key, item in changes.items():
            vars(value)[str(key)] = self.decode(item)
        return value

    def _found(self, module, path):
        if module in self._plans and module not in self._lifted:
            file, plan = self._plans[module]
            self._lifted[module] = Lifted(os.path.join(self._root, file), module, plan)
        if module in self._lifted:
            self._lifted[module].load(path.partition(".")[0])
        found = importlib.import_module("__builtin__" if module == "builtins" else module)
        for name in path.split("."):
            found = getattr(found, name)
        return found

    def start(self, root, folders, plans):
        self._root, self._plans = root, plans
        sys.path[:0] = folders

    def call(self, module, path, owner, args, kwargs):
        function = getattr(owner[0], path.rpartition(".")[2]) if owner else self._found(module, path)
        if module in self._lifted:
            return self._lifted[module].call(path.partition(".")[0], function, args, dict(kwargs))
        return function(*args, **kwargs)

    def value(self, module, path):
        return self._found(module, path)

    def read(self, value, name):
        return getattr(value, name)

    def write(self, value, name, item):
        setattr(value, name, item)

    def whole(self, file, plan, settings):
        names, shown = run_whole(os.path.join(self._root, file), plan, settings)
        values = [(name, names[name]) for name in plan["results"] if name in names] + sorted(shown.items())
        return [[name, value] for name, value in values if _is_result(value)]

    def answer(self, request):
        self._described.clear()
        os.chdir(self.decode(request["folder"]))
        reply, given = {}, []
        try:
            _set_random_states(*self.decode(request["random"]))
            given = self.decode(request["given"])
            reply["result"] = self.encode(getattr(self, request["op"])(*given))
        except BaseException as error:  # noqa: BLE001 - the repository's code may raise anything
            reply["error"] = self.encode(_described(error))
        if "toolrosella_figures" in sys.modules:
            sys.modules["toolrosella_figures"].show()
        sys.stdout.flush()
        return dict(reply, given=self.encode(given[request["kept"] :]), random=self.encode(_random_states()))


def _is_result(value):
    kind = getattr(value, "__class__", type(value))
    return isinstance(value, _DATA) or (kind.__module__.partition(".")[0] in _DATA_PACKAGES and not callable(value))


def _described(error):
    frames = [frame for frame in traceback.extract_tb(sys.exc_info()[2]) if "/toolrosella_" not in frame[0]]
    place = ", {} line {}".format(os.path.basename(frames[-1][0]), frames[-1][1]) if frames else ""
    said = traceback.format_exception_only(type(error), error)[-1].partition(": ")[2].strip()
    return [type(error).__name__, getattr(error, "errno", None), "{} (on Python 2.7{})".format(said, place)]


def _random_states():
    return [random.getstate(), sys.modules["numpy.random"].get_state() if "numpy.random" in sys.modules else None]


def _set_random_states(standard, of_numpy):
    if standard:
        random.setstate(standard)
    if of_numpy:
        importlib.import_module("numpy.random").set_state(of_numpy)


def main():
    requests, replies = os.fdopen(int(sys.argv[1])), os.fdopen(int(sys.argv[2]), "w")
    fcntl.fcntl(replies, fcntl.F_SETFD, fcntl.FD_CLOEXEC)
    server, sys.argv = Server(), [""]
    for line in iter(requests.readline, ""):
        replies.write(json.dumps(server.answer(json.loads(line))) + "\n")
        replies.flush()


if __name__ == "__main__":
    main()
