"""Matches each baseline attempt with the candidate's, or refuses: leaving some out would bias the comparison."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from axtui.errors import Invalid
from axtui.evals.records import Record

_SAME_IN_A_COHORT = {
    "model": "model",
    "runtime_revision": "runtimeRevision",
    "plan": "plan",
    "environment": "environment",
}


class Pair(NamedTuple):
    baseline: Record
    candidate: Record


def pair_up(records: Iterable[Record], baseline: str, candidate: str) -> list[list[Pair]]:
    """The pairs of each task in each cohort."""
    if baseline == candidate:
        raise Invalid(f'The baseline and the candidate are both "{baseline}". Name two arms.')
    cohorts = defaultdict(list)
    for record in records:
        cohorts[record.cohort].append(record)
    return [pairs for cohort in cohorts.values() for pairs in _pair_cohort(cohort, baseline, candidate)]


def _pair_cohort(records: list[Record], baseline: str, candidate: str) -> list[list[Pair]]:
    plan, name = records[0].plan, f"Cohort {records[0].cohort[:12]}"
    for arm in baseline, candidate:
        if arm not in plan.arms:
            raise Invalid(f'{name} has no arm "{arm}". Its arms are "{plan.arms[0]}" and "{plan.arms[1]}".')
    attempts = _index(records, name)
    tasks = dict.fromkeys(record.task_id for record in records)

    def attempt(task: str, arm: str, repetition: int) -> Record:
        if found := attempts.get((task, arm, repetition)):
            return found
        raise Invalid(
            f"{name} is incomplete: it has {len(records):,} of {2 * plan.tasks * plan.repetitions:,} attempts, "
            f"and {_place(task, arm, repetition)} is missing."
        )

    repetitions = range(1, plan.repetitions + 1)
    pairs = [[Pair(attempt(task, baseline, n), attempt(task, candidate, n)) for n in repetitions] for task in tasks]
    if len(tasks) != plan.tasks:
        fault = "incomplete" if len(tasks) < plan.tasks else "mismatched"
        raise Invalid(f"{name} is {fault}: its manifest has {plan.tasks:,} tasks and its records {len(tasks):,}.")
    return pairs


def _index(records: list[Record], name: str) -> dict[tuple[str, str, int], Record]:
    first, attempts = records[0], {}
    for record in records:
        key = record.task_id, record.arm, record.repetition
        for field, shown in _SAME_IN_A_COHORT.items():
            if getattr(record, field) != getattr(first, field):
                raise Invalid(f"{name} is mismatched: {_place(*key)} has another {shown} than the first record.")
        if record.arm not in first.plan.arms or record.repetition > first.plan.repetitions:
            raise Invalid(f"{name} is mismatched: its manifest has no {_place(*key)}.")
        if key in attempts:
            raise Invalid(f"{name} has a duplicate of {_place(*key)}. Keep each run of a manifest in its own file.")
        if record.outcome == "cancelled":
            raise Invalid(f"{name} is incomplete: {_place(*key)} was cancelled. Run the manifest again.")
        attempts[key] = record
    return attempts


def _place(task: str, arm: str, repetition: int) -> str:
    return f'task "{task}", arm "{arm}", repetition {repetition}'
