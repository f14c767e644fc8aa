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
        if not project.lifting:
            return None
        if name in project.lifted:
            return importlib.machinery.ModuleSpec(name, _Lifter(project))  # type: ignore[arg-type]
        spec = None
        if name in project.beside and project.serving:
            spec = importlib.util.spec_from_file_location(name, os.path.join(project.copy.root, project.beside[name]))
        if name in project.busy_on_import:
            spec = spec or importlib.machinery.PathFinder.find_spec(name, path)
            if spec is not None:
                spec.loader = _InItsFolder(project, spec.loader)  # type: ignore[assignment]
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
