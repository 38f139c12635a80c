import asyncio
import os
import shutil
import signal
import subprocess
import sys

import pytest

from axtui.errors import Conflict, Invalid
from axtui.events import Notice
from axtui.features.undo import activity, expiry
from axtui.features.undo.feature import Undo
from axtui.paths import data_dir
from axtui.runtime.fork import fork
from axtui.store.sessions import Draft
from axtui.worktree import Unavailable, Worktree, storage
from tests.support.model_server import Call, Hold, Say
from tests.support.sessions import BlockedCommand
from tests.support.terminal import ENTER
from tests.worktree.repos import commit, write


def bash(command):
    return Say(Call("bash", command=command))


def writes(path, content):
    return Say(Call("write", filePath=path, content=content))


def edits(path, old, new):
    return Say(Call("edit", filePath=path, oldString=old, newString=new))


def files(folder):
    found = (path for path in folder.rglob("*") if ".git" not in path.parts and not path.is_dir())
    return {str(path.relative_to(folder)): path.read_bytes().decode() for path in found}


def timeline(run):
    return run.session.feature(Undo).timeline


async def command(run, line):
    await run.ask(line)
    return run.seen(Notice)[-1].text


async def undo(run):
    return await timeline(run).apply(await timeline(run).plan_undo())


async def redo(run):
    return await timeline(run).apply(await timeline(run).plan_redo())


async def user_writes(folder, contents):
    """Later than the kernel's coarse file times could confuse with a tool's run."""
    await asyncio.sleep(2 * activity.CLOCK_LAG_NS / 1e9)
    write(folder, contents)
    await asyncio.sleep(2 * activity.CLOCK_LAG_NS / 1e9)


async def test_turns_go_back_and_forth_also_after_a_restart(start, project, server):
    commit(project, {"a": "one\r\n", "gone": "x"})
    states, run = [files(project)], start()
    await run.ask("first", edits("a", "one", "two"), writes("new/deep/b", "b"))
    states.append(files(project))
    await run.ask("second", bash("rm gone; echo three > a; chmod +x a; ln -s a link"))
    states.append(files(project))
    await run.session.runtime.close_session(run.session)
    run, requests = start(resume=run.session.id), len(server.requests)

    question = await command(run, "/undo")
    assert all(line in question for line in ("a (restore)", "gone (recreate)", "link (delete)", "/undo yes"))
    assert files(project) == states[2]
    await command(run, "/undo yes")
    assert (files(project), run.said, os.access(project / "a", os.X_OK)) == (states[1], ["first"], False)
    assert "2 files: a, new/deep/b" in await command(run, "/undo")
    assert (files(project), run.said, (project / "new").exists()) == (states[0], [], False)
    assert run.session.draft().text == "first\n\nsecond"
    with pytest.raises(Invalid, match="nothing to undo"):
        await undo(run)

    await run.session.runtime.close_session(run.session)
    run = start(resume=run.session.id)
    for state in states[1:]:
        await command(run, "/redo")
        assert files(project) == state
    assert (run.said, run.session.draft().text) == (["first", "second"], "")
    assert os.access(project / "a", os.X_OK) and (project / "link").is_symlink()
    assert len(server.requests) == requests


async def test_the_context_in_use_follows_undo_and_redo(start):
    run = start()
    await run.ask("first", Say("one", tokens=3000))
    await run.ask("second", Say("two", tokens=9000))
    await undo(run)
    assert 3000 <= run.session.model.spend.context < 3100
    await redo(run)
    assert 9000 <= run.session.model.spend.context < 9100


async def test_the_users_edits_stay(start, project):
    write(project, {"a": "0", "b": "0", "c": "0"})
    run = start()
    await run.ask("first", bash("echo 1 | tee a b"))
    await user_writes(project, {"a": "between"})
    await run.ask("second", bash("echo 2 | tee a c"))
    await user_writes(project, {"c": "later", "added": "later"})

    result = await undo(run)
    assert result.plan.left == [("c", "changed since")]
    assert files(result.saved_in) == {"a": "2\n"}
    assert (await undo(run)).plan.left == [("a", "changed since")]
    assert files(project) == {"a": "between", "b": "0", "c": "later", "added": "later"}
    write(project, {"b": "after the undo"})
    assert (await redo(run)).plan.left == [("b", "changed since")]
    assert files(project)["b"] == "after the undo"


