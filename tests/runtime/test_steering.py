import asyncio
import uuid

import pytest

from axtui.errors import Conflict, Invalid
from axtui.events import MessageAdded, ReceiptChanged, StepStarted
from axtui.runtime.features import Feature
from tests.support.model_server import Call, Drop, Fail, Hold, Say, Think
from tests.support.sessions import BlockedCommand, Guard, Latches

WAIT_FOR_STEP = {"steering": {"cut_stream": False}}


async def test_a_typed_correction_cuts_prose_and_the_same_generation_goes_on(start, server):
    run, hold = start(), Hold()
    server.script(Say("So far, ", hold, "never sent"), Say("Understood."))
    await run.session.submit("work")
    await run.streamed("So far, ")
    generation = run.session.steering.generation

    receipt = await run.steer("use tabs", "c1")
    await run.idle()

    assert (receipt.status, receipt.generation) == ("accepted", str(uuid.UUID(generation)))
    assert await asyncio.to_thread(hold.dropped.wait, 10)
    assert server.requests[1].turns == [("user", "work"), ("assistant", "So far, "), ("user", "use tabs")]
    _, cut, correction, answer = run.messages
    assert (cut.stop, correction.origin) == ("cut", "correction")
    assert {cut.generation, correction.generation, answer.generation} == {generation}
    [applied] = run.session.steering.receipts
    assert (applied.status, applied.message_id) == ("applied", correction.id)


async def test_unfinished_reasoning_is_not_replayed(start, server):
    run = start()
    server.script(Say(Think("half a thought"), Hold()))
    await run.session.submit("work")
    await run.streamed("half a thought")
    await run.steer("stop thinking")
    await run.idle()
    assert b"half a thought" not in server.requests[1].raw
    assert server.requests[1].user_texts == ["work", "stop thinking"]


async def test_without_cut_stream_all_pending_corrections_go_in_together_at_the_finish_line(start, server):
    run = start(**WAIT_FOR_STEP)
    hold = await run.start_answer()
    for text in "one", "two", "three":
        await run.steer(text)
    assert run.session.waiting_for == "the answer to finish"
    hold.release()
    await run.idle()
    assert len(server.requests) == 2
    assert server.requests[1].user_texts == ["work", "one", "two", "three"]
    assert run.messages[1].stop == "stop"
    assert len({message.generation for message in run.messages[1:]}) == 1


async def test_a_correction_waits_once_a_tool_call_has_begun_to_stream(start, server, project):
    run, hold = start(), Hold()
    server.script(Say(Call("write", filePath="a.txt", content="whole", hold=hold)))
    await run.session.submit("work")
    await run.streamed("{")
    await run.steer("also b")
    assert run.session.waiting_for == "the tool call being written"
    hold.release()
    await run.idle()
    assert (project / "a.txt").read_text() == "whole"
    assert [role for role, _ in server.requests[1].turns] == ["user", "assistant", "tool", "user"]


async def test_a_correction_goes_in_as_user_text_after_every_result_of_the_step(start, server):
    run = start(Latches)
    server.script(Say(Call("look", label="slow"), Call("look", label="fast"), Call("change", label="last")))
    await run.session.submit("work")
    await run.calls_running(2)
    latches = run.session.feature(Latches)
    latches.let_go("fast", "last")
    await run.steer("careful")
    assert run.session.waiting_for == "look to finish"
    latches.let_go("slow")
    await run.idle()
    assert server.requests[1].turns[2:] == [("tool", "slow"), ("tool", "fast"), ("tool", "last"), ("user", "careful")]


@pytest.mark.parametrize("delay", range(12))
async def test_a_draft_is_delivered_once_however_close_to_the_finish_it_comes(start, server, delay):
    run = start()
    drafts = []

    async def steer_a_little_later():
        for _ in range(delay):
            await asyncio.sleep(0)
        await run.session.steer_draft("just in time")

    def at_the_last_answer(event):
        if isinstance(event, MessageAdded) and event.message.role == "assistant" and not drafts:
            drafts.append(asyncio.ensure_future(steer_a_little_later()))

    run.session.subscribe(at_the_last_answer)
    await run.session.submit("work")
    await run.session.submit("queued earlier")
    await run.until(lambda: drafts)
    await drafts[0]
    await run.idle()
    assert sorted(run.said) == ["just in time", "queued earlier", "work"]
    assert "just in time" in server.requests[-1].user_texts
    assert run.line == []


