"""Which arguments name files, as far as their names and help tell."""

import re

from msgspec.structs import replace

from toolrosella.evidence.program import Argument, Role
from toolrosella.repository.names import names_an_output, plain_words

_FILE_NAME = re.compile(r"[\w./+~-]*[\w)]\.(?:[A-Za-z][A-Za-z0-9]{0,7}|2bit)")
_FILE_WORDS = frozenset(
    {"file", "files", "filename", "filenames", "fname", "path", "filepath", "dir", "directory", "folder", "infile"}
)
# With one of these beside it, "output" describes the result and does not name it.
_NOT_A_NAME = frozenset(
    {"format", "fmt", "type", "mode", "style", "level", "order", "group", "groups", "suffix", "ext", "extension"}
    | {"sep", "separator", "delimiter", "encoding", "columns", "fields", "size", "width", "units", "pattern"}
)
_FILLER = _FILE_WORDS | {"name", "prefix", "base", "basename", "to", "as"}
_WRITTEN = re.compile(r"\b(?:output|generated|save[sd]?|writ(?:e|es|ten)|created?|results?|log|summary)\b", re.I)
_OUTPUT_HELP = re.compile(
    r"(?:(?:the|an?|path|name|of|to|for|optional)\W+)*output (?:\S+ )?(?:file|dir|fold|path)", re.I
)
_WRITES_TO = re.compile(r"(?:write|save|dump|output)\b[^.;]* (?:to|into) (?:the |this |an? )?<?file", re.I)
_INPUT_HELP = re.compile(r"(?:(?:the|an?|path|name|of|to|optional)\W+)*input (?:\S+ ){0,3}file", re.I)


def looks_like_file(text: str) -> bool:
    return _FILE_NAME.fullmatch(text) is not None


def with_role(argument: Argument) -> Argument:
    if argument.role or argument.count == 0 or argument.choices or argument.type not in ("", "string"):
        return argument
    return replace(argument, role=_role(argument))


def _role(argument: Argument) -> Role:
    """No role is the safe answer: a value that names an existing file is found all the same."""
    own = plain_words(argument.name)
    words = {*own, *plain_words(argument.metavar), *plain_words(argument.variable)}
    if words & _NOT_A_NAME:
        return ""
    shown_as_file = any(looks_like_file(part.strip("<>[]")) for part in argument.metavar.split("|"))
    is_file = shown_as_file or bool(words & _FILE_WORDS)
    marked = {word for word in words if names_an_output(word)}
    if (marked and (is_file or set(own) <= marked | _FILLER)) or _OUTPUT_HELP.match(argument.help):
        return "output"
    if argument.flags and is_file and _WRITES_TO.match(argument.help):
        return "output"
    if (
        own in (["input"], ["inputs"], ["in"])
        or _INPUT_HELP.match(argument.help)
        or (is_file and words & {"in", "input", "infile"})
    ):
        return "input"
    if marked or _WRITTEN.search(" ".join([*words, argument.help])):
        return ""
    return "input" if is_file else ""
