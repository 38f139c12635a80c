"""The installed program on a real pseudo-terminal, with its screen kept by a terminal emulator."""

import contextlib
import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import sys
import termios
import threading
from pathlib import Path

import pyte

AXTUI = str(Path(sys.executable).with_name("axtui"))
CTRL_S, ENTER, ESCAPE = "\x13", "\r", "\x1b"
_RESETS = [b"\x1b[?1049l", b"\x1b[?1000l", b"\x1b[?1003l", b"\x1b[?2004l", b"\x1b[<u", b"\x1b[>4m", b"\x1b[?25h"]
_UNKNOWN_TO_PYTE = re.compile(rb"\x1b\[[<>=?][\d;]*(?:[umnq]|\$p)")


def _take_terminal():
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)


class Terminal:
    def __init__(self, arguments, folder, size=(100, 30), program=(AXTUI,), environment=None):
        self.master, self.slave = pty.openpty()
        self.output = b""
        self._screen = pyte.Screen(*size)
        self._stream = pyte.ByteStream(self._screen)
        self._changed = threading.Condition()
        self._shown = 0
        self.resize(*size)
        self.modes_before = self.modes
        self.process = subprocess.Popen(
            [*program, *arguments],
            cwd=folder,
            env={k: v for k, v in os.environ.items() if k not in ("COLUMNS", "LINES")}
            | {"TERM": "xterm-256color", "COLORTERM": "truecolor", **(environment or {})},
            stdin=self.slave,
            stdout=self.slave,
            stderr=self.slave,
            start_new_session=True,
            preexec_fn=_take_terminal,
        )
        self._stop_reading, self._reader = os.pipe(), threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        while self._stop_reading[0] not in select.select([self.master, self._stop_reading[0]], [], [])[0]:
            data = os.read(self.master, 1 << 16)
            with self._changed:
                self.output += data
                self._changed.notify_all()

    @property
    def modes(self):
        return termios.tcgetattr(self.slave)

    @property
    def screen(self):
        with self._changed:
            end = len(self.output)
            if unfinished := re.search(rb"\x1b(\[[^@-~]*)?\Z", self.output[-40:]):
                end -= len(unfinished[0])
            self._stream.feed(_UNKNOWN_TO_PYTE.sub(b"", self.output[self._shown : end]))
            self._shown = end
            return "\n".join(line.rstrip() for line in self._screen.display)

    def resize(self, columns, rows):
        with self._changed:
            self._screen.resize(rows, columns)
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))

    def send(self, keys):
        data = keys.encode()
        while data:
            data = data[os.write(self.master, data) :]

    def until(self, condition, what="the condition"):
        with self._changed:
            assert self._changed.wait_for(condition, 30), f"never saw {what}:\n{self.screen}"
        return self

    def shows(self, *texts):
        return self.until(lambda: all(text in self.screen for text in texts), texts)

    def hides(self, text):
        return self.until(lambda: text not in self.screen, f"the end of {text!r}")

    def ready(self):
        return self.shows("f1 help")

    def was_restored(self):
        """Mouse, paste, keyboard and screen modes are all as the shell had them."""
        start = len(self.output.rpartition(b"\x1b[?1049h")[0])
        self.until(lambda: all(reset in self.output[start:] for reset in _RESETS), "every mode reset")
        assert self.modes == self.modes_before

    def exit_code(self):
        return self.process.wait(30)

    def hang_up(self):
        if self._reader.is_alive():
            os.write(self._stop_reading[1], b"x")
            self._reader.join()
            for descriptor in (self.master, self.slave, *self._stop_reading):
                os.close(descriptor)

    def close(self):
        with contextlib.suppress(ProcessLookupError):
            self.process.kill()
        self.process.wait()
        self.hang_up()
