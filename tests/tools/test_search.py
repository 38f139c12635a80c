import os
import random
import subprocess
import sys

import pytest

from axtui.config.settings import PermissionRules
from axtui.permissions.policy import Policy
from axtui.tools.base import Context, ToolError
from axtui.tools.search import project_files
from axtui.tools.walk import Walk


def make(folder, *names, text="needle\n"):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def paths(output):
    return [match["path"] for match in output.data["matches"]]


async def test_search_covers_dot_files_but_not_git_or_ignored_ones(call, project):
    make(project, ".hidden/a", "src/b.py", "src/x.log", "build/c", "sub/.git/config")
    make(project, ".gitignore", text="*.log\nbuild/\n")
    os.mkfifo(project / "fifo")
    assert paths(await call("grep", pattern="needle")) == [".hidden/a", "src/b.py"]
    assert paths(await call("grep", pattern="needle", path="src")) == ["src/b.py"]
    listed = (await call("glob", pattern="**")).data
    assert listed == {"paths": [".gitignore", ".hidden/a", "src/b.py"], "truncated": False}
    assert sorted(await project_files(project)) == listed["paths"]


@pytest.mark.parametrize(
    ("pattern", "found"),
    [
        ("*.py", ["a.py", "src/b.py", "src/deep/c.py"]),
        ("./src/*.{py,md}", ["src/b.py", "src/d.md"]),
        ("src/deep/", ["src/deep/c.py"]),
        ("!*.py", ["src/d.md"]),
        ("*.rs", []),
    ],
)
async def test_glob_and_include_patterns(call, project, pattern, found):
    make(project, "a.py", "src/b.py", "src/deep/c.py", "src/d.md")
    assert (await call("glob", pattern=pattern)).data["paths"] == found
    assert paths(await call("grep", pattern="needle", include=pattern)) == found


async def test_a_pattern_that_leaves_the_project_is_judged_there(call, tools, workspace, tmp_path):
    make(other := tmp_path.resolve() / "other", "a.py")
    for pattern in "../other/*.py", f"{other}/*.py":
        arguments = tools["glob"].parse(f'{{"pattern": "{pattern}"}}')
        assert tools["glob"].accesses(arguments, Context(workspace))[0].path == other
        assert (await call("glob", pattern=pattern)).data["paths"] == [str(other / "a.py")]


async def test_a_cut_result_is_the_first_in_order(call, project):
    chance = random.Random(1)
    names = sorted(f"{chance.choice(['a', 'a.b', 'a-', 'é', 'Z', '['])}/{n % 7}/{n}" for n in range(900))
    make(project, *chance.sample(names, len(names)), text="needle\nneedle\nneedle\n")
    assert (await call("glob", pattern="*")).data == {"paths": names[:200], "truncated": True}
    output = await call("grep", pattern="needle")
    expected = [(name, line) for name in names for line in (1, 2, 3)][:100]
    assert [(match["path"], match["line"]) for match in output.data["matches"]] == expected
    assert output.data["truncated"] and "Narrow" in output.text


async def test_one_file_with_many_matches_or_a_long_line(call, project):
    make(project, "many", text="needle\n" * 5000)
    make(project, "long", text="é" * 5000 + "needle" + "x" * 5000)
    first, *rest = (await call("grep", pattern="needle")).data["matches"]
    assert "éneedlex" in first["text"] and len(first["text"]) < 310
    assert [match["line"] for match in rest] == list(range(1, 100))


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
@pytest.mark.parametrize("path", [".", "f"])
async def test_grep_finds_a_line_however_the_file_was_saved(call, project, codec, path):
    (project / "f").write_bytes("needle\r\nneedle café\r\n".encode(codec))
    (project / "binary").write_bytes(b"needle\n\xe9\0")
    text = "needle caf\ufffd" if codec == "latin-1" else "needle café"
    assert (await call("grep", pattern="^needle( caf.)?$", path=path)).text == f"f:1:needle\nf:2:{text}"


async def test_grep_sees_a_file_that_stops_being_utf8_and_reads_no_other_twice(call, project, monkeypatch):
    read, decode = [], Walk._decode
    monkeypatch.setattr(Walk, "_decode", lambda walk, name: read.append(name) or decode(walk, name))
    for name in "ab":
        (project / name).write_text("nothing\n")
    assert (await call("grep", pattern="needle")).text == "No matches."
    (project / "b").write_bytes("café needle\n".encode("latin-1"))
    assert (await call("grep", pattern="needle")).text.startswith("b:1:caf")
    assert sorted(read) == ["a", "b", "b"]


async def test_grep_withholds_what_may_not_be_read(call, workspace, project, tmp_path):
    outside = tmp_path.resolve() / "outside"
    make(project, "ok", ".env", ".env.example", "private/a")
    make(outside, "notes", ".env")
    (project / "link").symlink_to(outside / "notes")
    (project / "folder").symlink_to(outside)
    workspace.readable = Policy(project, "ask", PermissionRules(deny=["read(private)"]), workspace.scratch).readable
    output = await call("grep", pattern="needle")
    assert paths(output) == [".env.example", "ok"] and "Withheld: 2 files" in output.text
    assert paths(await call("grep", pattern="needle", path=".env")) == [".env"]
    assert paths(await call("grep", pattern="needle", path="folder")) == [str(outside / "notes")]


@pytest.mark.parametrize(
    ("name", "given", "cause"),
    [
        ("grep", {"pattern": "("}, "Bad pattern"),
        ("grep", {"pattern": "a", "path": "gone"}, "does not exist"),
        ("grep", {"pattern": "a", "path": ".git"}, "does not enter"),
        ("glob", {"pattern": "[a"}, "unclosed"),
    ],
)
async def test_a_bad_search_names_its_cause(call, name, given, cause):
    with pytest.raises(ToolError, match=cause):
        await call(name, **given)


def test_what_cannot_be_opened_is_skipped_and_counted(project):
    make(project, "ok", "shut/a", "locked")
    for name in "shut", "locked":
        (project / name).chmod(0)
    script = """
import asyncio, ctypes, os, pathlib
from axtui.tools.base import Context
from axtui.tools.search import Grep
from axtui.tools.workspace import Workspace
if os.geteuid() == 0:  # Root obeys modes once it gives up its capabilities.
    assert ctypes.CDLL(None).capset((ctypes.c_uint * 2)(0x20080522, 0), (ctypes.c_uint * 6)()) == 0
here = pathlib.Path()
print(asyncio.run(Grep().run(Grep().parse('{"pattern": "needle"}'), Context(Workspace(here, here)))).text)
"""
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=project, text=True)
    (project / "shut").chmod(0o700)
    assert printed == "ok:1:needle\n[Skipped 2 entries that could not be opened.]\n"
