"""DeepWiki's view of a public repository. It takes no commit, so it is only ever an untrusted aid to a summary."""

import os
import re

import anyio

from toolrosella.errors import ToolRosellaError
from toolrosella.text import clean
from toolrosella.toolkit.model import SourceInfo

URL = "https://mcp.deepwiki.com/mcp"
SECONDS = 90
MAX_CHARACTERS = 6000
QUESTION = "What does this repository compute? Name its main modules, their roles, and its main functions and classes."
_QUESTION_TOOLS = ("ask_wiki_question", "ask_question")  # the new name, then the old


def deepwiki_view(source: SourceInfo) -> str:
    """Only the repository's name is sent."""
    name = _github_name(source)
    url = os.environ.get("TOOLROSELLA_DEEPWIKI_URL") or URL
    try:
        text, failed = anyio.run(_ask, url, name)
    except Exception as error:  # noqa: BLE001 - the client raises groups of transport, protocol and validation errors
        raise ToolRosellaError(f"DeepWiki did not answer: {clean(repr(_first(error)), 200)}.") from None
    if "Repository not found" in text[:500]:
        raise ToolRosellaError(f"DeepWiki has not indexed {name}.")
    if failed or not text.strip():
        raise ToolRosellaError(f"DeepWiki gave no view of {name}: {clean(text, 200)}")
    return clean(text, MAX_CHARACTERS)


def _github_name(source: SourceInfo) -> str:
    site = re.escape((os.environ.get("TOOLROSELLA_GITHUB_URL") or "https://github.com").rstrip("/"))
    match = re.fullmatch(rf"(?:{site}/|git@github\.com:)?([\w-]+/[\w.-]+?)(?:\.git)?/?(?:@.*)?", source.spec)
    if source.kind != "git" or not match:
        raise ToolRosellaError("DeepWiki covers only repositories on GitHub.")
    return match[1]


async def _ask(url: str, name: str) -> tuple[str, bool]:
    import mcp

    with anyio.fail_after(SECONDS):
        async with mcp.Client(url) as client:
            offered = {tool.name for tool in (await client.list_tools()).tools}
            tool = next((tool for tool in _QUESTION_TOOLS if tool in offered), "read_wiki_structure")
            question = {"question": QUESTION} if tool in _QUESTION_TOOLS else {}
            reply = await client.call_tool(tool, {"repoName": name} | question)
    return "\n".join(part.text for part in reply.content if part.type == "text"), bool(reply.is_error)


def _first(error: BaseException) -> BaseException:
    return _first(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error
