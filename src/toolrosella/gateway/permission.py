"""The user's yes to a search, or to a change of the store."""

import os
import re
from pathlib import Path
from urllib.parse import unquote

from toolrosella.convert.patched import patch_notes
from toolrosella.packages.indexes import without_credentials
from toolrosella.runtime import Caller, CallError, Policy, Question, Session, closed
from toolrosella.runtime.code import code_risks
from toolrosella.runtime.grants import saved_grants
from toolrosella.runtime.risk import refusal
from toolrosella.text import clean
from toolrosella.toolkit.hints import Hints
from toolrosella.toolkit.model import Manifest

_REMOTE = re.compile(r"(?i)(?:pypi|conda):|(?:https?|ssh|git)://|\w[\w.-]*@\w[\w.-]*:|[a-z0-9][a-z0-9.-]*/\w")


async def to_search(query: str, policy: Policy, caller: Caller) -> None:
    """A model may put the user's data into its words. Whoever lets it convert lets it look for what to convert."""
    if any(map(policy.allows, ("search", "convert", "network"))):
        return
    if not (answer := await _ask(caller, "search", f"Search GitHub for {_shown(query, 1000)!r}?")):
        raise refusal("search_repositories", {"search": "sends its words to GitHub"}, answer)


async def to_convert(sources: list[str], hints: Hints, without: list[str], policy: Policy, caller: Caller) -> None:
    """A conversion copies its source where tools can read it, so `--allow convert` covers only granted folders."""
    granted = (*policy.read, *policy.write)
    places = [place for source in filter(None, [*sources, hints.evidence]) for place in _places(source)]
    outside = [place for place in places if not any(map(place.is_relative_to, granted))]
    if hints.functions:
        raise CallError("InvalidArguments", "hints: a function is added with teach, and its `expose`.")
    if hints.only or "only" in without:
        raise CallError("InvalidArguments", "hints: `only` is the choice of the authors or the user.")
    if hints.patches and not policy.code:
        raise CallError("NotAllowed", "A patch is the caller's code, which the user has taken away with --no-code.")
    # A patch runs later with whatever the toolkit is granted, so a standing grant to convert does not cover it.
    if policy.allows("convert") and not outside and (policy.allows("code") or not hints.patches):
        return
    first, *others = (_shown(without_credentials(source), 500) for source in sources)
    text = f"Convert {first}{''.join(f', or else {other}' for other in others)} into tools? "
    text += "That copies the code, installs what it needs and runs its examples"
    text += " in the sandbox." if policy.sandbox else ", with no sandbox."
    if added := [*hints.packages, *hints.together_with, *hints.build_packages, *hints.conda]:
        text += f" It also installs {_shown(', '.join(added), 1000)}."
    if hints.evidence:
        text += f" It takes examples from {_shown(without_credentials(hints.evidence), 500)}."
    if without:
        text += f" It takes back the hints {', '.join(without)}."
    text += "".join(f"\n{note}" for note in patch_notes(hints))
    if not (answer := await _ask(caller, "convert", text)):
        flags = " ".join(["--allow convert", *(f"--read {place}" for place in outside[:1])])
        flags += " --allow code" if hints.patches else ""
        remedy = f"The user can run `toolrosella convert {first}`, or start this command with {flags}."
        raise refusal("convert_repository", {"convert": "installs and runs code"}, answer, remedy)


async def to_teach(manifest: Manifest, code: str, is_served: bool, session: Session, caller: Caller) -> None:
    """A function to be served is the caller's own code, so it also needs what `run_code` would."""
    policy = saved_grants(manifest, session.store).added_to(session.policy)
    if manifest.closed:
        raise closed.refusal(manifest, "it cannot be taught from here")
    if is_served and not policy.code:
        raise CallError("NotAllowed", "The user has taken the running of code away, with --no-code.")
    risks = {"teach": "changes a toolkit"} | (code_risks(policy, None) if is_served else {})
    if not (risks := {name: what for name, what in risks.items() if not policy.allows(name)}):
        return
    text = f"Run this code and keep it among the examples of {manifest.name}?\n{clean(code, 4000)}\n"
    text += f"It {risks['code']}.\n" if "code" in risks else ""
    if not (answer := await caller.ask(Question(tuple(risks), text)) if caller.ask else None):
        raise refusal("teach", risks, answer)


def _places(source: str) -> list[Path]:
    """Each local path that a source could be read as. It has none only if it is surely remote."""
    text = source.strip()
    if "file:" in text.lower():
        text = unquote(re.sub(r"(?i)^\S*?file:(?://)?", "", text))
    spellings = dict.fromkeys(os.path.expanduser(each) for each in (text, text.rpartition("@")[0]) if each)
    found = [each for each in (source, *spellings) if os.path.exists(each)]
    unsure = [] if found or _REMOTE.match(source) else spellings
    return [Path(os.path.realpath(each)) for each in (*found, *unsure) if "\0" not in each]


async def _ask(caller: Caller, risk: str, text: str) -> bool | None:
    return await caller.ask(Question((risk,), text)) if caller.ask else None


def _shown(text: str, limit: int) -> str:
    return " ".join(clean(text, limit).split())
