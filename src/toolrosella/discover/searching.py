"""The search itself: topics, candidates, assessment, a broader second try, and the choice."""

from contextlib import closing, suppress
from itertools import zip_longest

from toolrosella.discover import assess, topics
from toolrosella.discover.github import Forbidden, GitHub, GitHubError
from toolrosella.discover.named import named_sources
from toolrosella.discover.results import Assessment, Choice, Need, Search
from toolrosella.errors import ToolRosellaError, UsageError
from toolrosella.llm import Model, ModelError, choose_model
from toolrosella.progress import Progress, quiet
from toolrosella.search import find_tools
from toolrosella.search.words import MAX_QUERY_CHARACTERS
from toolrosella.toolkit.store import Store

TOP_K = 50
# With no token GitHub allows 60 requests an hour, and looking into a repository takes two.
LOOKS_A_ROUND = 6
LOOKS_WITH_TOKEN = 15
STORE_COVERAGE = 0.5


def search(query: str, *, model: str | None = None, store: Store | None = None, progress: Progress = quiet) -> Search:
    """Tools in the store, then repositories on GitHub, that fit a request. With no model it goes by keywords."""
    return search_repositories(query, model=choose_model(model), store=store, progress=progress)


def search_repositories(
    query: str, *, model: Model | None = None, store: Store | None = None, progress: Progress = quiet
) -> Search:
    """Trouble along the way goes into `notes`. Raises GitHubError only if that leaves nothing to show."""
    query = query.strip().encode(errors="replace").decode()
    if not query or len(query) > MAX_QUERY_CHARACTERS:
        raise UsageError(f"A query needs 1 to {MAX_QUERY_CHARACTERS} characters.", "Say what the code should do.")
    store = store or Store.default()
    hits = find_tools(query, 5, store=store, progress=progress)
    search = Search(query=query, tools=[hit.as_json() for hit in hits if hit.coverage >= STORE_COVERAGE])
    with closing(GitHub(store.root / "searches", progress)) as github:
        if named := named_sources(query, github):
            search.chosen = [Choice(tasks=[query], source=source) for source in named]
        else:
            _Searcher(search, github, model, store, progress).run()
    search.notes = list(dict.fromkeys(search.notes + github.notes))
    search.usage = model.usage if model else {}
    return search


class _Searcher:
    def __init__(self, search: Search, github: GitHub, model: Model | None, store: Store, progress: Progress) -> None:
        self._search = search
        self._github = github
        self._model = model
        self._store = store
        self._progress = progress
        self._found: dict[str, Assessment] = {}
        self._forbidden: set[str] = set()
        self._readmes: dict[str, str] = {}
        self._failure: GitHubError | None = None

    def run(self) -> None:
        search = self._search
        needs = self._needs_by_model() or topics.needs_by_keywords(search.query)
        if not needs:
            raise UsageError("The query has no words to search by.", "Name the method or the field.")
        self._round(needs, in_readme=False)
        if self._too_few(needs) and not self._failure:
            self._progress("search", "too few are relevant, so searching more broadly")
            self._round(self._broader(needs), in_readme=True)
        if self._failure and not self._found and not search.tools:
            raise self._failure
        search.repositories = assess.ranked(list(self._found.values()))[:TOP_K]
        search.chosen = assess.choose(needs, search.repositories)
        met = {task for choice in search.chosen for task in choice.tasks}
        search.notes += [f"No suitable repository was found for: {n.task}" for n in needs if n.task not in met]

    def _needs_by_model(self) -> list[Need]:
        try:
            return topics.needs_by_model(self._model, self._search.query, self._search.topics) if self._model else []
        except ModelError as error:
            self._without_model(error)
            return []

    def _broader(self, needs: list[Need]) -> list[Need]:
        """The needs keep their places, since candidates refer to them by number."""
        proposed = self._needs_by_model()
        if len(needs) == 1 and proposed:
            return [Need(needs[0].task, [topic for need in proposed for topic in need.topics])]
        return proposed if len(proposed) == len(needs) else topics.broader(needs)

    def _round(self, needs: list[Need], *, in_readme: bool) -> None:
        self._gather(needs, in_readme)
        fresh = [candidate for candidate in self._found.values() if candidate.structure is None]
        for candidate in fresh:
            candidate.toolkit = self._toolkit_of(candidate)
            assess.judge_by_keywords(candidate, needs, "")
        best = _best_for_each(needs, fresh, LOOKS_WITH_TOKEN if self._github.token else LOOKS_A_ROUND)
        for candidate in best:
            self._look_into(candidate, needs)
        best = [candidate for candidate in best if candidate.name in self._found]
        if self._model and best:
            self._progress("search", f"asking {self._model.name} about {len(best)} repositories")
            try:
                assess.judge_by_model(self._model, needs, best, self._readmes)
            except ModelError as error:
                self._without_model(error)

    def _gather(self, needs: list[Need], in_readme: bool) -> None:
        """Topics take turns, so that a popular field does not crowd a small one out of the top K."""
        lists = []
        for topic in dict.fromkeys(topic for need in needs for topic in need.topics):
            self._progress("search", f"GitHub: {topic}")
            self._search.topics += [] if topic in self._search.topics else [topic]
            try:
                lists.append(self._github.search(topic, in_readme=in_readme))
            except GitHubError as error:
                self._failed(error)
        items = {item.full_name: item for turn in zip_longest(*lists) for item in turn if item}
        known = self._found.keys() | self._forbidden
        fresh = [assess.describe(item) for name, item in items.items() if name not in known][:TOP_K]
        self._found |= {candidate.name: candidate for candidate in fresh}

    def _look_into(self, candidate: Assessment, needs: list[Need]) -> None:
        self._progress("search", f"reading {candidate.name}")
        try:
            readme = self._readmes[candidate.name] = self._github.readme(candidate.name)
            assess.judge_by_keywords(candidate, needs, readme)
            candidate.structure = assess.structure_of(candidate, self._github.tree(candidate.name), readme)
        except Forbidden as error:
            del self._found[candidate.name]
            self._forbidden.add(candidate.name)
            self._search.notes.append(f"{candidate.name} was left out. {error}")
        except GitHubError as error:
            self._failed(error)

    def _too_few(self, needs: list[Need]) -> bool:
        suitable = [found for found in self._found.values() if found.structure and assess.is_suitable(found)]
        return any(sum(index in candidate.covers for candidate in suitable) < 2 for index in range(len(needs)))

    def _toolkit_of(self, candidate: Assessment) -> str:
        name = candidate.name.partition("/")[2]
        with suppress(ToolRosellaError):
            toolkit = self._store.find(name)
            spec = toolkit.manifest.asked_for.spec.lower() if toolkit else ""
            if spec.partition("@")[0].removesuffix(".git") in (candidate.name.lower(), candidate.source.lower()):
                return name
        return ""

    def _failed(self, error: GitHubError) -> None:
        self._failure = error
        self._search.notes.append(f"The search is incomplete. {error}")

    def _without_model(self, error: ModelError) -> None:
        self._model = None
        self._search.notes.append(f"{error} The search went on by keywords.")


def _best_for_each(needs: list[Need], candidates: list[Assessment], count: int) -> list[Assessment]:
    """Needs take turns to pick. Stars break ties between candidates whose labels say nothing."""
    best_first = assess.ranked(sorted(candidates, key=lambda candidate: -candidate.stars))
    by_need = [[candidate for candidate in best_first if index in candidate.covers] for index in range(len(needs))]
    picks = [candidate for turn in zip_longest(*by_need) for candidate in turn if candidate] + best_first
    return list({candidate.name: candidate for candidate in picks}.values())[:count]
