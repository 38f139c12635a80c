"""The real client without a terminal: bytes go in through its own decoder, and the screen comes out as text."""

import asyncio

from axtui.ui.app import AxtuiApp
from axtui.ui.driver import InputDecoder


class Client(AxtuiApp):
    def __init__(self, run, **options):
        super().__init__(run.session, **options)
        self.run_driver = run
        self._painted = asyncio.Event()
        self._decoder = InputDecoder()

    def post_display_hook(self):
        self._painted.set()

    async def press(self, keys):
        """Returns once every key has been handled."""
        for event in self._decoder.feed(keys.encode()) + self._decoder.give_up():
            self.post_message(event)
        handled = asyncio.Event()
        self.call_later(handled.set)
        await handled.wait()

    @property
    def text(self):
        return "\n".join(strip.text.rstrip() for strip in self.screen._compositor.render_strips())

    async def until(self, condition, what="the condition"):
        try:
            async with asyncio.timeout(15):
                while not condition():
                    self._painted.clear()
                    await self._painted.wait()
        except TimeoutError:
            raise AssertionError(f"never saw {what}:\n{self.text}") from None

    async def shows(self, *texts):
        await self.until(lambda: all(text in self.text for text in texts), texts)

    async def hides(self, text):
        await self.until(lambda: text not in self.text, f"the end of {text!r}")

    async def click_on(self, text):
        await self.shows(text)
        await self.until(lambda: self.frame.dock.outer_size.height == len(self.frame.dock.rows), "the dock's layout")
        y, line = next((y, line) for y, line in enumerate(self.text.split("\n")) if text in line)
        await self.pilot.click(offset=(line.index(text) + 1, y))

    @property
    def draft(self):
        return self.composer.field.text
