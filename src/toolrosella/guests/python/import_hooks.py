"""Changes to a library as it is imported, such as those that let Matplotlib do without a screen."""

import importlib.util
import os
import sys
import types
from typing import Any, Callable, Dict, List, Optional

Hook = Callable[[types.ModuleType], None]

# Called where a library asks for its figures to be shown, since it may close them right after.
on_show: List[Callable[[], None]] = []

_FILE_BACKENDS = ("agg", "cairo", "pdf", "pgf", "ps", "svg", "template")


def without_a_screen() -> None:
    os.environ["MPLBACKEND"] = "agg"
    when_imported("matplotlib", _stay_headless)
    when_imported("matplotlib.pyplot", _never_wait)


def when_imported(name: str, hook: Hook) -> None:
    """Run `hook` on a module as soon as it has been imported, without importing it."""
    if name in sys.modules:
        hook(sys.modules[name])
        return
    if _FINDER not in sys.meta_path:
        sys.meta_path.insert(0, _FINDER)
    _FINDER.hooks.setdefault(name, []).append(hook)


class _HookFinder:
    def __init__(self) -> None:
        self.hooks: Dict[str, List[Hook]] = {}

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Optional[Any]:
        hooks = self.hooks.pop(name, None)  # out of the way while the other finders are asked
        if hooks is None:
            return None
        try:
            spec: Any = importlib.util.find_spec(name)
        finally:
            self.hooks[name] = hooks
        if spec is not None and hasattr(spec.loader, "exec_module"):
            spec.loader = _Loader(spec.loader, hooks)
        return spec


class _Loader:
    def __init__(self, loader: Any, hooks: List[Hook]) -> None:
        self._loader, self._hooks = loader, hooks

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        for hook in self._hooks:
            hook(module)


_FINDER = _HookFinder()


def _replace(module: Any, name: str, replacement: Any) -> None:
    original = getattr(module, name)
    replacement.__name__, replacement.__qualname__ = name, name
    replacement.__module__, replacement.__doc__ = module.__name__, original.__doc__
    setattr(module, name, replacement)


def _stay_headless(matplotlib: Any) -> None:
    choose = matplotlib.use

    def use(backend: str, *args: Any, **kwargs: Any) -> None:
        if str(backend).lower() in _FILE_BACKENDS:
            choose(backend, *args, **kwargs)

    _replace(matplotlib, "use", use)


def _never_wait(pyplot: Any) -> None:
    def show(*args: Any, **kwargs: Any) -> None:
        for hook in on_show:
            hook()

    def pause(interval: float) -> None:
        pass

    _replace(pyplot, "show", show)
    _replace(pyplot, "pause", pause)
