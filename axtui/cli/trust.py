"""`axtui trust`: whether this folder's own settings apply in full."""

import argparse
from contextlib import closing

from axtui.cli import SUBCOMMANDS
from axtui.cli.options import current_folder
from axtui.cli.output import report
from axtui.runtime.runtime import Runtime


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="axtui trust", description=SUBCOMMANDS["trust"])
    parser.add_argument("--revoke", action="store_true", help='also forgets the approvals answered with "always"')
    return parser


def main(arguments: list[str]) -> int:
    options = parser().parse_args(arguments)
    runtime = Runtime(current_folder())
    with closing(runtime.database):
        runtime.set_trusted(not options.revoke)
        if options.revoke:
            runtime.remembered_rules.clear()
    report(f"{runtime.directory} is {'no longer' if options.revoke else 'now'} trusted.")
    return 0
