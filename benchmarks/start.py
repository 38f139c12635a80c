"""Starting, resting and correcting, through each interface."""

import asyncio
import sys
import time
from functools import partial
from statistics import median

from axtui.ids import new_id
from benchmarks.screen import END
from benchmarks.stage import timed
from tests.support.model_server import Call, Hold, Say
from tests.support.terminal import CTRL_S

BARE_TEXTUAL = """
from textual.app import App
from textual.widgets import TextArea

class Bare(App):
    def compose(self):
        yield TextArea()

Bare().run()
"""


def first_key(stage, *arguments, **options):
    with stage.screen(*arguments, **options) as screen:
        screen.time_from_start("\x1b[?2004h")  # until then, the terminal would echo the key itself
        screen.send(END)
        return screen.time_from_start(END)


def start(stage):
    """Start and rest"""
    pairs = [(first_key(stage), first_key(stage, "-c", BARE_TEXTUAL, program=[sys.executable])) for _ in range(21)]
    yield "Start to first typed key, ms", median(own for own, _ in pairs)
    yield "The same for a bare Textual app with one TextArea, ms", median(bare for _, bare in pairs)
    yield "axtui as a share of that, %", median(own / bare * 100 for own, bare in pairs)
    yield (
        "`axtui run`: start to first request, ms",
        median(stage.time_to_request(lambda: stage.command("run", "hello")) for _ in range(5)),
    )
    yield "`axtui run`: one step, start to exit, ms", timed(lambda: stage.command("run", "hello"))
    with stage.screen("--permission-mode", "ask") as screen:
        stage.server.script(Say(Call("bash", command="touch file")))
        screen.opened().time_of_line("work", "Waiting for you")
        time.sleep(1)
        yield "Idle CPU at an approval, % of a core", screen.idle_share()


def correction(stage):
    """From a correction to the next request, ms"""
    server = stage.server

    def delays(correct, prepare=lambda: None):
        for _ in range(9):
            prepare()
            stage.wait(asyncio.sleep(0.1))
            server.script(Say("words", Hold()))
            yield stage.time_to_request(correct)

    def steering(client):
        session = stage.wait(client.session.create()).id
        generation = stage.wait(client.session.prompt(session, "work")).generation
        steer = partial(client.session.steer, session, expected_generation=generation, text="fix")
        return lambda: stage.wait(steer(client_id=new_id("client")))

    with stage.screen() as screen:
        server.script(Say("words", Hold()))
        screen.opened().time_of_line("work", "words")
        yield "Screen", median(delays(lambda: screen.send(CTRL_S), lambda: screen.type("fix")))
    for name, client in stage.clients():
        server.script(Say("words", Hold()))
        yield name, median(delays(steering(client)))
        if name == "HTTP":
            yield "`axtui steer`", median(delays(lambda: stage.command("steer", "fix")))


BENCHMARKS = [start, correction]
