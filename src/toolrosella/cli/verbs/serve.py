"""Serve a toolkit to MCP clients."""

import argparse
import os
import sys

from toolrosella import api
from toolrosella.cli.policy import add_policy_flags, given, policy_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="the toolkit (default: the gateway to all of them)")
    parser.add_argument("--http", metavar="[HOST:]PORT", help="serve streamable HTTP at /mcp instead of stdio")
    parser.add_argument(
        "--allow-host", action="append", default=[], metavar="NAME", help="a host name under which HTTP clients come"
    )
    parser.add_argument("--rate", type=float, metavar="N", help="the limit of HTTP requests a second (default: 1000)")
    parser.add_argument(
        "--job-after", type=float, metavar="SECONDS", help="answer a longer call with a job id (default: 40)"
    )
    add_policy_flags(parser)


def run(options: argparse.Namespace) -> int:
    policy, http = policy_from(options), None
    if options.http is not None:
        host, port = api.parse_address(options.http)
        http = api.Http(port, host, names=tuple(options.allow_host), **given(options, "rate"))
    elif os.isatty(0):
        print("Waiting for an MCP client on standard input. `toolrosella connect` sets one up.", file=sys.stderr)
    api.serve(options.name, http=http, policy=policy, on_listening=_announce, **given(options, "job_after"))
    return 0


def _announce(url: str) -> None:
    print(f"Serving at {url}", file=sys.stderr, flush=True)
