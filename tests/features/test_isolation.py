import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from axtui.config.layers import project_settings_path, user_settings_path
from axtui.config.settings import Experiments
from axtui.providers.keys import keys_file, save_key
from tests.support.model_server import Call, Say
from tests.support.sessions import BlockedCommand


def _works():
    return (
        shutil.which("bwrap") and not subprocess.run(["bwrap", "--unshare-all", "--bind", "/", "/", "true"]).returncode
    )


needs_bubblewrap = pytest.mark.skipif(not _works(), reason="bubblewrap is absent, or cannot make namespaces here")


@pytest.fixture
def outside():
    """A folder of the test's own that the sandbox can see, as it cannot see /tmp."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        yield Path(folder).resolve()


async def shell(run, *commands):
    await run.ask("work", Say(*(Call("bash", command=command) for command in commands)))
    return run.results[-len(commands) :]


async def succeed(run, *commands):
    return [result.status == "ok" for result in await shell(run, *commands)]


@needs_bubblewrap
@pytest.mark.parametrize(
    ("mode", "inside", "elsewhere"),
    [("none", True, True), ("workspace-write", True, False), ("read-only", False, False)],
)
async def test_where_a_command_can_write(start, project, outside, server, mode, inside, elsewhere):
    (outside / "known").write_text("readable")
    (project / "link").symlink_to(outside)
    run = start(isolation=mode, experimental=dict.fromkeys(vars(Experiments()), True))
    *_, read = await shell(run, "touch new", f"touch {outside}/new", "touch link/linked", f"cat {outside}/known")
    made = [path.exists() for path in (project / "new", outside / "new", outside / "linked")]
    assert (made, read.output) == ([inside, elsewhere, elsewhere], "readable")
    assert ("sandbox" in server.requests[0].system) == (mode != "none")


@needs_bubblewrap
async def test_what_runs_later_outside_stays_read_only_and_git_still_works(start, project):
    subprocess.run(["git", "init", "-q", "--template="], cwd=project, check=True)
    (project / ".mcp.json").write_text("{}")
    run = start(isolation="workspace-write")
    refused = [
        "touch .git/hooks/pre-commit",
        "git config core.fsmonitor x",
        "touch .ax-code/axtui.json",
        "echo >> .mcp.json",
        "mv .git moved",
        "rmdir .ax-code",
    ]
    assert await succeed(run, *refused) == [False] * len(refused)
    assert await succeed(run, "git add . && git -c user.name=a -c user.email=a@b commit -qm first") == [True]


@needs_bubblewrap
async def test_axtuis_own_folders_and_keys_are_hidden(start, outside, monkeypatch):
    monkeypatch.setenv("HOME", str(outside))
    monkeypatch.setenv("OPENAI_API_KEY", "sk-of-the-user")
    user_settings_path().parent.mkdir(parents=True)
    user_settings_path().write_text("{}")
    (outside / "ordinary").touch()
    run = start(isolation="read-only")
    results = await shell(
        run, "find ~ -type f", 'echo "[$OPENAI_API_KEY]"', f"test -e /proc/{os.getpid()}", "ls /run/user"
    )
    assert [result.output for result in results[:2]] == [str(outside / "ordinary"), "[]"]
    assert [result.status for result in results[2:]] == ["error", "error"]


@needs_bubblewrap
@pytest.mark.parametrize("in_project", [False, True])
async def test_the_target_of_a_linked_key_file_is_hidden(start, project, outside, in_project):
    target = (project if in_project else outside) / "dotfiles.json"
    target.write_text('{"https://a.example": "sk-saved"}')
    keys_file().parent.mkdir(parents=True)
    keys_file().symlink_to(target)
    (project / ".mcp.json").symlink_to(target)
    (result,) = await shell(start(isolation="workspace-write"), f"cat {target} .mcp.json; echo ran")
    assert ("sk-saved" in result.output, result.output.endswith("ran")) == (False, True)


@needs_bubblewrap
async def test_a_program_can_read_what_it_is_given_and_its_logs(start, tmp_path):
    (tmp_path / "given").write_text("<given>")
    run, printed = start(isolation="workspace-write"), bytearray()
    argv = ["sh", "-c", "cat ../given; echo x > ../given"]
    assert await run.session.workspace.jobs.spawn(argv, printed.extend, reads=[tmp_path / "given"]).wait()
    assert (printed.startswith(b"<given>"), (tmp_path / "given").read_text()) == (True, "<given>")
    save_key("https://a.example", "sk-saved")
    await run.session.workspace.jobs.spawn(["cat", str(keys_file())], printed.extend, reads=[keys_file()]).wait()
    assert printed.endswith(b"No such file or directory\n")
    await shell(run, "seq 100000")
    (log,) = run.session.workspace.scratch.glob("*.log")
    assert await succeed(run, f"grep -x 50000 {log}", "grep given ../given") == [True, False]


@needs_bubblewrap
async def test_a_subagents_commands_are_isolated(start, project):
    run = start(isolation="read-only")
    await run.ask("work", Say(Call("task", description="d", prompt="p")), Say(Call("bash", command="touch new")))
    assert "Read-only file system" in run.server.requests[2].turns[-1][1]
    assert not (project / "new").exists()


@needs_bubblewrap
async def test_a_link_in_a_protected_place_uncovers_nothing(start, project, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(project))
    user_settings_path().parent.mkdir(parents=True)
    user_settings_path().write_text("{}")
    (project / ".mcp.json").symlink_to(user_settings_path())
    (tmp_path / "beside").mkdir()
    (project / ".git").symlink_to(tmp_path / "beside")
    run = start(isolation="workspace-write")
    assert await succeed(run, "true", "cat .mcp.json", "ls .git/") == [True, False, False]
    assert not list((tmp_path / "beside").iterdir())


@needs_bubblewrap
async def test_commands_share_a_tmp_that_goes_with_the_session(start, outside, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(outside))
    run = start(isolation="read-only")
    assert await succeed(run, "echo kept > /tmp/note && mktemp", "grep kept /tmp/note") == [True, True]
    assert len(list(outside.glob("*/note"))) == 1
    await run.session.runtime.aclose()
    assert not list(outside.iterdir())


@needs_bubblewrap
@pytest.mark.parametrize("allowed", [False, True])
async def test_there_is_no_network_unless_it_is_allowed(start, allowed):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        run = start(isolation="workspace-write", isolation_network=allowed)
        assert await succeed(run, f"exec 3<>/dev/tcp/127.0.0.1/{listener.getsockname()[1]}") == [allowed]


@needs_bubblewrap
async def test_an_interrupt_ends_an_isolated_command_and_its_children(start, project, server):
    blocked = BlockedCommand(project)
    run = start(isolation="workspace-write")
    server.script(Say(Call("bash", command=f"({blocked.command}) & wait")))
    await run.session.submit("work")
    await blocked.started()
    await run.session.interrupt()
    await blocked.ended()
    assert run.results[0].status == "interrupted"


@needs_bubblewrap
async def test_shell_lines_are_isolated_and_hooks_are_not(start, project):
    run = start(isolation="read-only", hooks={"stop": [{"command": "touch by-hook"}]})
    await run.ask("!touch by-line")
    await run.ask()
    assert [path.name for path in project.iterdir()] == ["by-hook"]


@needs_bubblewrap
async def test_an_untrusted_project_cannot_loosen_it(start, project):
    for path, mode in (user_settings_path(), "read-only"), (project_settings_path(project), "none"):
        path.parent.mkdir(parents=True)
        path.write_text(f'{{"isolation": "{mode}"}}')
    run = start()
    assert await succeed(run, "touch new") == [False]
    await run.ask("/trust")
    assert await succeed(run, "touch new") == [True]


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the reason is another")
@pytest.mark.parametrize(
    ("where", "reason"), [("project", "bwrap is not on the PATH"), ("elsewhere", "does not work here: no namespaces")]
)
async def test_without_a_working_bubblewrap_nothing_runs(start, project, tmp_path, monkeypatch, where, reason):
    folder = tmp_path / where / "bin"
    folder.mkdir(parents=True)
    (folder / "bwrap").write_text("#!/bin/sh\necho no namespaces >&2; exit 1")
    (folder / "bwrap").chmod(0o755)
    run = start(isolation="workspace-write")
    monkeypatch.setenv("PATH", str(folder))
    (result,) = await shell(run, "> ran")
    assert (result.status, reason in result.output) == ("error", True)
    assert not (project / "ran").exists()
