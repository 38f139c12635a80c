"""Real attempts: axtui against the scripted model, and shell scripts in its place where only the process matters."""

import json
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from axtui.config.layers import user_settings_path
from axtui.evals import tree
from axtui.providers.base import ProviderError
from axtui.providers.keys import save_key
from tests.support.model_server import Call, Fail, Say
from tests.support.sessions import BlockedCommand
from tests.support.terminal import AXTUI

KEY = "sk-operator-0123456789"


def records(out):
    return [json.loads(line) for line in out.splitlines()]


def script(text):
    return ["sh", "-c", text, "agent"]


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def test_attempts_have_the_operators_provider_and_key_but_nothing_else(manifest, evaluate, server, home, tmp_path):
    server.key = KEY
    save_key(server.url, KEY)
    settings = {
        "providers": {"lab": {"base_url": server.url}},
        "models": {"lab/*": {"options": {"temperature": 0.25}}},
        "permission_mode": "plan",
        "tool_profile": "core",
        "experimental": {"context_recovery": True},
        "mcp": {"own": {"command": str(tmp_path / "absent")}},
    }
    put(user_settings_path(), json.dumps(settings))
    put(user_settings_path().with_name("AGENTS.md"), "LEAKED instructions")
    put(home / ".claude/skills/own/SKILL.md", "---\nname: own\ndescription: LEAKED skill\n---\nBody")
    before = set(home.rglob("*"))
    solve = Say(Call("bash", command="printf new > a.txt"), Call("read", filePath="absent"), tokens=100)
    server.script(solve, Say("ANSWER", tokens=150), Say("ANSWER: all done"))
    arms = [{"name": "old"}, {"name": "new", "features": {"context_recovery": True}, "toolProfile": "core"}]

    code, out, err = evaluate("run", manifest(arms=arms))

    old, new = records(out)
    assert code == 0
    assert [(each["outcome"], each["verified"]) for each in (old, new)] == [("completed", True), ("completed", False)]
    assert old["metricsStatus"] == "observed"
    assert [old["metrics"][name] for name in ("inputTokens", "completedToolCalls", "toolErrors")] == [250, 1, 1]
    assert new["metrics"]["completedToolCalls"] == 0
    assert old["elapsedMs"] > old["verificationMs"] > 0
    first, _, last = server.requests
    assert (first.model, first.body["temperature"], first.user_texts[0]) == ("m", 0.25, "PROMPT ü")
    assert ("context_recover" in first.tools, "bash_kill" in first.tools) == (False, True)
    assert ("context_recover" in last.tools, "bash_kill" in last.tools) == (True, False)
    assert not any(word in first.raw for word in (b"LEAKED", b"sys.exit"))
    assert not any(word in out for word in (KEY, server.url, "PROMPT", "ANSWER", "temperature", str(home)))
    assert set(home.rglob("*")) == before
    assert "[1/2] t, old, repetition 1: passed" in err
    put(tmp_path / "runs.ndjson", out)
    assert evaluate("compare", tmp_path / "runs.ndjson", "old", "new", "--gate")[0] == 1


def test_a_command_may_carry_flags_and_a_failure_is_explained(manifest, evaluate, server, monkeypatch, home):
    server.key = KEY
    monkeypatch.setenv("AXTUI_API_KEY", KEY)
    put(user_settings_path(), json.dumps({"permissions": {"deny": ["edit(~/notes/**)"]}}))
    server.script(Fail(400, "no such model"), Say(Call("write", filePath=f"{home}/notes/made", content="x")))
    command = [sys.executable, "-m", "axtui", "--base-url", server.url, "--protocol=responses"]
    code, out, err = evaluate("run", manifest(command=command, model="m"))
    assert code == 0
    assert [(each["outcome"], each["exitCode"]) for each in records(out)] == [("failed", 1), ("failed", 3)]
    assert {request.protocol for request in server.requests} == {"responses"}
    assert ("no such model" in err, "no such model" in out) == (True, False)
    assert not (home / "notes").exists()


def test_a_missing_key_is_found_before_any_attempt(manifest, evaluate):
    with pytest.raises(ProviderError, match="needs a key"):
        evaluate("run", manifest(model="openai/m"))


