"""A man page's source as the help text that it stands for."""

import re
import shlex

_ESCAPE = re.compile(r"\\(?:f(?:\[\w*\]|\(..|.)|s[+-]?\d|\*?\(..|\*?\[[^\]]*\]|\*.|[&|^,/c%:])")
_HARD_SPACE = "\xa0"
_FONTS = frozenset({"B", "I", "SM", "SB"})
_ALTERNATING = frozenset({"BR", "BI", "IB", "IR", "RB", "RI"})
_BREAKS = frozenset({"PP", "P", "LP", "sp"})


def manual_as_help(roff: str) -> str:
    """The summary, the synopsis and the tagged paragraphs of a page in the `man` macros."""
    sections = _sections(roff)
    summary = " ".join(sections.get("NAME", [])).partition(" - ")[2]
    synopsis = " ".join(sections.get("SYNOPSIS", [])).strip().split("\n")[0]
    lines = [summary.strip(), "", f"Usage: {synopsis}" if synopsis else "", ""]
    for title, parts in sections.items():
        paragraphs = [paragraph.strip() for paragraph in " ".join(parts).split("\n")]
        if "COMMAND" in title:
            lines += ["Commands:", *(f"  {text}" for text in paragraphs if "\t" in text)]
        elif "OPTION" in title or title == "DESCRIPTION":
            lines += ["Options:", *(f"  {text}" for text in paragraphs if text.startswith("-"))]
    return "\n".join(lines).replace("\t", "   ")


def _sections(roff: str) -> dict[str, list[str]]:
    """Running text by section. A line break ends a paragraph, and a tab ends its tag."""
    sections: dict[str, list[str]] = {}
    parts: list[str] = []
    tagged = False
    for line in roff.splitlines():
        macro, text = _request(line)
        if macro == "SH":
            parts = sections.setdefault(text.upper(), [])
        elif macro == "IP":
            parts += ["\n", text, "\t"]
        elif macro == "TP" or macro in _BREAKS or (macro == "br" and parts):
            parts.append("\n")
            tagged = macro == "TP"
        elif macro == "RS":
            parts.append("\t")
        elif text and (not macro or macro in _FONTS | _ALTERNATING):
            parts += [text, "\t"] if tagged else [text]
            tagged = False
    return sections


def _request(line: str) -> tuple[str, str]:
    line = _ESCAPE.sub("", line).replace("\\-", "-").replace("\\ ", _HARD_SPACE).replace("\\e", "\\")
    if not line.startswith((".", "'")):
        return "", line.strip().replace(_HARD_SPACE, " ")
    macro, _, rest = line[1:].strip().partition(" ")
    try:
        words = shlex.split(rest)
    except ValueError:
        words = rest.split()
    if macro == "IP":
        words = words[:1]
    return macro or "comment", ("" if macro in _ALTERNATING else " ").join(words).replace(_HARD_SPACE, " ")
