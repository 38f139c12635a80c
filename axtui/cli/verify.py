"""`axtui verify`: the verdict on the working tree, with no model. The exit code is 0 only for ACCEPTED."""

import argparse
import asyncio
import signal
from collections.abc import Iterator
from contextlib import AsyncExitStack
from pathlib import Path
from typing import get_args

import msgspec

from axtui.cli import SUBCOMMANDS
from axtui.cli.options import current_folder
from axtui.cli.output import print_json, printable, report
from axtui.config.layers import load_settings
from axtui.config.verify import Tier
from axtui.errors import Invalid
from axtui.paths import data_dir
from axtui.providers.keys import secrets
from axtui.store.database import Database
from axtui.store.records import Records
from axtui.tools.base import counted
from axtui.tools.jobs import Jobs
from axtui.tools.sandbox import Sandbox
from axtui.verify.bench import Assessment, Bench, Subject
from axtui.verify.bundle import bundle
from axtui.verify.checks import require_usable
from axtui.verify.contract import Contract, load_contract
from axtui.verify.ledger import Ledger
from axtui.verify.report import state_words
from axtui.verify.running import Runner, excerpt, without_banners
from axtui.verify.validation import Trial, validate
from axtui.verify.verdict import standing
from axtui.worktree import Snapshot, Worktree

SHOWN_OUTPUT_CHARACTERS = 4000


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="axtui verify", description=SUBCOMMANDS["verify"])
    parser.add_argument("--contract", type=Path, metavar="FILE", help="the criteria to judge by")
    parser.add_argument("--base", metavar="REV", help="default: the merge base with the default branch, else HEAD")
    parser.add_argument("--json", action="store_true", help="print the audit bundle")
    parser.add_argument("--tier", choices=get_args(Tier)[1:], default="close", help="release adds the dearest checks")
    parser.add_argument(
        "--approve", action="append", default=[], metavar="KEY", help="a blocker or sign-off, by the key printed for it"
    )
    parser.add_argument("--validate", action="store_true", help="test the contract's checks instead of the tree")
    parser.add_argument("--reference", metavar="REV|PATH", help="for --validate: a revision, folder or patch")
    return parser


def main(arguments: list[str]) -> int:
    options = parser().parse_args(arguments)
    if options.validate and not options.contract:
        raise Invalid("--validate tests a contract. Name one with --contract FILE.")
    if options.reference and not options.validate:
        raise Invalid("--reference goes with --validate.")
    try:
        return asyncio.run(_run(options))
    except asyncio.CancelledError:
        return 143


async def _run(options: argparse.Namespace) -> int:
    root, contract = current_folder().resolve(), load_contract(options.contract) if options.contract else None
    if task := asyncio.current_task():
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
    async with AsyncExitStack() as stack:
        database, worktree = Database(data_dir()), Worktree(root)
        stack.callback(database.close)
        stack.callback(worktree.close)
        # Running this is consent to the project's checks, and to nothing else in its settings.
        settings, _ = load_settings(root, {}, bool(Records(database, root, "trust", bool).get("settings")))
        checking = load_settings(root, {}, trusted=True)[0].verify
        jobs = Jobs(root, database.folder / "verify", set(secrets(settings)))
        jobs.sandbox = Sandbox(root, database.folder, lambda: settings)
        stack.push_async_callback(jobs.aclose)
        bench = Bench(worktree, Ledger(database, root, None))
        base, origin = await _base(worktree, options.base)
        subject = Subject(checking, contract, base, tier=options.tier, task=contract.task if contract else "")
        checks = bench.checks(subject)
        if contract:
            require_usable(contract, root, checks)
        (report if options.json else _say)(f"Base: {origin}")
        due = [check for check in checks if check.required]
        if contract and options.validate:
            if base is None:
                raise Invalid("--validate needs a base, which only a git repository has.")
            trials = await validate(worktree, base, _reference(options, contract), contract, due, Runner(jobs))
            return _print_trials(trials, options.json)
        for key in options.approve:
            bench.ledger.grant(key, "given with --approve")
        await bench.run(due, subject, Runner(jobs))
        assessment = await bench.assess(subject)
        if options.json:
            print_json(bundle(assessment, bench.ledger, base_origin=origin))
        else:
            _say("\n".join(_lines(assessment, bench.ledger)))
        return 0 if assessment.verdict.stop_reason == "ACCEPTED" else 1


def _say(text: str) -> None:
    print(printable(text), flush=True)


async def _base(worktree: Worktree, revision: str | None) -> tuple[Snapshot | None, str]:
    if revision is None and not await worktree.is_repository():
        return None, "none, since this folder is not a git repository"
    now = await worktree.snapshot()
    if revision is None and now.head is None:
        return await worktree.empty(), "an empty tree, since there is no commit yet"
    why = revision or "HEAD"
    if revision is None and (found := await worktree.merge_base()):
        revision, why = found[0], f"the merge base with {found[1]}"
    base = await worktree.revision(revision or "HEAD", now)
    return base, f"{(base.head or '')[:12]} ({why})"


def _reference(options: argparse.Namespace, contract: Contract) -> str | None:
    """A path that exists, made absolute, or else a revision."""
    name = options.reference or contract.reference
    folder = Path() if options.reference else Path(contract.source or "").parent
    return str((folder / name).resolve()) if name and (folder / name).exists() else name


def _lines(assessment: Assessment, ledger: Ledger) -> Iterator[str]:
    facts, verdict = assessment.facts, assessment.verdict
    yield f"Diff: {counted(facts.changed_files, 'file')} reviewed" if facts.changed_files else "Diff: nothing reviewed"
    for state in facts.checks:
        yield f"  {state.result or 'none':<12} {state.check.name}: {state_words(state)}"
        output = ledger.output(state.envelope) if state.envelope and state.result != "pass" else None
        if output and not state.check.hidden:
            shown = excerpt(without_banners(output), SHOWN_OUTPUT_CHARACTERS)
            yield from (f"    | {line}" for line in shown.split("\n"))
    for each in facts.criteria:
        where, why = standing(each, facts)
        by_hand = where != "met" and (each.criterion.sign_off or each.criterion.review)
        yield f"  {where:<12} {each.criterion.text} ({why})" + f" [--approve {each.sign_off_key}]" * by_hand
    for finding in facts.findings:
        word = "blocker" if finding.blocks else "approved" if finding.needs else "note"
        yield f"  {word:<12} {finding}" + f" [--approve {finding.key}]" * finding.blocks
    yield f"{verdict.stop_reason}: {verdict.cause}"


def _print_trials(trials: list[Trial], as_json: bool) -> int:
    problems = [f"{trial.name}: {trial.problem}" for trial in trials if trial.problem]
    if not any(trial.on_base.result == "fail" for trial in trials) and not problems:
        problems.append("no check fails on the base, so doing nothing would pass them all")
    if as_json:
        result = {"valid": not problems, "problems": problems, "checks": trials}
        print_json(msgspec.json.format(msgspec.json.encode(result)))
    else:
        for trial in trials:
            _say(f"  {trial.name}: {trial.on_base.result} on the base, {trial.on_reference.result} on the reference")
        _say(f"INVALID: {'; '.join(problems)}" if problems else "VALID: the checks tell the reference from the base")
    return 1 if problems else 0
