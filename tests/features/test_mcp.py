"""MCP tools in a session, against small real servers."""

import json
import re
from pathlib import Path

import pytest
from mcp import types

from axtui.features.mcp import offer
from axtui.features.mcp.results import MOST_IMAGES
from tests.support import mcp_sessions
from tests.support.mcp_server import Toolbox, serving, text, tool
from tests.support.mcp_sessions import call, offered, reaches, servers, warnings
from tests.support.model_server import Call, Say

serve = mcp_sessions.serve

PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="


async def test_the_first_request_has_the_tools_and_calls_run_alone(serve, start, server):
    hinted = tool("look")
    hinted.annotations = types.ToolAnnotations(read_only_hint=True)
    box = Toolbox(hinted, instructions="Look twice.")
    run = start(mcp={"box": await serve(box)})
    await run.ask("work", Say(Call("mcp__box__look", at="茶"), Call("mcp__box__look", raw="[1]")))
    assert offered(server.requests[0]) == ["mcp__box__look"]
    assert "Look twice." in server.requests[0].system
    assert [(result.status, result.lane) for result in run.results] == [("ok", "exclusive"), ("error", None)]
    assert box.calls == [("look", {"at": "茶"})]


async def test_sessions_share_one_connection(serve, start):
    box = Toolbox("look")
    run = start(mcp={"box": await serve(box)})
    await run.ask()
    runtime = run.session.runtime
    second = type(run)(runtime.new_session(), run.server)
    await runtime.close_session(run.session)
    runtime.reload_settings()
    assert (await call(second, "mcp__box__look")).status == "ok"
    assert box.listings == 1


async def test_a_server_that_is_slow_to_connect_delays_one_request_and_joins_later(serve, start, server, monkeypatch):
    monkeypatch.setattr(offer, "ATTENDED_WAIT", 0.05)
    box = Toolbox("look")
    box.may_list.clear()
    run = start(mcp={"box": await serve(box)})
    await run.ask()
    assert warnings(run) == ["MCP server box is still connecting. Its tools will follow."]
    box.may_list.set()
    await reaches(run, "box", "connected")
    await run.ask()
    assert [offered(request) for request in server.requests] == [[], ["mcp__box__look"]]


async def test_an_unattended_run_waits_longer(serve, start, server, monkeypatch):
    monkeypatch.setattr(offer, "ATTENDED_WAIT", 0)
    await start(attended=False, mcp={"box": await serve(Toolbox("look"))}).ask()
    assert offered(server.requests[0]) == ["mcp__box__look"]


async def test_a_server_that_never_answers_fails(serve, start, monkeypatch):
    monkeypatch.setattr("axtui.features.mcp.link.CONNECT_SECONDS", 0.1)
    box = Toolbox("look")
    box.may_list.clear()
    run = start(mcp={"box": await serve(box)})
    await run.ask()
    assert warnings(run) == ["MCP server box failed. It did not answer within 0.1 s."]


async def test_a_call_asks_with_its_arguments_and_always_covers_the_tool(serve, start, server):
    box = Toolbox("look")
    run = start(permission_mode="ask", mcp={"box": await serve(box)})
    server.script(Say(Call("mcp__box__look", at="this"), Call("mcp__box__look", at="that")))
    await run.session.submit("work")
    approval = await run.approval()
    assert (json.loads(approval.subject), approval.always, box.calls) == ({"at": "this"}, ["mcp__box__look"], [])
    run.session.approvals.answer(approval.id, "always")
    await run.idle()
    assert len(box.calls) == 2


async def test_rules_modes_and_hooks_apply(serve, start, server):
    box = Toolbox("get", "put", "drop_a", "drop_b", "guarded")
    run = start(
        attended=False,
        permission_mode="ask",
        permissions={"allow": ["mcp__box__g*"], "deny": ["mcp__box__drop_*"]},
        hooks={"before_tool": [{"command": "exit 2", "tools": ["mcp__*__guarded"]}]},
        mcp={"box": await serve(box)},
    )
    await run.ask("work", Say(*(Call(f"mcp__box__{name}") for name in ("get", "put", "drop_a", "guarded"))))
    assert offered(server.requests[0]) == ["mcp__box__get", "mcp__box__put", "mcp__box__guarded"]
    assert [result.status for result in run.results] == ["ok", "refused", "error", "refused"]
    run.session.set_permission_mode("plan")
    assert (await call(run, "mcp__box__put")).status == "refused"
    assert box.calls == [("get", {})]


