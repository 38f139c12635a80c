"""An app that holds one widget, on an emulated terminal that receives the bytes a real one would."""

import asyncio
import json
from contextlib import asynccontextmanager

import pyte
from textual.app import App
from textual.drivers.headless_driver import HeadlessDriver

from axtui.messages import Message, Text, ToolCall, ToolResult
from axtui.ui.render.text import row_text
from axtui.ui.theme import Palette, load_theme
from axtui.ui.transcript import Transcript

KEYS = {"scroll_end": "f4", "fold_toggle": "f5", "steer_hurry": "f6"}


class _RecordingDriver(HeadlessDriver):
    is_headless = False

    def write(self, data):
        self._app.written += data
        self._app.wrote.set()


class Stage(App):
    def __init__(self, *widgets):
        super().__init__(driver_class=_RecordingDriver)
        self.widgets, self.written, self.wrote, self.selected = widgets, "", asyncio.Event(), []

    def compose(self):
        yield from self.widgets

    def on_transcript_selected(self, message):
        self.selected.append(message.text)

    def terminal(self):
        screen = pyte.Screen(*self.size)
        pyte.Stream(screen).feed(self.written.replace("\n", "\r\n"))
        return screen

    async def until_written(self, text):
        async with asyncio.timeout(20):
            while text not in self.written:
                self.wrote.clear()
                await self.wrote.wait()


@asynccontextmanager
async def staged(*widgets, size=(60, 12)):
    async with Stage(*widgets).run_test(size=size, headless=False) as pilot:
        yield pilot


class Pages:
    def __init__(self, messages, size=10):
        self.messages, self.size, self.asked = list(messages), size, 0

    def __call__(self, before):
        self.asked += 1
        end = [message.id for message in self.messages].index(before) if before else len(self.messages)
        start = max(0, end - self.size)
        while start and self.messages[start].role == "tool":
            start -= 1
        return self.messages[start:end]


@asynccontextmanager
async def transcript_of(messages=(), size=(60, 12), theme="dark"):
    view = Transcript(Palette(load_theme(theme)), KEYS.__getitem__)
    async with staged(view, size=size) as pilot:
        view.load(messages if isinstance(messages, Pages) else Pages(messages))
        view.flush()
        yield view, pilot


def screen(view):
    view.flush()
    return [row_text(row).rstrip() for row in view.rows]


def lines(view):
    return [row.strip() for row in screen(view) if row]


def user(text, **fields):
    return Message("user", [Text(text)], **fields)


def assistant(*parts, **fields):
    return Message("assistant", [Text(part) if isinstance(part, str) else part for part in parts], **fields)


def call(name, **arguments):
    return ToolCall(name, json.dumps(arguments))


def result(of, output="", summary="", status="ok", **fields):
    ran = {"lane": "exclusive", "started": 0, "ended": 1500} if status in ("ok", "error") else {}
    return ToolResult(of.call_id, of.name, status, output, summary, **(ran | fields))


def tool(*arguments, **fields):
    return Message("tool", [result(*arguments, **fields)])


def chat(turns):
    return [message for turn in range(turns) for message in (user(f"ask {turn}"), assistant(f"answer {turn}"))]
