"""Gathers the facts for a verdict, and runs checks to add to them.

Evidence is fresh while its inputs, contract, environment and verifier are the ones that hold now. Nothing is ever
marked stale: it is looked up by those, so reverting a change makes it count again.
"""

import asyncio
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from axtui.config.verify import Tier, VerifySettings
from axtui.ids import new_id, now_ms
from axtui.verify import reviewer
from axtui.verify.candidate import Candidate, Candidates
from axtui.verify.checks import Check, checks_in_force
from axtui.verify.contract import Contract, Criterion
from axtui.verify.digests import digest
from axtui.verify.environment import environment, program
from axtui.verify.evidence import Envelope, Environment, Grant, Tree, Verifier
from axtui.verify.ledger import Ledger
from axtui.verify.outcome import outcome
from axtui.verify.review import DiffReview
from axtui.verify.review.files import is_oracle
from axtui.verify.running import Runner, excerpt
from axtui.verify.verdict import CheckState, Conduct, CriterionState, Facts, Verdict, judge
from axtui.worktree import Change, Snapshot, SnapshotError, Worktree, path_matcher

KEPT_FAILURES = 50
KEPT_OUTPUT_CHARACTERS = 100_000


@dataclass
class Subject:
    """What is being judged."""

    settings: VerifySettings | None
    """None where the project's own checks may not be used."""
    contract: Contract | None = None
    base: Snapshot | None = None
    """None if there is nothing to compare with."""
    earlier_bases: dict[str, Snapshot] = field(default_factory=dict)
    """For files with a blocker that an earlier turn left open."""
    tier: Tier = "close"
    task: str = ""
    model: str | None = None
    """The reviewer's. Without one, a stored review counts whichever model gave it."""
    began: int = 0
    """Failures recorded before this are pre-existing."""
    conduct: Conduct | None = None
    not_run: str = ""
    forbidden: bool = False
    fault: str = ""


@dataclass
class Assessment:
    subject: Subject
    facts: Facts
    verdict: Verdict
    base: Tree | None = None
    candidate: Tree | None = None
    environment: Environment | None = None
    changes: list[Change] = field(default_factory=list)
    grants: list[Grant] = field(default_factory=list)
    seen: Snapshot | None = None


