"""A comparison as plain text, laid out for 80 columns."""

import re
import textwrap
from collections.abc import Callable, Iterable, Iterator

from rich.cells import cell_len

from axtui.evals.comparison import ArmSummary, Comparison, Finding, Gate, Observations, Rate, Summary, TaskSummary
from axtui.evals.estimates import FEWEST_FOR_P95, FEWEST_TO_TELL

WIDTH = 80
_LABEL, _ARM = 24, 25
_BAR = 8


def render(comparison: Comparison) -> str:
    overall, tasks = comparison.overall, comparison.tasks
    sections = [_successes(overall), _latency(overall), _metrics(overall), _chart(overall, tasks), _findings(overall)]
    if comparison.gate:
        sections.append(_gate(comparison.gate, overall.candidate))
    return "\n\n".join("\n".join(lines) for lines in (_cohorts(tasks), *sections))


def _cohorts(tasks: list[TaskSummary]) -> Iterator[str]:
    for cohort in _by_cohort(tasks):
        first = cohort[0]
        yield from _paragraph(
            f"{first.model} at {first.runtime_revision}, cohort {first.cohort[:12]}: "
            f"{_some(len(cohort), 'task')} × {_some(first.pairs, 'repetition')}"
        )


def _by_cohort(tasks: list[TaskSummary]) -> Iterable[list[TaskSummary]]:
    cohorts: dict[str, list[TaskSummary]] = {}
    for task in tasks:
        cohorts.setdefault(task.cohort, []).append(task)
    return cohorts.values()


def _successes(overall: Summary) -> Iterator[str]:
    yield _arms("", overall, lambda arm: arm.arm)
    yield "Success (95% interval)"
    yield _arms("  verified", overall, lambda arm: f"{arm.successes:,} of {arm.attempts:,}")
    yield _arms("  oracle not passed", overall, lambda arm: f"{arm.outcomes['completed'] - arm.successes:,}")
    yield _arms("  failed, timed out", overall, lambda arm: f"{arm.outcomes['failed']:,}, {arm.outcomes['timeout']:,}")
    yield _arms("  success rate", overall, lambda arm: _rate(arm.success_rate))
    old, new = overall.baseline, overall.candidate
    for k in [k for k in old.pass_at_k if k in (3, 10, max(old.pass_at_k)) and k > 1]:
        yield _row(f"  pass@{k} (any of {k})", _rate(old.pass_at_k[k]), _rate(new.pass_at_k[k]))
        yield _row(f"  pass^{k} (all of {k})", _rate(old.pass_hat_k[k]), _rate(new.pass_hat_k[k]))


def _latency(overall: Summary) -> Iterator[str]:
    yield "Latency, conditional on verified success"
    yield _arms("  median", overall, lambda arm: _seconds(arm.latency.median_ms))


def _metrics(overall: Summary) -> Iterator[str]:
    yield "Median per attempt, failed ones included (observed, missing)"
    for name, old in overall.baseline.metrics.items():
        label = re.sub("(?=[A-Z])", " ", name).lower()
        yield _row(f"  {label}", _observed(old), _observed(overall.candidate.metrics[name]))


def _chart(overall: Summary, tasks: list[TaskSummary]) -> Iterator[str]:
    yield "By task: successes, then latency conditional on verified success"
    yield _arms("", overall, lambda arm: arm.arm, "ratio")
    cohorts = list(_by_cohort(tasks))
    for cohort in cohorts:
        if len(cohorts) > 1:
            yield f"Cohort {cohort[0].cohort[:12]}"
        for task in cohort:
            ratio = task.latency_ratio.median
            yield _arms(f"  {task.task_id}", task, _bar, "-" if ratio is None else f"{ratio:.2f}")
            if task.baseline.latency.p95_ms or task.candidate.latency.p95_ms:
                yield _arms("", task, _p95)
    if any(arm.latency.p95_ms is None for task in tasks for arm in (task.baseline, task.candidate)):
        yield f"P95 needs {FEWEST_FOR_P95} successes of one arm in one task."


