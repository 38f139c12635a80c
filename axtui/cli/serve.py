"""`axtui serve`: the HTTP API, without a screen."""

import argparse
import asyncio
import signal
from contextlib import aclosing

from axtui.cli import SUBCOMMANDS
from axtui.cli.options import add_settings_flags, current_folder, settings_flags, trust_notices
from axtui.cli.output import report
from axtui.features.assembly import open_runtime
from axtui.runtime.runtime import TOKEN_VARIABLE
from axtui.server.listeners import token_file
from axtui.server.serving import serving


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="axtui serve", description=SUBCOMMANDS["serve"])
    parser.add_argument("--port", type=int, default=0, metavar="N", help="on loopback (default: any free one)")
    add_settings_flags(parser)
    return parser


def main(arguments: list[str]) -> int:
    asyncio.run(_serve(parser().parse_args(arguments)))
    return 0


async def _serve(options: argparse.Namespace) -> None:
    stopping = asyncio.Event()
    for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        asyncio.get_running_loop().add_signal_handler(number, stopping.set)
    async with (
        aclosing(open_runtime(current_folder(), settings_flags(options))) as runtime,
        serving(runtime, options.port) as url,
    ):
        print(url, flush=True)
        file = token_file(runtime.database.folder, int(url.rpartition(":")[2]))
        report(f"Serving {runtime.directory}. The token is {TOKEN_VARIABLE}, if set, or the one in {file}")
        for notice in trust_notices(runtime, "axtui trust"):
            report(notice)
        await stopping.wait()
