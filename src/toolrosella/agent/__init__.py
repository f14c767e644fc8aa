"""The Planning Agent: from a question to an answer, by calls to the gateway."""

from toolrosella.agent.answer import Answer
from toolrosella.agent.conversation import Conversation

__all__ = ["Answer", "Conversation"]
