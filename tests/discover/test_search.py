import os
import time

import pytest
from support.github import Repo, fake_github
from support.loopback import Response, serving
from support.manifests import publish_tools, tool
from support.models import MODELS, output, scripted_model

from toolrosella.discover import search_repositories
from toolrosella.discover.github import GitHubError
from toolrosella.errors import UsageError
from toolrosella.llm import Model
from toolrosella.toolkit.store import Store

SITE = "https://github.invalid/"
REPOS = [
    Repo("fans/awesome-survival", "A curated list on survival analysis", 90_000),
    Repo("uni/slides", "Survival analysis lectures", 50_000, files=("week1.pdf",)),
    Repo("lab/lifetimes", "Survival analysis in Python", 2000),
    Repo("lab/hazards", "Survival analysis with hazards", 300),
    Repo("lab/tiny", "Survival analysis, briefly", 3),
    Repo("lab/least", "Survival analysis, barely", 1),
    Repo("bio/aligner", "Sequence alignment", 500),
    Repo("geo/quiet", None, 40, readme="Pick seismic phases.\n\n## Usage"),
]


@pytest.fixture
def github(monkeypatch):
    with fake_github(monkeypatch) as github:
        github.repos = list(REPOS)
        yield github


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "home")


@pytest.fixture
def search(github, store):
    return lambda query, **more: search_repositories(query, store=store, **more)


@pytest.fixture
def script(monkeypatch):
    with scripted_model(monkeypatch) as script:
        yield script


def chosen(found):
    return [[source.removeprefix(SITE) for source in (c.source, *c.alternatives)] for c in found.chosen]


def test_stars_rank_only_what_is_relevant_and_complete(search):
    found = search("a Python library for survival analysis")
    assert chosen(found) == [["lab/lifetimes", "lab/hazards", "lab/tiny"]]
    slides = next(candidate for candidate in found.repositories if candidate.name == "uni/slides")
    assert (slides.structure.code, found.repositories[0].structure.completeness) == (False, 1.0)


def test_a_composite_request_gets_complementary_repositories(search):
    assert [best for best, *_ in chosen(search("sequence alignment, then survival analysis"))] == [
        "lab/lifetimes",
        "bio/aligner",
    ]


def test_too_few_results_broaden_the_search(search, github):
    assert chosen(search("volcanic seismic phases")) == [["geo/quiet"]]
    assert github.searches == [
        "volcanic seismic phases in:name,description,topics",
        "seismic phases in:name,description,topics,readme",
    ]


def test_nothing_found_is_said(search):
    found = search("glacier flow")
    assert (found.chosen, found.notes) == ([], ["No suitable repository was found for: glacier flow"])


@pytest.mark.parametrize(
    ("query", "source", "requests"),
    [
        ("lab/tiny", SITE + "lab/tiny", 0),
        ("Fit it with https://github.com/lab/tiny.git.", SITE + "lab/tiny", 0),
        ("see (github.com/lab/tiny/blob/main/x.py)", SITE + "lab/tiny", 0),
        ("Use pypi:emcee==3.1.6.", "pypi:emcee==3.1.6", 0),
        ("Read from data/trial.csv using lab/tiny, in kJ/mol", SITE + "lab/tiny", 2),
    ],
)
def test_a_name_or_link_skips_the_search(search, github, query, source, requests):
    assert [choice.source for choice in search(query).chosen] == [source]
    assert (len(github.requests), github.searches) == (requests, [])


def test_the_store_comes_first(search, store):
    publish_tools(store, "tiny", [tool("tiny.fit", "Survival analysis of a cohort.")], spec=SITE + "lab/tiny")
    found = search("survival analysis")
    assert [hit["tool"] for hit in found.tools] == ["tiny:fit"]
    assert (found.repositories[0].toolkit, chosen(found)[0][0]) == ("tiny", "lab/tiny")


def test_the_worst_search_fits_the_limits_without_a_token_and_is_cached(search, github):
    github.repos = [Repo(f"o/r{n}", f"alpha{n % 5} beta{n % 5}", n, files=()) for n in range(400)]
    github.repos += [Repo(f"o/s{n}", "", n, readme=f"beta{n % 5}", files=()) for n in range(400, 800)]
    query = ", ".join(f"alpha{n} beta{n}" for n in range(9)) + ' topic:x OR "'
    first = search(query)
    assert len(first.repositories) == 50
    assert len(github.searches) == 10
    assert len(github.requests) - 10 == 24
    assert search(query) == first
    assert len(github.requests) == 34


def test_a_short_rate_limit_and_a_server_error_are_waited_out(search, github):
    refusals = [Response({"message": "secondary rate limit"}, 403, {"retry-after": 0}), Response({}, 503)]
    github.interfere = lambda _: refusals.pop() if refusals else None
    assert chosen(search("survival analysis"))[0][0] == "lab/lifetimes"


