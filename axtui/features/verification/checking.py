"""Runs checks through the dispatcher, and asks the model reviewer."""

from dataclasses import dataclass
from typing import Any

import msgspec

from axtui.config.verify import Tier
from axtui.errors import AxtuiError, Conflict
from axtui.events import Notice
from axtui.features.verification.desk import Desk
from axtui.features.verification.tool import NAME, VerifyProject
from axtui.ids import now_ms
from axtui.messages import Message, Part, Text, ToolCall, ToolResult
from axtui.permissions.access import Access, RunCommand, UseTool
from axtui.runtime.dispatch import CallGroup
from axtui.store.records import Records
from axtui.tools.base import Context, Output, ToolError
from axtui.verify import report, reviewer
from axtui.verify.bench import Assessment
from axtui.verify.checks import TIERS, Check, require_known
from axtui.verify.evidence import Envelope, Review, Verifier
from axtui.verify.running import Runner
from axtui.verify.verdict import NO_CHECKS


@dataclass
class Batch:
    desk: Desk
    checks: list[Check]
    quiet: bool = False
    """For a call that no model reads. The verdict's line says the rest."""

    @classmethod
    def chosen(cls, desk: Desk, names: list[str], tier: Tier | None, quiet: bool = False) -> "Batch":
        checks = desk.bench.checks(desk.subject(tier or "close"))
        require_known(names, checks)
        due = [check for check in checks if check.required and (tier != "iteration" or check.tier == tier)]
        return cls(desk, [check for check in checks if check.name in names] if names else due, quiet)

    @property
    def _first_versions(self) -> Records[str]:
        return Records(self.desk.session.database, self.desk.session.directory, "verify.first_version", str)

    def accesses(self) -> list[Access]:
        """Consent stands in for asking, but not for a rule that denies, nor for plan mode."""
        if not self.checks:
            raise ToolError(f"Nothing was run: {self.desk.subject().not_run or NO_CHECKS} of that kind.")
        accesses: list[Access] = []
        for check in self.checks:
            denied = self.desk.session.policy.judge(NAME, [RunCommand(check.command)]).action == "deny"
            if denied and check.hidden:
                raise ToolError("Not allowed: a hidden check may not run now.")
            if check.version in self.desk.state.consented and not denied:
                continue
            if check.hidden:
                accesses.append(UseTool(f"hidden check {check.version}", detail=check.command))
                continue
            accesses.append(RunCommand(check.command))
            # A rule knows only the command, so a later definition behind it needs a rule of its own.
            if self._first_versions.get(self._key(check)) not in (None, check.version):
                detail = "\n".join([f"The definition of {check.name} has changed.", *check.behind.commands])
                accesses.append(UseTool(f"{check.name} {check.version}", detail=detail))
        return accesses or [UseTool("checks", asks=False)]

    def _key(self, check: Check) -> str:
        contract = self.desk.state.contract
        return f"{contract.task[:200]}: {check.name}" if contract and check.in_contract else check.name

    async def run(self, context: Context) -> Output:
        desk = self.desk
        # The model's own call comes in mid-turn, when the turn's base may not be the desk's yet.
        await (desk.fix_base() if self.quiet else desk.assess())
        subject = desk.subject()
        if not {check.version for check in self.checks} <= {check.version for check in desk.bench.checks(subject)}:
            raise Conflict("The checks changed while they waited for approval. Run them again.")
        for check in self.checks:
            if self._first_versions.get(self._key(check)) is None:
                self._first_versions.put(self._key(check), check.version)
        desk.state.not_run, desk.state.forbidden = "", False
        desk.declined.clear()
        desk.save()
        runner = Runner(context.workspace.jobs, context.show, context.hurried)
        envelopes = await desk.bench.run(self.checks, subject, runner)
        text, passed = "", sum(each.result == "pass" and each.undisturbed for each in envelopes)
        if not self.quiet:
            facts, ran = (await desk.assess()).facts, {envelope.id for envelope in envelopes}
            states = [state for state in facts.checks if state.envelope and state.envelope.id in ran]
            text = report.for_model(states, facts, desk.bench.ledger)
            passed = sum(state.result == "pass" for state in states)
        return Output(
            text,
            f"{passed} of {len(self.checks)} passed",
            failed=passed < len(self.checks),
            data={"envelopes": [_shareable(envelope) for envelope in envelopes]},
        )

    async def dispatch(self) -> ToolResult:
        """As a call of axtui's own, which the caller is to store."""
        session, results = self.desk.session, list[ToolResult]()
        names = list(dict.fromkeys(check.label for check in self.checks))
        call = ToolCall(NAME, msgspec.json.encode({"checks": names}).decode())
        tools = {NAME: VerifyProject(self.desk.verification, self)}
        await CallGroup(session, [call], tools, session.gate).finish(results.append)
        if results[0].status == "refused" and not results[0].output.startswith("The user refused"):
            skip(self.desk, f"the checks did not run. {results[0].output}", forbidden=True)
        elif results[0].status == "refused":
            self.desk.declined |= {check.version for check in self.checks}
            skip(self.desk, "the checks were declined", forbidden=True)
        elif results[0].data is None:
            skip(self.desk, f"the checks did not run: {results[0].output}")
        return results[0]


