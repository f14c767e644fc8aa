"""Running items on a Dask cluster. Each of its threads takes a share of them, as a map of its own in a new session."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from toolrosella.cluster import client_of
from toolrosella.cores import allotted_cores
from toolrosella.runtime.calls import CallError
from toolrosella.runtime.mapping.checkpoint import Checkpoint
from toolrosella.runtime.mapping.schedule import Item
from toolrosella.runtime.policy import Policy
from toolrosella.toolkit.folder import Toolkit
from toolrosella.toolkit.model import JsonObject, Step

SHARES_A_THREAD = 4  # each share loads the library anew, and more of them even out the work
MOST_IN_A_SHARE = 5000
_LOOK_SECONDS = 0.05


@dataclass(frozen=True)
class Share:
    toolkit: Toolkit
    store: Path
    policy: Policy  # with the share's own work folder, and all that the user has agreed to
    steps: list[Step]
    items: list[Item]


# Runs on a worker, and gives the content of that map's reply: its outcomes, and the files that they depend on.
Perform = Callable[[Share], JsonObject]


async def run(
    scheduler: str, whole: Share, perform: Perform, left: Iterator[Item], count: int, done: Checkpoint
) -> None:
    stack = ExitStack()
    try:
        client = await asyncio.to_thread(stack.enter_context, client_of(scheduler, allotted_cores()))
        running: dict[Any, list[Item]] = {}
        stack.callback(lambda: client.cancel(list(running)))
        while True:
            threads = max(sum((await asyncio.to_thread(client.nthreads)).values()), 1)
            size = min(-(-count // (threads * SHARES_A_THREAD)), MOST_IN_A_SHARE)
            while len(running) <= threads and (items := list(islice(left, size))):
                work = Path(f"{whole.policy.work}/from-{items[0][0] + 1}")
                share = replace(whole, policy=replace(whole.policy, work=work), items=items)
                running[client.submit(perform, share, pure=False)] = items
            if not running:
                return
            while not (finished := [future for future in running if future.done()]):
                await asyncio.sleep(_LOOK_SECONDS)
            for future in finished:
                content = await asyncio.to_thread(_content_of, future, scheduler)
                done.add(zip(running.pop(future), content["outcomes"], strict=True), content["files"])
    finally:
        await asyncio.to_thread(stack.close)


def _content_of(future: Any, scheduler: str) -> JsonObject:
    if future.cancelled():
        raise CallError("Interrupted", f"The scheduler {scheduler} was lost.")
    if error := future.exception():
        raise CallError("ClusterError", f"The cluster could not run the items: {error}. Its workers need toolrosella.")
    content: JsonObject = future.result()
    if "error" in content:
        raise CallError(content["error"]["type"], content["error"]["message"])
    return content
