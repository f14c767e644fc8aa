"""Repositories that a request names outright, which need no search."""

import re
from contextlib import suppress

from toolrosella.discover.github import FULL_NAME, GitHub, GitHubError, clone_url

_LINK = re.compile(rf"(?<![\w.-])(?:www\.)?github\.com[/:]({FULL_NAME.pattern})(@[\w./-]*\w)?", re.IGNORECASE)
_OTHER_SOURCE = re.compile(
    r"\b(?:pypi|conda):[A-Za-z0-9](?:[\w.-]*\w)?(?:==[\w.]*\w)?|\bhttps://(?:gitlab|codeberg|bitbucket)\.\w+/[\w./-]*\w"
)
_INTRODUCED = re.compile(rf"(?:`|\b(?:use|using|with|from|via|repo|repository)\s+)({FULL_NAME.pattern})(?![\w/])", re.I)


def named_sources(query: str, github: GitHub) -> list[str]:
    """In prose `owner/repo` looks like `kJ/mol` or `data/trial.csv`, so there GitHub must confirm it."""
    if FULL_NAME.fullmatch(query):
        return [clone_url(_bare(query))]
    sources = [clone_url(_bare(name)) + ref for name, ref in _LINK.findall(query)] + _OTHER_SOURCE.findall(query)
    if not sources:
        with suppress(GitHubError):
            names = map(_bare, _INTRODUCED.findall(query)[:3])
            sources = [clone_url(name) for name in names if github.exists(name)]
    return list(dict.fromkeys(sources))


def _bare(name: str) -> str:
    return name.rstrip(".").removesuffix(".git")
