"""The workbench fixture as a toolkit, from a hand-written manifest and this interpreter."""

import os
import shutil
import time
from pathlib import Path

import psutil

from toolrosella.toolkit.folder import write_json
from toolrosella.toolkit.model import FORMAT, Effects, Manifest, SourceInfo, Step, Tool, WorkerSpec

LIBRARY = Path(__file__).parent.parent / "fixtures" / "workbench" / "workbench.py"
NUMBER, TEXT, ANY = {"type": "number"}, {"type": "string"}, {}
WORKER = WorkerSpec(
    command=["{python}", "{package}/guests/python/boot.py", "worker"],
    config={"packages": ["workbench"], "preload": ["workbench"], "import_roots": ["{toolkit}/source"]},
    env={"PYTHONPATH": "{toolkit}/source", "MPLBACKEND": "Agg"},
    prefixes=["workbench.", "numpy."],
    language="python",
)


def tool(path, required=None, optional=None, *, kind="function", takes=None, effects=None, **more):
    properties = {**(required or {}), **(optional or {})}
    schema = {"type": "object", "properties": properties, "required": [*(required or ())]}
    defaults = {"description": f"Call {path}.", "status": "reproduced", "listed": True}
    return Tool(
        name=path.replace(".", "_").lower(),
        target=f"workbench.{path}",
        kind=kind,
        worker="python",
        input_schema={**schema, "additionalProperties": False},
        binding={"takes": takes or {}},
        effects=Effects(observed=True, **(effects or {})),
        **(defaults | more),
    )


TOOLS = [
    tool(
        "add",
        {"a": {**NUMBER, "description": "The first term, in metres."}},
        {"b": NUMBER},
        description="Sum two lengths.",
        example=[Step(tool="workbench.add", args={"a": 1, "b": 2})],
    ),
    tool("echo", {"value": ANY}),
    tool("shout", {"text": TEXT}),
    tool("scale", {"mu": NUMBER}, renamed={"mu": "μ"}),
    tool("fail", {"message": TEXT}),
    tool("set_digits", {"digits": NUMBER}),
    tool("rounded", {"x": NUMBER}),
    tool("warn", status="untested"),
    tool("Tally", optional={"total": NUMBER}, kind="constructor"),
    tool("Tally.add", {"self": ANY, "amount": NUMBER}, kind="method", effects={"mutates": True}),
    tool("Tally.merge", {"self": ANY, "other": ANY}, kind="method", effects={"mutates": True}),
    tool("Tally.hold", {"self": ANY, "seconds": NUMBER}, kind="method"),
    tool("lottery"),
    tool("naturals"),
    tool("long_list", {"count": NUMBER}),
    tool("grid", {"rows": NUMBER}),
    tool("total", {"values": ANY}, takes={"values": ["array"]}),
    tool("plot", {"points": ANY}, effects={"writes": True}),
    tool("nap", {"seconds": NUMBER}, {"then": TEXT}),
    tool("process_tag"),
    tool("noisy", optional={"size": NUMBER}),
    tool("segfault"),
    tool("leave", optional={"abruptly": {"type": "boolean"}}),
    tool("prompt"),
    tool("hog", {"megabytes": NUMBER}),
    tool("read", {"path": TEXT}),
    tool("write", {"path": TEXT, "text": TEXT}, effects={"writes": True, "outputs": ["path"]}),
    tool("count_lines", {"path": TEXT}, effects={"processes": True, "shell": ["path"]}),
    tool("calculate", {"formula": TEXT}, effects={"evaluates": ["formula"]}),
    tool("fetch", {"port": NUMBER}, effects={"network": True}),
    tool("read_from", {"place": {}}, effects={"network": True}),
    tool("variable", {"name": TEXT}),
    tool("missing", status="failed", reason="It needs a module that is gone."),
    Tool(
        name="tally_of",
        target="workbench.Tally > workbench.Tally.add",
        kind="chain",
        worker="python",
        description="Start a tally and add to it.",
        input_schema={"type": "object", "properties": {"start": NUMBER, "amount": NUMBER}, "required": ["amount"]},
        listed=True,
        steps=[
            Step(tool="workbench.Tally", args={"total": {"$arg": "start"}}, name="t"),
            Step(tool="workbench.Tally.add", args={"self": {"$step": "t"}, "amount": {"$arg": "amount"}}),
        ],
    ),
]


def install(store, name="workbench", *, preamble="", worker=WORKER, tools=TOOLS):
    """Publish the toolkit. `preamble` is code that runs when the library is imported."""
    source = SourceInfo(spec=str(LIBRARY.parent), kind="folder", key=name, name=name, content_id="1", version="1.0")
    manifest = Manifest(
        format=FORMAT,
        name=name,
        source=source,
        workers={"python": worker},
        tools=tools,
        citation="The workbench fixture, version 1.0.",
        versions={"workbench": "1.0"},
    )
    with store.draft(name) as toolkit:
        toolkit.source.mkdir()
        toolkit.files.mkdir()
        shutil.copy(LIBRARY, toolkit.source)
        with (toolkit.source / LIBRARY.name).open("a") as library:
            library.write(f"\n{preamble}\n")
        write_json(toolkit.manifest_file, manifest)
        store.publish(toolkit)
    return store.open(name)


earlier_guests = []  # those of fixtures that outlive one test


def guests_of(pid=None):
    """The Python workers under a process, without the sandbox's own processes."""
    found = []
    for child in psutil.Process(pid or os.getpid()).children(recursive=True):
        try:
            if child.cmdline()[1:2] and child.cmdline()[1].endswith("boot.py") and "worker" in child.cmdline():
                found.append(child)
        except psutil.Error:
            continue
    return [each for each in found if each not in earlier_guests]


def eventually(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.05)
    return value
