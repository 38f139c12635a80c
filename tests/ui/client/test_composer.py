import base64
import subprocess

import pytest

from axtui.messages import Image
from axtui.ui.editing.field import Field
from axtui.ui.fuzzy import PathIndex
from tests.support.model_server import Hold, Say
from tests.support.terminal import CTRL_S, ENTER, ESCAPE

UP, DOWN = "\x1b[A", "\x1b[B"
PNG = base64.b64decode("iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg==")


async def test_history_steps_back_across_sessions_and_never_replaces_typing(start, client):
    run = start()
    app = await client(run)
    for text in "one", "two", "/new":
        await app.press(text + ENTER)
        await run.idle()
    await app.press(UP * 5)
    assert app.draft == "one"
    await app.press(DOWN)
    assert app.draft == "two"
    await app.press(DOWN * 2 + "typed" + UP)
    assert app.draft == "typed"
    await app.press(f"\x15\x12on{ENTER}")
    assert app.draft == "one"


async def test_slash_completion_describes_and_completes(start, client):
    app = await client(start())
    await app.press("/att")
    await app.shows("/attach PATH", "Attach a file")
    await app.press(ENTER)
    assert app.draft == "/attach "
    await app.press(f"\x15/them{ENTER}")
    await app.shows("high-contrast")


async def test_a_mention_completes_is_read_when_the_turn_starts_and_stays_steerable(start, client, server, project):
    (project / "src").mkdir()
    (project / "src/token bucket.py").write_text("first version")
    (project / ".gitignore").write_text("ignored*\n")
    (project / "ignored_tkb.py").touch()
    (project / ".env").write_text("private")
    run = start(permission_mode="ask")
    app = await client(run)
    hold = await run.start_answer()
    await app.press(f"see @tkb\tand @.env, @nobody{ENTER}")
    assert run.line == [('see @"src/token bucket.py" and @.env, @nobody', "queued")]
    assert len(run.session.steering.prefix().rows) == 1
    (project / "src/token bucket.py").write_text("second version")
    hold.release()
    await run.idle()
    assert b"second version" in server.requests[-1].raw
    assert b"private" not in server.requests[-1].raw


async def test_paths_rank_by_name_then_path_then_scattered_letters():
    index = PathIndex(["c/a/r/t.py", "cart/view.py", "lib/deep/Cart.py", "x.py", *(f"pad/{n}" for n in range(9000))])
    assert await index.find("cart", 9) == ["lib/deep/Cart.py", "cart/view.py", "c/a/r/t.py"]
    assert await index.find("", 2) == ["x.py", "pad/0"]
    assert await index.find("[^]\\", 2) == []


async def test_a_dropped_image_is_attached_and_another_path_stays_text(start, client, tmp_path):
    (tmp_path / "my shot.png").write_bytes(PNG)
    run = start()
    app = await client(run)
    await app.press(f"\x1b[200~'{tmp_path}/my shot.png' \x1b[201~\x1b[200~missing.png\x1b[201~{ENTER}")
    await run.idle()
    assert (run.said, type(run.messages[0].parts[1])) == (["missing.png"], Image)


async def test_the_composer_grows_with_its_text(start, client):
    app = await client(start())
    await app.press("漢字 e\u0301\nsecond\x1b[13;2uthird")
    await app.shows("› 漢字 e\u0301", "  second", "  third")


@pytest.mark.parametrize(
    ("keys", "result"),
    [
        ("0dw", "two three\nfour"),
        ("0wcwX", "one X three\nfour"),
        ("0d2w", "three\nfour"),
        ("0wD", "one \nfour"),
        ("ddp", "four\none two three"),
        ("jdd", "one two three"),
        ("0fhciwY", "one two Y\nfour"),
        ("03x", " two three\nfour"),
        ("0dtwu", "one two three\nfour"),
        ("0rOA!", "One two three!\nfour"),
        ("GoZ", "one two three\nfour\nZ"),
        ("$bdb", "one three\nfour"),
        ("0yeP", "oneone two three\nfour"),
    ],
)
def test_vim_commands(keys, result):
    field = Field("one two three\nfour")
    field.cursor, field.normal_mode = 4, True
    for key in keys:
        (field.vim.press if field.normal_mode else field.insert)(key)
    assert field.text == result


async def test_the_vim_keymap_is_modal_and_moves_lists_with_j_and_k(start, client):
    run = start(keymap="vim")
    app = await client(run)
    await run.start_answer()
    await app.press(f"first{ENTER}second{ENTER}wrong text")
    await app.press(ESCAPE)
    await app.press("0cwright")
    assert (app.draft, run.session.busy) == ("right text", True)
    await app.press("\x11jdk")
    assert run.line == [("first", "queued")]
    await app.press(ESCAPE * 3)
    assert not run.session.busy


def test_the_external_editor_edits_the_draft_while_the_model_goes_on(terminal, server, tmp_path):
    server.script(Say("streaming", Hold()))
    editor = tmp_path / "editor"
    editor.write_text('#!/bin/sh\nprintf "EDITOR READY"; read more; echo " $more" >> "$1"\n')
    editor.chmod(0o755)
    screen = terminal("work", environment={"VISUAL": str(editor)}).shows("streaming")
    screen.send("from the composer\x18")
    screen.shows("EDITOR READY").send("and the editor\n")
    screen.shows("from the composer and the editor", "streaming").send(CTRL_S)
    assert server.wait(2).user_texts[-1] == "from the composer and the editor"


async def test_the_status_line_names_the_branch(start, client, project):
    subprocess.run(["git", "init", "-qb", "a-branch"], cwd=project, check=True)
    await (await client(start())).shows("on a-branch")