async def test_a_correction_at_the_finish_line_extends_the_generation(start, server):
    class Lingering(Feature):
        reached = asyncio.Event()

        async def at_finish(self, generation):
            if not self.reached.is_set():
                self.reached.set()
                await asyncio.Event().wait()

    run = start(Lingering)
    await run.session.submit("work")
    await Lingering.reached.wait()
    await run.steer("one more thing")
    await run.idle()
    assert server.requests[1].user_texts == ["work", "one more thing"]
    assert len({message.generation for message in run.messages[1:]}) == 1


async def test_a_draft_that_misses_a_normal_finish_runs_next_and_never_enters_the_successor(start, server):
    run, second = start(Guard), Hold()
    hold = await run.start_answer()
    server.script(Say("second turn", second))
    await run.session.submit("first in line")
    await run.session.submit("second in line")
    guard = run.session.feature(Guard)
    late = await guard.holding(run.session.steer_draft("late"))
    hold.release()
    await run.streamed("second turn")
    guard.open.set()
    await late
    assert run.line == [("late", "queued"), ("second in line", "queued")]
    second.release()
    await run.idle()
    assert run.said == ["work", "first in line", "late", "second in line"]
    assert all(message.origin == "typed" for message in run.messages)


async def test_drafts_that_miss_keep_their_order(start, project):
    run, blocked = start(), BlockedCommand(project)
    await run.session.submit(f"!{blocked.command}")
    await run.session.submit("queued")
    await run.session.steer_draft("one")
    await run.session.steer_draft("two")
    assert run.line == [("one", "queued"), ("two", "queued"), ("queued", "queued")]


async def test_text_for_an_old_generation_is_rejected(start):
    run = start()
    hold = await run.start_answer()
    old = run.session.steering.generation
    hold.release()
    await run.idle()
    hold = await run.start_answer("next")
    receipt = await run.session.steering.steer(old, "c1", "for the old one")
    hold.release()
    await run.idle()
    assert (receipt.status, receipt.reason) == ("rejected", "generation_not_active")
    assert run.said == ["work", "next"]


async def test_an_interrupt_rejects_pending_corrections_and_returns_them_as_paused_rows(start, server):
    run = start(**WAIT_FOR_STEP)
    await run.start_answer()
    await run.session.submit("queued")
    await run.steer("one")
    await run.steer("two")
    await run.session.interrupt()
    assert [(r.status, r.reason) for r in run.session.steering.receipts] == [("rejected", "interrupted")] * 2
    assert run.line == [("one", "paused"), ("two", "paused"), ("queued", "paused")]
    assert (run.said, len(server.requests)) == (["work"], 1)


async def test_an_error_rejects_pending_corrections_too(start, server):
    run, hold = start(**WAIT_FOR_STEP), Hold()
    server.script(Say("partial", hold, Drop()))
    await run.session.submit("work")
    await run.streamed("partial")
    await run.steer("one")
    hold.release()
    await run.idle()
    assert [(r.status, r.reason) for r in run.session.steering.receipts] == [("rejected", "error")]
    assert run.line == [("one", "paused")]
    assert run.messages[-1].level == "error"


@pytest.mark.parametrize("delay", range(10))
async def test_an_interrupt_racing_a_correction_leaves_its_text_in_exactly_one_place(start, server, delay):
    run = start()
    await run.start_answer()
    server.script(Say(Hold()))
    await run.steer("racing")
    for _ in range(delay):
        await asyncio.sleep(0)
    await run.session.interrupt()
    [receipt] = run.session.steering.receipts
    applied = receipt.status == "applied"
    assert run.said == (["work", "racing"] if applied else ["work"])
    assert run.line == ([] if applied else [("racing", "paused")])


async def test_a_draft_that_loses_to_an_interrupt_is_paused_behind_earlier_corrections(start):
    run = start(Guard, **WAIT_FOR_STEP)
    await run.start_answer()
    await run.steer("accepted")
    guard = run.session.feature(Guard)
    late = await guard.holding(run.session.steer_draft("still being checked"))
    await run.session.interrupt()
    guard.open.set()
    await late
    assert run.line == [("accepted", "paused"), ("still being checked", "paused")]


async def test_a_client_id_stands_for_one_correction(start):
    run = start(**WAIT_FOR_STEP)
    hold = await run.start_answer()
    steering, generation = run.session.steering, run.session.steering.generation
    first, again = await asyncio.gather(run.steer("same", "c1"), run.steer("same", "c1"))
    assert first == again
    with pytest.raises(Conflict):
        await run.steer("different", "c1")
    hold.release()
    await run.idle()
    assert (await steering.steer(generation, "c1", "same")).status == "applied"
    assert run.said == ["work", "same"]


