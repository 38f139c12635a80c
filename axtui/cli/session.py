"""`axtui session`: stored sessions, from outside a client."""

import argparse
import os
import sys
import time
from contextlib import closing

import msgspec

from axtui.cli import SUBCOMMANDS
from axtui.cli.options import current_folder
from axtui.cli.output import print_json, printable, report
from axtui.runtime.export import export
from axtui.runtime.request_log import request_events
from axtui.runtime.runtime import Runtime


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="axtui session", description=SUBCOMMANDS["session"])
    verbs = parser.add_subparsers(dest="verb", required=True)
    verbs.add_parser("list", help="this folder's sessions, newest first").add_argument("--json", action="store_true")
    exporting = verbs.add_parser("export", help="print a session")
    exporting.add_argument("--format", choices=("markdown", "json"), default="markdown")
    deleting = verbs.add_parser("delete", help="delete a session for good")
    events = verbs.add_parser("events", help="print a session's llm.request events, one a line")
    for verb in exporting, deleting, events:
        verb.add_argument("id", metavar="ID")
    return parser


def main(arguments: list[str]) -> int:
    options = parser().parse_args(arguments)
    runtime = Runtime(current_folder())
    with closing(runtime.database):
        if options.verb == "list":
            _list(runtime, options.json)
            return 0
        session_id = runtime.sessions.get(options.id).id
        if options.verb == "export":
            text = export(runtime.database, session_id, options.format)
            sys.stdout.write(printable(text) if sys.stdout.isatty() else text)
        elif options.verb == "events":
            for event in request_events(runtime.database, session_id).all():
                print_json(msgspec.json.encode(event))
        else:
            lock = runtime.sessions.lock(session_id)
            runtime.sessions.delete(session_id)
            os.close(lock)
            report(f"Deleted {session_id}.")
    return 0


def _list(runtime: Runtime, as_json: bool) -> None:
    sessions = runtime.sessions.recent(runtime.directory)
    if as_json:
        print_json(msgspec.json.encode(sessions))
    elif not sessions:
        report(f"There are no sessions in {runtime.directory}.")
    else:
        for info in sessions:
            when = time.strftime("%Y-%m-%d %H:%M", time.localtime(info.updated / 1000))
            print(f"{info.id}  {when}  {printable(info.title)}")
