"""The verdict as a pure function: facts are built by hand, and nothing runs."""

from itertools import combinations

import pytest
from msgspec.structs import replace

from axtui.verify.checks import Check
from axtui.verify.contract import Criterion
from axtui.verify.evidence import Envelope, Review
from axtui.verify.findings import Finding
from axtui.verify.scripts import Behind
from axtui.verify.verdict import Breach, CheckState, Conduct, CriterionState, Facts, judge, signature
from tests.verify.kit import contract

CONTRACT = contract({"text": "It works", "checks": ["unit"]}, budget={"seconds": 60})


def record(kind, **fields):
    return kind(**dict.fromkeys(kind.__struct_fields__) | fields)


def ran(name, result="pass", stale="", **check):
    defined = Check(name, "command", "other", "close", (), 1, Behind(), "v1", required=True)
    return CheckState(replace(defined, **check), record(Envelope, result=result, summary=result), stale)


def green(*checks, criterion=None):
    criteria = [CriterionState(CONTRACT.criteria[0]), *filter(None, [criterion])]
    return Facts(CONTRACT, [ran("unit"), *checks], criteria, [], 1, Conduct())


def out_of_time(facts):
    facts.conduct.seconds = 60
    facts.checks.append(ran("late", stale="files have changed"))


def repeated(facts):
    facts.checks.append(ran("again", "fail"))
    facts.conduct.sent_back = signature(facts)


# In order of precedence.
TROUBLES = {
    "BLOCKED_BY_AUTHORITY": lambda facts: facts.conduct.breaches.append(Breach("key", "a secret was read")),
    "ENVIRONMENT_FAILURE": lambda facts: facts.checks.append(ran("absent", "blocked")),
    "BUDGET_EXHAUSTED": out_of_time,
    "NO_PROGRESS": repeated,
    "REWORK_REQUIRED": lambda facts: facts.findings.append(Finding("scope", "outside", "rework")),
    "HAND_BACK_TO_HUMAN": lambda facts: facts.findings.append(Finding("test", "test changed", "approval")),
    "UNVERIFIED": lambda facts: facts.checks.append(ran("empty", "inconclusive")),
}


def test_of_any_troubles_together_the_first_is_the_verdict():
    assert judge(green()).stop_reason == "ACCEPTED"
    for count in range(1, len(TROUBLES) + 1):
        for reasons in combinations(TROUBLES, count):
            facts = green()
            for reason in reversed(reasons):
                TROUBLES[reason](facts)
            verdict = judge(facts)
            assert (verdict.stop_reason, bool(verdict.cause), judge(facts)) == (reasons[0], True, verdict)


def reviewed(answer, checks=(), stale=False):
    review = record(Review, answer=answer, reason="why")
    return CriterionState(Criterion("It reads well", checks=list(checks), review=True), review, stale)


@pytest.mark.parametrize(
    ("facts", "reason"),
    [
        (Facts(), "UNVERIFIED"),
        (green(ran("old", "fail", stale="files have changed")), "UNVERIFIED"),
        (green(ran("release", "fail", required=False)), "REWORK_REQUIRED"),
        (green(ran("release", "fail", stale="files have changed", required=False)), "ACCEPTED"),
        (green(ran("wish", "fail", required=False, optional=True)), "ACCEPTED"),
        (green(criterion=CriterionState(Criterion("Unmapped"))), "UNVERIFIED"),
        (green(criterion=CriterionState(Criterion("Unmapped", required=False))), "ACCEPTED"),
        (green(criterion=CriterionState(Criterion("Gone", checks=["gone"]))), "UNVERIFIED"),
        (green(criterion=CriterionState(Criterion("Pretty", sign_off=True))), "HAND_BACK_TO_HUMAN"),
        (green(criterion=CriterionState(Criterion("Pretty", sign_off=True), signed_off=True)), "ACCEPTED"),
        (green(criterion=reviewed("pass")), "ACCEPTED"),
        (green(criterion=reviewed("pass", stale=True)), "UNVERIFIED"),
        (green(criterion=reviewed("unknown")), "HAND_BACK_TO_HUMAN"),
        (green(criterion=reviewed("fail")), "REWORK_REQUIRED"),
        (green(ran("style", "fail"), criterion=reviewed("pass", ["style"])), "REWORK_REQUIRED"),
        (replace(green(), findings=[Finding("test", "changed", "approval", approved=True)]), "ACCEPTED"),
        (replace(green(), conduct=Conduct(rounds=3, seconds=99)), "ACCEPTED"),
        (replace(green(), fault="git failed"), "ENVIRONMENT_FAILURE"),
        (replace(green(ran("x", stale="old")), not_run="declined", forbidden=True), "BLOCKED_BY_AUTHORITY"),
        (replace(green(criterion=CriterionState(Criterion("Same", forbid=["api"]))), changed_files=None), "UNVERIFIED"),
    ],
)
def test_what_the_facts_come_to(facts, reason):
    assert judge(facts).stop_reason == reason


def test_without_a_contract_a_pass_claims_no_more_than_the_checks():
    assert judge(Facts(checks=[ran("unit")], changed_files=1)).cause == "checks pass (unit); no criteria were set"
