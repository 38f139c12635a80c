"""`axtui steer`: a correction from another terminal."""

import argparse
import asyncio
from contextlib import AsyncExitStack

from axtui.cli import SUBCOMMANDS
from axtui.cli.options import current_folder
from axtui.cli.output import report
from axtui.cli.stdin import given_text
from axtui.errors import AxtuiError, Conflict, Invalid
from axtui.ids import new_id
from axtui.paths import data_dir
from axtui.sdk import Client, SessionState, connect
from axtui.server.listeners import Listener, find_listeners

ANSWER_SECONDS = 5


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="axtui steer", description=SUBCOMMANDS["steer"])
    parser.add_argument("text", nargs="*", metavar="TEXT", help="stdin stands in for missing text, or for -")
    parser.add_argument("--session", metavar="ID", help="which one, when several are working")
    parser.add_argument("--hurry", action="store_true", help="do not wait for a running command")
    return parser


def main(arguments: list[str]) -> int:
    options = parser().parse_intermixed_args(arguments)
    if not (text := given_text(options.text)).strip():
        raise Invalid('There is no correction. Give one as in: axtui steer "keep the signature"')
    asyncio.run(_steer(text, options.session, options.hurry))
    return 0


async def _steer(text: str, session_id: str | None, hurry: bool) -> None:
    async with AsyncExitStack() as clients:
        working = []
        for listener in find_listeners(data_dir(), current_folder()):
            client = await clients.enter_async_context(connect(listener.url, directory=listener.directory))
            working += [(client, state) for state in await _working(client, listener, session_id)]
        if not working:
            raise Conflict(f"Not steered: {session_id or 'the listening session'} is not working on a prompt.")
        if len(working) > 1:
            choices = "".join(f"\n  {state.id}  {state.title}" for _, state in working)
            raise Conflict(f"Not steered: several sessions are working here. Name one with --session:{choices}")
        client, state = working[0]
        receipt = await client.session.steer(
            state.id, expected_generation=state.generation or "", client_id=new_id("steer"), text=text
        )
        if receipt.status == "rejected":
            raise Conflict(f"Not steered: {receipt.reason}")
        if hurry:
            await client.session.hurry(state.id)
        report(f"Correction {receipt.status}: {state.title or state.id}")


async def _working(client: Client, listener: Listener, session_id: str | None) -> list[SessionState]:
    """Of the named session; else of the one on screen; else, with no screen, of all but subagents."""
    try:
        async with asyncio.timeout(ANSWER_SECONDS):
            states = await client.session.list(limit=1)
    except TimeoutError:
        raise AxtuiError(f"Not steered: the axtui at {listener.url} does not answer. Is it suspended?") from None
    if session_id:
        states = [state for state in states if state.id == session_id]
    else:
        states = [state for state in states if state.on_screen] or [state for state in states if not state.parent_id]
    return [state for state in states if state.generation]