class Bench:
    def __init__(self, worktree: Worktree, ledger: Ledger) -> None:
        self.worktree, self.ledger, self.root = worktree, ledger, worktree.root
        self._candidates = Candidates(worktree, ledger)
        self._review = DiffReview(worktree)

    def checks(self, subject: Subject) -> list[Check]:
        return checks_in_force(self.root, subject.settings, subject.contract, subject.tier)

    async def assess(self, subject: Subject, seen: Snapshot | None = None) -> Assessment:
        """Runs no check. `seen` is a snapshot just taken."""
        try:
            if subject.fault:
                raise SnapshotError(subject.fault)
            return await self._assess(subject, seen)
        except SnapshotError as error:
            facts = Facts(subject.contract, fault=str(error))
            return Assessment(subject, facts, judge(facts))

    async def _assess(self, subject: Subject, seen: Snapshot | None) -> Assessment:
        candidate = await self._candidates.now(subject.base, seen)
        checks, verifiers, now = await asyncio.to_thread(self._surroundings, subject)
        changes, base = await self._changes(subject, candidate), _base(subject, candidate)
        findings = await self._review.findings(changes, checks, subject.contract)
        states = [await self._state(*each, subject, candidate, now) for each in zip(checks, verifiers, strict=True)]
        criteria = [self._criterion(each, subject, base, candidate) for each in _criteria(subject)]

        conduct = subject.conduct
        keys = [each.key for each in findings if each.needs] + [each.sign_off_key for each in criteria]
        grants = self.ledger.grants(keys + [each.key for each in (conduct.breaches if conduct else ())])
        findings = [replace(each, approved=True) if each.key in grants else each for each in findings]
        criteria = [replace(each, signed_off=each.sign_off_key in grants) for each in criteria]
        if conduct:
            conduct = replace(conduct, breaches=[each for each in conduct.breaches if each.key not in grants])
        changed = len(changes) if subject.base else None
        facts = Facts(
            subject.contract, states, criteria, findings, changed, conduct, subject.not_run, subject.forbidden
        )
        given = list(grants.values())
        return Assessment(subject, facts, judge(facts), base, candidate.tree, now, changes, given, candidate.snapshot)

    def _surroundings(self, subject: Subject) -> tuple[list[Check], list[Verifier], Environment]:
        checks = self.checks(subject)
        return checks, [self._verifier(check) for check in checks], environment(self.root)

    def _verifier(self, check: Check) -> Verifier:
        return Verifier(check.name, check.version, check.command, program(self.root, check.command))

    def _identity(self, check: Check) -> tuple[Verifier, Environment]:
        return self._verifier(check), environment(self.root)

    async def changed_since(self, base: Snapshot, seen: Snapshot) -> bool:
        return bool(await self._changes(Subject(None, base=base), await self._candidates.now(base, seen)))

    async def _changes(self, subject: Subject, candidate: Candidate) -> list[Change]:
        if subject.base is None:
            return []
        changes = {each.path: each for each in await self.worktree.changes(subject.base, candidate.snapshot)}
        for path, earlier in subject.earlier_bases.items():
            sides = [await self.worktree.entry(snapshot, path) for snapshot in (earlier, candidate.snapshot)]
            changes[path] = Change(path, *sides)
        return [
            change
            for path, change in sorted(changes.items())
            if change.old != change.new and (path not in candidate.leftovers or (change.old and is_oracle(path)))
        ]

    async def _state(
        self, check: Check, verifier: Verifier, subject: Subject, candidate: Candidate, now: Environment
    ) -> CheckState:
        if not (runs := self.ledger.runs(check.name)):
            return CheckState(check)
        inputs = await self._candidates.inputs(candidate, check.paths)
        contract = subject.contract and subject.contract.digest

        def staleness(run: Envelope) -> str:
            differences = {
                "the contract has changed": run.contract_digest != contract,
                "files have changed since the run": run.inputs != inputs,
                "the check has changed": run.verifier != verifier,
                "the environment has changed": run.environment.fingerprint != now.fingerprint,
                "files changed while the check ran": not run.undisturbed,
            }
            return next((why for why, differs in differences.items() if differs), "")

        run = next((each for each in runs if not staleness(each)), runs[0])
        earlier = next((each for each in runs if each.ended < subject.began and each.verifier == verifier), None)
        nothing_new = earlier is not None and not Counter(run.symptoms) - Counter(earlier.symptoms)
        known = run.result == "fail" and (run.ended < subject.began or nothing_new)
        return CheckState(check, run, staleness(run), known)

    def _criterion(self, criterion: Criterion, subject: Subject, base: Tree, candidate: Candidate) -> CriterionState:
        contract = subject.contract and subject.contract.digest
        state = CriterionState(criterion, sign_off_key=digest(criterion.id, contract, candidate.digest)[:12])
        settings = (subject.settings or VerifySettings()).reviewer
        for review in reversed(self.ledger.reviews(criterion.text) if criterion.review else []):
            wanted = reviewer.configuration(subject.model or review.model, settings, subject.task, criterion)
            seen = review.configuration, review.base.digest, review.candidate.digest, review.contract_digest
            stale = seen != (wanted, base.digest, candidate.digest, contract)
            if state.review is None or state.review_stale or not stale:
                state.review, state.review_stale = review, stale
        return state

    async def run(self, checks: Sequence[Check], subject: Subject, runner: Runner) -> list[Envelope]:
        """In order, each stored as it ends. A release's checks wait until the others pass."""
        envelopes: list[Envelope] = []
        for check in checks:
            if check.tier != "release" or all(each.result == "pass" or each.tier == "release" for each in envelopes):
                envelopes.append(await self._run(check, subject, runner))
        return envelopes

    async def _run(self, check: Check, subject: Subject, runner: Runner, first_try: str | None = None) -> Envelope:
        """`first_try` is what a run just before this one rewrote."""
        before, written, started = await self._candidates.now(), self.worktree.written, now_ms()
        surroundings = await asyncio.to_thread(self._identity, check)
        exit_code, output = await runner.run(check, self.root, subject.contract)
        ended = now_ms()
        candidate, changes = await self._candidates.after_check(before)
        inputs = await self._candidates.inputs(candidate, check.paths)
        touched = self._candidates.written_since(written, candidate)
        if inputs != candidate.digest:
            matches = path_matcher(check.paths)
            changes, touched = [each for each in changes if matches(each.path)], [*filter(matches, touched)]
        # A file that was changed and changed back is as bad as any change, unless the check always does that.
        rewritten = digest(touched) if touched else ""
        usual = rewritten in (
            "",
            first_try,
            *(run.rewritten for run in self.ledger.runs(check.name) if run.undisturbed),
        )
        verifier, now = await asyncio.to_thread(self._identity, check)
        steady = not changes and usual and (verifier, now) == surroundings
        if not steady and first_try is None and all(change.old is None for change in changes):
            # It may have generated that code, or installed what it needs. If so, it now leaves all as it finds it.
            return await self._run(check, subject, runner, rewritten)
        found = await asyncio.to_thread(outcome, check, exit_code, output)
        envelope = Envelope(
            id=new_id("run"),
            verifier=verifier,
            kind=check.kind,
            tier=check.tier,
            hidden=check.hidden,
            base=_base(subject, before),
            candidate=candidate.tree,
            clean=await self._candidates.is_clean(candidate),
            inputs=inputs,
            undisturbed=steady,
            rewritten=rewritten,
            contract_version=subject.contract.version if subject.contract else None,
            contract_digest=subject.contract.digest if subject.contract else None,
            environment=now,
            started=started,
            ended=ended,
            exit_code=exit_code,
            result=found.result,
            summary=found.summary,
            tests_executed=found.tests_executed,
            failures=found.failures[:KEPT_FAILURES],
            symptoms=found.symptoms,
            signature=found.signature,
            session_id=self.ledger.session_id,
        )
        self.ledger.add_run(envelope, excerpt(output, KEPT_OUTPUT_CHARACTERS))
        return envelope


def _base(subject: Subject, candidate: Candidate) -> Tree:
    return Tree(subject.base.head, subject.base.digest) if subject.base else candidate.tree


def _criteria(subject: Subject) -> list[Criterion]:
    general = subject.model and subject.settings and subject.settings.reviewer.enabled and subject.base
    return [*(subject.contract.criteria if subject.contract else []), *([reviewer.GENERAL] if general else [])]
