"""What the real process does when the world around it fails."""

import os
import resource
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from axtui.paths import data_dir
from tests.support.model_server import Call, Drop, Hold, Say
from tests.support.sessions import BlockedCommand
from tests.support.terminal import AXTUI, ENTER


def quit_cleanly(screen):
    screen.process.terminate()
    screen.exit_code()
    screen.was_restored()
    assert b"Traceback" not in screen.output


def test_a_locked_store_keeps_the_draft_and_works_again_afterwards(terminal, server):
    screen = terminal().ready()
    with closing(sqlite3.connect(data_dir() / "axtui.db", isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        screen.send("precious words" + ENTER)
        screen.shows("locked", "› precious words")
    screen.send(ENTER)
    assert server.wait(1).user_texts == ["precious words"]
    quit_cleanly(screen)


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux to limit another process's file size")
def test_a_full_disk_stops_the_turn_keeps_the_draft_and_loses_no_row(terminal, server, project):
    blocked = BlockedCommand(project)
    server.script(Say(Call("bash", command=blocked.command)))
    screen = terminal("work")
    blocked.wait_started()
    screen.send("a follow-up" + ENTER)
    screen.shows("Follow-ups 1")
    resource.prlimit(screen.process.pid, resource.RLIMIT_FSIZE, (1, 1))
    blocked.release()
    screen.shows("Cannot use the store").hides("Working").send("precious words" + ENTER)
    screen.shows("› precious words")
    quit_cleanly(screen)
    screen.shows("Your draft could not be saved", "precious words")
    terminal("--continue").shows("a follow-up", "paused", "outcome unknown")
    assert len(server.requests) == 1


@pytest.mark.parametrize("fault", ["damaged", "not a folder", "read-only"])
def test_a_store_that_cannot_be_opened_is_named(terminal, fault):
    data_dir().parent.mkdir(parents=True)
    program = [AXTUI]
    if fault == "not a folder":
        data_dir().touch()
    elif fault == "damaged":
        data_dir().mkdir()
        (data_dir() / "axtui.db").write_bytes(b"damaged " * 999)
    else:
        data_dir().mkdir(mode=0o500)
        if os.geteuid() == 0:
            if not shutil.which("setpriv"):
                pytest.skip("root needs setpriv to be bound by file modes")
            program = ["setpriv", "--bounding-set=-dac_override", AXTUI]
    screen = terminal(program=program, size=(250, 24)).shows("axtui: Cannot use", str(data_dir()))
    assert (screen.exit_code(), screen.modes) == (1, screen.modes_before)


def test_a_deleted_working_folder_is_named_and_the_session_goes_on(terminal, server, project):
    screen = terminal().ready()
    project.rmdir()
    server.script(Say(Call("bash", command="true")), Say("Still here."))
    screen.send("work" + ENTER + "a draft")
    screen.shows("Still here.", "› a draft")
    assert str(project) in dict(server.requests[1].turns)["tool"]
    quit_cleanly(screen)


@pytest.mark.parametrize("fault", [Drop(), Hold()], ids=["drops", "stalls"])
async def test_a_stream_that_fails_midway_is_an_error_that_pauses_the_queue(start, client, server, fault):
    run = start(models={"*": {"stall_timeout": 0.3}})
    app, hold = await client(run), Hold()
    server.script(Say("half an answer", hold, fault))
    await app.press(f"work{ENTER}next{ENTER}a draft")
    hold.release()
    await run.idle()
    assert (run.messages[1].stop, run.messages[-1].level) == ("error", "error")
    assert (run.line, app.draft) == ([("next", "paused")], "a draft")


def test_four_clients_share_one_new_store(server, project):
    server.script(*[lambda request: Say("done") if len(request.turns) > 20 else Say(Call("glob", pattern="*"))] * 50)
    command = [AXTUI, "run", "--base-url", server.url, "--model", "m"]
    clients = [subprocess.Popen([*command, f"client {n}"], cwd=project, stdout=-1, stderr=-1) for n in range(4)]
    outputs = [client.communicate() for client in clients]
    assert [client.returncode for client in clients] == [0] * 4, outputs
    with closing(sqlite3.connect(data_dir() / "axtui.db")) as store:
        assert store.execute("SELECT count(*) FROM messages GROUP BY session_id").fetchall() == [(22,)] * 4
