from tests.support.model_server import Call, Say
from tests.support.terminal import ENTER, ESCAPE

CLEAR_LINE, PAGE_DOWN = "\x15", "\x1b[6~"


async def test_undo_asks_about_a_commands_changes_and_returns_the_prompt(start, client, project):
    run = start()
    app = await client(run, size=(80, 24))
    await run.ask("make it", Say(Call("bash", command="touch made $'[b]\\e[8m'")), Say("All made."))
    await app.press(f"/undo{ENTER}")
    await app.shows('Undo "make it"?', "made  delete", "[b]␛[8m  delete")
    await app.press(ESCAPE)
    assert (project / "made").exists()

    await app.press(f"/undo{ENTER}{ENTER}")
    await app.shows('Undid "make it"')
    assert ("All made." in app.text, list(project.iterdir()), app.draft) == (False, [], "make it")
    await app.press(f"/redo{ENTER}")
    await app.shows("Not sent: /redo came after the prompt")
    await app.press(f"{CLEAR_LINE}/redo{ENTER}")
    await app.shows("All made.")
    assert ((project / "made").exists(), app.draft) == (True, "")


async def test_undo_keeps_a_draft_and_waits_for_rest(start, client, project):
    (project / "notes.txt").write_text("x")
    run = start(keybinds={"turn_undo": "f9"})
    app = await client(run)
    await run.session.submit("first", [str(project / "notes.txt")])
    await run.idle()
    await app.press("half typed\x1b[20~")
    assert (app.draft, app.composer.attachments) == ("first\n\nhalf typed", [str(project / "notes.txt")])

    await run.start_answer("second")
    await app.press("\x1b[20~")
    await app.shows("Let the turn finish")
    assert run.said == ["second"]


async def test_diff_scrolls(start, client):
    run = start()
    app = await client(run, size=(80, 24))
    await app.press(f"/diff{ENTER}")
    await app.shows("has changed no files")
    await run.ask("work", Say(Call("bash", command="seq 1001 1030 > long; printf '\\0' > z.bin")))
    await app.press(f"/diff{ENTER}")
    await app.shows("This session changed 2 files · +30 -0", "long  added", "1001")
    await app.press(PAGE_DOWN * 5)
    await app.shows("1030", "z.bin  added, binary")
