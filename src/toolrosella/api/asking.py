"""`ask`: questions that a model answers with the store's tools."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from toolrosella.agent import Answer, Conversation
from toolrosella.blocking import outside_any_loop
from toolrosella.llm import choose_model


def conversation(
    *,
    files: Iterable[Path | str] = (),
    model: str | None = None,
    max_requests: int | None = None,
    max_tokens: int | None = None,
    **terms: Any,
) -> Conversation:
    """A context manager whose `ask` takes a question and its follow-ups. `terms` are those of `Conversation`."""
    return Conversation(choose_model(model, max_requests=max_requests, max_tokens=max_tokens), files, **terms)


def ask(question: str, **terms: Any) -> Answer:
    """Answer one question, on the terms of `conversation`. `resume` is a conversation's id, or True for the latest.

    If the model fails or reaches a limit, the Answer is not `complete`. With no model, it has the best `tools`.
    """

    def answer() -> Answer:
        with conversation(**terms) as opened:
            return opened.ask(question)

    return outside_any_loop(answer)
