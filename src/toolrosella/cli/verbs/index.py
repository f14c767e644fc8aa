"""Bring the search index up to date, or have it rank by meaning too."""

import argparse
from pathlib import Path

from toolrosella import api
from toolrosella.cli.output import print_json
from toolrosella.cli.progress import showing_progress


def add_arguments(parser: argparse.ArgumentParser) -> None:
    way = parser.add_mutually_exclusive_group()
    way.add_argument("--meaning", action="store_true", default=None, help="download a model of 23 MB, and use it")
    way.add_argument("--model-folder", type=Path, metavar="DIR", help="the same, from your copy of that model")
    way.add_argument("--words", action="store_false", dest="meaning", default=None, help="go back to words alone")


def run(options: argparse.Namespace) -> int:
    with showing_progress() as progress:
        by_meaning = api.index(meaning=options.meaning, model_folder=options.model_folder, progress=progress)
    if options.json:
        print_json({"meaning": by_meaning})
    else:
        print(f"The index is up to date, and ranks by words{' and by meaning' if by_meaning else ''}.")
    return 0
