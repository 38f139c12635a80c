import json

import pytest
from pytest import approx
from rich.cells import cell_len

from axtui.errors import Invalid

ENVIRONMENT = {"system": "Linux", "machine": "x", "cpus": 2, "axtui": "1", "python": "3", "node": None, "git": "2"}


def cohort(times, **changes):
    """`times` maps a task to each arm's attempts: the milliseconds of a success, or how the attempt went wrong."""
    plan = {"tasks": len(times), "repetitions": len(next(iter(times.values()))[0]), "arms": ["old", "new"]}
    shared = {"model": "lab/m", "runtimeRevision": "r", "cohort": "c1", "plan": plan, "environment": ENVIRONMENT}
    return [
        {
            "taskID": task,
            "arm": arm,
            "repetition": repetition,
            "outcome": time if time in ("failed", "timeout") else "completed",
            "verified": isinstance(time, int),
            "elapsedMs": time if isinstance(time, int) else 99_000,
            "metricsStatus": "partial",
            "metrics": {} if time == "timeout" else {"inputTokens": 10 if isinstance(time, int) else 500},
            "startedAt": 0,
        }
        | shared
        | changes
        for task, arms in times.items()
        for arm, attempts in zip(plan["arms"], arms, strict=True)
        for repetition, time in enumerate(attempts, 1)
    ]


MIXED = {
    "a": ([1000, 2000, 3000, 4000, "wrong", 5000], [500, 3000, 1500, 1000, 700, 4000]),
    "b": (["wrong", "failed", 8000, "timeout", "failed", "failed"], [900, 800, "timeout", 600, "wrong", "wrong"]),
}


@pytest.fixture
def compare(tmp_path, evaluate):
    def compare(records, *flags, arms=("old", "new")):
        path = tmp_path / "runs.ndjson"
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
        code, out, _ = evaluate("compare", path, *arms, *flags)
        return code, json.loads(out) if "--json" in flags else out

    return compare


def rate(value, low, high):
    return {"value": approx(value), "interval": approx([low, high], abs=1e-6)}


def test_the_figures_match_those_worked_out_with_scipy_and_by_enumeration(compare):
    overall = compare(reversed(cohort(MIXED)), "--json")[1]["overall"]
    old, new = overall["baseline"], overall["candidate"]
    assert old["outcomes"] == {"completed": 8, "failed": 3, "timeout": 1, "cancelled": 0}
    assert old["successRate"] == old["passAtK"]["1"] == rate(0.5, 0.253782, 0.746218)
    assert new["successRate"] == rate(0.75, 0.467695, 0.911058)
    assert old["passAtK"]["2"] == rate(2 / 3, 0.299993, 0.903229)
    assert old["passHatK"]["3"] == rate(0.25, 0.045587, 0.699358)
    assert new["passAtK"]["3"] == rate(0.975, 0.485223, 0.999381)
    assert new["passHatK"]["6"] == rate(0.5, 0.094531, 0.905469)
    assert list(new["passAtK"]) == ["1", "2", "3", "5", "6"]
    assert overall["successDifference"] == rate(0.25, -0.138695, 0.567266) | {
        "onlyBaseline": 1,
        "onlyCandidate": 4,
        "pValue": approx(0.375),
        "finding": "sample_too_small",
    }
    assert old["latency"] == {"conditionalOn": "verified success", "medianMs": 3500, "medianIntervalMs": [1000, 8000]}
    assert overall["latencyRatio"] == {
        "conditionalOn": "verified success in both arms",
        "pairs": 5,
        "median": 0.5,
        "interval": None,
        "finding": "sample_too_small",
    }


def test_metrics_include_failed_attempts_and_count_the_missing(compare):
    metrics = compare(cohort(MIXED), "--json")[1]["tasks"][1]["baseline"]["metrics"]
    assert metrics["inputTokens"] == {"observed": 5, "missing": 1, "median": 500}
    assert metrics["toolErrors"] == {"observed": 0, "missing": 6, "median": None}


@pytest.mark.parametrize(
    ("old", "new", "success", "latency"),
    [
        (["wrong"] * 6, [1] * 6, "candidate_better", "sample_too_small"),
        ([1] * 6, ["failed"] * 6, "candidate_worse", "sample_too_small"),
        (["wrong"] * 5, [1] * 5, "sample_too_small", "sample_too_small"),
        (["wrong", 1] * 3, [1, "wrong"] * 3, "no_clear_difference", "sample_too_small"),
        ([1] * 60, [1] * 60, "no_clear_difference", "no_clear_difference"),
        ([9] * 6, [8] * 6, "sample_too_small", "candidate_better"),
        ([8] * 6, [9] * 6, "sample_too_small", "candidate_worse"),
        ([9] * 6, [8] * 5 + [10], "sample_too_small", "no_clear_difference"),
    ],
)
def test_it_says_what_the_sample_can_tell(compare, old, new, success, latency):
    overall = compare(cohort({"t": (old, new)}), "--json")[1]["overall"]
    assert (overall["successDifference"]["finding"], overall["latencyRatio"]["finding"]) == (success, latency)


