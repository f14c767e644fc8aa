"""Which files are Python 2."""

import ast
import posixpath
import re
import sys
from collections import defaultdict
from collections.abc import Container
from dataclasses import dataclass
from pathlib import PurePosixPath

from toolrosella.adapters.python.environment.names import guess
from toolrosella.adapters.scripts import documents
from toolrosella.repository import scan
from toolrosella.repository.magics import as_python
from toolrosella.repository.notebooks import read_notebook

_OLD_SYNTAX = re.compile(
    r"""(?m)(?:^|:)[ \t]*(?:print(?:[ \t]+[^\s(=,.)]|["'])|exec +[\w"']|except [\w.(), ]+, *\w+ *:|raise [\w.]+ *,)"""
    r"""|<>|\bur["']|\b\d+L\b|[ (=]0\d+\b|`|(?:lambda |def \w+\((?:.*, *)?)\("""
)
_OLD_NAMES = re.compile(
    r"(?m)^[^#\n]*?(?:(?<![\w.])(?:xrange|raw_input|unichr|execfile)\(|\.(?:has_key|itervalues|iterkeys)\("
    r"|^\s*(?:import|from) (?:cPickle|Tkinter|urllib2|c?StringIO|ConfigParser)\b)"
)
_CARES_FOR_BOTH = re.compile(
    r"\bsix\b|version_info|\bxrange *=|raw_input *=|except (ImportError|NameError)|builtins"
    r"|def (xrange|has_key|iter(keys|values))"
)
_NEW_SIGNS = re.compile(
    r"""(?m)\A#!.*python3|\bprint\(.*\b(end|file|sep)=|[ (]f["']|\) *-> *\w|\bsuper\(\)|[\w)] @ \w|\bnonlocal """
)


@dataclass
class CodeFile:
    name: str
    raw: bytes
    text: str
    age: str  # "2" or "3"; "2?" by its names alone, "3?" by its prints alone; "" if the text does not show


def python2_files(files: list[CodeFile], supports_both: bool = False) -> set[str]:
    """Those that Python 3 cannot run, with those that import one. What runs on Python 3 is never among them.

    In a project that `supports_both`, an old name is no sign: only syntax is.
    """
    old = {file.name for file in files if file.age == "2" or (file.age == "2?" and not supports_both)}
    imported = _imported_files(files) if old else {}
    old -= {
        file.name
        for file in files
        if file.age == "2?" and any(file.name in imported[other.name] for other in files if other.age == "3")
    }
    implicit = {file.name for file in files if old and file.age != "3" and _imports_implicitly(file, imported)}
    while (
        more := {name for name, used in imported.items() if used & old}.union(
            *(imported[name] & implicit for name in old)
        )
        - old
    ):
        old |= more
    return old


def age_of(name: str, text: str) -> str:
    return _notebook_age(text) if name.endswith(".ipynb") else _age(text)


def _age(text: str) -> str:
    code = scan.split_strings(text)[0]
    if _OLD_SYNTAX.search(re.sub(r"#.*", "", code)) and scan.parse_or_none(retabbed(text)) is None:
        return "2" if not re.search(r"""[ (]f["']|\) *-> *\w""", code) or re.search(r"print +['\"]", code) else "3"
    if _NEW_SIGNS.search(code) and "print_function" not in code:
        return "3"
    prints_anew = re.search(r"(?m)^\s*print ?\(", code)
    if _OLD_NAMES.search(code) and not _CARES_FOR_BOTH.search(code) and _needs_old_names(text, bool(prints_anew)):
        return "2?"
    if re.match(r"#!.*python2", code) and not prints_anew:
        return "2?"
    return "3?" if prints_anew else "2" if mixes_tabs(text) else ""