def skip(desk: Desk, why: str, forbidden: bool = False) -> None:
    desk.state.not_run, desk.state.forbidden = why, forbidden
    desk.save()


def _shareable(envelope: Envelope) -> Any:
    if envelope.hidden:
        verifier = Verifier("hidden", envelope.verifier.version, "", "")
        envelope = msgspec.structs.replace(envelope, verifier=verifier, failures=[], summary=envelope.result)
    return msgspec.to_builtins(envelope)


async def ask_reviewer(desk: Desk, assessment: Assessment) -> bool:
    """About each criterion that lacks a fresh review, once no check fails. Returns whether it asked."""
    facts, subject = assessment.facts, assessment.subject
    due = [
        state.criterion
        for state in facts.criteria
        if state.criterion.review and not state.signed_off and (state.review is None or state.review_stale)
    ]
    if not (due and subject.model and assessment.base and assessment.candidate) or facts.with_result("fail", "blocked"):
        return False
    settings, diffs = desk.session.settings.verify.reviewer, await desk.bench.worktree.diffs(assessment.changes)
    for criterion in due:
        text = "UNKNOWN: the diff is too long to review"
        if prompt := reviewer.prompt(settings, subject.task, criterion, diffs):
            try:
                text = await desk.session.model.complete(reviewer.SYSTEM, prompt, reviewer.MAX_ANSWER_CHARACTERS)
            except AxtuiError as error:
                desk.session.emit(Notice(f"The model review failed: {error}", "warning"))
                break
        answer, reason = reviewer.read_answer(text)
        review = Review(
            criterion=criterion.text,
            answer=answer,
            reason=reason,
            model=subject.model,
            instructions=settings.instructions,
            configuration=reviewer.configuration(subject.model, settings, subject.task, criterion),
            base=assessment.base,
            candidate=assessment.candidate,
            contract_digest=subject.contract.digest if subject.contract else None,
            at=now_ms(),
        )
        desk.bench.ledger.add_review(criterion.text, review)
    return True


def announce(desk: Desk, assessment: Assessment, result: ToolResult | None) -> None:
    """The line under the answer. It also holds the run's result, which no model needs."""
    parts: list[Part] = [Text(report.line(assessment)), *([result] if result and result.data else [])]
    desk.session.history.append(Message("note", parts, level=report.level(assessment.verdict)))


async def on_request(desk: Desk, words: list[str]) -> None:
    tier = next((tier for tier in TIERS if words == [tier]), None)
    batch = Batch.chosen(desk, [] if tier else words, tier, quiet=True)
    result = await batch.dispatch() if batch.checks else None
    judged: Tier = "release" if tier == "release" else "close"
    if await ask_reviewer(desk, assessment := await desk.assess(judged)):
        assessment = await desk.assess(judged)
    announce(desk, assessment, result)
    desk.turn_accounted_for = True
