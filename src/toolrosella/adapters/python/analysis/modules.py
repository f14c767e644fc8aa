"""What a module is for, and above all whether importing it would set it to work."""

import ast
import re
from collections.abc import Iterator

from toolrosella.repository import scan

# Unindented lines that no library has.
_STARTS_A_PROGRAM = re.compile(
    r"\n(?![\s#]|def |class |@|if |import |from )[^\n#'\"]*?"
    r"(?:\.parse_args\(|\bsys\.argv\[|\b(?:raw_)?input\(|\bplt\.show\(|\.mainloop\(|\.exec_\(|\bst\.\w+\(|(?<=\n)main\()"
)
_UNINDENTED_WORK = re.compile(r"\n(?:for |while |with |print\b)")
_UNINDENTED_PRINT = re.compile(r"\nprint\b")
_SETS_UP = re.compile(
    r"(warnings|logging|log(ger)?|sys|os|matplotlib|mpl|sns|atexit|__all__)\..*"
    r"|.*\b(use|seed|manual_seed|rc|update|append|extend|insert|filterwarnings|DEFINE_\w+|set\w*|register\w*)"
)
_READS_OR_RUNS = re.compile(
    r"(.*\.)?(open|read_\w+|load\w*|genfromtxt|imread|urlopen|VideoCapture|Tk|figure|subplots|fit)"
)


def role_of(name: str, file: str, text: str, code: str, *, loose: bool, imported: bool) -> str:
    """One of script, program, private, package and library. `code` is `text` without its long strings.

    A module that others import is meant to be imported, whatever it does then, unless it is plainly a program.
    """
    if not name:
        return "script"
    if name.endswith(".__main__"):
        return "program"
    if file.endswith("/__init__.py"):
        return "private" if "._" in name else "package"
    if (loose or not imported) and _STARTS_A_PROGRAM.search("\n" + code):
        return "script"
    # In a package, tables are often built on import, so only a module that also reports on its work is a script.
    if not imported and (loose or _UNINDENTED_PRINT.search(code)) and _works_on_import(text, code):
        return "script"
    if "._" in name:
        return "private"
    return "program" if re.search(r"argv|parse_args|main\(|cli\(", scan.main_block(code)) else "library"


def _works_on_import(text: str, code: str) -> bool:
    tree = scan.parse_or_none(text)
    if tree is None:
        return bool(_UNINDENTED_WORK.search("\n" + code))
    own = {node.name for node in tree.body if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    return any(_is_work(statement, own) for statement in _run_on_import(tree.body))


def _run_on_import(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    for statement in body:
        if isinstance(statement, ast.If):
            is_guard = any(getattr(node, "id", "") == "__name__" for node in ast.walk(statement.test))
            yield from _run_on_import([] if is_guard else statement.body + statement.orelse)
        elif isinstance(statement, ast.Try):
            yield from _run_on_import(statement.body)
        elif not isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield statement


def _is_work(statement: ast.stmt, own: set[str]) -> bool:
    called = [_dotted(node.func) for node in ast.walk(statement) if isinstance(node, ast.Call)]
    if isinstance(statement, ast.For | ast.While | ast.With):
        return bool(called)
    if isinstance(statement, ast.Assign):
        target = _dotted(statement.targets[0])
        is_constant = target.isupper() and len(target) > 2
        if isinstance(statement.value, ast.Lambda) or is_constant or target.startswith("_"):
            return False
    if any(name in own or _READS_OR_RUNS.fullmatch(name) for name in called):
        return True
    return isinstance(statement, ast.Expr) and not all(map(_SETS_UP.fullmatch, called[:1]))


def _dotted(node: ast.expr) -> str:
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    return ".".join([getattr(node, "id", ""), *reversed(parts)])
