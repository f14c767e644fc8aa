"""Add, remove or list the users of a lab server."""

import argparse
import sys

from toolrosella import api
from toolrosella.cli.output import print_json
from toolrosella.cli.policy import add_grant_flags, given, grants_from
from toolrosella.errors import UsageError

_LIMITS = {
    "timeout": (float, "SECONDS", "time for one call"),
    "cpu": (float, "SECONDS", "processor time for one call"),
    "processes": (int, "N", "for a worker and its children"),
    "cores": (int, "N", "for their long work (default: half of all)"),
    "memory": (str, "SIZE", "for all their tools together (default: a quarter of all)"),
    "file_size": (str, "SIZE", "for each file written"),
    "disk": (str, "SIZE", "for their uploads and results together (default: 20G)"),
    "upload": (str, "SIZE", "for one upload (default: 1G)"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="the file that `serve --users` is given")
    parser.add_argument("action", nargs="?", choices=["add", "remove", "list"], default="list")
    parser.add_argument("name", nargs="?", metavar="NAME", help="adding one again replaces their grants and limits")
    parser.add_argument("--renew", action="store_true", help="give a user who exists a new token")
    add_grant_flags(parser)
    limits = parser.add_argument_group("limits (by default, those of the server)")
    for name, (kind, metavar, text) in _LIMITS.items():
        limits.add_argument(f"--{name.replace('_', '-')}", type=kind, metavar=metavar, help=text)


def run(options: argparse.Namespace) -> int:
    if (options.action == "list") != (options.name is None):
        raise UsageError(
            "`add` and `remove` take a name, and `list` takes none.", "Try `toolrosella users FILE add ana`."
        )
    {"add": _add, "remove": _remove, "list": _list}[options.action](options)
    return 0


def _add(options: argparse.Namespace) -> None:
    policy = grants_from(options)
    allowed = sorted({*policy.allow, *(["network"] if policy.network else [])})
    grants = {"read": policy.read, "write": policy.write, "allow": allowed, "secrets": list(policy.secrets)}
    token = api.add_user(options.file, options.name, renew=options.renew, **grants, **given(options, *_LIMITS))
    if options.json:
        print_json({"name": options.name, "token": token or None})
    elif token:
        print(f"Give {options.name} this token. It is stored nowhere, so it is shown only now.", file=sys.stderr)
        print(token)
    else:
        print(f"{options.name} has those grants and limits now, and keeps their token.", file=sys.stderr)


def _remove(options: argparse.Namespace) -> None:
    folder = _folder(options.name, api.remove_user(options.file, options.name))
    if options.json:
        print_json({"removed": options.name, "folder": folder})
    else:
        print(f"Removed {options.name}. Their files, if any, stay in {folder}.")


def _list(options: argparse.Namespace) -> None:
    keys, users = ("read", "write", "allow", "secrets", *_LIMITS), api.users(options.file)
    shown = {
        name: {"folder": _folder(name, user)} | {key: value for key in keys if (value := getattr(user, key))}
        for name, user in users.items()
    }
    if options.json:
        print_json(shown)
    for name, terms in () if options.json else shown.items():
        print(name, *(f"{key}: {', '.join(v) if isinstance(v, list) else v}" for key, v in terms.items()), sep="\n  ")


def _folder(name: str, user: "api.User") -> str:
    return str(api.Store(api.Store.default().root, f"{name}-{user.id}").own)