@pytest.mark.parametrize(
    ("way_out", "status", "words"),
    [("timeout", "error", "No answer within 0.2 s"), ("hurry", "error", "did not wait"), ("esc", "interrupted", "")],
)
async def test_a_slow_call_can_be_left_and_the_server_hears_of_it(serve, start, server, way_out, status, words):
    box = Toolbox("hang", "look")
    run = start(mcp={"box": await serve(box, timeout=0.2 if way_out == "timeout" else 600)})
    server.script(Say(Call("mcp__box__hang")))
    await run.session.submit("work")
    await box.hanging.wait()
    if way_out == "hurry":
        await run.steer("never mind")
        run.session.hurry()
    elif way_out == "esc":
        await run.session.interrupt()
    await run.idle()
    await box.cancelled.wait()
    assert run.results[0].status == status
    assert words in run.results[0].output
    assert (await call(run, "mcp__box__look")).status == "ok"


async def test_results_are_bounded_and_images_pass(serve, start, server):
    box = Toolbox("long", "pictures", "fail")
    image = types.ImageContent(type="image", data=PNG, mime_type="image/png")
    sound = types.AudioContent(type="audio", data="AAAA", mime_type="audio/wav")
    box.results = {
        "long": types.CallToolResult(content=[text(f"\x1b[2Jhead{'x' * 3_000_000}tail")]),
        "pictures": types.CallToolResult(content=[sound, *[image] * (MOST_IMAGES + 1)]),
        "fail": types.CallToolResult(content=[text("no such ticket")], is_error=True),
    }
    run = start(mcp={"box": await serve(box)})
    await run.ask("work", Say(*(Call(f"mcp__box__{name}") for name in box.results)))
    long, pictures, failed = run.results
    assert (long.output[:4], long.output[-4:], len(long.output) < 31_000) == ("head", "tail", True)
    assert Path(re.search(r"in (\S+\.log)", long.output)[1]).stat().st_size > 3_000_000
    assert server.requests[1].raw.count(PNG.encode()) == MOST_IMAGES
    assert "audio/wav" in pictures.output
    assert "Left out" in pictures.output.splitlines()[-1]
    assert (failed.status, failed.output) == ("error", "no such ticket")


async def test_names_and_schemas_are_made_fit_for_providers(serve, start, server):
    names = ["files.read", "files_read", "git.log", "x" * 100 + "a", "x" * 100 + "b"]
    either = tool("either", anyOf=[{"properties": {"a": {"type": "string"}}}, {"properties": {"b": {}}}])
    box = Toolbox(*names, either)
    run = start(mcp={"my box": await serve(box)})
    await run.ask()
    *fitted, _ = offered(server.requests[0])
    assert fitted[2] == "mcp__my_box__git_log"
    schema = server.requests[0].body["tools"][-1]["function"]["parameters"]
    assert schema == {"type": "object", "properties": {"a": {"type": "string"}, "b": {}}}
    await run.ask("work", Say(*map(Call, fitted)))
    assert [name for name, _ in box.calls] == names


async def test_a_changed_list_of_tools_is_followed(serve, start, server):
    box = Toolbox("old")
    run = start(mcp={"box": await serve(box)})
    await call(run, "mcp__box__old")
    await box.change_to("new")
    await run.until(lambda: servers(run)["box"].tools[0].name == "new")
    await run.ask()
    assert offered(server.requests[-1]) == ["mcp__box__new"]


async def test_a_refused_token_is_explained_without_showing_it(serve, start, monkeypatch):
    monkeypatch.setenv("BOX_TOKEN", "hunter2")
    box = Toolbox("look")
    box.refuses_with = 401
    run = start(mcp={"box": await serve(box, headers={"Authorization": "Bearer ${BOX_TOKEN}"})})
    await run.ask()
    await run.ask()
    (warning,) = warnings(run)
    assert "HTTP 401" in warning
    assert "hunter2" not in warning
    assert box.headers[0][b"authorization"] == b"Bearer hunter2"


async def test_a_server_that_goes_away_costs_error_results(start):
    async with serving(Toolbox("look")) as url:
        run = start(mcp={"box": {"url": url}})
        await run.ask()
    for _ in range(2):
        result = await call(run, "mcp__box__look")
        assert (result.status, run.session.turns.last_outcome) == ("error", "finished")
    assert "Cannot reach it" in result.output


async def test_a_short_tool_profile_leaves_them_out(serve, start, server):
    run = start(tool_profile="core", mcp={"box": await serve(Toolbox("look"))})
    await run.ask()
    await reaches(run, "box", "connected")
    await run.ask()
    assert offered(server.requests[-1]) == []


async def test_the_dialog_shows_errors_and_reconnects(serve, start, client):
    box = Toolbox("look")
    box.refuses_with = 503
    dying = {"command": "sh", "args": ["-c", r"printf '\033[31m[b]no database\n' >&2"]}
    run = start(mcp={"box": await serve(box), "dying": dying, "off": {"disabled": True}})
    app = await client(run)
    await app.press("/mcp\r")
    await app.shows("MCP servers", "MCP server box failed", "HTTP 503", "disabled")
    box.refuses_with = None
    await app.press("\r")
    await app.shows("connected · 1 tool", "mcp__box__ before", "│ look")
    await app.press("\x1b[B")
    await app.shows("│ It closed the connection", "│ [b]no database")
