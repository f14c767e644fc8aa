"""What a call would risk, from the effects that were recorded for its tool."""

import os
import re
from collections.abc import Iterable
from unicodedata import normalize

from toolrosella.runtime.builtins import INSPECT, OPERATE, RUN_CODE
from toolrosella.runtime.calls import CallError, Question
from toolrosella.runtime.handles import Handles
from toolrosella.runtime.policy import flag_for, show_size
from toolrosella.runtime.values import containers, has_kind, is_handle, strings
from toolrosella.text import clean
from toolrosella.toolkit.model import Json, JsonObject, Tool

# We cannot know how the code quotes an argument, so only what is safe both bare and in quotes passes. A space or a
# leading hyphen would add a word or an option to the command.
_SHELL_SYNTAX = re.compile(r"[^\w@%+=:,./-]|^-(?![\d.]+$)")
MAX_CODE_SHOWN = 8000
_WORD = re.compile(r"\w+")


def standing_risks(tool: Tool) -> dict[str, str]:
    """The risks that a tool has whatever its arguments, each with a phrase for the user."""
    effects = tool.effects
    risks = {
        "network": effects.network and "may use the network",
        "shell": effects.shell and f"puts {_listed(effects.shell)} into a shell command",
        "eval": effects.evaluates and f"runs {_listed(effects.evaluates)} as code",
    }
    return {risk: phrase for risk, phrase in risks.items() if phrase}


def question_about(toolkit: str, tool: Tool, args: JsonObject, risks: dict[str, str]) -> Question:
    if tool is RUN_CODE:
        return _question_about_code(toolkit, args["code"], risks)
    shown = ", ".join(f"{name}={clean(ascii(value), 200)}" for name, value in list(args.items())[:12])
    call = clean(f"{tool.target}({shown})", 1500).replace("\n", " ")
    return Question(tuple(risks), f"Allow {call} of {toolkit}? It {' and '.join(risks.values())}.")


def _question_about_code(toolkit: str, code: str, risks: dict[str, str]) -> Question:
    """A yes covers only what the user could read."""
    if len(code) > MAX_CODE_SHOWN:
        cause = f"This code needs the user's consent, and a question shows at most {MAX_CODE_SHOWN:,} characters."
        raise CallError("NotAllowed", f"{cause} Send it in parts, or the user can allow it with --allow code.")
    visible = "".join(each if each.isprintable() or each in "\n\t" else ascii(each)[1:-1] for each in code)
    return Question(tuple(risks), f"Allow this in {toolkit}? It {' and '.join(risks.values())}.\n\n{visible}")


def refusal(tool: str, risks: dict[str, str], answer: bool | None, remedy: str = "") -> CallError:
    """Some clients decline without asking, so that refusal says how to allow the call too."""
    flags = " ".join(flag_for(risk) for risk in risks)
    remedy = remedy or f"The user can allow it with {flags}, or for good with `toolrosella grant`."
    cause = f"{tool} {' and '.join(risks.values())}, which needs the user's consent"
    if answer is False:
        return CallError("Declined", f"{cause}, and that was declined. Do not try it again unasked. {remedy}")
    return CallError("NotAllowed", f"{cause}, and there is nobody to ask, or no answer came. {remedy}")


def refuse_unsafe_arguments(tool: Tool, args: JsonObject, guarded: frozenset[str], handles: Handles) -> None:
    if guarded and tool is not RUN_CODE:
        _refuse_detours(tool, args, guarded)
    _refuse_shell_syntax(tool, args, handles)


def _refuse_shell_syntax(tool: Tool, args: JsonObject, handles: Handles) -> None:
    for name in tool.effects.shell:
        # A marked name that no parameter has is that of `**kwargs`.
        known = name in tool.input_schema.get("properties", {}) or name in args or name in tool.renamed.values()
        value = args.get(name) if known else _unlisted(tool, args)
        if fault := _shell_fault(value, handles, opaque_handles=name == "self"):
            raise CallError(
                "ShellSyntax",
                f"{tool.name} puts {name!r} into a shell command, so {fault} is refused there. "
                "Use plain text of letters, digits and @%+=:,./_- with no leading hyphen.",
            )


def guarded_names(tools: Iterable[Tool]) -> frozenset[str]:
    """The last parts of the paths of all that put an argument into a shell command or run it as code."""
    callables = (tool for tool in tools if tool.kind in ("function", "constructor", "method"))
    guarded = (tool for tool in callables if tool.effects.shell or tool.effects.evaluates)
    return frozenset(
        word for tool in guarded for path in (tool.target, *tool.aliases) for word in _WORD.findall(path)[-1:]
    )


def _refuse_detours(tool: Tool, args: JsonObject, guarded: frozenset[str]) -> None:
    """Such a function is called as a tool, where its arguments are checked, and never passed around as a value."""
    texts = [args.get("path")] if tool is INSPECT else []
    if tool.kind == "method" and tool.name == tool.target:  # found on an object, so its effects are not known
        texts.append(tool.target.rpartition(".")[2])
    for value in containers(args):
        if isinstance(value, dict) and value.get("$kind") in ("symbol", "function", "part"):
            texts.append(value.get("path" if value["$kind"] == "part" else "value"))
    for name, forms in tool.binding.get("takes", {}).items():
        if any(form.endswith(("symbol", "function")) for form in forms):
            texts += strings(args.get(name))
    words = {word for text in texts if isinstance(text, str) for word in _WORD.findall(normalize("NFKC", text))}
    if tool is OPERATE and args["op"] == "call":
        words.add("__call__")
    if found := words & guarded:
        raise CallError(
            "NotAllowed",
            f"{min(found)} uses a shell or runs an argument as code, so it cannot be reached as a value. "
            "Call it as a tool.",
        )


def screen_sizes(tool: Tool, inputs: Iterable[str], memory: int) -> None:
    size = sum(os.path.getsize(path) for path in set(inputs))
    if size > memory:
        raise CallError(
            "LimitExceeded",
            f"The input files of {tool.name} hold {show_size(size)}, over the memory limit of {show_size(memory)}. "
            "Raise that with --memory SIZE, or give --allow large if the tool reads them piece by piece.",
        )


def _shell_fault(value: Json, handles: Handles, opaque_handles: bool) -> str:
    if has_kind(value):
        return "a `$kind` value"
    keys = [key for outer in containers(value) if isinstance(outer, dict) for key in outer]
    for text in [*strings(value), *keys]:
        if is_handle(text):
            scalar = handles[text].scalar
            if scalar is None and not opaque_handles:
                return "a handle to anything but plain text or a number"
            text = str(scalar)
        if match := _SHELL_SYNTAX.search(text):
            return f"shell syntax ({match[0]!a})"
    return ""


def _unlisted(tool: Tool, args: JsonObject) -> JsonObject:
    return {name: value for name, value in args.items() if name not in tool.input_schema.get("properties", {})}


def _listed(names: list[str]) -> str:
    return ", ".join(f"`{clean(name, 64)}`" for name in names)
