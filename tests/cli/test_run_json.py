import json
import signal
import subprocess

import pytest

from tests.support.model_server import Call, Fail, Hold, Raw, Say, Think
from tests.support.sessions import BlockedCommand
from tests.support.terminal import AXTUI


@pytest.fixture
def command(server):
    return [AXTUI, "run", "--format", "json", "--base-url", server.url, "--model", "m"]


@pytest.fixture
def run(command, project):
    def run(*arguments, stdin=""):
        done = subprocess.run([*command, *arguments], cwd=project, input=stdin, capture_output=True, text=True)
        return done.returncode, [json.loads(line) for line in done.stdout.splitlines()]

    return run


def kinds(events):
    return [event["type"] for event in events]


def parts(events, kind):
    return [event["part"] for event in events if event["type"] == kind]


def test_a_run_prints_each_step_and_call_once_and_ends_with_the_result(run, server, project):
    (project / "a.txt").write_text("alpha\n")
    calls = Call("read", filePath="a.txt"), Call("read", raw="{not json")
    server.script(Say(Think("hm"), "Look", "ing.", *calls, tokens=70), Say("It says\u2028alpha."))
    code, events = run(stdin="what is in a.txt?")
    assert server.requests[0].user_texts == ["what is in a.txt?"]
    first_step = ["step_start", "reasoning", "text", "tool_use", "tool_use", "step_finish"]
    assert (code, kinds(events)) == (0, [*first_step, "step_start", "text", "step_finish", "result"])
    assert {tuple(event) for event in events} == {("type", "timestamp", "sessionID", "part")}
    assert len({event["sessionID"] for event in events}) == 1
    assert len({event["part"]["id"] for event in events[:-1]}) == 9
    assert [part["text"] for part in parts(events, "text")] == ["Looking.", "It says\u2028alpha."]

    good, bad = sorted(parts(events, "tool_use"), key=lambda part: part["state"]["status"])
    assert (good["tool"], good["state"]["status"], good["state"]["input"]) == (
        "read",
        "completed",
        {"filePath": "a.txt"},
    )
    assert "alpha" in good["state"]["output"]
    assert 0 < good["state"]["time"]["start"] <= good["state"]["time"]["end"]
    assert (bad["state"]["status"], bad["state"]["input"]) == ("error", {"raw": "{not json"})
    assert "JSON" in bad["state"]["error"]
    assert good["callID"] != bad["callID"]

    first, last = parts(events, "step_finish")
    assert (first["reason"], last["reason"]) == ("tool_calls", "stop")
    assert first["tokens"].pop("output") > 0
    assert first["tokens"] == {"input": 70, "reasoning": 0, "cache": {"read": 0, "write": 0}}
    result = events[-1]["part"]
    assert (result["status"], result["exitCode"], result["text"]) == ("finished", 0, "It says\u2028alpha.")


def test_a_refused_call_is_reported_and_uncounted_tokens_stay_missing(run, server):
    uncounted = Raw(b'data: {"choices":[{"delta":{"content":"no"},"finish_reason":"stop"}]}\n\ndata: [DONE]\n\n')
    server.script(Say(Call("bash", command="touch made")), uncounted)
    code, events = run("work on", "-", stdin="this")
    assert server.requests[0].user_texts == ["work on\n\nthis"]
    state = parts(events, "tool_use")[0]["state"]
    assert (code, state["status"], state["reason"], events[-1]["part"]["status"]) == (3, "error", "refused", "blocked")
    assert parts(events, "step_finish")[-1]["tokens"] is None


def test_a_batch_shows_its_calls_and_a_subagent_only_its_refusal(run, server):
    batch = Call("batch", calls=[{"tool": "glob", "parameters": {"pattern": "*"}}])
    task = Call("task", description="try", prompt="touch it")
    server.script(Say(batch, task), Say(Call("bash", command="touch made")), Say("could not"), Say("sorry"))
    code, events = run("work")
    child, parent, subagent = parts(events, "tool_use")
    assert (child["tool"], child["parentCallID"], parent["parentCallID"]) == ("glob", parent["callID"], None)
    assert (code, subagent["tool"], kinds(events).count("step_finish")) == (3, "task", 2)


def test_a_provider_error_closes_its_step(run, server):
    server.script(Fail(400, "no such thing"))
    code, events = run("work")
    assert (code, kinds(events)) == (1, ["step_start", "step_finish", "error", "result"])
    assert "no such thing" in parts(events, "error")[0]["message"]


def test_an_error_before_there_is_a_session_is_json_too(run):
    code, events = run("work", "--resume", "ses_none")
    assert (code, kinds(events), events[0]["sessionID"]) == (1, ["error", "result"], None)
    assert "ses_none" in events[0]["part"]["message"]


def test_the_timeout_ends_a_stalled_run(run, server):
    server.script(Say(Hold()))
    code, events = run("work", "--timeout", "0.3")
    assert (code, kinds(events)[-2:], events[-1]["part"]["status"]) == (124, ["error", "result"], "timeout")


def test_termination_ends_the_command_and_still_prints_the_result(command, server, project):
    blocked = BlockedCommand(project)
    server.script(Say(Call("bash", command=blocked.command)))
    with subprocess.Popen([*command, "work", "--permission-mode", "full"], cwd=project, stdout=subprocess.PIPE) as run:
        blocked.wait_started()
        run.send_signal(signal.SIGTERM)
        events = [json.loads(line) for line in run.stdout]
    assert (run.returncode, kinds(events)) == (130, ["step_start", "tool_use", "step_finish", "error", "result"])
    blocked.wait_ended()


def test_a_reader_that_leaves_stops_the_run(command, server, project):
    hold = Hold()
    server.script(Say(hold, Call("write", filePath="a", content="")), Say(Hold()))
    with subprocess.Popen([*command, "work"], cwd=project, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        run.stdout.readline()
        run.stdout.close()
        hold.release()
        assert run.stderr.read() == b""
    assert run.returncode == 141