@pytest.mark.parametrize("only_with_token", [False, True])
def test_one_repository_s_403_costs_at_most_that_repository(search, github, monkeypatch, only_with_token):
    def policy(request):
        is_refused = "lab/lifetimes" in request.path and ("authorization" in request.headers or not only_with_token)
        return Response({"message": "The organization forbids access via this token."}, 403) if is_refused else None

    monkeypatch.setenv("GITHUB_TOKEN", "stand-in")
    github.interfere = policy
    found = search("survival analysis")
    assert chosen(found)[0][0] == ("lab/lifetimes" if only_with_token else "lab/hazards")
    assert all(each.structure for each in found.repositories)
    assert any("lab/lifetimes was left out" in note for note in found.notes) != only_with_token


def test_lists_of_links_do_not_crowd_out_a_match_in_a_readme(search, github):
    links = "Pick a link: seismic tools, phases of the moon, and all else. " * 20
    github.repos += [Repo(f"fans/list{number}", "Links", 9000, links, ("README.md",)) for number in range(60)]
    assert "geo/quiet" in [each.name for each in search("pick seismic phases").repositories]


def exhausted():
    return Response(
        {"message": "limit"}, 403, {"x-ratelimit-remaining": 0, "x-ratelimit-reset": int(time.time()) + 1800}
    )


def test_a_long_rate_limit_keeps_the_work_done_and_stops_asking(search, github):
    github.interfere = lambda request: exhausted() if request.path.startswith("/repos") else None
    found = search("survival analysis")
    assert "lab/lifetimes" in chosen(found)[0]
    assert "GITHUB_TOKEN" in found.notes[0]
    assert len(github.requests) == 2


@pytest.mark.parametrize(
    ("response", "message", "requests"),
    [
        (exhausted(), "rate limit", 1),
        (Response({}, 429, {"retry-after": 0}), "rate limit", 3),
        (Response({"message": "Forbidden"}, 403), "403", 1),
        (Response("<html>"), "cannot be read", 1),
    ],
)
def test_a_refusal_with_nothing_to_show_is_an_error(search, github, response, message, requests):
    github.interfere = lambda _: response
    with pytest.raises(GitHubError, match=message):
        search("survival analysis")
    assert len(github.requests) == requests


def test_no_network_is_an_error(search, monkeypatch):
    with serving(None) as url:
        monkeypatch.setenv("TOOLROSELLA_GITHUB_API", url)
    with pytest.raises(GitHubError, match="Cannot reach GitHub"):
        search("survival analysis")


def test_old_answers_stand_in_when_github_refuses(search, github, store):
    first = search("survival analysis")
    for entry in (store.root / "searches").iterdir():
        os.utime(entry, (time.time() - 200_000,) * 2)
    github.interfere = lambda _: exhausted()
    again = search("survival analysis")
    assert again.chosen == first.chosen
    assert "Older answers" in again.notes[0]


def test_incomplete_and_ill_named_results(search, github):
    items = [REPOS[2].item(), *(Repo(name, "survival analysis").item() for name in ("-x/y", "a/..", "a/b c"))]
    partial = Response({"incomplete_results": True, "items": items})
    github.interfere = lambda request: partial if request.path.startswith("/search") else None
    found = search("survival analysis")
    assert [candidate.name for candidate in found.repositories] == ["lab/lifetimes"]
    assert "may be missing" in found.notes[0]


def test_a_truncated_tree_proves_nothing_missing(search, github):
    github.repos = [Repo("big/mono", "survival analysis", files=("a.txt",), truncated=True)]
    found = search("survival analysis")
    assert (found.repositories[0].structure.code, chosen(found)) == (None, [["big/mono"]])


def test_a_wrong_token_is_dropped(search, github, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "ghp_wrong")
    github.interfere = lambda request: Response({}, 401) if "authorization" in request.headers else None
    found = search("survival analysis")
    assert found.chosen
    assert "refused the token" in found.notes[0]


@pytest.mark.parametrize("query", [" ", "how do I", "x" * 5000])
def test_a_query_with_nothing_to_search_by(search, query):
    with pytest.raises(UsageError):
        search(query)


def test_a_model_reformulates_and_judges_only_what_was_found(search, github, script):
    def verdict(name, relevance):
        return {"name": name, "relevance": relevance, "covers": [1], "reason": "Because."}

    script.turns = [
        output(needs=[{"task": "Model survival", "topics": ["stroke cohort survival language:Python"]}]),
        output(needs=[{"task": "Model survival", "topics": ["survival OR analysis"]}]),
        output(repositories=[verdict("lab/hazards", 7), verdict("lab/lifetimes", 0.1), verdict("evil/repo", 1)]),
    ]
    found = search("How long do my stroke patients live?", model=Model(MODELS[0]))
    assert found.topics == ["stroke cohort survival", "survival analysis"]
    assert "tried" in script.seen[1].said[0]
    assert chosen(found) == [["lab/hazards", "lab/tiny", "lab/least"]]
    assert (found.repositories[0].judged_by, found.repositories[0].relevance, found.usage["requests"]) == (
        "model",
        1,
        3,
    )


def test_a_failing_model_leaves_keywords(search, script):
    found = search("survival analysis", model=Model(MODELS[0]))
    assert chosen(found)[0][0] == "lab/lifetimes"
    assert "went on by keywords" in found.notes[0]
    assert len(script.seen) == 1
