"""The flags of Abseil, which are also TensorFlow's."""

import sys
from typing import Any, Callable, Iterator

from ... import import_hooks
from .fields import Json, choices_of, plain, switch

_TYPES = {"int": "integer", "float": "number", "string": "string"}


def intercept(finish: Callable[[Json], None]) -> None:
    def stop(values: Any, argv: Any, known_only: bool = False) -> None:
        finish({"commands": [{"arguments": list(map(_argument, _own_flags(values)))}]})

    import_hooks.when_imported("absl.flags", lambda module: setattr(module.FlagValues, "__call__", stop))


def _own_flags(values: Any) -> Iterator[Any]:
    """Every library that was imported has added flags of its own."""
    package = (getattr(sys.modules["__main__"], "__package__", None) or "").partition(".")[0]
    for name, flags in values.flags_by_module_dict().items():
        is_installed = "site-packages" in (getattr(sys.modules.get(name), "__file__", None) or "")
        if not is_installed or name.partition(".")[0] == package:
            yield from flags


def _argument(flag: Any) -> Json:
    default = plain(flag.default_unparsed)
    found = {"name": flag.name, "flags": [f"--{flag.name}"], "help": flag.help, "default": default}
    if flag.boolean:
        return {**found, "count": 0, "opposite": f"--no{flag.name}", **switch(True, flag.default)}
    kind = flag.flag_type()
    choices = choices_of(getattr(flag.parser, "enum_values", None))
    replaced = {"repeats": True, "absent": False} if kind.startswith("multi ") else {}
    return {**found, **replaced, "type": _TYPES.get(kind.split()[-1], ""), "choices": choices}
