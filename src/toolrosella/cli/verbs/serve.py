"""`toolrosella serve`: one toolkit, or the gateway to all of them, as an MCP server."""

import argparse
import os
import sys

from toolrosella.cli import Verbs
from toolrosella.cli.policy import add_policy_flags, policy_from
from toolrosella.errors import UsageError


def register(verbs: Verbs) -> None:
    parser = verbs.add_parser("serve", help="serve a toolkit to MCP clients")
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
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    from toolrosella import server
    from toolrosella.server.options import DEFAULT_RATE, JOB_SECONDS, parse_address

    policy, http = policy_from(options), None
    job_after = JOB_SECONDS if options.job_after is None else options.job_after
    if not job_after > 0:
        raise UsageError("--job-after must be a positive number of seconds.")
    if options.http is not None:
        host, port = parse_address(options.http)
        rate = DEFAULT_RATE if options.rate is None else options.rate
        http = server.Http(port, host, names=tuple(options.allow_host), rate=rate)
    elif os.isatty(0):
        print("Waiting for an MCP client on standard input. `toolrosella connect` sets one up.", file=sys.stderr)
    if options.name is None:
        from toolrosella import gateway

        gateway.serve(http=http, policy=policy, job_after=job_after, on_listening=_announce)
    else:
        server.serve(options.name, http=http, policy=policy, job_after=job_after, on_listening=_announce)
    return 0


def _announce(url: str) -> None:
    print(f"Serving at {url}", file=sys.stderr, flush=True)
