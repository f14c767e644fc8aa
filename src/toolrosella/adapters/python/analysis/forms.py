"""From the words of an annotation or a documented type to the forms of docs/guest-protocol.md."""

import ast
import re
from collections.abc import Callable
from dataclasses import dataclass, field

from toolrosella import rules
from toolrosella.toolkit.model import Json

ClassForm = Callable[[str], str]  # a class's name or path -> "class:PATH", "enum:PATH" or nothing
UNKNOWN = "object"

_FORMS: dict[str, list[str]] = {
    word: forms for words, forms in rules.values("python_types", "words").items() for word in words.split()
}
# Names that a library's own class must not take over: its `Path` or `Series` is rarely what a docstring means.
_NEVER_A_CLASS = frozenset(
    {"Path", "List", "Dict", "Tuple", "Sequence", "Callable", "Iterable", "Mapping", "Any", "None"}
)
_NOT_A_TYPE = re.compile(r"(?i)[,;(\s]*\b(optional\b(?!\[)|required\b|keyword.only|default(?!dict)).*")
_WRAPPER = re.compile(r"(?:\w+\.)*(Optional|Union|Annotated)\[(.*)\]")
_OF = re.compile(r"(?i)(?:\w+\.)*(list|sequence|iterable|tuple)(?:\[(.*?)(?:, \.\.\.)?\]| of (.*)|\((.*)\))")
_OF_ANYTHING = re.compile(r"(?:\w+\.)*(?:Sequence|Iterable)\[(?:\w+\.)*(?:object|Any|Hashable|_?T)\]")
_SEPARATOR = re.compile(r"[\[({]|[\])}]|,|\||/| or ")
_QUOTED = re.compile(r"""(?<!\w)(['"])([^'"]{0,60})\1""")
_MAX_DEPTH = 4


@dataclass
class TypeWords:
    """UNKNOWN among the forms means that a part of the text was not understood, so other values may do."""

    forms: list[str] = field(default_factory=list)
    choices: list[Json] = field(default_factory=list)


def read_type(text: str, class_form: ClassForm) -> TypeWords:
    declared = TypeWords()
    text = re.sub(r":[a-z:]+:(?=`)|[`~]|\b[CL](?=\{)|ForwardRef", "", text[:600])
    if not text.startswith(("Literal", "{")) or "}" in text:
        text = (
            _NOT_A_TYPE.sub("", text)
            if not _QUOTED.search(text)
            else re.sub(r"(?i),? *\(?(optional|default\b.*)$", "", text)
        )
    _read(text, class_form, declared, 0)
    declared.forms = list(dict.fromkeys(declared.forms))
    return declared


def form_of_default(source: str) -> tuple[list[str], list[Json]]:
    """The forms that a default's source text shows, and [its value] if JSON can hold that."""
    try:
        value = ast.literal_eval(source)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return (["float"] if source in ("inf", "-inf", "nan") else []), []
    if value is None:
        return ["null"], []
    is_plain = isinstance(value, bool | int | float | str) and value not in (float("inf"), float("-inf"))
    name = type(value).__name__
    return ([name] if name in _FORMS else []), ([value] if is_plain else [])


def split_outside_brackets(text: str, separators: tuple[str, ...]) -> list[str]:
    parts, depth, start = [], 0, 0
    blanked = _QUOTED.sub(lambda match: "_" * len(match[0]), text)
    for match in _SEPARATOR.finditer(blanked):
        depth += (match[0] in "[({") - (match[0] in "])}")
        if depth == 0 and match[0] in separators:
            parts.append(text[start : match.start()])
            start = match.end()
    return [part.strip() for part in [*parts, text[start:]] if part.strip()]


def _read(text: str, class_form: ClassForm, declared: TypeWords, depth: int) -> None:
    for part in split_outside_brackets(text, (",", "|", "/", " or ")):
        part = part.removeprefix("or ").strip(" .")
        if depth > _MAX_DEPTH:
            declared.forms.append(UNKNOWN)
        elif wrapper := _WRAPPER.fullmatch(part):
            inner = split_outside_brackets(wrapper[2], (",",))
            _read(", ".join(inner[:1] if wrapper[1] == "Annotated" else inner), class_form, declared, depth + 1)
            if wrapper[1] == "Optional":
                declared.forms.append("null")
        elif braces := re.fullmatch(r"(?:\w+\.)*Literal\[(.*)\]|\{([^:]*)\}", part):
            _read(braces[1] or braces[2] or "", class_form, declared, depth + 1)
        elif literal := re.fullmatch(r"""(['"]).*\1|-?\d+(\.\d+)?""", part):
            forms, values = form_of_default(literal[0])
            declared.forms += forms
            declared.choices += values
        elif not re.match(r"(?i)(shape|size|length|dtype ?=|in )", part):
            declared.forms += _forms_of(part, class_form, depth)


def _forms_of(part: str, class_form: ClassForm, depth: int) -> list[str]:
    if _OF_ANYTHING.fullmatch(part):
        return ["list", "str"]  # text is a sequence too
    if container := _OF.fullmatch(part):
        items = TypeWords()
        _read(container[2] or container[3] or container[4] or "", class_form, items, depth + 1)
        head = "tuple" if container[1].lower() == "tuple" else "list"
        converted = [form for form in items.forms if form not in (UNKNOWN, "null")]
        return [f"{head}:{form}" for form in converted] if len(set(converted)) == 1 else [head]
    if part.startswith("(") and part.endswith(")") and "," in part:
        return ["tuple"]
    words = re.findall(r"[^\W\d][\w.]*", re.split(r"\[| of | with | in |(?<=\w) ?\(", part)[0])
    # The last word that names a type is the noun: "float array", "positive int", "pandas DataFrame".
    for word in reversed(words):
        name = word.rstrip(".").rpartition(".")[2]
        forms = _FORMS.get(name.lower()) or _FORMS.get(name.lower().removesuffix("s"), [])
        is_capital_or_path = name[:1].isupper() or "." in word
        own = class_form(word) if is_capital_or_path and word not in _NEVER_A_CLASS and forms != ["quantity"] else ""
        if own:
            return [own] if "." in word or not forms else [*forms, own]
        if forms:
            is_loose = "like" in words and forms[0] not in ("array", "path", "quantity", "list", "dict")
            return [*forms, UNKNOWN] if is_loose else forms
    return [UNKNOWN]
