"""The verdict: one pure function from facts to a stop reason.

`ACCEPTED` only when every required criterion has evidence, the checks pass, the diff has no blocker, policy
holds, and all of it is fresh. Otherwise the first reason that applies, in the order of `StopReason`.
"""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from axtui.tools.base import counted
from axtui.verify.checks import Check
from axtui.verify.contract import Contract, Criterion
from axtui.verify.digests import digest
from axtui.verify.evidence import Envelope, Result, Review
from axtui.verify.findings import Finding

StopReason = Literal[
    "ACCEPTED",
    "BLOCKED_BY_AUTHORITY",
    "ENVIRONMENT_FAILURE",
    "BUDGET_EXHAUSTED",
    "NO_PROGRESS",
    "REWORK_REQUIRED",
    "HAND_BACK_TO_HUMAN",
    "UNVERIFIED",
]
Standing = Literal["met", "failed", "awaiting", "stale", "missing"]
NO_CHECKS = "this project has no checks"
NO_BASE = "there is no base to compare with"


class Verdict(Struct, frozen=True):
    stop_reason: StopReason
    cause: str
    """One line."""
    contract_version: int | None = None


class CheckState(Struct):
    check: Check
    envelope: Envelope | None = None
    """The run that counts now, or else the latest."""
    stale: str = ""
    """Why that run does not count."""
    pre_existing: bool = False

    @property
    def result(self) -> Result | None:
        return self.envelope.result if self.envelope and not self.stale else None

    @property
    def counts(self) -> bool:
        """A check that is not due yet need not run, but once it is known to fail nothing is green."""
        return self.check.required or (self.result == "fail" and not self.check.optional)


class CriterionState(Struct):
    criterion: Criterion
    review: Review | None = None
    review_stale: bool = False
    sign_off_key: str = ""
    signed_off: bool = False


class Breach(Struct, frozen=True):
    """Something that the model did against policy. It stands until the user has acknowledged it."""

    key: str
    what: str


class Conduct(Struct):
    """All that matters about how the candidate came about."""

    rounds: int = 0
    seconds: float = 0.0
    cost: float = 0.0
    sent_back: str = ""
    """The signature of the failures that last went back to the model."""
    question: str = ""
    """What the model could not decide."""
    refused: str = ""
    """The latest call that lacked an approval."""
    breaches: list[Breach] = []


class Facts(Struct):
    contract: Contract | None = None
    checks: list[CheckState] = []
    criteria: list[CriterionState] = []
    findings: list[Finding] = []
    changed_files: int | None = 0
    """None where there is no base, and so no diff."""
    conduct: Conduct | None = None
    not_run: str = ""
    """Why checks without evidence were not run."""
    forbidden: bool = False
    """Whether that was for lack of permission."""
    fault: str = ""
    """Why the tree could not be examined."""

    @property
    def blockers(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.blocks]

    def with_result(self, *results: Result | None) -> list[CheckState]:
        return [state for state in self.checks if state.counts and state.result in results]


def judge(facts: Facts) -> Verdict:
    conduct, contract = facts.conduct or Conduct(), facts.contract
    rework, missing = _rework(facts), _missing(facts)
    exhausted = _exhausted(facts, conduct, bool(rework), bool(missing))
    repeated = [f"the same failure again: {rework[0]}"] if rework and signature(facts) == conduct.sent_back else []
    authority = [breach.what for breach in conduct.breaches]
    if contract and facts.forbidden and facts.with_result(None):
        authority.append(facts.not_run)
    if conduct.refused and (exhausted or repeated):
        authority.append(f"{conduct.refused} was not approved, and {(rework or missing)[0]}")
    reasons: dict[StopReason, list[str]] = {
        "BLOCKED_BY_AUTHORITY": authority,
        "ENVIRONMENT_FAILURE": [facts.fault] if facts.fault else [*map(_outcome, facts.with_result("blocked"))],
        "BUDGET_EXHAUSTED": exhausted,
        "NO_PROGRESS": repeated,
        "REWORK_REQUIRED": rework,
        "HAND_BACK_TO_HUMAN": _for_a_human(facts, conduct),
        "UNVERIFIED": missing,
    }
    version = contract.version if contract else None
    for reason, causes in reasons.items():
        if causes:
            more = f" (and {len(causes) - 1} more)" if len(causes) > 1 and reason != "UNVERIFIED" else ""
            return Verdict(reason, " ".join(causes[0].split())[:300] + more, version)
    return Verdict("ACCEPTED", _grounds(facts), version)


def standing(state: CriterionState, facts: Facts) -> tuple[Standing, str]:
    """Where a criterion stands, and why. It is met only if all that it is mapped to says so."""
    criterion, checks = state.criterion, {each.check.name: each for each in facts.checks}
    parts = [_check_standing(name, checks.get(name)) for name in criterion.checks]
    if criterion.forbid and facts.changed_files is None:
        parts.append(("missing", NO_BASE))
    elif criterion.forbid:
        found = [each for each in facts.findings if each.kind in criterion.forbid and not each.approved]
        parts.append(("failed", str(found[0])) if found else ("met", "diff review"))
    if state.signed_off:
        parts.append(("met", "signed off"))
    elif criterion.sign_off:
        parts.append(("awaiting", "it needs your sign-off"))
    if criterion.review and not state.signed_off:
        parts.append(_review_standing(state))
    for worst in "failed", "awaiting", "stale", "missing":
        for part in parts:
            if part[0] == worst:
                return part
    return ("met", ", ".join(why for _, why in parts)) if parts else ("missing", "nothing evaluates it")


