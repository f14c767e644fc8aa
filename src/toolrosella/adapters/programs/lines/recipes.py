"""The commands in Makefiles, CI workflows and CTest files."""

import re
import shlex

from toolrosella.adapters.programs.lines.shell import Command, read_shell

_MAKE_VARIABLE = re.compile(r"^(\w+)\s*[:?]*=\s*(.*)")
_MAKE_RULE = re.compile(r"^([^\s:=#]+)[^:=]*:(?!=)\s*(\S*)")
_CI_KEY = re.compile(r"^\s*(?:-\s+)?(?:run:\s*[|>]?[-+]?|script:)?\s*")
_CMAKE_CALL = re.compile(r"^\s*(add_test|set_tests_properties)\s*\(((?:\"[^\"]*\"|[^)\"])*)\)", re.I | re.M)
_CMAKE_KEYWORDS = ("WORKING_DIRECTORY", "CONFIGURATIONS", "COMMAND_EXPAND_LISTS")


def read_makefile(text: str) -> list[Command]:
    variables = {"PYTHON": "python"}
    commands: list[Command] = []
    target = first_input = recipe = ""
    for number, line in enumerate(text.split("\n"), 1):
        if line.startswith("\t"):
            recipe += line.lstrip("\t@-+").replace("$@", target).replace("$<", first_input).replace("$$", "$") + "\n"
            if not line.endswith("\\"):
                commands += read_shell(recipe, variables, number + 1 - recipe.count("\n"))
                recipe = ""
        elif variable := _MAKE_VARIABLE.match(line):
            variables[variable[1]] = re.sub(r"\$[({](\w+)[)}]", lambda name: variables.get(name[1], ""), variable[2])[
                :500
            ]
        elif rule := _MAKE_RULE.match(line):
            target, first_input = rule.groups()
    return commands


def read_workflow(text: str) -> list[Command]:
    """YAML is read by the line, which keeps line numbers. Its other lines name no program, and so do no harm."""
    return read_shell("\n".join(_CI_KEY.sub("", line) for line in text.split("\n")), {})


def read_ctest(text: str, folder: str) -> list[Command]:
    """`folder` is that of the CMakeLists.txt. A test's pass expression becomes the `grep` that would check it."""
    text = re.sub(r"\$\{CMAKE_CURRENT_(?:SOURCE|LIST)_DIR\}", folder or ".", text)
    text = re.sub(r"\$\{(?:CMAKE|PROJECT|\w+)_(?:SOURCE|BINARY)_DIR\}", ".", text)
    text = re.sub(r"\$<TARGET_FILE:([^>]+)>", r"\1", text)
    tests: dict[str, list[Command]] = {}
    for call in _CMAKE_CALL.finditer(text):
        try:
            words = shlex.split(call[2], comments=True)
        except ValueError:
            continue
        line = text.count("\n", 0, call.start(1)) + 1
        if call[1].lower() == "add_test" and len(words) > 1:
            name, *command = [word for word in words if word not in ("NAME", "COMMAND")] or [""]
            end = min([len(command), *(command.index(word) for word in _CMAKE_KEYWORDS if word in command)])
            tests[name] = [Command(command[:end], line)] if end else []
        elif "WILL_FAIL" in words:
            tests.pop(words[0], None)
        elif "PASS_REGULAR_EXPRESSION" in words[:-1] and tests.get(words[0]):
            expression = words[words.index("PASS_REGULAR_EXPRESSION") + 1]
            tests[words[0]].append(Command(["grep", "-E", "-e", expression], line, piped=True))
    return [command for commands in tests.values() for command in commands]
