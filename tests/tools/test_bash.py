import asyncio
import os
import shutil
import signal
import subprocess
import sys
import tracemalloc

import pytest

from axtui.tools import capture, process
from axtui.tools.base import Context, ToolError
from axtui.tools.capture import Capture

pytestmark = pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")

STUBBORN = "(trap '' TERM; echo $BASHPID; exec sleep 600)"


@pytest.fixture(autouse=True)
def short_grace(monkeypatch):
    monkeypatch.setattr(process, "GRACE_SECONDS", 0.2)


def alive(pid):
    try:
        if sys.platform == "linux":
            with open(f"/proc/{pid}/stat") as status:
                return status.read().rpartition(") ")[2][0] != "Z"
        os.kill(int(pid), 0)
    except OSError:
        return False
    return True


async def started(call, workspace, command):
    """A running call, its context and what it has printed first."""
    shown = asyncio.Queue()
    context = Context(workspace, shown.put_nowait)
    task = asyncio.create_task(call("bash", context, command=command))
    return task, context, await shown.get()


async def test_output_exit_code_and_folder(call, project):
    output = await call("bash", command="pwd; echo err >&2; exit 3")
    assert (output.text, output.summary) == (f"{project}\nerr\n[Exit code 3.]", "exit 3")
    assert output.failed and output.data["exit_code"] == 3
    output = await call("bash", command="true")
    assert (output.text, output.failed, output.data["exit_code"]) == ("[No output.]", False, 0)
    assert (await call("bash", command="kill -9 $$")).data["exit_code"] == 137


async def test_output_is_plain_text(call):
    output = await call("bash", command=r"printf '\033[31mred\033[0m\r\n10%%\r100%%\n\033]0;title\007\0\377'")
    assert output.text == "red\n100%\n\ufffd"


async def test_nothing_can_prompt_and_keys_stay_hidden(call, monkeypatch):
    for name in "GIT_EDITOR", "PAGER", "GIT_ASKPASS", "SECRET_KEY":
        monkeypatch.setenv(name, "mine")
    output = await call("bash", command="cat; echo $GIT_EDITOR $PAGER $GIT_ASKPASS $SECRET_KEY.")
    assert output.text == "true cat false ."
    output = await call("bash", command=f"exec {sys.executable} -Sc 'import os; print(os.getsid(0) == os.getpid())'")
    assert output.text == "True"


@pytest.mark.parametrize("child", ["sleep 600", "yes"])
async def test_a_child_that_holds_the_output_does_not_hold_the_call(call, workspace, project, child):
    await call("bash", command=f"{child} & echo $! > pid")
    assert alive(pid := (project / "pid").read_text().strip())
    await workspace.jobs.end_since(0)
    assert not alive(pid)


@pytest.mark.skipif(not shutil.which("setsid"), reason="needs setsid")
async def test_nor_does_a_child_in_a_session_of_its_own(call):
    pid = int((await call("bash", command="setsid sleep 600 & echo $!")).text)
    assert alive(pid)
    os.kill(pid, signal.SIGKILL)


async def test_a_timeout_ends_everything_and_keeps_the_output(call):
    output = await call("bash", command=f"{STUBBORN} & wait", timeout=400)
    pid, note = output.text.split("\n")
    assert output.failed and "Timed out after 400 ms" in note and not alive(pid)


@pytest.mark.parametrize("own_group", ["", "set -m; "] if sys.platform == "linux" else [""])
async def test_cancelling_returns_before_the_kill_which_then_follows(call, workspace, own_group):
    task, _, pid = await started(call, workspace, f"{own_group}{STUBBORN} & wait")
    task.cancel()
    await asyncio.wait([task])
    assert task.cancelled() and alive(pid)
    await workspace.aclose()
    assert not alive(pid)


async def test_hurry_moves_the_command_to_the_background_alive(call, workspace, project):
    os.mkfifo(project / "go")
    ended = asyncio.Queue()
    workspace.jobs.on_end = ended.put_nowait
    task, context, _ = await started(call, workspace, "echo before; cat go")
    context.hurried.set()
    output = await task
    assert output.text.startswith("before\n") and not output.failed and output.data["id"] == "job_1"
    assert [(job.id, job.state) for job in workspace.jobs.listing()] == [("job_1", "running")]
    with pytest.raises(ToolError, match="closed"):
        await call("bash_input", id="job_1", text="x")
    (project / "go").write_text("after")
    assert (await ended.get()).state == "exited"
    assert (await call("bash_output", id="job_1")).text == "after\n[Exit code 0.]"


