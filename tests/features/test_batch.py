import base64

import pytest

from axtui.events import CallChanged
from axtui.runtime.features import Feature
from tests.support.model_server import Call, Say
from tests.support.sessions import BlockedCommand, Latches


def batch(*calls):
    return Call("batch", calls=[{"tool": tool, "parameters": parameters} for tool, parameters in calls])


def look(label):
    return "look", {"label": label}


def change(label):
    return "change", {"label": label}


def statuses(result):
    return [child.result.status for child in result.children]


async def begin(run, *calls):
    run.server.script(Say(*calls))
    await run.session.submit("work")
    return run.session.feature(Latches)


async def test_reads_overlap_with_each_other_and_with_calls_outside(start):
    run = start(Latches)
    latches = await begin(run, batch(look("a"), look("b")), Call("look", label="c"))
    await run.until(lambda: len(latches.running) == 3)
    latches.let_go("a", "b", "c")
    await run.idle()
    assert [result.lane for result in run.results] == ["shared", "shared"]


async def test_one_change_makes_it_exclusive_and_is_a_barrier_inside(start):
    run = start(Latches)
    inside = batch(look("a"), look("b"), change("c"), look("d"))
    latches = await begin(run, Call("look", label="before"), inside, Call("look", label="after"))
    for running in ["before"], ["a", "b"], ["c"], ["d"], ["after"]:
        await run.until(lambda running=running: latches.running == running)
        latches.let_go(*running)
    await run.idle()
    assert latches.overlaps == [("before",), ("a",), ("a", "b"), ("c",), ("d",), ("after",)]
    assert run.results[1].lane == "exclusive"


async def test_25_calls_land_in_order_and_the_history_keeps_them(start, server, project):
    run = start()
    (project / "n").write_text("0")
    edits = [("edit", {"filePath": "n", "oldString": str(n), "newString": str(n + 1)}) for n in range(24)]
    await run.ask("work", Say(batch(*edits, ("read", {"filePath": "n"}))))
    (result,) = run.results
    assert statuses(result) == ["ok"] * 25
    assert "-23\n" in result.children[23].result.diff
    assert server.requests[1].turns[-1][1].endswith("[Call 25: read, ok]\n1\t24")


@pytest.mark.parametrize(
    ("extra", "complaint"),
    [([("glob", {"pattern": "*"})] * 25, "<= 25"), ([("batch", {"calls": []})], "cannot hold a batch")],
)
async def test_too_many_calls_or_nesting_runs_nothing(start, project, extra, complaint):
    run = start()
    await run.ask("work", Say(batch(("write", {"filePath": "a", "content": ""}), *extra)))
    assert run.results[0].status == "error"
    assert complaint in run.results[0].output
    assert list(project.iterdir()) == []


class NoGlobs(Feature):
    async def before_call(self, call, tool):
        return "no globs" if call.name == "glob" else None

    async def after_call(self, call, result):
        result.output += f" (after {call.name})"

    def withholds(self, tool):
        return tool.name == "grep"


async def test_each_child_is_validated_hooked_and_judged_and_stops_no_other(start, server, project):
    run = start(NoGlobs, permission_mode="ask")
    (project / "a").write_text("text")
    children = [("glob", {"pattern": "*"}), ("grep", {"pattern": "x"}), ("read", {}), ("bash", {"command": "touch b"})]
    server.script(Say(batch(*children, ("read", {"filePath": "a"}))))
    await run.session.submit("work")
    approval = await run.approval()
    assert (approval.tool, approval.subject) == ("bash", "touch b")
    run.session.approvals.answer(approval.id, "refuse")
    await run.idle()
    (result,) = run.results
    assert statuses(result) == ["refused", "error", "error", "refused", "ok"]
    assert 'There is no tool "grep"' in result.output
    assert result.output.endswith("text (after read) (after batch)")


async def test_a_childs_image_reaches_the_model(start, server, project):
    run, picture = start(), b"\x89PNG\r\n\x1a\n" + bytes(20)
    (project / "a.png").write_bytes(picture)
    await run.ask("work", Say(batch(("read", {"filePath": "a.png"}))))
    assert [image.base64 for image in run.results[0].images] == [base64.b64encode(picture).decode()]


async def test_an_interrupt_reaches_a_child_whose_turn_has_just_come(start):
    run = start(Latches)
    latches = await begin(run, batch(change("a"), change("b"), change("c")))
    latches.let_go("a", "c")
    await run.until(lambda: latches.running == ["b"])
    latches.let_go("b")
    await run.session.interrupt()
    (result,) = run.results
    assert (result.status, statuses(result)) == ("interrupted", ["ok", "interrupted", "not_run"])
    assert "[Call 1: change, ok]\na" in result.output
    assert ("c",) not in latches.overlaps


async def test_hurry_keeps_a_childs_command_alive_and_skips_the_rest(start, server, project):
    run, blocked = start(), BlockedCommand(project)
    server.script(Say(batch(("bash", {"command": blocked.command}), ("write", {"filePath": "a", "content": ""}))))
    await run.session.submit("work")
    await blocked.started()
    await run.steer("other way")
    run.session.hurry()
    await run.idle()
    assert statuses(run.results[0]) == ["ok", "not_run"]
    assert server.requests[1].turns[-1] == ("user", "other way")
    assert blocked.alive
    assert not (project / "a").exists()


async def test_a_late_reader_is_told_only_of_calls_that_are_not_stored(start):
    run = start(Latches)
    latches = await begin(run, batch(look("a")), batch(look("b")))
    latches.let_go("a")
    await run.until(lambda: run.results)
    replayed = [event for event in run.session.live.replay() if isinstance(event, CallChanged)]
    assert [(event.call.name, event.parent) for event in replayed] == [
        ("batch", None),
        ("look", replayed[0].call.call_id),
    ]
