"""Calls to a toolkit's tools: validation, policy, workers, handles, jobs and the journal.

Nothing here knows a language or imports the MCP SDK.
"""

from toolrosella.runtime.calls import Ask, Caller, CallError, Question, Reply
from toolrosella.runtime.core import Runtime
from toolrosella.runtime.policy import Policy
from toolrosella.runtime.session import Session

__all__ = ["Ask", "CallError", "Caller", "Policy", "Question", "Reply", "Runtime", "Session"]