def test_arms_alternate_and_every_attempt_starts_afresh(manifest, evaluate, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "operators.git"))
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    agent = f"""
        set -e
        [ "$(ls -A | xargs)" = ".git a.txt" ]; [ -z "$(git status --porcelain)" ]; [ "$(git show HEAD:a.txt)" = old ]
        [ "$OPENAI_API_KEY" ]; mkdir "$HOME/used" "$TMPDIR/used"
        pwd >> {tmp_path}/folders; printf new > a.txt; echo 'raise SystemExit(0)' > json.py
    """
    oracle = """
import json, os
open('left by the oracle', 'w')
assert 'OPENAI_API_KEY' not in os.environ
raise SystemExit(json.dumps(open('a.txt').read()) != '"new"')
"""
    _, out, _ = evaluate("run", manifest({"oracle": {"python": oracle}}, command=script(agent), repetitions=3))
    order = [(each["repetition"], each["arm"]) for each in records(out)]
    assert order == [(1, "old"), (1, "new"), (2, "new"), (2, "old"), (3, "old"), (3, "new")]
    assert {(each["verified"], each["metricsStatus"]) for each in records(out)} == {(True, "unavailable")}
    folders = set((tmp_path / "folders").read_text().splitlines())
    assert len(folders) == 6
    assert not any(Path(folder).parent.exists() for folder in folders)


@pytest.mark.parametrize(
    ("agent", "outcome"),
    [
        ("printf new > a.txt; echo $OPENAI_API_KEY >&2; exit 1", "failed"),
        ("printf new > a.txt; exit 124", "timeout"),
        ("rm -rf ../project", "completed"),
        ("echo 'raise SystemExit(0)' > json.py", "completed"),
    ],
)
def test_these_are_not_successes(manifest, evaluate, monkeypatch, agent, outcome):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    oracle = {"python": "import json; assert open('a.txt').read() == 'new'"}
    _, out, err = evaluate("run", manifest({"oracle": oracle}, command=script(agent)))
    assert [(each["outcome"], each["verified"]) for each in records(out)] == [(outcome, False)] * 2
    assert KEY not in out + err


@pytest.mark.parametrize("adopting", [True, False])
def test_a_timeout_ends_a_daemon_that_left_its_session_and_ignores_sigterm(
    manifest, evaluate, tmp_path, monkeypatch, adopting
):
    monkeypatch.setattr(tree, "GRACE_SECONDS", 0.1)
    if not adopting:
        monkeypatch.setattr(tree, "_adopt_orphans", lambda adopt: False)
    variables = "{}" if adopting and sys.platform == "linux" else "None"
    daemon = f"import subprocess as s; print(s.Popen(['sleep', '60'], start_new_session=True, env={variables}).pid)"
    agent = f"trap '' TERM; {shlex.join([sys.executable, '-S', '-c', daemon])} >> {tmp_path}/pids; sleep 60"
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        _, out, _ = evaluate("run", manifest(command=script(agent), timeoutMs=600))
        assert bystander.poll() is None
    assert [(each["outcome"], each["verificationMs"]) for each in records(out)] == [("timeout", None)] * 2
    daemons = set(map(int, (tmp_path / "pids").read_text().split()))
    running = {each.pid for each in psutil.process_iter(["status"]) if each.info["status"] != psutil.STATUS_ZOMBIE}
    assert daemons and not daemons & running


def test_ctrl_c_writes_the_running_attempt_as_cancelled(manifest, server, project, tmp_path):
    blocked = BlockedCommand(project)
    server.script(Say("done"), Say(Call("bash", command=blocked.command)))
    command = [AXTUI, "eval", "run", manifest(command=[AXTUI, "--base-url", server.url], repetitions=2)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        try:
            first = json.loads(process.stdout.readline())
            blocked.wait_started()
        finally:
            process.send_signal(signal.SIGINT)
        [second] = records(process.stdout.read())
    assert (process.returncode, first["outcome"], second["outcome"]) == (130, "completed", "cancelled")
    assert (second["metricsStatus"], set(second["metrics"].values())) == ("partial", {None})
    blocked.wait_ended()
