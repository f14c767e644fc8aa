"""What a lab's user is served: the toolkits, tools for their files, and no question whose yes would widen a grant."""

import base64
import binascii

from toolrosella.runtime import Caller, CallError, Policy, Reply
from toolrosella.runtime.builtins import BuiltIn, built_in
from toolrosella.runtime.toolbox import Toolbox
from toolrosella.server.options import MAX_REQUEST_BYTES
from toolrosella.server.user_files import UserFiles
from toolrosella.toolkit.model import Effects, JsonObject, Tool

MOST_SHOWN = 40

FILES = built_in(
    "files",
    "This server cannot see the user's disk. With no arguments, list their uploads and results. With `name` and "
    "`text` or `base64`, upload a file, which calls then take by that name. For a file that is not small, have it "
    "sent from the server's web page, or with `curl -T`. Results are read as resources.",
    [],
    Effects(observed=True, writes=True),
    name={"type": "string", "description": "An upload's relative name; to delete, also a result's path."},
    text={"type": "string", "description": f"The content. A request may have {MAX_REQUEST_BYTES >> 20} MiB."},
    base64={"type": "string", "description": "The content of a file that is not text."},
    delete={"type": "boolean", "description": "Delete that file."},
)
_OWN = BuiltIn({FILES.name: FILES})


class LabToolbox:
    def __init__(self, inner: Toolbox, files: UserFiles) -> None:
        self._inner, self._files = inner, files
        self.name, self.session = inner.name, inner.session
        self.find, self.guide = inner.find, inner.guide

    @property
    def instructions(self) -> str:
        shared = "This is a shared server, whose administrator sets each grant and limit. `files` uploads and lists."
        return f"{self._inner.instructions}\n{shared}"

    @property
    def policy(self) -> Policy:
        return self._inner.policy

    @property
    def built_in(self) -> BuiltIn:
        return self._inner.built_in

    def listed(self) -> list[Tool]:
        return [FILES, *(tool for tool in self._inner.listed() if tool.name != FILES.name)]

    async def describe(self, name: str) -> Tool:
        return FILES if name == FILES.name else await self._inner.describe(name)

    async def call(self, name: str, args: JsonObject, caller: Caller) -> Reply:
        if name == FILES.name:
            return Reply({"result": self._on_files(_OWN.checked(name, args))})
        self._files.refuse_if_full()
        caller.ask = None
        return await self._inner.call(name, args, caller)

    def _on_files(self, args: JsonObject) -> JsonObject:
        match {key: value for key, value in args.items() if value is not False}:
            case {"name": name, "delete": True, **rest} if not rest:
                self._files.delete(name)
                return {"deleted": name}
            case {"name": name, "text": text, **rest} if not rest:
                return self._upload(name, text.encode())
            case {"name": name, "base64": text, **rest} if not rest:
                try:
                    return self._upload(name, base64.b64decode("".join(text.split()), validate=True))
                except (binascii.Error, ValueError) as error:
                    raise CallError("InvalidArguments", f"files: `base64` cannot be read: {error}.") from None
            case {**rest} if not rest:
                return self._files.listing(MOST_SHOWN)
        raise CallError("InvalidArguments", "files takes nothing, or `name` with one of `text`, `base64` and `delete`.")

    def _upload(self, name: str, data: bytes) -> JsonObject:
        with self._files.receiving(name, len(data)) as take:
            take(data)
        return {"name": name, "bytes": len(data)}
