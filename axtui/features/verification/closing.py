"""The end of one generation: its checks, its line, whether the model goes on, and whether the queue does.

- An ordinary turn that changed files runs the checks that lack evidence. One that changed nothing runs nothing.
- Under a contract, failures go back to the model for as long as the verdict is `REWORK_REQUIRED`.
- The queue pauses on a new failure or a new blocker, and under a contract on anything but `ACCEPTED`.
"""

import re
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from axtui.errors import AxtuiError
from axtui.events import Notice
from axtui.features.undo.feature import Undo
from axtui.features.verification.checking import Batch, announce, ask_reviewer, skip
from axtui.features.verification.desk import Desk
from axtui.features.verification.tool import NAME
from axtui.features.verification.trail import Trail
from axtui.messages import ToolResult
from axtui.verify import report
from axtui.verify.bench import Assessment
from axtui.verify.checks import Check
from axtui.verify.verdict import Conduct, overrun, signature
from axtui.worktree import SnapshotError

if TYPE_CHECKING:
    from axtui.runtime.generation import Generation

_HAND_BACK = re.compile(rf"(?m)^\W*{report.HAND_BACK}\W*(.+)")


class BudgetSpent(AxtuiError):
    pass


class Closing:
    def __init__(self, desk: Desk, trail: Trail) -> None:
        self._desk, self._trail, self._session = desk, trail, desk.session
        self._clock, self._spent = time.monotonic(), desk.session.model.spend.cost
        self._rounds, self._sent_back = 0, ""
        self._briefed: str | None = None
        self._warned = False
        self._final: Assessment | None = None

    async def begin(self) -> None:
        state = self._desk.state
        state.conduct, state.began = (
            Conduct(breaches=state.conduct.breaches if state.conduct else []),
            self._trail.began,
        )
        self._briefed = state.contract.digest if state.contract else None
        self._desk.save()
        await self._desk.fix_base()

    def brief(self) -> str:
        contract = self._desk.state.contract
        return report.brief(contract, self._desk.bench.checks(self._desk.subject())) if contract else ""

    def _news(self) -> str | None:
        """A contract that the user has made or changed since the model last heard."""
        contract = self._desk.state.contract
        if contract is None or contract.digest == self._briefed:
            return None
        self._briefed = contract.digest
        return f"The user has changed the contract.\n\n{self.brief()}"

    async def before_step(self, generation: "Generation") -> None:
        self._final = None
        if news := self._news():
            generation.tell_model(news)
        self._warn_if_unpriced()
        if spent := overrun(self._desk.state.contract, self._measure()):
            raise BudgetSpent(f"Budget exhausted: {spent}.")

    def _warn_if_unpriced(self) -> None:
        contract, model = self._desk.state.contract, self._session.model
        unpriced = model.info and model.spend.requests and not model.spend.priced_requests
        if contract and contract.budget.cost and unpriced and not self._warned:
            self._warned = True
            text = (
                'The budget of cost cannot be kept, since the model\'s price is unknown. Set "prices" under "models".'
            )
            self._session.emit(Notice(text, "warning"))

    def _measure(self) -> Conduct:
        state = self._desk.state
        state.conduct = conduct = state.conduct or Conduct()
        conduct.seconds, conduct.cost = time.monotonic() - self._clock, self._session.model.spend.cost - self._spent
        return conduct

    async def at_finish(self) -> str | None:
        desk, self._final, seen = self._desk, None, None
        tracker = self._session.feature(Undo).tracker
        if not (desk.state.contract or tracker.acted):
            return None
        with suppress(SnapshotError):  # the verdict names it
            seen = await desk.bench.worktree.snapshot()
            if not await desk.follow(self._trail, seen):
                if desk.latest:
                    await desk.assess(seen=seen)
                tracker.ends_with(seen)
                return None
        question = self._take_stock() if desk.state.contract else ""
        earlier, result = desk.latest, None
        assessment = await desk.assess(seen=seen)
        if not question and (due := assessment.facts.with_result(None, "blocked")):
            result = await self._run([state.check for state in due])
            assessment = await desk.assess(seen=None if result else seen)
        if not question and self._may_run and await ask_reviewer(desk, assessment):
            assessment = await desk.assess()
        same_as_before = self._trail.base is None and earlier is not None and earlier.verdict == assessment.verdict
        if result or (not same_as_before and (self._may_run or assessment.facts.blockers)):
            announce(desk, assessment, result)
        if desk.state.contract and not question and assessment.verdict.stop_reason == "REWORK_REQUIRED":
            self._rounds, self._sent_back = self._rounds + 1, signature(assessment.facts)
            return report.failures(assessment.facts, desk.bench.ledger)
        self._final = assessment
        tracker.ends_with(assessment.seen)
        return self._news()

    @property
    def _may_run(self) -> bool:
        return self._session.settings.verify.auto or self._desk.state.contract is not None

    def _take_stock(self) -> str:
        conduct, answer = self._measure(), next(self._session.history.log.backwards(kind="assistant"), None)
        asked = _HAND_BACK.search(answer.text) if answer else None
        conduct.rounds, conduct.sent_back, conduct.question = self._rounds, self._sent_back, asked[1] if asked else ""
        return conduct.question

    async def _run(self, due: list[Check]) -> ToolResult | None:
        obstacles = [self._obstacle(check) for check in due]
        allowed = [check for check, obstacle in zip(due, obstacles, strict=True) if not obstacle]
        result = await Batch(self._desk, allowed, quiet=True).dispatch() if allowed else None
        if why := next(filter(None, obstacles), None):
            skip(self._desk, why, forbidden=True)
        return result

    def _obstacle(self, check: Check) -> str:
        """Why a check is skipped without a call, which would only be refused."""
        if not self._may_run:
            return "automatic checks are off; /verify runs them"
        try:
            action = self._session.policy.judge(NAME, Batch(self._desk, [check]).accesses()).action
        except AxtuiError:
            action = "deny"
        if action == "deny":
            return f"a rule denies the command of {check.label}"
        if action == "ask" and not self._session.runtime.attended:
            return "the checks were declined: they need approval, and nobody is there to give it"
        return "the checks were declined; /verify runs them" * (
            action == "ask" and check.version in self._desk.declined
        )

    def end(self, finished: bool) -> None:
        desk, final = self._desk, self._final if finished else None
        if final is None:
            if finished and desk.state.began != self._trail.began:
                self._trail.base = None
            else:
                desk.refresh_soon(even_the_first=True)
            return
        why = self._reason_to_pause(final)
        if final.verdict.stop_reason == "ACCEPTED" and desk.state.conduct:
            desk.state.conduct = Conduct(breaches=desk.state.conduct.breaches)
        desk.settle(self._trail, final)
        if why and not self._session.queue.paused and self._session.queue.rows.length():
            self._session.history.note(f"The queue is paused: {why}.", "warning")
        if why:
            self._session.queue.pause_all()

    def _reason_to_pause(self, final: Assessment) -> str:
        facts, known = final.facts, self._desk.state.open_blockers.values()
        if facts.contract:
            return "" if final.verdict.stop_reason == "ACCEPTED" else "the contract is not accepted"
        if failed := [state.check.name for state in facts.with_result("fail") if not state.pre_existing]:
            return f"{', '.join(failed)} failed"
        return next((str(finding) for finding in facts.blockers if finding.key not in known), "")