async def test_limits_of_pending_corrections_and_receipts(start):
    run = start(**WAIT_FOR_STEP)
    await run.start_answer()
    for number in range(32):
        await run.steer(f"text {number}", f"pending{number}")
    with pytest.raises(Conflict, match="32"):
        await run.steer("one too many")
    for number in range(300):
        await run.session.steering.steer("gone", f"settled{number}", "late")
    kept = [receipt.client_id for receipt in run.session.steering.receipts]
    assert kept == [f"pending{n}" for n in range(32)] + [f"settled{n}" for n in range(76, 300)]


async def test_blank_and_vetoed_corrections_are_not_admitted(start):
    run = start(Guard)
    hold = await run.start_answer()
    with pytest.raises(Invalid):
        await run.steer(" \n")
    receipt = await run.steer("forbidden")
    assert (receipt.status, receipt.reason) == ("rejected", "not that word")
    with pytest.raises(Invalid, match="not that word"):
        await run.session.steer_draft("forbidden")
    hold.release()
    await run.idle()
    assert (run.said, run.line) == (["work"], [])


async def test_receipt_events_come_before_the_message_they_name(start):
    run = start()
    await run.start_answer()
    await run.steer("fix")
    await run.idle()
    accepted, applied = run.seen(ReceiptChanged)
    following = run.events[run.events.index(applied) + 1]
    assert (accepted.receipt.status, following.message.id) == ("accepted", applied.receipt.message_id)


async def test_a_correction_cuts_a_retry_wait(start, server):
    run = start()
    server.script(Fail(429, "slow down", headers={"retry-after": "50"}))
    await run.session.submit("work")
    await run.until(lambda: any("Trying again" in getattr(event, "text", "") for event in run.events))
    await run.steer("now")
    await run.idle()
    assert server.requests[-1].user_texts == ["work", "now"]


async def test_hurry_moves_a_command_to_the_background_alive_and_skips_the_rest(start, server, project):
    run, blocked = start(), BlockedCommand(project)
    server.script(Say(Call("bash", command=blocked.command), Call("write", filePath="late.txt", content="x")))
    await run.session.submit("work")
    await blocked.started()
    assert not run.session.hurry()
    await run.steer("now")
    assert run.session.waiting_for == "bash to finish"
    server.script(Say(Call("write", filePath="next.txt", content="x")))
    assert run.session.hurry()
    await run.idle()

    assert [result.status for result in run.results] == ["ok", "not_run", "ok"]
    assert "Still running" in run.results[0].output
    assert server.requests[1].turns[-1] == ("user", "now")
    assert blocked.alive
    assert not (project / "late.txt").exists()
    assert (project / "next.txt").exists()
    assert len({message.generation for message in run.messages if message.role == "assistant"}) == 1


async def test_hurry_cuts_a_streaming_call_and_no_call_of_that_step_runs(start, server, project):
    run = start()
    whole, half = Call("write", filePath="a", content="1"), Call("write", filePath="bbbb", content="2", hold=Hold())
    server.script(Say(whole, half))
    await run.session.submit("work")
    await run.streamed("bbbb")
    await run.steer("now")
    run.session.hurry()
    await run.idle()
    assert {result.status for result in run.results} <= {"not_run"}
    assert list(project.iterdir()) == []
    assert server.requests[1].turns[-1] == ("user", "now")


async def test_hurry_withdraws_an_open_approval(start, server, project):
    run = start(permission_mode="ask")
    server.script(Say(Call("write", filePath="a", content="1")))
    await run.session.submit("work")
    await run.approval()
    await run.steer("now")
    assert run.session.waiting_for == "approval of write"
    run.session.hurry()
    await run.idle()
    assert [result.status for result in run.results] == ["not_run"]
    assert run.session.approvals.pending == []
    assert not (project / "a").exists()


async def test_hurry_lets_a_running_change_finish(start, server):
    run = start(Latches)
    server.script(Say(Call("change", label="writing")))
    await run.session.submit("work")
    await run.calls_running()
    await run.steer("now")
    run.session.hurry()
    await asyncio.sleep(0)
    assert len(run.seen(StepStarted)) == 1
    run.session.feature(Latches).let_go("writing")
    await run.idle()
    assert [result.status for result in run.results] == ["ok"]
