"""The parsers of the standard library."""

import argparse
import optparse
from typing import Any, Callable, Iterator, List

from .fields import MAX_DEPTH, Json, added_to, choices_of, longest_first, plain, switch

_TYPES = {int: "integer", float: "number", bool: "truth", str: "string", None: "string"}
_OPEN_COUNTS = {None: 1, argparse.REMAINDER: "*", argparse.PARSER: "+"}


def intercept(finish: Callable[[Json], None]) -> None:
    parse_known = argparse.ArgumentParser.parse_known_args

    def stop_at_argparse(parser: Any, *args: Any, **options: Any) -> None:
        finish({"commands": list(_commands(parser, [], [], "")), "file_prefixes": parser.fromfile_prefix_chars or ""})

    def stop_unless_preliminary(parser: Any, *args: Any, **options: Any) -> Any:
        """A parser with no help of its own only picks out an option or two before the real one is made."""
        return (stop_at_argparse if parser.add_help else parse_known)(parser, *args, **options)

    def stop_at_optparse(parser: Any, *args: Any, **options: Any) -> None:
        finish({"commands": [_optparse_command(parser)]})

    for name in ("parse_args", "parse_intermixed_args", "print_help"):
        setattr(argparse.ArgumentParser, name, stop_at_argparse)
    argparse.ArgumentParser.parse_known_args = stop_unless_preliminary  # type: ignore[method-assign,assignment]
    for name in ("parse_args", "print_help"):
        setattr(optparse.OptionParser, name, stop_at_optparse)


def _commands(parser: Any, words: List[str], inherited: List[Json], summary: str) -> Iterator[Json]:
    actions = [action for action in parser._actions if not _is_hidden(action)]
    branching = [action for action in actions if isinstance(action, argparse._SubParsersAction)]
    arguments = inherited + [_argument(parser, action, len(words)) for action in actions if action not in branching]
    if not branching or not branching[0].choices or len(words) == MAX_DEPTH:
        # The first parameter of ArgumentParser is `prog`, and authors take it for the description.
        title = parser.prog if len(parser.prog.split()) > 3 + len(words) else ""
        passes_on = any(action.nargs == argparse.REMAINDER for action in actions)
        yield {
            "words": words,
            "summary": summary or (parser.description or title).replace("%(prog)s", parser.prog),
            "documentation": "\n\n".join(filter(None, (parser.description, parser.epilog))),
            "arguments": arguments,
            "standard": not passes_on,
        }
        return
    summaries = {choice.dest: choice.help for choice in branching[0]._choices_actions}
    seen: List[Any] = []
    for word, below in branching[0].choices.items():
        if below not in seen:  # the others are aliases
            seen.append(below)
            yield from _commands(below, words + [word], arguments, summaries.get(word) or "")


def _is_hidden(action: Any) -> bool:
    is_about_itself = isinstance(action, (argparse._HelpAction, argparse._VersionAction))
    return is_about_itself or bool(action.help == argparse.SUPPRESS and action.option_strings and not action.required)


def _argument(parser: Any, action: Any, level: int) -> Json:
    flags = longest_first(action.option_strings)
    count = _OPEN_COUNTS.get(action.nargs, action.nargs)
    negations = [flag for flag in flags[1:] if count == 0 and flag == "--no-" + flags[0][2:]]
    mode = getattr(action.type, "_mode", None)  # of a FileType
    return {
        "name": action.dest,
        "variable": action.dest,
        "flags": [flag for flag in flags if flag not in negations],
        "opposite": "".join(negations[:1]),
        "count": count,
        "repeats": isinstance(action, (argparse._AppendAction, argparse._CountAction)),
        "type": next((name for kind, name in _TYPES.items() if kind is action.type), ""),
        "choices": choices_of(action.choices),
        "required": bool(action.required) and (bool(flags) or count not in ("*", "?")),
        "default": None if action.default is argparse.SUPPRESS else plain(action.default),
        "help": _help(parser, action),
        "metavar": " ".join(action.metavar) if isinstance(action.metavar, tuple) else action.metavar or "",
        "role": "" if not isinstance(mode, str) else "input" if "r" in mode else "output",
        "level": level,
        "evaluated": action.type is eval,
        **_effect(parser, action, bool(negations)),
    }


def _effect(parser: Any, action: Any, has_negation: bool) -> Json:
    defaults = (each.default for each in parser._actions if each.dest == action.dest)
    initial = next((each for each in defaults if each is not argparse.SUPPRESS), None)  # the first action's counts
    if isinstance(action, argparse._StoreConstAction) or has_negation:
        return switch(True if has_negation else action.const, initial)
    if isinstance(action, (argparse._AppendAction, argparse._CountAction)):
        extends = type(action).__name__ == "_ExtendAction" and initial
        return added_to([initial] if extends else initial, isinstance(action, argparse._CountAction))
    return {}


def _help(parser: Any, action: Any) -> str:
    text = "" if action.help == argparse.SUPPRESS else str(action.help or "")
    try:
        return text % dict(vars(action), prog=parser.prog)
    except (KeyError, TypeError, ValueError):
        return text


def _optparse_command(parser: Any) -> Json:
    """optparse knows nothing of positional arguments; the usage line may."""
    options = [option for option in parser._get_all_options() if option.action not in ("help", "version")]
    return {
        "summary": (parser.description or "").replace("%prog", parser.get_prog_name()),
        "arguments": [_option(parser, option) for option in options if option.help != optparse.SUPPRESS_HELP],
        "synopsis": parser.get_usage() or "Usage:",
    }


def _option(parser: Any, option: Any) -> Json:
    default = plain(parser.defaults.get(option.dest))
    return {
        "name": option.dest or "",
        "variable": option.dest or "",
        "flags": option._long_opts + option._short_opts,
        "count": (option.nargs or 1) if option.takes_value() else 0,
        "repeats": option.action in ("append", "count"),
        "type": {"int": "integer", "long": "integer", "float": "number"}.get(option.type, "string"),
        "choices": choices_of(option.choices),
        "default": default,
        "help": (option.help or "").replace("%default", str(default)),
        "metavar": option.metavar or "",
        **_option_effect(option, parser.defaults.get(option.dest)),
    }


def _option_effect(option: Any, initial: Any) -> Json:
    values = {"store_true": True, "store_false": False, "store_const": option.const}
    if option.action in values:
        return switch(values[option.action], initial)
    return added_to(initial, option.action == "count") if option.action in ("append", "count") else {}
