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

from textual import _xterm_parser, constants, events
from textual.app import App
from textual.drivers.linux_driver import LinuxDriver
from textual.message import Message

_PASTE_START, _PASTE_END = "\x1b[200~", "\x1b[201~"
_MODIFY_OTHER_KEYS = re.compile(r"\x1b\[27;(\d+);(\d+)~")
_ALT_CONTROL = {"\x1b\r": "\x1b[13;3u", "\x1b\x7f": "\x1b[127;3u"}
_UNFINISHED_SEQUENCE = re.compile(r"\x1b(\[[\d;:<?$]*|O)?\Z")
# How long the rest of a sequence may lag. A lone Esc waits only Textual's ESCDELAY.
_SEQUENCE_WAIT = 0.5

# An input method commits a whole phrase as one sequence, which passes Textual's limit of 32 characters.
_xterm_parser._MAX_SEQUENCE_SEARCH_THRESHOLD = 4096


class InputDecoder:
    """Terminal bytes to Textual's events. Takes pastes out first, since its parser reads them a letter at a time."""

    def __init__(self) -> None:
        self._decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        self._parser = _xterm_parser.XTermParser()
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
        found: list[Message] = []
        for sequence, standard in _ALT_CONTROL.items():
            text = text.replace(sequence, standard)
        # One sequence at a time, each followed by a timeout: the parser would take Esc Esc for a caret,
        # and swallow the text after a sequence that it does not know.
        pieces = re.findall(
            r"\x1b\[[0-?]*[ -/]*[@-~]|\x1bO.|\x1b[!-~]?|[^\x1b]+", _MODIFY_OTHER_KEYS.sub(_as_kitty, text)
        )
        for piece in pieces:
            found += self._parser.feed(piece)
            if self._parser._timeout_time is not None:
                self._parser._timeout_time = 0
                timed_out = list(self._parser.tick())
                found += timed_out if len(piece) < 3 else ()
        return found


def _as_kitty(match: re.Match[str]) -> str:
    modifiers, code = match[1], int(match[2])
    return chr(code) if modifiers == "2" and chr(code).isprintable() else f"\x1b[{code};{modifiers}u"


class TerminalDriver(LinuxDriver):
    shell_attributes: ClassVar[list[Any] | None] = None
    """The terminal's modes as the shell had them, if start-up has changed them already."""

    _timeout: asyncio.TimerHandle | None = None

    def start_application_mode(self) -> None:
        super().start_application_mode()  # type: ignore[no-untyped-call]
        self.attrs_before = self.shell_attributes or self.attrs_before
        self.write("\x1b[>4;1m")  # modifyOtherKeys, by which tmux and xterm tell shift+enter from enter
        self._decoder = InputDecoder()
        self._loop.add_reader(self.fileno, self._read)

    def stop_application_mode(self) -> None:
        self.write("\x1b[>4m")
        super().stop_application_mode()

    def disable_input(self) -> None:
        self._loop.remove_reader(self.fileno)
        super().disable_input()

    def run_input_thread(self) -> None:
        """`_read` does this work."""

    def send_message(self, message: Message) -> None:
        self._app.post_message(message)

    def write(self, data: str) -> None:
        # A closed terminal must not keep the client from shutting down in order.
        with suppress(OSError):
            unsent = memoryview(data.encode(errors="replace"))
            while unsent:
                unsent = unsent[os.write(sys.__stdout__.fileno(), unsent) :]  # type: ignore[union-attr]

    def _read(self) -> None:
        data = b""
        with suppress(OSError):
            data = os.read(self.fileno, 1 << 16)
        if data:
            self._deliver(self._decoder.feed(data))
        else:
            self._loop.remove_reader(self.fileno)
            self._app.exit(return_code=129)

    def _deliver(self, messages: list[Message]) -> None:
        if self._timeout:
            self._timeout.cancel()
        if (patience := self._decoder.patience) is not None:
            self._timeout = self._loop.call_later(patience, lambda: self._deliver(self._decoder.give_up()))
        for message in messages:
            self.process_message(message)


def take_crash(app: App[Any]) -> list[Exception]:
    """Collects an unhandled error, which Textual would print with every local value, keys included."""
    crashes: list[Exception] = []

    def fatal_error() -> None:
        crashes.extend(filter(None, [app._exception]))
        app._close_messages_no_wait()

    app._fatal_error = fatal_error  # type: ignore[method-assign]
    return crashes
