"""From `PROVIDER:NAME` to a client."""

import os
import re
from typing import TYPE_CHECKING

from toolrosella.errors import UsageError
from toolrosella.llm.failures import ModelError, without_secrets

if TYPE_CHECKING:
    from pydantic_ai.models import Model as Client

EXAMPLES = "openai:NAME, anthropic:NAME, google:NAME, bedrock:NAME, deepseek:NAME, qwen:NAME or ollama:NAME"
OLLAMA_URL = "http://localhost:11434/v1"
_ALIASES = {"qwen": "alibaba", "gemini": "google"}


def connect(name: str) -> "Client":
    """A client for one event loop. Nothing is sent yet."""
    provider, _, model = name.partition(":")
    if not model:
        raise UsageError(f"The model {name!r} names no provider.", f"Write it as {EXAMPLES}.")
    try:
        import pydantic_ai
    except ImportError:
        raise ModelError(
            "Models need an extra that is not installed.", "Install it with `pip install 'toolrosella[models]'`."
        ) from None
    pydantic_ai.BANNER_ENABLED = False  # the banner would also check for updates over the network
    try:
        return _client(_ALIASES.get(provider, provider), model)
    except ImportError as error:
        raise ModelError(f"The client for {provider} is not installed.", str(error)) from None
    except pydantic_ai.UserError as error:
        raise _unusable(name, without_secrets(str(error))) from None


def _client(provider: str, model: str) -> "Client":
    from pydantic_ai.models import infer_model

    if provider == "ollama":
        from pydantic_ai.providers.ollama import OllamaProvider

        ollama = OllamaProvider(base_url=os.environ.get("OLLAMA_BASE_URL") or OLLAMA_URL)
        return infer_model(f"ollama:{model}", lambda _: ollama)
    if provider == "openai" and os.environ.get("OPENAI_BASE_URL"):
        provider = "openai-chat"  # compatible servers have Chat Completions, and seldom the Responses API
    return infer_model(f"{provider}:{model}")


def _unusable(name: str, message: str) -> UsageError | ModelError:
    if message.startswith("Unknown model"):
        return UsageError(f"The provider of the model {name!r} is unknown.", f"Write it as {EXAMPLES}.")
    if variable := re.search(r"`([A-Z][A-Z_]+)` environment variable", message):
        return ModelError(f"The model {name} cannot be used without {variable[1]}.", "Set that environment variable.")
    return ModelError(f"The model {name} cannot be used: {message}")
