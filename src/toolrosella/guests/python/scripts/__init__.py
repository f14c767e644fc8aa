"""Research code as it is: scripts and notebooks as modules and as tools, in the folder that they assume.

The host has read the files and left plans in the toolkit (see adapters/scripts); this side only follows them.
"""

import functools
import inspect
import sys
from os.path import isfile
from typing import Any, Callable, Dict, List

from . import neighbours, screens
from .finder import Finder
from .lifted import LiftedModule, run_time_globals
from .project import Project

_projects: List[Project] = []


def install(config: Dict[str, Any], toolkit_folder: str, import_roots: List[str]) -> None:
    if _projects:
        return
    _projects.append(Project(config, toolkit_folder, import_roots))
    sys.meta_path.insert(0, Finder(_projects[0]))
    if config.get("twins"):
        neighbours.install(_projects[0])
    if config.get("streamlit"):
        screens.stand_in_for_streamlit()


def serve(is_replay: bool) -> None:
    """From now on, modules that write beside themselves are loaded from the private copy."""
    _projects[0].serving = True
    _projects[0].copy.is_for_a_user = _projects[0].old_copy.is_for_a_user = not is_replay


def installed() -> Project:
    return _projects[0]


def is_tied_to_its_folder() -> bool:
    """Whether a loaded module may hold paths into the private copy. Forks must then take turns in that one."""
    project = _projects[0]
    loaded = any(name in sys.modules for name in (*project.lifted, *project.folders, *project.beside))
    return loaded and project.copy.exists


def begin_copy() -> None:
    """In a fork that has a work folder of its own."""
    if not is_tied_to_its_folder():
        _projects[0].copy.forget()


def script(file: str) -> Callable[..., Dict[str, Any]]:
    """A function that runs a whole script or notebook, with keywords for its settings."""
    from .whole import ScriptRun

    def run(**settings: Any) -> Dict[str, Any]:
        return ScriptRun(_projects[0], file, settings).result()

    return run


def file_in_the_copy(path: str) -> str:
    """Which file of the repository this is, if it lies in the private copy."""
    copy = _projects[0].copy
    return path[len(copy.root) + 1 :] if copy.holds(path) else ""


def as_served(path: str, found: Any) -> Any:
    """What a path names, for use as a value. Of Python 2 code, that is never what its translation holds."""
    if not _projects[0].python2:
        return found
    from .python2 import original

    return original(_projects[0], path, found, _by_name)


def wrap(function: Any) -> Any:
    """The function, made to run in its own folder and with its globals as keywords, if it needs either."""
    project, home = _projects[0], getattr(function, "__module__", None)
    if project.python2:
        from .python2 import forwarded

        elsewhere = forwarded(project, function, _by_name)
        if elsewhere is not None:
            return elsewhere
    module = sys.modules.get(home) if isinstance(home, str) else None
    call = functools.partial(module.__call_lifted__, function) if isinstance(module, LiftedModule) else function
    if module is None or home not in project.folders:
        return call

    def in_its_folder(*args: Any, **kwargs: Any) -> Any:
        maker = "{}.{}".format(home, getattr(function, "__qualname__", ""))
        with project.copy.visit(project.folders[module.__name__], maker, _by_name(function, args, kwargs)):
            result = call(*args, **kwargs)
        return project.copy.relocated(result)

    return in_its_folder


def _by_name(function: Any, args: Any, kwargs: Dict[str, Any]) -> Dict[str, Any]:
    """With the defaults that name a file of the user's, which then prevails over the authors' as it would for them."""
    try:
        signature = inspect.signature(function)
        defaults = {name: each.default for name, each in signature.parameters.items() if type(each.default) is str}
        own = {name: text for name, text in defaults.items() if _projects[0].copy.is_for_a_user and isfile(text)}
        return {**own, **signature.bind_partial(*args).arguments, **kwargs}
    except (TypeError, ValueError):
        return dict(kwargs, **{"*": args})


def globals_for(function: Any) -> Dict[str, Any]:
    """While its script runs as evidence: the globals that a lifted function must be given to do the same again."""
    if not _projects or getattr(function, "__module__", None) != "__main__":
        return {}
    file = _projects[0].lifted_file(getattr(sys.modules["__main__"], "__file__", ""))
    return run_time_globals(_projects[0].plan(file), function) if file else {}
