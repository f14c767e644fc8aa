"""A chosen model, what it has used, and what it may still use."""

import json
import os
from collections import Counter
from collections.abc import Callable, Mapping
from importlib.resources import files
from typing import TYPE_CHECKING, TypeVar

from toolrosella.errors import UsageError
from toolrosella.llm.failures import LimitReached, ModelError, explained, without_secrets
from toolrosella.llm.providers import EXAMPLES, connect
from toolrosella.llm.window import room_of, tokens_in, too_small

if TYPE_CHECKING:
    from pydantic_ai.settings import ModelSettings
    from pydantic_ai.usage import RequestUsage, RunUsage

T = TypeVar("T")

MAX_REQUESTS = 50
MAX_TOKENS = 1_000_000
CORRECTIONS = 2
SETTINGS: "ModelSettings" = {"max_retries": 3, "timeout": 300}  # retries are the client's, and obey Retry-After
HOW_TO_SET = f"Choose one with --model or TOOLROSELLA_MODEL ({EXAMPLES}), and set the provider's API key."


class Model:
    """The limits cover all that is asked through one instance."""

    def __init__(self, name: str, *, max_requests: int | None = None, max_tokens: int | None = None) -> None:
        self.name = name
        self.max_requests = _limit(max_requests, "TOOLROSELLA_MAX_REQUESTS", MAX_REQUESTS)
        self.max_tokens = _limit(max_tokens, "TOOLROSELLA_MAX_TOKENS", MAX_TOKENS)
        self._used = Counter(requests=0, input_tokens=0, output_tokens=0)

    @property
    def usage(self) -> dict[str, int]:
        return dict(self._used)

    def renewed(self) -> "Model":
        """The same model and limits, for a new job."""
        return Model(self.name, max_requests=self.max_requests, max_tokens=self.max_tokens)

    def reset(self) -> None:
        """Start counting again, for the next question."""
        self._used = Counter(dict.fromkeys(self._used, 0))

    def check(self) -> None:
        """Fail now, before any long work, if the name, the extra or the key is missing."""
        connect(self.name)

    def ask(
        self,
        prompt: str,
        data: Mapping[str, object],
        shape: type[T],
        faults: Callable[[T], list[str]] | None = None,
        *,
        seconds: float | None = None,
    ) -> T:
        """One typed answer to the prompt file of that name. Blocks, so not for an event loop's own thread.

        An answer with `faults` is sent back with them. The last one is returned even if some remain, so that its
        sound parts are not lost: the caller must leave out the rest.
        """
        import asyncio

        try:
            return asyncio.run(asyncio.wait_for(self._ask(prompt, data, shape, faults), seconds))
        except TimeoutError:
            raise ModelError(f"The model {self.name} did not answer in time.", "Allow more, or pick another.") from None

    async def _ask(
        self, prompt: str, data: Mapping[str, object], shape: type[T], faults: Callable[[T], list[str]] | None
    ) -> T:
        client = connect(self.name)
        from pydantic_ai import Agent, ModelRetry, RunContext, RunUsage, UsageLimits

        requests, tokens = self.allowance()
        instructions = read_prompt(prompt)
        if tokens_in(instructions + as_data(data)) > await room_of(self.name, client):
            raise too_small(self.name)
        agent = Agent(
            client, output_type=shape, instructions=instructions, retries=CORRECTIONS, model_settings=SETTINGS
        )

        @agent.output_validator
        def send_back(context: RunContext[object], answer: T) -> T:
            found = faults(answer) if faults and context.retry < CORRECTIONS else []
            if found:
                raise ModelRetry("\n".join(found))
            return answer

        used, limits = RunUsage(), UsageLimits(request_limit=requests, total_tokens_limit=tokens)
        try:
            with explained(self.name):
                async with agent:
                    return (await agent.run(as_data(data), usage=used, usage_limits=limits)).output
        finally:
            self.charge(used.requests, used)

    def allowance(self) -> tuple[int, int]:
        """The requests and tokens that are left. Raises LimitReached if there are none."""
        requests = self.max_requests - self._used["requests"]
        tokens = self.max_tokens - self._used["input_tokens"] - self._used["output_tokens"]
        if requests <= 0:
            raise LimitReached(
                f"The limit of {self.max_requests} requests is reached.", "Raise TOOLROSELLA_MAX_REQUESTS."
            )
        if tokens <= 0:
            raise LimitReached(f"The limit of {self.max_tokens} tokens is reached.", "Raise TOOLROSELLA_MAX_TOKENS.")
        return requests, tokens

    def add(self, usage: Mapping[str, int]) -> None:
        """Count what another instance used on this one's behalf."""
        self._used.update(usage)

    def charge(self, requests: int, usage: "RequestUsage | RunUsage") -> None:
        self._used.update(requests=requests, input_tokens=usage.input_tokens, output_tokens=usage.output_tokens)


def choose_model(
    name: str | None = None, *, max_requests: int | None = None, max_tokens: int | None = None
) -> Model | None:
    """The model named, else that of TOOLROSELLA_MODEL. None if there is neither, or the name is "none"."""
    chosen = (name or os.environ.get("TOOLROSELLA_MODEL", "")).strip()
    return None if chosen.lower() in ("", "none") else Model(chosen, max_requests=max_requests, max_tokens=max_tokens)


def read_prompt(name: str) -> str:
    """Instructions come from these files alone, and each ends with the same warning about data."""
    folder = files("toolrosella.llm") / "prompts"
    return "\n".join((folder / f"{part}.md").read_text(encoding="utf-8") for part in (name, "data"))


def as_data(value: object) -> str:
    """Foreign text goes to a model inside JSON strings, which it cannot close."""
    return without_secrets(json.dumps(value, ensure_ascii=False)).encode(errors="replace").decode()


def _limit(given: int | None, variable: str, default: int) -> int:
    text = str(given) if given is not None else os.environ.get(variable) or str(default)
    if not text.isdecimal() or int(text) < 1:
        raise UsageError(f"{text!r} is no limit for a model.", f"Give {variable} or its flag a whole number above 0.")
    return int(text)
