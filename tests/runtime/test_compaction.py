import asyncio

import pytest

from axtui.errors import Invalid
from axtui.events import Notice
from axtui.store.sessions import Draft
from tests.support.model_server import Call, Fail, Hold, Say, Think

PROTOCOLS = ["chat", "responses", "anthropic"]
WORDS = "plenty of words " * 200


def window(size):
    return {"models": {"*": {"context_window": size, "retries": 0}}}


def answering(server, steps=300):
    """Notes for a request without tools, and a long answer for any other."""
    server.script(*[lambda request: Say(Think("hm"), WORDS) if request.tools else Say("THE NOTES")] * steps)


def summaries(run):
    return [message for message in run.messages if message.origin == "summary"]


async def test_compact_replaces_what_the_model_sees_and_keeps_what_is_stored(start, server):
    run = start()
    await run.ask("first task", Say("first answer"))
    stored = run.messages
    await run.ask("/compact the file names", Say("THE NOTES"))
    asked = server.requests[1]
    assert (asked.tools, "first answer" in asked.user_texts[0], "the file names" in asked.user_texts[0]) == (
        [],
        True,
        True,
    )
    await run.ask("second task")
    summary, prompt = server.requests[2].user_texts
    assert ("THE NOTES" in summary, prompt) == (True, "second task")
    assert b"first answer" not in server.requests[2].raw
    assert run.messages[:2] == stored


async def test_it_compacts_before_the_window_fills_and_the_store_grows_linearly(start, server):
    run = start(**window(8000))
    answering(server)
    for number in range(40):
        await run.ask(f"task {number}")
        assert server.requests[-1].user_texts[-1] == f"task {number}"
    assert max(request.size for request in server.requests) // 4 < 8000
    sizes = [len(message.parts[0].text) for message in summaries(run)]
    assert len(sizes) > 3
    assert max(sizes) == min(sizes)


@pytest.mark.parametrize("protocol", PROTOCOLS)
async def test_it_recovers_from_an_overflow_of_an_unknown_window(start, server, protocol):
    server.context_window = 4000
    run = start(protocol=protocol)
    answering(server)
    for number in range(10):
        await run.ask(f"task {number}")
        assert run.messages[-1].stop == "stop"
    assert summaries(run)
    assert run.said == [f"task {number}" for number in range(10)]


async def test_a_message_too_large_for_any_compaction_says_so(start, server):
    server.context_window = 3000
    run = start()
    await run.ask(WORDS * 10)
    assert "/undo" in run.messages[-1].text
    assert (len(server.requests), summaries(run)) == (1, [])


async def test_corrections_survive_word_for_word_as_delivered_instructions(start, server):
    run = start()
    await run.start_answer()
    await run.steer("Never touch `api.py`,\n  ever.")
    await run.idle()
    for _ in range(2):
        await run.ask("/compact", Say("notes that forget"))
        await run.ask("next")
        summary, latest = server.requests[-1].user_texts
        assert "Never touch `api.py`,\n  ever." in summary
        assert ("already delivered" in summary, latest) == (True, "next")


async def test_when_not_all_corrections_fit_the_newest_stay(start, server):
    run = start(steering={"cut_stream": False}, **window(10_000))
    hold = await run.start_answer()
    for number in range(5):
        await run.steer(f"rule {number} " + "x" * 1000)
    hold.release()
    await run.idle()
    await run.ask("/compact")
    text = summaries(run)[0].parts[0].text
    assert [number for number in range(5) if f"rule {number} " + "x" * 1000 in text] == [2, 3, 4]


@pytest.mark.parametrize("ending", ["succeeds", "fails", "is interrupted"])
async def test_nothing_typed_during_a_compaction_is_lost(start, server, ending):
    run, hold = start(**window(5000)), Hold()
    await run.ask("first", Say(WORDS * 2, tokens=4500))
    server.script(Say(hold, *([] if ending == "fails" else ["THE NOTES"])))
    await run.session.submit("second")
    await server.request(2)
    await run.steer("a correction")
    assert run.session.waiting_for == "the compaction"
    await run.session.submit("a follow-up")
    run.session.save_draft(Draft("a draft"))
    if ending == "is interrupted":
        await run.session.interrupt()
        assert (summaries(run), run.line) == ([], [("a correction", "paused"), ("a follow-up", "paused")])
    else:
        hold.release()
        sent = (await server.request(3)).user_texts
        assert sent[1:] == ["second", "a correction"]
        assert (sent[0] == "first") == (ending == "fails") == any("failed" in each.text for each in run.seen(Notice))
        await run.idle()
        assert run.said == ["first", "second", "a correction", "a follow-up"]
    assert run.session.draft().text == "a draft"


async def test_a_failed_compaction_changes_nothing(start, server):
    run = start()
    with pytest.raises(Invalid):
        await run.session.compaction.on_request("")
    await run.ask("first")
    await run.ask("/compact", Fail(400, "not today"))
    await run.ask("second")
    assert server.requests[-1].user_texts == ["first", "second"]


async def test_one_long_turn_is_compacted_between_its_steps_and_resumes_compacted(start, server, project):
    (project / "big.txt").write_text("a line of some length in a file\n" * 150)
    run, reads = start(**window(8000)), iter(range(12))

    def step(request):
        if not request.tools:
            return Say("THE NOTES")
        return Say("done") if next(reads, None) is None else Say(Call("read", filePath="big.txt"))

    await run.ask("read it often", *[step] * 30)
    assert (len(run.results), run.messages[-1].text, bool(summaries(run))) == (12, "done", True)
    last = server.requests[-1].turns
    await run.session.runtime.close_session(run.session)
    await start(resume=run.session.id).ask("again")
    assert server.requests[-1].turns[: len(last)] == last


@pytest.mark.parametrize("protocol", PROTOCOLS)
async def test_every_request_is_valid_across_steer_interrupt_crash_compaction_and_model_change(start, server, protocol):
    run, glob = start(protocol=protocol), Call("glob", pattern="*")
    await run.ask("one", Say(Think("first"), "looking", glob), Say(Think("second"), "seen"))
    for cut_in in Think("unfinished"), " ", "prose":
        server.script(Say(Think("whole"), cut_in, hold := Hold()))
        await run.session.submit("cut me")
        await asyncio.to_thread(hold.reached.wait)
        await run.steer("a correction")
        await run.idle()
    await run.start_answer()
    await run.session.interrupt()
    await run.ask("before the crash", Say(Think("third"), glob))
    run.session.database.query("DELETE FROM messages WHERE seq > (SELECT max(seq) - 2 FROM messages)")
    await run.session.runtime.close_session(run.session)
    run = start(resume=run.session.id, protocol=protocol, tool_profile="core")
    await run.ask("after it", Say(Think("fourth"), glob))
    await run.ask("/model other")
    await run.ask("with another model", Say(Think("fifth"), glob))
    await run.ask("/compact")
    await run.ask("after compacting", Say(Think("sixth"), glob))
    assert [message.text for message in run.messages if message.role == "note"] == []
    assert "unknown" in [result.status for result in run.results]
    assert (server.requests[-1].model, server.violations) == ("other", [])
