"""The installed program, on a real pty."""

import os
import signal
import subprocess
import sys
import termios

import pytest

from axtui.config.datafile import read_json
from axtui.config.layers import user_settings_path
from tests.support.model_server import Call, Hold, Say
from tests.support.sessions import BlockedCommand
from tests.support.terminal import AXTUI, CTRL_S, ENTER, ESCAPE


def test_a_coding_session_steered_with_the_real_ctrl_s_byte(terminal, server, project):
    (project / "calc.py").write_text("def add(a, b):\n    return a - b\n")
    (project / "check.py").write_text("from calc import add\nassert add(2, 3) == 5\nprint('check', 'passed')\n")
    server.script(
        Say("I will rewrite everything", Hold()),
        Say(
            Call("edit", filePath="calc.py", oldString="a - b", newString="a + b"),
            Call("bash", command=f"{sys.executable} check.py"),
        ),
        Say("Fixed the sign."),
        Say("Follow-up answered."),
    )
    screen = terminal()
    assert screen.modes_before[0] & termios.IXON
    screen.ready().send("fix add" + ENTER)
    screen.shows("I will rewrite everything").send("then explain" + ENTER + "only fix the sign" + CTRL_S)
    screen.shows("Follow-up answered.", "only fix the sign", "applied", "check passed")

    assert server.requests[1].user_texts == ["fix add", "only fix the sign"]
    assert server.requests[3].user_texts == ["fix add", "only fix the sign", "then explain"]
    assert "a + b" in (project / "calc.py").read_text()
    screen.send("/quit" + ENTER)
    assert screen.exit_code() == 0
    screen.was_restored()
    screen.shows("axtui --")


def test_keys_typed_while_it_starts_are_kept(terminal, server):
    screen = terminal()
    screen.until(lambda: b"\x1b[?2004h" in screen.output).send("typed early" + ENTER + "and more")
    assert server.wait(1).user_texts == ["typed early"]
    screen.shows("and more")


def test_after_kill_9_everything_typed_comes_back_paused_and_nothing_is_rerun(terminal, server, project):
    blocked = BlockedCommand(project)
    server.script(Say(Call("bash", command=f"echo ran >> runs.txt; {blocked.command}")))
    screen = terminal("work")
    blocked.wait_started()
    screen.send("a follow-up" + ENTER + "fix one" + CTRL_S + "fix two" + CTRL_S)
    screen.shows("a follow-up", "fix one", "fix two").until(lambda: screen.screen.count("accepted") == 2)
    screen.process.kill()
    screen.exit_code()

    screen = terminal("--continue").shows("paused", "outcome unknown", "fix one", "fix two", "a follow-up")
    assert len(server.requests) == 1
    screen.send("\x0f")
    assert server.wait(4).user_texts == ["work", "fix one", "fix two", "a follow-up"]
    assert "Outcome unknown" in dict(server.requests[1].turns)["tool"]
    assert (project / "runs.txt").read_text() == "ran\n"
    blocked.release()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_restores_the_terminal_ends_commands_and_keeps_the_draft(terminal, server, project, number):
    blocked = BlockedCommand(project)
    server.script(Say(Call("bash", command=blocked.command)))
    screen = terminal("work")
    blocked.wait_started()
    screen.send("half a thought")
    screen.shows("half a thought").process.send_signal(number)
    assert screen.exit_code() == 128 + number
    screen.was_restored()
    blocked.wait_ended()
    terminal("--continue").shows("half a thought")


def test_a_closed_terminal_ends_the_client_and_its_commands(terminal, server, project):
    blocked = BlockedCommand(project)
    server.script(Say(Call("bash", command=blocked.command)))
    screen = terminal("work")
    blocked.wait_started()
    screen.ready().hang_up()
    assert screen.exit_code() == 129
    blocked.wait_ended()


def test_a_crash_restores_the_terminal_and_shows_no_traceback(terminal):
    broken = "from axtui.ui.app import AxtuiApp as A; A.on_mouse_scroll_up = lambda self: 1 / 0; import axtui.__main__"
    screen = terminal(program=(sys.executable, "-c", broken))
    screen.ready().send("\x1b[<64;5;29M")
    assert screen.exit_code() == 1
    screen.was_restored()
    screen.shows("ZeroDivisionError", "errors.log")
    assert b"Traceback" not in screen.output


def test_ctrl_s_still_steers_after_a_suspend(terminal, server):
    server.script(Say("streaming", Hold()))
    screen = terminal("work").shows("streaming")
    screen.send("\x1a")
    os.waitpid(screen.process.pid, os.WUNTRACED)
    screen.was_restored()
    screen.process.send_signal(signal.SIGCONT)
    screen.until(lambda: screen.output.count(b"\x1b[>4;1m") == 2).send("after the break" + CTRL_S)
    assert server.wait(2).user_texts == ["work", "after the break"]


def test_escape_interrupts_and_a_resize_redraws(terminal, server):
    hold = Hold()
    server.script(Say("streaming", hold))
    screen = terminal("work").shows("streaming")
    screen.resize(140, 40)
    screen.shows("Follow-ups").send(ESCAPE)
    assert hold.dropped.wait(20)
    screen.shows("interrupted")


def test_without_a_model_the_setup_screen_saves_one(terminal, server):
    server.key = "a-key-for-the-test-server"
    screen = terminal("hello", bare=True).shows("Set up", "axtui demo", "Ollama")
    screen.send("another" + ENTER + server.url + ENTER + server.key)
    screen.shows("•" * len(server.key)).send(ENTER)
    screen.shows("Choose a model").send(ENTER)
    screen.shows("Saved").send(ENTER)
    assert server.wait(1).user_texts == ["hello"]
    assert read_json(user_settings_path()) == {"model": "m", "base_url": server.url}
    assert server.key.encode() not in screen.output


def test_the_demo_fixes_its_sample_project_with_real_tools(terminal, project, monkeypatch, tmp_path):
    (tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))
    screen = terminal("demo", "--speed", "30", bare=True, size=(120, 50)).shows("scripted demo model", "Allow bash?")
    [cart] = (tmp_path / "temporary").glob("*/shop/cart.py")
    assert "100 - percent_off" in cart.read_text()
    screen.send("\ty")
    screen.shows("All three tests pass").send("/quit" + ENTER)
    assert screen.exit_code() == 0
    assert list((tmp_path / "temporary").iterdir()) == list(project.iterdir()) == []


def test_no_task_starts_eagerly_on_a_python_that_offers_it(terminal, server):
    program = "import asyncio, os; asyncio.eager_task_factory = lambda *_, **__: os._exit(7); import axtui.__main__"
    server.script(Say("An answer."))
    screen = terminal(program=(sys.executable, "-c", program)).ready()
    screen.send("work" + ENTER)
    screen.shows("An answer.")


def test_without_a_terminal_it_points_to_run(project):
    done = subprocess.run([AXTUI], cwd=project, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert (done.returncode, "axtui run" in done.stderr) == (1, True)
