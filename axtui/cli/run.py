"""`axtui run`: one prompt, without a screen."""

import argparse
import asyncio
import math
import signal
from contextlib import aclosing
from pathlib import Path
from typing import TYPE_CHECKING

from axtui.cli import SUBCOMMANDS
from axtui.cli.options import add_session_flags, current_folder, open_session, settings_flags, trust_notices
from axtui.cli.output import report
from axtui.cli.run_json import JsonPrinter
from axtui.cli.run_output import EXIT_CODES, Ending, Printer, Status, TextPrinter
from axtui.cli.stdin import given_text
from axtui.errors import Invalid
from axtui.events import Event, TurnEnded
from axtui.features.assembly import open_runtime
from axtui.features.skills.feature import Skills
from axtui.features.verification.feature import Verification
from axtui.runtime.capability import ORDINARY_RUN_SECONDS, SUPER_LONG_SECONDS, unattended_seconds
from axtui.runtime.faults import explain
from axtui.runtime.session import Session
from axtui.runtime.tasks import settled, spawn

if TYPE_CHECKING:
    from axtui.verify.contract import Contract
    from axtui.verify.verdict import Verdict


def _seconds(text: str) -> float:
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"needs a number of seconds above 0, not {text!r}")


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="axtui run", description=SUBCOMMANDS["run"])
    parser.add_argument("prompt", nargs="*", metavar="PROMPT", help="stdin stands in for a missing prompt, or for -")
    add_session_flags(parser)
    parser.add_argument("--format", choices=("text", "json"), default="text", help="json prints one event a line")
    parser.add_argument("--timeout", type=_seconds, metavar="SECONDS", help="stop after this long, with exit code 124")
    parser.add_argument("--contract", type=Path, metavar="FILE", help="work until this contract is accepted")
    return parser


def main(arguments: list[str]) -> int:
    options = parser().parse_intermixed_args(arguments)
    printer = JsonPrinter() if options.format == "json" else TextPrinter()
    try:
        ending = asyncio.run(_run(options, *_task(options), printer))
    except KeyboardInterrupt:
        ending = Ending("interrupted", "Interrupted.")
    except Exception as error:
        ending = Ending("error", explain(error))
    printer.end(ending)
    return EXIT_CODES[ending.status]


def _task(options: argparse.Namespace) -> tuple[str, "Contract | None"]:
    prompt, contract = given_text(options.prompt), None
    if options.contract:
        from axtui.verify.contract import load_contract

        contract = load_contract(options.contract)
        prompt = prompt if prompt.strip() else contract.task
    if not prompt.strip():
        raise Invalid('There is no prompt. Give one as in: axtui run "fix the failing test"')
    return prompt, contract


async def _run(options: argparse.Namespace, prompt: str, contract: "Contract | None", printer: Printer) -> Ending:
    if options.resume == "":
        raise Invalid("Without a screen, --resume needs an ID. `axtui session list` shows them.")
    async with aclosing(open_runtime(current_folder(), settings_flags(options), attended=False)) as runtime:
        session = open_session(runtime, options)
        for notice in *trust_notices(runtime, "axtui trust"), *runtime.database.damage:
            report(notice)
        printer.follow(session)
        if contract:
            session.feature(Verification).set_contract(contract, consent=True)
        return await _Run(session, printer).to_its_end(prompt, options.timeout)


class _Run:
    def __init__(self, session: Session, printer: Printer) -> None:
        self._session, self._printer = session, printer
        self._ending = Ending("finished")
        self._work: asyncio.Task[None] | None = None
        session.subscribe(self._hear)

    async def to_its_end(self, prompt: str, timeout: float | None) -> Ending:
        loop = asyncio.get_running_loop()
        self._printer.on_reader_gone = lambda: self._stop("broken_pipe", None)
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
            loop.add_signal_handler(number, self._stop, "interrupted", "Interrupted.")
        if timeout:
            loop.call_later(timeout, self._stop, "timeout", f"Stopped by --timeout after {timeout:g} s.")
        self._work = spawn(self._work_on(prompt))
        await settled([self._work])
        if self._work.cancelled():
            await self._session.interrupt()
        else:
            self._work.result()
        return self._ending

    async def _work_on(self, prompt: str) -> None:
        session, seconds = self._session, ORDINARY_RUN_SECONDS
        too_long = f"Stopped after {seconds // 3600} hours. --super-long allows {SUPER_LONG_SECONDS // 3600}."
        if session.settings.super_long:
            seconds = unattended_seconds(True, await session.model.described())
            too_long = f"Stopped after {seconds // 3600} hours."
        asyncio.get_running_loop().call_later(seconds, self._stop, "timeout", too_long)
        await session.submit(prompt, as_prompt=not session.feature(Skills).is_invoked_by(prompt))
        await session.turns.idle()
        verification = session.feature(Verification)
        if verification.contract or self._printer.shows_verdict:
            self._ending.verdict = await verification.verdict()
        if self._ending.status == "finished":
            self._ending.status = self._judge(self._ending.verdict if verification.contract else None)

    def _judge(self, contract_verdict: "Verdict | None") -> Status:
        reason = contract_verdict and contract_verdict.stop_reason
        if reason == "ACCEPTED":
            return "finished"
        if self._printer.refused or reason == "BLOCKED_BY_AUTHORITY":
            return "blocked"
        return "not_accepted" if reason else "finished"

    def _stop(self, status: Status, why: str | None) -> None:
        if self._work and not self._work.cancelling() and self._work.cancel():
            self._ending = Ending(status, why)

    def _hear(self, event: Event) -> None:
        if isinstance(event, TurnEnded) and event.outcome == "error" and self._ending.status == "finished":
            self._ending = Ending("error", event.error)
