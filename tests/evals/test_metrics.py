import json

import pytest

from axtui.evals.metrics import StreamCounter
from axtui.evals.records import Metrics


def event(kind, **part):
    return json.dumps({"type": kind, "timestamp": 1, "sessionID": "s", "part": part}, ensure_ascii=False).encode()


def step(part_id, **changes):
    tokens = {"input": 100, "output": 20, "reasoning": 3, "cache": {"read": 50, "write": 7}} | changes
    return event("step_finish", id=part_id, reason="stop", tokens=tokens)


def call(part_id, status):
    return event("tool_use", id=part_id, callID="same", tool="read", state={"status": status})


RESULT = event("result")


def totals(*lines, interrupted=False):
    counter, stream = StreamCounter(), b"\n".join(lines)
    for start in range(0, len(stream), 7):
        counter.feed(stream[start : start + 7])
    return counter.totals(interrupted)


def test_it_adds_up_and_counts_a_repeated_part_once():
    calls = [call("a", "completed"), call("a", "completed"), call("b", "completed"), call("c", "error")]
    lines = [step("1"), step("1"), event("text", text="日本語\u2028" * 5), *calls, call("d", "running"), step("2")]
    assert totals(*lines, RESULT, b"") == ("observed", Metrics(200, 40, 6, 100, 2, 1))


def test_a_whole_stream_without_tool_events_is_zero_calls():
    assert totals(step("1", reasoning=0), RESULT) == ("observed", Metrics(100, 20, 0, 50, 0, 0))


def test_missing_stays_missing():
    assert totals(step("1"), step("2", reasoning=None, cache={}), RESULT) == (
        "partial",
        Metrics(200, 40, None, None, 0, 0),
    )
    no_tokens = ("partial", Metrics(completed_tool_calls=0, tool_errors=0))
    assert totals(step("1"), event("step_finish", id="2", tokens=None), RESULT) == no_tokens
    assert totals(event("error", message="no key"), RESULT) == no_tokens


@pytest.mark.parametrize(
    "rest",
    [
        [],
        [RESULT[:-3]],
        [RESULT, step("2")],
        [b"warning: not JSON", RESULT],
        [b"[]", RESULT],
        [b'{"type": "\xff"}', RESULT],
        [step("2", input=-1), RESULT],
        [step("2", input="12"), RESULT],
        [event("tool_use", state={"status": "completed"}), RESULT],
    ],
)
def test_a_truncated_or_malformed_stream_withholds_its_totals(rest):
    assert totals(step("1"), *rest) == ("partial", Metrics())


def test_an_interrupted_attempt_withholds_its_totals():
    assert totals(step("1"), RESULT, interrupted=True) == ("partial", Metrics())


def test_without_any_event_they_are_unavailable():
    assert totals() == totals(b"usage: axtui") == ("unavailable", Metrics())
