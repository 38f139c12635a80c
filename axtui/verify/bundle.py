"""The audit bundle: all that a verdict rests on, as one JSON document."""

from typing import Any

import msgspec

from axtui import __version__
from axtui.ids import now_ms
from axtui.verify.bench import Assessment
from axtui.verify.digests import digest
from axtui.verify.ledger import Ledger
from axtui.verify.verdict import CheckState, standing


def bundle(assessment: Assessment, ledger: Ledger, **extra: object) -> bytes:
    subject, facts, verdict = assessment.subject, assessment.facts, assessment.verdict
    criteria = [
        {"id": each.criterion.id, "text": each.criterion.text, "required": each.criterion.required}
        | dict(zip(("standing", "evidence"), standing(each, facts), strict=True))
        for each in facts.criteria
    ]
    document = {
        "stop_reason": verdict.stop_reason,
        "cause": verdict.cause,
        "task": subject.task or None,
        "contract_version": verdict.contract_version,
        "contract": subject.contract,
        **extra,
        "base": assessment.base,
        "candidate": assessment.candidate,
        "environment": assessment.environment,
        "changed_paths": [change.path.encode(errors="replace").decode() for change in assessment.changes],
        "diff_digest": digest(assessment.changes),
        "reviewed": bool(assessment.changes),
        "criteria": criteria,
        "checks": [_check(state) for state in facts.checks],
        "runs": [run for state in facts.checks for run in _runs(state, subject.began, ledger)],
        "reviewer": [
            {**msgspec.structs.asdict(each.review), "fresh": not each.review_stale}
            for each in facts.criteria
            if each.review
        ],
        "approvals": assessment.grants,
        "findings": facts.findings,
        "blockers": facts.blockers,
        "conduct": facts.conduct,
        "created": now_ms(),
        "axtui": __version__,
    }
    return msgspec.json.format(msgspec.json.encode(document)) + b"\n"


def _check(state: CheckState) -> dict[str, Any]:
    return {
        "name": state.check.name,
        "required": state.check.required,
        "result": state.result,
        "stale": state.stale or None,
        "pre_existing": state.pre_existing,
        "run": state.envelope and state.envelope.id,
    }


def _runs(state: CheckState, since: int, ledger: Ledger) -> list[dict[str, Any]]:
    runs = [run for run in reversed(ledger.runs(state.check.name)) if run.ended >= since or run == state.envelope]
    return [{**msgspec.structs.asdict(run), "output": ledger.output(run)} for run in runs]
