"""The settings of a call, for every process of the run. Those that start afresh load this file by its path."""

import copy
import functools
import pickle
import sys
from pathlib import PurePath
from typing import Any, Callable, Dict

LIVE = "_toolrosella_settings"  # on `sys`, in the process that was called and in its forks


def setting(settings: Dict[str, Any], name: str, usual: Any) -> Any:
    if name not in settings:
        return usual
    value = settings[name]
    if type(usual) is float and type(value) is int:
        return float(value)
    if type(usual) is tuple and type(value) is list:
        return tuple(value)
    if isinstance(usual, PurePath) and type(value) is str:
        return type(usual)(value)
    return copy.copy(value) if type(value) in (list, dict) else value


def store(settings: Dict[str, Any], path: str) -> str:
    """Code for a function that gives each setting in any process."""
    try:
        kept = pickle.dumps(settings)
    except Exception as error:  # noqa: BLE001 - it matters only if such a process starts
        kept = pickle.dumps("A setting cannot be sent to the script's other processes ({}).".format(error))
    with open(path, "wb") as file:
        file.write(kept)
    return "__import__('runpy').run_path({!a})['stored']({!a})".format(__file__, path)


def stored(path: str) -> Callable[[str, Any], Any]:
    settings = getattr(sys, LIVE, None)
    if settings is None:
        with open(path, "rb") as file:
            settings = pickle.load(file)
    if isinstance(settings, str):
        raise TypeError(settings + " Give plain data.")
    return functools.partial(setting, settings)
