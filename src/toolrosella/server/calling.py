"""A call as a client sees it: progress while it runs, questions for the user, and a job id if it takes long.

The work is a task of its own, so it can outlive the request that began it. In the 2026-07-28 revision a question ends
the request: the task then waits, under a random name, for the retry that brings the answer.
"""

import asyncio
import secrets
import time
from collections import deque
from collections.abc import Callable
from typing import Any

import mcp_types as mcp
from mcp import MCPError
from mcp.server import ServerRequestContext
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from toolrosella.runtime import Caller, CallError, Question, Reply
from toolrosella.runtime.jobs import Running
from toolrosella.runtime.toolbox import Toolbox, dispatch
from toolrosella.server.arguments import refuse_rounded, without_added
from toolrosella.server.options import MAX_PENDING_CALLS
from toolrosella.server.shapes import WITNESS

Context = ServerRequestContext[Any]

PROGRESS_SECONDS = 1.0
ANSWER_SECONDS = 600.0  # how long a question stays open
CONSENT = "consent"
# With full access, Codex itself accepts any form that has no fields.
FORM = {
    "type": "object",
    "properties": {"allow": {"type": "boolean", "title": "Allow this call"}},
    "required": ["allow"],
}


class ClientCall:
    def __init__(self, toolbox: Toolbox, params: mcp.CallToolRequestParams, can_ask: bool) -> None:
        self.request = params.name, params.arguments or {}
        self.can_ask = can_ask
        self.question: Question | None = None
        self._answer: asyncio.Future[bool | None] | None = None
        self._news = asyncio.Event()
        caller = Caller(self._ask, witness=bool(params.meta and params.meta.get(WITNESS)))
        self.task = asyncio.create_task(dispatch(toolbox, params.name, without_added(toolbox, *self.request), caller))
        self.task.add_done_callback(lambda task: self._news.set())
        self.running = Running(self.task, caller, time.monotonic())

    async def wait(self, seconds: float) -> None:
        """Until it ends or has a question, for that long at most."""
        timer = asyncio.get_running_loop().call_later(seconds, self._news.set)
        try:
            await self._news.wait()
        finally:
            timer.cancel()
            self._news.clear()

    def answer(self, yes: bool | None) -> None:
        self.question = None
        if self._answer and not self._answer.done():
            self._answer.set_result(yes)

    async def _ask(self, question: Question) -> bool | None:
        if not self.can_ask:
            return None
        self.question, self._answer = question, asyncio.get_running_loop().create_future()
        self._news.set()
        return await self._answer


class Calls:
    """The calls in progress on one server."""

    def __init__(self, toolbox: Toolbox, job_after: float) -> None:
        self._toolbox = toolbox
        self._job_after = job_after
        self._pending: set[asyncio.Task[Reply]] = set()
        self._waiting: dict[str, tuple[ClientCall, asyncio.TimerHandle]] = {}
        self._vital: deque[tuple[object, Callable[[], None]]] = deque(maxlen=MAX_PENDING_CALLS)

    async def answer(self, context: Context, params: mcp.CallToolRequestParams) -> Reply | mcp.InputRequiredResult:
        if (call := self._resume(params)) is None:
            if len(self._pending) >= MAX_PENDING_CALLS and not _asks_after_a_job(params):
                busy = f"{MAX_PENDING_CALLS} calls are in progress, which is the limit. Wait for some to end."
                return CallError("LimitExceeded", busy).reply()
            try:
                refuse_rounded(_client_name(context), params.arguments or {})
            except CallError as error:
                return error.reply()
            call = ClientCall(self._toolbox, params, _can_ask(context))
            self._pending.add(call.task)
            call.task.add_done_callback(self._pending.discard)
        try:
            return await self._follow(call, context, float("inf") if _asks_after_a_job(params) else self._job_after)
        except BaseException:
            call.task.cancel()
            raise
        finally:
            if if_unread := call.running.caller.if_unread:
                self._vital.append((context.request_id, if_unread))

    async def note_cancelled(self, context: Context, params: mcp.CancelledNotificationParams) -> None:
        """A client drops a reply that crosses its cancellation."""
        for entry in [entry for entry in self._vital if entry[0] == params.request_id]:
            self._vital.remove(entry)
            entry[1]()

    async def _follow(self, call: ClientCall, context: Context, patience: float) -> Reply | mcp.InputRequiredResult:
        deadline = time.monotonic() + patience
        while not call.task.done():
            if call.question and context.protocol_version in MODERN_PROTOCOL_VERSIONS:
                return self._suspend(call, call.question)
            if call.question:
                call.answer(await _elicit(context, call.question))
                deadline = time.monotonic() + patience  # the user's time is not the call's
            elif time.monotonic() >= deadline:
                return self._as_job(call)
            await call.wait(min(PROGRESS_SECONDS, deadline - time.monotonic()))
            if not (call.task.done() or call.question):
                seconds, activity = call.running.progress()
                await context.session.report_progress(seconds, message=activity)
        return call.task.result()

    def _as_job(self, call: ClientCall) -> Reply:
        call.can_ask, call.running.caller.is_job = False, True
        return Reply({"job": self._toolbox.session.jobs.adopt(call.running)})

    def _suspend(self, call: ClientCall, question: Question) -> mcp.InputRequiredResult:
        state = secrets.token_urlsafe(32)
        self._waiting[state] = call, asyncio.get_running_loop().call_later(ANSWER_SECONDS, self._expire, state)
        form = mcp.ElicitRequestFormParams(message=question.text, requested_schema=FORM)
        return mcp.InputRequiredResult(input_requests={CONSENT: mcp.ElicitRequest(params=form)}, request_state=state)

    def _resume(self, params: mcp.CallToolRequestParams) -> ClientCall | None:
        """An answer counts once, and only for the very call that was asked about. Any other call starts afresh."""
        state = params.request_state or ""
        if state not in self._waiting or self._waiting[state][0].request != (params.name, params.arguments or {}):
            return None
        call, expiry = self._waiting.pop(state)
        expiry.cancel()
        if isinstance(response := (params.input_responses or {}).get(CONSENT), mcp.ElicitResult):
            call.answer(_answer_in(response))
        return call

    def _expire(self, state: str) -> None:
        self._waiting.pop(state)[0].answer(None)


def _asks_after_a_job(params: mcp.CallToolRequestParams) -> bool:
    return params.name == "job" or (params.name == "call_tool" and (params.arguments or {}).get("tool") == "job")


def _client_name(context: Context) -> str:
    params = context.session.client_params
    return params.client_info.name if params else ""


def _can_ask(context: Context) -> bool:
    capabilities = context.session.client_capabilities
    if capabilities is None or (offer := capabilities.elicitation) is None:
        return False
    return offer.form is not None or offer.url is None


async def _elicit(context: Context, question: Question) -> bool | None:
    try:
        async with asyncio.timeout(ANSWER_SECONDS):
            response = await context.session.elicit_form(question.text, FORM, context.request_id)
    except (MCPError, TimeoutError, ValueError):
        return None
    return _answer_in(response)


def _answer_in(response: mcp.ElicitResult) -> bool | None:
    """A form that was dismissed, or came back empty, is no answer."""
    if response.action == "decline":
        return False
    allow = (response.content or {}).get("allow")
    return allow if response.action == "accept" and isinstance(allow, bool) else None
