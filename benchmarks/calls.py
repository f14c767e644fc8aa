"""ToolRosella beside a hand-written FastMCP server and a bare SDK server, around the same library function.

    python benchmarks/calls.py [fluids] [metpy]

The SDK's client drives all three over stdio, in turn, so that they meet the same load. Ours has its sandbox, validation
and journal on. A library that the store lacks is converted first, and the rivals get an environment with its version.
The exit status is 1 if a ratio misses its target.
"""

import argparse
import asyncio
import json
import os
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import AsyncExitStack
from pathlib import Path

import mcp
import uv

from toolrosella.runtime.catalog import tools_by_name
from toolrosella.toolkit.store import Store

RIVALS = Path(__file__).parent / "rivals"
CASES = {
    "fluids": ("fluids.Reynolds", {"V": 2.5, "D": 0.25, "rho": 1.1613, "mu": 1.9e-5}),
    "metpy": ("metpy.calc.angle_to_direction", {"input_angle": 225.0}),
}
OURS, FASTMCP, BARE = "ToolRosella", "FastMCP", "Bare SDK"
WARM, LIST, FIRST = "Warm call", "Start to tool list", "Start to first result"
TARGETS = {WARM: 0.75, LIST: 0.4, FIRST: 1.0}
BATCH = 50


class Contender:
    def __init__(self, command, tool, args, expected, mode):
        passed = {name: value for name, value in os.environ.items() if name.startswith("TOOLROSELLA_")}
        env = passed | {"FASTMCP_CHECK_FOR_UPDATES": "off"}
        self.server = mcp.StdioServerParameters(command=str(command[0]), args=list(map(str, command[1:])), env=env)
        self.tool, self.args, self.expected, self.mode = tool, args, expected, mode
        self.seconds = defaultdict(list)

    async def start(self, stack):
        began = time.perf_counter()
        client = await stack.enter_async_context(mcp.Client(self.server, mode=self.mode))
        listed = [tool.name for tool in (await client.list_tools()).tools]
        self.seconds[LIST].append(time.perf_counter() - began)
        if self.tool not in listed:
            self.tool, self.args = "call_tool", {"tool": self.tool, "args": self.args}
        await self.call(client)
        self.seconds[FIRST].append(time.perf_counter() - began)
        return client

    async def call(self, client):
        began = time.perf_counter()
        result = await client.call_tool(self.tool, self.args)
        seconds = time.perf_counter() - began
        if result.is_error or str(self.expected) not in result.content[0].text:
            sys.exit(f"Expected {self.expected!r}, and got {result.content[0].text}")
        return seconds


def prepare(library, store):
    """The toolkit's manifest, and the rivals' interpreter."""
    if store.find(library) is None:
        subprocess.run([sys.executable, "-m", "toolrosella", "convert", f"pypi:{library}"], check=True, stdout=2)
    manifest = store.open(library).manifest
    folder = store.root / "benchmarks" / f"{library}-{manifest.source.version}"
    if not (folder / "ready").exists():
        wanted = ["fastmcp>=4.2,<5", f"{library}=={manifest.source.version}"]
        subprocess.run([uv.find_uv_bin(), "venv", "-q", "--clear", "-p", sys.executable, folder], check=True)
        subprocess.run([uv.find_uv_bin(), "pip", "install", "-q", "-p", folder, *wanted], check=True)
        (folder / "ready").touch()
    return manifest, folder / "bin" / "python"


def direct(python, module, args):
    command = [python, "-E", RIVALS / "direct.py", module, json.dumps(args)]
    runs = [json.loads(subprocess.check_output(command)) for _ in range(4)][1:]  # the first writes bytecode
    return runs[0]["result"], *(statistics.median(run[key] for run in runs) for key in ("import", "call"))


async def race(contenders, starts, calls):
    async with AsyncExitStack() as stack:
        clients = [await contender.start(stack) for contender in contenders]
        for contender in contenders:
            contender.seconds.clear()  # that start filled the caches
        for _ in range(max(calls // BATCH, 1)):
            for contender, client in zip(contenders, clients, strict=True):
                contender.seconds[WARM] += [await contender.call(client) for _ in range(BATCH)]
    for _ in range(starts):
        for contender in contenders:
            async with AsyncExitStack() as stack:
                await contender.start(stack)


def measure(library, options):
    """Print one table, and say whether the targets hold."""
    (target, args), module = CASES[library], f"{library}_tool"
    manifest, python = prepare(library, Store.default())
    expected, import_seconds, call_seconds = direct(python, module, args)
    terms = args, expected, options.mode
    contenders = {
        OURS: Contender(
            [sys.executable, "-m", "toolrosella", "serve", library], tools_by_name(manifest)[target].name, *terms
        ),
        FASTMCP: Contender([python, RIVALS / "fastmcp_server.py", module], "tool", *terms),
        BARE: Contender([python, RIVALS / "sdk_server.py", module], "tool", *terms),
    }
    asyncio.run(race(list(contenders.values()), options.starts, options.calls))
    print(f"\n{target}, version {manifest.source.version}; medians in ms; load {os.getloadavg()[0]:.1f}")
    print(f"Directly: {import_seconds * 1000:.0f} to import, {call_seconds * 1000:.4f} a call\n")
    print(f"| | {' | '.join(contenders)} | Ours / FastMCP | Target |\n|---|---|---|---|---|---|")
    held = True
    for figure, limit in TARGETS.items():
        medians = {name: statistics.median(each.seconds[figure]) for name, each in contenders.items()}
        ratio = medians[OURS] / medians[FASTMCP]
        held &= ratio <= limit
        verdict = f"{limit} ({'met' if ratio <= limit else 'MISSED'})"
        cells = " | ".join(f"{value * 1000:.4g}" for value in medians.values())
        print(f"| {figure} | {cells} | {ratio:.2f} | {verdict} |")
    return held


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("libraries", nargs="*", metavar="LIBRARY", help=f"of {', '.join(CASES)} (default: all)")
    parser.add_argument("--starts", type=int, default=5)
    parser.add_argument("--calls", type=int, default=1000)
    parser.add_argument("--mode", choices=["auto", "legacy"], default="auto", help="legacy is the older handshake")
    options = parser.parse_args()
    if unknown := set(options.libraries) - set(CASES):
        parser.error(f"there is no case for {min(unknown)}")
    held = [measure(library, options) for library in options.libraries or CASES]
    sys.exit(not all(held))
