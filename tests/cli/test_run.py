import signal
import subprocess

import pytest

from tests.support.model_server import Call, Fail, Say
from tests.support.sessions import BlockedCommand
from tests.support.terminal import AXTUI


@pytest.fixture
def run(server, project):
    def run(*arguments, stdin=""):
        command = [AXTUI, "run", "--base-url", server.url, "--model", "m", *arguments]
        return subprocess.run(command, cwd=project, input=stdin, capture_output=True, text=True)

    return run


def test_it_edits_prints_the_answer_and_can_be_continued(run, server, project):
    server.script(Say(Call("write", filePath="a.txt", content="made")), Say("All ", "done."))
    done = run("--permission-mode", "accept-edits", "make", "a file")
    assert (done.returncode, done.stdout) == (0, "All done.\n")
    assert "[write]" in done.stderr
    assert (project / "a.txt").read_text() == "made"
    assert run("--continue", stdin="/not a command").returncode == 0
    assert server.requests[-1].user_texts == ["make a file", "/not a command"]


def test_what_would_ask_is_refused_and_reported(run, server, project):
    server.script(Say(Call("bash", command="touch made # \x1b[2J")))
    done = run("work")
    assert (done.returncode, list(project.iterdir())) == (3, [])
    assert "needs approval" in done.stderr
    assert "\x1b" not in done.stderr


def test_a_provider_error_is_one_clear_line(run, server):
    server.script(Fail(400, "no such thing"))
    done = run("work")
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "no such thing" in done.stderr


def test_without_a_model_it_says_what_to_pass(project):
    done = subprocess.run([AXTUI, "run", "work"], cwd=project, capture_output=True, text=True)
    assert (done.returncode, "--model" in done.stderr) == (1, True)


def test_an_interrupt_ends_the_running_command(server, project):
    blocked = BlockedCommand(project)
    server.script(Say(Call("bash", command=blocked.command)))
    command = [AXTUI, "run", "work", "--base-url", server.url, "--model", "m", "--permission-mode", "full"]
    with subprocess.Popen(command, cwd=project, stderr=subprocess.DEVNULL) as process:
        blocked.wait_started()
        process.send_signal(signal.SIGINT)
    assert process.returncode == 130
    blocked.wait_ended()
