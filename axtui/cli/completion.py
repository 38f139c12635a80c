"""`axtui completion SHELL`: a completion script, made from the commands' own parsers."""

import argparse
import importlib

import shtab

from axtui.cli import SUBCOMMANDS
from axtui.cli.screen import options_parser


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="axtui completion", description=SUBCOMMANDS["completion"])
    parser.add_argument("shell", choices=shtab.SUPPORTED_SHELLS)
    return parser


def main(arguments: list[str]) -> int:
    shell, whole = parser().parse_args(arguments).shell, options_parser()
    commands = whole.add_subparsers()
    for name, summary in SUBCOMMANDS.items():
        own = importlib.import_module(f"axtui.cli.{name}").parser()
        commands.add_parser(name, help=summary, parents=[own], add_help=False)
    print(shtab.complete(whole, shell))
    return 0
