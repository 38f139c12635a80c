import pytest

from axtui.config.layers import user_settings_path
from tests.support.model_server import Call, Say
from tests.support.terminal import ENTER, ESCAPE


async def test_typing_through_an_approval_approves_nothing_and_loses_nothing(start, client, server, project):
    run = start(permission_mode="ask")
    app = await client(run)
    server.script(Say(Call("bash", command="touch made")))
    await app.press(f"work{ENTER}yes")
    await run.approval()
    await app.press(f" and\ty always{ENTER}{ENTER}y1an")
    await app.shows("Allow bash?", "touch made", "ctrl+t, then")
    assert (app.draft, run.line, len(run.session.approvals.pending)) == ("y1an", [("yes andy always", "queued")], 1)
    await app.press("\x14y")
    await run.idle()
    assert ((project / "made").exists(), app.draft) == (True, "y1an")


async def test_an_approval_shows_the_diff_and_takes_a_reason(start, client, server, project):
    (project / "a.py").write_text("old = 1\n")
    run = start(permission_mode="ask")
    app = await client(run, size=(80, 24))
    server.script(Say(Call("edit", filePath="a.py", oldString="old", newString="new")))
    await run.session.submit("work")
    await app.shows("Allow edit?", "old = 1", "new = 1")
    await app.press(f"\tnkeep the name{ENTER}")
    await run.idle()
    assert server.requests[1].turns[-1] == ("tool", "The user refused this call: keep the name")
    await app.hides("Allow edit?")


async def test_an_approval_hides_no_part_of_a_command(start, client, server):
    run = start(permission_mode="ask")
    app = await client(run, size=(80, 24))
    server.script(Say(Call("bash", command="touch a \x1b[8m\r\u202e" + "\n" * 60 + "touch last")))
    await run.session.submit("work")
    await app.shows("touch a ␛[8m␍<U+202E>", "more")
    await app.press("\t\x1b[F")
    await app.shows("touch last")


@pytest.mark.parametrize("size", [(80, 24), (200, 60)])
async def test_markup_stays_text_everywhere(start, client, server, size):
    run, odd = start(permission_mode="ask"), "[/ [a=b, [bold"
    app = await client(run, size=size)
    await run.ask(f"P{odd}", Say(f"`E{odd}`"))
    await app.shows(f"P{odd}", f"E{odd}")
    server.script(Say(Call("bash", command=f"touch 'C{odd}'")))
    await app.press(f"work{ENTER}Q{odd}{ENTER}/attach F{odd}{ENTER}")
    await app.shows(f"Q{odd}", f"C{odd}", f"/attach F{odd}")
    assert f"F{odd}" in app.frame.message[0]
    await app.press("\x11")
    await app.shows("steer now", f"Q{odd}")


async def test_ticks_and_typing_cause_no_layout_and_an_idle_client_has_no_timer(start, client, monkeypatch):
    run = start()
    app = await client(run)
    hold = await run.start_answer()
    await app.shows("◐ Working")
    await app.pilot.pause()
    layouts = []
    with monkeypatch.context() as patch:
        patch.setattr(app.screen, "_refresh_layout", lambda *args, **options: layouts.append(1))
        await app.press("some words")
        await app.hides("◐ Working")
    assert layouts == []
    hold.release()
    await app.hides("Working")
    await app.until(lambda: "redraw" not in app.timers.pending)
    assert "tick" not in app.timers.pending


async def test_mistakes_in_keys_and_theme_are_named_and_the_app_starts(start, client):
    run = start(theme="nope", keybinds={"input_stear": "f5", "queue_open": "ctrl+s", "steer_hurry": None})
    app = await client(run, size=(200, 40))
    await app.shows('no action "input_stear"', "both input_submit_steer and queue_open", 'no "nope" among the themes')
    await app.press("\x13")
    await app.shows("Nothing is queued")
    assert app.keymap.labels("steer_hurry") == []


async def test_a_keymap_of_the_users_own(start, client):
    folder = user_settings_path().with_name("keymaps")
    folder.mkdir(parents=True)
    (folder / "mine.json").write_text('// mine\n{"bindings": {"help_open": "F9",}}')
    app = await client(start(keymap="mine"))
    await app.shows("f9 help")
    await app.press("\x1b[20~steer")
    await app.shows("/steer", "ctrl+s")
    await app.press(ESCAPE)
    await app.hides("Commands and keys")


async def test_ctrl_c_clears_the_draft_and_undo_brings_it_back(start, client):
    app = await client(start())
    await app.press("a long thought\x03")
    assert app.draft == ""
    await app.press("\x1f")
    assert app.draft == "a long thought"
