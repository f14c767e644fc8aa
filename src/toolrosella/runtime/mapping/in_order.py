"""Running items one after another in the session's own process, for a guest that cannot make copies of itself."""

import os
from collections.abc import Callable, Iterable

from toolrosella.runtime.delivery import copy_file
from toolrosella.runtime.mapping.checkpoint import Checkpoint
from toolrosella.runtime.mapping.schedule import Item
from toolrosella.runtime.mapping.steps import filled
from toolrosella.runtime.mapping.table import outcome_of
from toolrosella.runtime.paths import Paths
from toolrosella.runtime.steps import Perform, joined, run_steps
from toolrosella.runtime.values import substitute
from toolrosella.toolkit.model import Step


async def run(
    steps: list[Step],
    items: Iterable[Item],
    perform: Perform,
    paths: Paths,
    folder_for: Callable[[int], str],
    checkpoint: Checkpoint,
) -> None:
    for item in items:
        own = [Step(tool=step.tool, args=filled(step.args, item[1]), name=step.name) for step in steps]
        content = joined(await run_steps(own, perform)).content
        places = {path: _set_apart(path, folder_for(item[0]), paths) for path in content.get("files", ())}
        checkpoint.add([(item, outcome_of(substitute(content, places)))], {})


def _set_apart(path: str, folder: str, paths: Paths) -> str:
    """So that the next item neither finds the file nor replaces it."""
    if not (name := paths.work.names.get(path)):
        return path
    place, roots = f"{paths.work.path}/{folder}/{name}", [paths.work.path, *paths.granted_writes]
    copy_file(roots, path, roots, place)
    if paths.is_in_work(path) and not paths.granted_for_writing(path):
        os.unlink(path)
    paths.work.note(place, f"{folder}/{name}")
    return place