async def test_edits_that_the_user_made_during_the_turn_stay(start, project, server):
    write(project, {"a": "0", "b": "0", "c": "x"})
    run, hold = start(), Hold()
    server.script(
        bash("echo 1 | tee a b"), Say("thinking", hold, Call("edit", filePath="c", oldString="x", newString="y"))
    )
    await run.session.submit("work")
    await run.streamed("thinking")
    await user_writes(project, {"b": "mine", "c": "x, mine", "added": "mine"})
    hold.release()
    await run.idle()
    assert files(project)["c"] == "y, mine"
    assert [path for path, _ in (await undo(run)).plan.left] == ["added", "b"]
    assert files(project) == {"a": "0", "b": "mine", "c": "x, mine", "added": "mine"}


async def test_commands_and_edits_of_one_file_and_moved_folders(start, project):
    write(project, before := {"a": "0", "b": "0", "old/c": "c", "d": "file", os.fsdecode(b"\xe9"): "odd"})
    run = start()
    await asyncio.sleep(2 * activity.CLOCK_LAG_NS / 1e9)
    shuffle = "echo 1 > a; echo x >> b; echo 1 > e; mv old moved; rm d $'\\xe9'; mkdir d; touch d/f"
    await run.ask("work", edits("b", "0", "1"), bash(shuffle), edits("a", "1", "2"), edits("e", "1", "2"))
    assert [result.status for result in run.results] == ["ok"] * 4
    result = await undo(run)
    assert all(move.by_command for move in result.plan.moves)
    assert files(project) == before


async def test_a_batch_and_a_subagent_are_undone_with_their_turn(start, project):
    run = start(tool_profile="full")
    batch = Call("batch", calls=[{"tool": "write", "parameters": {"filePath": name, "content": "1"}} for name in "ab"])
    task = Call("task", description="child", prompt="write c")
    cell = Say(Call("notebook_edit", filePath="n.ipynb", mode="insert", source="1"))
    await run.ask("work", Say(batch), Say(task), writes("c", "1"), bash("touch d"), Say("Report."), cell)
    moves = {move.path: move.by_command for move in (await undo(run)).plan.moves}
    assert moves == {"a": False, "b": False, "c": False, "d": True, "n.ipynb": False}
    assert files(project) == {}


async def test_a_subagents_edits_are_told_from_the_users_also_in_ignored_files(start, project, server):
    commit(project, {".gitignore": "local.cfg\n", "local.cfg": "old"})
    run, hold = start(), Hold()
    task = Say(Call("task", description="child", prompt="configure"))
    server.script(task, edits("local.cfg", "old", "new"), bash("true"), Say(hold))
    await run.session.submit("work")
    await server.request(4)
    await user_writes(project, {"mine": "meanwhile"})
    hold.release()
    await run.idle()
    child = run.session.runtime.session(run.results[0].data["sessionID"])
    with pytest.raises(Invalid, match="belong to the turn that started it"):
        await child.submit("/diff")
    assert (await undo(run)).plan.left == [("mine", "changed while no tool was running")]
    assert files(project) == {".gitignore": "local.cfg\n", "local.cfg": "old", "mine": "meanwhile"}


async def test_files_that_only_left_or_joined_gitignore_are_not_touched(start, project):
    commit(project, {".gitignore": ".env\n", ".env": "secret"})
    await user_writes(project, {"notes": "mine"})
    before, run = files(project), start()
    await run.ask("work", bash("echo notes > .gitignore"))
    assert [move.path for move in (await undo(run)).plan.moves] == [".gitignore"]
    assert files(project) == before


