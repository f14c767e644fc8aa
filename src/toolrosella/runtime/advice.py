"""The next step after a call has failed in the library."""

import re

from toolrosella.runtime.builtins import RUN_CODE
from toolrosella.runtime.policy import Policy
from toolrosella.runtime.protocol import GuestReply
from toolrosella.runtime.staging import Named
from toolrosella.runtime.validation import example_of
from toolrosella.toolkit.model import JsonObject, Tool

_OFFLINE = ("network is unreachable", "name resolution", "name or service not known", "urlerror", "connectionerror")
_UNPARSED = ("parsererror", "could not convert string", "unicodedecodeerror")
_NOT_LOADED = re.compile(
    r"LoadError|WorkerCrashed|CannotStart|Import|Module|Syntax|UnknownPath|NoClassDef|ClassNotFound|packageNot"
)
_GIVE_AS_INPUT = 'In `inputs`, {"$kind": "table", "value": FILE} reads untidy tables, and UTF-16 too.'
_SAVE_PLAINLY = (
    "A tool that takes a file's name reads that file as it is. If yours has semicolons, decimal commas or title rows, "
    'make a plain copy: call inspect with {"handle": {"$kind": "table", "value": FILE}, "save": "plain.csv"}.'
)


def may_be_damage(error: JsonObject) -> bool:
    """Whether a toolkit that has been moved, or has lost files, could fail so."""
    return bool(_NOT_LOADED.search(error["type"]))


def advice_for(tool: Tool, answer: GuestReply, named: Named, policy: Policy) -> str:
    if not answer.error:
        return ""
    said = f"{answer.error.type} {answer.error.message}".lower()
    if name := next((name for name in named.ambiguous if name.lower() in said), None):
        return f"{name} could mean {' or '.join(named.ambiguous[name][:3])}. Give the absolute path of one."
    if named.advice:
        return named.advice[0]
    if "read-only file system" in said or "permission" in said:
        return "Tools read only folders granted with --read, and write the work folder and those granted with --write."
    if "file too large" in said:
        return "Raise the limit on one file with --file-size SIZE."
    if "memoryerror" in said:
        return "Raise the memory limit with --memory SIZE."
    if not policy.allows("network") and any(sign in said for sign in _OFFLINE):
        return "Tools have no network unless the user grants one host with --host HOST, or all with --network."
    if named.inputs and any(sign in said for sign in _UNPARSED):
        return _GIVE_AS_INPUT if tool is RUN_CODE else _SAVE_PLAINLY
    return example_of(tool) if "argument" in said or "typeerror" in said else ""
