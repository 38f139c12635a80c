"""Runs one check's command, as any command of the session is run."""

import asyncio
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from axtui.errors import AxtuiError
from axtui.tools.capture import LIVE_BYTES, LIVE_LINES, plain
from axtui.tools.jobs import Jobs
from axtui.tools.process import shell_argv
from axtui.verify.checks import Check
from axtui.verify.contract import Contract
from axtui.verify.scripts import CONTRACT_FOLDER

HALF_BYTES = 4 * 2**20
"""This much of the start and of the end of the output is read for results."""
SHOW_SECONDS = 0.1

# Without these, `pytest | tail` and `pytest; echo` would exit with 0.
_STRICT_SHELL = "set -eo pipefail\n"


class Hurried(AxtuiError):
    pass


@dataclass
class Runner:
    jobs: Jobs
    show: Callable[[str], None] = lambda tail: None
    hurried: asyncio.Event = field(default_factory=asyncio.Event)

    async def run(self, check: Check, folder: Path, contract: Contract | None) -> tuple[int | None, str]:
        """The exit code, which is None after a timeout, and the output."""
        head, tail, loop = bytearray(), bytearray(), asyncio.get_running_loop()
        showing: asyncio.TimerHandle | None = None

        def show() -> None:
            nonlocal showing
            showing, latest = None, head[-LIVE_BYTES:] + tail[-LIVE_BYTES:]
            lines = plain(latest.decode(errors="replace")).rstrip("\n").split("\n")[-LIVE_LINES:]
            self.show("\n".join([*lines, f"[{check.label}]"]))

        def receive(chunk: bytes) -> None:
            nonlocal showing
            (head if len(head) < HALF_BYTES else tail).extend(chunk)
            del tail[:-HALF_BYTES]
            if not (showing or check.hidden):
                showing = loop.call_later(SHOW_SECONDS, show)

        # Bytecode would litter the tree, and a copy that is under a second older than an edit passes for current.
        variables = {"PYTHONDONTWRITEBYTECODE": "1", "CI": "1", "COLUMNS": "200"}
        reads = [Path(path) for path in check.behind.outside]
        if contract and contract.source and check.in_contract:
            reads.append(Path(contract.source).parent)
            variables[CONTRACT_FOLDER] = str(reads[-1])
        self.show(f"[{check.label}]")
        process = self.jobs.spawn(
            shell_argv(_STRICT_SHELL + check.command), receive, folder=folder, variables=variables, reads=reads
        )
        hurry = asyncio.ensure_future(self.hurried.wait())
        try:
            await asyncio.wait((process.exited, hurry), timeout=check.timeout, return_when=asyncio.FIRST_COMPLETED)
        finally:
            hurry.cancel()
            exit_code = process.exit_code
            ended = process.end()  # also whatever it left running, which could go on changing files
            if showing:
                showing.cancel()
        await ended
        if exit_code is None and self.hurried.is_set():
            raise Hurried("The user did not wait for the checks.")
        return exit_code, await asyncio.to_thread(lambda: plain((head + tail).decode(errors="replace")))


def without_banners(output: str) -> str:
    """Runners draw rules as wide as the terminal that they were promised."""
    return re.sub(r"(?m)(?:^|(?<= ))([=_!-] ?)\1{29,}", r"\1\1\1", output)


def excerpt(output: str, most: int) -> str:
    """Mostly the end, where runners sum up."""
    if len(output) <= most:
        return output.strip("\n")
    start, end = output[: most // 4], output[-(most * 3 // 4) :]
    return f"{start}\n[{len(output) - len(start) - len(end):,} characters left out]\n{end}".strip("\n")
