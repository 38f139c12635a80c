"""What a session is judged on, and its latest verdict.

Under a contract the base is the tree when the contract began. Otherwise it is the tree before the last turn that
changed files, except for files with a blocker still open, which keep the base they had.
"""

import asyncio
import time
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING

from msgspec import Struct

from axtui.config.verify import Tier
from axtui.errors import AxtuiError, Conflict, Invalid
from axtui.events import Event, MessageAdded, Notice, ReceiptChanged, TurnEnded
from axtui.features.undo.feature import Undo
from axtui.features.verification.feature import STATE
from axtui.features.verification.fence import Fence
from axtui.features.verification.tool import NAME
from axtui.features.verification.trail import Trail
from axtui.ids import now_ms
from axtui.messages import ToolResult
from axtui.runtime.faults import explain
from axtui.runtime.tasks import settled, spawn
from axtui.store.records import Records
from axtui.verify import report
from axtui.verify.bench import Assessment, Bench, Subject
from axtui.verify.checks import require_usable
from axtui.verify.contract import Contract, Criterion
from axtui.verify.digests import digest
from axtui.verify.ledger import Ledger
from axtui.verify.verdict import Breach, Conduct
from axtui.worktree import Snapshot, SnapshotError

if TYPE_CHECKING:
    from axtui.features.verification.feature import Verification

UNTRUSTED = "this folder's own checks wait until you trust it (/trust)"


class VerdictChanged(Event):
    pass


class Reference(Struct, rename={"session_id": "sessionID", "message_id": "messageID", "part_id": "partID"}):
    """Where one `verify_project` result is stored."""

    session_id: str
    message_id: str
    part_id: str
    passed: bool
    summary: str
    at: int


class State(Struct):
    contract: Contract | None = None
    consented: list[str] = []
    """Versions of checks."""
    task: str = ""
    base: Snapshot | None = None
    earlier_bases: dict[str, Snapshot] = {}
    open_blockers: dict[str, str] = {}
    """The key of each file's, as the last turn left them."""
    began: int = 0
    conduct: Conduct | None = None
    not_run: str = ""
    forbidden: bool = False