def _bar(arm: ArmSummary) -> str:
    # Only a perfect score fills the bar, and only a score of nothing leaves it empty.
    filled = max(arm.successes * _BAR // arm.attempts, arm.successes > 0)
    score = f"{arm.successes:>{len(str(arm.attempts))}}/{arm.attempts}"
    return f"{'█' * filled:░<{_BAR}} {score} {_seconds(arm.latency.median_ms):>7}"


def _p95(arm: ArmSummary) -> str:
    return f"P95 {_seconds(arm.latency.p95_ms)}".rjust(len(_bar(arm)))


def _findings(overall: Summary) -> Iterator[str]:
    difference, ratio = overall.success_difference, overall.latency_ratio
    old, new = overall.baseline.arm, overall.candidate.arm
    low, high = difference.interval
    p_value = "p<0.001" if difference.p_value < 0.001 else f"p={difference.p_value:.3f}"
    finding = _finding(difference.finding, f"{new} succeeds", "more often", "less often", "pairs that differ")
    yield from _paragraph(
        f"Success: {finding}. The difference is {100 * difference.value:+.1f} points "
        f"({100 * low:+.1f} to {100 * high:+.1f}, {p_value}). Of {_some(overall.pairs, 'pair')}, "
        f"{difference.only_candidate:,} passed only in {new} and {difference.only_baseline:,} only in {old}."
    )
    finding = _finding(ratio.finding, f"{new} is", "faster", "slower", "pairs that passed in both arms")
    interval = f" ({ratio.interval[0]:.2f} to {ratio.interval[1]:.2f})" if ratio.interval else ""
    measured = f"the median ratio of {new} to {old} is {ratio.median or 0:.2f}{interval}"
    basis = f" Conditional on verified success in both arms ({_some(ratio.pairs, 'pair')}), {measured}."
    yield from _paragraph(f"Latency: {finding}.{basis if ratio.pairs else ''}")


def _finding(finding: Finding, subject: str, better: str, worse: str, needed: str) -> str:
    return {
        "candidate_better": f"{subject} {better}",
        "candidate_worse": f"{subject} {worse}",
        "no_clear_difference": "no clear difference",
        "sample_too_small": f"the sample is too small to tell; that takes {FEWEST_TO_TELL} {needed}",
    }[finding]


def _gate(gate: Gate, arm: ArmSummary) -> Iterator[str]:
    if gate.passed:
        yield from _paragraph(f"Gate passed: every attempt of {arm.arm} is verified.")
    else:
        missed = _some(arm.attempts - arm.successes, "attempt")
        yield from _paragraph(f"Gate failed: {arm.arm} did not pass {missed}, in {', '.join(gate.failing_tasks)}.")


def _arms(label: str, summary: Summary, show: Callable[[ArmSummary], str], last: str = "") -> str:
    return _row(label, show(summary.baseline), show(summary.candidate), last)


def _row(label: str, baseline: str, candidate: str, last: str = "") -> str:
    """A text that is too wide for its column is kept whole, and the row goes on below it."""
    lines = [label]
    for text, column in (baseline, _LABEL), (candidate, _LABEL + _ARM), (last, _LABEL + 2 * _ARM):
        if text:
            if cell_len(lines[-1]) >= column:
                lines.append("")
            lines[-1] += " " * (column - cell_len(lines[-1])) + text
    return "\n".join(lines)


def _paragraph(text: str) -> list[str]:
    return textwrap.wrap(text, WIDTH, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False)


def _rate(rate: Rate) -> str:
    percent = f"{100 * rate.value:.0f}"
    if 0 < rate.value < 1:  # Rounding must not make it all or nothing.
        percent = {"0": "<1", "100": ">99"}.get(percent, percent)
    return f"{percent}% ({100 * rate.interval[0]:.0f} to {100 * rate.interval[1]:.0f})"


def _seconds(milliseconds: float | None) -> str:
    return "-" if milliseconds is None else f"{milliseconds / 1000:.{2 if milliseconds < 9995 else 1}f} s"


def _observed(metric: Observations) -> str:
    value = "-" if metric.median is None else f"{metric.median:,.1f}".removesuffix(".0")
    return f"{value} ({metric.observed}, {metric.missing})"


def _some(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
