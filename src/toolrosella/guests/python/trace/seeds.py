"""Make calls that draw from a global random generator repeatable, with a seed that becomes one of their steps."""

import sys
from typing import Any, Callable, Dict, List, NamedTuple, Tuple


class _Generator(NamedTuple):
    module: str
    tool: str
    parameter: str
    get: Callable[[Any], Any]
    put: Callable[[Any, Any], Any]
    seed: Callable[[Any, int], Any]
    mark: Callable[[Any], Any]  # of a state: small, and different after any draw


_GENERATORS = (
    _Generator(
        "random", "random.seed", "a",
        lambda m: m.getstate(), lambda m, s: m.setstate(s), lambda m, n: m.seed(n), lambda s: (s[1][1], s[1][-1]),
    ),
    _Generator(
        "numpy.random", "numpy.random.seed", "seed",
        lambda m: m.get_state(), lambda m, s: m.set_state(s), lambda m, n: m.seed(n), lambda s: (s[1][1], s[2], s[3]),
    ),
    _Generator(
        "torch", "torch.manual_seed", "seed",
        lambda m: m.get_rng_state(), lambda m, s: m.set_rng_state(s), lambda m, n: m.default_generator.manual_seed(n),
        lambda s: s[:64].tolist(),
    ),
)  # fmt: skip
SEEDING_NAMES = frozenset(generator.tool.rpartition(".")[2] for generator in _GENERATORS)


def _loaded() -> List[Tuple[_Generator, Any]]:
    modules = ((generator, sys.modules.get(generator.module)) for generator in _GENERATORS)
    return [(generator, module) for generator, module in modules if hasattr(module, generator.tool.rpartition(".")[2])]


class Seeds:
    def __init__(self) -> None:
        self._authors: Dict[str, Tuple[int, Any]] = {}
        self._count = 0

    def note(self, function: Any, seed: Any) -> None:
        """The evidence has just called this function, which may be one that seeds."""
        for generator, module in _loaded():
            if type(seed) is int and function == getattr(module, generator.tool.rpartition(".")[2]):
                self._authors[generator.tool] = seed, generator.mark(generator.get(module))

    def begin(self) -> List[Tuple[Any, ...]]:
        """Seed each generator, unless the authors have just done so."""
        self._count += 1
        begun = []
        for generator, module in _loaded():
            earlier = generator.get(module)
            seed, mark = self._authors.get(generator.tool, (0, None))
            if mark != generator.mark(earlier):
                seed = self._count
                generator.seed(module, seed)
                mark = generator.mark(generator.get(module))
            begun.append((generator, module, earlier, seed, mark))
        return begun

    def end(self, begun: List[Tuple[Any, ...]]) -> List[Dict[str, Any]]:
        """The steps that seed the generators that were drawn from. The others are put back as they were."""
        steps = []
        for generator, module, earlier, seed, mark in begun:
            if generator.mark(generator.get(module)) == mark:
                generator.put(module, earlier)
            else:
                steps.append({"tool": generator.tool, "args": {generator.parameter: seed}})
        return steps
