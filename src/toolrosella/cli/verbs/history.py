"""Show served calls, or write them as a script, a notebook or a project."""

import argparse
import json
import os
import sys
import time

from toolrosella import api
from toolrosella.cli.output import print_json
from toolrosella.cli.progress import showing_progress
from toolrosella.errors import ToolRosellaError, UsageError
from toolrosella.text import clean


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="only the calls to this toolkit")
    parser.add_argument("--session", metavar="ID", help="only this session (for a script, the default is the latest)")
    parser.add_argument("--user", metavar="FOLDER", help="of a lab server: the name of the folder that `users` shows")
    parser.add_argument("--limit", type=int, default=50, metavar="N", help="calls to show; 0 for all (default: 50)")
    parser.add_argument("--process", type=int, metavar="N", help="for a script: which process, if one was lost")
    parser.add_argument("--last", type=int, metavar="N", help="for a project: only the last N results")
    parser.add_argument("--network", action="store_true", help="for a project: let its trial use the network")
    parser.add_argument(
        "--not-secret", action="append", default=[], metavar="NAME", help="for a project: a file that holds no secret"
    )
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--script", nargs="?", const="-", metavar="FILE", help="write a session as a plain script")
    action.add_argument("--notebook", nargs="?", const="-", metavar="FILE", help="write it as a Jupyter notebook")
    action.add_argument("--project", metavar="DIR", help="write it as a folder whose run.sh repeats it, and try that")
    action.add_argument("--clear", action="store_true", help="delete these sessions from the journal")


def run(options: argparse.Namespace) -> int:
    if options.limit < 0:
        raise UsageError("--limit cannot be negative.", "Give 0 for all calls.")
    if options.project:
        return _write_project(options)
    if options.script or options.notebook:
        _write_code(options)
    elif options.clear:
        count = api.clear_history(options.name, store=_store(options), session=options.session)
        print(json.dumps({"cleared": count}) if options.json else f"Sessions deleted: {count}.")
    elif options.json:
        print_json(api.history(options.name, store=_store(options), session=options.session, limit=options.limit))
    else:
        _show(api.history(options.name, store=_store(options), session=options.session, limit=options.limit))
    return 0


def _store(options: argparse.Namespace) -> "api.Store":
    store = api.Store(api.Store.default().root, os.path.basename(options.user or ""))
    if options.user and not store.own.is_dir():
        raise UsageError(f"There is no {store.own}.", "`toolrosella users FILE` shows each user's folder.")
    return store


def _write_project(options: argparse.Namespace) -> int:
    terms = {
        "store": _store(options),
        "session": options.session,
        "last": options.last,
        "not_secret": options.not_secret,
    }
    with showing_progress() as progress:
        policy = api.Policy(network=options.network)
        project = api.history_as_project(options.project, options.name, policy=policy, progress=progress, **terms)
    if options.json:
        print_json(project)
    else:
        print(f"Wrote {project.folder}: run.sh, {', '.join(project.scripts)}")
        findings = {"The same": project.same, "Not compared": project.not_compared, "DIFFERENT": project.different}
        for title in filter(findings.get, findings):
            print(clean(f"{title}: {'; '.join(findings[title])}", 4000))
    return 0 if project.reproduces else 1


def _write_code(options: argparse.Namespace) -> None:
    code = api.history_as_code(
        options.name,
        store=_store(options),
        session=options.session,
        notebook=bool(options.notebook),
        process=options.process,
    )
    if (file := options.script or options.notebook) == "-":
        sys.stdout.write(json.dumps({"code": code}) + "\n" if options.json else code)
        return
    try:
        # It holds the arguments of the calls, so it is as private as the journal.
        with open(file, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as new:
            new.write(code.encode(errors="surrogateescape"))
    except FileExistsError:
        raise ToolRosellaError(f"{file} exists.", "Choose another name, or delete it first.") from None
    print(json.dumps({"file": os.path.abspath(file)}) if options.json else f"Wrote {file}")


def _show(entries: list["api.Entry"]) -> None:
    if not entries:
        print("The journal has no such calls. `toolrosella history` shows those of every toolkit.", file=sys.stderr)
    session = ""
    for entry in entries:
        if entry.session != session:
            session = entry.session
            print(f"session {session}")
        args = ", ".join(f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in entry.step.args.items())
        notes = [f"failed: {entry.error}" if entry.error else f"{entry.seconds:.3g} s"]
        notes += [f"{risk} {decision}" for risk, decision in entry.decisions.items()]
        call = clean(f"{entry.toolkit}: {entry.step.tool}({clean(args, 160)})", 400).replace("\n", " ")
        print(f"  {time.strftime('%H:%M:%S', time.localtime(entry.time))}  {call}  [{'; '.join(notes)}]")
