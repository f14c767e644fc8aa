"""What can go wrong with a model, in words that a user can act on and that hold no key."""

import os
import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from toolrosella.errors import ToolRosellaError
from toolrosella.text import clean

_SECRET_NAME = re.compile(r"API_?KEY|ACCESS_KEY|(?:^|_)(?:TOKEN|SECRET|PASSWORD)(?:_|$)")
_SHORTEST_SECRET = 8


class ModelError(ToolRosellaError):
    """The model gave no usable answer, even after the retries that could help."""


class MalformedAnswer(ModelError):
    """The service works, so another question may fare better."""


class LimitReached(ModelError):
    """The user's limit on requests or tokens is used up."""


def without_secrets(text: str) -> str:
    """Services echo a wrong key in their errors, and a log that is quoted in a prompt may hold one."""
    for name, value in os.environ.items():
        if len(value) >= _SHORTEST_SECRET and _SECRET_NAME.search(name):
            text = text.replace(value, f"[{name}]")
    return text


@contextmanager
def explained(model: str) -> Iterator[None]:
    """Turn pydantic-ai's failures into ours. They are not chained, since a traceback would show the raw body."""
    from pydantic_ai import exceptions as ai

    try:
        yield
    except (TypeError, AttributeError, KeyError) as error:
        # The clients do not validate a reply, so one of another shape fails where it is first read.
        if "pydantic_ai" not in traceback.extract_tb(error.__traceback__)[-1].filename:
            raise
        raise ModelError(f"The reply of {model} is not in its API's format.", "Check the base URL.") from None
    except (ai.AgentRunError, ai.UserError) as error:
        kinds: list[tuple[type[Exception], type[ModelError], str, str]] = [
            (ai.UsageLimitExceeded, LimitReached, "reached its limit", "Raise TOOLROSELLA_MAX_REQUESTS or _TOKENS."),
            (ai.ModelAuthenticationError, ModelError, "refused the key", "Check the provider's API key variable."),
            (ai.ModelQuotaExceededError, ModelError, "has no quota left", "Check the account, or pick another model."),
            (ai.ModelRateLimitError, ModelError, "is still rate limited after retries", "Try again in a minute."),
            (ai.ModelNotFoundError, ModelError, "is unknown to its provider", "Check the name and the base URL."),
            (ai.ModelContextWindowExceededError, MalformedAnswer, "cannot hold this much text", "Pick a larger model."),
            (ai.ModelConnectionError, ModelError, "cannot be reached", "Check the network and the base URL."),
            (ai.UnexpectedModelBehavior, MalformedAnswer, "gave no valid answer", "Try again, or a stronger model."),
            (Exception, ModelError, "failed", "Try again later, or pick another model."),
        ]
        kind, what, next_step = next(row[1:] for row in kinds if isinstance(error, row[0]))
        raise kind(f"The model {model} {what}: {clean(without_secrets(str(error)), 400)}", next_step) from None
