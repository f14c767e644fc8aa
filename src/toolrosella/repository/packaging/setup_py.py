"""The arguments that a setup.py gives, as far as literals, variables and `+` tell."""

import ast
import re
from typing import Any

from toolrosella.repository.scan import parse_or_none

_MOST_ITEMS = 20_000  # of a text or list, so that variables which name each other cannot multiply the work
# No other call or dictionary has these keys, so they count wherever they stand.
_UNMISTAKABLE = ("install_requires", "setup_requires", "python_requires", "extras_require", "tests_require")


def setup_arguments(text: str) -> dict[str, Any]:
    """Each value is a text, a list of texts, a dictionary of those, or None if it is computed."""
    tree = parse_or_none(text)
    if tree is None:  # Python 2, most likely
        named = re.findall(r"""\b(name|version|description|license)\s*=\s*['"]([^'"\n]+)['"]""", text)
        required = re.search(r"install_requires\s*=\s*[\[(]([^\])]*)", text)
        return dict(named[::-1], install_requires=re.findall(r"""['"]([^'"]+)['"]""", required[1] if required else ""))
    values = _Values(tree)
    try:
        return {key: values.of(value) for node in ast.walk(tree) for key, value in _keywords(node).items()}
    except RecursionError:
        return {}


def _keywords(node: ast.AST) -> dict[str, ast.expr]:
    if isinstance(node, ast.Dict):
        pairs = zip(node.keys, node.values, strict=True)
        found, called = {str(key.value): value for key, value in pairs if isinstance(key, ast.Constant)}, "dict"
    elif isinstance(node, ast.Call):
        found = {each.arg: each.value for each in node.keywords if each.arg}
        called = getattr(node.func, "id", None) or getattr(node.func, "attr", "")
    else:
        return {}
    describes_a_project = "name" in found and found.keys() & {"author", "packages", "description"}
    if called == "setup" or (called == "dict" and describes_a_project):
        return found
    return {key: found[key] for key in _UNMISTAKABLE if key in found}


class _Values:
    def __init__(self, tree: ast.AST) -> None:
        self._assigned: dict[str, ast.expr] = {}
        self._known: dict[str, Any] = {}
        for node in ast.walk(tree):
            if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
                self._assigned.setdefault(node.targets[0].id, node.value)

    def of(self, node: ast.expr | None) -> Any:
        match node:
            case ast.Constant(value=str(text)):
                return text
            case ast.Name(id=name):
                if name not in self._known:
                    self._known[name] = None  # in case it names itself
                    self._known[name] = self.of(self._assigned.get(name))
                return self._known[name]
            case ast.List() | ast.Tuple() | ast.Set():
                return [item for item in map(self.of, node.elts) if isinstance(item, str)]
            case ast.Dict():
                pairs = zip(map(self.of, node.keys), map(self.of, node.values), strict=True)
                return {key: value for key, value in pairs if isinstance(key, str) and not isinstance(value, dict)}
            case ast.Call() if ast.unparse(node.func).endswith(("find_packages", "find_namespace_packages")):
                return next((self.of(each.value) for each in node.keywords if each.arg == "include"), None)
            case ast.BinOp(op=ast.Add()):
                return _added(self.of(node.left), self.of(node.right))
        return None


def _added(left: Any, right: Any) -> Any:
    """A part of a list is worth having, but a part of a text would be another name."""
    if isinstance(left, str) and isinstance(right, str):
        return (left + right)[:_MOST_ITEMS]
    return [item for side in (left, right) if isinstance(side, list) for item in side][:_MOST_ITEMS] or None
