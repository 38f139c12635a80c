import pytest

from axtui.errors import Conflict, Invalid
from axtui.events import Notice
from tests.support.model_server import Call, Fail, Say
from tests.support.sessions import BlockedCommand


async def queued(run, *texts):
    return [await run.session.submit(text) for text in texts]


async def test_rows_run_one_per_turn_in_order_and_none_enters_a_running_turn(start, server, project):
    run, blocked = start(), BlockedCommand(project)
    server.script(Say(Call("bash", command=blocked.command)), Say(Call("bash", command="true")))
    await run.session.submit("work")
    await blocked.started()
    await queued(run, "one", "two")
    blocked.release()
    await run.idle()
    assert [request.user_texts for request in server.requests] == [
        *[["work"]] * 3,
        ["work", "one"],
        ["work", "one", "two"],
    ]
    assert [row.status for row in run.session.queue.rows.history()] == ["completed", "completed"]


async def test_rows_keep_their_kind(start, server, project):
    run = start()
    (project / "notes.txt").write_text("attached words")
    hold = await run.start_answer()
    rows = await queued(run, "/trust", "!echo from the shell", "/etc/hosts is odd")
    rows.append(await run.session.submit("see this", ["notes.txt"]))
    assert [row.kind for row in rows] == ["command", "shell", "followup", "followup"]
    assert not run.session.runtime.trusted
    hold.release()
    await run.idle()
    assert run.session.runtime.trusted
    assert len(server.requests) == 3
    sent = "\n".join(server.requests[-1].user_texts)
    assert "/trust" not in sent
    assert "output:\nfrom the shell" in sent
    assert "attached words" in sent


async def test_an_immediate_command_does_not_queue_and_an_unknown_one_is_refused(start):
    run = start()
    await run.start_answer()
    assert await run.session.submit("/mode plan") is None
    assert run.session.policy.mode == "plan"
    with pytest.raises(Invalid, match='did you mean "/retry"'):
        await run.session.submit("/retyr")
    assert run.line == []


async def test_an_interrupt_pauses_the_queue_and_one_call_resumes_it(start, server):
    run = start()
    await run.start_answer()
    await queued(run, "one", "two")
    await run.session.interrupt()
    assert run.line == [("one", "paused"), ("two", "paused")]
    assert run.session.queue.paused

    await run.ask("unrelated")
    assert server.requests[-1].user_texts == ["work", "unrelated"]

    run.session.queue.resume_all()
    await run.idle()
    assert run.said == ["work", "unrelated", "one", "two"]


async def test_a_provider_that_keeps_failing_empties_nothing_and_doubles_nothing(start, server):
    run = start()
    hold = await run.start_answer()
    texts = [f"task {number}" for number in range(10)]
    await queued(run, *texts)
    server.script(*[Fail(429, "quota")] * 6)
    hold.release()
    for _ in range(3):
        await run.idle()
        assert run.line == [(texts[0], "failed"), *((text, "paused") for text in texts[1:])]
        run.session.queue.resume_all()
    await run.idle()
    assert run.said == ["work", *texts]


async def test_a_failed_row_does_not_come_back_once_the_conversation_has_moved_on(start, server):
    run = start()
    hold = await run.start_answer()
    [failed, _] = await queued(run, "fails", "waits")
    server.script(Fail(400, "no"))
    hold.release()
    await run.idle()
    await run.ask("something else")
    assert run.line == [("waits", "paused")]
    with pytest.raises(Invalid, match="already in the conversation"):
        run.session.queue.retry(failed.id)
    assert run.said == ["work", "fails", "something else"]


async def test_editing_replaces_in_place_and_a_row_being_edited_does_not_start(start):
    run = start()
    hold = await run.start_answer()
    first, _ = await queued(run, "one", "two")
    run.session.queue.hold(first.id)
    hold.release()
    await run.idle()
    assert run.line == [("one", "queued"), ("two", "queued")]
    await run.session.edit_row(first.id, "one, edited")
    run.session.queue.release(first.id)
    await run.idle()
    assert run.said == ["work", "one, edited", "two"]


async def test_reorder_send_now_pause_cancel_and_retry(start):
    run = start()
    hold = await run.start_answer()
    queue = run.session.queue
    a, b, _, d = await queued(run, "a", "b", "c", "d")
    queue.reorder(a.id, 2)
    queue.send_now(d.id)
    queue.cancel(b.id)
    queue.pause(a.id)
    queue.retry(b.id)
    assert run.line == [("d", "queued"), ("c", "queued"), ("a", "paused"), ("b", "queued")]
    assert [row.position for row in queue.rows.line()] == [0, 1, 2, 3]
    assert (run.said, run.session.busy) == (["work"], True)
    hold.release()
    await run.idle()
    assert run.said == ["work", "d", "c"]
    with pytest.raises(Conflict):
        queue.cancel(d.id)
    queue.resume(a.id)
    await run.idle()
    assert run.said == ["work", "d", "c", "a", "b"]


async def test_a_row_whose_attachment_has_gone_fails_without_being_lost(start, project):
    run, file = start(), project / "notes.txt"
    file.write_text("words")
    hold = await run.start_answer()
    row = await run.session.submit("see this", [str(file)])
    await queued(run, "next")
    file.unlink()
    hold.release()
    await run.idle()
    assert run.line == [("see this", "failed"), ("next", "paused")]
    assert "notes.txt" in run.seen(Notice)[-1].text
    file.write_text("words")
    run.session.queue.retry(row.id)
    await run.idle()
    assert run.said == ["work", "see this"]


async def test_taking_the_head_or_moving_a_row_one_place_writes_no_distant_row(start):
    queue, connection = (run := start()).session.queue, run.session.database._connection
    rows = [queue.add_missed_draft(str(number), "paused") for number in range(100)]
    before = connection.total_changes
    queue.cancel(rows[0].id)
    queue.reorder(rows[2].id, 0)
    assert connection.total_changes - before < 10
    assert [(row.position, row.payload.text) for row in queue.rows.line(3)] == [(0, "2"), (1, "1"), (2, "3")]
    assert queue.rows.length() == 99


async def test_a_row_added_to_an_idle_session_runs_at_once(start):
    run = start()
    await run.session.enqueue("hello")
    await run.idle()
    assert (run.said, run.line) == (["hello"], [])
