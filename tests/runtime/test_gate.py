import asyncio

from axtui.events import CallChanged, CallFinished
from tests.support.model_server import Call, Say
from tests.support.sessions import BlockedCommand, Latches


def calls(*labels):
    return Say(*(Call("change" if "w" in label else "look", label=label) for label in labels))


async def test_reads_overlap_and_everything_else_runs_alone_in_arrival_order(start, server):
    run = start(Latches)
    latches = run.session.feature(Latches)
    server.script(calls("r1", "r2", "w1", "w2", "r3", "r4"))
    await run.session.submit("work")
    await run.calls_running(2)
    assert latches.running == ["r1", "r2"]
    latches.let_go("r2", "w1", "w2")
    await run.until(lambda: run.seen(CallFinished))
    assert latches.running == ["r1"]
    latches.let_go("r1")
    await run.calls_running(6)
    latches.let_go("r4", "r3")
    await run.idle()
    assert latches.overlaps == [("r1",), ("r1", "r2"), ("w1",), ("w2",), ("r3",), ("r3", "r4")]
    assert [result.output for result in run.results] == ["r1", "r2", "w1", "w2", "r3", "r4"]
    assert [result.lane for result in run.results] == ["shared"] * 2 + ["exclusive"] * 2 + ["shared"] * 2
    assert [event.state for event in run.seen(CallChanged)][:6] == ["waiting"] * 6


async def test_a_read_does_not_overtake_a_write_that_waits_for_approval(start, server, project):
    run = start(permission_mode="ask")
    server.script(Say(Call("write", filePath="a.txt", content="new words"), Call("read", filePath="a.txt")))
    await run.session.submit("work")
    approval = await run.approval()
    for _ in range(20):
        await asyncio.sleep(0)
    assert not run.seen(CallFinished)
    run.session.approvals.answer(approval.id, "once")
    await run.idle()
    assert "new words" in run.results[1].output


async def test_a_call_aborted_while_it_waits_never_runs_even_if_its_turn_had_just_come(start, server):
    run = start(Latches)
    latches = run.session.feature(Latches)
    server.script(calls("w1", "w2", "r1"))
    await run.session.submit("work")
    await run.calls_running()
    interrupts = []
    # The interrupt is scheduled before the second call can wake, though the gate has already served it.
    run.session.subscribe(lambda event: isinstance(event, CallFinished) and interrupts.append(start_now(run)))
    latches.let_go("w1", "w2", "r1")
    await run.idle()
    assert latches.overlaps == [("w1",)]
    assert [result.status for result in run.results] == ["ok", "not_run", "not_run"]
    for interrupt in interrupts:
        interrupt.close()


def start_now(run):
    interrupt = run.session.interrupt()
    interrupt.send(None)
    return interrupt


async def test_an_interrupt_ends_this_generations_commands_and_no_others(start, server, project):
    run = start()
    older, background, foreground = (BlockedCommand(project) for _ in range(3))
    await run.ask("first", Say(Call("bash", command=older.command, background=True)))
    await older.started()
    server.script(
        Say(Call("bash", command=background.command, background=True), Call("bash", command=foreground.command))
    )
    await run.session.submit("second")
    await background.started()
    await foreground.started()
    await run.session.interrupt()
    await background.ended()
    await foreground.ended()
    assert older.alive
    assert run.results[-1].status == "interrupted"
    await run.ask("the history is still valid")
    await run.session.runtime.close_session(run.session)
    await older.ended()


async def test_twenty_edits_through_aliases_land_in_order_and_a_later_read_sees_them(start, project):
    run = start()
    (project / "count.txt").write_text("count=0;\n")
    (project / "alias.txt").symlink_to("count.txt")
    names = ["count.txt", "alias.txt", "./count.txt", str(project / "count.txt")]
    edits = [Call("edit", filePath=names[n % 4], oldString=f"={n};", newString=f"={n + 1};") for n in range(20)]
    await run.ask("work", Say(*edits, Call("read", filePath="count.txt")))
    assert [result.status for result in run.results] == ["ok"] * 21
    assert "count=20;" in run.results[-1].output


async def test_a_bad_call_gets_an_error_it_can_act_on_and_stops_no_other(start, server, project):
    run = start()
    await run.ask(
        "work",
        Say(
            Call("teleport"),
            Call("read", raw='{"filePath": '),
            Call("read", path="a.txt"),
            Call("read", filePath="missing.txt"),
            Call("write", filePath="a.txt", content="written"),
        ),
    )
    unknown, broken, misnamed, missing, written = run.results
    assert [result.status for result in run.results] == ["error"] * 4 + ["ok"]
    assert "read, glob, grep" in unknown.output
    assert "filePath" in broken.output
    assert "filePath" in misnamed.output
    assert "missing.txt" in missing.output
    assert (project / "a.txt").read_text() == "written"
    assert server.requests[1].turns[-1] == ("tool", written.output)
