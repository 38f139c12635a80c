import pytest

from tests.support.terminal import ENTER, ESCAPE

DOWN = "\x1b[B"


@pytest.fixture
async def busy(start, client):
    run = start()
    app = await client(run, size=(80, 24))
    hold = await run.start_answer()
    await app.press(f"alpha{ENTER}beta{ENTER}gamma{ENTER}")
    return run, app, hold


async def test_every_action_works_by_keyboard_while_the_model_runs(busy):
    run, app, _ = busy
    await app.press(f"/queue{ENTER}J")
    assert [text for text, _ in run.line] == ["beta", "alpha", "gamma"]
    await app.press(f"e, edited{ENTER}p{DOWN}n")
    assert run.line == [("gamma", "queued"), ("beta", "queued"), ("alpha, edited", "paused")]
    await app.press("dh")
    await app.shows("Queue history", "gamma", "cancelled")
    await app.press("rhP")
    assert run.line == [("beta", "paused"), ("alpha, edited", "paused"), ("gamma", "paused")]
    generation = run.session.steering.generation
    await app.press("Psh")
    await app.shows(f"steeredInto {generation}", "steeredAt", "cancelled · steered")
    await app.press(ESCAPE)
    assert (run.session.steering.generation, run.line) == (
        generation,
        [("alpha, edited", "queued"), ("gamma", "queued")],
    )


async def test_a_row_being_edited_waits_for_the_editor_to_close(busy):
    run, app, hold = busy
    await app.press("\x11e discarded")
    hold.release()
    await run.idle()
    assert run.said == ["work"]
    await app.press(ESCAPE)
    await run.idle()
    assert run.said == ["work", "alpha", "beta", "gamma"]


async def test_a_refused_edit_keeps_its_text(busy):
    run, app, _ = busy
    await app.press(f"\x11e\x15/nonsense{ENTER}")
    await app.shows("There is no command /nonsense", "› /nonsense")
    assert run.line[0] == ("alpha", "queued")


async def test_the_narrow_strip_has_a_steer_now_action_on_each_row(busy):
    run, app, _ = busy
    await app.until(lambda: app.text.count("[steer now]") == 3)
    await app.click_on("[steer now]")
    await run.until(lambda: run.session.steering.pending)
    assert [text for text, _ in run.line] == ["beta", "gamma"]


async def test_a_queued_new_session_takes_the_rows_behind_it(busy, server):
    run, app, hold = busy
    await app.press(f"/new{ENTER}fresh{ENTER}")
    hold.release()
    assert (await server.request(5)).user_texts == ["fresh"]
    assert server.requests[3].user_texts == ["work", "alpha", "beta", "gamma"]
    assert app.session is not run.session
