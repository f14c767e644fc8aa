"""What a docstring says of a callable and its parameters.

One tolerant reader serves NumPy, Google, Sphinx and Epydoc style and plain lists, because research code mixes them and
bends each (`x: float`, underlines of `=`, Greek names), and the strict parsers drop what they do not expect.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass, field

_PARAMETERS = r"(?:(?:other|optional|required|keyword|input|additional) )?(?:param(?:eter)?s?|arg(?:ument)?s?|inputs?)"
_PARAMETERS += r"|kwargs|keywords|options"
_RETURNS = r"returns?|yields?|outputs?"
_OTHERS = r"examples?|notes?|raises|references?|see also|attributes|warnings?|usage|methods|todo"
_HEADING = re.compile(rf"(?i)\s*[*:#]*\s?(?:({_PARAMETERS})|({_RETURNS})|{_OTHERS})[*:\s]*")
_UNDERLINE = re.compile(r"\s*([-=~^])\1{2,}\s*")
_FIELD = re.compile(r"\s*[:@](\w+)(?: +([^:]*?(?::\w+:`[^`]*`[^:]*?)*))? *:(?!`)\s*(.*)")
_NAME = r"[\\*`]*[^\W\d]\w*[*`]*"
_ITEM = re.compile(
    rf"\s*(?:[-*+o] +)?(?P<names>{_NAME}(?: *, *{_NAME})*) *(?:\((?P<type>.*?)\)(?= *(?:[-:–]|$)))?"  # noqa: RUF001
    r"(?:(?P<mark> *:| +[-–—]+ | *= ) *(?P<rest>.*))?"  # noqa: RUF001
)
_PARAMETER_FIELDS = frozenset({"param", "parameter", "arg", "argument", "keyword", "key", "kwarg"})
_LOOSE_FIELD = re.compile(rf"\s*[:@](?:{'|'.join(_PARAMETER_FIELDS)}|return|rtype|raise)")  # its colon may be missing
_ROLE = re.compile(r":[a-z:]+:`([^`<]*?)(?:\s*<[^`>]*>)?`|\b[CLIBM]\{([^{}]*)\}")
_QUOTED_PATH = re.compile(r"~(?:\w*\.)+(?=\w)|(?<!\S)~(?=[A-Za-z_]{2})")
_NOISE = re.compile(r"(?<=\w\])_(?!\w)|`+_?|\*\*(?=\w[^*]*\*\*)|(?<=\w)\*\*(?!\w|[(-])|\s*<https?://[^>]*>")
_NOT_PROSE = re.compile(r"\s*(>>>|\.\. |[:@]\w+.*:|```|[\w.]+\(.*\)( *->.*)?$|[-=~]{3,})")

# A note that begins "Using ... with" or "The ... argument" is about one way to call it.
_GENERATED = re.compile(r"^\w+\( ?\(.*\) -> [\w.]+ :$|\*Overload \d+:\*|^\s*\|$")  # by Boost.Python and SWIG
_DEPRECATED = re.compile(
    r"(?im)\A(?!\.\. ).{0,80}\b(deprecated|obsolete)\b"
    r"|^\.\. deprecated::(?!.*\s+(passing\b|(using|calling)\b.*\bwith\b|the \S+ (argument|parameter|keyword|flag)\b))"
)
_DIRECTIVE = re.compile(r"(?m)^( *)\.\. (deprecated|version(added|changed))::.*\n(\n*\1 +\S.*\n?)*")


@dataclass
class Documented:
    type: str = ""
    description: str = ""


@dataclass
class Docstring:
    summary: str = ""
    parameters: dict[str, Documented] = field(default_factory=dict)
    returns: str = ""
    deprecated: bool = False


def parse_docstring(text: str, names: Collection[str] = ()) -> Docstring:
    """`names` are the parameters known to exist, which are recognised even outside any section."""
    parsed = Docstring(deprecated=bool(_DEPRECATED.search(text)))
    for index, (kind, underlined, lines) in enumerate(_sections(_DIRECTIVE.sub("", text).split("\n"))):
        if index == 0 or not parsed.summary and index == 1 and kind == "other" and underlined:  # noqa: RUF021
            parsed.summary = _summary(lines, names)
        for head, body in _items(lines) if kind != "skip" else ():
            if match := _FIELD.fullmatch(head):
                _read_field(parsed, match[1], match[2] or "", " ".join([match[3], *body]))
            elif kind == "returns":
                parsed.returns = "; ".join(filter(None, (parsed.returns, _returned(head, body))))
            elif kind == "parameters":
                _read_item(parsed, head, body, underlined, None)
            else:
                _read_loose(parsed, [head, *body], names)
    return parsed


def plain(text: str) -> str:
    """One line, without reST's and Epydoc's markup."""
    if "`" in text or "{" in text or "_" in text or "*" in text:
        text = _NOISE.sub("", _QUOTED_PATH.sub("", _ROLE.sub(lambda match: match[1] or match[2] or "", text)))
    return " ".join(text.split())


def _sections(lines: list[str]) -> list[tuple[str, bool, list[str]]]:
    """(kind, whether its heading is underlined, its lines)"""
    sections: list[tuple[str, bool, list[str]]] = [("other", False, [])]
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        if _UNDERLINE.fullmatch(line):
            continue
        underlined = bool(line.strip()) and bool(_UNDERLINE.fullmatch(following)) and len(line) < 40
        heading = _HEADING.fullmatch(line) if len(line) < 40 else None
        # Under an underlined heading, `args :` is a parameter and `options` may be one.
        is_item = sections[-1][:2] == ("parameters", True) and line.strip()[:1].islower()
        if heading and (underlined or (not is_item and (":" in line or line.strip(" *#")[:1].isupper()))):
            kind = "parameters" if heading[1] else "returns" if heading[2] else "skip"
            sections.append((kind if underlined or kind != "skip" else "aside", underlined, []))
        elif underlined:
            sections.append(("other", True, []))
        else:
            sections[-1][2].append(line)
    return sections


def _items(lines: list[str]) -> list[tuple[str, list[str]]]:
    """Each line, with the more deeply indented ones that follow it."""
    items: list[tuple[str, list[str]]] = []
    depth = 0
    for line in lines:
        if stripped := line.lstrip():
            indent = len(line) - len(stripped)
            if items and indent > depth and not _FIELD.match(line):
                items[-1][1].append(line)
            else:
                items.append((stripped.rstrip(), []))
                depth = indent
    return items


def _summary(lines: list[str], names: Collection[str]) -> str:
    """The first paragraph of prose, and the second too where the first is only a title."""
    paragraphs: list[list[str]] = [[]]
    for line in (_GENERATED.sub("", line) for line in lines[:40]):
        if line.strip() == "C++ signature :":
            break
        item = _ITEM.fullmatch(line)
        is_field = _LOOSE_FIELD.match(line)
        if line.lstrip().startswith(">>>") or is_field or (item and item["mark"] and item["names"] in names):
            break
        if not line.strip():
            paragraphs.append([])
        else:
            paragraphs[-1].append(line)
    prose = [plain(" ".join(each)) for each in paragraphs if each and not _NOT_PROSE.match(each[0])]
    prose = [text for text in prose if not re.fullmatch(r"[\w.]+\(.*\)( *->.*)?", text)]
    if len(prose) > 1 and len(prose[0]) < 40 and not prose[1].endswith(":"):
        return f"{prose[0].rstrip('.:')}{':' if prose[1].startswith(('* ', '- ')) else '.'} {prose[1]}"
    return prose[0] if prose else ""


def _read_field(parsed: Docstring, name: str, words: str, text: str) -> None:
    *declared, parameter = words.split() or [""]
    parameter = parameter.strip("\\*")
    if name in ("return", "returns"):
        parsed.returns = plain(text)
    elif name == "rtype":
        parsed.returns = parsed.returns or plain(text)
    elif parameter.isidentifier() and name == "type":
        parsed.parameters.setdefault(parameter, Documented()).type = " ".join(text.split())
    elif parameter.isidentifier() and name in _PARAMETER_FIELDS:
        known = parsed.parameters.setdefault(parameter, Documented())
        known.type, known.description = " ".join(declared) or known.type, plain(text)


def _read_item(parsed: Docstring, head: str, body: list[str], underlined: bool, only: Collection[str] | None) -> None:
    item = _ITEM.fullmatch(head)
    if not item or not (item["mark"] or item["type"] or body):
        return
    declared, rest = item["type"] or "", item["rest"] or ""
    is_numpy_style = underlined or item["mark"] == " :"
    if is_numpy_style and not declared and ":" in (item["mark"] or "") and (body or _is_short_type(rest)):
        declared, rest = rest, ""
        while body and declared.endswith((",", "\\", " or")):
            declared, body = declared.rstrip("\\") + " " + body[0].strip(), body[1:]
    for name in re.findall(r"\w+", item["names"]):
        if only is None or name in only:
            parsed.parameters.setdefault(name, Documented(declared, plain(" ".join([rest, *body]))))


def _read_loose(parsed: Docstring, lines: list[str], names: Collection[str]) -> None:
    for head, body in [(lines[0], lines[1:]), *_items(lines[1:])]:
        item = _ITEM.fullmatch(head)
        if item and item["mark"] and "=" not in item["mark"]:
            _read_item(parsed, head, body, False, names)


def _is_short_type(text: str) -> bool:
    return len(text.split()) <= 3 or bool(re.match(r"[{`]|\w+(,| or )", text))


def _returned(head: str, body: list[str]) -> str:
    description = plain(" ".join(body))
    name = plain(head)
    return (
        f"{name.replace(' : ', ' (', 1) + ')' if ' : ' in name else name.rstrip(':')}: {description}"
        if description
        else name
    )
