"""`axtui`: the full-screen client."""

import argparse
from contextlib import AsyncExitStack, aclosing, suppress
from typing import TYPE_CHECKING, Any

from axtui import __version__
from axtui.cli import SUBCOMMANDS
from axtui.cli.options import add_session_flags, current_folder, open_session, settings_flags, trust_notices
from axtui.cli.output import report
from axtui.cli.terminal import held_terminal

if TYPE_CHECKING:
    from axtui.ui.launch import Ending


def options_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="axtui",
        description="A coding agent that you can correct while it works. Opens in the current folder.",
        epilog="other commands:\n" + "\n".join(f"  axtui {name:<12}{summary}" for name, summary in SUBCOMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"axtui {__version__}")
    add_session_flags(parser)
    parser.add_argument("--listen", action="store_true", help="also offer the HTTP API, on loopback")
    parser.add_argument("--port", type=int, metavar="N", help="for --listen (default: any free one)")
    return parser


def parser() -> argparse.ArgumentParser:
    parser = options_parser()
    parser.add_argument("prompt", nargs="*", metavar="PROMPT", help="sent at once")
    return parser


def main(arguments: list[str]) -> int:
    options = parser().parse_intermixed_args(arguments)
    with held_terminal() as shell_attributes:
        import asyncio

        ending = asyncio.run(_run(options, shell_attributes))
    if ending.wants_demo:
        from axtui.cli import demo

        return demo.main([])
    with suppress(OSError):
        if ending.last_words:
            report(ending.last_words)
        if ending.session_id:
            report(f"To go on with this session: axtui --resume {ending.session_id}")
    return ending.exit_code


async def _run(options: argparse.Namespace, shell_attributes: list[Any]) -> "Ending":
    from axtui.features.assembly import open_runtime
    from axtui.store.sessions import SessionInUse
    from axtui.ui.launch import run_client
    from axtui.ui.opening import Opening

    async with (
        aclosing(open_runtime(current_folder(), settings_flags(options))) as runtime,
        AsyncExitStack() as cleanup,
    ):
        to_open = "" if options.resume == "" else None
        try:
            session = open_session(runtime, options)
        except SessionInUse as in_use:
            session, to_open = runtime.new_session(), in_use.session_id
        notices = trust_notices(runtime, "/trust")
        if options.listen or options.port is not None:
            from axtui.server.serving import serving

            url = await cleanup.enter_async_context(serving(runtime, options.port or 0))
            notices += (f'Listening on {url}. From another terminal: axtui steer "TEXT"',)
        opening = Opening(" ".join(options.prompt), notices, session_to_open=to_open)
        return await run_client(session, opening, shell_attributes)
