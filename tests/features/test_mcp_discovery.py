import json

import pytest

from axtui.events import TurnEnded
from axtui.features.mcp.discovery import MOST_SELECTED
from tests.support import mcp_sessions
from tests.support.mcp_server import Toolbox, catalogue, tool
from tests.support.mcp_sessions import call, offered, servers, warnings
from tests.support.model_server import Call, Say
from tests.support.sessions import Driver, Latches

serve = mcp_sessions.serve

ON = {"mcp_tool_discovery": True}


async def search(run, query):
    return json.loads((await call(run, "tool_search", query=query)).output)["tools"]


async def test_200_tools_cost_one_until_a_search_finds_five(serve, start, server):
    box = Toolbox(*catalogue())
    mcp = {"box": await serve(box)}
    ordinary = start(mcp=mcp)
    await ordinary.ask()
    await start(mcp=mcp, experimental=ON).ask("work", Say(Call("tool_search", query="deleting invoices")))
    everything, first, second = server.requests
    assert len(offered(everything)) == 200
    assert "mcp_tool_discovery" in warnings(ordinary)[0]
    assert first.tools == [*everything.tools[:-200], "tool_search"]
    assert first.size < everything.size / 5
    found = json.loads(second.turns[-1][1])["tools"]
    assert (len(found), found[0]["name"]) == (5, "mcp__box__delete_invoice")
    assert "id" in found[0]["parameters"]["properties"]
    assert set(offered(second)) == {"tool_search", *(each["name"] for each in found)}
    assert box.calls == []


async def test_a_tool_can_be_called_from_the_next_request_on_and_still_asks(serve, start):
    box = Toolbox("look")
    run = start(attended=False, permission_mode="ask", mcp={"box": await serve(box)}, experimental=ON)
    look = Call("mcp__box__look")
    await run.ask("work", Say(Call("tool_search", query="look"), look), Say(look))
    assert [result.status for result in run.results] == ["ok", "error", "refused"]
    run.session.set_permission_mode("full")
    assert (await call(run, "mcp__box__look")).status == "ok"


async def test_a_selection_is_the_sessions_own_and_survives_a_resume(serve, start, server):
    settings = {"mcp": {"box": await serve(Toolbox("look", "other"))}, "experimental": ON}
    run = start(**settings)
    await search(run, "look")
    await Driver(run.session.runtime.new_session(), server).ask()
    await run.session.runtime.aclose()
    await start(resume=run.session.id, **settings).ask()
    assert [offered(request) for request in server.requests[-2:]] == [
        ["tool_search"],
        ["tool_search", "mcp__box__look"],
    ]


async def test_a_full_selection_drops_what_was_longest_unused(serve, start, server):
    names = [f"mcp__box__t{number}" for number in range(35)]
    run = start(mcp={"box": await serve(Toolbox(*(f"t{number}" for number in range(35))))}, experimental=ON)
    searches = [Call("tool_search", query=" ".join(names[at : at + 5])) for at in range(0, 35, 5)]
    await run.ask("work", *map(Say, searches[:6]), Say(Call(names[4])), Say(searches[6]))
    selected = set(offered(server.requests[-1])[1:])
    assert len(selected) == MOST_SELECTED == 32
    assert set(names) - selected == set(names[1:4])


async def test_a_selection_is_cut_to_what_is_admitted_now(serve, start, server):
    box = Toolbox("look_a", "look_b", "look_c", "look_denied")
    run = start(mcp={"box": await serve(box)}, experimental=ON, permissions={"deny": ["mcp__box__look_denied"]})
    assert len(await search(run, "look")) == 3
    run.session.runtime.flags["permissions"]["deny"].append("mcp__box__look_a")
    run.session.runtime.reload_settings()
    await box.change_to("look_a", "look_b")
    await run.until(lambda: len(servers(run)["box"].tools) == 2)
    await run.ask()
    assert offered(server.requests[-1]) == ["tool_search", "mcp__box__look_b"]


async def test_a_large_schema_comes_with_the_next_request(serve, start, server):
    large = tool("huge", properties={f"field{number}": {"type": "string"} for number in range(500)})
    (found,) = await search(start(mcp={"box": await serve(Toolbox(large))}, experimental=ON), "huge")
    assert set(found) == {"name", "description", "schemaOmitted"}
    assert server.requests[-1].body["tools"][-1]["function"]["parameters"] == large.input_schema


async def test_queries_as_models_write_them(serve, start):
    box = Toolbox("getPullRequest", tool("w", "查询城市天气"), tool("s", "Search the café's issues"), "other")
    run = start(mcp={"box": await serve(box)}, experimental=ON)
    best = {"pull requests": "getPullRequest", "天气": "w", 'issue" OR NEAR(*': "s", "CAFE": "s", "mcp__box__w": "w"}
    for query, name in best.items():
        assert [found["name"] for found in await search(run, query)] == [f"mcp__box__{name}"]
    assert await search(run, "zebra") == []
    assert (await call(run, "tool_search", query=" * ")).status == "error"


async def test_when_the_search_is_denied_the_admitted_catalogue_is_offered(serve, start, server):
    rules = {"deny": ["tool_search", "mcp__box__b"]}
    await start(mcp={"box": await serve(Toolbox("a", "b"))}, experimental=ON, permissions=rules).ask()
    assert offered(server.requests[0]) == ["mcp__box__a"]


@pytest.mark.parametrize("discovery", [True, False])
async def test_another_tool_of_that_name_is_an_error(serve, start, server, discovery):
    run = start(mcp={"box": await serve(Toolbox("a"))}, experimental={"mcp_tool_discovery": discovery})
    rival = Latches(run.session)
    rival.tools()[0].name = "tool_search"
    run.session.features.append(rival)
    await run.ask()
    assert ("Another tool is called tool_search" in (run.seen(TurnEnded)[0].error or "")) == discovery
    assert len(server.requests) == (0 if discovery else 1)