def test_p95_needs_twenty_successes_in_one_cell(compare):
    twenty = list(range(1000, 21_000, 1000))
    first, second = cohort({"t": (twenty, [*twenty[1:], "wrong"])}), cohort({"t": (twenty, twenty)}, cohort="c2")
    alone = compare(first, "--json")[1]["overall"]
    assert alone["baseline"]["latency"]["p95Ms"] == 19_000
    assert "p95Ms" not in alone["candidate"]["latency"]
    mixed = compare(first + second, "--json")[1]
    assert "p95Ms" not in mixed["overall"]["baseline"]["latency"]
    assert [task["baseline"]["latency"]["p95Ms"] for task in mixed["tasks"]] == [19_000, 19_000]
    assert compare(first + second)[1].count("P95 19.0 s") == 3


def with_last(**changes):
    return lambda records: [*records[:-1], records[-1] | changes]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda records: [], "no records"),
        (lambda records: records + records[:1], 'duplicate of task "a", arm "old", repetition 1'),
        (lambda records: records[:-1], '23 of 24 attempts, and task "b", arm "new", repetition 6 is missing'),
        (lambda records: [each for each in records if each["repetition"] < 6], "incomplete"),
        (lambda records: [each for each in records if each["taskID"] == "a"], "incomplete.* 2 tasks"),
        (with_last(outcome="cancelled"), "incomplete.* was cancelled"),
        (with_last(taskID="c"), "is missing"),
        (with_last(cohort="c2"), "is missing"),
        (with_last(model="lab/other"), "another model"),
        (with_last(runtimeRevision="other"), "another runtimeRevision"),
        (with_last(environment=ENVIRONMENT | {"cpus": 64}), "another environment"),
        (with_last(repetition=7), "mismatched.* repetition 7"),
        (with_last(arm="third"), 'mismatched.* arm "third"'),
        (with_last(outcome="timeout", verified=True), "line 24.* cannot be verified"),
        (with_last(elapsedMs=0), "line 24.*elapsedMs"),
    ],
)
def test_it_refuses_what_does_not_pair_up(compare, spoil, cause):
    with pytest.raises(Invalid, match=cause):
        compare(spoil(cohort(MIXED)))


@pytest.mark.parametrize(("arms", "cause"), [(("old", "nwe"), 'are "old" and "new"'), (("old", "old"), "two arms")])
def test_it_refuses_wrong_arms(compare, arms, cause):
    with pytest.raises(Invalid, match=cause):
        compare(cohort(MIXED), arms=arms)


def test_a_file_saved_on_windows_gives_the_same_result(compare, evaluate, tmp_path):
    path = tmp_path / "windows.ndjson"
    path.write_text("\r\n\r\n".join(map(json.dumps, cohort(MIXED))), encoding="utf-16")
    assert evaluate("compare", path, "old", "new")[1] == compare(cohort(MIXED))[1]


def test_so_does_one_with_comments_commas_and_numbers_written_another_way(compare, evaluate, tmp_path):
    lines = [json.dumps(each | {"repetition": float(each["repetition"])})[:-1] + ",}," for each in cohort(MIXED)]
    (tmp_path / "edited").write_text("\n".join(["// second try", *lines]))
    assert evaluate("compare", tmp_path / "edited", "old", "new")[1] == compare(cohort(MIXED))[1]


def test_the_gate_wants_every_attempt_of_the_candidate(compare):
    records = cohort({"fine": ([1, 1], [1, 1]), "flaky": ([1, "wrong"], [1, 1])})
    assert compare(records, "--gate")[0] == compare(records, arms=("new", "old"))[0] == 0
    code, result = compare(records, "--gate", "--json", arms=("new", "old"))
    assert (code, result["gate"]) == (1, {"passed": False, "failingTasks": ["flaky"]})
    assert "Gate failed: old did not pass 1 attempt, in flaky." in compare(records, "--gate", arms=("new", "old"))[1]


def test_the_table_fits_80_columns_and_keeps_names_whole(compare):
    long = "とても長い名前の課題-\x1b[2J-that-goes-on"
    table = compare(cohort({"a": MIXED["a"], long: MIXED["b"]}))[1]
    lines = table.splitlines()
    assert max(map(cell_len, lines)) <= 80
    assert "  success rate          50% (25 to 75)           75% (47 to 91)" in lines
    assert "  a                     ██████░░ 5/6  3.00 s     ████████ 6/6  1.25 s     0.50" in lines
    assert "  " + long.replace("\x1b", "\\x1b") in lines
    assert "Latency, conditional on verified success" in lines
    assert table.count("too small to tell") == 2
