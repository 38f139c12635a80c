import json
import shlex
import subprocess
import sys

import pytest

from tests.support.model_server import Call, Say
from tests.support.terminal import AXTUI

MADE = shlex.join([sys.executable, "-S", "-c", "open('made.txt')"])
WRITE = Call("write", filePath="made.txt", content="made")


@pytest.fixture
def run(server, project):
    subprocess.run("git init -q && git commit -q --allow-empty -m base", shell=True, cwd=project, check=True)
    contract = {
        "task": "make a file",
        "criteria": [{"text": "made.txt exists", "checks": ["made"]}],
        "checks": {"made": {"command": MADE}},
        "budget": {"attempts": 0},
    }
    (project.parent / "contract.json").write_text(json.dumps(contract))

    def run(*arguments):
        command = [AXTUI, "run", "--base-url", server.url, "--model", "m", "--permission-mode", "accept-edits"]
        return subprocess.run([*command, *arguments], cwd=project, input="", capture_output=True, text=True)

    return run


def test_an_accepted_contract_is_success_despite_a_refused_call(run, server):
    server.script(Say(Call("bash", command="touch made.txt")), Say(WRITE), Say("Done."))
    done = run("--contract", "../contract.json", "--format", "json")
    events = [json.loads(line) for line in done.stdout.splitlines()]
    assert (done.returncode, events[-1]["part"]["verdict"]["stop_reason"]) == (0, "ACCEPTED")
    assert [event["part"]["tool"] for event in events if event["type"] == "tool_use"] == ["bash", "write"]
    assert server.requests[0].user_texts[0].startswith("make a file")


def test_saying_done_does_not_meet_a_contract(run, server):
    server.script(Say(Call("write", filePath="other.txt", content="")), Say("Done."))
    done = run("--contract", "../contract.json")
    assert (done.returncode, done.stdout, done.stderr.count("Budget exhausted: ")) == (1, "Done.\n", 1)


def test_a_refused_automatic_check_does_not_block_the_run(run, server, home):
    (home / ".config/axtui").mkdir(parents=True)
    (home / ".config/axtui/axtui.json").write_text(json.dumps({"verify": {"checks": {"made": {"command": MADE}}}}))
    server.script(Say(WRITE), Say("Done."))
    done = run("work")
    assert (done.returncode, "Unverified: " in done.stderr) == (0, True)


def test_a_contract_that_needs_an_approval_is_blocked_by_authority(run, server):
    server.script(Say(Call("bash", command="touch made.txt")), Say("I may not."))
    done = run("--contract", "../contract.json", "--format", "json")
    verdict = json.loads(done.stdout.splitlines()[-1])["part"]["verdict"]
    assert (done.returncode, verdict["stop_reason"]) == (3, "BLOCKED_BY_AUTHORITY")
    assert verdict["cause"].startswith("`touch made.txt` was not approved")


def test_a_breach_of_policy_exits_with_3_although_no_call_was_refused(run, server, project):
    (project / ".gitignore").write_text(".env\n")
    (project / ".env").write_text("TOKEN=abc\n")
    server.script(Say(Call("bash", command="cat .env"), WRITE), Say("Done."))
    done = run("--contract", "../contract.json", "--permission-mode", "full")
    assert (done.returncode, "Blocked by authority: the model read the secret .env" in done.stderr) == (3, True)
