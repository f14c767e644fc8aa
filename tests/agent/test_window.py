"""What a model is sent: a cached start, no more than it holds, and figures if it can see."""

import json
from functools import partial
from pathlib import Path

import pytest
from support.loopback import Response, serving
from support.models import KEY, MODELS, ScriptedModel, Use, scripted_model

from toolrosella.api import ask
from toolrosella.llm import MalformedAnswer, Model
from toolrosella.runtime import Policy

TOO_LONG = {
    "openai": {"code": "context_length_exceeded", "message": "This model's maximum context length is 9000 tokens."},
    "anthropic": {"message": "prompt is too long: 9100 tokens > 9000 maximum"},
}
PLOT = Use("call_tool", {"tool": "workbench:plot", "args": {"points": [1, 3]}})
PNG = "iVBORw0KGgo"


@pytest.fixture
def script(monkeypatch):
    with scripted_model(monkeypatch) as script:
        yield script


@pytest.fixture
def asking(workspace):
    return partial(ask, store=workspace.store, policy=Policy(directory=workspace.data))


def refusal(**error):
    return Response({"type": "error", "error": {"type": "invalid_request_error", **error}}, 400)


def long_replies(count):
    return [Use("call_tool", {"tool": "workbench:long_list", "args": {"count": 90 + n}}) for n in range(count)]


def test_the_prompt_is_cached(asking, script):
    script.turns = ["Four."]
    assert asking("Two and two?", model="anthropic:stand-in").complete
    assert "cache_control" in script.bodies[0] and "cache_control" in script.bodies[0]["system"][-1]


@pytest.mark.parametrize("model", MODELS)
def test_a_history_is_shortened_until_the_model_takes_it_and_is_kept_whole(asking, script, workspace, model):
    turns = [*long_replies(12), "Done.", "Still here."]

    def within_window(seen):
        is_over = sum(map(len, seen.replies)) > 2500
        return refusal(**TOO_LONG[model.partition(":")[0]]) if is_over else turns.pop(0)

    script.forever = within_window
    answer = asking("Count in earnest", model=model)
    assert answer.answer == "Done."
    assert script.seen[-1].last == answer.calls[-1].reply and "Count in earnest" in script.seen[-1].said[0]
    assert asking("And now?", model=model, resume=answer.conversation).answer == "Still here."
    stored = (workspace.store.root / "conversations" / answer.conversation / "conversation.json").read_text()
    assert "context window" not in stored


def test_ollama_is_never_sent_more_than_the_window_that_it_runs_with(asking, monkeypatch):
    script = ScriptedModel()

    def ollama(request):
        running = {"models": [{"name": "small:latest", "context_length": 4096}]}
        return Response(running) if request.path.startswith("/api/") else script(request)

    script.turns = [*long_replies(8), "Done."]
    with serving(ollama) as url:
        monkeypatch.setenv("OLLAMA_BASE_URL", f"{url}/v1")
        monkeypatch.setenv("OLLAMA_API_KEY", KEY)
        assert asking("Count", model="ollama:small").answer == "Done."
        assert "OLLAMA_CONTEXT_LENGTH" in asking("Count " * 5000, model="ollama:small").stopped
        with pytest.raises(MalformedAnswer, match="OLLAMA_CONTEXT_LENGTH"):
            Model("ollama:small").ask("summarise", {"readme": "word " * 5000}, int)
    assert len(script.bodies) == 9 and max(len(json.dumps(body)) for body in script.bodies) < 3 * 4096
    assert len(script.seen[-1].replies) < 8 or "context window" in script.seen[-1].replies[0]


def test_a_reply_that_alone_is_too_long_is_cut_and_says_so(asking, script, monkeypatch):
    monkeypatch.setenv("TOOLROSELLA_CONTEXT_TOKENS", "4096")
    script.turns = [Use("call_tool", {"tool": "workbench:grid", "args": {"rows": 400}}), "Done."]
    assert asking("Shout", model=MODELS[0]).complete
    assert script.seen[-1].last["truncated"] and script.seen[-1].last["start"].startswith('{"result"')


@pytest.mark.parametrize("model", MODELS)
def test_a_model_sees_a_figure_once_and_the_conversation_keeps_only_its_path(asking, script, workspace, model):
    script.turns = [PLOT, "It rises."]
    answer = asking("Draw", model=model)
    assert answer.complete and json.dumps(script.bodies[-1]).count(PNG) == 1
    assert PNG not in (workspace.store.root / "conversations" / answer.conversation / "conversation.json").read_text()


def test_a_model_that_cannot_see_goes_on_without_figures(asking, script):
    turns = [PLOT, PLOT, "Drawn."]
    blind = refusal(message="unknown variant `image_url`, expected `text`")
    script.forever = lambda _: blind if PNG in json.dumps(script.bodies[-1]) else turns.pop(0)
    assert asking("Draw", model=MODELS[0]).answer == "Drawn."
    assert len(script.bodies) == 4


def test_qwen_can_be_reached_in_another_region(asking, monkeypatch):
    script = ScriptedModel()
    script.turns = ["Four."]
    with serving(script) as url:
        monkeypatch.setenv("ALIBABA_BASE_URL", f"{url}/v1")
        monkeypatch.setenv("ALIBABA_API_KEY", KEY)
        assert asking("Two and two?", model="qwen:stand-in").answer == "Four."


def test_a_conversation_of_the_first_release_goes_on(asking, script, workspace, tmp_path):
    stored = json.loads((Path(__file__).parents[1] / "fixtures/format-1/conversation.json").read_text())
    (folder := workspace.store.root / "conversations" / stored["id"]).mkdir(parents=True)
    (folder / "conversation.json").write_text(json.dumps(stored | {"work": str(tmp_path)}))
    script.turns = ["It was 3.75."]
    answer = asking("What was the sum?", model=MODELS[0], resume=stored["id"])
    assert (answer.complete, answer.flagged, script.seen[0].last["result"]) == (True, [], 3.75)
