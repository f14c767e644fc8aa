"""From a question to an answer with an empty store. Only GitHub's API and the model are stand-ins."""

import json

from support.github import Repo, fake_github
from support.models import MODELS, Use, output, scripted_model
from support.repositories import kinetics, without_code

from toolrosella.api import ask
from toolrosella.toolkit.store import Store

INVENTED = "from kinetics.rates import arrhenius_rate\nk = arrhenius_rate(1e13, 8e4, 300)\n"
REAL = "from kinetics import arrhenius\nk = arrhenius(1e13, 8e4, 300)\n"
NAMES = ["lab/vapour", "lab/kinetics"]


def test_search_conversion_calls_and_answer(tmp_path, monkeypatch):
    without_code(tmp_path / "lab/vapour")
    kinetics(tmp_path / "lab/kinetics")
    store, questions = Store(tmp_path / "store"), []

    async def user(question):
        questions.append(question.text)
        return True

    def convert_the_choice(seen):
        (choice,) = seen.last["result"]["chosen"]
        return Use("convert_repository", {"source": choice["source"], "alternatives": choice["alternatives"]})

    with fake_github(monkeypatch, tmp_path.as_uri()) as github, scripted_model(monkeypatch) as script:
        github.repos = [Repo(NAMES[0], "Reaction kinetics", stars=900), Repo(NAMES[1], "Reaction kinetics")]
        script.turns = [
            Use("search_repositories", {"query": "half-life of a reaction"}),
            output(needs=[{"task": "Half-lives", "topics": ["reaction kinetics"]}]),
            output(repositories=[{"name": name, "relevance": 1, "covers": [1], "reason": "Fits."} for name in NAMES]),
            convert_the_choice,
            output(summary="Rates of first-order reactions."),
            output(examples=[INVENTED]),
            output(examples=[REAL], descriptions=[{"target": "kinetics.arrhenius", "text": "The rate constant."}]),
            Use("find_tools", {"query": "half-life"}),
            lambda seen: Use("call_tool", {"tool": seen.last["result"][0]["name"], "args": {"rate": 0.02}}),
            lambda seen: f"The half-life is {seen.last['result']:.2f} s.",
        ]
        answer = ask("What is the half-life at a rate of 0.02/s?", model=MODELS[0], consent=user, store=store)

    assert (answer.answer, answer.flagged) == ("The half-life is 34.66 s.", []), answer
    assert [call.tool for call in answer.calls] == ["kinetics:half_life"]
    assert answer.usage["requests"] == len(script.seen) == 10
    assert len(questions) == 2
    assert questions[0] == "Search GitHub for 'half-life of a reaction'?"
    assert all(name in questions[1] for name in NAMES)
    assert "lab/vapour did not convert" in json.dumps(script.seen[7].last)

    # The invented import went back with the real signature, and only the corrected example was run and kept.
    assert json.loads(script.seen[5].said[0])["without_evidence"][0]["target"] == "kinetics.arrhenius"
    assert "kinetics.arrhenius(factor, energy, temperature)" in script.seen[6].replies[-1]
    toolkit = store.open("kinetics")
    assert [(example.code, example.by) for example in toolkit.hints().examples] == [(REAL, "model")]
    taught = next(tool for tool in toolkit.manifest.tools if tool.name == "arrhenius")
    assert taught.status == "ran"
    assert taught.example[0].args == {"factor": 1e13, "energy": 8e4, "temperature": 300}
    assert taught.description.startswith("The rate constant.\n\nIts description is model-written.")
    assert toolkit.manifest.summary == "Rates of first-order reactions. (Model-written.)"
