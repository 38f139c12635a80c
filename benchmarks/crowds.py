"""Many queue rows, sessions, MCP tools and HTTP clients."""

import asyncio
import logging
import time
from contextlib import AsyncExitStack, closing
from functools import partial
from statistics import median

from axtui import sdk
from axtui.events import TurnEnded
from axtui.messages import Message, Text
from axtui.paths import data_dir
from axtui.store.database import Database
from axtui.store.message_log import MessageLog
from axtui.store.queue_rows import Payload, QueueRows
from axtui.store.sessions import Sessions
from benchmarks import samples
from benchmarks.stage import sized, timed
from tests.support.api import until_event
from tests.support.mcp_server import Toolbox, catalogue, serving
from tests.support.model_server import Call, Hold, Say
from tests.support.terminal import CTRL_S, ENTER, ESCAPE

OPEN_QUEUE, DOWN = "\x11", "\x1b[B"
SEARCHES = ["delete invoice", "issue", "customer", "order", "branch", "release", "alert"]


def store_queue(stage, count):
    with closing(Database(data_dir())) as database, database.transaction():
        session = Sessions(database).create(stage.project, "A long queue").id
        for number in range(count):
            QueueRows(database, session).insert("followup", "paused", Payload(samples.sentence(number)), number)
    return session


@sized(1_000)
def queue(stage, rows):
    """The queue, by rows, ms"""
    with stage.screen("--resume", store_queue(stage, rows)) as screen:
        yield "Screen: key echo", screen.opened().echo()
        yield "Screen: open /queue", screen.time_to("send now", OPEN_QUEUE)
        yield "Screen: move the selection", median(screen.time_to_rest(DOWN) for _ in range(5))
        yield "Screen: move a row", median(screen.time_to("›", "K") for _ in range(5))
        screen.time_to_rest(ESCAPE)
        stage.server.script(Say("words", Hold()), Say("words", Hold()))
        screen.time_to("words", "\x0f")
        yield (
            "Screen: promote with ctrl+s",
            timed(lambda: screen.time_to("Steered" if rows > 33 else "waiting", CTRL_S), 1),
        )
    for name, client in stage.clients():
        session, calls = store_queue(stage, rows), client.task_queue
        last = stage.wait(calls.list(session))[-1].id
        for label, call in {
            "list": partial(calls.list, session),
            "add a row": partial(calls.add, session, "more"),
            "move the last row to the front": partial(calls.send_now, last),
        }.items():
            yield f"{name}: {label}", timed(lambda call=call: stage.wait(call()), 1 if "front" in label else 5)


@sized(1_000)
def sessions(stage, count):
    """The session picker, by sessions, ms"""
    with closing(Database(data_dir())) as database, database.transaction():
        for number in range(count):
            session = Sessions(database).create(stage.project, samples.sentence(number)[:80]).id
            MessageLog(database, session).append(Message("user", [Text(samples.sentence(number))]))
    with stage.screen() as screen:
        yield "Screen: open", screen.opened().time_of_line("/sessions", "to filter")
        yield "Screen: a key that filters", screen.echo()
    yield "`axtui session list`", timed(lambda: stage.command("session", "list"))
    for name, client in stage.clients():
        yield f"{name}: list", timed(lambda client=client: stage.wait(client.session.list()))


@sized(200)
def mcp_tools(stage, count):
    """MCP, by tools, ms"""
    tools = catalogue()
    logging.getLogger("uvicorn.error").disabled = True  # the mock would report each client that is killed
    with stage.entered(serving(Toolbox(*tools[:count]))) as url:
        servers = {f"work{number}": {"url": url} for number in range(max(1, count // len(tools)))}
        for discovery in False, True:
            stage.configure(mcp=servers, experimental={"mcp_tool_discovery": discovery})
            label = "with discovery" if discovery else "all offered"
            with stage.screen() as screen:
                yield f"Screen, {label}: start", screen.time_from_start("help")
                connecting = asyncio.to_thread(screen.echoes, lambda count: count < 100)
                yield f"Screen, {label}: slowest key while connecting", max(stage.wait(connecting))
                step = partial(stage.time_to_request, lambda: screen.send(ENTER))
                yield f"Screen, {label}: Enter to request", median(screen.type("work") or step() for _ in range(7))


def mcp_requests(stage):
    """A request for one word, with a server of 200 tools, KB"""
    logging.getLogger("uvicorn.error").disabled = True
    with stage.entered(serving(Toolbox(*catalogue()))) as url:
        for label, servers, discovery, queries in [
            ("No server", {}, False, []),
            ("Without discovery", {"work": {"url": url}}, False, []),
            ("Discovery, before a search", {"work": {"url": url}}, True, []),
            ("Discovery, after one search", {"work": {"url": url}}, True, SEARCHES[:1]),
            ("Discovery, after seven searches", {"work": {"url": url}}, True, SEARCHES),
        ]:
            stage.configure(mcp=servers, experimental={"mcp_tool_discovery": discovery})
            with stage.embedded() as client:
                searches = [Say(Call("tool_search", query=query)) for query in queries]
                stage.turn(client, stage.wait(client.session.create()).id, *searches)
            yield label, stage.server.requests[-1].size / 1000


@sized(100)
def http_clients(stage, count):
    """HTTP, by clients at once, ms"""

    async def follow(url):
        async with AsyncExitStack() as stack:
            clients = [await stack.enter_async_context(sdk.connect(url)) for _ in range(count)]
            session = (await clients[0].session.create()).id
            streams = [await stack.enter_async_context(client.events(session)) for client in clients]
            stage.server.script(Say(*samples.markdown(2000).split(" ")))
            began = time.perf_counter()
            await clients[0].session.prompt(session, "work")
            await asyncio.gather(*(until_event(events, TurnEnded) for events in streams))
            followed = time.perf_counter()
            await asyncio.gather(*map(own_turn, clients))
            return (followed - began) * 1000, (time.perf_counter() - followed) * 1000

    async def own_turn(client):
        session = (await client.session.create()).id
        await client.session.prompt(session, "work")
        assert (await client.session.wait(session)).outcome == "finished"

    with stage.listener() as url:
        followed, worked = stage.wait(follow(url))
    yield "All follow one turn of 300 deltas to its end", followed
    yield "Each starts a session and runs a turn", worked


BENCHMARKS = [queue, sessions, mcp_tools, mcp_requests, http_clients]
