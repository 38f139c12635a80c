import os
import stat
import subprocess

import pytest

from axtui.paths import data_dir
from axtui.worktree import Unavailable, reclaiming, scanner, storage
from tests.worktree.repos import changed, commit, git, settle_index, write


def blobs():
    return sorted(file.read_bytes() for file in data_dir().glob("snapshots/*/blobs/*"))


def state_of(folder):
    return {file: (file.read_bytes(), file.stat().st_mtime_ns) for file in folder.rglob("*") if file.is_file()}


async def use_everything(tree):
    now = await tree.snapshot()
    base = await tree.revision("HEAD", now)
    await tree.merge_base()
    async with tree.materialised(base):
        return [diff.change.path for diff in await tree.diffs(await tree.changes(base, await tree.snapshot()))]


async def test_the_repository_is_not_written_and_nothing_of_it_runs(tree, project, tmp_path, as_if_large):
    commit(project, {"a": "1\n", "b": "2\n", ".gitattributes": "* filter=x diff=x\n"})
    script = tmp_path / "script"
    script.write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\ncat\n")
    script.chmod(0o755)
    for name in [
        "core.fsmonitor",
        "core.pager",
        "filter.x.clean",
        "filter.x.smudge",
        "diff.x.textconv",
        "diff.external",
    ]:
        git(project, "config", name, str(script))
    git(project, "config", "core.worktree", str(tmp_path))
    (project / ".git/hooks").mkdir()
    (project / ".git/hooks/post-index-change").symlink_to(script)
    write(project, {"a": "3\n", "new": "x"})
    before = state_of(project / ".git")

    assert await use_everything(tree) == ["a", "new"]
    assert state_of(project / ".git") == before
    assert not (tmp_path / "ran").exists()


async def test_a_partial_clone_fetches_nothing(open_tree, project, tmp_path):
    commit(project, {"a": "old"})
    commit(project, {"a": "new"})
    git(project, "config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "-q", "--filter=blob:none", f"file://{project}", "clone")
    tree, before = open_tree(tmp_path / "clone"), state_of(tmp_path / "clone/.git")
    old = await tree.revision("HEAD~")
    assert await changed(tree, old) == {"a": "modified"}
    with pytest.raises(Unavailable):
        await tree.read(old, "a")
    assert state_of(tmp_path / "clone/.git") == before


async def test_git_variables_redirect_nothing(tree, project, tmp_path, monkeypatch):
    commit(project, {"mine": "1"})
    commit(other := tmp_path / "other", {"theirs": "2"})
    for name, value in ("DIR", other / ".git"), ("WORK_TREE", other), ("INDEX_FILE", other / ".git/index"):
        monkeypatch.setenv(f"GIT_{name}", str(value))
    assert await tree.paths(await tree.snapshot()) == ["mine"]
    assert await tree.is_clean()


async def test_the_work_follows_what_changed(tree, project, as_if_large, monkeypatch):
    commit(project, {f"file{number}": str(number) for number in range(30)})
    settle_index(project)
    read, started, read_file, popen = [], [], scanner.read_file, subprocess.Popen
    monkeypatch.setattr(scanner, "read_file", lambda path, *rest: read.append(path) or read_file(path, *rest))
    first = await tree.snapshot()
    assert (read, blobs()) == ([], [])

    monkeypatch.setattr(scanner, "MANY_FILES", 10)
    monkeypatch.setattr(subprocess, "Popen", lambda *given, **named: started.append(1) or popen(*given, **named))
    write(project, {"file7": "edited"})
    assert await changed(tree, first) == {"file7": "modified"}
    assert (len(read), len(started), blobs()) == (1, 2, [b"edited"])
    assert await tree.read(first, "file7") == b"7"


async def test_big_files_are_hashed_and_not_stored(tree, project, monkeypatch):
    monkeypatch.setattr(storage, "MAX_FILE_BYTES", 10)
    monkeypatch.setattr(storage, "MAX_TOTAL_BYTES", 12)
    write(project, {"big": "x" * 11, "a": "1", "b": "2" * 8, "c": "3" * 9})
    before = await tree.snapshot()
    write(project, {"big": "y" * 11})
    assert await changed(tree, before) == {"big": "modified"}
    assert (await tree.entry(before, "big")).size == 11
    assert blobs() == [b"1", b"2" * 8]
    with pytest.raises(Unavailable, match="big was not stored"):
        await tree.read(before, "big")
    assert not [path for path in data_dir().rglob("*") if stat.S_IMODE(path.stat().st_mode) & 0o077]


async def test_reclaiming_spares_open_clients_and_what_is_kept(open_tree, project):
    async def taken(tree, content):
        write(project, {"a": content})
        return await tree.snapshot()

    live, closed = open_tree(project), open_tree(project)
    await taken(live, "live")
    await closed.keep("ses_stays", "test", [kept := await taken(closed, "kept")])
    await closed.keep("ses_goes", "test", [lost := await taken(closed, "expired")])
    await taken(closed, "unclaimed")
    await taken(live, "now")
    closed.close()

    assert reclaiming.owners(data_dir()) == {"ses_stays", "ses_goes"}
    assert reclaiming.is_due(data_dir()) and not reclaiming.is_due(data_dir())
    reclaiming.reclaim(data_dir(), {"ses_goes"})
    assert blobs() == [b"kept", b"live", b"now"]
    assert await live.read(kept, "a") == b"kept"
    with pytest.raises(Unavailable):
        await live.paths(lost)

    live.close()
    (lists,) = data_dir().glob("snapshots/*/lists")
    os.utime(lists, (0, 0))
    reclaiming.reclaim(data_dir(), {"ses_stays"})
    assert not lists.parent.exists()
