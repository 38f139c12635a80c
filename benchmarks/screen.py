"""The installed program on a pty, with the time at which each piece of its output arrived."""

import os
import select
import time
from statistics import median

import psutil

from tests.support.terminal import ENTER, Terminal

COLUMNS, ROWS = 140, 45
# axtui prints none of these by itself, so the first sight of one is its echo.
PROBES = [chr(code) for code in range(0x410, 0x450)]
END = "Ω"
QUIET_SECONDS = 0.25
PATIENCE = 60


class Screen(Terminal):
    def __init__(self, arguments, folder, **options):
        self._chunks = []
        self._probed = 0
        self.began = time.perf_counter()
        super().__init__(arguments, folder, (COLUMNS, ROWS), **options)

    def _read(self):
        while self._stop_reading[0] not in select.select([self.master, self._stop_reading[0]], [], [])[0]:
            data = os.read(self.master, 1 << 16)
            with self._changed:
                self._chunks.append((time.perf_counter(), data))
                self._changed.notify_all()

    def _arrival(self, text, since):
        wanted, before = text.encode(), b""
        while True:
            with self._changed:
                if not self._changed.wait_for(lambda since=since: len(self._chunks) > since, PATIENCE):
                    self.output = b"".join(data for _, data in self._chunks)
                    raise TimeoutError(f"never saw {text!r}:\n{self.screen}")
            at, data = self._chunks[since]
            if wanted in before + data:
                return at
            before, since = data[-len(wanted) :], since + 1

    def time_from_start(self, text):
        return (self._arrival(text, 0) - self.began) * 1000

    def time_to(self, text, keys):
        """Milliseconds from the keys until that text is shown."""
        since, began = len(self._chunks), time.perf_counter()
        self.send(keys)
        return (self._arrival(text, since) - began) * 1000

    def time_to_rest(self, act):
        """Milliseconds from some keys, or a function, to the last output before a quiet spell."""
        since, began = len(self._chunks), time.perf_counter()
        self.send(act) if isinstance(act, str) else act()
        self._arrival("\x1b", since)
        self.rest()
        return (self._chunks[-1][0] - began) * 1000

    def rest(self):
        while (left := self._chunks[-1][0] + QUIET_SECONDS - time.perf_counter()) > 0:
            time.sleep(left)

    def opened(self):
        self.time_from_start("help")
        time.sleep(0.5)
        return self

    def type(self, text):
        self.send(text)
        time.sleep(0.1)

    def time_of_line(self, line, result):
        self.type(line)
        return self.time_to(result, ENTER)

    def echoes(self, going_on):
        """The delay of one key after another, while `going_on(count)` holds."""
        delays = []
        while going_on(len(delays)):
            self._probed += 1
            delays.append(self.time_to(PROBES[self._probed % len(PROBES)], PROBES[self._probed % len(PROBES)]))
            self.send("\x7f")
            time.sleep(0.03)
        return delays

    def echo(self):
        return median(self.echoes(lambda count: count < 20))

    def idle_share(self, seconds=3):
        """Percent of a core."""
        process = psutil.Process(self.process.pid)
        process.cpu_percent()
        time.sleep(seconds)
        return process.cpu_percent()

    def megabytes(self):
        return psutil.Process(self.process.pid).memory_info().rss / 1e6
