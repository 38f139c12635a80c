import asyncio
import json
import os

import pytest

from axtui.permissions.access import WritePath
from axtui.tools import changes
from axtui.tools.base import Context, ToolError


@pytest.fixture
def file(project):
    return project / "f"


def edit(call, old, new, name="f", **more):
    return call("edit", filePath=name, oldString=old, newString=new, **more)


@pytest.mark.parametrize(
    ("before", "old", "new", "after"),
    [
        (b"a\r\nb\r\nc\r\n", "a\nb", "a\nx\ny", b"a\r\nx\r\ny\r\nc\r\n"),
        (b"a\r\nb\r\n", "\nb", "\nx", b"a\r\nx\r\n"),
        (b"a\nb\n", "a\r\nb", "x\r\ny", b"x\ny\n"),
        (b"a\r\nb\nc\r\nd\r\n", "a\nb\nc\n", "x\nb\ny\n", b"x\r\nb\ny\r\nd\r\n"),
        (b"\xef\xbb\xbfa\n", "a", "b", b"\xef\xbb\xbfb\n"),
        (b"caf\xe9\nx\n\xff", "x", "y", b"caf\xe9\ny\n\xff"),
        (b"caf\xe9\xa9 = 1\n", "caf\ufffd\ufffd = 1", "caf\ufffd\ufffd = 2", b"caf\xe9\xa9 = 2\n"),
        ("\ufeffé\r\nb".encode("utf-16-le"), "é\nb", "ü\n\nb", "\ufeffü\r\n\r\nb".encode("utf-16-le")),
        ("\ufeffé\n".encode("utf-16-be"), "é", "😀", "\ufeff😀\n".encode("utf-16-be")),
        (b"a.*\\1", ".*", "\\g<0>", b"a\\g<0>\\1"),
    ],
)
async def test_an_edit_keeps_the_files_own_form(call, file, before, old, new, after):
    file.write_bytes(before)
    output = await edit(call, old, new)
    assert file.read_bytes() == after
    assert b"\r" not in output.diff.encode()


@pytest.mark.parametrize(
    ("before", "content", "after"),
    [
        (b"\xef\xbb\xbfa\r\n", "x\ny\n", b"\xef\xbb\xbfx\r\ny\r\n"),
        (b"a\n", "\ufeffx\n", b"x\n"),
        (b"caf\xe9\na\n", "caf\ufffd\nb\n", b"caf\xe9\nb\n"),
        ("a".encode("utf-16"), "é", "é".encode("utf-16")),
    ],
)
async def test_an_overwrite_keeps_the_files_own_form(call, file, before, content, after):
    file.write_bytes(before)
    await call("read", filePath="f")
    await call("write", filePath="f", content=content)
    assert file.read_bytes() == after


@pytest.mark.parametrize(
    ("before", "old", "new", "cause"),
    [
        (b"a\nb\na\n", "a", "x", "lines 1, 3"),
        (b"aaa", "aa", "x", "more than once"),
        (b"a", "b", "x", "not in f"),
        (b"x\n\tif a:\n\t\tb\n", "  if a:\n    b", "y", "line 2 differs only in white space:\n\tif a"),
        (b"a", "", "x", "empty"),
        (b"a", "a", "a", "same"),
        (b"a\0", "a", "b", "binary"),
        (b"caf\xe9 x", "x", "ü", "not UTF-8"),
        (b"\xe9\xe8 x", "\ufffd\ufffd x", "\ufffd y", "stands for a byte"),
    ],
)
async def test_an_edit_that_cannot_be_right_changes_nothing(call, file, before, old, new, cause):
    file.write_bytes(before)
    with pytest.raises(ToolError, match=cause):
        await edit(call, old, new)
    assert file.read_bytes() == before


async def test_replace_all_and_the_diff(call, file):
    file.write_text("a\nb\na\n")
    output = await edit(call, "a", "x", replaceAll=True)
    assert output.diff == "--- a/f\n+++ b/f\n@@ -1,3 +1,3 @@\n-a\n+x\n b\n-a\n+x\n"
    assert (output.summary, file.read_text()) == ("+2 -2", "x\nb\nx\n")


@pytest.mark.parametrize("mode", [0o755, 0o600])
async def test_the_mode_survives(call, file, mode):
    file.write_text("a")
    file.chmod(mode)
    await edit(call, "a", "b")
    assert (file.stat().st_mode & 0o777, file.read_text()) == (mode, "b")