def _needs_old_names(text: str, prints_anew: bool) -> bool:
    """An import in a branch has an alternative. Beside new prints, a function that nothing calls is left over."""
    tree = scan.parse_or_none(text)
    if tree is None:
        return True
    called = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    idle = [node for node in tree.body if prints_anew and isinstance(node, ast.FunctionDef) and node.name not in called]
    branches = (node for node in ast.walk(tree) if isinstance(node, ast.Try | ast.If))
    chosen = {each for node in branches for each in ast.walk(node) if isinstance(each, ast.Import | ast.ImportFrom)}
    nodes = (each for node in tree.body if node not in idle for each in ast.walk(node) if each not in chosen)
    used = (
        ast.unparse(node.func) + "(" if isinstance(node, ast.Call) else ast.unparse(node)
        for node in nodes
        if isinstance(node, ast.Call | ast.Import | ast.ImportFrom)
    )
    return any(map(_OLD_NAMES.search, used))


def _imported_files(files: list[CodeFile]) -> dict[str, set[str]]:
    """For each file, those of the repository that are loaded with it."""
    names = {file.name for file in files}
    by_stem: dict[str, list[str]] = defaultdict(list)
    for name in names:
        by_stem[posixpath.basename(name).removesuffix(".py")].append(name)
    found = {}
    for file in files:
        above = [str(parent).removeprefix(".") for parent in PurePosixPath(file.name).parents]
        code = file.text if file.name.endswith(".py") else "\n".join(read_notebook(file.text).code)
        found[file.name] = {
            posixpath.join(folder, "__init__.py")
            for folder in above[:-1]
            if "__name__" not in code and file.name.endswith(".py")
        } & names
        for item in scan.imports(code):
            near = next(filter(None, (_loaded_by(item, folder, names) for folder in above)), set())
            is_elsewhere = not near and len(by_stem.get(item.top, ())) == 1 and not _is_foreign(item.top)
            found[file.name] |= set(by_stem[item.top]) if is_elsewhere else near
    return found


def _imports_implicitly(file: CodeFile, names: Container[str]) -> bool:
    """In a package, only Python 2 finds a module beside the importing one."""
    folder = posixpath.dirname(file.name)
    beside = (f"{folder}/{item.top}.py" for item in scan.imports(file.text) if not _is_foreign(item.top))
    return f"{folder}/__init__.py" in names and "__main__" not in file.text and any(each in names for each in beside)


def _loaded_by(item: scan.Import, folder: str, names: set[str]) -> set[str]:
    parts = [part for part in item.path.split(".") if part]
    stems = (posixpath.join(folder, *parts[:end]) for end in range(1, len(parts) + 1))
    return {stem + ending for stem in stems for ending in (".py", "/__init__.py")} & names


def _is_foreign(module: str) -> bool:
    return module in sys.stdlib_module_names or bool(guess(module))


def _notebook_age(text: str) -> str:
    notebook = read_notebook(text)
    if notebook.kernel:
        return "2" if notebook.kernel == "python2" else "3"
    ages = {_age(as_python(code)) for code in notebook.code}
    return "2" if ages & {"2", "2?"} else "3" if ages - {""} else ""


def mixes_tabs(text: str) -> bool:
    """In a way that Python 3 refuses."""
    has_both = re.search(r"(?m)^ *\t", text) and re.search(r"(?m)^\t* ", text)
    return bool(has_both) and retabbed(text) != text


def retabbed(text: str) -> str:
    """Python 2 read a tab as reaching the next multiple of 8; editors often show 4."""
    if "\t" not in text or scan.parse_or_none(text):
        return text
    for width in (8, 4):
        even = _expanded(text, width)
        if not re.search(r"indent|tabs", documents.syntax_error(even)):
            return even
    return text


def _expanded(text: str, width: int) -> str:
    pattern = r"""(?ms)(\"\"\"|''').*?\1|#[^\n]*|^[ \t]+"""
    return re.sub(pattern, lambda match: match[0].expandtabs(width) if match[0].isspace() else match[0], text)
