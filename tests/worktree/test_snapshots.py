import asyncio
import os
import shutil

import msgspec
import pytest

from axtui.worktree import Snapshot, SnapshotError, Unavailable, listing, scanner
from tests.worktree.repos import changed, commit, git, settle_index, write

FILES = {"a.txt": "one\n", "src/b.py": "two\n", "empty": "", ".gitignore": "*.log\n"}


@pytest.fixture(params=["small", "large"])
def size(request):
    if request.param == "large":
        request.getfixturevalue("as_if_large")
    return request.param


@pytest.mark.parametrize("kind", ["repository", "no commits", "no git", "subfolder", "linked", "ignored", "sha256"])
async def test_changes_are_seen_in_every_kind_of_folder(open_tree, project, kind):
    folder = project / "sub" if kind in ("subfolder", "ignored") else project
    write(folder, FILES)
    if kind == "no commits":
        git(project, "init", "-q")
    elif kind != "no git":
        options = ["--object-format=sha256"] * (kind == "sha256")
        commit(project, {".gitignore": "sub/\n"} if kind == "ignored" else {}, *options)
    if kind == "linked":
        git(project, "worktree", "add", "-q", folder := project.parent / "linked")
    tree = open_tree(folder)
    before = await tree.snapshot()
    write(folder, {"a.txt": "ONE\n", "new/ü.txt": "x", "out.log": "ignored", "../outside": "x"})
    (folder / "src/b.py").unlink()

    assert await changed(tree, before) == {"a.txt": "modified", "new/ü.txt": "added", "src/b.py": "deleted"}
    assert await tree.read(before, "src/b.py") == b"two\n"
    assert await tree.read(before, "new/ü.txt") is None
    assert await tree.paths(before) == sorted(FILES)
    assert before.head == (None if kind in ("no commits", "no git", "ignored") else git(folder, "rev-parse", "HEAD"))
    assert msgspec.json.decode(msgspec.json.encode(before), type=Snapshot) == before


async def test_the_digest_depends_on_content_alone(tree, project, size):
    commit(project, FILES | {"wip": "x"})
    first = await tree.snapshot()
    write(project, {"a.txt": "edited\n"})
    assert (await tree.snapshot()).digest != first.digest
    write(project, {"a.txt": "one\n"})
    (project / "empty").touch()
    git(project, "rm", "-q", "--cached", "wip")
    git(project, "commit", "-qm", "more")
    git(project, "pack-refs", "--all")
    again = await tree.snapshot()
    assert again.digest == first.digest
    assert again.head == git(project, "rev-parse", "HEAD") != first.head


async def test_an_edit_that_keeps_size_and_time_is_seen(tree, project, monkeypatch):
    monkeypatch.setattr(scanner, "MANY_FILES", 1)
    commit(project, FILES)
    file, digests = project / "a.txt", {(await tree.snapshot()).digest}
    times = file.stat().st_atime_ns, file.stat().st_mtime_ns
    for number in range(10):
        file.write_text(f"{number:03}\n")
        os.utime(file, ns=times)
        digests.add((await tree.snapshot()).digest)
    assert len(digests) == 11


async def test_edits_that_git_status_hides_are_seen(tree, project, size):
    commit(project / "module", {"m": "1", ".gitignore": "junk\n"})
    commit(project, FILES)
    commit(project / "nested", {"n": "1"})
    write(project, {"tracked.log": "1"})
    git(project, "add", "-f", "tracked.log")
    git(project, "update-index", "--assume-unchanged", "a.txt")
    git(project, "update-index", "--skip-worktree", "src/b.py")
    write(project, {"a.txt": "uno\n"})
    settle_index(project)
    before = await tree.snapshot()
    edits = dict.fromkeys(["a.txt", "src/b.py", "tracked.log", "module/m", "nested/n"], "edited")
    write(project, edits | {"module/junk": "x"})

    assert await changed(tree, before) == dict.fromkeys(edits, "modified")
    assert await tree.read(before, "a.txt") == b"uno\n"
    assert await tree.read(before, "module/m") == b"1"


