"""Try tools in a browser."""

import argparse
import os
import sys

from toolrosella import api
from toolrosella.cli.policy import add_policy_flags, policy_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="the toolkit (default: all of them)")
    parser.add_argument("--port", type=int, default=0, help="on 127.0.0.1 (default: a free one)")
    parser.add_argument("--no-browser", dest="browser", action="store_false", help="only print the address")
    add_policy_flags(parser)


def run(options: argparse.Namespace) -> int:
    def announce(url: str) -> None:
        import threading
        import webbrowser

        print(f"The page is at {url}", file=sys.stderr, flush=True)
        has_screen = sys.platform != "linux" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
        if options.browser and has_screen:
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()

    api.ui(options.name, port=options.port, policy=policy_from(options), on_listening=announce)
    return 0