async def test_it_names_what_it_cannot_restore(start, project, tmp_path, monkeypatch):
    monkeypatch.setattr(storage, "MAX_FILE_BYTES", 20)
    commit(project, {".gitignore": "local*\n", "local.cfg": "old", "big": "x" * 21})
    run, outside = start(), tmp_path.resolve() / "outside"
    steps = edits("local.cfg", "old", "new"), writes(str(outside), "x"), bash("echo >> big; git commit -qam more")
    await run.ask("work", *steps)
    report = await command(run, "/undo yes")
    assert "big (too large" in report and f"{outside} (outside the project)" in report
    assert "ignored files" in report and "HEAD moved" in report
    assert (files(project)["local.cfg"], files(project)["big"], outside.exists()) == ("old", "x" * 21 + "\n", True)


async def test_a_missing_snapshot_changes_nothing(start, project):
    write(project, {"a": "old"})
    run = start()
    await run.ask("work", edits("a", "old", "new"), writes("b", "b"))
    plan = await timeline(run).plan_undo()
    shutil.rmtree(data_dir() / "snapshots")
    with pytest.raises(Unavailable, match="Nothing was changed: the snapshot of a is missing"):
        await timeline(run).apply(plan)
    assert (files(project), run.said) == ({"a": "new", "b": "b"}, ["work"])


async def test_a_plan_that_is_out_of_date_is_refused(start, project):
    run = start()
    await run.ask("work", writes("a", "1"), writes("b", "1"))
    plan = await timeline(run).plan_undo()
    write(project, {"b": "mine"})
    with pytest.raises(Conflict, match="nothing was done"):
        await timeline(run).apply(plan)
    assert files(project) == {"a": "1", "b": "mine"}


async def test_a_failed_snapshot_stops_no_tool(start, project, monkeypatch):
    monkeypatch.setattr("axtui.worktree.listing.MAX_PLAIN_FILES", 0)
    write(project, {"a": "old"})
    run = start()
    await run.ask("work", edits("a", "old", "new"), bash("touch made"))
    assert "unknown and can't be restored" in await command(run, "/undo yes")
    assert files(project) == {"a": "old", "made": ""}


@pytest.mark.parametrize("tail", [False, True])
@pytest.mark.parametrize("following", ["next", "/retry"])
async def test_the_next_request_says_what_was_reverted_and_ends_redo(start, server, tail, following):
    run = start(experimental={"tail_reminders": tail})
    await run.ask("hello")
    await run.ask("make it", writes("made.txt", "x"))
    await undo(run)
    await run.ask(following)
    assert str(server.requests[-1].turns).count("were reverted: made.txt") == 1
    with pytest.raises(Invalid, match="nothing to redo"):
        await redo(run)
    assert run.session.feature(Undo).reminder() == ""
    assert await command(run, "/diff") == "This session has changed no files."


async def test_a_command_typed_behind_the_returned_prompt_is_not_sent(start):
    run = start()
    await run.ask("look in src")
    await undo(run)
    for line in "redo", "jobs kill job_1":
        with pytest.raises(Invalid, match="came after the prompt"):
            await run.ask(f"look in src/{line}")
    await run.ask("look in src/main.py")
    assert run.said == ["look in src/main.py"]


async def test_a_queued_undo_pauses_the_rest_and_keeps_the_draft(start, server):
    run = start()
    hold = await run.start_answer("work")
    await run.session.submit("/undo")
    await run.session.submit("later")
    run.session.save_draft(Draft("half typed"))
    hold.release()
    await run.idle()
    assert (run.said, run.line, len(server.requests)) == ([], [("later", "paused")], 1)
    assert run.session.draft().text == "work\n\nhalf typed"


async def test_a_fork_takes_back_conversation_only(start, project):
    run = start()
    await run.ask("work", writes("a", "1"))
    copy = start(resume=fork(run.session.database, run.session.id))
    assert "only its conversation" in await command(copy, "/undo")
    assert (copy.said, files(project)) == ([], {"a": "1"})


async def test_diff_shows_the_sessions_changes_and_not_the_users(start, project):
    write(project, {"a": "1\n", "b": "1\n"})
    run = start()
    await run.ask("first", edits("a", "1", "2"), edits("b", "1", "2"))
    await user_writes(project, {"mine": "x", "b": "2\nmine\n"})
    await run.ask("second", bash("echo 3 > a; echo 4 >> b"))
    lines = (await command(run, "/diff")).splitlines()
    assert [line for line in lines if line[0] in "+-" and line[1] not in "+-"] == ["-1", "+3", "-1", "+2", "+4"]


