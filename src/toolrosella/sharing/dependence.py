"""Which calls of a session another depends on. Where it cannot tell, it takes it that they do."""

import re

from toolrosella.runtime.journal import Entry
from toolrosella.runtime.steps import steps_of
from toolrosella.runtime.values import containers, handles_in, is_handle
from toolrosella.toolkit.model import Step, Tool

# These read Python and R alike.
_NAME = re.compile(r"(?<![\w.$])[A-Za-z_]\w*")
_ASSIGNED = re.compile(
    r"(?m)(?:^|;)\s*([\w ,.()*]+?)\s*(?:<<?-|[-+*/]?=(?!=))|\b(?:def|class|as|for)\s+([\w ,]+)|(?:->|:=)\s*(\w*)"
)
_IMPORTED = re.compile(r"\bimport\s+\(?([\w ,.*]+)")
# Wider than the tracer's rule for settings, whose misses a replay catches: here any call in doubt is kept.
_SETS = re.compile(
    r"(?i)seed|option|config|rcparams|environ|chdir|(?<![a-z])(?:set|use|register|init|enable|disable|load|attach|"
    r"library|require|source|assign|exec|globals|reset|define)(?![a-z])"
)
_SETS_A_MEMBER = re.compile(r"(?m)^\s*\w+(?:\.\w+|\[[^\n=]*\])+\s*[-+*/]?=(?!=)")
_ONLY_LOOKS = re.compile(r"(?:\s*(?:import .*|from .*|library\(.*|(?:print\()?(?:help|dir|args)\(.*|\?.*))+\s*\Z")


def references(step: Step) -> list[str]:
    """A call that was cut short keeps its bare handles."""
    steps = [value["$step"] for value in containers(step.args) if isinstance(value, dict) and "$step" in value]
    return [*filter(is_handle, steps), *handles_in(step.args)]


def codes_of(entry: Entry) -> list[str]:
    steps = steps_of(entry.step.args) if entry.step.tool == "map" and not entry.error else [entry.step]
    return [str(step.args.get("code", "")) for step in steps if step.tool == "run_code"]


def code_may_matter(entry: Entry, earlier: list[Entry], later: list[Entry]) -> bool:
    """Whether later calls in its process could give something else without this code."""
    (code,), after = codes_of(entry), [code for each in later for code in codes_of(each)]
    if _is_seeded(earlier) or _SETS.search(code) or _SETS_A_MEMBER.search(code) or _uses_variables(code, earlier):
        return True
    bound = _names(_ASSIGNED, code) | _names(_IMPORTED, code) | set(entry.step.args.get("inputs") or ())
    return "*" in "".join(_IMPORTED.findall(code)) or any(_is_read_first(name, after) for name in bound)


def shows_a_result(entry: Entry, tool: Tool | None) -> bool:
    """Rather than only making an object, failing, or reading the library's help."""
    if entry.error or (entry.step.tool == "run_code" and _ONLY_LOOKS.match(entry.step.args["code"])):
        return False
    is_object = tool is not None and tool.kind == "constructor" and not tool.does_work
    return bool(entry.files or entry.stdout or (entry.result is not None and not is_object))


def needed_for(results: list[Entry], entries: list[Entry], tools: dict[str, dict[str, Tool]]) -> list[Entry]:
    """The results and all that they depend on, in order. `tools` are each toolkit's, by name."""
    wanted, kept, used = {id(entry) for entry in results}, list[Entry](), set[str | None]()
    for place, entry in reversed(list(enumerate(entries))):
        made = {entry.step.name, entry.built_self, *entry.files} & used
        later = [each for each in kept if each.toolkit == entry.toolkit]
        earlier = [each for each in entries[:place] if each.toolkit == entry.toolkit]
        if id(entry) in wanted or made or _may_matter(entry, earlier, later, used, tools[entry.toolkit]):
            kept.insert(0, entry)
            used.update(references(entry.step), (file.path for file in entry.inputs.values()))
    return kept


def _may_matter(
    entry: Entry, earlier: list[Entry], later: list[Entry], used: set[str | None], tools: dict[str, Tool]
) -> bool:
    step, tool = entry.step, tools.get(entry.step.tool)
    if step.tool == "inspect" or (tool is not None and tool.kind == "command"):
        return False
    if used & set(references(step)) or (later and references(step) and any(map(codes_of, earlier))):
        return True  # it may change the object, which a variable may hold too
    if not later or step.tool == "map":
        return bool(later) and _is_seeded(earlier)
    if step.tool == "run_code":
        return code_may_matter(entry, earlier, later)
    is_setting = entry.result is None or step.tool == "operate" or bool(_SETS.search(step.tool))
    return is_setting or _is_seeded(earlier)


def _is_seeded(earlier: list[Entry]) -> bool:
    """Then any call may have drawn numbers that a later one would get."""
    return any(re.search("(?i)seed", f"{entry.step.tool} {codes_of(entry)}") for entry in earlier)


def _uses_variables(code: str, earlier: list[Entry]) -> bool:
    """It could change their objects in place."""
    variables = {name for entry in earlier for each in codes_of(entry) for name in _names(_ASSIGNED, each)}
    variables |= {name for entry in earlier if codes_of(entry) for name in entry.step.args.get("inputs") or ()}
    return any(_is_read_first(name, [code]) for name in variables & set(_NAME.findall(code)))


def _is_read_first(name: str, codes: list[str]) -> bool:
    """Unless the first line that has the name plainly gives it a new value."""
    word = rf"(?<![\w.$]){re.escape(name)}\b"
    lines = (line for code in codes for line in code.split("\n") if re.search(word, line))
    setting = rf"{word}\s*(?:<-|=(?!=))(?!.*{word})|(?:import|from|def|class)\s"
    return (first := next(lines, None)) is not None and not re.match(setting, first)


def _names(pattern: re.Pattern[str], code: str) -> set[str]:
    return {name for found in pattern.finditer(code) for name in _NAME.findall(" ".join(filter(None, found.groups())))}