def _check_standing(name: str, state: CheckState | None) -> tuple[Standing, str]:
    if state is None:
        return "missing", f'there is no check "{name}"'
    if state.envelope is None:
        return "missing", f"{state.check.label} has not run"
    if state.stale:
        return "stale", state.stale
    if state.result == "pass":
        return "met", state.check.label
    return "failed" if state.result == "fail" else "missing", _outcome(state)


def _review_standing(state: CriterionState) -> tuple[Standing, str]:
    if state.review is None:
        return "missing", "no model has reviewed it"
    if state.review_stale:
        return "stale", "the model review is stale"
    if state.review.answer == "pass":
        return "met", "model review (probabilistic)"
    if state.review.answer == "fail":
        return "failed", f"model review (probabilistic): {state.review.reason}"
    return "awaiting", f"the model reviewer could not tell: {state.review.reason}"


def _criteria(facts: Facts, *standings: Standing) -> list[str]:
    judged = ((each.criterion, *standing(each, facts)) for each in facts.criteria if each.criterion.required)
    return [f'"{criterion.text[:80]}": {why}' for criterion, where, why in judged if where in standings]


def _outcome(state: CheckState) -> str:
    assert state.envelope is not None
    if state.check.hidden:
        return f"{state.check.label} {'failed' if state.result == 'fail' else 'gave no result'}"
    return f"{state.check.label}: {state.envelope.summary}" + " (pre-existing)" * state.pre_existing


def _rework(facts: Facts) -> list[str]:
    failed = sorted(facts.with_result("fail"), key=lambda state: state.pre_existing)
    names = {state.check.name for state in failed}
    others = [each for each in facts.criteria if names.isdisjoint(each.criterion.checks)]
    unmet = _criteria(replace(facts, criteria=others), "failed")
    return [*map(_outcome, failed), *unmet, *(str(each) for each in facts.blockers if each.needs == "rework")]


def _for_a_human(facts: Facts, conduct: Conduct) -> list[str]:
    question = [f"the model asks: {conduct.question}"] if conduct.question else []
    approvals = [f"{each}, which needs your approval" for each in facts.blockers if each.needs == "approval"]
    return question + approvals + _criteria(facts, "awaiting")


def _missing(facts: Facts) -> list[str]:
    if not any(state.check.required for state in facts.checks):
        return [facts.not_run or ("no check is due before a release" if facts.checks else NO_CHECKS)]
    causes = [*map(_outcome, facts.with_result("inconclusive"))]
    for state in facts.with_result(None):
        causes.append(facts.not_run or (f"stale: {state.stale}" if state.stale else f"{state.check.label} has not run"))
    if facts.changed_files is None and facts.contract and facts.contract.allowed_paths + facts.contract.protected_paths:
        causes.append(f"the contract limits the paths that may change, but {NO_BASE}")
    return causes + _criteria(facts, "stale", "missing")


def overrun(contract: Contract | None, conduct: Conduct) -> str:
    """The budget of time or cost that is spent, if one is."""
    if contract and contract.budget.seconds and conduct.seconds >= contract.budget.seconds:
        return f"the {contract.budget.seconds:g} seconds allowed are spent"
    if contract and contract.budget.cost and conduct.cost >= contract.budget.cost:
        return f"the ${contract.budget.cost:g} allowed is spent"
    return ""


def _exhausted(facts: Facts, conduct: Conduct, failing: bool, lacking: bool) -> list[str]:
    if (spent := overrun(facts.contract, conduct)) and (failing or lacking):
        return [spent]
    if facts.contract and facts.conduct and failing and conduct.rounds >= facts.contract.budget.attempts:
        return [f"after {counted(conduct.rounds, 'repair round')}, {_rework(facts)[0]}"]
    return []


def signature(facts: Facts) -> str:
    """The same for two candidates that fail in the same way."""
    checks = [(state.check.name, state.envelope.signature) for state in facts.with_result("fail") if state.envelope]
    criteria = [each.criterion.id for each in facts.criteria if standing(each, facts)[0] == "failed"]
    return digest(checks, criteria, [str(each) for each in facts.blockers if each.needs == "rework"])


def _grounds(facts: Facts) -> str:
    passed = facts.with_result("pass")
    checks = ", ".join(dict.fromkeys(_passed(state) for state in passed))
    required = [each for each in facts.criteria if each.criterion.required]
    if facts.contract:
        count = sum(each.required for each in facts.contract.criteria)
        parts = [f"{counted(count, 'criterion', 'criteria')} met", f"checks pass ({checks})"]
    else:
        parts = [f"checks pass ({checks})", "no criteria were set"]
    if any(each.criterion.review and not each.signed_off for each in required):
        parts.append("a model review (probabilistic) agrees")
    if not facts.changed_files:
        parts.append(f"{NO_BASE if facts.changed_files is None else 'the diff is empty'}, so nothing was reviewed")
    return "; ".join(parts)


def _passed(state: CheckState) -> str:
    count = state.envelope and not state.check.hidden and state.envelope.tests_executed
    return f"{state.check.label}: {count:,} run" if count else state.check.label
