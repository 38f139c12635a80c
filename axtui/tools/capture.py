"""A command's output, in bounded memory however much there is."""

import codecs
import os
import re
from pathlib import Path

HEAD_BYTES = 10_000
TAIL_BYTES = 20_000
LOG_BYTES = 32 * 1024 * 1024
LIVE_BYTES = 4_000
LIVE_LINES = 20

_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])")
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")


def plain(output: str) -> str:
    """Without colours and control characters, and with only the last state of a progress bar."""
    lines = _ESCAPES.sub("", output).split("\n")
    return _CONTROLS.sub("", "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines))


class Capture:
    """Keeps the head and tail of what is unread. Output too long for that also goes to a log."""

    def __init__(self, folder: Path) -> None:
        self.size = 0
        self.log: Path | None = None
        self._folder = folder
        self._logged = 0
        self._start = bytearray()
        """Everything, until there is enough to need the log."""
        self._head = bytearray()
        self._tail = b""
        self._unread = 0

    @property
    def unread(self) -> bool:
        return self._unread > 0

    def add(self, chunk: bytes) -> None:
        before = self.size
        self.size += len(chunk)
        self._unread += len(chunk)
        self._head += chunk[: HEAD_BYTES - len(self._head)]
        self._tail = (self._tail + chunk[-TAIL_BYTES:])[-TAIL_BYTES:]
        if before <= HEAD_BYTES + TAIL_BYTES:
            self._start += chunk
            if self.size > HEAD_BYTES + TAIL_BYTES:
                self._append_to_log(bytes(self._start))
                self._start.clear()
        elif before == self._logged < LOG_BYTES:
            self._append_to_log(chunk)

    def _append_to_log(self, data: bytes) -> None:
        log = self.log or self._folder / f"{os.urandom(4).hex()}.log"
        try:
            if not self.log:
                self._folder.mkdir(0o700, parents=True, exist_ok=True)
            with open(os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "wb") as file:
                self._logged += file.write(data[: LOG_BYTES - self._logged])
        except OSError:
            return  # A full disk ends the log, not the command.
        self.log = log

    def last_lines(self) -> str:
        text = plain(self._tail[-LIVE_BYTES:].decode(errors="replace"))
        return "\n".join(text.rstrip("\n").split("\n")[-LIVE_LINES:])

    def take(self, final: bool = True) -> str:
        """What came since the last call. Unless `final`, half a character is left for the next."""
        rest = self._unread - len(self._head)
        if rest > len(self._tail):
            start = f"{plain(self._head.decode(errors='replace'))}\n{self._omission(rest - len(self._tail))}\n"
            end = self._tail
        else:
            start, end = "", bytes(self._head) + self._tail[len(self._tail) - rest :]
        text, used = codecs.utf_8_decode(end, "replace", final)
        self._head = bytearray(end[used:])
        self._unread = len(self._head)
        return start + plain(text)

    def _omission(self, count: int) -> str:
        if not self.log:
            return f"[{count:,} bytes left out. The log could not be written.]"
        extent = "The whole output is" if self._logged == self.size else f"The first {self._logged:,} bytes are"
        return f"[{count:,} bytes left out. {extent} in {self.log}; use read or grep on it.]"
