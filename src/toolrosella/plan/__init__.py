"""The Planning Agent: from a question to an answer, by calls to the gateway."""

from toolrosella.plan.answer import Answer
from toolrosella.plan.conversation import Conversation, ask

__all__ = ["Answer", "Conversation", "ask"]
