"""A warm call of an R or Java tool, against starting Rscript or java for the same call.

    python benchmarks/languages.py [r] [java]

The warm call goes from the SDK's client over stdio to `toolrosella serve`, with the sandbox, validation and journal on.
The process is started bare, with its code compiled beforehand. The two alternate, so that they meet the same load.
The exit status is 1 if a ratio misses its target.
"""

import argparse
import asyncio
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import mcp

from toolrosella.convert.conversion import convert
from toolrosella.toolkit.store import Store

FIXTURES = Path(__file__).parents[1] / "tests" / "fixtures"
CASES = {
    "r": ("quadrat", "quadrat::simpson", {"counts": [1, 1, 1, 1]}),
    "java": ("orbits", "org.lab.orbits.Series.mean", {"values": [0.5, 1]}),
}
ANSWER = 0.75
JAVA = "class Once { public static void main(String[] a) { System.out.println(org.lab.orbits.Series.mean(0.5, 1)); } }"
TARGET = 1 / 20
ROUNDS, BATCH, WARM_UP = 15, 40, 300


def bare_process(toolkit, language, folder):
    """The command, and its environment."""
    spec = toolkit.manifest.workers[language]
    program = Path(toolkit.expand(spec.command[0]))
    env = os.environ | {name: toolkit.expand(value) for name, value in spec.env.items()}
    if language == "r":
        return [program, "--vanilla", "-e", "cat(quadrat::simpson(c(1, 1, 1, 1)))"], env
    classpath = f"{toolkit.folder}/java/classes:{folder}"
    (folder / "Once.java").write_text(JAVA)
    subprocess.run([program.with_name("javac"), "-cp", classpath, folder / "Once.java"], check=True)
    return [program, "-cp", classpath, "Once"], env


async def measure(name, tool, args, command, env):
    """The median seconds of a warm call and of a process."""
    passed = {key: value for key, value in os.environ.items() if key.startswith("TOOLROSELLA_")}
    server = mcp.StdioServerParameters(command=sys.executable, args=["-m", "toolrosella", "serve", name], env=passed)
    warm, started = [], []
    async with mcp.Client(server) as client:
        for number in range(WARM_UP + ROUNDS * BATCH):
            began = time.perf_counter()
            reply = await client.call_tool("call_tool", {"tool": tool, "args": args})
            warm.append(time.perf_counter() - began)
            expect(reply.structured_content.get("result"))
            if number >= WARM_UP and number % BATCH == 0:
                began = time.perf_counter()
                printed = subprocess.run(command, env=env, capture_output=True, check=True).stdout
                started.append(time.perf_counter() - began)
                expect(float(printed))
    return statistics.median(warm[WARM_UP:]), statistics.median(started)


def expect(result):
    if result != ANSWER:
        sys.exit(f"Expected {ANSWER}, and got {result!r}.")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("languages", nargs="*", metavar="LANGUAGE")
    languages = parser.parse_args().languages or list(CASES)
    if unknown := set(languages) - set(CASES):
        parser.error(f"{min(unknown)} is not one of {', '.join(CASES)}")
    ratios = []
    print("| Language | Warm call | Process | Ratio |\n|---|---|---|---|")
    for language in languages:
        name, tool, args = CASES[language]
        if failure := convert(FIXTURES / name, name=name).failure:
            sys.exit(failure.message)
        with tempfile.TemporaryDirectory() as folder:
            command, env = bare_process(Store.default().open(name), language, Path(folder))
            warm, started = asyncio.run(measure(name, tool, args, command, env))
        ratios.append(warm / started)
        print(f"| {language} | {warm * 1000:.2f} ms | {started * 1000:.0f} ms | 1/{started / warm:.0f} |")
    return int(max(ratios) > TARGET)


if __name__ == "__main__":
    sys.exit(main())