async def test_only_a_turn_that_may_change_something_takes_snapshots(start, project, monkeypatch):
    write(project, {"a": "1"})
    run, taken, snapshot = start(verify={"auto": False}), [], Worktree.snapshot
    monkeypatch.setattr(Worktree, "snapshot", lambda self: taken.append(1) or snapshot(self))
    await run.ask("look", Say(Call("read", filePath="a")))
    assert not taken and not (data_dir() / "snapshots").exists()
    await run.ask("work", bash("true"), bash("true"), bash("true"))
    await timeline(run).plan_undo()
    assert len(taken) == 2


async def test_only_deleted_and_long_closed_sessions_lose_their_snapshots(start, project, monkeypatch):
    write(project, {"a": "first", "b": "second"})
    closed, live = start(), start()
    await closed.ask("work", edits("a", "first", "1"))
    await closed.session.runtime.close_session(closed.session)
    await live.ask("work", edits("b", "second", "2"))
    await live.session.runtime.close_session(live.session)
    live = start(resume=live.session.id)
    monkeypatch.setattr(expiry, "KEPT_DAYS", -1)
    (data_dir() / "snapshots/reclaimed").unlink()
    await start().ask("look")
    other = Worktree(project)
    await other.snapshot()
    other.close()

    await expiry.reclaim_if_due(live.session.runtime)
    await undo(live)
    assert files(project)["b"] == "second"
    with pytest.raises(Unavailable):
        await undo(start(resume=closed.session.id))


async def test_a_turn_that_was_killed_can_be_undone(terminal, start, project, server, tmp_path):
    commit(project, {"a": "old", "b": "old"})
    blocked = BlockedCommand(tmp_path)
    server.script(edits("a", "old", "new"), bash(f"echo new > b; {blocked.command}"))
    screen = terminal().ready()
    screen.send(f"work{ENTER}")
    await blocked.started()
    screen.process.send_signal(signal.SIGKILL)
    screen.exit_code()

    (folder,) = (data_dir() / "sessions").iterdir()
    (folder / "activity").touch()  # as if the two seconds of doubt after a crash had passed
    await user_writes(project, {"mine": "later"})
    result = await undo(start(resume=folder.name))
    assert files(project) == {"a": "old", "b": "old", "mine": "later"}
    assert "axtui stopped during this turn" in result.report()


DIES_IN_MID_WRITE = """
import os, signal
from axtui.cli import main
from axtui.tools import changes

def torn(path, data):
    with open(path, "r+b", buffering=0) as file:
        file.write(data[:2])
    os.kill(os.getpid(), signal.SIGKILL)

changes._overwrite = torn
main()
"""


@pytest.mark.parametrize("standing", ["committed", "untracked", "ignored"])
async def test_a_hard_linked_file_that_a_crash_tore_can_be_recovered(start, project, server, tmp_path, standing):
    commit(project, {".gitignore": "ignored\n", "committed": "old text"})
    write(project, {"untracked": "old text", "ignored": "old text"})
    (twin := tmp_path / "twin").hardlink_to(project / standing)
    server.script(edits(standing, "old", "new"))
    arguments = ["run", "--base-url", server.url, "--model", "m", "--permission-mode", "full", "work"]
    died = subprocess.run([sys.executable, "-c", DIES_IN_MID_WRITE, *arguments], cwd=project, timeout=60)
    assert (died.returncode, twin.read_text()) == (-signal.SIGKILL, "ned text")

    (folder,) = (data_dir() / "sessions").iterdir()
    (copy,) = folder.glob("logs/*.recover")
    assert str(copy) in (await undo(start(resume=folder.name))).report()
    assert (copy.read_text(), twin.samefile(project / standing)) == ("old text", True)
    assert twin.read_text() == ("ned text" if standing == "ignored" else "old text")
