import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.manifests import publish_tools, tool

from toolrosella.errors import ToolRosellaError
from toolrosella.search import SearchTable, find_tools
from toolrosella.search.stored import FILE_NAME
from toolrosella.toolkit.store import Store

TOOLS = [
    tool("chem.Reaction.balance", "Balance a chemical equation."),
    tool("chem.molar_mass", "Molar mass of a compound.", aliases=["chem.core.molar_mass"]),
    tool("stats.KaplanMeierFitter", "Estimate a survival function.", context="median lifetime of patients"),
    tool("stats.normalize", "Scale by the nearest neighbor, after Schrödinger."),
    tool("stats.broken", "Balance nothing.", status="failed"),
]


def among(tools, query):
    with closing(sqlite3.connect(":memory:")) as database:
        table = SearchTable(database)
        table.create()
        table.add("", "", tools, [], "")
        return [hit.name for hit in table.search(query, 10, "").hits]


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path / "home")
    publish_tools(store, "chem", TOOLS[:2])
    publish_tools(store, "stats", TOOLS[2:])
    return store


def found(query, store, **more):
    return [hit.tool for hit in find_tools(query, store=store, **more)]


@pytest.mark.parametrize(
    ("query", "name"),
    [
        ("How do I go about balancing these equations?", "balance"),
        ("kaplan meier", "kaplanmeierfitter"),
        ("patient lifetimes", "kaplanmeierfitter"),
        ("normalise", "normalize"),
        ("neighbours", "normalize"),
        ("schrodinger", "normalize"),
        ("chem.core.molar_mass", "molar_mass"),
        ('"mass" NEAR( * -', "molar_mass"),
    ],
)
def test_the_best_tool_comes_first(query, name):
    assert among(TOOLS, query)[0] == name


def test_failed_and_unrelated_tools_are_left_out():
    assert among(TOOLS, "balance") == ["balance"]
    assert among(TOOLS, "volcano") == among([], "balance") == []


def test_of_equals_the_verified_and_the_better_ranked_win():
    tools = [tool("a.one", "Fit.", status="untested"), tool("a.two", "Fit."), tool("a.three", "Fit.")]
    assert among(tools, "fit") == ["two", "three", "one"]


def test_a_name_finds_its_tool_even_if_it_is_a_stop_word():
    tools = [tool("a.mask", "Where, where, where."), tool("a.where", "Choose.", status="untested")]
    assert among(tools, "where")[0] == "where"


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.text(st.characters(exclude_categories=()) | st.sampled_from('"*():^-+ '), max_size=30))
def test_no_text_is_query_syntax(text):
    assert "molar_mass" in among(TOOLS, f"molar {text}")


def test_the_index_follows_the_store(store):
    assert found("balance", store) == ["chem:balance"]
    publish_tools(store, "chem", [tool("chem.equalise", "Balance charges.")])
    publish_tools(store, "books", [tool("books.balance", "Balance the books.")])
    assert found("balance", store) == ["books:balance", "chem:equalise"]
    assert found("balance", store, toolkit="CHEM") == ["chem:equalise"]
    store.remove("books")
    assert found("balance", store) == ["chem:equalise"]
    with pytest.raises(ToolRosellaError, match="no toolkit named"):
        found("balance", store, toolkit="books")


@pytest.mark.parametrize(
    "damage", [lambda raw: b"not a database" * 99, lambda raw: raw[: len(raw) // 2], lambda raw: b""]
)
def test_a_damaged_index_is_rebuilt(store, damage):
    found("mass", store)
    index = store.root / FILE_NAME
    size = index.stat().st_size
    index.write_bytes(damage(index.read_bytes()))
    assert found("mass", store) == ["chem:molar_mass"]
    assert index.stat().st_size == size


def test_an_index_that_cannot_be_written_is_done_without(store):
    (store.root / FILE_NAME).mkdir()
    assert found("mass", store) == ["chem:molar_mass"]


def test_a_damaged_toolkit_is_reported_and_hides_no_other(store):
    store.open("stats").manifest_file.write_text("{")
    said = []
    assert found("mass survival", store, progress=lambda _, text: said.append(text)) == ["chem:molar_mass"]
    assert any("stats is left out" in text for text in said)


def test_first_searches_may_race(store):
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda _: found("mass", store), range(8))) == [["chem:molar_mass"]] * 8


def test_an_empty_store_is_left_untouched(tmp_path):
    assert found("mass", Store(tmp_path / "none")) == []
    assert not (tmp_path / "none").exists()


def test_the_toolkit_that_a_question_is_about_wins_a_tie(store):
    publish_tools(store, "audio", [tool("audio.smooth", "Filter a trace."), tool("audio.play", "Play a song.")])
    publish_tools(
        store, "quakes", [tool("quakes.smooth", "Filter a trace."), tool("quakes.load", "Load a seismogram.")]
    )
    assert found("smooth this seismogram", store)[0] == "quakes:smooth"
    assert found("smooth this song", store)[0] == "audio:smooth"


@pytest.mark.parametrize(
    ("query", "expected"),
    [("ANCOVA", ["adjust"]), ("ancova", ["adjust"]), ("run an ANCOVA", ["adjust"]), ("ANOSIM", [])],
)
def test_an_acronym_finds_the_title_that_spells_it_out(query, expected):
    assert among([*TOOLS, tool("stats.adjust", "Fit an analysis of covariance.")], query) == expected


def test_a_keyword_of_the_authors_finds_its_tool():
    assert among(
        [*TOOLS, tool("eco.spread", "Distances to a centroid.", keywords=["beta diversity"])], "diversity"
    ) == ["spread"]


def test_an_everyday_word_pulls_in_no_toolkit_of_another_field(store):
    assert found("balance of a bank account", store) == []
    assert found("balance of a bank account", store, toolkit="chem") == ["chem:balance"]
    assert found("balance a chemical equation, as a function", store) == ["chem:balance"]


def test_a_main_tool_is_found_by_what_its_readme_says_the_toolkit_is_for(store):
    publish_tools(store, "genes", [tool("genes.go", "Do it all.", headline=True), tool("genes.trim", "Trim.")])
    (source := store.open("genes").source).mkdir()
    (source / "README.md").write_text("# Genes\n\nThis finds differential expression in counts.\n")
    assert found("differential expression", store) == ["genes:go"]
