from axtui.ui import steer_key
from tests.support.model_server import Call, Say
from tests.support.sessions import BlockedCommand, Guard
from tests.support.terminal import CTRL_S, ENTER, ESCAPE

WAIT_FOR_STEP = {"steering": {"cut_stream": False}}


async def test_idle_it_sends_a_draft_and_does_nothing_without_one(start, client, server):
    run = start()
    await run.start_answer()
    await run.session.submit("paused row")
    await run.session.interrupt()
    app = await client(run)
    await app.press(CTRL_S)
    assert (run.session.busy, run.line) == (False, [("paused row", "paused")])
    await app.press("hello" + CTRL_S)
    await run.idle()
    assert (run.said, app.draft) == (["work", "hello"], "")


async def test_a_burst_of_keys_is_split_exactly_where_the_user_split_it(start, client, server):
    run = start(**WAIT_FOR_STEP)
    app = await client(run)
    hold = await run.start_answer()
    await app.press(f"one{CTRL_S}two{ENTER}three{CTRL_S}four{ENTER}five")
    await app.shows("the answer to finish", "accepted")
    hold.release()
    await run.idle()
    assert (run.said, app.draft) == (["work", "one", "three", "two", "four"], "five")


async def test_with_no_draft_it_promotes_the_prefix_and_the_sidebar_says_so_first(start, client, server):
    run = start()
    app = await client(run)
    hold = await run.start_answer()
    await app.press(f"one{ENTER}two{ENTER}!true{ENTER}behind{ENTER}")
    await app.shows(
        "Follow-ups 4", "ctrl+s steers 2 follow-ups", "▶ 1 one", "▶ 2 two", "a shell line", "waits behind 3"
    )
    await app.press(CTRL_S)
    await app.shows("ctrl+s hurries the correction", "The next one is a shell line")
    assert [text for text, _ in run.line] == ["!true", "behind"]
    assert not hold.dropped.is_set()
    await app.press(CTRL_S)
    assert (await server.request(2)).user_texts == ["work", "one", "two"]


async def test_a_second_press_hurries_and_never_promotes(start, client, server, project, monkeypatch):
    monkeypatch.setattr(steer_key, "SECOND_PRESS_SECONDS", 1000)
    run, blocked = start(), BlockedCommand(project)
    app = await client(run)
    server.script(Say(Call("bash", command=blocked.command)))
    await app.press("work" + ENTER)
    await blocked.started()
    await app.press(f"queued{ENTER}urgent{CTRL_S}")
    await app.shows("bash to finish", "ctrl+s hurries")
    await app.press(CTRL_S + CTRL_S)
    await run.idle()
    assert [request.user_texts[-1] for request in server.requests] == ["work", "urgent", "queued"]
    assert blocked.alive


async def test_once_that_second_has_passed_it_promotes(start, client):
    run = start(**WAIT_FOR_STEP)
    app = await client(run)
    await run.start_answer()
    await app.press(f"queued{ENTER}typed{CTRL_S}")
    app.steer_key.draft_steered_at -= 1
    await app.press(CTRL_S)
    assert (run.session.steering.pending, run.line) == (2, [])


async def test_a_draft_that_cannot_be_steered_is_kept_with_the_reason(start, client, project):
    (project / "a.txt").write_text("words")
    run = start(Guard)
    app = await client(run)
    await run.start_answer()
    for draft, reason in ("!ls", "steer a shell line"), ("forbidden", "not that word"):
        await app.press(draft + CTRL_S)
        await app.shows(reason)
        assert app.draft == draft
        await app.press("\x15")
    await app.press(f"/attach a.txt{ENTER}see this{CTRL_S}")
    await app.shows("The draft is kept", "attached: a.txt")
    await app.press(ENTER)
    assert run.session.queue.rows.line()[0].payload.attachments == [str(project / "a.txt")]
    assert run.session.steering.pending == 0


async def test_steering_by_command_by_another_key_and_hurrying_by_its_own(start, client, server):
    run = start(keybinds={"input_submit_steer": "ctrl+]"}, **WAIT_FOR_STEP)
    app = await client(run)
    await run.start_answer()
    await app.press(f"/steer by command{ENTER}by key{CTRL_S}")
    await app.shows("ctrl+] steers the draft")
    await app.press("\x1d\x07")
    assert (await server.request(2)).user_texts == ["work", "by command", "by key"]


async def test_escape_leaves_the_draft_and_every_row_apart_and_one_key_resumes(start, client):
    run = start()
    app = await client(run)
    await run.start_answer()
    await app.press(f"one{ENTER}two{ENTER}half typed{ESCAPE}")
    await app.shows("Follow-ups 2 · paused", "ctrl+o resumes")
    assert (run.session.busy, app.draft, run.line) == (False, "half typed", [("one", "paused"), ("two", "paused")])
    await app.press("\x0f")
    await run.idle()
    assert (run.said, app.draft) == (["work", "one", "two"], "half typed")


async def test_a_large_paste_reaches_the_model_whole_by_every_route(start, client, server):
    run = start(**WAIT_FOR_STEP)
    app = await client(run)
    text = "".join(f"line {number}\u2028\tx\n" for number in range(500))
    paste = "\x1b[200~" + text.replace("\n", "\r\n") + "\x1b[201~"
    hold = await run.start_answer()
    await app.press(paste)
    await app.shows("[pasted 500 lines]")
    assert run.line == []
    await app.press(f"{CTRL_S}{paste}{ENTER}\x11e!{ENTER}{ESCAPE}")
    hold.release()
    await run.idle()
    await app.press(paste + ENTER)
    await run.idle()
    assert server.requests[-1].user_texts == ["work", text, text + "!", text]
