"""The commands of Click, and those of Typer, which has its own copy of Click in newer releases."""

import enum
import inspect
from typing import Any, Callable, Iterator, List, Tuple

from ... import import_hooks
from .fields import MAX_DEPTH, Json, choices_of, longest_first, plain, switch

_ABOUT_ITSELF = ("help", "version", "install_completion", "show_completion")
_CLICK_TYPES = {"integer": "integer", "float": "number", "text": "string"}
_ANNOTATIONS = {int: "integer", float: "number", str: "string"}


def intercept(finish: Callable[[Json], None]) -> None:
    def stop(command: Any, *args: Any, **options: Any) -> None:
        finish({"commands": list(_commands(command, None, [], []))})

    def patch(module: Any) -> None:
        for name in ("Command", "TyperCommand", "TyperGroup"):
            if name in vars(module):
                vars(module)[name].main = stop

    for name in ("click.core", "typer.core", "rich_click.rich_command"):
        import_hooks.when_imported(name, patch)


def _commands(command: Any, parent: Any, words: List[str], inherited: List[Json]) -> Iterator[Json]:
    shown = [each for each in command.params if each.name not in _ABOUT_ITSELF and not getattr(each, "hidden", False)]
    arguments = inherited + [_argument(parameter, len(words)) for parameter in shown]
    if not hasattr(command, "list_commands") or len(words) == MAX_DEPTH:
        text = inspect.cleandoc(command.help or command.short_help or "").partition("\f")[0].replace("\b", "")
        passes_on = bool(command.context_settings.get("ignore_unknown_options"))
        yield {
            "words": words,
            "summary": text,
            "documentation": text,
            "arguments": arguments,
            "standard": not passes_on,
        }
        return
    context_class = getattr(command, "context_class", None) or __import__("click").Context
    context = context_class(command, parent=parent)
    for word in command.list_commands(context):
        below = command.get_command(context, word)
        if below is not None and not getattr(below, "hidden", False):
            yield from _commands(below, context, words + [word], arguments)


def _argument(parameter: Any, level: int) -> Json:
    is_option = parameter.param_type_name == "option"
    counts = getattr(parameter, "count", False)
    count = 0 if counts or getattr(parameter, "is_flag", False) else parameter.nargs
    if count == -1:
        count = "+" if parameter.required else "*"
    elif count == 1 and not is_option and not parameter.required:
        count = "?"
    kind, choices, role = _typer_type(parameter) if hasattr(parameter, "type_descriptor") else _click_type(parameter)
    default = plain(parameter.default)
    # Newer releases of Click mark "no default" with a member of an enumeration.
    default = None if type(parameter.default).__name__ == "Sentinel" else default
    return {
        "name": parameter.name,
        "variable": parameter.name,
        "flags": longest_first(parameter.opts) if is_option else [],
        "opposite": "".join(longest_first(parameter.secondary_opts)[:1]),
        "count": count,
        "repeats": bool(is_option and (counts or parameter.multiple)),
        "type": kind,
        "choices": choices,
        # With no terminal, what would be asked for must be given.
        "required": bool(parameter.required or (getattr(parameter, "prompt", None) and default is None)),
        "default": default,
        "help": getattr(parameter, "help", None) or "",
        "metavar": parameter.metavar or "",
        "role": role,
        "level": level,
        **_effect(parameter, default),
    }


def _effect(flag: Any, default: Any) -> Json:
    if getattr(flag, "count", False) or getattr(flag, "multiple", False):
        return {"absent": False}  # what is given replaces the default
    if not getattr(flag, "is_flag", False):
        return {}
    # What a lone flag does to a default of True differs between releases.
    value = getattr(flag, "flag_activation_value", getattr(flag, "flag_value", True))
    if flag.secondary_opts or value is None:
        value = True
    return switch(value, value if default is True and not isinstance(value, bool) else default)


def _click_type(parameter: Any) -> Tuple[str, List[Any], str]:
    kind = parameter.type
    choices = [each.name if isinstance(each, enum.Enum) else each for each in getattr(kind, "choices", ())]
    role = _role(getattr(kind, "mode", ""), kind)
    return _CLICK_TYPES.get(kind.name.replace(" range", ""), ""), choices_of(choices), role


def _typer_type(parameter: Any) -> Tuple[str, List[Any], str]:
    described = parameter.type_descriptor
    inner = set(getattr(described.annotation, "__args__", None) or [described.annotation])
    kind = _ANNOTATIONS.get(inner.pop(), "") if len(inner) == 1 else ""
    mode = "" if not described.is_file else "w" if "Write" in str(described.file_annotation) else "r"
    return kind, choices_of([plain(each) for each in described.choices or ()]), _role(mode, described.parameter_info)


def _role(mode: str, path_type: Any) -> str:
    if mode:
        return "input" if "r" in mode else "output"
    return "input" if getattr(path_type, "exists", False) else ""
