"""Questions and their follow-ups, which share one conversation, one work folder and their objects."""

import asyncio
import mimetypes
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Self

from filelock import Timeout

from toolrosella import locks
from toolrosella.agent import attachments, transcript
from toolrosella.agent.answer import Answer
from toolrosella.agent.offered_tools import OFFERS, OfferedTools
from toolrosella.agent.provenance import trace_numbers
from toolrosella.agent.scripts import write_scripts
from toolrosella.agent.transcript import Transcript
from toolrosella.errors import ToolRosellaError, UsageError
from toolrosella.gateway import Gateway
from toolrosella.llm import HOW_TO_SET, Chat, Model, ModelError, work_out
from toolrosella.progress import Progress, quiet
from toolrosella.runtime import Ask, Policy, Session
from toolrosella.runtime.toolbox import dispatch
from toolrosella.runtime.values import HANDLE
from toolrosella.search import find_tools
from toolrosella.text import clean
from toolrosella.toolkit.model import JsonObject
from toolrosella.toolkit.store import Store

MAX_QUESTION = 100_000
SUGGESTED = 8
SHOWN_WITHOUT_MODEL = 5
_SHOWN_OF_FILES = ("start", "rows", "columns")


class Conversation:
    """It runs an event loop of its own, and its objects live until it is closed. The limits hold for each question."""

    def __init__(
        self,
        model: Model | None,
        files: Iterable[Path | str] = (),
        *,
        resume: bool | str = False,
        tools: bool = True,
        policy: Policy | None = None,
        consent: Ask | None = None,
        store: Store | None = None,
        progress: Progress = quiet,
    ) -> None:
        self._store, policy = store or Store.default(), policy or Policy()
        self.model, self._tools, self._progress = model, tools, progress
        self._unshown = attachments.checked(files, policy.directory or Path.cwd())
        if model:
            model.check()
        elif resume or not tools:
            raise UsageError("There is no model to ask.", HOW_TO_SET)
        self._cleanup = ExitStack()
        with self._cleanup:
            earlier = self._resumed("" if resume is True else resume) if resume else None
            self._session = self._cleanup.enter_context(Session("ask", self._widened(policy, earlier), self._store))
            self._transcript = earlier or Transcript(id=self._session.id, work=str(self._session.work.path))
            self._kept = bool(model and self._session.journal)
            self._gateway = self._cleanup.enter_context(Gateway(self._session, model=model))
            self._offered = OfferedTools(self._gateway, self._transcript.calls, consent, progress)
            self._runner = self._cleanup.enter_context(asyncio.Runner())
            self._cleanup = self._cleanup.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._cleanup.close()

    def ask(self, question: str) -> Answer:
        question = question.strip().encode(errors="replace").decode()
        if not 0 < len(question) <= MAX_QUESTION:
            raise UsageError(f"A question has 1 to {MAX_QUESTION:,} characters.", "Give data with --file.")
        return self._runner.run(self._answer(question, self.model) if self.model else self._suggest(question))

    async def _suggest(self, question: str) -> Answer:
        found = await self._find(question, SHOWN_WITHOUT_MODEL)
        replies = [await dispatch(self._gateway, "describe_tool", {"tool": tool["name"]}) for tool in found]
        tools = [reply.content["result"] for reply in replies if not reply.failed]
        return Answer(question=question, stopped=f"No model is set. {HOW_TO_SET}", tools=tools)

    async def _answer(self, question: str, model: Model) -> Answer:
        record, answer, first = self._transcript, Answer(question=question), len(self._transcript.calls)
        if self._kept and not record.questions:
            self._lock(record.id)
        model.reset()
        self._offered.plan = []
        allowed = [offer for offer in OFFERS if self._session.policy.code or offer.name != "run_code"]
        prompt, offers = ("plan", allowed) if self._tools else ("unaided", [])
        async with Chat(model, prompt, offers, record.messages) as chat:
            record.questions.append(question)
            chat.say(question, await self._context(question))
            try:
                answer.answer = await work_out(
                    chat, self._offered.perform, self._progress, partial(self._save, chat), partial(HANDLE.sub, "")
                )
                answer.complete = True
            except ModelError as error:
                answer.stopped = str(error)
            finally:
                self._save(chat)
        answer.plan, answer.usage = self._offered.plan, model.usage
        self._account(answer, first)
        return answer

    async def _context(self, question: str) -> JsonObject:
        previews = [attachments.preview(path, self._session, unaided=not self._tools) for path in self._unshown]
        self._transcript.files += map(str, self._unshown)
        self._transcript.previews += (str(each[key]) for each in previews for key in _SHOWN_OF_FILES if key in each)
        self._unshown = []
        context: JsonObject = {
            "files": previews,
            "suggested_tools": self._tools and await self._find(question, SUGGESTED),
        }
        if self._tools:  # which saves the model a turn
            guides = await dispatch(self._gateway, "guide", {"query": question[:1000]})
            context["guides"] = guides.content.get("result")
        return {key: value for key, value in context.items() if value}

    async def _find(self, question: str, limit: int) -> list[JsonObject]:
        hits = await asyncio.to_thread(find_tools, question, limit, store=self._store, progress=self._progress)
        return [
            {"name": hit.tool, "status": hit.status, "description": clean(hit.description.partition("\n")[0], 250)}
            for hit in hits
        ]

    def _account(self, answer: Answer, first: int) -> None:
        """Add what the answer rests on. Calls from number `first` on are this question's."""
        record = self._transcript
        answer.numbers = trace_numbers(answer.answer, record.calls, [*record.questions, *record.previews])
        answer.flagged = [number.text for number in answer.numbers if number.flagged]
        quoted, own = {number.call for number in answer.numbers}, record.calls[first:]
        answer.calls = [call for call in record.calls[:first] if call.number in quoted] + own
        answer.files = list(dict.fromkeys(file for call in own for file in call.reply.get("files", ())))
        answer.figures = [file for file in answer.files if (mimetypes.guess_type(file)[0] or "").startswith("image/")]
        if not self._kept:
            answer.notes.append("The journal is off, so there is no script and the conversation is not kept.")
            return
        answer.conversation = record.id
        if any("error" not in call.reply for call in own):
            stem = transcript.folder_of(self._store, record.id) / f"answer{len(record.questions)}"
            answer.scripts = write_scripts(self._session, stem, answer.notes)

    def _save(self, chat: Chat) -> None:
        self._transcript.messages = chat.history()
        if self._kept:
            transcript.save(self._store, self._transcript)

    def _resumed(self, wanted: str) -> Transcript:
        self._lock(conversation := transcript.locate(self._store, wanted))
        return transcript.load(self._store, conversation)

    def _lock(self, conversation: str) -> None:
        folder = transcript.folder_of(self._store, conversation)
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        try:
            self._cleanup.enter_context(locks.exclusive(folder / ".lock", timeout=0))
        except Timeout:
            raise ToolRosellaError(f"The conversation {conversation} is open elsewhere.", "End that first.") from None

    def _widened(self, policy: Policy, earlier: Transcript | None) -> Policy:
        given = [*map(Path, earlier.files if earlier else ()), *self._unshown]
        work = policy.work or (Path(earlier.work) if earlier else None)
        return replace(policy, read=(*policy.read, *attachments.with_companions(given)), work=work).reading_here()
