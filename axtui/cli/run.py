"""`axtui run`: one prompt, without a screen. The answer goes to stdout, and what the tools do to stderr."""

import argparse
import asyncio
import signal
import sys
from contextlib import aclosing

from axtui.cli import SUBCOMMANDS
from axtui.cli.options import add_session_flags, current_folder, open_session, settings_flags, trust_notices
from axtui.cli.output import complain, printable, report
from axtui.errors import Invalid
from axtui.events import CallFinished, Event, MessageAdded, Notice, Streamed, TurnEnded
from axtui.features.assembly import open_runtime
from axtui.files import decode
from axtui.runtime.capability import unattended_seconds
from axtui.runtime.tasks import spawn

BLOCKED, TIMED_OUT, INTERRUPTED = 3, 124, 130


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="axtui run", description=SUBCOMMANDS["run"])
    parser.add_argument("prompt", nargs="*", metavar="PROMPT", help="read from stdin if it is missing or -")
    add_session_flags(parser)
    return parser


def main(arguments: list[str]) -> int:
    options = parser().parse_intermixed_args(arguments)
    prompt = " ".join(options.prompt)
    if prompt == "-" or not (prompt or sys.stdin.isatty()):
        prompt = decode(sys.stdin.buffer.read())
    if not prompt.strip():
        raise Invalid('There is no prompt. Give one as in: axtui run "fix the failing test"')
    if options.resume == "":
        raise Invalid("Without a screen, --resume needs an ID. `axtui session list` shows them.")
    return asyncio.run(_run(options, prompt))


class _Printer:
    def __init__(self) -> None:
        self.exit_code = 0
        self._mid_line = False

    def __call__(self, event: Event) -> None:
        if isinstance(event, Streamed) and event.kind == "text":
            self._write(event.text)
        elif isinstance(event, MessageAdded) and self._mid_line:
            self._write("\n")
        elif isinstance(event, CallFinished):
            result = event.result
            outcome = result.summary if result.status == "ok" else result.output[-300:].strip()
            report(f"[{result.name}] {event.call.arguments[:200]} -> {outcome or result.status}")
            if result.status == "refused":
                self.exit_code = BLOCKED
        elif isinstance(event, Notice):
            report(event.text)
        elif isinstance(event, TurnEnded) and event.outcome != "finished":
            complain(event.error or "interrupted")
            self.exit_code = 1 if event.outcome == "error" else INTERRUPTED

    def _write(self, text: str) -> None:
        sys.stdout.write(printable(text) if sys.stdout.isatty() else text)
        sys.stdout.flush()
        self._mid_line = not text.endswith("\n")


async def _run(options: argparse.Namespace, prompt: str) -> int:
    async with aclosing(open_runtime(current_folder(), settings_flags(options), attended=False)) as runtime:
        for notice in trust_notices(runtime, "axtui trust"):
            report(notice)
        session, printer = open_session(runtime, options), _Printer()
        seconds = unattended_seconds(session.settings.super_long, await session.model.described())
        session.subscribe(printer)
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
            asyncio.get_running_loop().add_signal_handler(number, lambda: spawn(session.interrupt()))
        await session.submit(prompt, as_prompt=True)
        try:
            async with asyncio.timeout(seconds):
                await session.turns.idle()
        except TimeoutError:
            await session.interrupt()
            complain(f"stopped after {seconds / 3600:g} hours. --super-long allows 72.")
            return TIMED_OUT
        return printer.exit_code
