"""From `PROVIDER:NAME` to a client."""

import os
import re
from contextlib import suppress
from typing import TYPE_CHECKING

from toolrosella.errors import UsageError
from toolrosella.llm.failures import ModelError, without_secrets

if TYPE_CHECKING:
    from pydantic_ai.models import Model as Client

EXAMPLES = "openai:NAME, anthropic:NAME, google:NAME, bedrock:NAME, deepseek:NAME, qwen:NAME or ollama:NAME"
OLLAMA_URL = "http://localhost:11434/v1"
OLLAMA_SMALLEST_WINDOW = 4096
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


async def ollama_window(name: str) -> int | None:
    """Ollama runs a model with a window of its own choosing, and drops what is beyond it without a word."""
    provider, _, model = name.partition(":")
    if provider != "ollama":
        return None
    import httpx2

    key = os.environ.get("OLLAMA_API_KEY")
    server, headers = _ollama_url().rstrip("/").removesuffix("/v1"), {"Authorization": f"Bearer {key}"} if key else {}
    with suppress(httpx2.HTTPError, httpx2.InvalidURL, ValueError, LookupError, TypeError):
        async with httpx2.AsyncClient(base_url=server, headers=headers, timeout=300) as client:
            await client.post("/api/generate", json={"model": model})  # with no prompt, this only loads it
            running = (await client.get("/api/ps")).json()["models"]
        own = [each for each in running if each["name"].lower() in (model.lower(), f"{model.lower()}:latest")]
        return int(own[0]["context_length"]) if own else None  # one that is not running here is in Ollama's cloud
    return OLLAMA_SMALLEST_WINDOW


def _ollama_url() -> str:
    return os.environ.get("OLLAMA_BASE_URL") or OLLAMA_URL


def _client(provider: str, model: str) -> "Client":
    from pydantic_ai.models import infer_model

    if provider == "ollama":
        from pydantic_ai.providers.ollama import OllamaProvider

        ollama = OllamaProvider(base_url=_ollama_url())
        return infer_model(f"ollama:{model}", lambda _: ollama)
    if provider == "alibaba":
        from pydantic_ai.providers.alibaba import AlibabaProvider

        # Each region has its own address, and its own keys.
        alibaba = AlibabaProvider(base_url=os.environ.get("ALIBABA_BASE_URL") or None)  # type: ignore[call-overload]
        return infer_model(f"alibaba:{model}", lambda _: alibaba)
    if provider == "openai" and os.environ.get("OPENAI_BASE_URL"):
        provider = "openai-chat"  # compatible servers have Chat Completions, and seldom the Responses API
    return infer_model(f"{provider}:{model}")


def _unusable(name: str, message: str) -> UsageError | ModelError:
    if message.startswith("Unknown model"):
        return UsageError(f"The provider of the model {name!r} is unknown.", f"Write it as {EXAMPLES}.")
    if variable := re.search(r"`([A-Z][A-Z_]+)` environment variable", message):
        return ModelError(f"The model {name} cannot be used without {variable[1]}.", "Set that environment variable.")
    return ModelError(f"The model {name} cannot be used: {message}")
