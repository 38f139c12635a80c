"""The statistics of two arms, for each task and over all of them. Encoded as it stands, this is the JSON output."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import lru_cache
from operator import attrgetter
from statistics import fmean, harmonic_mean, median
from typing import Literal, get_args

import msgspec
from msgspec import Struct

from axtui.evals import estimates
from axtui.evals.estimates import ALPHA, FEWEST_TO_TELL, Interval
from axtui.evals.pairing import Pair, pair_up
from axtui.evals.records import Metrics, Outcome, Record

Finding = Literal["candidate_better", "candidate_worse", "no_clear_difference", "sample_too_small"]

_SMALL_DIFFERENCE = 0.05
"""Many pairs that agree are no small sample: they show that the rates are this close."""
_USUAL_KS = (1, 2, 3, 5, 10, 20, 50, 100)
_METRICS = {field.encode_name: attrgetter(f"metrics.{field.name}") for field in msgspec.structs.fields(Metrics)}


class Rate(Struct, frozen=True):
    value: float
    interval: Interval


class Latency(Struct, rename="camel", omit_defaults=True):
    conditional_on: str
    median_ms: float | None
    median_interval_ms: Interval | None
    p95_ms: int | None = None


class Observations(Struct):
    observed: int
    missing: int
    median: float | None


class ArmSummary(Struct, rename="camel"):
    arm: str
    attempts: int
    successes: int
    outcomes: dict[Outcome, int]
    success_rate: Rate
    pass_at_k: dict[int, Rate]
    pass_hat_k: dict[int, Rate]
    latency: Latency
    metrics: dict[str, Observations]


class SuccessDifference(Struct, rename="camel"):
    """The candidate's rate minus the baseline's."""

    value: float
    interval: Interval
    only_baseline: int
    only_candidate: int
    p_value: float
    finding: Finding


class LatencyRatio(Struct, rename="camel"):
    """The candidate's time over the baseline's."""

    conditional_on: str
    pairs: int
    median: float | None
    interval: Interval | None
    finding: Finding


class Summary(Struct, rename="camel"):
    pairs: int
    baseline: ArmSummary
    candidate: ArmSummary
    success_difference: SuccessDifference
    latency_ratio: LatencyRatio


class TaskSummary(Summary):
    task_id: str = msgspec.field(name="taskID")
    model: str
    cohort: str
    runtime_revision: str


class Gate(Struct, rename="camel"):
    passed: bool
    failing_tasks: list[str]


class Comparison(Struct, omit_defaults=True):
    overall: Summary
    tasks: list[TaskSummary]
    gate: Gate | None = None


def compare(records: Iterable[Record], baseline: str, candidate: str, gate: bool = False) -> Comparison:
    groups = pair_up(records, baseline, candidate)
    tasks = [_task_summary(pairs) for pairs in groups]
    failing = [task.task_id for task in tasks if task.candidate.successes < task.candidate.attempts]
    return Comparison(_summary(groups), tasks, Gate(not failing, failing) if gate else None)


def _task_summary(pairs: list[Pair]) -> TaskSummary:
    first = pairs[0].baseline
    return TaskSummary(
        **msgspec.structs.asdict(_summary([pairs])),
        task_id=first.task_id,
        model=first.model,
        cohort=first.cohort,
        runtime_revision=first.runtime_revision,
    )


def _summary(groups: list[list[Pair]]) -> Summary:
    pairs = [pair for group in groups for pair in group]
    return Summary(
        len(pairs),
        _arm_summary([[pair.baseline for pair in group] for group in groups]),
        _arm_summary([[pair.candidate for pair in group] for group in groups]),
        _success_difference(pairs),
        _latency_ratio(pairs),
    )


def _arm_summary(cells: list[list[Record]]) -> ArmSummary:
    """A cell is the attempts of one task, model, cohort and arm."""
    records = [record for cell in cells for record in cell]
    times = [record.elapsed_ms for record in records if record.verified]
    counts = tuple((len(cell), sum(record.verified for record in cell)) for cell in cells)
    fewest = min(map(len, cells))
    ks = [k for k in _USUAL_KS if k < fewest] + [fewest]
    rate, outcomes = len(times) / len(records), Counter(record.outcome for record in records)
    return ArmSummary(
        arm=records[0].arm,
        attempts=len(records),
        successes=len(times),
        outcomes={outcome: outcomes[outcome] for outcome in get_args(Outcome)},
        success_rate=Rate(rate, estimates.wilson(rate, len(records))),
        pass_at_k={k: _mean_over_cells(estimates.pass_at_k, counts, k) for k in ks},
        pass_hat_k={k: _mean_over_cells(estimates.pass_hat_k, counts, k) for k in ks},
        latency=Latency(
            "verified success",
            median(times) if times else None,
            estimates.median_interval(times),
            estimates.p95(times) if len(cells) == 1 else None,
        ),
        metrics={name: _observations(list(map(read, records))) for name, read in _METRICS.items()},
    )


@lru_cache(maxsize=4096)  # Many tasks have the same score.
def _mean_over_cells(estimate: Callable[[int, int, int], float], counts: tuple[tuple[int, int], ...], k: int) -> Rate:
    value = fmean([estimate(attempts, successes, k) for attempts, successes in counts])
    # The estimate varies no more than it would from disjoint sets of k attempts, each a trial of its own.
    trials = len(counts) * harmonic_mean([attempts // k for attempts, _ in counts])
    return Rate(value, estimates.wilson(value, trials))


def _observations(values: list[int | None]) -> Observations:
    seen = [value for value in values if value is not None]
    return Observations(len(seen), len(values) - len(seen), median(seen) if seen else None)


def _success_difference(pairs: list[Pair]) -> SuccessDifference:
    wins = sum(candidate.verified > baseline.verified for baseline, candidate in pairs)
    losses = sum(candidate.verified < baseline.verified for baseline, candidate in pairs)
    p_value = estimates.sign_test(wins, losses)
    low, high = estimates.difference_interval(wins, losses, len(pairs))
    enough = wins + losses >= FEWEST_TO_TELL or max(-low, high) <= _SMALL_DIFFERENCE
    return SuccessDifference(
        value=(wins - losses) / len(pairs),
        interval=(low, high),
        only_baseline=losses,
        only_candidate=wins,
        p_value=p_value,
        finding=_finding(enough, clear=p_value <= ALPHA, better=wins > losses),
    )


def _latency_ratio(pairs: list[Pair]) -> LatencyRatio:
    ratios = [new.elapsed_ms / old.elapsed_ms for old, new in pairs if old.verified and new.verified]
    interval = estimates.median_interval(ratios)
    low, high = interval or (1, 1)
    return LatencyRatio(
        conditional_on="verified success in both arms",
        pairs=len(ratios),
        median=median(ratios) if ratios else None,
        interval=interval,
        finding=_finding(interval is not None, clear=not low <= 1 <= high, better=high < 1),
    )


def _finding(enough: bool, clear: bool, better: bool) -> Finding:
    if not enough:
        return "sample_too_small"
    if not clear:
        return "no_clear_difference"
    return "candidate_better" if better else "candidate_worse"
