"""Imports that need help: of lifted files, and of modules that use their own folder."""

import importlib.machinery
import importlib.util
import os
from typing import Any, Optional

from .lifted import LiftedModule
from .project import Project


class Finder:
    def __init__(self, project: Project) -> None:
        self._project = project

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Optional[Any]:
        project = self._project
        if name in project.aliases:
            return self._in_its_folder(name, _at(name, project.aliases[name]))
        if not project.lifting:
            return None
        if name in project.lifted:
            return importlib.machinery.ModuleSpec(name, _Lifter(project))  # type: ignore[arg-type]
        spec = None
        if name in project.beside and project.serving:
            spec = _at(name, os.path.join(project.copy.root, project.beside[name]))
        elif project.twins.get(name, {}).get("usual"):  # whatever others have put on the path
            spec = _at(name, os.path.join(project.source, project.twins[name]["usual"]))
        elif name in project.busy_on_import or name.partition(".")[0] in project.aliases:
            spec = importlib.machinery.PathFinder.find_spec(name, path)
        return spec and self._in_its_folder(name, spec)

    def _in_its_folder(self, name: str, spec: Any) -> Any:
        """The host knows a module that cannot be imported by its name as its file."""
        project = self._project
        known = name if name in project.folders else os.path.relpath(spec.origin or ".", project.source)
        if known in project.folders and project.lifting:
            project.folders[name] = project.folders[known]
            if known in project.busy_on_import:
                spec.loader = _InItsFolder(project, spec.loader)
        return spec


def _at(name: str, place: str) -> Any:
    file = os.path.join(place, "__init__.py") if os.path.isdir(place) else place
    if os.path.exists(file):
        return importlib.util.spec_from_file_location(name, file)
    spec = importlib.machinery.ModuleSpec(name, None, is_package=True)
    spec.submodule_search_locations = [place]
    return spec


class _Lifter:
    def __init__(self, project: Project) -> None:
        self._project = project

    def create_module(self, spec: Any) -> LiftedModule:
        return LiftedModule(spec.name, self._project)

    def exec_module(self, module: LiftedModule) -> None:
        """Nothing runs until a name is asked for."""


class _InItsFolder:
    def __init__(self, project: Project, loader: Any) -> None:
        self._project, self._loader = project, loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        with self._project.copy.entered(self._project.folders[module.__name__]):
            self._loader.exec_module(module)
