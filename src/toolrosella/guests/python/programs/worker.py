"""The worker of docs/guest-protocol.md for command tools."""

import json
import os
import re
import shutil
import sys
from typing import Any, Callable, Dict, FrozenSet, List

from ...protocol.command_line import NOT_WORDS, order_for
from ...protocol.failure import Failure, invalid
from ...protocol.stand_ins import result_name
from .. import copies, interrupts
from ..faults import Fault
from . import outdated, results
from .effects import effects_of
from .names import names_in, refuse_here
from .old_code import OldCode
from .results import Kept, Product
from .running import head
from .workspace import ProgramRun, Workspace, as_line, title_of

Json = Dict[str, Any]

_FILE_ROLES = ("input", "placed", "source")


class Worker:
    def __init__(self, start: Json) -> None:
        watch_env, is_replay = start["config"].get("watch_env", {}), bool(start.get("replay"))
        self.workspace = Workspace(start["toolkit"], os.getcwd(), watch_env, is_replay, lasts=not is_replay)
        self._start = start
        self.kept = Kept(self.workspace.work, self.workspace.scratch)
        self._old = OldCode(start["toolkit"], {})

    def call(self, request: Json) -> Json:
        binding = request["binding"]
        args = self._plain(binding, request["args"])
        order = order_for(binding, args)
        if not self.workspace.is_replay:
            outdated.check(binding, args)
            fault = "programs.python" in binding["command"] and self._old.fault(binding.get("file", ""), is_whole=True)
            if fault:
                raise Failure("Outdated", fault)
            order = order._replace(named=_named(binding, args))
        run = self.workspace.run(binding, order, bool(request.get("witness")), None, _pass_on)
        answer: Json = {"files": list(run.files)}
        if request.get("witness"):
            answer.update(witness=self.workspace.witness(run), effects=effects_of(binding, args, run))
        product = self._product(binding, run, answer["files"])
        return dict(answer, **self._reply(request, product))

    def inspect(self, request: Json) -> Json:
        args = request["args"]
        product = self.kept.find(args.get("handle"), args.get("path") or "")
        saved = [self.kept.save(product, args["save"])] if args.get("save") else []
        one_file = product.printed or len(product.files) == 1
        return dict(self._reply(request, Product(product.only_file(), {}) if one_file else product), files=saved)

    def export(self, request: Json) -> Json:
        product = self.kept.find(request["value"])
        path = shutil.copy(product.only_file(), request["folder"])
        return {"value": {"$kind": "text", "value": path} if product.printed else path}

    def release(self, request: Json) -> Json:
        self.kept.release(request["handles"])
        return {}

    def reset(self, request: Json) -> Json:
        self.kept.release()
        return {}

    def map(self, request: Json, ask: copies.Exchange) -> Json:
        def enter(_: copies.Exchange) -> Callable[[int, List[Json]], Json]:
            copy = Worker(self._start)
            copy.kept.adopt(self.kept)
            return lambda number, steps: copies.last_reply(steps, copy.answer)

        interrupts.allow(True)
        try:
            return copies.serve(request, ask, enter, sys.stdout.flush)
        except (KeyboardInterrupt, Fault):
            return {"error": {"type": "Cancelled", "message": "The call was cancelled."}}
        finally:
            interrupts.allow(False)

    def answer(self, request: Json) -> Json:
        try:
            if request["op"] not in ("call", "inspect", "export", "release", "reset"):
                raise Failure("Unsupported", f"Programs and their results do not support `{request['op']}`.")
            answer: Json = getattr(self, request["op"])(request)
        except Failure as failure:
            return {"error": {"type": failure.kind, "message": str(failure)}}
        except (OSError, ValueError) as error:
            return {"error": {"type": type(error).__name__, "message": str(error)}}
        finally:
            self.workspace.tidy()
        return answer

    def _plain(self, binding: Json, args: Json) -> Json:
        roles = {each["name"]: each.get("role") for each in binding.get("arguments", ())}
        for name in args:
            if name not in roles:
                raise invalid(f"There is no parameter {name[:80]!r}. It takes {', '.join(roles)}.")
        return {name: self.kept.argument(name, value, roles[name] in _FILE_ROLES) for name, value in args.items()}

    def _product(self, binding: Json, run: ProgramRun, files: List[str]) -> Product:
        """The files that it wrote, or else what it printed. Printed text that no reply could hold joins `files`."""
        printed = run.stdout
        if not isinstance(results.shown(printed, results.SHOWN_BYTES), str):
            printed = shutil.move(printed, self._free_name(binding))
            files.append(printed)
        elif run.files:
            sys.stdout.buffer.write(head(printed, results.SHOWN_BYTES))
        if not run.files:
            return Product(printed, {})
        return Product("", {_shown_name(path, self.workspace.work): path for path in files})

    def _reply(self, request: Json, product: Product) -> Json:
        result = product.shown()
        if isinstance(result, str) and not request.get("keep"):
            return {"result": result}
        self.kept.keep(request["handle"], product)
        return {"result": result, "handle": request["handle"]}

    def _free_name(self, binding: Json) -> str:
        stem = re.sub(r"\W+", "_", os.path.basename(title_of(binding))).strip("_")
        return os.path.join(self.workspace.work, f"{stem}-{os.urandom(4).hex()}.out")


def _named(binding: Json, args: Json) -> FrozenSet[str]:
    """The values that may be names of files. A choice is the program's own word, and a stream is opened for it."""
    words = [each for each in binding.get("arguments", ()) if each.get("role") not in NOT_WORDS]
    for each in words:
        if (
            each.get("role") == "input"
            and binding.get("folder") is not None
            and "." in names_in([args.get(each["name"])])
        ):
            raise refuse_here(each["name"])
    given = names_in(args.get(each["name"]) for each in words if not each.get("choices"))
    defaults = names_in(each.get("default") for each in words if each["name"] not in args)
    return frozenset(given.union(filter(os.path.isfile, defaults)))  # where the user has that file, it is theirs


def _shown_name(path: str, work: str) -> str:
    name = result_name(path[len(work) + 1 :]) if path.startswith(work + "/") else path
    return os.fsencode(name).decode("utf-8", "replace")


def _pass_on(chunk: bytes) -> None:
    sys.stderr.buffer.write(chunk)
    sys.stderr.buffer.flush()


def main(arguments: List[str]) -> None:
    requests = open(int(os.environ["TOOLROSELLA_REQUESTS"]), "rb")  # noqa: SIM115
    with requests, open(int(os.environ["TOOLROSELLA_REPLIES"]), "wb") as replies:

        def send(message: Json) -> None:
            sys.stdout.flush()
            replies.write(as_line(message))
            replies.flush()

        def ask(need: Json) -> Json:
            with interrupts.held_back():
                send(need)
                return dict(json.loads(requests.readline().decode("utf-8")))

        worker = None
        interrupts.listen()  # a signal is for the program, which the host reaches itself
        for line in requests:
            request = json.loads(line.decode("utf-8"))
            if worker is None:
                worker, answer = Worker(request), {"ready": True, "resets": True, "interrupts": True, "copies": True}
            else:
                answer = worker.map(request, ask) if request["op"] == "map" else worker.answer(request)
            send(answer)
        if worker:
            worker.workspace.close()
