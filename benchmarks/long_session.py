"""A session of many messages: each turn is a prompt, a command with its output, and an answer."""

import json
from contextlib import closing
from functools import partial
from statistics import median

from axtui.messages import Message, Text, ToolCall, ToolResult
from axtui.paths import data_dir
from axtui.store.database import Database
from axtui.store.message_log import MessageLog
from axtui.store.sessions import Sessions
from benchmarks import samples
from benchmarks.screen import COLUMNS, END, ROWS
from benchmarks.stage import sized, timed
from tests.support.model_server import Say
from tests.support.terminal import ENTER, ESCAPE

PAGE_UP, TO_START, TO_END, SEARCH, FOCUS_OUT_AND_IN = "\x1b[5~", "\x1b[1;5H", "\x0c", "\x1b[19~", "\x1b[O\x1b[I"
TURNS_IN_CONTEXT = 25


def turn(number):
    call = ToolCall("bash", json.dumps({"command": f"sed -n {number},+40p module.py"}))
    result = ToolResult(call.call_id, "bash", "ok", samples.code(40, number * 40), "exit 0", lane="exclusive")
    return [
        Message("user", [Text(samples.sentence(number))]),
        Message("assistant", [Text(samples.sentence(number + 1)), call], stop="tool_calls"),
        Message("tool", [result]),
        Message("assistant", [Text(samples.section(number))], stop="stop"),
    ]


def store_session(stage, messages, compacted=True):
    """Its newest turns are the same whatever its length, so that the screen shows the same."""
    with closing(Database(data_dir())) as database, database.transaction():
        session = Sessions(database).create(stage.project, "A long session").id
        log = MessageLog(database, session)
        log.append(Message("user", [Text("Find the needle")]))
        for number in range(max(1, messages // 4), 0, -1):
            if compacted and number % TURNS_IN_CONTEXT == 0:
                log.append(Message("user", [Text(samples.section(number), True, "Compacted")], origin="summary"))
            for message in turn(number):
                log.append(message)
        log.append(Message("assistant", [Text(END)], stop="stop"))
    return session


def resume(stage, session):
    with stage.screen("--resume", session) as screen:
        return screen.time_from_start(END)


def one_more_step(stage, screen):
    stage.server.script(Say("§"))
    screen.type("go on")
    delay = stage.time_to_request(lambda: screen.send(ENTER))
    screen.rest()
    return delay


@sized(10_000)
def on_screen(stage, messages):
    """On screen, by messages in the session"""
    session = store_session(stage, messages)
    yield "Size of the store, MB", (data_dir() / "axtui.db").stat().st_size / 1e6
    yield "Resume, ms", median(resume(stage, session) for _ in range(7))
    with stage.screen("--resume", session) as screen:
        yield "Memory after resume, MB", screen.opened().megabytes()
        yield "Key echo, ms", screen.echo()
        yield "Focus out and in, then a key, ms", median(screen.time_to(k, FOCUS_OUT_AND_IN + k) for k in "ΣΦΨ")
        screen.type("\x15")
        pages = [screen.time_to_rest(PAGE_UP) for _ in range(9)]
        yield "Scroll a page, ms", median(pages)
        yield "Slowest page, ms", max(pages)
        screen.time_to_rest(TO_END)
        widths = range(COLUMNS - 10, COLUMNS, 2)
        yield "Resize, ms", median(screen.time_to_rest(partial(screen.resize, width, ROWS)) for width in widths)
        themes = ("light", "ember", "paper", "high-contrast", "dark")
        yield "Theme change, ms", median(screen.type(f"/theme {t}") or screen.time_to_rest(ENTER) for t in themes)
        yield "Enter to request, ms", median(one_more_step(stage, screen) for _ in range(5))
        yield "Export, ms", screen.time_of_line("/export all.md", "all.md.")
    with stage.screen("--resume", session) as screen:
        yield "Jump to the start, ms", screen.opened().time_to("needle", TO_START)
    with stage.screen("--resume", session) as screen:
        screen.opened().type("/search the needle")
        screen.send(ENTER)
        yield "Slowest key during a search, ms", max(screen.echoes(lambda count: count < 1))
    with stage.screen("--resume", session) as screen:
        yield "Search for the oldest message, ms", screen.opened().time_of_line("/search the needle", "1 of 1")
        yield "Memory after that, MB", screen.megabytes()
        screen.time_to_rest(ESCAPE)
        yield "Open the fork picker, ms", screen.time_of_line("/fork", "whole conversation")
        yield "Fork, ms", screen.time_to("This is a fork", ENTER)


@sized(10_000)
def from_outside(stage, messages):
    """Without the screen, by messages in the session, ms"""
    session = store_session(stage, messages)
    yield "`axtui run`: one more step, start to exit", timed(lambda: stage.command("run", "-r", session, "go on"))
    yield "`axtui session export`", timed(lambda: stage.command("session", "export", session), 3)
    for name, client in stage.clients():
        read = partial(client.session.messages, session)
        yield f"{name}: one more step", timed(partial(stage.turn, client, session))
        yield f"{name}: the last 50 messages", timed(lambda read=read: stage.wait(read(limit=50)))
        yield f"{name}: all messages", timed(lambda read=read: stage.wait(read()), 1)
    session = store_session(stage, messages, compacted=False)
    with stage.screen("--resume", session) as screen:
        yield "Screen, never compacted: first Enter to request", one_more_step(stage, screen.opened())
        yield "Screen, never compacted: later ones", median(one_more_step(stage, screen) for _ in range(3))


BENCHMARKS = [on_screen, from_outside]
