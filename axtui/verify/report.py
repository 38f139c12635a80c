"""Verdicts, failures and contracts in words. What is for the model says nothing of a hidden check but its result."""

from collections.abc import Sequence

from axtui.messages import Level
from axtui.tools.base import counted
from axtui.verify.bench import Assessment
from axtui.verify.checks import Check
from axtui.verify.contract import Contract, Criterion
from axtui.verify.ledger import Ledger
from axtui.verify.review.files import some
from axtui.verify.running import excerpt, without_banners
from axtui.verify.verdict import CheckState, Facts, StopReason, Verdict, standing

HAND_BACK = "HAND_BACK:"
OUTPUT_CHARACTERS = 12_000

_TITLES: dict[StopReason, tuple[str, Level]] = {
    "ACCEPTED": ("Accepted", "info"),
    "BLOCKED_BY_AUTHORITY": ("Blocked by authority", "warning"),
    "ENVIRONMENT_FAILURE": ("Environment failure", "warning"),
    "BUDGET_EXHAUSTED": ("Budget exhausted", "error"),
    "NO_PROGRESS": ("No progress", "error"),
    "REWORK_REQUIRED": ("Rework required", "error"),
    "HAND_BACK_TO_HUMAN": ("Handed back to you", "warning"),
    "UNVERIFIED": ("Unverified", "info"),
}


def title(verdict: Verdict) -> str:
    """Without a contract nothing was there to accept."""
    bare = verdict.stop_reason == "ACCEPTED" and verdict.contract_version is None
    return "Checks pass" if bare else _TITLES[verdict.stop_reason][0]


def level(verdict: Verdict) -> Level:
    return _TITLES[verdict.stop_reason][1]


def headline(verdict: Verdict) -> str:
    if title(verdict) == "Checks pass":
        return verdict.cause[0].upper() + verdict.cause[1:]
    return f"{title(verdict)}: {verdict.cause}"


def line(assessment: Assessment) -> str:
    """The verdict, and what else it rests on."""
    facts, verdict = assessment.facts, assessment.verdict
    parts = [headline(verdict)]
    if verdict.stop_reason != "ACCEPTED" and (passed := facts.with_result("pass")):
        parts.append(f"passed: {some(list(dict.fromkeys(state.check.label for state in passed)))}")
    unsaid = [each for each in facts.findings if str(each) not in verdict.cause]
    tests = [each.detail.removeprefix("adds ") for each in unsaid if each.kind == "new_test"]
    others = [each for each in unsaid if each.kind != "new_test"]
    parts += [f"new tests: {some(tests, 2)}"] if tests else []
    parts += (
        [str(others[0]) if len(others) == 1 else counted(len(others), "finding") + " in /evidence"] if others else []
    )
    return " · ".join(parts)


def state_words(state: CheckState) -> str:
    """For the user."""
    if state.envelope is None:
        return "not run" if state.check.required else f"not run ({state.check.tier} tier)"
    if state.stale:
        return f"stale: {state.stale}"
    return state.envelope.summary + " (pre-existing)" * state.pre_existing


def _hidden_words(state: CheckState, facts: Facts) -> str:
    texts = [f'"{each.criterion.text}"' for each in facts.criteria if state.check.name in each.criterion.checks]
    result = state.result if state.result in ("pass", "fail") else "no result"
    return f"A hidden check{' of ' + ', '.join(texts) if texts else ''}: {result}"


def failing(facts: Facts) -> list[str]:
    return [
        _hidden_words(state, facts)
        if state.check.hidden or state.envelope is None
        else f"{state.check.name}: {state_words(state)}. {some([each.name for each in state.envelope.failures], 10)}"
        for state in facts.with_result("fail")
    ]


def for_model(states: Sequence[CheckState], facts: Facts, ledger: Ledger) -> str:
    parts, share = [], OUTPUT_CHARACTERS // max(1, sum(state.result != "pass" for state in states))
    for state in states:
        if state.check.hidden:
            parts.append(_hidden_words(state, facts))
            continue
        parts.append(f"{state.check.name} (`{state.check.command}`): {state_words(state)}")
        if state.envelope and state.result != "pass" and (output := ledger.output(state.envelope)):
            parts.append(f"<output>\n{excerpt(without_banners(output), share)}\n</output>")
    return "\n".join(parts)


def has_failures(facts: Facts) -> bool:
    unmet = (each.criterion.required and standing(each, facts)[0] == "failed" for each in facts.criteria)
    return bool(facts.with_result("fail") or facts.blockers or any(unmet))


def failures(facts: Facts, ledger: Ledger) -> str:
    """All that the model could put right. Empty if there is nothing."""
    parts = [for_model(facts.with_result("fail"), facts, ledger)]
    for state in facts.criteria:
        where, why = standing(state, facts)
        parts += (
            [f'Not met: "{state.criterion.text}" ({why})'] if where == "failed" and state.criterion.required else []
        )
    parts += [f"Take back or explain: {finding}" for finding in facts.blockers[:50]]
    body = "\n".join(filter(None, parts))
    return body and f"Verification failed. Fix the cause, without weakening a test or a check.\n\n{body}"


def judged_by(criterion: Criterion, checks: Sequence[Check], for_user: bool = True) -> str:
    hidden = set() if for_user else {check.name for check in checks if check.hidden}
    means = ["a hidden check" if name in hidden else name for name in criterion.checks]
    means += [f"no {kind} finding" for kind in criterion.forbid]
    means += ["model review"] * criterion.review + ["sign-off"] * criterion.sign_off
    return ", ".join(dict.fromkeys(means)) or "nothing, so it cannot be met"


def terms(contract: Contract, checks: Sequence[Check], for_user: bool) -> str:
    lines = [f"Task: {contract.task}"]
    for each in contract.criteria:
        optional = "" if each.required else " (optional)"
        lines.append(f"{each.id}. {each.text}{optional} ← {judged_by(each, checks, for_user)}")
    shown = (check for check in checks if for_user or not check.hidden)
    lines += [f"Check {check.name}{' (hidden)' * check.hidden}: {check.command}" for check in shown]
    if contract.allowed_paths:
        lines.append(f"May change only: {', '.join(contract.allowed_paths)}")
    if contract.protected_paths:
        lines.append(f"Must not change: {', '.join(contract.protected_paths)}")
    budget = contract.budget
    limits = [counted(budget.attempts, "repair round"), *([f"{budget.seconds:g} s"] if budget.seconds else [])]
    return "\n".join([*lines, "Budget: " + ", ".join(limits + ([f"${budget.cost:g}"] if budget.cost else []))])


def brief(contract: Contract, checks: Sequence[Check]) -> str:
    return (
        f"You work under a contract (version {contract.version}), which you cannot change. When you stop, axtui runs "
        "its checks and decides whether it is met. You may add tests; changing or skipping one that exists needs the "
        "user's approval. If the task is ambiguous in a way that matters and you cannot ask, end with a line "
        f'"{HAND_BACK} your question".\n{terms(contract, checks, for_user=False)}'
    )
