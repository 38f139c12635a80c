import pytest

from axtui.errors import Conflict, Invalid
from axtui.store.database import StoreError
from tests.support.model_server import Hold, Say
from tests.support.sessions import Guard


async def test_steering_a_row_cancels_it_with_audit_fields_and_waits_for_the_step(start, server):
    run = start()
    hold = await run.start_answer()
    generation = run.session.steering.generation
    row = await run.session.submit("x" * 16_000)
    result = await run.session.steering.steer_row(row.id)
    assert (result.receipt.status, result.item.status, result.reason) == ("accepted", "cancelled", None)
    assert result.item.payload.steered_into == generation
    assert result.item.payload.steered_at > 0
    with pytest.raises(Invalid, match="cannot be undone"):
        run.session.queue.retry(row.id)
    hold.release()
    await run.idle()
    assert run.messages[1].stop == "stop"
    assert (run.messages[2].origin, run.messages[2].generation) == ("correction", generation)
    assert run.session.queue.rows.history() == [result.item]
    assert len(server.requests) == 2


async def test_admitting_and_cancelling_are_one_transaction(start):
    run = start()
    hold = await run.start_answer()
    row = await run.session.submit("text")
    database = run.session.database
    database.query("CREATE TEMP TRIGGER refuse BEFORE UPDATE ON queue BEGIN SELECT RAISE(ABORT, 'refused'); END")
    with pytest.raises(StoreError):
        await run.session.steering.steer_row(row.id)
    database.query("DROP TRIGGER refuse")
    assert (run.line, run.session.steering.receipts) == ([("text", "queued")], [])
    hold.release()
    await run.idle()
    assert (run.said, run.line) == (["work", "text"], [])


async def test_rows_that_cannot_be_steered(start, project):
    run = start()
    (project / "a.txt").write_text("a")
    await run.start_answer()
    session = run.session
    cancelled = session.queue.cancel((await session.submit("gone")).id)
    rows = {
        "attachments": await session.submit("look", ["a.txt"]),
        "command": await session.submit("/retry"),
        "shell": await session.submit("!ls"),
        "16,000": await session.submit("x" * 16_001),
        "cancelled": cancelled,
    }
    for reason, row in rows.items():
        with pytest.raises(Invalid, match=reason):
            await session.steering.steer_row(row.id)
    assert session.steering.receipts == []


async def test_with_no_generation_the_row_is_untouched(start):
    run = start()
    await run.start_answer()
    await run.session.submit("other")
    row = await run.session.submit("text")
    await run.session.interrupt()
    before = run.session.queue.rows.get(row.id)
    result = await run.session.steering.steer_row(row.id)
    assert (result.item, result.receipt, result.reason) == (before, None, "generation_not_active")
    run.session.queue.send_now(row.id)
    assert run.line == [("text", "paused"), ("other", "paused")]


async def test_a_row_that_starts_while_it_is_being_steered_is_a_conflict_and_runs_once(start, server):
    run, own_turn = start(Guard), Hold()
    hold = await run.start_answer()
    server.script(Say("its own turn", own_turn))
    row = await run.session.submit("text")
    guard = run.session.feature(Guard)
    steering = await guard.holding(run.session.steering.steer_row(row.id))
    hold.release()
    await run.streamed("its own turn")
    guard.open.set()
    with pytest.raises(Conflict, match="running"):
        await steering
    own_turn.release()
    await run.idle()
    assert run.said == ["work", "text"]


async def test_a_row_edited_while_it_is_being_steered_is_a_conflict(start):
    run = start(Guard)
    await run.start_answer()
    row = await run.session.submit("harmless")
    guard = run.session.feature(Guard)
    steering = await guard.holding(run.session.steering.steer_row(row.id))
    await run.session.edit_row(row.id, "forbidden")
    guard.open.set()
    with pytest.raises(Conflict):
        await steering
    assert run.line == [("forbidden", "queued")]


@pytest.mark.parametrize(
    ("blocker", "reason"),
    [("!ls", "shell line"), ("pause", "paused"), ("edit", "being edited"), ("forbidden", "vetoed: not that word")],
)
async def test_promotion_stops_at_the_first_row_that_cannot_go(start, server, blocker, reason):
    run = start(Guard)
    hold = await run.start_answer()
    rows = [await run.session.submit(text) for text in ("one", "two", blocker, "behind")]
    {"pause": run.session.queue.pause, "edit": run.session.queue.hold}.get(blocker, str)(rows[2].id)
    promoted = await run.session.steering.promote()
    assert [row.payload.text for row in promoted.rows] == ["one", "two"]
    assert (promoted.stopped_at.id, reason in promoted.reason) == (rows[2].id, True)
    assert [text for text, _ in run.line] == [blocker, "behind"]
    hold.release()
    assert (await server.request(2)).user_texts == ["work", "one", "two"]


async def test_promotion_stops_at_the_pending_limit(start):
    run = start(steering={"cut_stream": False})
    await run.start_answer()
    await run.steer("typed")
    for number in range(35):
        await run.session.submit(f"row {number}")
    promoted = await run.session.steering.promote()
    assert (len(promoted.rows), run.session.steering.pending) == (31, 32)
    assert "limit" in promoted.reason
    assert [text for text, _ in run.line] == [f"row {number}" for number in range(31, 35)]


async def test_the_prefix_is_fixed_at_the_key_press(start):
    run = start(Guard)
    await run.start_answer()
    await run.session.submit("before")
    guard = run.session.feature(Guard)
    promotion = await guard.holding(run.session.steering.promote())
    await run.session.submit("after")
    guard.open.set()
    assert [row.payload.text for row in (await promotion).rows] == ["before"]
    assert run.line == [("after", "queued")]


async def test_a_row_moved_ahead_during_a_promotion_is_not_overtaken(start):
    run = start(Guard)
    await run.start_answer()
    await run.session.submit("one")
    shell = await run.session.submit("!ls")
    guard = run.session.feature(Guard)
    promotion = await guard.holding(run.session.steering.promote())
    run.session.queue.send_now(shell.id)
    guard.open.set()
    assert (await promotion).rows == []
    assert run.line == [("!ls", "queued"), ("one", "queued")]


async def test_a_steered_row_that_is_never_applied_comes_back_as_a_new_row(start):
    run = start()
    await run.start_answer()
    row = await run.session.submit("text")
    await run.session.steering.promote()
    await run.session.interrupt()
    [returned] = run.session.queue.rows.line()
    assert (returned.payload.text, returned.status, returned.id != row.id) == ("text", "paused", True)
    assert run.session.queue.rows.get(row.id).status == "cancelled"