async def test_one_generations_commands_end_and_older_jobs_live(call, workspace):
    await call("bash", command="sleep 600", background=True)
    mark = workspace.jobs.mark()
    await call("bash", command="sleep 600", background=True)
    left = (await call("bash", command="sleep 600 >/dev/null 2>&1 & echo $!")).text
    await workspace.jobs.end_since(mark)
    older, newer = workspace.jobs.listing()
    assert (older.state, newer.state) == ("running", "killed")
    assert alive(older.process.pid) and not alive(newer.process.pid) and not alive(left)


async def test_a_background_job_takes_more_input_than_a_pipe_holds(call):
    job = (await call("bash", command="wc -c", background=True)).data["id"]
    await call("bash_input", id=job, text="x" * 300_000)
    await call("bash_input", id=job, text="", close=True)
    assert (await call("bash_output", id=job, wait=60_000)).text.split("\n")[0].strip() == "300001"
    assert (await call("bash_output", id=job)).text == "[Exit code 0.]"
    with pytest.raises(ToolError, match="has ended"):
        await call("bash_input", id=job, text="x")


async def test_killing_and_timing_out_a_job(call):
    await call("bash", command="sleep 600", background=True)
    await call("bash", command="sleep 600", background=True, timeout=1)
    output = await call("bash_kill", id="job_1")
    assert (output.summary, output.failed) == ("killed", False)
    assert (await call("bash_output", id="job_2", wait=60_000)).summary == "timed out"
    with pytest.raises(ToolError, match="job_1, job_2"):
        await call("bash_kill", id="job_9")


async def test_a_flood_costs_little_memory_and_leaves_a_capped_private_log(call, workspace, monkeypatch):
    monkeypatch.setattr(capture, "LOG_BYTES", 1_000_000)
    shown, loop = [], asyncio.get_running_loop()
    context = Context(workspace, lambda tail: shown.append((loop.time(), tail)))
    tracemalloc.start()
    output = await call("bash", context, command="echo first; yes | head -c 60000000; echo last")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    (log,) = workspace.scratch.iterdir()
    assert peak < 3_000_000 and len(output.text) < 31_000
    assert output.text.startswith("first\n") and output.text.endswith("\nlast") and str(log) in output.text
    assert log.read_bytes() == (b"first\n" + b"y\n" * 500_000)[:1_000_000]
    assert (log.stat().st_mode | workspace.scratch.stat().st_mode) & 0o077 == 0
    assert len(shown) <= 2 + 20 * (shown[-1][0] - shown[0][0]) and all(tail.count("\n") < 20 for _, tail in shown)


def test_output_is_given_once_and_no_character_is_split(tmp_path):
    output, data, taken = Capture(tmp_path), "é😀x".encode() * 9000, ""
    for start in range(0, len(data), 12_345):
        output.add(data[start : start + 12_345])
        taken += output.take(final=False)
    assert taken.encode() == data == output.log.read_bytes()


async def test_other_code_can_run_a_program_with_input_and_separate_errors(workspace):
    out, errors = bytearray(), bytearray()
    argv = process.shell_argv("cat; echo $EXTRA >&2; exit 2")
    child = workspace.jobs.spawn(argv, out.extend, errors.extend, takes_input=True, variables={"EXTRA": "e"})
    child.send(b"in", last=True)
    assert (await child.wait(), out, errors) == (2, b"in", b"e\n")


def test_commands_end_when_axtui_is_killed(project):
    os.mkfifo(project / "held")
    script = """
import asyncio, pathlib
from axtui.tools.jobs import Jobs
async def main():
    job = Jobs(pathlib.Path(), pathlib.Path()).start("exec > held; read line; echo up; sleep 600", takes_input=True)
    job.process.send(b"\\n")
    await job.process.wait()
asyncio.run(main())
"""
    with subprocess.Popen([sys.executable, "-c", script], cwd=project) as parent, open(project / "held") as held:
        assert held.readline() == "up\n"
        parent.kill()
        assert held.read() == ""
