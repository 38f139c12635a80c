import json

import pytest

from tests.support.model_server import Call, Say
from tests.support.skills import called
from tests.worktree.repos import write

RULE = "Tabs, never spaces."


@pytest.fixture(autouse=True)
def files(project):
    write(project, {"AGENTS.md": "Of the root.", "pkg/AGENTS.md": RULE, "pkg/deep/a.txt": "a", "top.txt": "top"})


def given(server):
    return server.requests[-1].raw.count(RULE.encode())


async def read(run, path="pkg/deep/a.txt"):
    return await called(run, "read", filePath=path)


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("read", {"filePath": "pkg/deep/a.txt"}),
        ("write", {"filePath": "pkg/new/b.txt", "content": "b"}),
        ("grep", {"pattern": "zzz", "path": "pkg"}),
        ("glob", {"pattern": "*", "path": "pkg/deep"}),
        ("bash", {"command": "cat pkg/deep/a.txt"}),
        ("bash", {"command": "cd pkg && true"}),
        ("batch", {"calls": [{"tool": "read", "parameters": {"filePath": "pkg/deep/a.txt"}}] * 2}),
    ],
)
async def test_they_come_with_the_first_touch_and_only_once(start, server, tool, arguments):
    run = start()
    await read(run, "top.txt")
    assert given(server) == 0
    await run.ask("work", Say(Call(tool, **arguments), Call(tool, **arguments)))
    assert given(server) == 1
    await read(run)
    assert (given(server), server.requests[-1].raw.count(b"Of the root.")) == (1, 1)
    assert len({request.system for request in server.requests}) == 1


async def test_outer_folders_come_first_and_claude_md_serves_without_agents_md(start, project):
    write(project, {"pkg/CLAUDE.md": "Unused.", "pkg/deep/CLAUDE.md": "Inner\r\nrule.\r\n".encode("utf-8-sig")})
    result = await read(start())
    assert result.output.index(RULE) < result.output.index("]\nInner\nrule.\n[")
    assert result.data["instructions"] == ["pkg/AGENTS.md", "pkg/deep/CLAUDE.md"]
    assert "loaded pkg/AGENTS.md" in result.summary


@pytest.mark.parametrize("command", ["/compact", "/undo"])
async def test_they_come_again_once_dropped(start, server, command):
    run = start()
    await run.ask("hello")
    await read(run)
    await run.ask(command)
    await run.ask("go on")
    assert given(server) == 0
    await read(run)
    assert given(server) == 1


async def test_a_resumed_session_gets_them_again_only_if_they_changed(start, server, project):
    run = start()
    await read(run)
    await run.session.runtime.close_session(run.session)
    run = start(resume=run.session.id)
    await read(run)
    assert given(server) == 1
    write(project, {"pkg/AGENTS.md": "Spaces after all."})
    assert "Spaces after all." in (await read(run)).output


async def test_they_pause_a_recipe_the_first_time(start, server):
    paths = {"one": "pkg/deep/a.txt", "two": "top.txt"}
    steps = [{"id": name, "tool": "read", "parameters": {"filePath": path}} for name, path in paths.items()]
    recipe = {"steps": steps, "select": [{"step": "two", "path": ["text"]}]}
    run = start(experimental={"read_only_recipes": True})
    paused = await called(run, "read_recipe", **recipe)
    assert (paused.data["status"], len(paused.children), given(server)) == ("paused", 1, 1)
    assert json.loads((await called(run, "read_recipe", **recipe)).output)["status"] == "completed"


async def test_what_is_not_the_projects_own_is_left_out(start, project, tmp_path):
    write(tmp_path, {"outside/AGENTS.md": RULE, "outside/a": "a"})
    write(project, {"node_modules/x/AGENTS.md": RULE, "denied/AGENTS.md": RULE})
    write(project, dict.fromkeys(["node_modules/x/a", "linked/a", "denied/a"], "a"))
    (project / "linked/AGENTS.md").symlink_to(tmp_path / "outside/AGENTS.md")
    run = start(permissions={"deny": ["read(denied/AGENTS.md)"]})
    for path in "../outside/a", "node_modules/x/a", "linked/a", "denied/a":
        assert (await read(run, path)).output == "1\ta"


async def test_a_long_file_is_cut_and_the_next_waits_for_another_call(start, project):
    write(project, {"pkg/AGENTS.md": "x" * 64_000 + RULE, "pkg/deep/AGENTS.md": "Inner."})
    run = start()
    output = (await read(run)).output
    assert RULE not in output and "[Cut here." in output and "Inner." not in output
    assert (await read(run)).data["instructions"] == ["pkg/deep/AGENTS.md"]
