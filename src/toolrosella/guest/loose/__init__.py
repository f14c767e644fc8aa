"""Research code as it is: scripts and notebooks as modules and as tools, in the folder that they assume.

The host has read the files and left plans in the toolkit (see languages/python/loose); this side only follows them.
"""

import functools
import sys
from typing import Any, Callable, Dict, List

from . import screens
from .finder import Finder
from .lifted import LiftedModule, run_time_globals
from .project import Project

_projects: List[Project] = []


def install(config: Dict[str, Any], toolkit_folder: str) -> None:
    if _projects:
        return
    _projects.append(Project(config, toolkit_folder))
    sys.meta_path.insert(0, Finder(_projects[0]))
    if config.get("streamlit"):
        screens.stand_in_for_streamlit()


def serve() -> None:
    """From now on, modules that write beside themselves are loaded from the private copy."""
    _projects[0].serving = True


def script(file: str) -> Callable[..., Dict[str, Any]]:
    """A function that runs a whole script or notebook, with keywords for its settings."""
    from .whole import Run

    def run(**settings: Any) -> Dict[str, Any]:
        return Run(_projects[0], file, settings, _projects[0].failing_cells(file)).result()

    return run


def wrap(function: Any) -> Any:
    """The function, made to run in its own folder and with its globals as keywords, if it needs either."""
    project, home = _projects[0], getattr(function, "__module__", None)
    module = sys.modules.get(home) if isinstance(home, str) else None
    call = functools.partial(module.__call_lifted__, function) if isinstance(module, LiftedModule) else function
    if module is None or home not in project.folders:
        return call

    def in_its_folder(*args: Any, **kwargs: Any) -> Any:
        maker = "{}.{}".format(home, getattr(function, "__qualname__", ""))
        with project.copy.visit(project.folders[module.__name__], maker, [*args, *kwargs.values()]):
            return call(*args, **kwargs)

    return in_its_folder


def globals_for(function: Any) -> Dict[str, Any]:
    """While its script runs as evidence: the globals that a lifted function must be given to do the same again."""
    if not _projects or getattr(function, "__module__", None) != "__main__":
        return {}
    file = _projects[0].lifted_file(getattr(sys.modules["__main__"], "__file__", ""))
    return run_time_globals(_projects[0].plan(file), function) if file else {}


def main(arguments: List[str]) -> None:
    from .observing import observe

    observe(arguments[0], _projects)
