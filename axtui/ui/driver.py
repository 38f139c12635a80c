"""Textual's terminal driver, with input and output on the event loop instead of two threads.

That spares each key and each frame a hand-over between threads, and an idle client any polling.
"""

import asyncio
import codecs
import os
import re
import sys
from contextlib import suppress
from typing import Any, ClassVar

from textual import constants, events
from textual.app import App
from textual.drivers.linux_driver import LinuxDriver
from textual.message import Message

from axtui.ui.textual_private import KeyParser

_PASTE_START, _PASTE_END = "\x1b[200~", "\x1b[201~"
_PIECE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1bO.|\x1b[!-\x7f\r]?|[^\x1b]+")
_MODIFY_OTHER_KEYS = re.compile(r"\x1b\[27;(?P<modifiers>\d+);(?P<code>\d+)~")
_PLAIN_KITTY_KEY = re.compile(r"\x1b\[(?P<code>\d+)(?:;(?P<modifiers>1))?u")
_ALT_CONTROL = {"\x1b\r": "\x1b[13;3u", "\x1b\x7f": "\x1b[127;3u"}
_UNFINISHED_SEQUENCE = re.compile(r"\x1b(\[[\d;:<?$]*|O)?\Z")
# How long the rest of a sequence may lag. A lone Esc waits only Textual's ESCDELAY.
_SEQUENCE_WAIT = 0.5


class InputDecoder:
    """Terminal bytes to Textual's events. Takes pastes out first, since its parser reads them a letter at a time."""

    def __init__(self) -> None:
        self._decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        self._parser = KeyParser()
        self._paste: list[str] | None = None
        self._held = ""

    @property
    def patience(self) -> float | None:
        """How long to wait for more bytes before calling `give_up`."""
        if not self._held or self._paste is not None:
            return None
        return constants.ESCAPE_DELAY if len(self._held) < 3 else _SEQUENCE_WAIT

    def feed(self, data: bytes) -> list[Message]:
        text, self._held = self._held + self._decode(data), ""
        if unfinished := _UNFINISHED_SEQUENCE.search(text, max(0, text.rfind("\x1b"))):
            text, self._held = text[: unfinished.start()], unfinished[0]
        found: list[Message] = []
        while text:
            if self._paste is None:
                keys, marker, text = text.partition(_PASTE_START)
                found += self._keys(keys)
                self._paste = [] if marker else None
            else:
                pasted, marker, text = text.partition(_PASTE_END)
                self._paste.append(pasted)
                if marker:
                    found.append(events.Paste("".join(self._paste)))
                    self._paste = None
        return found

    def give_up(self) -> list[Message]:
        held, self._held = self._held, ""
        return self._keys(held)

    def _keys(self, text: str) -> list[Message]:
        return [event for piece in _PIECE.findall(text) for event in self._parser.events(_understandable(piece))]


def _understandable(piece: str) -> str:
    """A key in a form that Textual reads rightly."""
    if match := _MODIFY_OTHER_KEYS.fullmatch(piece) or _PLAIN_KITTY_KEY.fullmatch(piece):
        code, modifiers = int(match["code"]), match["modifiers"] or "1"
        is_text = modifiers in ("1", "2") and code <= sys.maxunicode and chr(code).isprintable()
        return chr(code) if is_text else f"\x1b[{code};{modifiers}u" if piece.endswith("~") else piece
    return _ALT_CONTROL.get(piece, piece)


class TerminalDriver(LinuxDriver):
    shell_attributes: ClassVar[list[Any] | None] = None
    """The terminal's modes as the shell had them, if start-up has changed them already."""

    def __init__(self, app: App[Any], **options: Any) -> None:
        super().__init__(app, **options)
        self._client = app
        self._has_terminal = False
        self._events = asyncio.get_running_loop()
        self._timeout: asyncio.TimerHandle | None = None

    def start_application_mode(self) -> None:
        self._has_terminal = True
        super().start_application_mode()  # type: ignore[no-untyped-call]
        self.attrs_before = self.shell_attributes or self.attrs_before
        self.write("\x1b[>4;1m")  # modifyOtherKeys, by which tmux and xterm tell shift+enter from enter
        self._decoder = InputDecoder()
        self._events.add_reader(self.fileno, self._read)

    def stop_application_mode(self) -> None:
        self.write("\x1b[>4m")
        super().stop_application_mode()
        self._has_terminal = False

    def disable_input(self) -> None:
        self._events.remove_reader(self.fileno)
        super().disable_input()

    def run_input_thread(self) -> None:
        """`_read` does this work."""

    def send_message(self, message: Message) -> None:
        self._client.post_message(message)

    def write(self, data: str) -> None:
        # A closed terminal must not keep the client from shutting down in order.
        with suppress(OSError):
            unsent = memoryview(data.encode(errors="replace"))
            while unsent and self._has_terminal:
                unsent = unsent[os.write(sys.__stdout__.fileno(), unsent) :]  # type: ignore[union-attr]

    def _read(self) -> None:
        data = b""
        with suppress(OSError):
            data = os.read(self.fileno, 1 << 16)
        if data:
            self._deliver(self._decoder.feed(data))
        else:
            self._events.remove_reader(self.fileno)
            self._client.exit(return_code=129)

    def _deliver(self, messages: list[Message]) -> None:
        if self._timeout:
            self._timeout.cancel()
        if (patience := self._decoder.patience) is not None:
            self._timeout = self._events.call_later(patience, lambda: self._deliver(self._decoder.give_up()))
        for message in messages:
            self.process_message(message)
