"""Stand-ins for GitHub's REST API and DeepWiki's MCP server, in their documented wire formats."""

import json
import re
from contextlib import contextmanager
from dataclasses import dataclass, field

from support.loopback import Response, serving

COMPLETE = ("pyproject.toml", "src/lib/core.py", "tests/test_core.py", "LICENSE")


@dataclass
class Repo:
    name: str
    description: str | None
    stars: int = 10
    readme: str = "## Install\n\npip install it"
    files: tuple = COMPLETE
    truncated: bool = False

    def item(self):
        return {
            "full_name": self.name,
            "clone_url": "https://elsewhere.invalid/not-to-be-used.git",
            "description": self.description,
            "stargazers_count": self.stars,
            "language": None,
            "license": None,
            "archived": False,
        }


@dataclass
class FakeGitHub:
    repos: list = field(default_factory=list)
    requests: list = field(default_factory=list)
    interfere: object = None  # a function of the request that may give a Response of its own

    @property
    def searches(self):
        return [request.query["q"] for request in self.requests if request.path == "/search/repositories"]

    def __call__(self, request):
        self.requests.append(request)
        if "user-agent" not in request.headers:
            return Response({"message": "Please make sure your request has a User-Agent header"}, 403)
        if response := self.interfere and self.interfere(request):
            return response
        if request.path == "/search/repositories":
            return self._search(request.query)
        match = re.fullmatch(r"/repos/([^/]+/[^/]+)(/readme|/git/trees/.+)?", request.path)
        repo = next((repo for repo in self.repos if match and repo.name == match[1]), None)
        if not repo:
            return Response({"message": "Not Found"}, 404)
        if match[2] == "/readme":
            assert request.headers["accept"] == "application/vnd.github.raw+json"
            return Response(repo.readme) if repo.readme else Response({"message": "Not Found"}, 404)
        tree = [{"path": path, "mode": "100644", "type": "blob", "sha": "0" * 40} for path in repo.files]
        return Response({"sha": "0" * 40, "tree": tree, "truncated": repo.truncated} if match[2] else repo.item())

    def _search(self, query):
        text, _, fields = query["q"].rpartition(" in:")
        if len(text) > 256 or re.search(r":|\b(AND|OR|NOT)\b", text):
            return Response({"message": "Validation Failed", "errors": [{"code": "invalid"}]}, 422)

        def matches(repo):
            searched = f"{repo.name} {repo.description} {repo.readme if 'readme' in fields else ''}".lower()
            return all(word in searched for word in text.split())

        found = sorted(filter(matches, self.repos), key=lambda repo: -repo.stars)
        if "sort" not in query:  # the best match first
            found.sort(key=lambda repo: len(repo.readme))
        items = [repo.item() for repo in found[: int(query["per_page"])]]
        return Response({"total_count": len(found), "incomplete_results": False, "items": items})


@contextmanager
def fake_github(monkeypatch, clone_from="https://github.invalid"):
    github = FakeGitHub()
    with serving(github) as url:
        monkeypatch.setenv("TOOLROSELLA_GITHUB_API", url)
        monkeypatch.setenv("TOOLROSELLA_GITHUB_URL", clone_from)
        monkeypatch.delenv("GITHUB_TOKEN", raising=False)
        monkeypatch.delenv("GH_TOKEN", raising=False)
        yield github


@contextmanager
def fake_deepwiki(monkeypatch, views, tool="ask_wiki_question"):
    """It speaks revision 2025-06-18 with no session, in event streams. Yields the calls that it got."""
    calls = []

    def result(method, params):
        if method == "initialize":
            about = {"name": "DeepWiki", "version": "1"}
            return {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about}
        if method == "tools/list":
            return {
                "tools": [{"name": name, "inputSchema": {"type": "object"}} for name in ("read_wiki_structure", tool)]
            }
        if method == "tools/call":
            calls.append(params)
            text = views.get(params["arguments"]["repoName"], "Error processing question: Repository not found.")
            return {"content": [{"type": "text", "text": text}], "structuredContent": {"result": text}}
        return None

    def answer(request):
        if request.method != "POST" or "id" not in request.body:
            return Response("", 202 if request.method == "POST" else 405)
        found = result(request.body["method"], request.body.get("params"))
        outcome = {"result": found} if found else {"error": {"code": -32601, "message": "Method not found"}}
        message = json.dumps({"jsonrpc": "2.0", "id": request.body["id"]} | outcome)
        return Response(f"event: message\ndata: {message}\n\n", headers={"content-type": "text/event-stream"})

    with serving(answer) as url:
        monkeypatch.setenv("TOOLROSELLA_DEEPWIKI_URL", f"{url}/mcp")
        yield calls
