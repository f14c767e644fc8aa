"""A Javadoc comment as plain text."""

import html
import re
from dataclasses import dataclass, field


@dataclass
class Javadoc:
    text: str = ""
    returns: str = ""
    parameters: dict[str, str] = field(default_factory=dict)

    @property
    def summary(self) -> str:
        return self.text.partition("\n\n")[0]


def read_javadoc(comment: str) -> Javadoc:
    body, *tags = re.split(r"(?m)^\s*@(?=\w)", comment[:20_000])
    found = Javadoc(_plain(body))
    for tag in tags:
        name, subject, rest = (*tag.split(None, 2), "", "")[:3]
        if name == "param":
            found.parameters[subject] = " ".join(_plain(rest).split())
        elif name == "return":
            found.returns = " ".join(_plain(f"{subject} {rest}").split())
    return found


def _plain(text: str) -> str:
    text = re.sub(
        r"\{@link\w*\s+([^\s(}]+)(?:\([^)}]*\))?\s*([^}]*)\}",
        lambda link: link[2] or link[1].replace("#", ".").lstrip("."),
        text,
    )
    text = re.sub(r"\{@\w+\s*((?:[^{}]|\{[^{}]*\})*)\}", lambda code: html.escape(code[1]), text)
    text = re.sub(r"(?i)</?(?:p|pre|ul|ol|table|h\d)>|<(?:li|tr|br/?)>", "\n\n", text)
    text = html.unescape(re.sub(r"</?[A-Za-z][^<>]*>", "", re.sub(r"(?i)<sup>", "^", text)))
    paragraphs = (" ".join(paragraph.split()) for paragraph in re.split(r"\n\s*\n", text))
    return "\n\n".join(filter(None, paragraphs))
