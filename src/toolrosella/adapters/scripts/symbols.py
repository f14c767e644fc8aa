"""Lifted functions and whole scripts as symbols."""

import ast
import re
from collections.abc import Iterator

from msgspec.structs import replace

from toolrosella.adapters.python.analysis.static import symbols_in
from toolrosella.adapters.scripts import describing, literals
from toolrosella.adapters.scripts.lifting import LiftedNeeds
from toolrosella.adapters.scripts.settings import Setting, main_function
from toolrosella.adapters.scripts.statements import Statement
from toolrosella.adapters.scripts.study import Script, Study
from toolrosella.adapters.scripts.whole import Whole
from toolrosella.guests.protocol.words import words_of
from toolrosella.repository.prominence import weight_of
from toolrosella.toolkit.findings import Module, Parameter, Symbol
from toolrosella.toolkit.model import Effects, JsonObject

MAX_DOCUMENTATION = 6000


def lifted_symbols(study: Study, script: Script) -> Iterator[Symbol]:
    file, shown = script.document.file, _for_a_screen(script)
    for name, statement in script.definitions.items():
        needs = script.needs[name]
        if not statement.is_definition or needs.needs_a_window or name in shown or name == main_of(script):
            continue
        nodes = {getattr(node, "name", ""): node for node in getattr(statement.node, "body", ())}
        for symbol in symbols_in(Module(name=script.module, file=file), ast.unparse(statement.node)):
            path = symbol.target.removeprefix(f"{script.module}.")
            node = nodes[path.partition(".")[2]] if symbol.owner else statement.node
            parameters = _with_globals(symbol.parameters, needs, script)
            yield replace(
                symbol,
                identity=f"{file}:{path}",
                is_lifted=True,
                aliases=[f"{file}:{path}"],
                parameters=parameters,
                summary=symbol.summary if len(symbol.summary.split()) > 1 else _summary(study, script, statement, node),
                documentation=(ast.get_docstring(node) or "")[:MAX_DOCUMENTATION],  # type: ignore[arg-type]
                line=node.lineno,
                binding=_binding(parameters),
                does_work=symbol.does_work and not _is_getter(node),
                notes=[f"Lifted from {file}; the rest of that file is not run."],
            )


def whole_symbol(study: Study, script: Script, whole: Whole) -> Symbol:
    document = script.document
    main = main_function(document)
    is_alone = sum(each.whole is not None for each in study.scripts) == 1
    subject = describing.about_document(document, main[1] if main else None)
    subject = subject or describing.mention(document.file.rpartition("/")[2], study.readme)
    subject = subject or (study.report.summary or "".join(describing.headings(study.readme)[:1]) if is_alone else "")
    parameters = [_setting_parameter(setting, whole) for setting in whole.settings]
    kind = "notebook" if document.is_notebook else "script"
    return Symbol(
        target=document.file,
        kind="script",
        worker="python",
        identity=document.file,
        parameters=parameters,
        summary=_sentences(subject, f"Runs the {kind} {document.file}."),
        returns="Its final values by name, the last computed first, with its figures and files.",
        documentation=document.prose[:MAX_DOCUMENTATION],
        file=document.file,
        line=1,
        shown=weight_of("readme", "README")
        if document.file.rpartition("/")[2] in study.readme
        else weight_of(kind, document.file),
        effects=Effects(shell=_in_shell_lines(script, whole)),
        binding=_binding(parameters),
    )


def _sentences(*texts: str) -> str:
    return " ".join(f"{text.rstrip('.')}." for text in texts if text)


def _in_shell_lines(script: Script, whole: Whole) -> list[str]:
    """The settings of text that a notebook puts into one."""
    lines = "\n".join(re.findall(r"get_ipython\(\)\.(?:system|getoutput)\(.*", script.document.code))
    texts = (each for each in whole.settings if not each.values or isinstance(each.values[0], str | list))
    return [each.name for each in texts if re.search(rf"(\$|\{{[^}}]*)\b{each.variable}\b", lines)]


