import base64

from axtui.config.datafile import read_json
from axtui.config.layers import user_settings_path
from axtui.messages import Message, Text
from axtui.store.message_log import PAGE, MessageLog
from axtui.ui.dialogs.search import SearchDialog
from axtui.ui.theme import load_theme
from tests.support.model_server import Call, Say
from tests.support.terminal import ENTER, ESCAPE

LONG = "".join(f"Paragraph {number}.\n\n" for number in range(60))


async def test_search_and_jumps_leave_the_end_and_one_key_returns(start, client):
    run = start()
    app = await client(run)
    await run.ask("a needle here", Say(LONG))
    await run.ask("another needle", Say(LONG + "The end."))
    await app.press(f"/search needle{ENTER}")
    await app.shows("another needle", "2 of 2")
    await app.press(ENTER)
    await app.shows("a needle here", "1 of 2")
    await app.press(ESCAPE)
    await app.press("\x1bn")
    await app.shows("another needle", "ctrl+l returns")
    await app.press("\x0c")
    await app.shows("The end.")


async def test_keys_are_answered_while_a_search_reads_a_long_session(start, client, monkeypatch):
    run, pages, read_page = start(), [], MessageLog.page
    for number in range(20 * PAGE):
        run.session.history.append(Message("user", [Text(f"needle {number} here")]))
    monkeypatch.setattr(MessageLog, "page", lambda log, before: pages.append(before) or read_page(log, before))
    app = await client(run)
    app.open(SearchDialog(app, "needle 7"))
    assert (len(pages), app.dialog.note()) == (2, "searching")
    await app.press(" here")
    await app.shows("needle 7 here", "1 of 1 ")


async def test_a_theme_previews_live_and_is_remembered_only_when_chosen(start, client):
    app = await client(start())
    await app.press(f"/theme{ENTER}light")
    assert app.palette.theme == load_theme("light")
    await app.press(ESCAPE)
    assert (app.palette.theme, user_settings_path().exists()) == (load_theme("dark"), False)
    await app.press(f"/theme{ENTER}paper{ENTER}")
    assert (app.palette.theme, read_json(user_settings_path())) == (load_theme("paper"), {"theme": "paper"})


async def test_the_sidebar_toggles_to_a_strip_and_one_key_cycles_the_mode(start, client):
    run = start(permission_mode="ask")
    app = await client(run)
    await app.shows("Follow-ups")
    await app.press("\x1bOQ")
    await app.hides("Follow-ups")
    modes = []
    for _ in range(3):
        await app.press("\x1b[Z")
        modes.append(run.session.policy.mode)
    assert modes == ["accept-edits", "plan", "ask"]


def test_copies_are_exact_and_the_title_and_bell_say_when_to_look(terminal, server):
    code = "\tif x:  # " + "a long line " * 20 + "\n\t\treturn"
    answer = f"Here:\n\n```python\n{code}\n```\n"
    server.script(Say(Call("bash", command="touch made")), Say(answer))
    screen = terminal("work", "--permission-mode", "ask", size=(80, 24), environment={"SSH_CONNECTION": "test"})
    screen.until(lambda: "]2;needs you · project · axtui\x1b\\\a".encode() in screen.output).send("\ty")
    screen.until(lambda: "]2;done · project · axtui\x1b\\\a".encode() in screen.output)
    for keys, source in ("\x1bc", answer), (f"\x1bk{ENTER}", code):
        screen.send(keys)
        sequence = b"\x1b]52;c;" + base64.b64encode(source.encode()) + b"\a"
        screen.until(lambda sequence=sequence: sequence in screen.output, "the copy")
    screen.shows("Sent 2 lines to your terminal")


def test_the_mouse_and_the_kitty_protocol_can_be_switched_off(terminal):
    user_settings_path().parent.mkdir(parents=True)
    user_settings_path().write_text('{"mouse": false, "kitty_keyboard": false}')
    output = terminal(environment={"NO_COLOR": "1"}).ready().output
    assert not any(sequence in output for sequence in (b"\x1b[?1000h", b"\x1b[>25u", b"38;2;", b"48;2;"))