async def test_a_read_only_file_or_a_pipe_is_not_replaced(call, file, project):
    file.write_text("a")
    file.chmod(0o444)
    os.mkfifo(project / "fifo")
    with pytest.raises(ToolError, match="read-only"):
        await edit(call, "a", "b")
    with pytest.raises(ToolError, match="pipe"):
        await call("write", filePath="fifo", content="x")
    assert file.read_text() == "a"


async def test_edits_through_any_name_land_in_order_and_links_survive(call, file, project, workspace):
    file.write_text("0" * 30)
    (project / "soft").symlink_to("f")
    os.link(file, project / "hard")
    names = ["f", "soft", "hard", str(file), "./x/../f"]
    for number in range(20):
        await edit(call, file.read_text(), str(number + 1), names[number % 5])
    assert (project / "soft").is_symlink() and (project / "hard").read_text() == file.read_text() == "20"
    assert not list(workspace.scratch.iterdir())


@pytest.mark.parametrize("failures", [1, 2])
async def test_a_failed_write_in_place_loses_nothing(call, file, project, workspace, monkeypatch, failures):
    file.write_text("old text")
    os.link(file, project / "hard")
    overwrite, attempts = changes._overwrite, []

    def full_disk(path, data):
        attempts.append(data)
        overwrite(path, data[: 2 if len(attempts) <= failures else None])
        if len(attempts) <= failures:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(changes, "_overwrite", full_disk)
    with pytest.raises((OSError, ToolError), match="No space") as caught:
        await edit(call, "old", "new")
    kept = file if failures == 1 else next(workspace.scratch.iterdir())
    assert kept.read_text() == "old text" and (failures == 1 or str(kept) in str(caught.value))


async def test_only_known_content_is_overwritten(call, file):
    async def refused():
        with pytest.raises(ToolError, match="Read it first"):
            await call("write", filePath="f", content="lost")

    file.write_text("one")
    await refused()
    await call("read", filePath="f")
    os.utime(file, (1, 1))
    await call("write", filePath="f", content="two")
    await edit(call, "two", "three")
    await call("write", filePath="f", content="four")
    file.write_text("four, and the user's")
    await refused()
    await edit(call, "four", "five")
    await refused()
    assert file.read_text() == "five, and the user's"


async def test_a_new_file_is_written_exactly_with_its_folders(call, project):
    output = await call("write", filePath="a/b/c.bat", content="x\r\ny")
    assert (project / "a/b/c.bat").read_bytes() == b"x\r\ny" and output.diff.startswith("--- /dev/null\n")
    await call("write", filePath="empty", content="")
    assert (project / "empty").read_bytes() == b""


async def test_the_judged_path_is_the_resolved_one_and_cannot_be_swapped(tools, workspace, project, file, tmp_path):
    file.write_text("a")
    (tmp_path / "other").write_text("a")
    (link := project / "link").symlink_to(file)
    tool, context = tools["edit"], Context(workspace)
    arguments = tool.parse(json.dumps({"filePath": "link", "oldString": "a", "newString": "b"}))
    assert tool.accesses(arguments, context) == [WritePath(file)]
    assert "+b" in await tool.preview(arguments, context)
    link.unlink()
    link.symlink_to(tmp_path / "other")
    with pytest.raises(ToolError, match="not what was approved"):
        await tool.run(arguments, context)
    assert file.read_text() == (tmp_path / "other").read_text() == "a"


async def test_a_preview_tells_nothing_about_a_file_that_may_not_be_read(tools, workspace, file):
    file.write_text("KEY=1")
    arguments = tools["edit"].parse(json.dumps({"filePath": "f", "oldString": "KEY=2", "newString": ""}))
    with pytest.raises(ToolError):
        await tools["edit"].preview(arguments, Context(workspace))
    workspace.readable = lambda tool, path: False
    assert await tools["edit"].preview(arguments, Context(workspace)) is None


async def test_a_save_during_the_call_is_kept(call, tools, file, monkeypatch):
    file.write_text("a")
    monkeypatch.setattr(tools["edit"], "rewrite", lambda *_: file.write_text("the user's") and "b")
    with pytest.raises(ToolError, match="changed during"):
        await edit(call, "a", "b")
    assert file.read_text() == "the user's"


async def test_a_cancelled_write_is_whole_or_absent(call, file, project):
    for turns in (2**power for power in range(30)):
        task = asyncio.create_task(call("write", filePath="f", content="line\n" * 2000))
        for _ in range(turns):
            await asyncio.sleep(0)
        if not task.cancel():
            break
        await asyncio.wait([task])
        assert not list(project.iterdir())
    assert turns > 1 and file.read_text() == "line\n" * 2000