def main_of(script: Script) -> str:
    """The function that would only repeat the tool for the whole script."""
    main = main_function(script.document) if script.whole else None
    return main[1].name if main and not ast.unparse(main[1].args) else ""


def _for_a_screen(script: Script) -> set[str]:
    """Functions that only lay out a page or embed something in a notebook."""
    imports = [each for each in script.statements if each.is_import and re.search(r"IPython|ipywidgets", each.source)]
    names = {name for each in imports for name in each.sets}
    functions = {name: each for name, each in script.definitions.items() if isinstance(each.node, ast.FunctionDef)}
    without_inputs = (name for name, each in functions.items() if not ast.unparse(each.node.args))  # type: ignore[attr-defined]
    return {name for name in without_inputs if functions[name].reads_later & (names | {"st"})}


def _is_getter(node: ast.stmt) -> bool:
    working = (ast.Call, ast.BinOp, ast.For, ast.While, ast.Compare, ast.Subscript, ast.UnaryOp, ast.AugAssign)
    return not any(isinstance(each, working) for each in ast.walk(node))


def _binding(parameters: list[Parameter]) -> JsonObject:
    return {"parameters": [[each.name, each.kind] for each in parameters]}


def _summary(study: Study, script: Script, statement: Statement, node: ast.stmt) -> str:
    name = getattr(node, "name", "")
    first = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
    said = describing.about_definition(statement.cell, node, first)
    said = said or describing.mention(name, script.document.prose) or describing.mention(name, study.readme)
    subject = describing.about_document(script.document, None)
    words = " ".join(words_of(name))
    return said or (f"{words[:1].upper()}{words[1:]}. Part of: {subject}" if subject else "")


def _with_globals(own: list[Parameter], needs: LiftedNeeds, script: Script) -> list[Parameter]:
    added = [_global_parameter(name, needs, script) for name in needs.parameters]
    return sorted([*own, *added], key=lambda parameter: parameter.kind == "var_keyword")


def _global_parameter(name: str, needs: LiftedNeeds, script: Script) -> Parameter:
    setters = (each for each in script.statements if name in each.sets and isinstance(each.node, ast.Assign))
    comment = next((describing.comment_beside(each.cell, each.node) for each in setters), "")
    is_settled = name not in needs.required and name not in needs.defaults
    said = f"A global of {script.document.file}" + ("; by default, as it is set there." if is_settled else ".")
    default = [needs.defaults[name]] if name in needs.defaults else []
    return Parameter(
        name=name,
        kind="keyword",
        required=name in needs.required,
        default="".join(map(repr, default)),
        description=_sentences(comment, said),
        takes=[form for value in default for form in literals.forms_of(value)],
        schema={"default": default[0]} if default else {},
    )


def _setting_parameter(setting: Setting, whole: Whole) -> Parameter:
    values = [value for at, value in enumerate(setting.values) if value not in setting.values[:at]]
    description = _sentences(setting.description)
    if setting.name in whole.instead:
        values = [whole.instead[setting.name]]
        description += " Off unless given, since there is no screen to animate."
    schemas = [literals.schema_of(value) for value in values]
    schema = schemas[0] if schemas and schemas.count(schemas[0]) == len(schemas) else {}
    forms = [form for value in values for form in literals.forms_of(value)]
    forms += ["function"] if setting.is_function else []
    if setting.is_file and setting.values:  # as a value, their name would mean a file of the user's
        description += f" If it is left out, the authors' {values[0]} is used."
        values = []
    return Parameter(
        name=setting.name,
        kind="keyword",
        default=repr(values[0]) if len(values) == 1 else "",
        description=description.strip(),
        takes=list(dict.fromkeys(["path", *forms] if setting.is_file else forms)),
        schema=schema | setting.schema | ({"default": values[0]} if len(values) == 1 else {}),
    )
