import asyncio
import json

from axtui.events import Notice
from axtui.server import feed
from tests.support.api import listening
from tests.support.model_server import Hold, Say


async def events_of(response):
    async for line in response.aiter_lines():
        if line:
            yield json.loads(line.removeprefix("data: "))


async def test_a_late_reader_is_brought_up_to_date_and_told_of_the_end(run):
    run.server.script(Say("in ", "three ", "pieces", Hold()))
    await run.session.submit("work")
    await run.streamed("pieces")
    async with listening(run) as http:
        response = await http.send(http.build_request("GET", "/event"), stream=True)
        assert response.headers["content-type"].startswith("text/event-stream")
        events = events_of(response)
        assert await anext(events) == {"sessionID": None, "event": {"type": "Connected"}}
        streamed = await anext(events)
        assert (streamed["sessionID"], streamed["event"]["text"]) == (run.session.id, "in three pieces")
        opened_later = run.session.runtime.new_session()
        opened_later.emit(Notice("one\u2028line\n"))
    rest = [(each["sessionID"], each["event"]) async for each in events]
    assert (opened_later.id, {"type": "Notice", "text": "one\u2028line\n", "level": "info"}) in rest
    assert rest[-1] == (None, {"type": "Disconnected", "reason": "closed"})


async def test_a_stalled_reader_is_dropped_while_the_session_and_other_readers_go_on(http, run, monkeypatch):
    monkeypatch.setattr(feed, "MAX_BACKLOG_BYTES", 1 << 20)
    async with http.stream("GET", "/event") as stalled, http.stream("GET", "/event") as prompt:
        events, sent = events_of(prompt), 120  # several times what the kernel's buffers take
        await anext(events)
        for _ in range(sent):
            run.session.emit(Notice("x" * 200_000))
            assert (await anext(events))["event"]["type"] == "Notice"
        await run.ask("work")
        assert run.session.turns.last_outcome == "finished"
        got = [each["event"] async for each in events_of(stalled)]
    assert got[-1] == {"type": "Disconnected", "reason": "too_slow"}
    assert len(got) < sent


async def test_a_reader_that_never_reads_does_not_hold_up_the_end(run):
    async with asyncio.timeout(20), listening(run) as http:
        stalled = await http.send(http.build_request("GET", "/event"), stream=True)
        for _ in range(8):
            run.session.emit(Notice("x" * 2_000_000))
            await http.get("/session")
    await stalled.aclose()
    assert not [task for task in asyncio.all_tasks() if "run_asgi" in repr(task)]


async def test_an_event_is_encoded_once_for_all_readers_and_not_at_all_for_none(run, monkeypatch):
    encoded, events = [], feed.Feed(run.session.runtime)
    monkeypatch.setattr(feed, "json_line", lambda database, value: encoded.append(value["event"]) or b"line")
    with events.reader(), events.reader(run.session.id):
        run.session.emit(Notice("heard"))
    run.session.emit(Notice("unheard"))
    assert [event.text for event in encoded if isinstance(event, Notice)] == ["heard"]
