"""Serve a toolkit to MCP clients."""

import argparse
import os
import sys

from toolrosella import api
from toolrosella.cli.policy import add_policy_flags, given, policy_from
from toolrosella.errors import UsageError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="the toolkit (default: the gateway to all of them)")
    parser.add_argument("--http", metavar="[HOST:]PORT", help="serve streamable HTTP at /mcp instead of stdio")
    parser.add_argument(
        "--allow-host", action="append", default=[], metavar="NAME", help="a host name under which HTTP clients come"
    )
    parser.add_argument("--rate", type=float, metavar="N", help="the limit of HTTP requests a second (default: 1000)")
    parser.add_argument("--users", metavar="FILE", help="serve these users, each apart, and a web page")
    parser.add_argument("--tls-cert", dest="certificate", metavar="FILE", help="serve HTTPS with this certificate")
    parser.add_argument("--tls-key", dest="key", metavar="FILE", help="its private key")
    parser.add_argument("--access-log", metavar="FILE", help="a line for each request (default with --users: stderr)")
    parser.add_argument("--url", help="serve nothing of your own, and pass standard input on to this server")
    parser.add_argument(
        "--job-after", type=float, metavar="SECONDS", help="answer a longer call with a job id (default: 40)"
    )
    add_policy_flags(parser)


def run(options: argparse.Namespace) -> int:
    policy, http = policy_from(options), None
    of_http = given(options, "rate", "users", "certificate", "key", "access_log")
    if options.url:
        if options.name or options.http or policy != api.Policy():
            raise UsageError("With --url, the other server sets the toolkits and the grants.", "Give --url alone.")
        api.bridge(options.url)
        return 0
    if options.http is None and of_http.keys() - {"rate"}:
        raise UsageError("--users, --tls-cert and --access-log are for a server on HTTP.", "Add --http [HOST:]PORT.")
    if options.http is not None:
        host, port = api.parse_address(options.http)
        http = api.Http(port, host, names=tuple(options.allow_host), **of_http)
    elif os.isatty(0):
        print("Waiting for an MCP client on standard input. `toolrosella connect` sets one up.", file=sys.stderr)
    api.serve(options.name, http=http, policy=policy, on_listening=_announce, **given(options, "job_after"))
    return 0


def _announce(url: str) -> None:
    print(f"Serving at {url}", file=sys.stderr, flush=True)
    if not url.startswith(("https:", "http://127.", "http://localhost:", "http://[::1]")):
        print("warning: tokens and data travel in the clear. Add --tls-cert, or a proxy with TLS.", file=sys.stderr)