class Desk:
    def __init__(self, verification: "Verification") -> None:
        self.verification = verification
        self.session = session = verification.session
        self.bench = Bench(session.feature(Undo).worktree, Ledger(session.database, session.directory, session.id))
        self.references = Records(session.database, session.id, "verify.result", Reference)
        self.declined: set[str] = set()
        """The versions of checks that the user refused. No turn asks about them again."""
        self.latest: Assessment | None = None
        self.overtaken = False
        self.seconds_to_assess = 0.0
        self.turn_accounted_for = False
        """Whether the turn that is ending has left `latest` as current as a look would make it."""
        self._states = Records(session.database, session.id, STATE, State)
        self.state = self._states.get("state") or State()
        self._fence: Fence | None = None
        self._assessing = asyncio.Lock()
        self._refreshing: asyncio.Task[None] | None = None
        self._refresh_again = False
        self._changes_heard = 0
        self._has_verdict = self._states.get("state") is not None
        self._unsubscribe = session.subscribe(self._heard)
        session.autonomous |= self.state.contract is not None

    def save(self) -> None:
        self._has_verdict = True
        self._states.put("state", self.state)

    def subject(self, tier: Tier = "close") -> Subject:
        state, settings = self.state, self.session.settings
        withheld = "verify" in self.session.runtime.withheld_settings and not settings.verify.checks
        return Subject(
            None if withheld else settings.verify,
            state.contract,
            state.base,
            state.earlier_bases,
            tier,
            state.task,
            settings.model,
            state.began,
            state.conduct,
            UNTRUSTED if withheld and not state.contract else state.not_run,
            state.forbidden,
        )

    # The contract.

    def set_contract(self, contract: Contract, consent: bool) -> None:
        """A contract for the same task is a revision: it keeps the base, and its version rises."""
        checks = self.bench.checks(replace(self.subject(), contract=contract))
        require_usable(contract, self.bench.root, checks)
        old = self.state.contract
        if old is None or old.task != contract.task:
            self.state = State(task=contract.task, began=now_ms())
        elif contract.version <= old.version:
            same = replace(contract, version=old.version) == old
            contract = replace(contract, version=old.version + (not same))
        self.state.consented = [check.version for check in checks] if consent else []
        self._put_in_force(contract)

    def add_criterion(self, text: str) -> Contract:
        """Without a contract, it makes one of the work under way."""
        log, old = self.session.history.log, self.state.contract
        text = text or self._latest_correction()
        if old and any(each.text == text for each in old.criteria):
            raise Conflict("That is a criterion already.")
        reviewed = self.session.settings.verify.reviewer.enabled
        criterion = Criterion(text, review=reviewed, sign_off=not reviewed)
        if old is None and self.session.turns.generation:
            self._adopt(self.verification.trail)
        task = self.state.task or next((each.text for each in log.backwards(kind="typed")), text)
        self._put_in_force(contract := old.with_criterion(criterion) if old else Contract(task, [criterion]))
        return contract

    def _latest_correction(self) -> str:
        """One that still waits for its boundary is later than any in the history."""
        waiting = [event.text for event in self.session.live.replay() if isinstance(event, ReceiptChanged)]
        applied = (each.text for each in self.session.history.log.backwards(kind="correction"))
        if text := next(chain(reversed(waiting), applied), ""):
            return text
        raise Invalid("There is no correction yet. Steer the model first, or type: /criterion TEXT")

    def clear_contract(self) -> None:
        self.state = State(task=self.state.task, base=self.state.base, began=now_ms())
        self._put_in_force(None)

    def _put_in_force(self, contract: Contract | None) -> None:
        self.state.contract, self._fence = contract, None
        self.session.autonomous = contract is not None or not self.session.runtime.attended
        self.save()
        self.overtake()
        self.refresh_soon()

    @property
    def fence(self) -> Fence:
        assert self.state.contract is not None
        if self._fence is None:
            checks = self.bench.checks(self.subject())
            self._fence = Fence(self.bench.root, self.state.contract, checks, self.session.database.path)
        return self._fence

    def grant(self, key: str, what: str) -> None:
        self.bench.ledger.grant(key, what)
        self.state.open_blockers = {path: each for path, each in self.state.open_blockers.items() if each != key}
        self.save()
        self.refresh_soon()

    # The base.

    async def follow(self, trail: Trail, seen: Snapshot) -> bool:
        """Takes in what the turn has done so far. Returns whether there is anything of it to judge."""
        if self.state.contract is None:
            if trail.base is None or not await self.bench.changed_since(trail.base, seen):
                return False
            if self.state.began != trail.began:
                self._adopt(trail)
                await self._keep()
        if conduct := self.state.conduct:
            found = trail.breaches + trail.evaded(self.bench.root)
            breaches = (Breach(digest(trail.generation, what)[:12], what) for what in found)
            conduct.breaches, conduct.refused = list(dict.fromkeys([*conduct.breaches, *breaches])), trail.refused
        return True

    def _adopt(self, trail: Trail) -> None:
        old, prompt = self.state, next(self.session.history.log.backwards(kind="typed"), None)
        if old.began != trail.began:
            earlier = {path: old.earlier_bases.get(path, old.base) for path in old.open_blockers if old.base}
            self.state = State(None, [], prompt.text if prompt else "", trail.base, earlier, old.open_blockers)
            self.state.began, self.state.conduct = trail.began, Conduct()
            self.save()

    async def fix_base(self) -> None:
        """A contract's base is the tree as it is when first needed."""
        if (state := self.state).contract and state.base is None:
            with suppress(SnapshotError):  # the verdict will name it
                seen = await self.bench.worktree.snapshot()
                # Meanwhile another caller may have fixed it, or the model may have begun to write.
                state.base = state.base or self.verification.trail.base or seen
                self.save()
                await self._keep()

    async def _keep(self) -> None:
        needed = filter(None, [self.state.base, *self.state.earlier_bases.values()])
        await self.bench.worktree.keep(self.session.id, "verify", needed)

    # The verdict.

    async def assess(self, tier: Tier = "close", seen: Snapshot | None = None) -> Assessment:
        """`seen` is a snapshot just taken."""
        async with self._assessing:
            heard, trail, clock, fault = self._changes_heard, self.verification.trail, time.monotonic(), ""
            await self.fix_base()
            try:
                seen = seen or await self.bench.worktree.snapshot()
                await self.follow(trail, seen)
            except SnapshotError as error:
                fault = str(error)
            if self.state.contract and self.state.base is None:
                fault = fault or "the tree could not be recorded when the contract began"
            assessment = await self.bench.assess(replace(self.subject(tier), fault=fault), seen)
            self.seconds_to_assess = time.monotonic() - clock
            if trail.base and self.session.turns.generation is None:
                self.settle(trail, assessment)
            self._has_verdict, self.overtaken = True, heard != self._changes_heard
            self.latest = assessment
        self.session.emit(VerdictChanged())
        return assessment

    def settle(self, trail: Trail, assessment: Assessment) -> None:
        """The turn is over, so what changes from here on is not its doing."""
        trail.base, trail.withheld = None, {}
        if self.state.began == trail.began or self.state.contract:
            self.state.open_blockers = {each.path: each.key for each in assessment.facts.blockers}
            self.save()

    def overtake(self) -> None:
        self._changes_heard += 1
        self.overtaken = True

    def failures(self) -> str:
        return report.failures(self.latest.facts, self.bench.ledger) if self.latest and not self.overtaken else ""

    def failing_checks(self) -> list[str]:
        return report.failing(self.latest.facts) if self.latest else []

    def refresh_soon(self, even_the_first: bool = False) -> None:
        """Requests that arrive while one is at work are served by one more."""
        if self._has_verdict or even_the_first:
            self._refresh_again = True
            if self._refreshing is None or self._refreshing.done():
                self._refreshing = spawn(self._refresh())

    async def _refresh(self) -> None:
        try:
            while self._refresh_again:
                self._refresh_again = False
                await self.assess()
        except Exception as error:
            self.latest = None
            self.session.emit(Notice(f"The verdict could not be computed: {explain(error)}", "warning"))

    async def caught_up(self) -> None:
        """With a turn that was cut off, before the next can change the files."""
        if self._refreshing and self.verification.trail.base:
            await asyncio.wait([self._refreshing])

    def _heard(self, event: Event) -> None:
        if isinstance(event, TurnEnded):
            # A turn that ran a shell line or an undo changed files without a word to this feature.
            if self.overtaken or not self.turn_accounted_for:
                self.refresh_soon()
            self.turn_accounted_for = False
        elif isinstance(event, MessageAdded):
            for part in event.message.parts:
                if isinstance(part, ToolResult) and part.name == NAME and part.data:
                    passed = part.status == "ok"
                    with suppress(AxtuiError):  # the turn reports a fault of the store
                        self.references.add(
                            Reference(self.session.id, event.message.id, part.id, passed, part.summary, now_ms())
                        )

    async def aclose(self) -> None:
        self._unsubscribe()
        if self._refreshing:
            self._refreshing.cancel()
            await settled([self._refreshing])
