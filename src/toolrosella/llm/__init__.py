"""The one door to language models. pydantic-ai is an optional extra, imported when a model is first used."""

from toolrosella.llm.chat import Call, Chat, Offer, Turn
from toolrosella.llm.failures import LimitReached, MalformedAnswer, ModelError
from toolrosella.llm.model import HOW_TO_SET, Model, choose_model

__all__ = [
    "HOW_TO_SET",
    "Call",
    "Chat",
    "LimitReached",
    "MalformedAnswer",
    "Model",
    "ModelError",
    "Offer",
    "Turn",
    "choose_model",
]
