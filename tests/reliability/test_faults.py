"""What the real process does when the world around it fails."""

import os
import re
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
    assert re.findall(b"(?s)(?:Traceback|Internal error).{,1500}", screen.output) == []


@pytest.fixture
def at_work(terminal, server, tmp_path, home):
    """A client with a finished turn. Its background job must have ended by the end of the test."""
    (home / ".config/axtui").mkdir(parents=True)
    (home / ".config/axtui/axtui.json").write_text('{"models": {"*": {"retries": 0, "stall_timeout": 1}}}')
    job = BlockedCommand(tmp_path)
    server.script(Say(Call("bash", command=job.command, background=True)), Say("It is running."))
    screen = terminal("work", size=(200, 40)).shows("It is running.").hides("Working")
    job.wait_started()
    yield screen
    job.wait_ended()


def test_a_locked_store_keeps_the_draft_and_works_again_afterwards(at_work, server):
    with closing(sqlite3.connect(data_dir() / "axtui.db", isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        at_work.send("precious words" + ENTER)
        at_work.shows("Another program holds it locked", "› precious words")
    at_work.send(ENTER)
    assert server.wait(3).user_texts == ["work", "precious words"]
    quit_cleanly(at_work)


def test_a_store_that_is_damaged_while_in_use_is_named_and_the_draft_is_printed(at_work):
    at_work.send("precious words")
    at_work.shows("› precious words")
    with closing(sqlite3.connect(path := data_dir() / "axtui.db", isolation_level=None)) as other:
        other.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        other.execute("BEGIN IMMEDIATE")
        path.write_bytes(b"damaged " * 20_000)
    at_work.send(" and more" + ENTER)
    at_work.shows("It is damaged")
    quit_cleanly(at_work)
    at_work.shows("Your draft could not be saved", "precious words and more")


def test_a_closed_terminal_keeps_the_draft(at_work, terminal):
    at_work.send("precious words")
    at_work.shows("› precious words").hang_up()
    assert at_work.exit_code() == 129
    terminal("--continue").shows("› precious words")


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux to limit another process's file size")
def test_a_full_disk_stops_the_turn_keeps_the_draft_and_loses_no_row(at_work, terminal, server, project):
    blocked, screen = BlockedCommand(project), at_work
    server.script(Say(Call("bash", command=blocked.command)))
    screen.send("go on" + ENTER)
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
    assert len(server.requests) == 3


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


def test_a_deleted_working_folder_is_named_and_the_session_goes_on(at_work, terminal, server, project):
    project.rmdir()
    server.script(Say(Call("bash", command="true"), Call("grep", pattern="a")), Say("Still here."))
    at_work.send("go on" + ENTER + "a draft")
    at_work.shows("Still here.", "› a draft")
    assert all(str(project) in text for role, text in server.requests[3].turns[-2:])
    quit_cleanly(at_work)
    project.mkdir()
    terminal("--continue").shows("Still here.", "› a draft")


def test_starting_in_a_deleted_folder_says_so(terminal):
    screen = terminal('rmdir "$PWD"; exec "$0"', AXTUI, program=("sh", "-c"), bare=True).shows("no longer exists")
    assert (screen.exit_code(), screen.modes) == (1, screen.modes_before)


def test_a_folder_whose_name_is_not_utf8_is_named(tmp_path):
    try:
        (folder := tmp_path / os.fsdecode(b"caf\xe9")).mkdir()
    except OSError:
        pytest.skip("this file system takes only UTF-8 names")
    done = subprocess.run([AXTUI, "run", "work"], cwd=folder, capture_output=True, text=True)
    assert (done.returncode, "is not valid UTF-8. Rename it." in done.stderr) == (1, True)


@pytest.mark.parametrize(("fault", "words"), [(Drop(), "connection"), (Hold(), "for 1 s")], ids=["drops", "stalls"])
def test_a_stream_that_fails_midway_is_an_error_that_pauses_the_queue(at_work, terminal, server, fault, words):
    server.script(Say("half an answer", hold := Hold(), fault))
    at_work.send(f"go on{ENTER}a follow-up{ENTER}a draft")
    at_work.shows("a follow-up", "› a draft")
    hold.release()
    at_work.shows("half an answer", words, "paused", "› a draft")
    quit_cleanly(at_work)
    terminal("--continue").shows("half an answer", "a follow-up", "paused", "› a draft")
    assert len(server.requests) == 3


def test_four_clients_share_one_new_store(server, project):
    server.script(*[lambda request: Say("done") if len(request.turns) > 20 else Say(Call("glob", pattern="*"))] * 50)
    command = [AXTUI, "run", "--base-url", server.url, "--model", "m"]
    clients = [subprocess.Popen([*command, f"client {n}"], cwd=project, stdout=-1, stderr=-1) for n in range(4)]
    outputs = [client.communicate() for client in clients]
    assert [client.returncode for client in clients] == [0] * 4, outputs
    with closing(sqlite3.connect(data_dir() / "axtui.db")) as store:
        assert store.execute("SELECT count(*) FROM messages GROUP BY session_id").fetchall() == [(22,)] * 4


def test_four_screens_keep_their_own_queues_and_drafts(terminal, server):
    server.script(*[Say("thinking", Hold()) for _ in range(4)])
    screens = [terminal(f"work {number}") for number in range(4)]
    for number, screen in enumerate(screens):
        screen.ready().send(f"row {number}{ENTER}draft {number}")
    for number, screen in enumerate(screens):
        quit_cleanly(screen.shows(f"› draft {number}"))
    for number, screen in enumerate(screens):
        session = re.search(r"--resume (\w+)", screen.shows("--resume").screen)[1]
        terminal("--resume", session).shows(f"work {number}", f"row {number}", f"› draft {number}")
