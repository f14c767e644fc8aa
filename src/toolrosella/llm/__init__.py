"""The one door to language models. pydantic-ai is an optional extra, imported when a model is first used."""

from toolrosella.llm.chat import Chat, ModelCall, ModelTurn, Offer
from toolrosella.llm.failures import LimitReached, MalformedAnswer, ModelError
from toolrosella.llm.loop import work_out
from toolrosella.llm.model import HOW_TO_SET, Model, choose_model

__all__ = [
    "HOW_TO_SET",
    "Chat",
    "LimitReached",
    "MalformedAnswer",
    "Model",
    "ModelCall",
    "ModelError",
    "ModelTurn",
    "Offer",
    "choose_model",
    "work_out",
]
