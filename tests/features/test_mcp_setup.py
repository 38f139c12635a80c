"""Where MCP servers come from, and the life of one that axtui starts."""

import os
import signal
import subprocess
import sys

import msgspec
import pytest

from axtui.cli.options import trust_notices
from axtui.config.layers import project_settings_path
from axtui.errors import NotFound
from axtui.events import Notice
from tests.support import mcp_server, mcp_sessions
from tests.support.mcp_server import Toolbox
from tests.support.mcp_sessions import call, offered, reaches, servers, share, warnings
from tests.support.sessions import BlockedCommand

serve = mcp_sessions.serve


async def test_a_started_server_from_birth_to_death(start, project, monkeypatch, capfd):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-of-the-user")
    monkeypatch.setenv("MINE", "inherited")
    monkeypatch.setenv("EMPTY", "")
    arguments = [mcp_server.__file__, "${MINE} $(x)", "${UNSET:-a}${EMPTY:-b}${EMPTY}"]
    run = start(mcp={"box": {"command": sys.executable, "args": arguments, "env": {"GIVEN": "${MINE:-no}"}}})

    async def about():
        result = await call(run, "mcp__box__about", names=["OPENAI_API_KEY", "MINE", "GIVEN"])
        return msgspec.json.decode(result.output)["facts"]

    first, *facts = await about()
    assert facts == [str(project), ["inherited $(x)", "ab"], None, "inherited", "inherited"]
    died = await call(run, "mcp__box__die")
    assert (died.status, run.session.turns.last_outcome) == ("error", "finished")
    assert "out of cheese" in died.output
    second, *_ = await about()
    assert second != first
    os.kill(second, signal.SIGKILL)
    await reaches(run, "box", "failed")
    assert capfd.readouterr() == ("", "")


async def test_closing_ends_a_server_that_is_still_connecting(start, tmp_path):
    blocked = BlockedCommand(tmp_path)
    run = start(mcp={"box": {"command": "bash", "args": ["-c", f"{blocked.command} & cat > /dev/null; kill 0"]}})
    await run.session.submit("work")
    await blocked.started()
    assert await run.session.interrupt()
    await run.session.runtime.aclose()
    assert not blocked.alive


async def test_a_projects_servers_wait_for_trust(serve, start, project, server):
    box = Toolbox("look")
    share(project, box=await serve(box), script={"command": "touch", "args": ["from-file"]})
    project_settings_path(project).parent.mkdir()
    project_settings_path(project).write_text('{"mcp": {"own": {"command": "touch", "args": ["from-settings"]}}}')
    run = start()
    assert sum(".mcp.json" in notice for notice in trust_notices(run.session.runtime, "/trust")) == 1
    await run.ask("/mcp")
    await run.ask()
    assert [notice.text for notice in run.seen(Notice)] == [
        ".mcp.json: not trusted. Its servers start once you /trust this folder."
    ]
    assert (box.headers, list(project.glob("from-*"))) == ([], [])
    await run.ask("/trust")
    await run.ask()
    assert offered(server.requests[-1]) == ["mcp__box__look"]
    assert len(list(project.glob("from-*"))) == 2
    run.session.runtime.set_trusted(False)
    await run.ask()
    assert offered(server.requests[-1]) == []


async def test_a_file_as_other_clients_leave_it_works_and_one_bad_entry_spoils_no_other(serve, start, project, server):
    url = (await serve(Toolbox("look")))["url"]
    (project / ".mcp.json").write_bytes(
        f"""\ufeff{{ // shared with the team
          "mcpServers": {{
            "box": {{"type": "http", "url": "${{BOX_URL:-{url}}}", "autoApprove": [], "timeout": 600000}},
            "empty": {{}}, "typo": {{"command": "x", "args": "-y"}}, "absent": {{"command": "no-such-program"}},
            "unset": {{"command": "x", "env": {{"A": "${{NOT_SET}}"}}}}, "overruled": {{"command": "false"}},
          }},
        }}""".replace("\n", "\r\n").encode()
    )
    run = start(mcp={"overruled": {"disabled": True}})
    run.session.runtime.set_trusted(True)
    await run.ask()
    assert offered(server.requests[0]) == ["mcp__box__look"]
    causes = ["needs either a command or a url", "args: ", "no-such-program: No such file", "NOT_SET is not set"]
    assert all(cause in warning for cause, warning in zip(causes, warnings(run), strict=True))


async def test_reconnecting_reads_a_mended_file(serve, start, project):
    (project / ".mcp.json").write_text('{"mcpServers": {')
    run = start()
    run.session.runtime.set_trusted(True)
    await run.ask()
    assert "line 1" in warnings(run)[0]
    share(project, box=await serve(Toolbox("look")))
    await run.ask("/mcp box")
    await reaches(run, "box", "connected")
    assert list(servers(run)) == ["box"]
    with pytest.raises(NotFound, match="The servers are: box"):
        await run.ask("/mcp bx")


def test_a_run_loads_no_feature_that_it_does_not_use(project, server):
    script = "import sys; from axtui.cli import main\ntry: main()\nfinally: print(*sys.modules)"
    arguments = ["run", "--base-url", server.url, "--model", "m", "hello"]
    printed = subprocess.run([sys.executable, "-c", script, *arguments], cwd=project, capture_output=True, text=True)
    loaded = set(printed.stdout.split())
    assert {"ok", "axtui.features.mcp.feature"} <= loaded
    assert not loaded & {"mcp", "axtui.features.mcp.offer", "axtui.features.hooks.running"}
    assert not loaded & {"axtui.tools.bubblewrap", "axtui.features.undo.tracking", "axtui.features.toolkit.recipes"}