async def test_modes_links_and_odd_files(tree, project, size):
    commit(project, FILES)
    before, odd = await tree.snapshot(), os.fsdecode(b"caf\xe9\n*")
    (project / "a.txt").chmod(0o755)
    (project / "src").rename(project / "real")
    (project / "src").symlink_to("real")
    (project / "empty").unlink()
    os.mkfifo(project / "pipe")
    write(project, {"empty/now a folder": "x", odd: "y"})
    after = await tree.snapshot()

    added = dict.fromkeys(["src", "real/b.py", "empty/now a folder", odd], "added")
    assert await changed(tree, before, after) == added | {
        "a.txt": "modified",
        "src/b.py": "deleted",
        "empty": "deleted",
    }
    async with tree.materialised(after) as copy:
        assert os.readlink(copy / "src") == "real"
        assert os.access(copy / "a.txt", os.X_OK)
        assert (copy / odd).read_text() == "y"
    assert not copy.exists()


async def test_a_file_leaves_when_it_is_ignored_and_comes_back(tree, project, size):
    commit(project)
    write(project, {"notes": "x"})
    before = await tree.snapshot()
    write(project, {".git/info/exclude": "notes\n"})
    assert await changed(tree, before) == {"notes": "deleted"}
    write(project, {".git/info/exclude": ""})
    assert await changed(tree, before) == {}


async def test_restricted_digests(tree, project, size):
    write(project, FILES)
    before = await tree.snapshot()
    write(project, {"a.txt": "edited", "made/by check": "x"})
    after = await tree.snapshot()

    async def same(*globs, without=()):
        return await tree.digest(before, globs, without) == await tree.digest(after, globs, without)

    assert await tree.digest(after) == await tree.digest(after, ["**"]) == after.digest
    assert await same("src") and await same("**/*.py", "./empty")
    assert not await same("*.{txt,md}") and not await same("made/")
    assert await same(without=["a.txt", "made/by check"]) and not await same(without=["a.txt"])
    assert await same("made", without=["made/by check"])


async def test_diffs(tree, project):
    write(project, FILES | {"image": b"\0\1"})
    before = await tree.snapshot()
    write(project, {"a.txt": "uno\n", "image": b"\0\2"})
    (project / "src/b.py").unlink()
    (project / "empty").chmod(0o755)
    text, mode, image, deleted = await tree.diffs(await tree.changes(before, await tree.snapshot()))
    assert (text.text, text.added, text.removed) == ("--- a/a.txt\n+++ b/a.txt\n@@ -1,1 +1,1 @@\n-one\n+uno\n", 1, 1)
    assert (mode.remark, image.remark) == ("plain file became executable", "binary")
    assert deleted.text.startswith("--- a/src/b.py\n+++ /dev/null\n")


async def test_several_clients_agree(open_tree, project, size):
    commit(project, FILES)
    trees = [open_tree(project) for _ in range(4)]
    snapshots = await asyncio.gather(*(tree.snapshot() for tree in trees * 2))
    assert len({snapshot.digest for snapshot in snapshots}) == 1
    assert await open_tree(project).paths(snapshots[0]) == sorted(FILES)


async def test_cleared_storage_is_reported_and_new_snapshots_work(tree, project, home, size):
    write(project, FILES)
    before = await tree.snapshot()
    shutil.rmtree(home / ".local")
    after = await tree.snapshot()
    assert after.digest == before.digest
    shutil.rmtree(home / ".local")
    write(project, {"a.txt": "edited"})
    with pytest.raises(Unavailable, match="no longer"):
        await changed(tree, before)


async def test_folders_that_are_too_large_are_refused(open_tree, project, home, monkeypatch):
    with pytest.raises(SnapshotError, match="Start in a project's folder"):
        await open_tree(home).snapshot()
    write(project, FILES)
    monkeypatch.setattr(scanner, "MAX_READ_BYTES", 5)
    with pytest.raises(SnapshotError, match=r"Put large files such as .* in \.gitignore"):
        await open_tree(project).snapshot()
    monkeypatch.setattr(listing, "MAX_PLAIN_FILES", 3)
    with pytest.raises(SnapshotError, match="too large for snapshots without git"):
        await open_tree(project).snapshot()
    with pytest.raises(SnapshotError, match="does not exist"):
        await open_tree(project / "gone").snapshot()


async def test_storage_inside_the_project_is_left_out(open_tree, project, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(project / "data"))
    write(project, {"a": "1"})
    tree = open_tree(project)
    await tree.snapshot()
    assert await tree.paths(await tree.snapshot()) == ["a"]
